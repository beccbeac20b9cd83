/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What comes before what: a vector clock for each PE
 */
#include "qemu/osdep.h"
#include "qemu/units.h"
#include "observe/check/items.h"

#define MOST_COPIED_BYTES (4 * GiB)
#define COPIES_AHEAD 4
#define STAMPS_PER_LINE 8

static GHashTable *channels; /* of Stamp[] */
static Stamp *copies;        /* by Knowledge */
static Items all_copies;

__thread Stamp pto_known_past[CHECKED_PES];

/* It begins with the PE that was last behind, and is likely to be so still. */
bool pto_have_all_seen(Stamp stamp)
{
    static __thread unsigned next;
    unsigned of = stamp % CHECKED_PES;
    Stamp least = UINT64_MAX;

    for (unsigned left = pto_checker.pe_count; left; left--) {
        least = MIN(least, qatomic_read(&pto_checker.pes[next]->seen[of]));
        if (least < stamp) {
            return false;
        }
        next = next + 1 < pto_checker.pe_count ? next + 1 : 0;
    }
    pto_known_past[of] = least;
    return true;
}

static size_t clock_size(void)
{
    return pto_checker.pe_count * sizeof(Stamp);
}

static bool join(Stamp *into, const Stamp *from)
{
    bool changed = false;

    for (unsigned n = 0; n < pto_checker.pe_count; n++) {
        changed |= from[n] > into[n];
        qatomic_set(&into[n], MAX(into[n], from[n]));
    }
    return changed;
}

/* Time goes on through a reset, so that no memo is taken for a new one. */
void pto_clocks_reset(void)
{
    g_clear_pointer(&channels, g_hash_table_unref);
    channels = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (unsigned n = 0; n < pto_checker.pe_count; n++) {
        tick(pto_checker.pes[n]);
    }
}

static Stamp *seen_in(Knowledge knowledge)
{
    return &copies[(size_t)knowledge * pto_checker.pe_count];
}

/* Each copy has a record, and those bring the next collection on. */
Knowledge pto_knowledge_of(CheckedPE *pe)
{
    if (!pe->knowledge) {
        if (pe->copies.next == pe->copies.end) {
            pto_items_refill(&all_copies, &pe->copies);
        }
        pe->knowledge = pe->copies.next++;
        memcpy(seen_in(pe->knowledge), pe->seen, clock_size());
        for (unsigned n = 0; n < pto_checker.pe_count; n += STAMPS_PER_LINE) {
            pto_fetch_line(seen_in(pe->knowledge + COPIES_AHEAD) + n, true);
        }
    }
    return pe->knowledge;
}

void pto_knowledge_unmark(void)
{
    if (!copies) {
        copies = pto_reserve_zeros(MOST_COPIED_BYTES);
        all_copies.capacity = MOST_COPIED_BYTES / clock_size();
    }
    pto_items_unmark(&all_copies);
    for (unsigned n = 0; n < pto_checker.pe_count; n++) {
        pto_checker.pes[n]->knowledge = 0;
        pto_checker.pes[n]->copies = (Share) { };
    }
}

void pto_knowledge_keep(Knowledge knowledge)
{
    pto_items_mark(&all_copies, knowledge);
}

bool pto_may_have_heard(const Record *store, Stamp stamp)
{
    const Stamp *seen = store->knowledge
                            ? seen_in(store->knowledge)
                            : pto_checker.pes[store->stamp % CHECKED_PES]->seen;

    return qatomic_read(&seen[stamp % CHECKED_PES]) >= stamp;
}

static void note_learning(CheckedPE *pe)
{
    pe->knowledge = 0;
    pe->last_learnt = pe->now;
}

/* What the writer has heard by now includes what it had at the store. */
static void overhear(CheckedPE *pe, const CheckedPE *writer)
{
    for (unsigned n = 0; n < pto_checker.pe_count; n++) {
        if (n != writer->number) {
            qatomic_set(&pe->seen[n],
                        MAX(pe->seen[n], qatomic_read(&writer->seen[n])));
        }
    }
}

void pto_learn_from(CheckedPE *pe, const Record *store)
{
    CheckedPE *writer = pto_checker.pes[store->stamp % CHECKED_PES];

    if (comes_before(pe, store->stamp)) {
        return;
    }
    /* A store would take the place away from the caches of other host cores. */
    if (!qatomic_read(&store->place->raises_flags)) {
        qatomic_set(&store->place->raises_flags, true);
    }
    /* Only an atomic access ends its tick before the next write. */
    if (!touch_is_atomic(store->touch)) {
        stat64_max(&writer->overheard, store->stamp);
    }
    if (store->knowledge) {
        join(pe->seen, seen_in(store->knowledge));
    } else {
        overhear(pe, writer);
    }
    qatomic_set(&pe->seen[writer->number], store->stamp);
    note_learning(pe);
}

static void learn(CheckedPE *pe, const Stamp *clock)
{
    if (join(pe->seen, clock)) {
        note_learning(pe);
        tick(pe);
    }
}

static bool takes_part(const CheckedPE *pe)
{
    return pto_checker.pe_count > 1 && !pe->call.function;
}

void pto_checker_send(CPUPTOState *env, const void *channel)
{
    CheckedPE *pe = checked_pe(env);
    Stamp *clock;

    if (!takes_part(pe)) {
        return;
    }
    settle(pe);
    QEMU_LOCK_GUARD(&pto_checker_lock);
    clock = g_hash_table_lookup(channels, channel);
    if (!clock) {
        clock = g_malloc0(clock_size());
        g_hash_table_insert(channels, (void *)channel, clock);
    }
    join(clock, pe->seen);
    tick(pe);
}

void pto_checker_receive(CPUPTOState *env, const void *channel)
{
    CheckedPE *pe = checked_pe(env);
    const Stamp *clock;

    if (!takes_part(pe)) {
        return;
    }
    settle(pe);
    QEMU_LOCK_GUARD(&pto_checker_lock);
    clock = g_hash_table_lookup(channels, channel);
    if (clock) {
        learn(pe, clock);
    }
}

void pto_checker_meet(CPUPTOState *const *envs, unsigned count)
{
    Stamp all[CHECKED_PES];

    memset(all, 0, clock_size());
    for (unsigned n = 0; n < count; n++) {
        settle(checked_pe(envs[n]));
        join(all, checked_pe(envs[n])->seen);
    }
    for (unsigned n = 0; n < count; n++) {
        learn(checked_pe(envs[n]), all);
        tick(checked_pe(envs[n]));
    }
}
