/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a fault goes once it is raised
 */
#ifndef PTO_TCG_TRAP_H
#define PTO_TCG_TRAP_H

#include "pe/trap.h"

#define PTO_REASON_MAX 512

/* The kind of emulation provides this, and pto_unwind(). env is up to date. */
G_NORETURN void pto_take_fault(CPUPTOState *env, PTOTrap trap, uint32_t cause,
                               uint64_t argument, const char *reason);

#endif
