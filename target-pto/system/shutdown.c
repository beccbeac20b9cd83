/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Ending the machine: a guest's request to exit or reset, or a fatal fault
 *
 * PEs run on for a moment after a request, and even after QEMU's main loop has
 * taken it and forgotten it. What they do then must not count.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "observe/report.h"
#include "system/debug.h"
#include "system/shutdown.h"
#include "system/cpus.h"
#include "system/reset.h"
#include "system/runstate.h"

static bool ending;

bool pto_machine_is_ending(void)
{
    if (qemu_shutdown_requested_get() || qemu_reset_requested_get()) {
        return true;
    }
    smp_rmb(); /* a request that has gone has set the flag */
    return qatomic_read(&ending);
}

void pto_note_ending(void)
{
    qatomic_set(&ending, pto_machine_is_ending());
    /* Under record, the main loop would wait for a PE that spins from here. */
    if (ending) {
        cpu_stop_current();
    }
}

void pto_end_machine(int status)
{
    BQL_LOCK_GUARD();
    if (!pto_machine_is_ending()) {
        pto_replay_sync();
        qemu_system_shutdown_request_with_code(SHUTDOWN_CAUSE_GUEST_SHUTDOWN,
                                               status);
        pto_note_ending();
    }
}

void pto_stop_machine(CPUPTOState *env, uintptr_t ra, const char *reason, ...)
{
    CPUState *cs = env_cpu(env);

    pto_unwind(env, ra);
    /* Leaving the CPU loop unlocks it. */
    if (!bql_locked()) {
        bql_lock();
    }
    if (!pto_machine_is_ending()) {
        char *what;
        va_list args;

        va_start(args, reason);
        what = g_strdup_vprintf(reason, args);
        va_end(args);
        pto_report(env, what);
        g_free(what);

        pto_debug_stop_if_attached(cs);
        pto_end_machine(EXIT_FAILURE);
    }
    env->wait = PTO_WAIT_RESET;
    cs->halted = 1;
    cs->exception_index = EXCP_HLT;
    cpu_loop_exit(cs);
}

static void begin_anew(void *opaque)
{
    qatomic_set(&ending, false);
}

void pto_shutdown_init(void)
{
    qemu_register_reset(begin_anew, NULL);
}
