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

static atomic_uint arrivals;
static Event departures;

/* errno and the like. */
static struct _reent *library_states[PTO_MAX_PES];

struct _reent *__getreent(void)
{
    return __pto_parallel ? library_states[pto_pe_id()] : _GLOBAL_REENT;
}

void pto_barrier(void)
{
    unsigned round = departures.value;

    if (!__pto_parallel) {
        return;
    }
    if (++arrivals == pto_pe_count()) {
        arrivals = 0;
        departures.value++;
        __pto_wake(&departures);
    } else {
        __pto_wait_while(&departures, round);
    }
}

static void do_job(struct _reent *state)
{
    library_states[pto_pe_id()] = state;
    job.function(job.argument);
    pto_barrier();
}

_Noreturn void __pto_serve(void)
{
    struct _reent state;

    _REENT_INIT_PTR(&state);
    for (unsigned done = 0;; done++) {
        __pto_wait_while(&jobs, done);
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
