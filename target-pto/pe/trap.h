/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Raising a trap
 */
#ifndef PTO_PE_TRAP_H
#define PTO_PE_TRAP_H

#include "isa/scalar.h"
#include "pe/pe.h"
#include "pe/refusal.h"

/* @ra is the helper's return address, or 0 if env is up to date. */
G_NORETURN void G_GNUC_PRINTF(5, 6)
pto_raise(CPUPTOState *env, PTOTrap trap, uint64_t argument, uintptr_t ra,
          const char *reason, ...);
/* The same with TPC as the argument. */
G_NORETURN void G_GNUC_PRINTF(4, 5)
pto_raise_here(CPUPTOState *env, PTOTrap trap, uintptr_t ra,
               const char *reason, ...);
/* The same with a cause for TRAPNO. */
G_NORETURN void G_GNUC_PRINTF(6, 7)
pto_raise_for(CPUPTOState *env, PTOTrap trap, uint32_t cause, uint64_t argument,
              uintptr_t ra, const char *reason, ...);
/* env is up to date. */
G_NORETURN void pto_raise_refusal(CPUPTOState *env, PTORefusal refusal,
                                  uint64_t argument);

/* Brings env up to date. False if it already was, as @ra is 0. */
bool pto_unwind(CPUPTOState *env, uintptr_t ra);

#endif
