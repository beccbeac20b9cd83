/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What gathers and scatters have touched
 *
 * In the shadow, scattered accesses would give each element a history of its
 * own. So they tag their elements in a flat map, and then see that neither the
 * shadow of their pages nor another map holds anything that they could race
 * with. Any other access changes the shadow, and then looks at the maps.
 * Whichever of two comes second finds the other.
 *
 * PEs that work in one array would all have to search each other's maps, so
 * they share common ones. Each has room for one access to each element, and
 * where that is not enough, as in a table that all read, they use their own.
 * A gather first tries the scatters' map, so that an update needs no other.
 */
#include "qemu/osdep.h"
#include "qemu/host-utils.h"
#include "observe/check/items.h"
#include "observe/check/tags.h"
#include "pe/lock.h"

/* Of reads and of writes. */
#define WAYS 2
#define SIZES 4
/* One is marked, while all PEs come to hear of the other. */
#define TURNS 2
#define PER_WAY (SIZES * TURNS)
#define FOOTPRINTS (WAYS * PER_WAY)
/* To examine a page's shadow costs as much as so many looks at a part. */
#define LOOKS_PER_EXAMINATION 16
/* All PEs together may have so many tags of their own for one table. */
#define PRIVATE_TAGS (1 << 22)

typedef struct Extent {
    uint64_t start, end;
} Extent;

typedef struct Footprint {
    TagMap map;
    Extent whole;
    /* What its one PE has marked after a stamp, when it went on elsewhere. */
    Extent recent;
    Stamp moved_on;
    uint64_t pes; /* a bit for each that has marked it */
    Stamp latest[CHECKED_PES] QEMU_ALIGNED(64);
} Footprint;

typedef struct PageView {
    uint16_t footprints; /* a bit for each that lists the page */
    uint8_t looks[WAYS]; /* at its shadow */
} PageView;

typedef struct Walker {
    Footprint *footprints;
    uint16_t in_use, second_turn; /* a bit for each footprint */
    bool is_common;
    PageView *pages;
    uint64_t *safe_versions[WAYS]; /* in which each page's shadow had no race */

    /* These change at every bundle, and every PE reads the rest. */
    struct {
        QemuSpin marking;
        Stamp refused[WAYS][WAYS]; /* when a common map had no room for a way */
    } QEMU_ALIGNED(64);
} Walker;

/* With a lock for each way, one PE can gather while another scatters. */
static Walker walkers[CHECKED_PES], common[WAYS];
static uint64_t (*visitors)[WAYS]; /* of each page: a bit for each PE */

#define FOR_EACH_BIT(n, bits)                                      \
    for (uint64_t left_##n = (bits), n;                            \
         left_##n && (n = ctz64(left_##n), true); left_##n &= left_##n - 1)

static unsigned footprints_of(bool way)
{
    return MAKE_64BIT_MASK(way * PER_WAY, PER_WAY);
}

static unsigned rivals_of(PTOTouch touch)
{
    return footprints_of(true) | (touch_writes(touch) ? footprints_of(0) : 0);
}

/* The PEs' and then the common ones. */
static Walker *walker_at(unsigned n)
{
    return n < pto_checker.pe_count ? &walkers[n]
                                    : &common[n - pto_checker.pe_count];
}

#define FOR_EACH_WALKER(n) \
    for (unsigned n = 0; n < pto_checker.pe_count + WAYS; n++)

static void set_extent(Extent *extent, uint64_t start, uint64_t end)
{
    qatomic_set(&extent->start, start);
    qatomic_set(&extent->end, end);
}

static void extend(Extent *extent, const Lanes *lanes)
{
    if (lanes->start < extent->start || lanes->end > extent->end) {
        set_extent(extent, MIN(extent->start, lanes->start),
                   MAX(extent->end, lanes->end));
    }
}

static bool reaches(const Extent *extent, uint64_t start, uint64_t end)
{
    return qatomic_load_acquire(&extent->start) < end &&
           qatomic_load_acquire(&extent->end) > start;
}

static bool overlaps(const Extent *extent, const Lanes *lanes)
{
    return reaches(extent, lanes->start, lanes->end);
}

static void erase(Walker *walker, unsigned number)
{
    Footprint *footprint = &walker->footprints[number];
    const GArray *pages = footprint->map.pages;

    for (unsigned n = 0; n < pages->len; n++) {
        uint16_t *listed =
            &walker->pages[g_array_index(pages, uint64_t, n)].footprints;

        qatomic_set(listed, *listed & ~BIT(number));
    }
    pto_tags_clear(&footprint->map);
    set_extent(&footprint->whole, UINT64_MAX, 0);
    qatomic_set(&footprint->pes, 0);
}

void pto_footprints_reset(void)
{
    if (!visitors) {
        visitors = pto_reserve_zeros(checked_pages() * sizeof(*visitors));
    }
    FOR_EACH_WALKER(n) {
        Walker *walker = walker_at(n);

        if (!walker->pages) {
            walker->is_common = n >= pto_checker.pe_count;
            walker->pages =
                pto_reserve_zeros(checked_pages() * sizeof(PageView));
            for (unsigned way = 0; way < WAYS; way++) {
                walker->safe_versions[way] =
                    pto_reserve_zeros(checked_pages() * sizeof(uint64_t));
            }
            qemu_spin_init(&walker->marking);
            walker->footprints =
                pto_reserve_zeros(FOOTPRINTS * sizeof(Footprint));
        }
        FOR_EACH_BIT(number, walker->in_use) {
            erase(walker, number);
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

/* Whether it has anything that does not come before what @pe does now. */
static bool is_news_to(const CheckedPE *pe, const Footprint *footprint)
{
    FOR_EACH_BIT(n, qatomic_read(&footprint->pes)) {
        if (!comes_before(pe, qatomic_read(&footprint->latest[n]))) {
            return true;
        }
    }
    return false;
}

/* The PE asks itself first, as the others' clocks are in other host caches. */
static bool is_known_to_all(const CheckedPE *pe, const Footprint *footprint)
{
    if (is_news_to(pe, footprint)) {
        return false;
    }
    FOR_EACH_BIT(n, footprint->pes) {
        if (!all_have_seen(footprint->latest[n])) {
            return false;
        }
    }
    return true;
}

static bool may_meet(const CheckedPE *pe, const Footprint *footprint,
                     const Lanes *lanes)
{
    return overlaps(&footprint->whole, lanes) &&
           (overlaps(&footprint->recent, lanes) ||
            !comes_before(pe, qatomic_read(&footprint->moved_on))) &&
           is_news_to(pe, footprint);
}

/* Those of @wanted in which the lanes may meet what @pe has not heard of. */
static unsigned news_among(const CheckedPE *pe, const Walker *walker,
                           unsigned wanted, const Lanes *lanes)
{
    unsigned found = 0;

    FOR_EACH_BIT(n, wanted & qatomic_load_acquire(&walker->in_use)) {
        if (may_meet(pe, &walker->footprints[n], lanes)) {
            found |= BIT(n);
        }
    }
    return found;
}

/* Making footprints */

/*
 * What all PEs have heard of is best kept apart from what is new, and one array
 * from another. A bitmap also gives way rather than widen for the next tick.
 */
static bool gives_way(const CheckedPE *pe, const Footprint *current,
                      const Footprint *other, const Lanes *lanes)
{
    if (!current->pes) {
        return false;
    }
    if (!overlaps(&current->whole, lanes) && overlaps(&other->whole, lanes)) {
        return true;
    }
    return current->latest[pe->number] != pe->now &&
           (current->map.tags.width == 1 ||
            !overlaps(&current->whole, lanes)) &&
           is_known_to_all(pe, other);
}

static unsigned footprint_for(CheckedPE *pe, Walker *walker, PTOTouch touch,
                              const Lanes *lanes)
{
    bool way = touch_writes(touch) || walker == &common[true];
    unsigned first = way * PER_WAY + ctz32(lanes->size) * TURNS;
    unsigned number = first + extract32(walker->second_turn, first, 1);
    Footprint *all = walker->footprints;

    if (gives_way(pe, &all[number], &all[number ^ 1], lanes)) {
        walker->second_turn ^= BIT(first);
        number ^= 1;
    }
    if (!(walker->in_use & BIT(number))) {
        pto_tags_init(&all[number].map, lanes->size, walker->is_common);
        qatomic_store_release(&walker->in_use, walker->in_use | BIT(number));
        qatomic_set(&pto_checker.has_footprints, true);
    }
    if (all[number].latest[pe->number] != pe->now &&
        is_known_to_all(pe, &all[number])) {
        erase(walker, number);
    }
    return number;
}

static inline void list_page(Walker *walker, unsigned number, uint64_t page)
{
    uint16_t *listed = &walker->pages[page].footprints;

    if (likely(*listed & BIT(number))) {
        return;
    }
    g_array_append_val(walker->footprints[number].map.pages, page);
    qatomic_store_release(listed, *listed | BIT(number));
    if (!walker->is_common) {
        uint64_t *pes = &visitors[page][number / PER_WAY];

        if (!(qatomic_read(pes) & BIT_ULL(walker - walkers))) {
            qatomic_or(pes, BIT_ULL(walker - walkers));
        }
    }
}

static bool has_more_pages_than_lanes(const Lanes *lanes)
{
    return (lanes->end - lanes->start) / CHECKED_PAGE >
           lanes->rows * lanes->columns;
}

#define FOR_EACH_PAGE(page, lanes)                              \
    for (uint64_t page = (lanes)->start / CHECKED_PAGE,         \
         end_ = DIV_ROUND_UP((lanes)->end, CHECKED_PAGE);       \
         page < end_; page++)

static bool has_all_pages(const Footprint *footprint, const Lanes *lanes)
{
    const Extent *whole = &footprint->whole;

    return whole->start <= lanes->start && lanes->end <= whole->end &&
           footprint->map.pages->len == DIV_ROUND_UP(whole->end, CHECKED_PAGE) -
                                        whole->start / CHECKED_PAGE;
}

static void list_pages(Walker *walker, unsigned number, const Lanes *lanes)
{
    if (has_all_pages(&walker->footprints[number], lanes)) {
        return;
    }
    if (!has_more_pages_than_lanes(lanes)) {
        FOR_EACH_PAGE(page, lanes) {
            list_page(walker, number, page);
        }
    } else {
        FOR_EACH_ADDRESS(address, lanes) {
            list_page(walker, number, address / CHECKED_PAGE);
        }
    }
}

/* The bit of the footprint, or 0 if a common one had no room for some lane. */
static unsigned mark(CheckedPE *pe, Walker *walker, PTOPlace *place,
                     PTOTouch touch, const Lanes *lanes)
{
    Footprint *footprint;
    unsigned number;
    bool had_room;

    pto_lock(&walker->marking);
    number = footprint_for(pe, walker, touch, lanes);
    footprint = &walker->footprints[number];
    list_pages(walker, number, lanes);
    extend(&footprint->whole, lanes);
    if (walker->is_common || overlaps(&footprint->recent, lanes)) {
        extend(&footprint->recent, lanes);
    } else {
        qatomic_set(&footprint->moved_on, footprint->latest[pe->number]);
        smp_wmb(); /* before the extent shrinks */
        set_extent(&footprint->recent, lanes->start, lanes->end);
    }
    qatomic_set(&footprint->latest[pe->number], pe->now);
    if (!(footprint->pes & BIT_ULL(pe->number))) {
        qatomic_set(&footprint->pes, footprint->pes | BIT_ULL(pe->number));
    }
    had_room = pto_tags_mark(&footprint->map, pe, place, touch, lanes);
    qemu_spin_unlock(&walker->marking);
    return had_room ? BIT(number) : 0;
}

static bool has_range(const Walker *walker, const Lanes *lanes)
{
    FOR_EACH_BIT(n, qatomic_load_acquire(&walker->in_use)) {
        if (overlaps(&walker->footprints[n].whole, lanes)) {
            return true;
        }
    }
    return false;
}

/*
 * Whether others work in the range now, or have been known to. In a small table
 * only scatters count: gathers need not search each other's maps, and host
 * cores would fight over a common one.
 */
static bool is_crowded(const CheckedPE *pe, PTOTouch touch, const Lanes *lanes)
{
    uint64_t elements = (lanes->end - lanes->start) >> ctz32(lanes->size);
    bool way = touch_writes(touch) ||
               elements * pto_checker.pe_count <= PRIVATE_TAGS;

    if (has_range(&common[way], lanes)) {
        return true;
    }
    for (unsigned n = 0; n < pto_checker.pe_count; n++) {
        if (news_among(pe, &walkers[n], footprints_of(way), lanes)) {
            return true;
        }
    }
    return false;
}

/* As mark(). What was in the way stays there until the PE hears of it. */
static unsigned mark_in_common(CheckedPE *pe, bool way, PTOPlace *place,
                               PTOTouch touch, const Lanes *lanes)
{
    Stamp *refused = &walkers[pe->number].refused[way][touch_writes(touch)];
    unsigned marked = 0;

    if (*refused <= pe->last_learnt) {
        marked = mark(pe, &common[way], place, touch, lanes);
        *refused = marked ? 0 : pe->now;
    }
    return marked;
}

/* Meeting the shadow */

static uint64_t *safe_versions(const CheckedPE *pe, PTOTouch touch)
{
    return walkers[pe->number].safe_versions[touch_writes(touch)];
}

/*
 * A page may keep changing, or hold other variables too. So it is only now and
 * then examined as a whole.
 */
static bool __attribute__((noinline))
is_safe_in_page(CheckedPE *pe, PTOTouch touch, uint64_t start, uint64_t end)
{
    uint64_t page = start / CHECKED_PAGE, unused;
    uint8_t *looks = &walkers[pe->number].pages[page].looks[touch_writes(touch)];

    if (end - start < CHECKED_PAGE && (*looks)++ % LOOKS_PER_EXAMINATION) {
        return pto_shadow_is_clear(pe, start, end, touch, &unused);
    }
    return pto_shadow_is_clear(pe, page * CHECKED_PAGE,
                               (page + 1) * CHECKED_PAGE, touch,
                               &safe_versions(pe, touch)[page]) ||
           pto_shadow_is_clear(pe, start, end, touch, &unused);
}

static void meet_shadow(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                        const Lanes *lanes)
{
    const uint64_t *safe = safe_versions(pe, touch);
    const uint64_t *versions = pto_checker.versions;
    bool all_are_safe = !has_more_pages_than_lanes(lanes);

    if (all_are_safe) {
        FOR_EACH_PAGE(page, lanes) {
            if (unlikely(safe[page] != qatomic_read(&versions[page]))) {
                all_are_safe &= is_safe_in_page(
                    pe, touch, MAX(lanes->start, page * CHECKED_PAGE),
                    MIN(lanes->end, (page + 1) * CHECKED_PAGE));
            }
        }
    }
    if (all_are_safe) {
        return;
    }
    FOR_EACH_ADDRESS(address, lanes) {
        uint64_t page = address / CHECKED_PAGE;

        if (unlikely(safe[page] != qatomic_read(&versions[page])) &&
            !is_safe_in_page(pe, touch, address, address + lanes->size)) {
            pto_races_access(pe, place, address, lanes->size, touch);
        }
    }
}

void pto_footprints_add(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                        const Lanes *lanes)
{
    bool way = touch_writes(touch);
    unsigned searched = 0;

    if (!way && has_range(&common[true], lanes)) {
        searched = mark_in_common(pe, true, place, touch, lanes);
    }
    if (!searched && is_crowded(pe, touch, lanes)) {
        searched = mark_in_common(pe, way, place, touch, lanes);
    }
    if (!searched) {
        mark(pe, &walkers[pe->number], place, touch, lanes);
    }
    smp_mb(); /* pairs with itself, and with the lock of a page's shadow */
    meet_shadow(pe, place, touch, lanes);
    FOR_EACH_WALKER(n) {
        Walker *walker = walker_at(n);
        unsigned done = walker->is_common ? searched : 0;
        unsigned rivals = rivals_of(touch) & ~done;

        FOR_EACH_BIT(number, news_among(pe, walker, rivals, lanes)) {
            pto_tags_meet_lanes(&walker->footprints[number].map, pe, touch,
                                lanes);
        }
    }
    pto_races_judge_lanes(pe, place, touch);
}

/* Meeting them with a range of bytes */

typedef void Visit(CheckedPE *pe, Walker *walker, TagMap *map, PTOTouch touch,
                   uint64_t start, uint64_t end);

static inline void visit_walker(CheckedPE *pe, Walker *walker, PTOTouch touch,
                                uint64_t start, uint64_t end, Visit *visit)
{
    const PageView *view = &walker->pages[start / CHECKED_PAGE];
    unsigned present = qatomic_load_acquire(&view->footprints);

    FOR_EACH_BIT(n, present & rivals_of(touch)) {
        Footprint *footprint = &walker->footprints[n];

        if (reaches(&footprint->whole, start, end) &&
            is_news_to(pe, footprint)) {
            visit(pe, walker, &footprint->map, touch, start, end);
        }
    }
}

static void visit_rivals(CheckedPE *pe, uint64_t address, uint64_t size,
                         PTOTouch touch, Visit *visit)
{
    for (uint64_t start = address, end; start < address + size; start = end) {
        uint64_t page = start / CHECKED_PAGE;
        uint64_t pes = qatomic_load_acquire(&visitors[page][true]);

        end = MIN(address + size, (page + 1) * CHECKED_PAGE);
        if (touch_writes(touch)) {
            pes |= qatomic_load_acquire(&visitors[page][false]);
        }
        FOR_EACH_BIT(n, pes) {
            visit_walker(pe, &walkers[n], touch, start, end, visit);
        }
        for (unsigned way = 0; way < WAYS; way++) {
            if (qatomic_read(&common[way].in_use)) {
                visit_walker(pe, &common[way], touch, start, end, visit);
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
