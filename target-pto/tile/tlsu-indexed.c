/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The TLSU's gathers and scatters, whose indices are displacements in bytes
 */
#include "qemu/osdep.h"
#include "gm.h"
#include "memory.h"

/* The variant says which source holds the indices. */
enum { INDEX_FIRST, INDEX_SECOND };

/* One enabled element.  A lane with no size ends the list. */
typedef struct PTOLane {
    uint64_t address;
    void *host; /* NULL unless it is plain RAM */
    uint16_t row, column;
    unsigned size;
} PTOLane;

static const PTOTile *predicate_of(const PTORun *run)
{
    const PTOTile *last = run->src[run->bundle->source_count - 1];

    return last->shape.predicate ? last : NULL;
}

static bool probe_lanes(PTORun *run, MMUAccessType access)
{
    const PTOTile *indices = run->src[run->bundle->schema->variant];
    const PTOTile *predicate = predicate_of(run);
    const PTOShape *shape = &run->shape;
    unsigned bits = pto_type_bits(shape->type);
    unsigned count = shape->valid_rows * shape->valid_columns;
    PTOLane *lane = run->lanes = pto_scratch(run, (count + 1) * sizeof(*lane));

    for (unsigned row = 0; row < shape->valid_rows; row++) {
        for (unsigned column = 0; column < shape->valid_columns; column++) {
            uint64_t address;

            if (predicate && !pto_tile_get(predicate, row, column)) {
                continue;
            }
            address = run->scalar[0] +
                      pto_tile_get_integer(indices, row, column);
            if (!pto_gm_check(run, address, bits / 8, bits, row, column,
                              access)) {
                return false;
            }
            *lane++ = (PTOLane) { address, NULL, row, column, bits / 8 };
        }
    }
    lane->size = 0;
    run->lane_count = lane - run->lanes;
    for (lane = run->lanes; lane->size; lane++) {
        lane->host = pto_gm_host(run, lane->address, lane->size, access);
    }
    return true;
}

static bool probe_gather(PTORun *run)
{
    return probe_lanes(run, MMU_DATA_LOAD);
}

static bool probe_scatter(PTORun *run)
{
    return probe_lanes(run, MMU_DATA_STORE);
}

/* A compare-and-swap reads too, which a watchpoint may be waiting for. */
static bool probe_swap(PTORun *run)
{
    if (!probe_scatter(run)) {
        return false;
    }
    for (const PTOLane *lane = run->lanes; lane->size; lane++) {
        pto_gm_host(run, lane->address, lane->size, MMU_DATA_LOAD);
    }
    return true;
}

static uint64_t read_lane(PTORun *run, const PTOLane *lane)
{
    uint64_t value = 0;

    if (likely(lane->host)) {
        return ldn_le_p(lane->host, lane->size);
    }
    pto_memory_read(run->env, lane->address, &value, lane->size, lane->size,
                    run->ra);
    return value;
}

static void write_lane(PTORun *run, const PTOLane *lane, uint64_t value)
{
    if (likely(lane->host)) {
        stn_le_p(lane->host, lane->size, value);
        pto_note_store(run->env, lane->address, lane->size);
    } else {
        pto_memory_write(run->env, lane->address, &value, lane->size,
                         lane->size, run->ra);
    }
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
    const PTOTile *result = &run->dst[0];

    if (predicate_of(run)) {
        uint64_t pad = pto_pad_value(result->pad, result->shape.type);
        PTOKernelArgs fill = {
            .dst = result->data,
            .dst_stride = result->shape.columns,
            .b = &pad,
            .b_is_scalar = true,
            .rows = result->shape.valid_rows,
            .columns = result->shape.valid_columns,
        };

        pto_kernel_run(pto_kernel(run->config->kernels, PTO_K_BROADCAST,
                                  result->shape.type), &fill);
    }
    smp_mb_acquire(); /* TSO: after the PE's earlier loads */
    for (const PTOLane *lane = run->lanes; lane->size; lane++) {
        pto_tile_set(result, lane->row, lane->column, read_lane(run, lane));
    }
    smp_mb_acquire(); /* TSO: before all its later accesses */
}

/* Of lanes with one address, the last wins. */
static void run_scatter(PTORun *run)
{
    smp_mb_release(); /* TSO: after all the PE's earlier accesses */
    for (const PTOLane *lane = run->lanes; lane->size; lane++) {
        write_lane(run, lane,
                   pto_tile_get(run->src[0], lane->row, lane->column));
    }
    smp_mb_release(); /* TSO: before its later stores */
}

static uint64_t swap_in_ram(const PTOLane *lane, uint64_t old, uint64_t new)
{
    switch (lane->size) {
    case 1:
        return qatomic_cmpxchg((uint8_t *)lane->host, old, new);
    case 2:
        return qatomic_cmpxchg((uint16_t *)lane->host, old, new);
    case 4:
        return qatomic_cmpxchg((uint32_t *)lane->host, old, new);
    default:
        return qatomic_cmpxchg((uint64_t *)lane->host, old, new);
    }
}

static void swap_lane(PTORun *run, const PTOLane *lane)
{
    uint64_t expected = pto_tile_get(run->src[1], lane->row, lane->column);
    uint64_t new = pto_tile_get(run->src[2], lane->row, lane->column);
    uint64_t old = lane->host ? swap_in_ram(lane, expected, new)
                              : read_lane(run, lane);

    if (old == expected && lane->host) {
        pto_note_store(run->env, lane->address, lane->size);
    } else if (old == expected) {
        write_lane(run, lane, new);
    }
    pto_tile_set(&run->dst[0], lane->row, lane->column, old);
}

/* Devices first: they may restart the bundle, and no swap may happen twice. */
static void run_swap(PTORun *run)
{
    for (int in_ram = false; in_ram <= true; in_ram++) {
        for (const PTOLane *lane = run->lanes; lane->size; lane++) {
            if (!!lane->host == in_ram) {
                swap_lane(run, lane);
            }
        }
    }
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
      .every_source = PTO_SRC_LAYOUT, .probe = probe_gather, .run = run_gather },
    { GATHER(MGATHER_CAS), .sources = 3, .source = { INDICES, VALUES, VALUES },
      .probe = probe_swap, .run = run_swap },
    { SCATTER(MSCATTER), .sources = 2,
      .source = { VALUES | PTO_SRC_COLUMNS, INDICES } },
    { SCATTER(MSCATTER_MASK), .sources = 3,
      .source = { VALUES | PTO_SRC_COLUMNS, INDICES, ENABLES } },
    { }
};
