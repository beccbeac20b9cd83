/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checking the accesses of bundles
 */
#include "qemu/osdep.h"
#include "observe/check/findings.h"
#include "observe/check/internal.h"
#include "observe/report.h"
#include "tile/lanes.h"

/* No allocator leaves less than this between two blocks, for its own use. */
#define BLOCK_GAP 8
#define FEWEST_LANES 8
#define FETCHED_LANES 64
#define MAX_LIBRARY_FRAMES 12

/* One bundle's accesses, as one PE makes them. */
typedef struct Visit {
    CheckedPE *pe;
    PTOPlace *place;
    PTOTouch touch;
    Region object; /* that it starts in */
} Visit;

/* Just past a heap block, it can only have come from there. */
static Region object_for(uint64_t origin)
{
    Region object = pto_object_at(origin);

    if (!object.kind) {
        object = pto_block_at(origin - BLOCK_GAP);
    }
    return object;
}

/*
 * Unless C++ is optimized, one bundle in its library serves many lines. This is
 * quicker than a walk of the stack, as places keep their frames' rules.
 */
static uint64_t __attribute__((noinline))
caller_of_library(CheckedPE *pe, const PTOPlace *place)
{
    static const unsigned needed[] = { PTO_REG_RA, PTO_REG_S0 };
    uint64_t gpr[PTO_GPRS];

    memcpy(gpr, pe->env->gpr, sizeof(gpr));
    for (int n = 0; place->frame && n < MAX_LIBRARY_FRAMES; n++) {
        const PTOFrameRule *rule = place->frame;

        gpr[PTO_REG_SP] = gpr[rule->base] + rule->offset;
        for (int i = 0; i < ARRAY_SIZE(needed); i++) {
            const PTOSaved *saved = &rule->saved[needed[i]];

            if (saved->how == PTO_SAVED_IN_FRAME) {
                pto_peek_word(pe->env, gpr[PTO_REG_SP] + saved->where,
                              &gpr[needed[i]]);
            }
        }
        if (!pto_is_code(gpr[PTO_REG_RA] - 1)) {
            return 0;
        }
        place = pto_place_for(pe, gpr[PTO_REG_RA] - 1, 0, NULL);
    }
    return gpr[PTO_REG_RA];
}

static inline QEMU_ALWAYS_INLINE Visit
begin_visit(const PTORun *run, const PTOBundle *bundle, PTOTouch touch,
            uint64_t origin)
{
    CheckedPE *pe = checked_pe(run->env);
    uint64_t bpc = *run->registers.bpc;
    PTOPlace *place = pto_place_for(pe, bpc, 0, pto_op_name(bundle->op));
    unsigned version = qatomic_read(&pto_checker.heap_version);
    typeof(&pe->recent_objects[0]) recent =
        &pe->recent_objects[bpc / 2 % RECENT_PLACES];

    if (recent->heap_version != version ||
        !region_holds(&recent->region, origin, 1)) {
        recent->region = object_for(origin);
        recent->heap_version = version;
    }
    if (unlikely(place->frame)) {
        place = pto_place_for(pe, bpc, caller_of_library(pe, place),
                              place->name);
    }
    return (Visit) { pe, place, touch, recent->region };
}

static bool is_in_bounds(const Visit *visit, uint64_t address, uint64_t size)
{
    if (address < pto_checker.guarded_end &&
        (touch_writes(visit->touch) || address < visit->place->null_end)) {
        return false;
    }
    if (!visit->object.kind) {
        return !pto_freed_block_in(address, size).kind;
    }
    return !visit->object.freed && region_holds(&visit->object, address, size);
}

static const char *verb(const Visit *visit)
{
    return touch_writes(visit->touch) ? "writes" : "reads";
}

static void report_overrun(const Visit *visit, uint64_t address, uint64_t size,
                           const char *part)
{
    const Region *object = &visit->object;
    g_autofree char *name = pto_object_text(object);
    bool is_below = (int64_t)(address - object->start) < 0;

    pto_finding_report(pto_finding_new(
        FINDING_OVERRUN, visit->pe, visit->place, visit->touch,
        is_below ? address : MAX(address, object->start + object->size), object,
        "%s %s of %s: %s is %" PRIu64 " bytes at offset %" PRId64, verb(visit),
        is_below ? "before the start" : "past the end", name, part, size,
        address - object->start));
}

/* Some part of a visit that is out of bounds. @column is -1 for a whole row. */
static void check_part(const Visit *visit, uint64_t address, uint64_t size,
                       unsigned row, int column)
{
    const Region *object = &visit->object;
    g_autofree char *part = NULL, *name = NULL;
    Region freed;

    if (object->kind && !object->freed &&
        !region_holds(object, address, size)) {
        if (pto_is_news(visit->place, FINDING_OVERRUN)) {
            part = column < 0
                       ? g_strdup_printf("row %u", row)
                       : g_strdup_printf("row %u, column %d", row, column);
            report_overrun(visit, address, size, part);
        }
        return;
    }
    pto_check_guards(visit->pe, visit->place, address, size, visit->touch);
    freed = pto_freed_block_in(address, size);
    if (freed.kind && pto_is_news(visit->place, FINDING_FREED)) {
        name = pto_object_text(&freed);
        pto_finding_report(pto_finding_new(
            FINDING_FREED, visit->pe, visit->place, visit->touch,
            MAX(address, freed.start), &freed, "%s freed memory, once %s",
            verb(visit), name));
    }
}

static inline void record(const Visit *visit, uint64_t address, uint64_t size)
{
    if (pto_checker.pe_count > 1 && address >= visit->place->null_end) {
        pto_races_access(visit->pe, visit->place, address, size, visit->touch);
    }
}

/* Whether it lies in RAM, so that it can be recorded whole. */
static bool is_plain(const Visit *visit, uint64_t start, uint64_t span)
{
    return span <= UINT32_MAX && start >= visit->place->null_end &&
           pto_races_cover(visit->pe, start, span);
}

static const uint8_t *host_of(const PTOTransfer *hull, uint64_t base)
{
    return hull->host ? hull->host - (hull->lowest - base) : NULL;
}

static void add_lanes(const Visit *visit, const PTOTransfer *hull,
                      uint64_t base, const uint32_t *offsets, size_t count,
                      unsigned size)
{
    pto_races_lanes(visit->pe, visit->place, visit->touch, &(Lanes) {
        .base = base, .start = hull->lowest,
        .end = hull->lowest + hull->span, .offsets = offsets, .count = count,
        .size = size, .host = host_of(hull, base),
        .object_start = visit->object.start,
        .object_size = region_holds(&visit->object, hull->lowest, hull->span)
                           ? visit->object.size : 0,
    });
}

/*
 * The quarters of a collective belong to one object if all its PEs give one
 * base. Otherwise a base may lie anywhere, to bring a quarter to its own place.
 */
static uint64_t origin_of(const PTORun *run, const PTOTransfer *transfer)
{
    if (!run->bundle->party) {
        return run->scalar[0];
    }
    FOR_EACH_QUARTER(pe, run->bundle->mask) {
        const PTOTileFile *peer = run->file->core->pes[pe];

        if (peer && peer->run.scalar[0] != run->scalar[0]) {
            return pto_transfer_address(transfer, transfer->rect.row);
        }
    }
    return transfer->base;
}

static void record_as_lanes(const Visit *visit, const PTOTransfer *hull,
                            const Rows *rows)
{
    unsigned size = BIT(ctz64(rows->first | rows->bytes | FLAG_BYTES |
                              (rows->count > 1 ? rows->stride : 0)));
    size_t per_row = rows->bytes / size, count = rows->count * per_row;
    uint32_t *offsets = room_in(visit->pe->dense_offsets, count);

    for (size_t row = 0; row < rows->count; row++) {
        uint32_t first = rows->first + row * rows->stride - hull->lowest;

        for (size_t n = 0; n < per_row; n++) {
            offsets[row * per_row + n] = first + n * size;
        }
    }
    add_lanes(visit, hull, hull->lowest, offsets, count, size);
}

/* Columns, and rows at random, would break the shadow up. */
static void record_rows(const Visit *visit, const PTOTransfer *hull,
                        const Rows *rows)
{
    bool is_whole = hull->span && uabs64((int64_t)rows->stride) <= rows->bytes;
    bool is_narrow = rows->bytes <= FLAG_BYTES;
    bool plain = hull->span && is_plain(visit, hull->lowest, hull->span);

    if (plain && ((is_narrow && !is_whole && rows->count >= FEWEST_LANES) ||
                  looks_up_rows(visit->place, rows->count * rows->bytes))) {
        record_as_lanes(visit, hull, rows);
    } else if (is_whole) {
        record(visit, hull->lowest, hull->span);
    } else if (plain && !is_narrow) {
        pto_races_rows(visit->pe, visit->place, &(Rows) {
            hull->lowest, uabs64((int64_t)rows->stride), rows->bytes, rows->count,
        }, visit->touch);
    } else {
        for (unsigned n = 0; n < rows->count; n++) {
            record(visit, rows->first + n * rows->stride, rows->bytes);
        }
    }
}

static void check_transfer(const PTORun *run, const PTOBundle *bundle,
                           const PTOTransfer *transfer, PTOTouch touch,
                           uint64_t origin)
{
    unsigned top = transfer->rect.row, rows = transfer->rect.rows;
    uint64_t first = pto_transfer_address(transfer, top);
    uint64_t stride = transfer->stride, bytes = transfer->bytes;
    Visit visit;

    if (!rows || !bytes) {
        return;
    }
    visit = begin_visit(run, bundle, touch, origin);
    if (!transfer->span ||
        !is_in_bounds(&visit, transfer->lowest, transfer->span)) {
        for (unsigned n = 0; n < rows; n++) {
            check_part(&visit, first + n * stride, bytes, top + n, -1);
        }
    }
    if (pto_checker.pe_count > 1) {
        if (transfer->host) {
            pto_fetch_line(transfer->host, touch_writes(touch));
            pto_fetch_line(transfer->host + bytes - 1, touch_writes(touch));
        }
        record_rows(&visit, transfer, &(Rows) { first, stride, bytes, rows });
    }
}

void pto_checker_transfer(const PTORun *run, const PTOTransfer *transfer,
                          PTOTouch touch)
{
    check_transfer(run, run->bundle, transfer, touch, origin_of(run, transfer));
}

void pto_checker_copy(const PTORun *run, const PTOBundle *bundle,
                      const PTOTransfer *transfer, PTOTouch touch)
{
    check_transfer(run, bundle, transfer, touch, transfer->base);
}

static void record_lanes(const Visit *visit, const PTORun *run)
{
    unsigned size = pto_lane_bytes(run);
    uint64_t start = run->lanes->address, end = start;

    FOR_EACH_LANE(lane, run) {
        if (lane->address != end || visit->touch == PTO_TOUCH_OBSERVE) {
            record(visit, start, end - start);
            start = lane->address;
        }
        end = lane->address + size;
    }
    record(visit, start, end - start);
}

static void add_footprint(const Visit *visit, const PTORun *run)
{
    const PTOTransfer *hull = &run->transfer[0];
    uint32_t *offsets = room_in(visit->pe->dense_offsets, run->lane_count);

    for (unsigned n = 0; n < run->lane_count; n++) {
        offsets[n] = run->lanes[n].address - hull->lowest;
    }
    add_lanes(visit, hull, hull->lowest, offsets, run->lane_count,
              pto_lane_bytes(run));
}

void pto_checker_lanes(const PTORun *run, PTOTouch touch)
{
    const PTOTransfer *hull = &run->transfer[0];
    uint64_t base = run->scalar[0];
    Visit visit;

    if (!run->lane_count) {
        return;
    }
    visit = begin_visit(run, run->bundle, touch, base);
    /* A base at the end of an array, with offsets that go back into it. */
    if (hull->lowest + hull->span <= base &&
        (!visit.object.kind || visit.object.start == base)) {
        Region below = pto_object_at(base - 1);

        if (region_holds(&below, hull->lowest, hull->span)) {
            visit.object = below;
        }
    }
    if (touch != PTO_TOUCH_OBSERVE &&
        !is_in_bounds(&visit, hull->lowest, hull->span)) {
        FOR_EACH_LANE(lane, run) {
            check_part(&visit, lane->address, pto_lane_bytes(run), lane->row,
                       lane->column);
        }
    }
    if (pto_checker.pe_count == 1) {
        return;
    }
    if (is_plain(&visit, hull->lowest, hull->span)) {
        add_footprint(&visit, run);
    } else {
        record_lanes(&visit, run);
    }
    if (touch == PTO_TOUCH_BLOCK_ATOMIC) {
        if (run->lane_count >= PTO_MANY_ATOMIC_LANES &&
            qatomic_read(&visit.place->bins) < HISTOGRAM_WORDS) {
            qatomic_add(&visit.place->bins, run->lane_count);
        }
        tick_after_atomic(visit.pe, visit.place, touch);
    }
}

static const uint32_t *valid_offsets(CheckedPE *pe, const PTORun *run,
                                     const PTOTile *tile)
{
    const uint32_t *all = tile->data;
    size_t columns = run->shape.valid_columns;
    uint32_t *valid;

    if (tile->shape.columns == columns) {
        return all;
    }
    valid = room_in(pe->dense_offsets, run->lane_count);
    for (size_t row = 0; row < run->shape.valid_rows; row++) {
        memcpy(valid + row * columns, all + row * tile->shape.columns,
               columns * sizeof(*all));
    }
    return valid;
}

/* The scatter's own misses then overlap the checker's. */
static void fetch_targets(const uint8_t *base, const uint32_t *offsets,
                          size_t count)
{
#pragma GCC unroll 4
    for (size_t n = 0; n < count; n++) {
        pto_fetch_line(base + offsets[n], true);
    }
}

bool pto_checker_offsets(const PTORun *run, const PTOTile *offsets,
                         PTOTouch touch)
{
    const PTOTransfer *hull = &run->transfer[0];
    Visit visit = begin_visit(run, run->bundle, touch, run->scalar[0]);

    if (!is_in_bounds(&visit, hull->lowest, hull->span) ||
        !is_plain(&visit, hull->lowest, hull->span)) {
        return false;
    }
    if (pto_checker.pe_count > 1) {
        const uint32_t *valid = valid_offsets(visit.pe, run, offsets);

        if (touch_writes(touch)) {
            fetch_targets(host_of(hull, run->scalar[0]), valid,
                          MIN(run->lane_count, FETCHED_LANES));
        }
        add_lanes(&visit, hull, run->scalar[0], valid, run->lane_count,
                  pto_lane_bytes(run));
    }
    return true;
}

void pto_checker_piece(const PTORun *run, uint64_t base, uint64_t address,
                       uint32_t bytes, unsigned row)
{
    Visit visit = begin_visit(run, run->bundle, PTO_TOUCH_BLOCK_LOAD, base);

    if (!is_in_bounds(&visit, address, bytes)) {
        check_part(&visit, address, bytes, row, -1);
    }
    record(&visit, address, bytes);
}
