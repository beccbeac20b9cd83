/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Choosing the footprint for a gather or a scatter, and marking it
 *
 * PEs that scatter to one array would all have to search each other's maps, so
 * they share a common one. It has room for the accesses to an element while
 * each comes after the last. Gathers from that array try it too.
 *
 * When the maps have taken all the memory that they may, lanes go to vague
 * ones. What meets such a lane can only be suspected of a race. As only a whole
 * map has a date, each array gets its own.
 */
#include "qemu/osdep.h"
#include "observe/check/walkers.h"

#define MARKS_PER_RETIREMENT 61 /* odd, so that both ways get a turn */
#define TICKS_PER_ATOMIC 2 /* one for what it tells, one for what it hears */
#define PAGES_PER_SAMPLE 64
#define MOST_OWN_ELEMENTS (1 << 20)

static Walker *const own = pto_walkers.own;
static Walker *const common = &pto_walkers.shared[0];
static Walker *const vague = &pto_walkers.shared[1];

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

static bool is_owner(const CheckedPE *pe, bool way)
{
    return qatomic_read(&pto_walkers.owners[way]) & BIT_ULL(pe->number);
}

void pto_walker_erase(Walker *walker, unsigned number)
{
    Footprint *footprint = &walker->footprints[number];
    const GArray *pages = footprint->map.pages;

    for (unsigned n = 0; n < pages->len; n++) {
        uint16_t *listed = &walker->listings[g_array_index(pages, uint64_t, n)];

        qatomic_set(listed, *listed & ~BIT(number));
    }
    pto_tags_clear(&footprint->map);
    set_extent(&footprint->whole, UINT64_MAX, 0);
    memset(footprint->runs, 0, sizeof(footprint->runs));
    FOR_EACH_BIT(pe, footprint->pes) {
        for (int n = 0; n < STAYS; n++) {
            set_extent(&footprint->of[pe].stays[n].extent, UINT64_MAX, 0);
        }
    }
    qatomic_set(&footprint->pes, 0);
}

/* The PE asks itself first, as the others' clocks are in other host caches. */
static bool is_known_to_all(const CheckedPE *pe, Footprint *footprint)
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

/* Lanes may go through an array block by block. */
static bool is_for_array(const Footprint *footprint, PTOTouch touch,
                         const Lanes *lanes)
{
    TagKind kind = footprint->map.kind;

    return lanes->object_size &&
           (kind == TAGS_VAGUE || (kind == TAGS_COMMON && touch_writes(touch)))
               ? reaches(&footprint->whole, lanes->object_start,
                         lanes->object_start + lanes->object_size)
               : overlaps(&footprint->whole, lanes);
}

/*
 * What all PEs have heard of is best kept apart from what is new, and one array
 * from another. A bitmap also gives way rather than widen for the next tick.
 * A vague one waits until it has no news, or the next phase would find neither
 * fit to be erased.
 */
static bool gives_way(const CheckedPE *pe, const Footprint *current,
                      Footprint *other, PTOTouch touch, const Lanes *lanes)
{
    bool is_for_another = !is_for_array(current, touch, lanes);

    if (!current->pes) {
        return false;
    }
    if (is_for_another && is_for_array(other, touch, lanes)) {
        return true;
    }
    return current->of[pe->number].latest != pe->now &&
           (is_for_another ||
            (current->map.kind == TAGS_VAGUE ? !is_news_to(pe, current)
                                             : current->map.tags.width == 1)) &&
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
static bool is_to_be_erased(const CheckedPE *pe, Footprint *footprint,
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
    bool way = touch_writes(touch) || walker == common;
    unsigned number = current_footprint(walker, way, lanes->size);
    Footprint *all = walker->footprints;

    if (gives_way(pe, &all[number], &all[number ^ 1], touch, lanes)) {
        qatomic_set(&walker->second_turn,
                    walker->second_turn ^ BIT(ROUND_DOWN(number, TURNS)));
        number ^= 1;
    }
    if (!(walker->in_use & BIT(number))) {
        pto_tags_init(&all[number].map, lanes->size, walker->kind, way);
        qatomic_store_release(&walker->in_use, walker->in_use | BIT(number));
    }
    if (walker->kind == TAGS_OWN && !is_owner(pe, way)) {
        qatomic_or(&pto_walkers.owners[way], BIT_ULL(pe->number));
    }
    if (is_to_be_erased(pe, &all[number], lanes)) {
        pto_walker_erase(walker, number);
    }
    if (!pto_tags_last(&all[number].map)) {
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
        uint64_t *pes = &pto_walkers.visitors[page][number / PER_WAY];

        if (!(qatomic_read(pes) & BIT_ULL(walker - own))) {
            qatomic_or(pes, BIT_ULL(walker - own));
        }
    }
}

/* Lanes that are spread over one array mostly go on to all of its pages. */
static bool will_cover(const Footprint *footprint, const Lanes *lanes)
{
    return lanes->object_size &&
           (lanes->end - lanes->start) / CHECKED_PAGE / PAGES_PER_SAMPLE <=
               footprint->map.pages->len + lanes->count;
}

static void list_range(Walker *walker, unsigned number, uint64_t from,
                       uint64_t to)
{
    FOR_EACH_PAGE_PART(start, end, from, MAX(from, to) - from) {
        list_page(walker, number, start / CHECKED_PAGE);
    }
}

/* Lanes may take turns in a few arrays, which have more pages than they. */
static void list_run(Walker *walker, unsigned number, const Lanes *lanes)
{
    Extent *runs = walker->footprints[number].runs, *run = runs;

    while (run < runs + RUNS && !overlaps(run, lanes)) {
        run++;
    }
    if (run == runs + RUNS) {
        memmove(runs + 1, runs, (RUNS - 1) * sizeof(*runs));
        run = runs;
        *run = (Extent) { lanes->start, lanes->start };
    }
    list_range(walker, number, lanes->start, run->start);
    list_range(walker, number, run->end, lanes->end);
    extend(run, lanes);
}

static void list_pages(Walker *walker, unsigned number, const Lanes *lanes)
{
    if (has_all_pages(&walker->footprints[number], lanes)) {
        return;
    }
    if (!has_more_pages_than_lanes(lanes) ||
        will_cover(&walker->footprints[number], lanes)) {
        list_run(walker, number, lanes);
    } else {
        FOR_EACH_ADDRESS(address, lanes) {
            list_page(walker, number, address / CHECKED_PAGE);
        }
    }
}

static void note_stay(const CheckedPE *pe, Trail *trail, const Lanes *lanes)
{
    Stay *oldest = trail->stays;

    for (Stay *stay = oldest; stay < trail->stays + STAYS; stay++) {
        if (overlaps(&stay->extent, lanes)) {
            extend(&stay->extent, lanes);
            qatomic_set(&stay->latest, pe->now);
            return;
        }
        oldest = stay->latest < oldest->latest ? stay : oldest;
    }
    qatomic_set(&trail->moved_on, oldest->latest);
    smp_wmb(); /* before the stay is gone */
    set_extent(&oldest->extent, lanes->start, lanes->end);
    qatomic_set(&oldest->latest, pe->now);
}

/* Lookups would use up the common map's numbers, and so try ever more seldom. */
static bool gives_up(const PTOPlace *place, PTOTouch touch)
{
    unsigned refusals = qatomic_read(&place->refusals);

    return !touch_writes(touch) && refusals & (refusals - 1);
}

/* If it is marked, the footprint needs no search, and is put in @done. */
static Marking mark(CheckedPE *pe, Walker *walker, PTOPlace *place,
                    PTOTouch touch, const Lanes *lanes, const Footprint **done)
{
    Footprint *footprint;
    unsigned number;
    Marking marking;

    pto_lock(&walker->marking);
    if (walker == common && gives_up(place, touch)) {
        qemu_spin_unlock(&walker->marking);
        return OCCUPIED;
    }
    number = footprint_for(pe, walker, touch, lanes);
    footprint = &walker->footprints[number];
    if (walker->kind == TAGS_VAGUE && touch_writes(touch) &&
        !is_suspected(place) && may_meet(pe, footprint, lanes)) {
        pto_tags_meet_lanes(&footprint->map, pe, touch, lanes);
    }
    list_pages(walker, number, lanes);
    extend(&footprint->whole, lanes);
    stat64_min(&pto_checker.footprints[number / PER_WAY].start, lanes->start);
    stat64_max(&pto_checker.footprints[number / PER_WAY].end, lanes->end);
    if (walker != common) {
        note_stay(pe, &footprint->of[pe->number], lanes);
    }
    qatomic_set(&footprint->of[pe->number].latest, pe->now);
    if (!(footprint->pes & BIT_ULL(pe->number))) {
        qatomic_set(&footprint->pes, footprint->pes | BIT_ULL(pe->number));
    }
    marking = pto_tags_mark(&footprint->map, pe, place, touch, lanes,
                            &walker->marking);
    *done = marking == MARKED ? footprint : NULL;
    return marking;
}

static bool is_common_array(PTOTouch touch, const Lanes *lanes)
{
    FOR_EACH_BIT(n, qatomic_load_acquire(&common->in_use)) {
        if (is_for_array(&common->footprints[n], touch, lanes)) {
            return true;
        }
    }
    return false;
}

static bool has_news_for(const CheckedPE *pe, const Walker *walker)
{
    FOR_EACH_BIT(n, qatomic_load_acquire(&walker->in_use)) {
        if (is_news_to(pe, &walker->footprints[n])) {
            return true;
        }
    }
    return false;
}

/* That of their array; or else a new one, or one whose array is at rest. */
static Walker *vague_for(const CheckedPE *pe, const Lanes *lanes)
{
    uint64_t array = (lanes->object_size ? lanes->object_start : 0) + 1;

    for (Walker *walker = vague; walker < common + SHARED_WALKERS; walker++) {
        uint64_t its = qatomic_read(&walker->array)
                           ?: qatomic_cmpxchg(&walker->array, 0, array);

        if (!its || its == array) {
            return walker;
        }
    }
    FOR_EACH_SHARED_FROM(walker, vague) {
        if (!has_news_for(pe, walker)) {
            qatomic_set(&walker->array, array);
            return walker;
        }
    }
    return vague;
}

/* Whether others scatter to the range now, or it is too large to find out. */
static bool is_crowded(const CheckedPE *pe, const Lanes *lanes)
{
    if (lanes->end - lanes->start > MOST_OWN_ELEMENTS * lanes->size) {
        return true;
    }
    FOR_EACH_BIT(n, owners_near(true, lanes->start, lanes->end)) {
        FOR_EACH_BIT(number, footprints_of(true) &
                             qatomic_load_acquire(&own[n].in_use)) {
            if (may_meet(pe, &own[n].footprints[number], lanes)) {
                return true;
            }
        }
    }
    return false;
}

/* The common one that is being marked, if it reaches the lanes. */
static TagMap *current_map(const Lanes *lanes)
{
    unsigned number = current_footprint(common, true, lanes->size);

    return qatomic_load_acquire(&common->in_use) & BIT(number) &&
           overlaps(&common->footprints[number].whole, lanes)
               ? &common->footprints[number].map : NULL;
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
    const Walker *walker = &own[pe->number];

    FOR_EACH_BIT(number, footprints_of(way) & walker->in_use) {
        if (!all_have_seen(walker->footprints[number].of[pe->number].latest)) {
            return;
        }
    }
    qatomic_and(&pto_walkers.owners[way], ~BIT_ULL(pe->number));
}

/* What was in the way stays there until the PE hears of it. */
static Marking mark_in_common(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                              Lanes *lanes, const Footprint **done)
{
    Stamp *refused = &own[pe->number].refused[touch_writes(touch)];
    TagMap *map = lanes->are_fetched ? NULL : current_map(lanes);
    Marking marking = OCCUPIED;

    if (*refused <= pe->last_learnt) {
        if (map) {
            pto_tags_sift(map, pe, place, lanes);
        }
        if (!lanes->count) {
            return MARKED;
        }
        marking = mark(pe, common, place, touch, lanes, done);
        *refused = marking == OCCUPIED ? pe->now : 0;
        if (*refused || qatomic_read(&place->refusals)) {
            qatomic_set(&place->refusals,
                        *refused ? qatomic_read(&place->refusals) + 1 : 0);
        }
        if (unlikely(is_owner(pe, touch_writes(touch))) &&
            ++own[pe->number].common_marks % MARKS_PER_RETIREMENT == 0) {
            retire_own(pe, touch_writes(touch));
        }
    }
    return marking;
}

const Footprint *pto_walkers_mark(CheckedPE *pe, PTOPlace *place,
                                  PTOTouch touch, Lanes *lanes)
{
    Marking marking = OCCUPIED;
    const Footprint *done = NULL;
    bool is_shared = is_common_array(touch, lanes) ||
                     ((touch_writes(touch) || lanes->will_be_written) &&
                      is_crowded(pe, lanes));

    if (is_shared) {
        marking = mark_in_common(pe, place, touch, lanes, &done);
    }
    /* Doubts would soon give each PE a map, which all others then search. */
    if (marking == OCCUPIED && !(is_shared && is_suspected(place))) {
        marking = mark(pe, &own[pe->number], place, touch, lanes, &done);
    }
    if (marking != MARKED) {
        mark(pe, vague_for(pe, lanes), place, touch, lanes, &done);
    }
    return done;
}
