/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Time and interrupts
 */
#ifndef PTO_SYSTEM_INTERRUPT_H
#define PTO_SYSTEM_INTERRUPT_H

#include "mode.h"

void pto_cpu_set_irq(void *opaque, int number, int level);
void pto_timer_expired(void *opaque);
void pto_time_init(void);
bool pto_cpu_has_work(CPUState *cs);
bool pto_cpu_exec_halt(CPUState *cs);
bool pto_cpu_exec_interrupt(CPUState *cs, int request);

/* Whether the timer that can reach this PE is set. */
bool pto_timer_armed(CPUPTOState *env);
bool pto_takes_interrupts_in_collective(CPUPTOState *env);

#endif
