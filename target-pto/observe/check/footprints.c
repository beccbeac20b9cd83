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
 * PEs that scatter to one array would all have to search each other's maps, so
 * they share a common one. It has room for the accesses to an element while
 * each comes after the last. Gathers from that array try it too.
 *
 * When the maps have taken all the memory that they may, lanes go to vague
 * ones. What meets such a lane can only be suspected of a race.
 */
#include "qemu/osdep.h"
#include "observe/check/items.h"
#include "observe/check/tags.h"

/* One is marked, while all PEs come to hear of the other. */
#define TURNS 2
#define PER_WAY (ELEMENT_SIZES * TURNS)
#define FOOTPRINTS (WAYS * PER_WAY)
#define MARKS_PER_RETIREMENT 61 /* odd, so that both ways get a turn */
#define TICKS_PER_ATOMIC 2 /* one for what it tells, one for what it hears */
#define PAGES_PER_SAMPLE 64
#define MOST_OWN_ELEMENTS (1 << 20)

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
    struct {
        Stamp latest;
    } QEMU_ALIGNED(64) of[CHECKED_PES];
} Footprint;

typedef struct Walker {
    Footprint *footprints;
    uint16_t in_use, second_turn; /* a bit for each footprint */
    TagKind kind;
    uint16_t *listings; /* of each page: a bit for each footprint */

    /* These change at every bundle, and every PE reads the rest. */
    struct {
        QemuSpin marking;
        unsigned common_marks;
        Stamp refused[WAYS]; /* when the common map had no room for a way */
    } QEMU_ALIGNED(64);
} Walker;

static Walker walkers[CHECKED_PES], common, vague;
static uint64_t (*visitors)[WAYS]; /* of each page: a bit for each PE */
static uint64_t owners[WAYS];      /* a bit for each PE whose own may be news */

static unsigned footprints_of(bool way)
{
    return MAKE_64BIT_MASK(way * PER_WAY, PER_WAY);
}

static unsigned rivals_of(PTOTouch touch)
{
    return footprints_of(true) | (touch_writes(touch) ? footprints_of(0) : 0);
}

static Walker *const shared[] = { &common, &vague };

/* The PEs' and then the shared ones. */
static Walker *walker_at(unsigned n)
{
    return n < pto_checker.pe_count ? &walkers[n]
                                    : shared[n - pto_checker.pe_count];
}

#define FOR_EACH_WALKER(n) \
    for (unsigned n = 0; n < pto_checker.pe_count + ARRAY_SIZE(shared); n++)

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

static bool is_owner(const CheckedPE *pe, bool way)
{
    return qatomic_read(&owners[way]) & BIT_ULL(pe->number);
}

static uint64_t owners_near(bool way, uint64_t start, uint64_t end)
{
    return is_near_footprints(way, start, end) ? qatomic_read(&owners[way]) : 0;
}

static uint64_t rivals_near(PTOTouch touch, uint64_t start, uint64_t end)
{
    return owners_near(true, start, end) |
           (touch_writes(touch) ? owners_near(false, start, end) : 0);
}

static void erase(Walker *walker, unsigned number)
{
    Footprint *footprint = &walker->footprints[number];
    const GArray *pages = footprint->map.pages;

    for (unsigned n = 0; n < pages->len; n++) {
        uint16_t *listed = &walker->listings[g_array_index(pages, uint64_t, n)];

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
        pto_allowance_init();
        pto_pages_init();
        stat64_init(&pto_checker.footprints[false].start, UINT64_MAX);
        stat64_init(&pto_checker.footprints[true].start, UINT64_MAX);
    }
    FOR_EACH_WALKER(n) {
        Walker *walker = walker_at(n);

        if (!walker->listings) {
            walker->kind = n < pto_checker.pe_count ? TAGS_OWN :
                           walker == &vague ? TAGS_VAGUE : TAGS_COMMON;
            walker->listings =
                pto_reserve_zeros(checked_pages() * sizeof(uint16_t));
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
        if (!comes_before(pe, qatomic_read(&footprint->of[n].latest))) {
            return true;
        }
    }
    return false;
}

/* The PE asks itself first, as the others' clocks are in other host caches. */
static bool is_known_to_all(const CheckedPE *pe, const Footprint *footprint)
{
    if (is_news_to(pe, footprint) ||
        !all_have_seen(footprint->of[pe->number].latest)) {
        return false;
    }
    FOR_EACH_BIT(n, footprint->pes) {
        if (!all_have_seen(footprint->of[n].latest)) {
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

/* Then the vague maps have nothing more to say of it. */
static bool is_suspected(const PTOPlace *place)
{
    return qatomic_read(&place->reported) & BIT(FINDING_SUSPICION);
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
    return current->of[pe->number].latest != pe->now &&
           (current->map.tags.width == 1 ||
            !overlaps(&current->whole, lanes)) &&
           is_known_to_all(pe, other);
}

static unsigned current_footprint(const Walker *walker, bool way, unsigned size)
{
    unsigned first = way * PER_WAY + ctz32(size) * TURNS;

    return first + extract32(qatomic_read(&walker->second_turn), first, 1);
}

static bool has_all_pages(const Footprint *footprint, const Lanes *lanes)
{
    const Extent *whole = &footprint->whole;

    return whole->start <= lanes->start && lanes->end <= whole->end &&
           footprint->map.pages->len == DIV_ROUND_UP(whole->end, CHECKED_PAGE) -
                                        whole->start / CHECKED_PAGE;
}

/* To ask whether all have seen it reads the clocks of other host cores. */
static bool is_to_be_erased(const CheckedPE *pe, const Footprint *footprint,
                            const Lanes *lanes)
{
    return footprint->of[pe->number].latest != pe->now &&
           !(pto_tags_last(&footprint->map) && has_all_pages(footprint, lanes)) &&
           pto_tags_are_worth_clearing(&footprint->map) &&
           is_known_to_all(pe, footprint);
}

/* It has done more than draw a ticket, and has heard of all in the map. */
static void note_phase(const CheckedPE *pe, Footprint *footprint)
{
    if (pe->now - footprint->of[pe->number].latest >
            TICKS_PER_ATOMIC * CHECKED_PES &&
        !is_news_to(pe, footprint)) {
        FOR_EACH_BIT(n, footprint->pes) {
            footprint->map.phase[n] = footprint->of[n].latest;
        }
    }
}

static unsigned footprint_for(CheckedPE *pe, Walker *walker, PTOTouch touch,
                              const Lanes *lanes)
{
    bool way = touch_writes(touch) || walker == &common;
    unsigned number = current_footprint(walker, way, lanes->size);
    Footprint *all = walker->footprints;

    if (gives_way(pe, &all[number], &all[number ^ 1], lanes)) {
        qatomic_set(&walker->second_turn,
                    walker->second_turn ^ BIT(ROUND_DOWN(number, TURNS)));
        number ^= 1;
    }
    if (!(walker->in_use & BIT(number))) {
        pto_tags_init(&all[number].map, lanes->size, walker->kind, way);
        qatomic_store_release(&walker->in_use, walker->in_use | BIT(number));
    }
    if (walker->kind == TAGS_OWN && !is_owner(pe, way)) {
        qatomic_or(&owners[way], BIT_ULL(pe->number));
    }
    if (is_to_be_erased(pe, &all[number], lanes)) {
        erase(walker, number);
    }
    if (unlikely(has_stretched(&all[number].map))) {
        note_phase(pe, &all[number]);
    }
    return number;
}

static inline void list_page(Walker *walker, unsigned number, uint64_t page)
{
    uint16_t *listed = &walker->listings[page];

    if (likely(*listed & BIT(number))) {
        return;
    }
    pto_tags_list_page(&walker->footprints[number].map, page);
    qatomic_store_release(listed, *listed | BIT(number));
    if (walker->kind == TAGS_OWN) {
        uint64_t *pes = &visitors[page][number / PER_WAY];

        if (!(qatomic_read(pes) & BIT_ULL(walker - walkers))) {
            qatomic_or(pes, BIT_ULL(walker - walkers));
        }
    }
}

/* Lanes that are spread over one array mostly go on to all of its pages. */
static bool will_cover(const Footprint *footprint, const Lanes *lanes)
{
    return lanes->in_one_object &&
           (lanes->end - lanes->start) / CHECKED_PAGE / PAGES_PER_SAMPLE <=
               footprint->map.pages->len + lanes->count;
}

static void list_pages(Walker *walker, unsigned number, const Lanes *lanes)
{
    if (has_all_pages(&walker->footprints[number], lanes)) {
        return;
    }
    if (!has_more_pages_than_lanes(lanes) ||
        will_cover(&walker->footprints[number], lanes)) {
        FOR_EACH_PAGE(page, lanes) {
            list_page(walker, number, page);
        }
    } else {
        FOR_EACH_ADDRESS(address, lanes) {
            list_page(walker, number, address / CHECKED_PAGE);
        }
    }
}

/* If it is marked, the footprint needs no search, and is put in @done. */
static Marking mark(CheckedPE *pe, Walker *walker, PTOPlace *place,
                    PTOTouch touch, const Lanes *lanes, const Footprint **done)
{
    Footprint *footprint;
    unsigned number;
    Marking marking;

    pto_lock(&walker->marking);
    number = footprint_for(pe, walker, touch, lanes);
    footprint = &walker->footprints[number];
    if (walker == &vague && touch_writes(touch) && !is_suspected(place) &&
        may_meet(pe, footprint, lanes)) {
        pto_tags_meet_lanes(&footprint->map, pe, touch, lanes);
    }
    list_pages(walker, number, lanes);
    extend(&footprint->whole, lanes);
    stat64_min(&pto_checker.footprints[number / PER_WAY].start, lanes->start);
    stat64_max(&pto_checker.footprints[number / PER_WAY].end, lanes->end);
    if (walker->kind != TAGS_OWN || overlaps(&footprint->recent, lanes)) {
        extend(&footprint->recent, lanes);
    } else {
        qatomic_set(&footprint->moved_on, footprint->of[pe->number].latest);
        smp_wmb(); /* before the extent shrinks */
        set_extent(&footprint->recent, lanes->start, lanes->end);
    }
    qatomic_set(&footprint->of[pe->number].latest, pe->now);
    if (!(footprint->pes & BIT_ULL(pe->number))) {
        qatomic_set(&footprint->pes, footprint->pes | BIT_ULL(pe->number));
    }
    marking = pto_tags_mark(&footprint->map, pe, place, touch, lanes);
    qemu_spin_unlock(&walker->marking);
    *done = marking == MARKED ? footprint : NULL;
    return marking;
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

/* Whether others scatter to the range now, or it is too large to find out. */
static bool is_crowded(const CheckedPE *pe, const Lanes *lanes)
{
    if (lanes->end - lanes->start > MOST_OWN_ELEMENTS * lanes->size) {
        return true;
    }
    FOR_EACH_BIT(n, owners_near(true, lanes->start, lanes->end)) {
        FOR_EACH_BIT(number, footprints_of(true) &
                             qatomic_load_acquire(&walkers[n].in_use)) {
            if (may_meet(pe, &walkers[n].footprints[number], lanes)) {
                return true;
            }
        }
    }
    return false;
}

/* The common one that is being marked, if it reaches the lanes. It takes no lock. */
static TagMap *current_map(const Lanes *lanes)
{
    unsigned number = current_footprint(&common, true, lanes->size);

    return qatomic_load_acquire(&common.in_use) & BIT(number) &&
           overlaps(&common.footprints[number].whole, lanes)
               ? &common.footprints[number].map : NULL;
}

void pto_footprints_fetch(CheckedPE *pe, PTOTouch touch, Lanes *lanes)
{
    TagMap *map = current_map(lanes);

    if (map) {
        lanes->are_fetched = pto_tags_fetch(map, pe, touch, lanes);
    }
}

/* Once a PE has gone over to the common map, no lane need ask after its own. */
static void retire_own(const CheckedPE *pe, bool way)
{
    const Walker *walker = &walkers[pe->number];

    FOR_EACH_BIT(number, footprints_of(way) & walker->in_use) {
        if (!all_have_seen(walker->footprints[number].of[pe->number].latest)) {
            return;
        }
    }
    qatomic_and(&owners[way], ~BIT_ULL(pe->number));
}

/* What was in the way stays there until the PE hears of it. */
static Marking mark_in_common(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                              Lanes *lanes, const Footprint **done)
{
    Stamp *refused = &walkers[pe->number].refused[touch_writes(touch)];
    TagMap *map = lanes->are_fetched ? NULL : current_map(lanes);
    Marking marking = OCCUPIED;

    if (*refused <= pe->last_learnt) {
        if (map) {
            pto_tags_sift(map, pe, place, lanes);
        }
        if (!lanes->count) {
            return MARKED;
        }
        marking = mark(pe, &common, place, touch, lanes, done);
        *refused = marking == OCCUPIED ? pe->now : 0;
        if (unlikely(is_owner(pe, touch_writes(touch))) &&
            ++walkers[pe->number].common_marks % MARKS_PER_RETIREMENT == 0) {
            retire_own(pe, touch_writes(touch));
        }
    }
    return marking;
}

/* Gives the footprint that needs no search, and may leave fewer @lanes. */
static const Footprint *mark_somewhere(CheckedPE *pe, PTOPlace *place,
                                       PTOTouch touch, Lanes *lanes)
{
    Marking marking = OCCUPIED;
    const Footprint *done = NULL;
    bool is_shared = has_range(&common, lanes) ||
                     ((touch_writes(touch) || lanes->will_be_written) &&
                      is_crowded(pe, lanes));

    if (is_shared) {
        marking = mark_in_common(pe, place, touch, lanes, &done);
    }
    /* Doubts would soon give each PE a map, which all others then search. */
    if (marking == OCCUPIED && !(is_shared && is_suspected(place))) {
        marking = mark(pe, &walkers[pe->number], place, touch, lanes, &done);
    }
    if (marking != MARKED) {
        mark(pe, &vague, place, touch, lanes, &done);
    }
    return done;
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

void pto_footprints_add(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                        const Lanes *all)
{
    Lanes sifted = *all, *lanes = &sifted;
    const Footprint *done;

    done = mark_somewhere(pe, place, touch, lanes);
    if (!lanes->count) {
        return;
    }
    smp_mb(); /* pairs with itself, and with the lock of a page's shadow */
    pto_pages_meet(pe, place, touch, lanes);
    FOR_EACH_BIT(n, rivals_near(touch, lanes->start, lanes->end)) {
        search(pe, &walkers[n], touch, lanes, done);
    }
    for (unsigned n = 0; n < ARRAY_SIZE(shared); n++) {
        if (shared[n] != &vague || !is_suspected(place)) {
            search(pe, shared[n], touch, lanes, done);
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
    unsigned present =
        qatomic_load_acquire(&walker->listings[start / CHECKED_PAGE]);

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
    FOR_EACH_PAGE_PART(start, end, address, size) {
        uint64_t page = start / CHECKED_PAGE;
        uint64_t pes = qatomic_load_acquire(&visitors[page][true]);

        if (touch_writes(touch)) {
            pes |= qatomic_load_acquire(&visitors[page][false]);
        }
        FOR_EACH_BIT(n, pes) {
            visit_walker(pe, &walkers[n], touch, start, end, visit);
        }
        for (unsigned n = 0; n < ARRAY_SIZE(shared); n++) {
            if (qatomic_read(&shared[n]->in_use)) {
                visit_walker(pe, shared[n], touch, start, end, visit);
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
