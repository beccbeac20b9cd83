/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Letting several PEs mark a common map at once
 *
 * To read a tag and replace it must be one step, and a locked instruction for
 * each lane would cost more than all else. So the pages of RAM take turns in a
 * few stripes, each with a lock, and a large bundle is marked stripe by stripe.
 * A small one is done too soon for that to pay: it keeps its walker's lock.
 */
#include "qemu/osdep.h"
#include "observe/check/searches.h"

#define MOST_DEALT 1024
/* Piles that are whole pages apart would share the sets of the host's cache. */
#define PILE_ROOM (MOST_DEALT + 48)
#define HEIGHT_BITS (64 / STRIPES)

typedef struct Deal {
    uint32_t piles[STRIPES][PILE_ROOM];
    uint32_t in_order[MOST_DEALT];
} QEMU_ALIGNED(64) Deal;

static Deal deals[CHECKED_PES];

/* Those of all piles are in one register. In memory, counts would be slow. */
static inline unsigned height_of(uint64_t heights, unsigned stripe)
{
    QEMU_BUILD_BUG_ON(MOST_DEALT >> HEIGHT_BITS);
    return heights >> stripe * HEIGHT_BITS & MAKE_64BIT_MASK(0, HEIGHT_BITS);
}

/* PEs begin with different ones. */
#define FOR_EACH_STRIPE(stripe, pe)                                            \
    for (unsigned turn_ = 0, stripe;                                           \
         stripe = ((pe)->number + turn_) % STRIPES, turn_ < STRIPES; turn_++)

/* Puts @lanes in the order in which they are marked. Gives the heights. */
static uint64_t sort_by_stripe(const CheckedPE *pe, Lanes *lanes)
{
    Deal *deal = &deals[pe->number];
    uint32_t *next = deal->in_order;
    uint64_t heights = 0;

#pragma GCC unroll 4
    for (size_t n = 0; n < lanes->count; n++) {
        uint32_t offset = lanes->offsets[n];
        unsigned stripe = (lanes->base + offset) / CHECKED_PAGE % STRIPES;

        deal->piles[stripe][height_of(heights, stripe)] = offset;
        heights += BIT_ULL(stripe * HEIGHT_BITS);
    }
    FOR_EACH_STRIPE(stripe, pe) {
        unsigned count = height_of(heights, stripe);

        memcpy(next, deal->piles[stripe], count * sizeof(*next));
        next += count;
    }
    lanes->offsets = deal->in_order;
    return heights;
}

static Marking mark_one_deal(TagMap *map, CheckedPE *pe, Lanes lanes,
                             uint32_t tag)
{
    uint64_t heights = sort_by_stripe(pe, &lanes);
    Marking marking = MARKED;

    fetch_to_mark(&map->tags, lanes);
    FOR_EACH_STRIPE(stripe, pe) {
        unsigned count = height_of(heights, stripe);

        if (count && marking == MARKED) {
            pto_lock(&map->stripes[stripe].lock);
            marking = pto_common_mark(map, pe, &lanes, count, tag);
            qemu_spin_unlock(&map->stripes[stripe].lock);
            lanes.offsets += count;
            lanes.count -= count;
        }
    }
    return marking;
}

static Marking mark_by_stripes(TagMap *map, CheckedPE *pe, const Lanes *lanes,
                               uint32_t tag)
{
    Marking marking = MARKED;
    Lanes part = *lanes;

    for (size_t n = 0; n < lanes->count && marking == MARKED; n += part.count) {
        part.offsets = lanes->offsets + n;
        part.count = MIN(lanes->count - n, MOST_DEALT);
        marking = mark_one_deal(map, pe, part, tag);
    }
    return marking;
}

/* A read may have to add the second layer, for which it needs that lock. */
static bool needs_walker(const TagMap *map, const Lanes *lanes, uint32_t tag)
{
    return lanes->count < MANY_LANES ||
           (!map->tags.writes[number_in(tag)] && map->layers < MOST_LAYERS);
}

Marking pto_stripes_mark(TagMap *map, CheckedPE *pe, const Lanes *lanes,
                         uint32_t tag, QemuSpin *lock)
{
    Marking marking;

    if (needs_walker(map, lanes, tag)) {
        marking = qatomic_load_acquire(&map->pes_in_stripes)
                      ? mark_by_stripes(map, pe, lanes, tag)
                      : pto_common_mark(map, pe, lanes, lanes->count, tag);
        qemu_spin_unlock(lock);
        return marking;
    }
    begin_search(pe, map); /* so that the tags keep their numbers */
    qatomic_inc(&map->pes_in_stripes);
    qemu_spin_unlock(lock);
    marking = mark_by_stripes(map, pe, lanes, tag);
    qatomic_dec(&map->pes_in_stripes);
    end_search(pe);
    return marking;
}
