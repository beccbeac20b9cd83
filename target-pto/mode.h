/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the kind of emulation adds to a PE: see system/cpu.c
 */
#ifndef PTO_MODE_H
#define PTO_MODE_H

#include "cpu.h"
#include "accel/tcg/cpu-ops.h"

void pto_mode_class_init(CPUClass *cc, TCGCPUOps *tcg_ops);
void pto_mode_tcg_init(void);

void pto_mode_init(PTOCPU *cpu);
void pto_mode_reset(PTOCPU *cpu);
void pto_mode_finalize(PTOCPU *cpu);

#endif
