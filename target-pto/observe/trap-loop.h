/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Following a PE's traps, and finding that they lead nowhere
 */
#ifndef PTO_OBSERVE_TRAP_LOOP_H
#define PTO_OBSERVE_TRAP_LOOP_H

#include "cpu.h"

/* Before the trap changes env. */
void pto_note_trap(CPUPTOState *env, PTOTrap trap, uint64_t vector);
/* After an ACRE of @ring has. */
void pto_note_trap_return(CPUPTOState *env, unsigned ring);

/* For a fault that is about to go to @ring: whether to give up instead. */
bool pto_fault_is_loop(CPUPTOState *env, unsigned ring, PTOTrap trap);

#endif
