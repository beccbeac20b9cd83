/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What gathers and scatters have touched, as bitmaps over RAM
 *
 * In the shadow, scattered accesses would give each element a history of its
 * own. So they mark their bits, and then see that neither the shadow of their
 * pages nor another bitmap holds anything that they could race with. Any other
 * access changes the shadow, and then looks at the bits. Whichever of two comes
 * second finds the other.
 */
#include "qemu/osdep.h"
#include "qemu/host-utils.h"
#include "observe/check/items.h"

#define FOOTPRINTS 16

/* What one place has touched, between two ticks of its PE. */
typedef struct Footprint {
    Record record;
    unsigned shift; /* a bit stands for one byte, or for two */
    uint8_t *bits;
    uint64_t start, end;
    GArray *pages; /* that may have bits */
} Footprint;

/* Of reads and of writes. */
#define WAYS 2

typedef struct PageView {
    uint16_t footprints;         /* a bit for each that lists the page */
    uint64_t safe_version[WAYS]; /* in which its shadow held no race */
    Stamp examined[WAYS];
} PageView;

typedef struct Walker {
    Footprint footprints[FOOTPRINTS];
    PageView *pages;
    Stamp refused;
} Walker;

static Walker walkers[CHECKED_PES];
static uint64_t (*visitors)[WAYS]; /* of each page: a bit for each PE */

#define FOR_EACH_ADDRESS(address, lanes)                                      \
    for (const uint32_t *row_ = (lanes)->offsets,                             \
         *last_ = row_ + (lanes)->rows * (lanes)->stride;                     \
         row_ < last_; row_ += (lanes)->stride)                               \
        for (uint64_t at_ = 0, address, base_ = (lanes)->base,                \
             count_ = (lanes)->columns;                                       \
             at_ < count_ && (address = base_ + row_[at_], true); at_++)

static uint8_t *bits_at(const Footprint *footprint, uint64_t address)
{
    return &footprint->bits[(address >> footprint->shift) / BITS_PER_BYTE];
}

static void erase(Walker *walker, Footprint *footprint)
{
    for (unsigned n = 0; footprint->pages && n < footprint->pages->len; n++) {
        uint64_t page = g_array_index(footprint->pages, uint64_t, n);
        uint16_t *listed = &walker->pages[page].footprints;

        memset(bits_at(footprint, page * CHECKED_PAGE), 0,
               (CHECKED_PAGE >> footprint->shift) / BITS_PER_BYTE);
        qatomic_set(listed, *listed & ~BIT(footprint - walker->footprints));
    }
    if (footprint->pages) {
        g_array_set_size(footprint->pages, 0);
    }
    qatomic_set(&footprint->start, UINT64_MAX);
    qatomic_set(&footprint->end, 0);
}

void pto_footprints_reset(void)
{
    if (!visitors) {
        visitors = pto_reserve_zeros(checked_pages() * sizeof(*visitors));
    }
    for (unsigned pe = 0; pe < pto_checker.pe_count; pe++) {
        for (unsigned n = 0; n < FOOTPRINTS; n++) {
            erase(&walkers[pe], &walkers[pe].footprints[n]);
            walkers[pe].footprints[n].record.stamp = 0;
        }
    }
}

/* Making footprints */

static void begin(CheckedPE *pe, Footprint *footprint, PTOPlace *place,
                  PTOTouch touch, unsigned shift)
{
    Walker *walker = &walkers[pe->number];
    size_t clock_size = pto_checker.pe_count * sizeof(Stamp);

    if (!walker->pages) {
        walker->pages = pto_reserve_zeros(checked_pages() * sizeof(PageView));
        qatomic_set(&pto_checker.has_footprints, true);
    }
    if (!footprint->bits) {
        footprint->bits =
            pto_reserve_zeros(checked_pages() * CHECKED_PAGE / BITS_PER_BYTE);
        footprint->pages = g_array_new(false, false, sizeof(uint64_t));
        footprint->record.knowledge = g_malloc0(sizeof(Knowledge) + clock_size);
    }
    erase(walker, footprint);
    memcpy(footprint->record.knowledge->seen, pe->seen, clock_size);
    /* A learner must have read all of it before it has seen this stamp. */
    footprint->record.knowledge->seen[pe->number] = 0;
    footprint->record.place = place;
    footprint->record.touch = touch;
    footprint->shift = shift;
    qatomic_store_release(&footprint->record.stamp, pe->now);
}

/* A PE that ticks before every bundle may use up only half of them. */
static Footprint *footprint_for(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                                unsigned shift)
{
    Walker *walker = &walkers[pe->number];
    Footprint *all = walker->footprints;
    unsigned allowed = walker->refused == pe->now ? FOOTPRINTS : FOOTPRINTS / 2;

    for (Footprint *one = all; one < all + FOOTPRINTS; one++) {
        if (one->record.stamp == pe->now && one->record.place == place &&
            one->record.touch == touch && one->shift == shift) {
            return one;
        }
    }
    for (Footprint *one = all; one < all + allowed; one++) {
        if (all_have_seen(one->record.stamp)) {
            begin(pe, one, place, touch, shift);
            return one;
        }
    }
    walker->refused = pe->now;
    return NULL;
}

static inline void list_page(CheckedPE *pe, Footprint *footprint, uint64_t page)
{
    Walker *walker = &walkers[pe->number];
    uint16_t *listed = &walker->pages[page].footprints;
    unsigned bit = BIT(footprint - walker->footprints);

    if (unlikely(!(*listed & bit))) {
        uint64_t *pes = &visitors[page][touch_writes(footprint->record.touch)];

        g_array_append_val(footprint->pages, page);
        qatomic_set(listed, *listed | bit);
        if (!(qatomic_read(pes) & BIT_ULL(pe->number))) {
            qatomic_or(pes, BIT_ULL(pe->number));
        }
    }
}

/* Then it is quicker to go through the pages than through the lanes. */
static bool is_dense(const Lanes *lanes)
{
    return (lanes->end - lanes->start) / CHECKED_PAGE <
           lanes->rows * lanes->columns;
}

#define FOR_EACH_PAGE(page, lanes)                         \
    for (uint64_t page = (lanes)->start / CHECKED_PAGE;    \
         page * CHECKED_PAGE < (lanes)->end; page++)

/* Those of a lane, at the bottom of a byte. As it is aligned, one holds all. */
static unsigned lane_bits(const Footprint *footprint, const Lanes *lanes)
{
    return MAKE_64BIT_MASK(0, MAX(lanes->size >> footprint->shift, 1));
}

static void mark(CheckedPE *pe, Footprint *footprint, const Lanes *lanes)
{
    unsigned shift = footprint->shift, bits = lane_bits(footprint, lanes);
    uint8_t *bitmap = footprint->bits;

    if (is_dense(lanes)) {
        FOR_EACH_PAGE(page, lanes) {
            list_page(pe, footprint, page);
        }
    } else {
        FOR_EACH_ADDRESS(address, lanes) {
            list_page(pe, footprint, address / CHECKED_PAGE);
        }
    }
    qatomic_set(&footprint->start, MIN(footprint->start, lanes->start));
    qatomic_set(&footprint->end, MAX(footprint->end, lanes->end));
    FOR_EACH_ADDRESS(address, lanes) {
        uint64_t grain = address >> shift;
        uint8_t *byte = &bitmap[grain / BITS_PER_BYTE];

        qatomic_set(byte, qatomic_read(byte) | bits << grain % BITS_PER_BYTE);
    }
}

/* A page that keeps changing is not worth examining again before a tick. */
static inline bool is_safe(CheckedPE *pe, uint64_t page, PTOTouch touch)
{
    PageView *view = &walkers[pe->number].pages[page];
    bool way = touch_writes(touch);

    if (likely(view->safe_version[way] ==
               qatomic_read(&pto_checker.versions[page])) ||
        view->safe_version[way] == pto_shadow_settled_version(page)) {
        return true;
    }
    if (view->examined[way] == pe->now) {
        return false;
    }
    view->examined[way] = pe->now;
    return pto_shadow_is_clear(pe, page, touch, &view->safe_version[way]);
}

static void meet_shadow(CheckedPE *pe, const Record *own, const Lanes *lanes)
{
    bool all_safe = is_dense(lanes);

    if (all_safe) {
        FOR_EACH_PAGE(page, lanes) {
            all_safe &= is_safe(pe, page, own->touch);
        }
    }
    if (all_safe) {
        return;
    }
    FOR_EACH_ADDRESS(address, lanes) {
        if (!is_safe(pe, address / CHECKED_PAGE, own->touch)) {
            pto_races_access(pe, own->place, address, lanes->size, own->touch);
        }
    }
}

static bool may_race_with(const CheckedPE *pe, PTOTouch touch,
                          const Footprint *other)
{
    return !comes_before(pe, qatomic_load_acquire(&other->record.stamp)) &&
           may_race(touch, other->record.touch);
}

/* One lane is enough, as two places have one finding. */
static void meet_footprint(CheckedPE *pe, const Record *own, const Lanes *lanes,
                           const Footprint *other)
{
    unsigned shift = other->shift, bits = lane_bits(other, lanes);
    const uint8_t *bitmap = other->bits;

    FOR_EACH_ADDRESS(address, lanes) {
        uint64_t grain = address >> shift;

        if (unlikely(qatomic_read(&bitmap[grain / BITS_PER_BYTE]) >>
                     grain % BITS_PER_BYTE & bits)) {
            pto_races_access(pe, own->place, address, lanes->size, own->touch);
            return;
        }
    }
}

void pto_footprints_add(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                        const Lanes *lanes)
{
    Footprint *own = footprint_for(pe, place, touch, lanes->size > 1);

    if (!own) {
        FOR_EACH_ADDRESS(address, lanes) {
            pto_races_access(pe, place, address, lanes->size, touch);
        }
        return;
    }
    mark(pe, own, lanes);
    smp_mb(); /* pairs with itself, and with the lock of a page's shadow */
    meet_shadow(pe, &own->record, lanes);
    for (unsigned n = 0; n < pto_checker.pe_count * FOOTPRINTS; n++) {
        Footprint *other = &walkers[n / FOOTPRINTS].footprints[n % FOOTPRINTS];

        if (may_race_with(pe, touch, other) &&
            qatomic_read(&other->start) < lanes->end &&
            qatomic_read(&other->end) > lanes->start) {
            meet_footprint(pe, &own->record, lanes, other);
        }
    }
}

/* Meeting them with a range of bytes */

typedef void Visit(CheckedPE *pe, const Footprint *footprint, uint64_t start,
                   uint64_t end);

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
        for (; pes; pes &= pes - 1) {
            const Walker *walker = &walkers[ctz64(pes)];

            for (unsigned left = qatomic_read(&walker->pages[page].footprints);
                 left; left &= left - 1) {
                const Footprint *other = &walker->footprints[ctz32(left)];

                if (may_race_with(pe, touch, other)) {
                    visit(pe, other, start, end);
                }
            }
        }
    }
}

static void list_conflict(CheckedPE *pe, const Footprint *footprint,
                          uint64_t start, uint64_t end)
{
    unsigned shift = footprint->shift;

    for (uint64_t at = start; at < end;) {
        unsigned bits = qatomic_read(bits_at(footprint, at)) >>
                        (at >> shift) % BITS_PER_BYTE;

        if (bits & 1) {
            g_array_append_vals(pe->conflicts,
                                &(Conflict) { footprint->record, at }, 1);
            return;
        }
        at = bits ? at + 1 : ROUND_UP(at + 1, BITS_PER_BYTE << shift);
    }
}

/* Heap blocks are so aligned that no two have bits in one byte. */
static void clear_bits(CheckedPE *pe, const Footprint *footprint,
                       uint64_t start, uint64_t end)
{
    for (uint8_t *byte = bits_at(footprint, start);
         byte <= bits_at(footprint, end - 1); byte++) {
        qatomic_set(byte, 0);
    }
}

void pto_footprints_meet(CheckedPE *pe, uint64_t address, uint64_t size,
                         PTOTouch touch)
{
    visit_rivals(pe, address, size, touch, list_conflict);
}

void pto_footprints_forget(CheckedPE *pe, uint64_t address, uint64_t size)
{
    visit_rivals(pe, address, size, PTO_TOUCH_BLOCK_STORE, clear_bits);
}
