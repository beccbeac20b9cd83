/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Delivering traps
 */
#ifndef PTO_SYSTEM_TRAP_H
#define PTO_SYSTEM_TRAP_H

#include "cpu.h"

void pto_cpu_do_interrupt(CPUState *cs);
void pto_take_interrupt(CPUPTOState *env, unsigned number);

/*
 * The board says who serves calls to the host. When @call runs, env is up to
 * date, with TPC at the ACRC. The PE steps over that on return, so a call that
 * sleeps is made again.
 */
void pto_set_host_call(void (*call)(CPUPTOState *env));

#endif
