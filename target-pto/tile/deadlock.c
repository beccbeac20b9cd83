/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Ending a machine whose PEs all wait for each other
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"
#include "state.h"
#include "system/runstate.h"

void pto_check_deadlock(void)
{
    bool collective = false;
    CPUState *cs;

    BQL_LOCK_GUARD();
    CPU_FOREACH(cs) {
        PTOWait wait = qatomic_read(&cpu_env(cs)->wait);

        if (wait != PTO_WAIT_COLLECTIVE && wait != PTO_WAIT_RESET) {
            return;
        }
        collective |= wait == PTO_WAIT_COLLECTIVE;
    }
    if (collective) {
        error_report("deadlock: every PE waits");
        qemu_system_shutdown_request_with_code(SHUTDOWN_CAUSE_GUEST_SHUTDOWN,
                                               EXIT_FAILURE);
    }
}
