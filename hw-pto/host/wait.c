/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PEs that wait for the host
 */
#include "qemu/osdep.h"
#include <glib-unix.h>
#include "system/cpu-timers.h"
#include "system/lockstep.h"
#include "system/replay.h"
#include "system/runstate.h"
#include "hostcall.h"
#include "wait.h"

#define RETRY_MS 10

/* The main loop's sources. Any of them wakes every PE that waits. */
static GSList *sources;

void pto_host_changed(void)
{
    CPUState *cs;

    for (GSList *item = sources; item; item = item->next) {
        g_source_remove(GPOINTER_TO_UINT(item->data));
    }
    g_clear_slist(&sources, NULL);
    CPU_FOREACH(cs) {
        if (qatomic_read(&cpu_env(cs)->wait) == PTO_WAIT_HOST) {
            pto_cpu_wake(cpu_env(cs));
        }
    }
}

static gboolean time_passed(void *unused)
{
    pto_host_changed();
    return G_SOURCE_REMOVE;
}

static gboolean became_ready(int fd, GIOCondition condition, void *unused)
{
    return time_passed(NULL);
}

void pto_host_stall(int host_fd, GIOCondition condition)
{
    GPollFD descriptor = { host_fd, condition };

    g_poll(&descriptor, 1, RETRY_MS);
}

static void add_source(guint source)
{
    sources = g_slist_prepend(sources, GUINT_TO_POINTER(source));
}

int pto_host_retry_when(int host_fd, GIOCondition condition)
{
    if (replay_mode != REPLAY_MODE_NONE) {
        pto_host_stall(host_fd, condition);
    } else if (host_fd < 0) {
        add_source(g_timeout_add(RETRY_MS, time_passed, NULL));
    } else {
        add_source(g_unix_fd_add(host_fd, condition | G_IO_HUP | G_IO_ERR,
                                 became_ready, NULL));
    }
    return PTO_HOST_BLOCKED;
}

static gboolean turn_again(void *unused)
{
    return G_SOURCE_CONTINUE;
}

void pto_host_wait(CPUPTOState *env, bool recorded)
{
    pto_counts_take_back(&env->counts);
    /* A replay could not tell when to wake it, so the PE only gives way. */
    if (recorded) {
        env_cpu(env)->exception_index = EXCP_YIELD;
        cpu_loop_exit(env_cpu(env));
    }
    /* The way to recorded input is through the main loop's own events. */
    if (replay_mode == REPLAY_MODE_PLAY) {
        add_source(g_timeout_add(1, turn_again, NULL));
    }
    qatomic_set(&env->wait, PTO_WAIT_HOST);
    pto_cpu_sleep(env, 0);
}

void pto_host_halt(void)
{
    if (current_cpu) {
        qatomic_cmpxchg(&cpu_env(current_cpu)->wait, PTO_WAIT_NONE,
                        PTO_WAIT_HOST);
        cpu_interrupt(current_cpu, CPU_INTERRUPT_HALT);
    }
}

bool pto_runs_repeat(void)
{
    return icount_enabled() || pto_lockstep_counter();
}

bool pto_user_wants_to_quit(void)
{
    ShutdownCause request = qemu_shutdown_requested_get();

    return request && !shutdown_caused_by_guest(request);
}
