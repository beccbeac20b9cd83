/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a PE stops for the debugger, and how it goes on
 */
#ifndef PTO_DEBUG_H
#define PTO_DEBUG_H

#include "cpu.h"

/*
 * Set by the debugger while it steps by source lines or runs to a breakpoint.
 * It is then not shown the visits that only commit the block before.
 */
extern bool pto_debug_hide_commits;

void pto_debug_init(void);

/* TPC, unless that is hidden. */
uint64_t pto_debug_pc(CPUPTOState *env);
void pto_debug_set_pc(CPUPTOState *env, uint64_t pc);

void pto_debug_excp_handler(CPUState *cs);
void pto_debug_exec_exit(CPUState *cs);

/* Whether a PE is stepped while it waits for PEs that the debugger holds. */
bool pto_debug_steps_alone(CPUState *cs);

/* For a PE that sleeps: a step holds back the timers that could wake it. */
void pto_debug_let_time_pass(CPUState *cs);

/* Does not return if a debugger is attached. env is up to date. */
void pto_debug_stop_if_attached(CPUState *cs);

#endif
