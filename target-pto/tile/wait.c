/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PE that waits for others of its core
 *
 * It polls, then naps, and then halts, so it never holds up the main loop.  Once
 * woken it runs the instruction again, and finds its outcome.
 */
#include "qemu/osdep.h"
#include "qemu/lockable.h"
#include "qemu/main-loop.h"
#include "qemu/processor.h"
#include "qemu/timer.h"
#include "pe/memory.h"
#include "pe/sleep.h"
#include "trace.h"
#include "wait.h"

/* A waiting PE polls this often, then yields its host core for this long. */
#define SPINS 20
#define YIELD_NS 200000

/*
 * A yield that takes longer gave the core to a thread with much to do, which
 * only a sleeper would preempt.  So many waits then nap at once.
 */
#define SLOW_YIELD_NS 1000000
#define IMPATIENT_WAITS 1024

/* A nap costs far less than a halt, but nothing else in QEMU can end it. */
#define NAP_MS 1
#define NAPS 8 /* news for other PEs ends one early */

/* A long computation that the last PE offers to a PE that has not halted. */
enum { JOB_NONE, JOB_OFFERED, JOB_TAKEN };

static bool take_job(PTOTileFile *file)
{
    if (qatomic_read(&file->job) != JOB_OFFERED ||
        qatomic_cmpxchg(&file->job, JOB_OFFERED, JOB_TAKEN) != JOB_OFFERED) {
        return false;
    }
    pto_run_compute(&file->run);
    qatomic_store_release(&file->job, JOB_NONE);
    return true;
}

void pto_compute_in_parallel(PTOTileFile *file, PTORun *const *runs,
                             unsigned count)
{
    PTOCoreTiles *core = file->core;

    for (unsigned n = 0; n < count; n++) {
        qatomic_store_release(&runs[n]->file->job, JOB_OFFERED);
    }
    WITH_QEMU_LOCK_GUARD(&core->lock) {
        qemu_cond_broadcast(&core->news);
    }
    take_job(file);
    for (unsigned n = 0; n < count; n++) {
        take_job(runs[n]->file);
    }
    for (unsigned n = 0; n < count; n++) {
        while (qatomic_load_acquire(&runs[n]->file->job)) {
            g_thread_yield();
        }
    }
}

void pto_wait_begin(PTOTileFile *file, PTOMeeting why, const PTOBundle *bundle)
{
    if (bundle) {
        file->waiting_for = *bundle;
    }
    file->leads = 0;
    qatomic_set(&file->meeting, why);
}

static bool is_waiting(const PTOTileFile *file)
{
    return pto_meeting_waits(qatomic_load_acquire(&file->meeting));
}

/* Returns whether the wait has ended. */
static bool poll_briefly(PTOTileFile *file)
{
    int64_t start, now;

    for (unsigned n = 0; n < SPINS && is_waiting(file); n++) {
        cpu_relax();
    }
    if (file->impatience) {
        file->impatience--;
        return !is_waiting(file);
    }
    start = now = get_clock();
    while (is_waiting(file) && now - start < YIELD_NS &&
           !cpu_loop_exit_requested(pto_cpu_of(file))) {
        int64_t before = now;

        if (take_job(file)) {
            start = now = get_clock();
            continue;
        }
        g_thread_yield();
        now = get_clock();
        if (now - before > SLOW_YIELD_NS) {
            file->impatience = IMPATIENT_WAITS;
        }
    }
    return !is_waiting(file);
}

/* Returns whether the wait has ended. */
static bool nap(PTOTileFile *file)
{
    PTOCoreTiles *core = file->core;
    bool woken = true;

    for (unsigned n = 0; n < NAPS && woken && is_waiting(file) &&
                         !cpu_loop_exit_requested(pto_cpu_of(file)); n++) {
        WITH_QEMU_LOCK_GUARD(&core->lock) {
            if (is_waiting(file) && qatomic_read(&file->job) != JOB_OFFERED) {
                woken = qemu_cond_timedwait(&core->news, &core->lock, NAP_MS);
            }
        }
        take_job(file);
    }
    return !is_waiting(file);
}

void pto_wait(PTOTileFile *file, uintptr_t ra)
{
    CPUState *cs = pto_cpu_of(file);
    bool sleep = false;

    if (qemu_tcg_mttcg_enabled() && (poll_briefly(file) || nap(file))) {
        return;
    }
    cpu_restore_state(cs, ra); /* first, for a report of deadlock to read */
    WITH_QEMU_LOCK_GUARD(&file->core->lock) {
        sleep = is_waiting(file);
        if (sleep) {
            qatomic_store_release(file->run.registers.wait,
                                  PTO_WAIT_COLLECTIVE);
        }
    }
    if (!sleep) {
        cpu_loop_exit_noexc(cs);
    }
    trace_pto_collective_sleep(cs->cpu_index);
    pto_cpu_sleep(file->run.env, 0);
}

static bool is_asleep(const PTOTileFile *file)
{
    return qatomic_read(file->run.registers.wait) == PTO_WAIT_COLLECTIVE;
}

unsigned pto_wait_end(PTOTileFile *file, PTOMeeting outcome)
{
    bool asleep = is_asleep(file);

    file->leads = 0;
    qatomic_store_release(&file->meeting, outcome);
    return asleep ? pto_mask_of_pe(file->pe) : 0;
}

void pto_wait_wake(PTOCoreTiles *core, unsigned asleep)
{
    qemu_cond_broadcast(&core->news);
    if (asleep) {
        BQL_LOCK_GUARD();
        FOR_EACH_QUARTER(pe, asleep) {
            pto_cpu_wake(core->pes[pe]->run.env);
        }
    }
}

bool pto_tiles_in_collective(const PTOTileFile *file)
{
    return qatomic_load_acquire(&file->meeting) != PTO_MEETING_NONE;
}

bool pto_tiles_withdraw(PTOTileFile *file)
{
    PTOCoreTiles *core = file->core;

    QEMU_LOCK_GUARD(&core->lock);
    for (unsigned pe = 0; pe < PTO_QUARTERS; pe++) {
        if (core->pes[pe] && core->pes[pe]->leads & file->self) {
            return false;
        }
    }
    if (!is_waiting(file)) {
        return false; /* it is about to be woken */
    }
    qatomic_set(&file->meeting, PTO_MEETING_NONE);
    qatomic_set(file->run.registers.wait, PTO_WAIT_NONE);
    return true;
}

bool pto_tiles_leave(PTOTileFile *file)
{
    pto_memory_reclaim(file->run.env);
    if (likely(!pto_tiles_in_collective(file) && !file->leads)) {
        return false;
    }
    QEMU_LOCK_GUARD(&file->core->lock);
    file->leads = 0;
    return qatomic_xchg(&file->meeting, PTO_MEETING_NONE) == PTO_MEETING_DONE;
}

void pto_tiles_abandon(PTOTileFile *file)
{
    file->leads = 0;
    qatomic_set(&file->meeting, PTO_MEETING_NONE);
    if (is_asleep(file)) {
        pto_cpu_wake(file->run.env);
    }
}

char *pto_inspect_other_wait(PTOTileFile *file)
{
    switch (qatomic_load_acquire(&file->meeting)) {
    case PTO_MEETING_BARRIER:
        return g_strdup_printf("in SYNC.CORE for all PEs of core %u to come "
                               "to it", file->core->id);
    case PTO_MEETING_UNREADY:
        return pto_exchange_wait_text(file);
    default:
        return NULL;
    }
}
