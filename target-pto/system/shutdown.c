/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A guest's request to exit or reset
 *
 * PEs run on for a moment after one, and even after QEMU's main loop has taken
 * it and forgotten it. What they do then must not count.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "cpu.h"
#include "internals.h"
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

static void begin_anew(void *opaque)
{
    qatomic_set(&ending, false);
}

void pto_shutdown_init(void)
{
    qemu_register_reset(begin_anew, NULL);
}
