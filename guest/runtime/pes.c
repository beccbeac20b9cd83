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

static void meet(Barrier *barrier, unsigned count)
{
    unsigned round = barrier->departures.value;

    if (++barrier->arrivals == count) {
        barrier->arrivals = 0;
        barrier->departures.value++;
        __pto_wake(&barrier->departures);
    } else {
        __pto_wait_while(&barrier->departures, round);
    }
}

#if __PTO_RELEASE__ >= 5901

/* The four PEs must be at one address, so no caller may get a copy of this. */
static __attribute__((noinline)) void sync_core(void)
{
    __asm__ volatile("BSTART.SYS\n sync.core\n BSTOP" : : : "memory");
}

/* Firmware enters a program on one PE, and in another ring. */
void __pto_meet_at_start(void)
{
    if (!(pto_sysreg_read(PTO_SR_CORE_STATE) & RING_MASK)) {
        sync_core();
    }
}

static void meet_all(void)
{
    unsigned cores = pto_pe_count() / PTO_PES_PER_CORE;

    if (cores > 1) {
        sync_core();
        if (pto_thread_id() == 0) {
            meet(&programs, cores);
        }
    }
    sync_core();
}

#else

void __pto_meet_at_start(void)
{
}

static void meet_all(void)
{
    meet(&programs, pto_pe_count());
}

#endif

void pto_barrier(void)
{
    if (__pto_parallel) {
        meet_all();
    }
}

static void do_job(struct _reent *state)
{
    library_states[pto_pe_id()] = state;
    job.function(job.argument);
    meet(&end_of_job, pto_pe_count());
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
