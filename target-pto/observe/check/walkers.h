/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Whose footprints there are, for the files that make and meet them
 */
#ifndef PTO_OBSERVE_CHECK_WALKERS_H
#define PTO_OBSERVE_CHECK_WALKERS_H

#include "observe/check/findings.h"
#include "observe/check/tags.h"

/* One is marked, while all PEs come to hear of the other. */
#define TURNS 2
#define PER_WAY (ELEMENT_SIZES * TURNS)
#define FOOTPRINTS (WAYS * PER_WAY)
#define SHARED_WALKERS 33
#define STAYS 4
#define RUNS 4

typedef struct Extent {
    uint64_t start, end;
} Extent;

/* Where a PE has marked a map, and when it last did. */
typedef struct Stay {
    Extent extent;
    Stamp latest;
} Stay;

typedef struct Trail {
    Stamp latest;
    Stamp moved_on; /* the latest of the stays that have been replaced */
    Stay stays[STAYS];
} QEMU_ALIGNED(64) Trail;

typedef struct Footprint {
    TagMap map;
    Extent whole;
    Extent runs[RUNS]; /* all their pages are listed; the newest is first */
    uint64_t pes; /* a bit for each that has marked it */
    Trail of[CHECKED_PES];
} Footprint;

typedef struct Walker {
    Footprint *footprints;
    uint16_t in_use, second_turn; /* a bit for each footprint */
    TagKind kind;
    uint16_t *listings; /* of each page: a bit for each footprint */
    uint64_t array;     /* of a vague one, once it has any: 1 past its start */

    /* These change at every bundle, and every PE reads the rest. */
    struct {
        QemuSpin marking;
        unsigned common_marks;
        Stamp refused[WAYS]; /* when the common map had no room for a way */
    } QEMU_ALIGNED(64);
} Walker;

typedef struct Walkers {
    Walker own[CHECKED_PES];
    Walker shared[SHARED_WALKERS]; /* the common one, and then vague ones */
    uint64_t (*visitors)[WAYS]; /* of each page: a bit for each PE */
    uint64_t owners[WAYS];      /* a bit for each PE whose own may be news */
} Walkers;

extern Walkers pto_walkers;

/* The vague ones come into use in their order. */
#define FOR_EACH_SHARED_FROM(walker, first)                                    \
    for (Walker *walker = (first);                                             \
         walker < pto_walkers.shared + SHARED_WALKERS &&                       \
         (walker == pto_walkers.shared || qatomic_read(&walker->array));       \
         walker++)

static inline unsigned footprints_of(bool way)
{
    return MAKE_64BIT_MASK(way * PER_WAY, PER_WAY);
}

static inline bool reaches(const Extent *extent, uint64_t start, uint64_t end)
{
    return qatomic_load_acquire(&extent->start) < end &&
           qatomic_load_acquire(&extent->end) > start;
}

static inline bool overlaps(const Extent *extent, const Lanes *lanes)
{
    return reaches(extent, lanes->start, lanes->end);
}

static inline uint64_t owners_near(bool way, uint64_t start, uint64_t end)
{
    return is_near_footprints(way, start, end)
               ? qatomic_read(&pto_walkers.owners[way]) : 0;
}

/* Whether it has anything that does not come before what @pe does now. */
static inline bool is_news_to(const CheckedPE *pe, const Footprint *footprint)
{
    FOR_EACH_BIT(n, qatomic_read(&footprint->pes)) {
        if (!comes_before(pe, qatomic_read(&footprint->of[n].latest))) {
            return true;
        }
    }
    return false;
}

static inline bool leads_to(const CheckedPE *pe, const Trail *trail,
                            uint64_t start, uint64_t end)
{
    for (const Stay *stay = trail->stays; stay < trail->stays + STAYS; stay++) {
        if (reaches(&stay->extent, start, end) &&
            !comes_before(pe, qatomic_load_acquire(&stay->latest))) {
            return true;
        }
    }
    return !comes_before(pe, qatomic_read(&trail->moved_on));
}

/* A common map is searched sooner than the trails of all its PEs. */
static inline bool has_news_in(const CheckedPE *pe, const Footprint *footprint,
                               uint64_t start, uint64_t end)
{
    if (!reaches(&footprint->whole, start, end)) {
        return false;
    }
    FOR_EACH_BIT(n, qatomic_read(&footprint->pes)) {
        if (!comes_before(pe, qatomic_read(&footprint->of[n].latest)) &&
            (footprint->map.kind == TAGS_COMMON ||
             leads_to(pe, &footprint->of[n], start, end))) {
            return true;
        }
    }
    return false;
}

static inline bool may_meet(const CheckedPE *pe, const Footprint *footprint,
                            const Lanes *lanes)
{
    return has_news_in(pe, footprint, lanes->start, lanes->end);
}

/* Then the vague maps have nothing more to say of it. */
static inline bool is_suspected(const PTOPlace *place)
{
    return qatomic_read(&place->reported) & BIT(FINDING_SUSPICION);
}

void pto_walker_erase(Walker *walker, unsigned number);
/* Gives the footprint that needs no search, and may leave fewer @lanes. */
const Footprint *pto_walkers_mark(CheckedPE *pe, PTOPlace *place,
                                  PTOTouch touch, Lanes *lanes);

#endif
