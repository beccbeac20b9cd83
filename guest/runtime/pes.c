/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Running a function on all PEs
 */
#include <reent.h>
#include <string.h>
#include "runtime.h"

bool __pto_parallel;

/* Counts the jobs. PEs wait for the first while PE0 is clearing .bss. */
static Event jobs __attribute__((section(".data")));

static struct {
    void (*function)(void *);
    void *argument;
} job;

typedef struct Barrier {
    atomic_uint arrivals;
    Event departures;
} Barrier;

/* Apart, so that a report shows the barrier that some PE has skipped. */
static Barrier programs, end_of_job;

/* errno and the like. */
static struct _reent *library_states[PTO_MAX_PES];

struct _reent *__getreent(void)
{
    return __pto_parallel ? library_states[pto_pe_id()] : _GLOBAL_REENT;
}

static void meet(Barrier *barrier)
{
    unsigned round = barrier->departures.value;

    if (++barrier->arrivals == pto_pe_count()) {
        barrier->arrivals = 0;
        barrier->departures.value++;
        __pto_wake(&barrier->departures);
    } else {
        __pto_wait_while(&barrier->departures, round);
    }
}

void pto_barrier(void)
{
    if (__pto_parallel) {
        meet(&programs);
    }
}

static void do_job(struct _reent *state)
{
    library_states[pto_pe_id()] = state;
    job.function(job.argument);
    meet(&end_of_job);
}

_Noreturn void __pto_serve(void)
{
    struct _reent state;

    _REENT_INIT_PTR(&state);
    for (unsigned done = 0;; done++) {
        __pto_wait_while(&jobs, done);
        if (!done) {
            __pto_set_up_large_tls();
        }
        do_job(&state);
    }
}

void pto_run_on_all_pes(void (*function)(void *), void *argument)
{
    if (__pto_parallel) {
        __pto_die("pto_run_on_all_pes: called inside itself\n");
    }
    job.function = function;
    job.argument = argument;
    __pto_parallel = true;
    jobs.value++;
    __pto_wake(&jobs);
    do_job(_GLOBAL_REENT);
    __pto_parallel = false;
}
