/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tiles behind a capacity fault
 */
#ifndef PTO_OBSERVE_CAPACITY_H
#define PTO_OBSERVE_CAPACITY_H

#include "cpu.h"
#include "tile/inspect.h"

/* Appends a line for each. */
void pto_append_overflow(GString *text, CPUPTOState *env,
                         const PTOOverflow *overflow);

#endif
