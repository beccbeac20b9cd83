/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * System registers, without the guest's permission checks
 */
#ifndef PTO_PE_SYSREG_H
#define PTO_PE_SYSREG_H

#include "pe/pe.h"

uint64_t pto_sysreg_read(CPUPTOState *env, unsigned address);
void pto_sysreg_write(CPUPTOState *env, unsigned address, uint64_t value);
bool pto_sysreg_writable(unsigned address);

#endif
