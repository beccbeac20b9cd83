/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The limit on instructions, and the totals at exit
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/timer.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "observe/profile.h"
#include "system/counts.h"
#include "system/shutdown.h"
#include "system/system.h"

static __thread int64_t entered_ns;

static int64_t thread_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

void pto_counts_enter(CPUState *cs)
{
    if (cpu_env(cs)->counts.timed) {
        entered_ns = thread_ns();
    }
    /* When a PE is offered a turn that is not its own depends on the host. */
    if (pto_profiling && cs->exception_index != EXCP_YIELD) {
        pto_profile_enter(cpu_env(cs));
    }
}

void pto_counts_leave(CPUState *cs)
{
    PTOCounts *counts = &cpu_env(cs)->counts;

    if (counts->timed) {
        counts->host_ns += thread_ns() - entered_ns;
    }
    if (pto_profiling) {
        pto_profile_leave(cpu_env(cs));
    }
}

/*
 * The translation block that is about to start may cross the limit. If it is
 * @single it does; any other gives way to one that is.
 */
void helper_near_limit(CPUPTOState *env, uint32_t single)
{
    CPUState *cs = env_cpu(env);
    int64_t instructions = env->counts.instructions;
    uint32_t state = env->block.state;

    /* Only for TPC and -icount: nothing has started. */
    env->counts.in_profile = NULL;
    cpu_restore_state(cs, GETPC());
    env->counts.instructions = instructions;
    env->block.state = state;

    if (single) {
        pto_stop_machine(env, 0, "it has run %" PRId64 " instructions, which "
                         "is the limit (max-instructions)", instructions);
    }
    cs->cflags_next_tb = cs->tcg_cflags | 1;
    cpu_loop_exit_noexc(cs);
}

static void print_row(const char *name, const PTOCounts *counts)
{
    error_printf("%-5s %15" PRId64 " %12" PRId64 " %10.3f\n", name,
                 counts->instructions, counts->bundles,
                 (double)counts->host_ns / NANOSECONDS_PER_SECOND);
}

static void print_totals(Notifier *notifier, void *data)
{
    PTOCounts total = {};
    CPUState *cs;

    if (!phase_check(PHASE_MACHINE_READY)) {
        return;
    }
    error_printf("%-5s %15s %12s %10s\n", "", "instructions", "bundles",
                 "seconds");
    CPU_FOREACH(cs) {
        const PTOCounts *counts = &cpu_env(cs)->counts;
        g_autofree char *name = g_strdup_printf("PE%d", cs->cpu_index);

        print_row(name, counts);
        total.instructions += counts->instructions;
        total.bundles += counts->bundles;
        total.host_ns += counts->host_ns;
    }
    print_row("total", &total);
}

void pto_counts_init(uint64_t limit, bool print_at_exit)
{
    static Notifier at_exit = { .notify = print_totals };
    CPUState *cs;

    CPU_FOREACH(cs) {
        cpu_env(cs)->counts = (PTOCounts) {
            .on = limit || print_at_exit,
            .timed = print_at_exit,
            .limit = MIN(limit, INT64_MAX),
        };
    }
    if (print_at_exit) {
        qemu_add_exit_notifier(&at_exit);
    }
}
