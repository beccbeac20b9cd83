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

/* A waiting PE polls for this long. */
#define POLL_NS 200000

/* To yield takes microseconds, so for this long it spins for one at work. */
#define SPIN_NS 10000

/*
 * A yield that takes longer gave the core to a thread with much to do, which
 * only a sleeper would preempt.  Some waits then nap at once: few at first, as
 * the host may merely have stood still.
 */
#define SLOW_YIELD_NS 1000000
#define MOST_IMPATIENT_WAITS 1024

/* A nap costs far less than a halt, but nothing else in QEMU can end it. */
#define NAP_MS 1
#define NAPS 8 /* news for other PEs ends one early */

/* A PE's long computation, which the last PE offers to all that are awake. */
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

/* Its own first, whose operands are in this host core's cache. */
static bool take_jobs(PTOTileFile *file)
{
    bool taken = take_job(file);

    FOR_EACH_QUARTER(pe, PTO_MASK_ALL) {
        taken |= file->core->pes[pe] && take_job(file->core->pes[pe]);
    }
    return taken;
}

static void pause_or_yield(int64_t waited_ns, bool ends_soon)
{
    if (ends_soon && waited_ns < SPIN_NS) {
        cpu_relax();
    } else {
        g_thread_yield();
    }
}

void pto_compute_in_parallel(PTOTileFile *file, PTORun *const *runs,
                             unsigned count)
{
    PTOCoreTiles *core = file->core;
    int64_t start;

    for (unsigned n = 0; n < count; n++) {
        qatomic_store_release(&runs[n]->file->job, JOB_OFFERED);
    }
    WITH_QEMU_LOCK_GUARD(&core->lock) {
        qemu_cond_broadcast(&core->news);
    }
    take_jobs(file);
    start = get_clock();
    for (unsigned n = 0; n < count; n++) {
        while (qatomic_load_acquire(&runs[n]->file->job)) {
            pause_or_yield(get_clock() - start, true);
        }
    }
}

void pto_wait_begin(PTOTileFile *file, PTOMeeting why, const PTOBundle *bundle)
{
    if (bundle) {
        file->waiting_for = *bundle;
    }
    qatomic_set(&file->leads, 0);
    qatomic_set(&file->meeting, why);
}

static bool is_waiting(const PTOTileFile *file)
{
    return pto_meeting_waits(qatomic_load_acquire(&file->meeting));
}

/* Whether the last PE is at work for it, and so most likely on a host core. */
static bool is_led(const PTOTileFile *file)
{
    FOR_EACH_QUARTER(pe, PTO_MASK_ALL) {
        const PTOTileFile *peer = file->core->pes[pe];

        if (peer && qatomic_read(&peer->leads) & file->self) {
            return true;
        }
    }
    return false;
}

/* Returns whether the wait has ended. */
static bool poll_briefly(PTOTileFile *file)
{
    int64_t start, now;

    if (file->impatience) {
        file->impatience--;
        return !is_waiting(file);
    }
    file->grudge -= !!file->grudge;
    start = now = get_clock();
    while (is_waiting(file) && now - start < POLL_NS &&
           !cpu_loop_exit_requested(pto_cpu_of(file))) {
        int64_t before = now;

        if (take_jobs(file)) {
            start = now = get_clock();
            continue;
        }
        pause_or_yield(now - start, is_led(file));
        now = get_clock();
        if (now - before > SLOW_YIELD_NS) {
            file->impatience = file->grudge;
            file->grudge = MIN(4 * (file->grudge + 2), MOST_IMPATIENT_WAITS);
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

    qatomic_set(&file->leads, 0);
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
    QEMU_LOCK_GUARD(&file->core->lock);
    if (is_led(file) || !is_waiting(file)) {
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
    qatomic_set(&file->leads, 0);
    return qatomic_xchg(&file->meeting, PTO_MEETING_NONE) == PTO_MEETING_DONE;
}

void pto_tiles_abandon(PTOTileFile *file)
{
    qatomic_set(&file->leads, 0);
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
