/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gathers and scatters that need no list of lanes
 */
#include "qemu/osdep.h"
#include "direct.h"
#include "pe/checker.h"

bool pto_direct_probe(PTORun *run, const PTOTile *offsets)
{
    unsigned rows = run->shape.valid_rows, columns = run->shape.valid_columns;
    PTOTransfer *piece = &run->transfer[0];
    uint64_t base = run->scalar[0];
    PTOBounds bounds;

    if (pto_type_bits(offsets->shape.type) != 32 || run->active) {
        return false;
    }

    bounds = pto_bounds_of_words(run->config->kernels, offsets->data,
                                 offsets->shape.columns, rows, columns);
    if (bounds.least < 0 || base > INT64_MAX ||
        (base | bounds.bits) & (pto_lane_bytes(run) - 1)) {
        return false;
    }
    piece->lowest = base + bounds.least;
    piece->span = (uint64_t)bounds.greatest - bounds.least + pto_lane_bytes(run);
    piece->host = pto_memory_plain(run->env, piece->lowest, piece->span);
    run->lanes = NULL;
    run->lane_count = rows * columns;
    return piece->host;
}

static inline QEMU_ALWAYS_INLINE void
move_lanes(const PTORun *run, const PTOTile *offsets, const PTOTile *tile,
           bool gather, size_t size)
{
    size_t rows = run->shape.valid_rows, columns = run->shape.valid_columns;
    size_t stride = pto_row_bytes(tile->shape.columns,
                                  pto_type_bits(tile->shape.type));
    const PTOTransfer *piece = &run->transfer[0];
    uint8_t *memory = piece->host - (piece->lowest - run->scalar[0]);

    for (size_t row = 0; row < rows; row++) {
        const uint32_t *at = pto_tile_at(offsets, row, 0);
        uint8_t *elements = (uint8_t *)tile->data + row * stride;

#pragma GCC unroll 4
        for (size_t column = 0; column < columns; column++) {
            if (gather) {
                memcpy(elements + column * size, memory + at[column], size);
            } else {
                memcpy(memory + at[column], elements + column * size, size);
            }
        }
    }
}

/* With a constant size, each copy is one load and one store. */
static inline QEMU_ALWAYS_INLINE void
move(const PTORun *run, const PTOTile *offsets, const PTOTile *tile, bool gather)
{
    switch (pto_lane_bytes(run)) {
    case 1:
        move_lanes(run, offsets, tile, gather, 1);
        break;
    case 2:
        move_lanes(run, offsets, tile, gather, 2);
        break;
    case 4:
        move_lanes(run, offsets, tile, gather, 4);
        break;
    default:
        move_lanes(run, offsets, tile, gather, 8);
        break;
    }
}

static void check(PTORun *run, const PTOTile *offsets, PTOTouch touch)
{
    if (unlikely(pto_checking) && !pto_checker_offsets(run, offsets, touch)) {
        pto_lanes_by_index(run, offsets, NULL);
        pto_checker_lanes(run, touch);
    }
}

void pto_direct_gather(PTORun *run, const PTOTile *offsets, const PTOTile *tile)
{
    check(run, offsets, PTO_TOUCH_BLOCK_LOAD);
    smp_mb_acquire(); /* TSO: after the PE's earlier loads */
    move(run, offsets, tile, true);
    smp_mb_acquire(); /* TSO: before all its later accesses */
}

void pto_direct_scatter(PTORun *run, const PTOTile *offsets,
                        const PTOTile *tile)
{
    const PTOTransfer *piece = &run->transfer[0];

    check(run, offsets, PTO_TOUCH_BLOCK_STORE);
    smp_mb_release(); /* TSO: after all the PE's earlier accesses */
    move(run, offsets, tile, false);
    if (pto_memory_tracked(run->env, piece->lowest, piece->span)) {
        pto_lanes_by_index(run, offsets, NULL);
        FOR_EACH_LANE(lane, run) {
            pto_memory_written(run->env, lane->address, pto_lane_bytes(run));
        }
    }
    smp_mb_release(); /* TSO: before its later stores */
}
