/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What gathers and scatters have touched
 *
 * In the shadow, scattered accesses would give each element a history of its
 * own. So they tag their elements in a flat map, and then see that neither the
 * shadow of their pages nor another map holds anything that they could race
 * with. Any other access changes the shadow, and then looks at the maps.
 * Whichever of two comes second finds the other.
 */
#include "qemu/osdep.h"
#include "observe/check/items.h"
#include "observe/check/walkers.h"

Walkers pto_walkers;

static unsigned rivals_of(PTOTouch touch)
{
    return footprints_of(true) | (touch_writes(touch) ? footprints_of(0) : 0);
}

/* Not in the walkers, where they would spread those over many pages. */
static Footprint footprints[CHECKED_PES + SHARED_WALKERS][FOOTPRINTS];

/* The PEs' and then the shared ones. */
static Walker *walker_at(unsigned n)
{
    return n < pto_checker.pe_count ? &pto_walkers.own[n]
                                    : &pto_walkers.shared[n - pto_checker.pe_count];
}

#define FOR_EACH_WALKER(n) \
    for (unsigned n = 0; n < pto_checker.pe_count + SHARED_WALKERS; n++)

static uint64_t rivals_near(PTOTouch touch, uint64_t start, uint64_t end)
{
    return owners_near(true, start, end) |
           (touch_writes(touch) ? owners_near(false, start, end) : 0);
}

void pto_footprints_reset(void)
{
    if (!pto_walkers.visitors) {
        pto_walkers.visitors =
            pto_reserve_zeros(checked_pages() * sizeof(*pto_walkers.visitors));
        pto_allowance_init();
        pto_pages_init();
        stat64_init(&pto_checker.footprints[false].start, UINT64_MAX);
        stat64_init(&pto_checker.footprints[true].start, UINT64_MAX);
    }
    FOR_EACH_WALKER(n) {
        Walker *walker = walker_at(n);

        if (!walker->listings) {
            walker->kind = n < pto_checker.pe_count ? TAGS_OWN :
                           walker == pto_walkers.shared ? TAGS_COMMON : TAGS_VAGUE;
            walker->listings =
                pto_reserve_zeros(checked_pages() * sizeof(uint16_t));
            qemu_spin_init(&walker->marking);
            walker->footprints = footprints[n];
        }
        FOR_EACH_BIT(number, walker->in_use) {
            pto_walker_erase(walker, number);
        }
    }
}

void pto_footprints_keep_records(void)
{
    FOR_EACH_WALKER(n) {
        FOR_EACH_BIT(number, walker_at(n)->in_use) {
            pto_tags_keep_records(&walker_at(n)->footprints[number].map);
        }
    }
}

static inline void search(CheckedPE *pe, Walker *walker, PTOTouch touch,
                          const Lanes *lanes, const Footprint *done)
{
    FOR_EACH_BIT(n, rivals_of(touch) & qatomic_load_acquire(&walker->in_use)) {
        Footprint *footprint = &walker->footprints[n];

        if (footprint != done && may_meet(pe, footprint, lanes)) {
            pto_tags_meet_lanes(&footprint->map, pe, touch, lanes);
        }
    }
}

static inline void meet_lanes(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                              const Lanes *lanes, const Footprint *done)
{
    FOR_EACH_BIT(n, rivals_near(touch, lanes->start, lanes->end)) {
        search(pe, &pto_walkers.own[n], touch, lanes, done);
    }
    FOR_EACH_SHARED_FROM(walker, pto_walkers.shared) {
        if (walker->kind != TAGS_VAGUE || !is_suspected(place)) {
            search(pe, walker, touch, lanes, done);
        }
    }
    if (qatomic_read(&pto_checker.grids_in_use)) {
        pto_patches_meet_lanes(pe, touch, lanes);
    }
    pto_races_judge_lanes(pe, place, touch);
}

void pto_footprints_add(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                        const Lanes *all)
{
    Lanes sifted = *all, *lanes = &sifted;
    const Footprint *done = pto_walkers_mark(pe, place, touch, lanes);

    if (!lanes->count) {
        return;
    }
    smp_mb(); /* pairs with itself, and with the lock of a page's shadow */
    pto_pages_meet(pe, place, touch, lanes);
    meet_lanes(pe, place, touch, lanes, done);
}

void pto_footprints_meet_lanes(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                               const Lanes *lanes)
{
    meet_lanes(pe, place, touch, lanes, NULL);
}

/* Meeting them with a range of bytes */

typedef void Visit(CheckedPE *pe, Walker *walker, TagMap *map, PTOTouch touch,
                   uint64_t start, uint64_t end);

static inline void visit_walker(CheckedPE *pe, Walker *walker, PTOTouch touch,
                                uint64_t start, uint64_t end, Visit *visit)
{
    unsigned present =
        qatomic_load_acquire(&walker->listings[start / CHECKED_PAGE]);

    FOR_EACH_BIT(n, present & rivals_of(touch)) {
        Footprint *footprint = &walker->footprints[n];

        if (has_news_in(pe, footprint, start, end)) {
            visit(pe, walker, &footprint->map, touch, start, end);
        }
    }
}

static void visit_rivals(CheckedPE *pe, uint64_t address, uint64_t size,
                         PTOTouch touch, Visit *visit)
{
    FOR_EACH_PAGE_PART(start, end, address, size) {
        uint64_t page = start / CHECKED_PAGE;
        uint64_t pes = qatomic_load_acquire(&pto_walkers.visitors[page][true]);

        if (touch_writes(touch)) {
            pes |= qatomic_load_acquire(&pto_walkers.visitors[page][false]);
        }
        FOR_EACH_BIT(n, pes) {
            visit_walker(pe, &pto_walkers.own[n], touch, start, end, visit);
        }
        FOR_EACH_SHARED_FROM(walker, pto_walkers.shared) {
            if (qatomic_read(&walker->in_use)) {
                visit_walker(pe, walker, touch, start, end, visit);
            }
        }
    }
}

static void meet(CheckedPE *pe, Walker *walker, TagMap *map, PTOTouch touch,
                 uint64_t start, uint64_t end)
{
    pto_tags_meet_range(map, pe, touch, start, end);
}

static void forget(CheckedPE *pe, Walker *walker, TagMap *map, PTOTouch touch,
                   uint64_t start, uint64_t end)
{
    pto_lock(&walker->marking);
    pto_tags_forget(map, start, end);
    qemu_spin_unlock(&walker->marking);
}

void pto_footprints_meet(CheckedPE *pe, uint64_t address, uint64_t size,
                         PTOTouch touch)
{
    visit_rivals(pe, address, size, touch, meet);
}

void pto_footprints_forget(CheckedPE *pe, uint64_t address, uint64_t size)
{
    visit_rivals(pe, address, size, PTO_TOUCH_BLOCK_STORE, forget);
}
