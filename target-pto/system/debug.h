/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a debugger needs of a machine
 */
#ifndef PTO_DEBUG_H
#define PTO_DEBUG_H

#include "cpu.h"
#include "pe/debug.h"

void pto_debug_exec_exit(CPUState *cs);

/* Whether a PE is stepped while it waits for PEs that the debugger holds. */
bool pto_debug_steps_alone(CPUState *cs);

/* For a PE that sleeps: a step holds back the timers that could wake it. */
void pto_debug_let_time_pass(CPUState *cs);

/* Returns whether one is. The caller holds the BQL. */
bool pto_debug_pause_if_attached(CPUState *cs);

/* Does not return if a debugger is attached. env is up to date. */
void pto_debug_stop_if_attached(CPUState *cs);

/* On a PE's thread, before it may ask for a shutdown. */
void pto_replay_sync(void);

#endif
