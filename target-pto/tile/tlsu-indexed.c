/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The TLSU's gathers and scatters, whose indices are displacements in bytes
 */
#include "qemu/osdep.h"
#include "direct.h"
#include "ops/ops.h"
#include "update.h"

#define INDEX_TYPES (PTO_TYPES_WIDE_INTEGER | PTO_TYPE(S32) | PTO_TYPE(U32))

/* A row's variant is a PTOUpdate if it has one, and these. */
enum {
    UPDATE_MASK = 0xff,
    INDEX_SECOND = BIT(8), /* source 0 has the values */
    ENABLED = BIT(9),      /* the last source says which lanes there are */
};

static unsigned index_source(const PTORun *run)
{
    return !!(run->bundle->schema->variant & INDEX_SECOND);
}

static const PTOTile *enables_of(const PTORun *run)
{
    const PTOSchema *schema = run->bundle->schema;

    return schema->variant & ENABLED ? run->src[schema->sources - 1] : NULL;
}

static void list_lanes(PTORun *run)
{
    pto_lanes_by_index(run, run->src[index_source(run)], enables_of(run));
}

static bool probe_lanes(PTORun *run, MMUAccessType access)
{
    if (!enables_of(run) &&
        pto_direct_probe(run, run->src[index_source(run)])) {
        return true;
    }
    list_lanes(run);
    return pto_lanes_probe(run, access);
}

static bool probe_gather(PTORun *run)
{
    return probe_lanes(run, MMU_DATA_LOAD);
}

static bool probe_scatter(PTORun *run)
{
    return probe_lanes(run, MMU_DATA_STORE);
}

static bool probe_update(PTORun *run)
{
    list_lanes(run);
    return pto_lanes_probe_update(run);
}

/* Here even Null padding has a value, zero. */
static bool check_lanes(PTORun *run)
{
    if (run->bundle->result_count && run->dst[0].pad == PTO_PAD_NULL) {
        run->dst[0].pad = PTO_PAD_ZERO;
    }
    return pto_check_lanes(run);
}

static void fill_with_padding(PTORun *run)
{
    const PTOTile *result = &run->dst[0];
    const PTOShape *shape = &result->shape;
    uint64_t value = pto_pad_value(result->pad, shape->type);

    if (pto_type_bits(shape->type) == 4) {
        memset(result->data, value << 4 | value,
               shape->valid_rows * shape->columns / 2);
    } else {
        pto_fill(run, pto_valid_rect(shape), value);
    }
}

static void run_gather(PTORun *run)
{
    if (!run->lanes) {
        pto_direct_gather(run, run->src[0], &run->dst[0]);
        return;
    }
    if (enables_of(run)) {
        fill_with_padding(run);
    }
    pto_lanes_gather(run, &run->dst[0]);
}

static void run_scatter(PTORun *run)
{
    if (run->lanes) {
        pto_lanes_scatter(run, run->src[0]);
    } else {
        pto_direct_scatter(run, run->src[1], run->src[0]);
    }
}

static void run_update(PTORun *run)
{
    const PTOSchema *schema = run->bundle->schema;

    pto_lanes_update(run, schema->variant & UPDATE_MASK, (PTOUpdateTiles) {
        .values = schema->sources > 1 ? run->src[1] : NULL,
        .replacements = schema->sources > 2 ? run->src[2] : NULL,
        .olds = schema->results ? &run->dst[0] : NULL,
    });
}

/* Since 0.59.1 */

static bool check_columns(PTORun *run)
{
    const PTOShape *shape = &run->shape;
    const PTOSchema *schema = run->bundle->schema;
    bool has_tile = schema->results || index_source(run);

    if (shape->layout == PTO_LAYOUT_ND) {
        return !index_source(run) ||
               run->src[0]->shape.columns == shape->columns ||
               pto_refuse_shapes(run, PTO_RULE_SHAPE, 0, "the header", shape);
    }
    if (!pto_layout_has_cell_columns(shape->layout)) {
        return pto_refuse(&run->fault, PTO_RULE_LAYOUT, "it takes no %s",
                          pto_layout_name(shape->layout));
    }
    return !has_tile || !(run->bundle->header.dimensions & BIT(2)) ||
           (shape->columns >= shape->valid_columns &&
            !(shape->columns % pto_cell_of(shape).columns)) ||
           pto_refuse(&run->fault, PTO_RULE_DIMENSIONS,
                      "LB2 is %u, which is no whole cells that hold %u columns",
                      shape->columns, shape->valid_columns);
}

/* One index stands for a byte of four-bit elements. */
static bool pair_lanes(PTORun *run)
{
    PTOShape *shape = &run->shape;

    if (pto_type_bits(shape->type) != 4) {
        return true;
    }
    if (shape->valid_columns % 2) {
        return pto_refuse(&run->fault, PTO_RULE_DIMENSIONS,
                          "%u four-bit elements fill no whole bytes",
                          shape->valid_columns);
    }
    shape->valid_columns /= 2;
    shape->columns /= 2;
    return true;
}

/* Source @n must have an element for each lane, and one of @types. */
static bool check_lane_source(PTORun *run, unsigned n, uint32_t types,
                              const char *wanted)
{
    const PTOShape *shape = &run->src[n]->shape;

    if (!(types & BIT(shape->type))) {
        return pto_refuse(&run->fault, PTO_RULE_SOURCE_TYPE,
                          "%s is %s but the operation needs %s",
                          pto_source_name(run, n), pto_shape_text(shape).text,
                          wanted);
    }
    return pto_same_valid_region(shape, &run->shape) ||
           pto_refuse(&run->fault, PTO_RULE_SHAPE,
                      "%s is %s but there are %ux%u accesses",
                      pto_source_name(run, n), pto_shape_text(shape).text,
                      run->shape.valid_rows, run->shape.valid_columns);
}

static bool check_indexed_shapes(PTORun *run)
{
    return (!run->bundle->result_count || pto_result(run, 0, run->shape)) &&
           check_lanes(run) && check_columns(run) && pair_lanes(run) &&
           check_lane_source(run, index_source(run), INDEX_TYPES,
                             "integers of 32 or 64 bits") &&
           (!enables_of(run) ||
            check_lane_source(run, run->bundle->schema->sources - 1,
                              PTO_TYPE(U8), "U8"));
}

static bool check_enables(PTORun *run)
{
    const PTOTile *enables = enables_of(run);

    for (unsigned row = 0; row < run->shape.valid_rows; row++) {
        for (unsigned column = 0; column < run->shape.valid_columns; column++) {
            unsigned value = pto_tile_get(enables, row, column);

            if (value > 1 && pto_is_active(run, row, column)) {
                return pto_refuse(
                    &run->fault, PTO_RULE_ENCODING,
                    "%s has %u in row %u, column %u, but a mask has 0 or 1",
                    pto_source_name(run, run->bundle->schema->sources - 1),
                    value, row, column);
            }
        }
    }
    return true;
}

#define GATHER(name, how)                                                  \
    .op = PTO_OP_##name, .variant = (how), .results = 1, .scalars = 1,     \
    .probe = probe_gather, .run = run_gather
#define SCATTER(name, how)                                                 \
    .op = PTO_OP_##name, .variant = INDEX_SECOND | (how), .scalars = 1,    \
    .probe = probe_scatter, .run = run_scatter
#define UPDATE(name, update)                                               \
    .op = PTO_OP_##name, .variant = PTO_UPDATE_##update, .scalars = 1,     \
    .probe = probe_update, .run = run_update

#define FIRST(more)                                                        \
    .releases = PTO_IN_UNTIL_0_58_3, .flags = PTO_NEEDS_IOR,               \
    .types = PTO_TYPES_ALL & ~PTO_TYPES_4_BIT, .check = check_lanes,       \
    .attributes = PTO_ATTR_LAYOUT | (more)
#define INDICES (PTO_SRC_VALID | PTO_SRC_OR_BYTES | PTO_SRC_INTEGER)
#define BYTES (PTO_SRC_VALID | PTO_SRC_OR_BYTES | PTO_SRC_TYPE)
#define ENABLES (PTO_SRC_VALID | PTO_SRC_PREDICATE)

#define LATER(type_set, more_attributes, more_flags)                       \
    .releases = PTO_IN_SINCE_0_59_1, .types = (type_set),                  \
    .check_shapes = check_indexed_shapes,                                  \
    .attributes = PTO_ATTR_LAYOUT | PTO_ATTR_CELLS | (more_attributes),    \
    .every_source = PTO_SRC_LAYOUT,                                        \
    .flags = PTO_NEEDS_IOR | PTO_MASKABLE | PTO_START_TYPE |               \
             PTO_OWN_RESULT | (more_flags)
#define VALUES (PTO_SRC_VALID | PTO_SRC_TYPE)
#define ATOMIC(name, update, source_count, result_count)                   \
    UPDATE(name##_##update, update), .sources = source_count,              \
    .results = result_count, .source = { 0, VALUES, VALUES },              \
    LATER(PTO_UPDATE_TYPES_##update, PTO_ATTR_PAD, PTO_NO_PARTS)

const PTOSchema pto_indexed_schemas[] = {
    { GATHER(MGATHER, 0), FIRST(PTO_ATTR_PAD), .sources = 1,
      .source = { INDICES } },
    { GATHER(MGATHER_MASK, ENABLED), FIRST(PTO_ATTR_PAD), .sources = 2,
      .source = { INDICES, ENABLES }, .every_source = PTO_SRC_LAYOUT },
    { UPDATE(MGATHER_CAS, CAS), FIRST(PTO_ATTR_PAD), .sources = 3,
      .results = 1, .source = { INDICES, BYTES, BYTES } },
    { SCATTER(MSCATTER, 0), FIRST(0), .sources = 2,
      .source = { BYTES | PTO_SRC_COLUMNS, INDICES },
      .every_source = PTO_SRC_LAYOUT },
    { SCATTER(MSCATTER_MASK, ENABLED), FIRST(0), .sources = 3,
      .source = { BYTES | PTO_SRC_COLUMNS, INDICES, ENABLES },
      .every_source = PTO_SRC_LAYOUT },

    { GATHER(MGATHER, 0), LATER(PTO_TYPES_ALL, PTO_ATTR_PAD, 0), .sources = 1 },
    { GATHER(MGATHER_MASK, ENABLED), LATER(PTO_TYPES_ALL, PTO_ATTR_PAD, 0),
      .sources = 2, .check = check_enables },
    { SCATTER(MSCATTER, 0), LATER(PTO_TYPES_ALL, 0, 0), .sources = 2,
      .source = { VALUES } },
    { SCATTER(MSCATTER_MASK, ENABLED), LATER(PTO_TYPES_ALL, 0, 0), .sources = 3,
      .source = { VALUES }, .check = check_enables },

    { ATOMIC(MGATHER, CAS, 3, 1) },
    { ATOMIC(MGATHER, EXCH, 2, 1) },
    { ATOMIC(MGATHER, ADD, 2, 1) },
    { ATOMIC(MGATHER, MIN, 2, 1) },
    { ATOMIC(MGATHER, MAX, 2, 1) },
    { ATOMIC(MGATHER, AND, 2, 1) },
    { ATOMIC(MGATHER, OR, 2, 1) },
    { ATOMIC(MGATHER, XOR, 2, 1) },
    { ATOMIC(MGATHER, INC, 2, 1) },
    { ATOMIC(MGATHER, DEC, 2, 1) },
    { ATOMIC(MSCATTER, ADD, 2, 0) },
    { ATOMIC(MSCATTER, MIN, 2, 0) },
    { ATOMIC(MSCATTER, MAX, 2, 0) },
    { ATOMIC(MSCATTER, AND, 2, 0) },
    { ATOMIC(MSCATTER, OR, 2, 0) },
    { ATOMIC(MSCATTER, XOR, 2, 0) },
    { ATOMIC(MSCATTER, INC, 2, 0) },
    { ATOMIC(MSCATTER, DEC, 2, 0) },
    { ATOMIC(MSCATTER, POPC, 1, 0) },
    { }
};
