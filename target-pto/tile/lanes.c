/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Accesses to global memory, one element at a time
 */
#include "qemu/osdep.h"
#include "lanes.h"
#include "ops/mask.h"
#include "pe/checker.h"

static PTOLane *room_for_lanes(PTORun *run)
{
    return run->lanes = pto_scratch(run, run->shape.valid_rows *
                                         run->shape.valid_columns *
                                         sizeof(PTOLane));
}

/* Drops the lanes that an execution mask has turned off. */
static void end_list(PTORun *run, const PTOLane *end)
{
    run->lane_count = end - run->lanes;
    if (run->active) {
        PTOLane *kept = run->lanes;

        FOR_EACH_LANE(lane, run) {
            *kept = *lane;
            kept += pto_is_active(run, lane->row, lane->column);
        }
        run->lane_count = kept - run->lanes;
    }
}

void pto_lanes_by_index(PTORun *run, const PTOTile *indices,
                        const PTOTile *enables)
{
    /* A copy, which the compiler knows that no store below can change. */
    const PTOTile offsets = *indices;
    unsigned rows = run->shape.valid_rows, columns = run->shape.valid_columns;
    PTOLane *lane = room_for_lanes(run);
    uint64_t base = run->scalar[0];

    for (unsigned row = 0; row < rows; row++) {
        for (unsigned column = 0; column < columns; column++) {
            if (!enables || pto_tile_get(enables, row, column)) {
                lane->address = base + pto_tile_get_integer(&offsets, row,
                                                            column);
                lane->row = row;
                lane->column = column;
                lane++;
            }
        }
    }
    end_list(run, lane);
}

void pto_lanes_by_stride(PTORun *run, uint64_t base, uint64_t stride)
{
    unsigned rows = run->shape.valid_rows, columns = run->shape.valid_columns;
    unsigned bits = pto_type_bits(run->shape.type);
    PTOLane *lane = room_for_lanes(run);

    for (unsigned row = 0; row < rows; row++) {
        for (unsigned column = 0; column < columns; column++, lane++) {
            lane->address = base + row * stride + column * bits / 8;
            lane->row = row;
            lane->column = column;
        }
    }
    end_list(run, lane);
    run->transfer[0].base = base; /* for the trace */
    run->transfer[0].stride = stride;
}

/* Succeeds if all lanes are aligned and lie in one piece of plain RAM. */
static bool probe_as_one_piece(PTORun *run)
{
    PTOTransfer *piece = &run->transfer[0];
    uint64_t lowest = UINT64_MAX, highest = 0, bits = 0;
    uint8_t *host = NULL;

    FOR_EACH_LANE(lane, run) {
        lowest = MIN(lowest, lane->address);
        highest = MAX(highest, lane->address);
        bits |= lane->address;
    }
    piece->lowest = lowest;
    piece->span = highest - lowest + pto_lane_bytes(run);
    if (lowest <= highest && highest <= INT64_MAX &&
        QEMU_IS_ALIGNED(bits, pto_lane_bytes(run))) {
        host = pto_memory_plain(run->env, lowest, piece->span);
    }
    piece->host = host;
    if (host) {
        FOR_EACH_LANE(lane, run) {
            lane->host = host + (lane->address - lowest);
        }
    }
    return host;
}

static bool check_lane(PTORun *run, const PTOLane *lane, MMUAccessType access)
{
    unsigned size = pto_lane_bytes(run);

    return pto_gm_check(run, lane->address, size, size * 8, lane->row,
                        lane->column, access);
}

static void find_hosts(PTORun *run, MMUAccessType access)
{
    unsigned size = pto_lane_bytes(run);

    FOR_EACH_LANE(lane, run) {
        lane->host = pto_memory_plain(run->env, lane->address, size);
        if (!lane->host) {
            pto_memory_watch(run->env, lane->address, size, access, run->ra);
        }
    }
}

bool pto_lanes_probe(PTORun *run, MMUAccessType access)
{
    if (likely(probe_as_one_piece(run))) {
        return true;
    }
    FOR_EACH_LANE(lane, run) {
        if (!check_lane(run, lane, access)) {
            return false;
        }
    }
    find_hosts(run, access);
    return true;
}

/* To be atomic, it needs a host pointer even for RAM that is not plain. */
bool pto_lanes_probe_update(PTORun *run)
{
    if (likely(probe_as_one_piece(run))) {
        return true;
    }
    FOR_EACH_LANE(lane, run) {
        if (!check_lane(run, lane, MMU_DATA_STORE) ||
            !check_lane(run, lane, MMU_DATA_LOAD)) {
            return false;
        }
    }
    find_hosts(run, MMU_DATA_STORE);
    FOR_EACH_LANE(lane, run) {
        uint64_t size = pto_lane_bytes(run);

        pto_memory_watch(run->env, lane->address, size, MMU_DATA_LOAD, run->ra);
        lane->host = lane->host ?: pto_memory_run(run->env, lane->address,
                                                  &size, MMU_DATA_STORE);
    }
    return true;
}

void pto_lanes_written(PTORun *run)
{
    const PTOTransfer *piece = &run->transfer[0];

    if (piece->host &&
        !pto_memory_tracked(run->env, piece->lowest, piece->span)) {
        return;
    }
    FOR_EACH_LANE(lane, run) {
        if (lane->host) {
            pto_memory_written(run->env, lane->address, pto_lane_bytes(run));
        }
    }
}

uint64_t __attribute__((noinline))
pto_lane_read(PTORun *run, const PTOLane *lane)
{
    unsigned size = pto_lane_bytes(run);
    uint64_t value = 0;

    pto_memory_read(run->env, lane->address, &value, size, size, run->ra);
    return value;
}

void __attribute__((noinline))
pto_lane_write(PTORun *run, const PTOLane *lane, uint64_t value)
{
    unsigned size = pto_lane_bytes(run);

    pto_memory_write(run->env, lane->address, &value, size, size, run->ra);
}

/* A tile as rows of lanes. */
typedef struct Rows {
    uint8_t *data;
    size_t stride;
    unsigned size;
} Rows;

static Rows rows_of(const PTORun *run, const PTOTile *tile)
{
    return (Rows) {
        tile->data,
        pto_row_bytes(tile->shape.columns, pto_type_bits(tile->shape.type)),
        pto_lane_bytes(run),
    };
}

static void *element_of(Rows rows, const PTOLane *lane)
{
    return rows.data + lane->row * rows.stride + lane->column * rows.size;
}

void pto_lanes_gather(PTORun *run, const PTOTile *tile)
{
    const Rows rows = rows_of(run, tile);

    if (unlikely(pto_checking)) {
        pto_checker_lanes(run, PTO_TOUCH_BLOCK_LOAD);
    }
    smp_mb_acquire(); /* TSO: after the PE's earlier loads */
    FOR_EACH_LANE(lane, run) {
        stn_he_p(element_of(rows, lane), rows.size,
                 likely(lane->host) ? ldn_le_p(lane->host, rows.size)
                                    : pto_lane_read(run, lane));
    }
    smp_mb_acquire(); /* TSO: before all its later accesses */
}

void pto_lanes_scatter(PTORun *run, const PTOTile *tile)
{
    const Rows rows = rows_of(run, tile);

    if (unlikely(pto_checking)) {
        pto_checker_lanes(run, PTO_TOUCH_BLOCK_STORE);
    }
    smp_mb_release(); /* TSO: after all the PE's earlier accesses */
    FOR_EACH_LANE(lane, run) {
        uint64_t value = ldn_he_p(element_of(rows, lane), rows.size);

        if (likely(lane->host)) {
            stn_le_p(lane->host, rows.size, value);
        } else {
            pto_lane_write(run, lane, value);
        }
    }
    pto_lanes_written(run);
    smp_mb_release(); /* TSO: before its later stores */
}
