/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Halting a PE until something wakes it
 */
#ifndef PTO_PE_SLEEP_H
#define PTO_PE_SLEEP_H

#include "pe/pe.h"

/* What a halted PE is waiting for. */
typedef enum PTOWait {
    PTO_WAIT_NONE,
    PTO_WAIT_INTERRUPT,  /* BWI */
    PTO_WAIT_COLLECTIVE, /* other PEs */
    PTO_WAIT_HOST,       /* a host call, such as a read of the console */
    PTO_WAIT_RESET,      /* nothing: it has exited */
} PTOWait;

/*
 * To sleep, a PE stores why in env->wait, where its waker can see it, and then
 * calls pto_cpu_sleep(). Once woken it runs the instruction at TPC, which a
 * nonzero @ra first sets back to the current one.
 */
G_NORETURN void pto_cpu_sleep(CPUPTOState *env, uintptr_t ra);
/* From any thread. Takes the BQL unless the caller holds it. */
void pto_cpu_wake(CPUPTOState *env);

#endif
