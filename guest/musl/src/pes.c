/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Running a function on all PEs: a thread for each, which stays for the next
 */
#include <pthread.h>
#include "../../runtime/runtime.h"

/* As on the board */
#define STACK_SIZE (2 << 20)

static struct {
    bool started;
    pthread_t leader;
    pthread_barrier_t start, programs, end;
    void (*function)(void *);
    void *argument;
} team;

static __thread bool in_job;

unsigned pto_pe_count(void)
{
    static atomic_uint count;

    if (!count) {
        unsigned pes = pto_cores() * PTO_PES_PER_CORE;

        count = pes > PTO_MAX_PES ? PTO_MAX_PES : pes ? pes : 1;
    }
    return count;
}

void pto_barrier(void)
{
    if (in_job) {
        pthread_barrier_wait(&team.programs);
    }
}

static void take_place(unsigned pe)
{
    while (pto_join(pe / PTO_PES_PER_CORE, pe % PTO_PES_PER_CORE)) {
        if (errno != EINTR) {
            __pto_die("pto_run_on_all_pes: a thread has already joined\n");
        }
    }
}

static void do_job(void)
{
    pthread_barrier_wait(&team.start);
    in_job = true;
    team.function(team.argument);
    in_job = false;
    pthread_barrier_wait(&team.end);
}

static void *serve(void *pe)
{
    take_place((uintptr_t)pe);
    for (;;) {
        do_job();
    }
}

/* A child has none of the threads. */
static void forget_team(void)
{
    team.started = false;
    __pto_core_id = 0;
}

static void start_team(unsigned count)
{
    pthread_attr_t attributes;
    pthread_t thread;

    team.started = true;
    team.leader = pthread_self();
    pthread_atfork(NULL, NULL, forget_team);
    pthread_barrier_init(&team.start, NULL, count);
    pthread_barrier_init(&team.programs, NULL, count);
    pthread_barrier_init(&team.end, NULL, count);
    if (count > 1) {
        take_place(0);
    }
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    for (uintptr_t pe = 1; pe < count; pe++) {
        if (pthread_create(&thread, &attributes, serve, (void *)pe)) {
            __pto_die("pto_run_on_all_pes: cannot start a thread\n");
        }
    }
}

void pto_run_on_all_pes(void (*function)(void *), void *argument)
{
    if (in_job) {
        __pto_die("pto_run_on_all_pes: called inside itself\n");
    }
    if (!team.started) {
        start_team(pto_pe_count());
    }
    if (!pthread_equal(team.leader, pthread_self())) {
        __pto_die("pto_run_on_all_pes: called by a second thread\n");
    }
    team.function = function;
    team.argument = argument;
    do_job();
}
