/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The TLSU's gathers and scatters, whose indices are displacements in bytes
 */
#include "qemu/osdep.h"
#include "gm.h"
#include "ops/ops.h"

/* The variant says which source holds the indices. */
enum { INDEX_FIRST, INDEX_SECOND };

/* One enabled element. */
typedef struct PTOLane {
    uint64_t address;
    void *host; /* NULL unless it is plain RAM */
    uint16_t row, column;
} PTOLane;

#define FOR_EACH_LANE(lane, run)                                         \
    for (PTOLane *lane = (run)->lanes, *end_ = lane + (run)->lane_count; \
         lane < end_; lane++)

static unsigned lane_bytes(const PTORun *run)
{
    return pto_type_bits(run->shape.type) / 8;
}

static void *element_of(const PTOTile *tile, const PTOLane *lane, unsigned size)
{
    return (uint8_t *)tile->data +
           ((size_t)lane->row * tile->shape.columns + lane->column) * size;
}

static const PTOTile *predicate_of(const PTORun *run)
{
    const PTOTile *last = run->src[run->bundle->source_count - 1];

    return last->shape.predicate ? last : NULL;
}

static void list_lanes(PTORun *run)
{
    /* A copy, which the compiler knows that no store below can change. */
    const PTOTile indices = *run->src[run->bundle->schema->variant];
    const PTOTile *predicate = predicate_of(run);
    unsigned rows = run->shape.valid_rows, columns = run->shape.valid_columns;
    PTOLane *lane = pto_scratch(run, rows * columns * sizeof(*lane));
    uint64_t base = run->scalar[0];

    run->lanes = lane;
    for (unsigned row = 0; row < rows; row++) {
        for (unsigned column = 0; column < columns; column++) {
            if (!predicate || pto_tile_get(predicate, row, column)) {
                lane->address = base + pto_tile_get_integer(&indices, row,
                                                            column);
                lane->row = row;
                lane->column = column;
                lane++;
            }
        }
    }
    run->lane_count = lane - run->lanes;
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
    piece->span = highest - lowest + lane_bytes(run);
    if (lowest <= highest && highest <= INT64_MAX &&
        QEMU_IS_ALIGNED(bits, lane_bytes(run))) {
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

static bool probe_lanes(PTORun *run, MMUAccessType access)
{
    unsigned size = lane_bytes(run);

    list_lanes(run);
    if (likely(probe_as_one_piece(run))) {
        return true;
    }
    FOR_EACH_LANE(lane, run) {
        if (!pto_gm_check(run, lane->address, size, size * 8, lane->row,
                          lane->column, access)) {
            return false;
        }
    }
    FOR_EACH_LANE(lane, run) {
        lane->host = pto_memory_plain(run->env, lane->address, size);
        if (!lane->host) {
            pto_memory_watch(run->env, lane->address, size, access, run->ra);
        }
    }
    return true;
}

/* For the lanes that were stored through their host pointers. */
static void finish_stores(PTORun *run)
{
    const PTOTransfer *piece = &run->transfer[0];

    if (piece->host &&
        !pto_memory_tracked(run->env, piece->lowest, piece->span)) {
        return;
    }
    FOR_EACH_LANE(lane, run) {
        if (lane->host) {
            pto_memory_written(run->env, lane->address, lane_bytes(run));
        }
    }
}

static bool probe_gather(PTORun *run)
{
    return probe_lanes(run, MMU_DATA_LOAD);
}

static bool probe_scatter(PTORun *run)
{
    return probe_lanes(run, MMU_DATA_STORE);
}

/*
 * A compare-and-swap reads too, which a watchpoint may be waiting for. To be
 * atomic it needs a host pointer even for RAM that is not plain.
 */
static bool probe_swap(PTORun *run)
{
    if (!probe_scatter(run)) {
        return false;
    }
    if (!run->transfer[0].host) {
        FOR_EACH_LANE(lane, run) {
            uint64_t size = lane_bytes(run);

            pto_memory_watch(run->env, lane->address, size, MMU_DATA_LOAD,
                             run->ra);
            lane->host = lane->host ?: pto_memory_run(run->env, lane->address,
                                                      &size, MMU_DATA_STORE);
        }
    }
    return true;
}

static uint64_t __attribute__((noinline))
read_lane(PTORun *run, const PTOLane *lane, unsigned size)
{
    uint64_t value = 0;

    pto_memory_read(run->env, lane->address, &value, size, size, run->ra);
    return value;
}

static void __attribute__((noinline))
write_lane(PTORun *run, const PTOLane *lane, unsigned size, uint64_t value)
{
    pto_memory_write(run->env, lane->address, &value, size, size, run->ra);
}

/* Here even Null padding has a value, zero. */
static bool check_gather(PTORun *run)
{
    if (run->dst[0].pad == PTO_PAD_NULL) {
        run->dst[0].pad = PTO_PAD_ZERO;
    }
    return pto_check_lanes(run);
}

static void run_gather(PTORun *run)
{
    const PTOTile result = run->dst[0];
    unsigned size = lane_bytes(run);

    if (predicate_of(run)) {
        pto_fill(run, pto_valid_rect(&result.shape),
                 pto_pad_value(result.pad, result.shape.type));
    }
    smp_mb_acquire(); /* TSO: after the PE's earlier loads */
    FOR_EACH_LANE(lane, run) {
        stn_he_p(element_of(&result, lane, size), size,
                 likely(lane->host) ? ldn_le_p(lane->host, size)
                                    : read_lane(run, lane, size));
    }
    smp_mb_acquire(); /* TSO: before all its later accesses */
}

/* Of lanes with one address, the last wins. */
static void run_scatter(PTORun *run)
{
    const PTOTile source = *run->src[0];
    unsigned size = lane_bytes(run);

    smp_mb_release(); /* TSO: after all the PE's earlier accesses */
    FOR_EACH_LANE(lane, run) {
        uint64_t value = ldn_he_p(element_of(&source, lane, size), size);

        if (likely(lane->host)) {
            stn_le_p(lane->host, size, value);
        } else {
            write_lane(run, lane, size, value);
        }
    }
    finish_stores(run);
    smp_mb_release(); /* TSO: before its later stores */
}

static uint64_t swap_in_ram(void *host, unsigned size, uint64_t old,
                            uint64_t new)
{
    switch (size) {
    case 1:
        return qatomic_cmpxchg((uint8_t *)host, old, new);
    case 2:
        return qatomic_cmpxchg((uint16_t *)host, old, new);
    case 4:
        return qatomic_cmpxchg((uint32_t *)host, old, new);
    default:
        return qatomic_cmpxchg((uint64_t *)host, old, new);
    }
}

static void swap_lane(PTORun *run, PTOLane *lane)
{
    unsigned size = lane_bytes(run);
    uint64_t expected = pto_tile_get(run->src[1], lane->row, lane->column);
    uint64_t new = pto_tile_get(run->src[2], lane->row, lane->column);
    uint64_t old = lane->host ? swap_in_ram(lane->host, size, expected, new)
                              : read_lane(run, lane, size);

    if (lane->host && !run->transfer[0].host) {
        pto_memory_trace(run->env, lane->address, size, old, MMU_DATA_LOAD);
        if (old == expected) {
            pto_memory_trace(run->env, lane->address, size, new,
                             MMU_DATA_STORE);
        }
    }
    if (old != expected) {
        lane->host = NULL; /* for finish_stores() */
    } else if (!lane->host) {
        write_lane(run, lane, size, new);
    }
    pto_tile_set(&run->dst[0], lane->row, lane->column, old);
}

/* Devices first: they may restart the bundle, and no swap may happen twice. */
static void run_swap(PTORun *run)
{
    for (int in_ram = false; in_ram <= true; in_ram++) {
        FOR_EACH_LANE(lane, run) {
            if (!!lane->host == in_ram) {
                swap_lane(run, lane);
            }
        }
    }
    finish_stores(run);
}

#define INDEXED(name)                                                      \
    .op = PTO_OP_##name, .types = PTO_TYPES_ALL & ~PTO_TYPES_4_BIT,        \
    .flags = PTO_NEEDS_IOR, .scalars = 1
#define GATHER(name)                                                       \
    INDEXED(name), .attributes = PTO_ATTR_LAYOUT | PTO_ATTR_PAD,           \
    .results = 1, .variant = INDEX_FIRST, .check = check_gather
#define SCATTER(name)                                                      \
    INDEXED(name), .attributes = PTO_ATTR_LAYOUT, .variant = INDEX_SECOND, \
    .every_source = PTO_SRC_LAYOUT, .check = pto_check_lanes,              \
    .probe = probe_scatter, .run = run_scatter
#define INDICES (PTO_SRC_VALID | PTO_SRC_OR_BYTES | PTO_SRC_INTEGER)
#define VALUES (PTO_SRC_VALID | PTO_SRC_OR_BYTES | PTO_SRC_TYPE)
#define ENABLES (PTO_SRC_VALID | PTO_SRC_PREDICATE)

const PTOSchema pto_indexed_schemas[] = {
    { GATHER(MGATHER), .sources = 1, .source = { INDICES },
      .probe = probe_gather, .run = run_gather },
    { GATHER(MGATHER_MASK), .sources = 2, .source = { INDICES, ENABLES },
      .every_source = PTO_SRC_LAYOUT, .probe = probe_gather,
      .run = run_gather },
    { GATHER(MGATHER_CAS), .sources = 3, .source = { INDICES, VALUES, VALUES },
      .probe = probe_swap, .run = run_swap },
    { SCATTER(MSCATTER), .sources = 2,
      .source = { VALUES | PTO_SRC_COLUMNS, INDICES } },
    { SCATTER(MSCATTER_MASK), .sources = 3,
      .source = { VALUES | PTO_SRC_COLUMNS, INDICES, ENABLES } },
    { }
};
