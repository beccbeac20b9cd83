/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What gathers have read, as a bitmap for each page and PE
 *
 * In the shadow, scattered reads would give each element a history of its own.
 * So a gather marks its bits, and then sees that the page holds no write that
 * it could race with. A write changes the shadow, and then looks at the bits.
 * Whichever of the two comes second finds the other.
 */
#include "qemu/osdep.h"
#include "qemu/host-utils.h"
#include "observe/check/items.h"
#include "tile/lanes.h"

#define GRAIN 2 /* bytes to a bit */
#define GRAINS (CHECKED_PAGE / GRAIN)
/* After a barrier, some PE may not yet have heard of the reads before it. */
#define READINGS 2

/* What one place has read of a page, between two ticks of its PE. */
typedef struct Reading {
    Stamp stamp;
    PTOPlace *place;
    uint8_t bits[GRAINS / 8];
} Reading;

typedef struct GatheredPage {
    uint64_t safe_version; /* in which all its writes came before this PE */
    Stamp examined;
    Reading readings[READINGS];
} GatheredPage;

static uint64_t *readers; /* of each page: a bit for each PE */
static GatheredPage **pages[CHECKED_PES];

void pto_gathers_reset(void)
{
    if (!readers) {
        readers = pto_reserve_zeros(checked_pages() * sizeof(*readers));
        for (unsigned n = 0; n < pto_checker.pe_count; n++) {
            pages[n] = pto_reserve_zeros(checked_pages() * sizeof(**pages));
        }
    }
    for (uint64_t page = 0; pto_checker.has_gathered && page < checked_pages();
         page++) {
        for (; readers[page]; readers[page] &= readers[page] - 1) {
            g_clear_pointer(&pages[ctz64(readers[page])][page], g_free);
        }
    }
    pto_checker.has_gathered = false;
}

static __attribute__((noinline)) Reading *
begin_reading(CheckedPE *pe, PTOPlace *place, uint64_t page)
{
    GatheredPage **gathered = &pages[pe->number][page];

    if (!*gathered) {
        *gathered = g_new0(GatheredPage, 1);
        qatomic_or(&readers[page], BIT_ULL(pe->number));
        qatomic_set(&pto_checker.has_gathered, true);
    }
    for (int n = 0; n < READINGS; n++) {
        Reading *reading = &(*gathered)->readings[n];

        if (all_have_seen(reading->stamp)) {
            memset(reading->bits, 0, sizeof(reading->bits));
            reading->place = place;
            qatomic_store_release(&reading->stamp, pe->now);
            return reading;
        }
    }
    return NULL;
}

static inline Reading *reading_for(CheckedPE *pe, PTOPlace *place,
                                   uint64_t page)
{
    GatheredPage *gathered = pages[pe->number][page];

    for (int n = 0; gathered && n < READINGS; n++) {
        Reading *reading = &gathered->readings[n];

        if (reading->stamp == pe->now && reading->place == place) {
            return reading;
        }
    }
    return begin_reading(pe, place, page);
}

/* A page that keeps changing is not worth examining again before a tick. */
static inline bool is_safe(CheckedPE *pe, uint64_t page)
{
    GatheredPage *gathered = pages[pe->number][page];

    if (likely(gathered->safe_version ==
               qatomic_read(&pto_checker.versions[page]))) {
        return true;
    }
    if (gathered->examined == pe->now) {
        return false;
    }
    gathered->examined = pe->now;
    return pto_shadow_writes_come_before(pe, page, &gathered->safe_version);
}

bool pto_gathers_read(CheckedPE *pe, PTOPlace *place, const PTORun *run)
{
    const PTOTransfer *hull = &run->transfer[0];
    unsigned size = pto_lane_bytes(run);
    unsigned grains = MAKE_64BIT_MASK(0, DIV_ROUND_UP(size, GRAIN));

    if (size < GRAIN || !hull->span || hull->lowest < place->null_end ||
        !pto_races_cover(pe, hull->lowest, hull->span)) {
        return false;
    }
    FOR_EACH_LANE(lane, run) {
        Reading *reading = reading_for(pe, place, lane->address / CHECKED_PAGE);
        unsigned grain = lane->address % CHECKED_PAGE / GRAIN;

        if (likely(reading && !(lane->address & (size - 1)))) {
            uint8_t *bits = &reading->bits[grain / 8];

            qatomic_set(bits, *bits | grains << grain % 8);
        } else {
            pto_races_access(pe, place, lane->address, size,
                             PTO_TOUCH_BLOCK_LOAD);
        }
    }
    smp_mb(); /* pairs with the lock under which a write changes the shadow */
    FOR_EACH_LANE(lane, run) {
        if (unlikely(!is_safe(pe, lane->address / CHECKED_PAGE))) {
            pto_races_access(pe, place, lane->address, size,
                             PTO_TOUCH_BLOCK_LOAD);
        }
    }
    return true;
}

/* The bytes from @start to @end lie in the page of @reading. */
typedef void VisitReading(CheckedPE *pe, Reading *reading, uint64_t start,
                          uint64_t end);

static void visit_unordered(CheckedPE *pe, uint64_t address, uint64_t size,
                            VisitReading *visit)
{
    for (uint64_t start = address, end; start < address + size; start = end) {
        uint64_t page = start / CHECKED_PAGE;

        end = MIN(address + size, (page + 1) * CHECKED_PAGE);
        for (uint64_t others = qatomic_load_acquire(&readers[page]); others;
             others &= others - 1) {
            Reading *readings = pages[ctz64(others)][page]->readings;

            for (int n = 0; n < READINGS; n++) {
                if (!comes_before(pe,
                                  qatomic_load_acquire(&readings[n].stamp))) {
                    visit(pe, &readings[n], start, end);
                }
            }
        }
    }
}

static void list_conflict(CheckedPE *pe, Reading *reading, uint64_t start,
                          uint64_t end)
{
    for (uint64_t at = ROUND_DOWN(start, GRAIN); at < end; at += GRAIN) {
        unsigned grain = at % CHECKED_PAGE / GRAIN;

        if (qatomic_read(&reading->bits[grain / 8]) & BIT(grain % 8)) {
            Conflict conflict = {
                { .stamp = reading->stamp, .place = reading->place,
                  .touch = PTO_TOUCH_BLOCK_LOAD },
                MAX(at, start),
            };

            g_array_append_val(pe->conflicts, conflict);
            return;
        }
    }
}

/* Heap blocks are so aligned that no two have bits in one byte. */
static void clear_bits(CheckedPE *pe, Reading *reading, uint64_t start,
                       uint64_t end)
{
    for (uint64_t at = ROUND_DOWN(start, 8 * GRAIN); at < end;
         at += 8 * GRAIN) {
        qatomic_set(&reading->bits[at % CHECKED_PAGE / GRAIN / 8], 0);
    }
}

void pto_gathers_meet_write(CheckedPE *pe, uint64_t address, uint64_t size)
{
    visit_unordered(pe, address, size, list_conflict);
}

void pto_gathers_forget(CheckedPE *pe, uint64_t address, uint64_t size)
{
    visit_unordered(pe, address, size, clear_bits);
}
