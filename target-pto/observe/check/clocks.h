/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a PE has heard of, and when its clock ticks
 */
#ifndef PTO_OBSERVE_CHECK_CLOCKS_H
#define PTO_OBSERVE_CHECK_CLOCKS_H

#include "observe/check/state.h"

void pto_clocks_reset(void);
Knowledge pto_knowledge_of(CheckedPE *pe);
/* What came before @store now comes before what @pe does after a tick. */
void pto_learn_from(CheckedPE *pe, const Record *store);
/* Whether the PE that made @store had heard of @stamp, as far as is known. */
bool pto_may_have_heard(const Record *store, Stamp stamp);
/* For a collection, which frees the copies that are not then kept. */
void pto_knowledge_unmark(void);
void pto_knowledge_keep(Knowledge knowledge);

static inline bool comes_before(const CheckedPE *pe, Stamp stamp)
{
    return stamp <= pe->seen[stamp % CHECKED_PES];
}

/* Of each PE, a stamp that this thread has found all to have seen. */
extern __thread Stamp pto_known_past[CHECKED_PES];
/* Reads the clocks of other host cores. */
bool pto_have_all_seen(Stamp stamp);

static inline bool is_known_past(Stamp stamp)
{
    return stamp <= pto_known_past[stamp % CHECKED_PES];
}

/* Then nothing that is still to come can race with it. */
static inline bool all_have_seen(Stamp stamp)
{
    return is_known_past(stamp) || pto_have_all_seen(stamp);
}

/* postponed.c */
void pto_settle_gathers(CheckedPE *pe);
/* The PE is about to store a tile to all of the range. */
void pto_drop_gathers_within(CheckedPE *pe, uint64_t start, uint64_t end);
void pto_settle_lookups(CheckedPE *pe);
void pto_settle_reads(CheckedPE *pe);

/* Before its clock changes in any way, and with no lock of the checker's. */
static inline void settle(CheckedPE *pe)
{
    if (unlikely(pe->postponed_gathers | pe->unfenced_lookups)) {
        pto_settle_reads(pe);
    }
}

static inline void tick(CheckedPE *pe)
{
    settle(pe);
    pe->now += CHECKED_PES;
    qatomic_set(&pe->seen[pe->number], pe->now);
    pe->owes_tick = 0;
    /* Memos last for a tick. If those are short, a few stay in the cache. */
    pe->memo_mask = (pe->memos_made > FEW_MEMOS ? MEMOS : ROOM_FOR_FEW_MEMOS) - 1;
    pe->memos_made = 0;
    pe->early_transfers = EARLY_TRANSFERS;
}

/* Asked once by each. The first after a tick seldom repeat another. */
static inline bool is_early_transfer(CheckedPE *pe)
{
    return pe->early_transfers && pe->early_transfers--;
}

static inline void pay_tick(CheckedPE *pe, PTOTouch touch)
{
    if (unlikely(pe->owes_tick & BIT(touch))) {
        tick(pe);
    }
}

/* In a histogram the tick waits, while the PE only reads and counts. */
static inline void tick_after_atomic(CheckedPE *pe, const PTOPlace *place,
                                     PTOTouch touch)
{
    unsigned tiles = BIT(PTO_TOUCH_BLOCK_LOAD) | BIT(PTO_TOUCH_BLOCK_ATOMIC);

    if (fills_histogram(place)) {
        pe->owes_tick |= ~(BIT(PTO_TOUCH_LOAD) | BIT(PTO_TOUCH_ATOMIC) |
                           (touch == PTO_TOUCH_ATOMIC ? 0 : tiles));
    } else {
        tick(pe);
    }
}

static inline void tick_after_learning(CheckedPE *pe)
{
    if (pe->last_learnt == pe->now) {
        tick(pe);
    }
}

/*
 * Then an access does not stand for its repeats in this tick: who has heard of
 * it may have come in between, in good order.
 */
static inline bool is_overheard(const CheckedPE *pe)
{
    return stat64_get(&pe->overheard) == pe->now;
}

static inline bool is_foretold(const CheckedPE *pe, uint64_t address,
                               uint64_t size, PTOTouch touch)
{
    typeof(&pe->foretold[0]) foretold = &pe->foretold[touch_writes(touch)];

    return region_holds(&foretold->range, address, size) &&
           foretold->caller == pe->env->gpr[PTO_REG_RA] &&
           foretold->stamp == pe->now && !is_overheard(pe);
}

#endif
