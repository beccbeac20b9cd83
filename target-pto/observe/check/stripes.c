/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Letting several PEs mark a common map at once
 *
 * To read a tag and replace it must be one step, and a locked instruction for
 * each lane would cost more than all else. So RAM is divided into stripes, each
 * with a lock, and a large bundle's lanes are marked stripe by stripe. A small
 * bundle is done too soon for that to pay: it keeps the lock of the walker.
 */
#include "qemu/osdep.h"
#include "observe/check/searches.h"

#define STRIPE_BYTES 512
#define FEWEST_STRIPED 256
#define MOST_DEALT 1024
/* Piles that are whole pages apart would share the sets of the host's cache. */
#define PILE_ROOM (MOST_DEALT + 48)
#define STRIPES_BETWEEN_PES 3

typedef struct Deal {
    uint32_t piles[STRIPES][PILE_ROOM];
    unsigned heights[STRIPES];
    uint32_t in_order[MOST_DEALT];
} QEMU_ALIGNED(64) Deal;

static Deal deals[CHECKED_PES];

/* It counts in the bytes of a register. In memory, counts wait for each other. */
static void add_to_piles(Deal *deal, uint64_t base, const uint32_t *offsets,
                         uint8_t count)
{
    uint32_t *tops[STRIPES];
    uint64_t added = 0;

    QEMU_BUILD_BUG_ON(STRIPES > sizeof(added));
    for (unsigned n = 0; n < STRIPES; n++) {
        tops[n] = deal->piles[n] + deal->heights[n];
    }
#pragma GCC unroll 4
    for (unsigned n = 0; n < count; n++) {
        unsigned stripe = (base + offsets[n]) / STRIPE_BYTES % STRIPES;

        tops[stripe][(uint8_t)(added >> stripe * BITS_PER_BYTE)] = offsets[n];
        added += BIT_ULL(stripe * BITS_PER_BYTE);
    }
    for (unsigned n = 0; n < STRIPES; n++) {
        deal->heights[n] += (uint8_t)(added >> n * BITS_PER_BYTE);
    }
}

#define FOR_EACH_STRIPE(stripe, pe)                                          \
    for (unsigned turn_ = 0, stripe;                                         \
         stripe = ((pe)->number * STRIPES_BETWEEN_PES + turn_) % STRIPES,    \
         turn_ < STRIPES; turn_++)

/* In one array, the next stripe's tags are fetched while one is marked. */
static const Deal *deal_lanes(const CheckedPE *pe, const Lanes *lanes)
{
    Deal *deal = &deals[pe->number];
    uint32_t *next = deal->in_order;

    memset(deal->heights, 0, sizeof(deal->heights));
    for (size_t n = 0; n < lanes->count; n += UINT8_MAX) {
        add_to_piles(deal, lanes->base, lanes->offsets + n,
                     MIN(lanes->count - n, UINT8_MAX));
    }
    FOR_EACH_STRIPE(stripe, pe) {
        memcpy(next, deal->piles[stripe], deal->heights[stripe] * sizeof(*next));
        next += deal->heights[stripe];
    }
    return deal;
}

static Marking mark_one_deal(TagMap *map, CheckedPE *pe, Lanes lanes,
                             uint32_t tag)
{
    const Deal *deal = deal_lanes(pe, &lanes);
    Marking marking = MARKED;

    lanes.offsets = deal->in_order;
    fetch_to_mark(&map->tags, lanes);
    FOR_EACH_STRIPE(stripe, pe) {
        unsigned count = deal->heights[stripe];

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
    return lanes->count < FEWEST_STRIPED ||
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
