/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finding that every PE waits and that nothing can wake one
 *
 * A PE is woken only under the BQL, and by someone who is awake.  So the last
 * PE to fall asleep sees a picture that stands still.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "cpu.h"
#include "system/deadlock.h"
#include "system/debug.h"
#include "system/interrupt.h"
#include "system/shutdown.h"
#include "observe/describe.h"
#include "observe/report.h"

static bool (*devices_may_interrupt)(void *opaque);
static void *devices;
bool pto_must_exit;

void pto_deadlock_init(bool (*may_interrupt)(void *opaque), void *opaque)
{
    devices_may_interrupt = may_interrupt;
    devices = opaque;
}

static bool all_asleep(void)
{
    CPUState *cs;

    CPU_FOREACH(cs) {
        if (qatomic_load_acquire(&cpu_env(cs)->wait) == PTO_WAIT_NONE) {
            return false;
        }
    }
    return true;
}

static bool may_be_interrupted(CPUState *cs)
{
    return pto_cpu_has_work(cs) || pto_timer_armed(cpu_env(cs)) ||
           (cs == first_cpu && devices_may_interrupt(devices));
}

static bool may_wake(CPUState *cs)
{
    CPUPTOState *env = cpu_env(cs);

    switch (qatomic_read(&env->wait)) {
    case PTO_WAIT_COLLECTIVE:
        return pto_takes_interrupts_in_collective(env) &&
               may_be_interrupted(cs);
    case PTO_WAIT_RESET:
        return false;
    case PTO_WAIT_INTERRUPT:
        return may_be_interrupted(cs);
    default:
        return true;
    }
}

/* What each PE waits for, or NULL. It lasts until the next call. */
static const char *find_deadlock(void)
{
    static char *text;
    CPUState *cs;

    if (!all_asleep() || pto_machine_is_ending()) {
        return NULL;
    }
    CPU_FOREACH(cs) {
        if (may_wake(cs)) {
            return NULL;
        }
    }
    g_free(text);
    text = pto_describe_deadlock();
    return text;
}

/* The others may be parked, and never get to the board's stop-at. */
static bool reached_stop(void)
{
    bool reached = false;
    CPUState *cs;

    CPU_FOREACH(cs) {
        const PTOConfig *cfg = pto_config(cpu_env(cs));

        if (cpu_env(cs)->wait == PTO_WAIT_COLLECTIVE) {
            return false;
        }
        reached |= cfg->stop && cpu_env(cs)->pc == cfg->stop_address &&
                   cpu_env(cs)->wait == PTO_WAIT_RESET;
    }
    return reached;
}

static void report_if_deadlocked(CPUPTOState *env)
{
    const char *report;

    /* Held until the PE leaves the CPU loop, so that no other reports too. */
    if (!bql_locked()) {
        bql_lock();
    }
    report = find_deadlock();
    if (!report) {
        return;
    }
    if (reached_stop()) {
        pto_end_machine(EXIT_SUCCESS);
    } else {
        pto_stop_machine(env, 0, "%s", report);
    }
}

/* A PE on its own may sleep for ever, as firmware does when it is done. */
static bool may_sleep_for_ever(void)
{
    return !CPU_NEXT(first_cpu) && !pto_must_exit;
}

void pto_check_deadlock(CPUPTOState *env)
{
    if (may_sleep_for_ever()) {
        return;
    }
    smp_mb(); /* between our store of env->wait and the loads; pairs with itself */
    if (all_asleep()) {
        report_if_deadlocked(env);
    }
}

static void check_sleepers(CPUState *cs, run_on_cpu_data unused)
{
    const char *report = find_deadlock();

    if (report) {
        pto_report(cpu_env(cs), report);
        if (!pto_debug_pause_if_attached(cs)) {
            pto_end_machine(EXIT_FAILURE);
        }
    }
}

void pto_device_fell_silent(void)
{
    if (!may_sleep_for_ever()) {
        async_run_on_cpu(first_cpu, check_sleepers, RUN_ON_CPU_NULL);
    }
}
