/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The TLSU on Local tiles: TLOAD, TSTORE, TPREFETCH, TMOV and GMOV
 */
#include "qemu/osdep.h"
#include "qemu/log.h"
#include "lanes.h"
#include "ops/ops.h"
#include "tlsu.h"

static bool probe_transfer(PTORun *run, const PTOShape *shape,
                           MMUAccessType access)
{
    PTOTransfer *transfer = &run->transfer[0];

    transfer->base = run->scalar[0];
    transfer->stride = pto_stride_of(run);
    transfer->rect = pto_valid_rect(shape);
    transfer->bits = pto_type_bits(shape->type);
    if (qemu_loglevel_mask(LOG_GUEST_ERROR)) {
        pto_gm_warn_stride(run, shape, transfer->stride);
    }
    return pto_gm_probe(run, transfer, access);
}

static bool probe_load(PTORun *run)
{
    return probe_transfer(run, &run->shape, MMU_DATA_LOAD);
}

static void run_load(PTORun *run)
{
    pto_gm_load(run, &run->transfer[0], &run->dst[0]);
}

/* E9: the dimensions select the top left of the valid region. */
static bool check_store(PTORun *run)
{
    const PTOShape *source = &run->src[0]->shape;

    if (!pto_check_nonzero_dimensions(run, BIT(0) | BIT(1))) {
        return false;
    }
    run->shape.type = source->type;
    return (run->shape.valid_rows <= source->valid_rows &&
            run->shape.valid_columns <= source->valid_columns) ||
           pto_refuse(&run->fault, PTO_RULE_REGION,
                      "LB1 and LB0 name %ux%u but %s is %s",
                      run->shape.valid_rows, run->shape.valid_columns,
                      pto_source_name(run, 0), pto_shape_text(source).text);
}

/*
 * The ISA's text would store one row or column where LB1 or LB0 is omitted,
 * and its code stores them all.  Portable software relies on neither.
 */
static bool check_store_shape(PTORun *run)
{
    unsigned given = run->bundle->header.dimensions;
    unsigned needed = (run->shape.valid_columns > 1) * BIT(0) |
                      (run->shape.valid_rows > 1) * BIT(1);

    if (!run->config->compat /* C13 */ && needed & ~given) {
        return pto_refuse(&run->fault, PTO_RULE_DIMENSIONS,
                          "%s is %s but LB%u is omitted, and so 1",
                          pto_source_name(run, 0),
                          pto_shape_text(&run->src[0]->shape).text,
                          ctz32(needed & ~given));
    }
    return check_store(run);
}

static void store_part(PTORun *run, PTOTransfer part, PTORect rect,
                       const PTOTile *tile)
{
    part.rect = rect;
    if (rect.rows && rect.columns && pto_gm_probe(run, &part, MMU_DATA_STORE)) {
        pto_gm_store(run, &part, tile);
    }
}

void pto_store_before_fault(PTORun *run, const PTOTransfer *transfer,
                            const PTOTile *tile)
{
    const PTORect *all = &transfer->rect;
    unsigned row = run->fault.order >> 16, column = run->fault.order & 0xffff;

    store_part(run, *transfer, (PTORect) {
        all->row, all->column, row - all->row, all->columns,
    }, tile);
    store_part(run, *transfer, (PTORect) {
        row, all->column, 1, column - all->column,
    }, tile);
}

static bool probe_store(PTORun *run)
{
    if (likely(probe_transfer(run, &run->shape, MMU_DATA_STORE))) {
        return true;
    }
    if (run->bundle->release->partial_stores) {
        pto_store_before_fault(run, &run->transfer[0], run->src[0]);
    }
    return false;
}

static void run_store(PTORun *run)
{
    pto_gm_store(run, &run->transfer[0], run->src[0]);
}

/* Under an execution mask, a transfer goes by lanes. */

static bool has_nibbles(const PTORun *run)
{
    return pto_type_bits(run->shape.type) == 4;
}

static bool probe_masked_load(PTORun *run)
{
    pto_lanes_by_stride(run, run->scalar[0], pto_stride_of(run));
    return pto_lanes_probe(run, MMU_DATA_LOAD);
}

static void run_masked_load(PTORun *run)
{
    if (!has_nibbles(run)) {
        pto_lanes_gather(run, &run->dst[0]);
        return;
    }
    FOR_EACH_LANE(lane, run) {
        pto_tile_set(&run->dst[0], lane->row, lane->column,
                     pto_lane_read(run, lane) >> lane->column % 2 * 4);
    }
}

static void run_masked_store(PTORun *run)
{
    if (!has_nibbles(run)) {
        pto_lanes_scatter(run, run->src[0]);
        return;
    }
    FOR_EACH_LANE(lane, run) {
        pto_lane_write(run, lane,
                       deposit32(pto_lane_read(run, lane), lane->column % 2 * 4,
                                 4, pto_tile_get(run->src[0], lane->row,
                                                 lane->column)));
    }
}

static bool probe_masked_store(PTORun *run)
{
    unsigned good = 0;

    pto_lanes_by_stride(run, run->scalar[0], pto_stride_of(run));
    if (pto_lanes_probe(run, MMU_DATA_STORE)) {
        return true;
    }
    FOR_EACH_LANE(lane, run) {
        good += ((uint32_t)lane->row << 16 | lane->column) < run->fault.order;
    }
    run->lane_count = good;
    if (pto_lanes_probe(run, MMU_DATA_STORE)) {
        run_masked_store(run);
    }
    return false;
}

/* Matrix layouts */

static bool decode_direction(PTOBundle *bundle, PTOFault *fault)
{
    bool load = bundle->op == PTO_OP_TLOAD;

    if (pto_layout_is_matrix(bundle->layout) != load) {
        return pto_refuse(fault, PTO_RULE_LAYOUT, "%s is for a %s",
                          pto_layout_conversion(
                              bundle->header.data.layout)->name,
                          load ? "TSTORE" : "TLOAD");
    }
    if (!load) {
        bundle->layout = bundle->source_layout;
    }
    return true;
}

static bool decode_matrix_layout(PTOBundle *bundle, const PTOConfig *config,
                                 PTOFault *fault)
{
    return decode_direction(bundle, fault) &&
           (bundle->header.dimensions == (BIT(0) | BIT(1)) ||
            pto_refuse(fault, PTO_RULE_DIMENSIONS,
                       "a matrix layout takes LB0 and LB1, and no LB2"));
}

static const PTOSchema masked_load, masked_store;

static bool decode_cells(PTOBundle *bundle, const PTOConfig *config,
                         PTOFault *fault)
{
    bool load = bundle->op == PTO_OP_TLOAD;

    if (!decode_direction(bundle, fault)) {
        return false;
    }
    if (bundle->header.data.dtype != PTO_DTYPE_NONE) {
        return pto_refuse(fault, PTO_RULE_ATTRIBUTE,
                          "a matrix layout needs DTYPE_NONE");
    }
    if (!(bundle->release->matrix_types[bundle->layout] & BIT(bundle->type)) ||
        (!load && bundle->layout == PTO_LAYOUT_N8 && bundle->type == PTO_U64)) {
        return pto_refuse(fault, PTO_RULE_TYPE, "it takes no %s in %s",
                          pto_type_name(bundle->type),
                          pto_layout_name(bundle->layout));
    }
    if (bundle->masked) {
        bundle->schema = load ? &masked_load : &masked_store;
    }
    return true;
}

static bool check_cells(PTORun *run)
{
    if (run->shape.columns != 1) {
        return pto_refuse(&run->fault, PTO_RULE_DIMENSIONS,
                          "a matrix layout takes no LB2, but it is %u",
                          run->shape.columns);
    }
    run->shape.columns = run->shape.valid_columns;
    return true;
}

static bool check_matrix_store(PTORun *run)
{
    const PTOTile *source = run->src[0];

    return !(run->bundle->mask & ~source->mask) ||
           pto_refuse(&run->fault, PTO_RULE_MASKS,
                      "the mask is %s but %s was made with %s",
                      pto_mask_text(run->bundle->mask).text,
                      pto_source_name(run, 0),
                      pto_mask_text(source->mask).text);
}

static bool check_cell_store(PTORun *run)
{
    return check_cells(run) && check_matrix_store(run);
}

static bool check_prefetch(PTORun *run)
{
    return pto_check_nonzero_dimensions(run, BIT(0) | BIT(1) | BIT(2)) &&
           pto_check_lanes(run);
}

/* Unlike any other, this stride counts elements. */
static bool probe_prefetch(PTORun *run)
{
    const PTOShape *shape = &run->shape;
    unsigned bits = pto_type_bits(shape->type);
    uint64_t stride = run->bundle->has_scalars ? run->scalar[1]
                                               : shape->columns;

    for (unsigned row = 0; row < shape->valid_rows; row++) {
        uint64_t first = row * stride;
        uint64_t offset = bits == 4 ? first / 2 : first * (bits / 8);
        unsigned skipped = bits == 4 ? first % 2 : 0;

        if (!pto_gm_check(run, run->scalar[0] + offset,
                          pto_row_bytes(skipped + shape->valid_columns, bits),
                          bits, row, 0, MMU_DATA_LOAD)) {
            return false;
        }
    }
    return true;
}

static void run_nothing(PTORun *run)
{
}

static bool check_move(PTORun *run)
{
    run->dst[0].data = run->src[0]->data;
    run->dst[0].pad = run->src[0]->pad;
    return true;
}

/* The result has the source's type, which need only have the start's width. */
static bool check_move_shapes(PTORun *run)
{
    const PTOShape *source = &run->src[0]->shape;
    unsigned bits = pto_type_bits(source->type);
    PTOShape *shape = &run->shape;

    if (shape->type != source->type &&
        (bits == 4 || bits != pto_type_bits(shape->type))) {
        return pto_refuse_shapes(run, PTO_RULE_SOURCE_TYPE, 0, "the header",
                                 shape);
    }
    shape->type = source->type;
    shape->predicate_cell = source->predicate_cell;
    return pto_result(run, 0, *shape) &&
           (pto_layout_is_matrix(shape->layout) ||
            pto_same_shape(source, &run->dst[0].shape) ||
            pto_refuse_shapes(run, PTO_RULE_SHAPE, 0, "the result",
                              &run->dst[0].shape));
}

/* A result that an execution mask changes, or that has fewer cells, is new. */
static bool check_move_or_copy(PTORun *run)
{
    return run->bundle->masked ||
           run->src[0]->shape.columns != run->dst[0].shape.columns ||
           check_move(run);
}

static void run_copy(PTORun *run)
{
    const PTOTile *source = run->src[0];

    if (run->dst[0].data != source->data) {
        pto_tile_copy(&run->dst[0], 0, 0, source,
                      pto_valid_rect(&source->shape));
    }
}

static bool check_peer_move(PTORun *run)
{
    const PTOTile *source = run->src[0];

    if (source->mask != PTO_MASK_ALL) {
        return pto_refuse(&run->fault, PTO_RULE_ALL_PES,
                          "%s was made with mask %s", pto_source_name(run, 0),
                          pto_mask_text(source->mask).text);
    }
    if (source->size != run->dst[0].size) {
        return pto_refuse(&run->fault, PTO_RULE_SIZE,
                          "%s has %u bytes but the destination %u",
                          pto_source_name(run, 0), source->size,
                          run->dst[0].size);
    }
    return run->scalar[0] < PTO_QUARTERS ||
           pto_refuse(&run->fault, PTO_RULE_SCALAR,
                      "the peer is %" PRIu64 ", not 0 to 3", run->scalar[0]);
}

static void run_peer_move(PTORun *run)
{
    const PTOTileFile *peer = run->file->core->pes[run->scalar[0]] ?: run->file;
    const PTOTile *source = peer->run.src[0];

    pto_tile_copy(&run->dst[0], 0, 0, source, pto_valid_rect(&source->shape));
    run->dst[0].pad = source->pad;
}

#define LOAD .op = PTO_OP_TLOAD, .results = 1, .scalars = 2
#define LOAD_ROWS \
    LOAD, .probe = probe_load, .run = run_load, .copies_rows = true
#define STORE .op = PTO_OP_TSTORE, .sources = 1, .scalars = 2
#define STORE_ROWS \
    STORE, .probe = probe_store, .run = run_store, .copies_rows = true
#define PLAIN_LOAD \
    LOAD_ROWS, .types = PTO_TYPES_ALL, .dimensions = PTO_DIMS_INHERIT
#define PLAIN_STORE                                                        \
    STORE_ROWS, .types = PTO_TYPES_ALL, .dimensions = PTO_DIMS_PART,       \
    .source = { PTO_SRC_OR_BYTES }
#define PREFETCH                                                           \
    .op = PTO_OP_TPREFETCH, .attributes = PTO_ATTR_LAYOUT, .scalars = 2,   \
    .dimensions = PTO_DIMS_INHERIT, .flags = PTO_START_TYPE,               \
    .check = check_prefetch, .probe = probe_prefetch, .run = run_nothing
#define MOVE                                                               \
    .op = PTO_OP_TMOV, .dimensions = PTO_DIMS_INHERIT, .sources = 1,       \
    .results = 1
#define MATRIX_SOURCE(check)                                               \
    .source = { PTO_SRC_TYPE | PTO_SRC_LAYOUT | PTO_SRC_VALID },           \
    .check_shapes = check

#define FIRST .releases = PTO_IN_UNTIL_0_58_3
#define MATRIX_LAYOUT                                                      \
    FIRST, .form = PTO_FORM_MATRIX_LAYOUT, .decode = decode_matrix_layout, \
    .attributes = PTO_ATTR_LAYOUT | PTO_ATTR_PAD,                          \
    .types = PTO_TYPES_ALL & ~(PTO_TYPES_64_BIT | PTO_TYPE(HIF4X2))

#define LATER .releases = PTO_IN_SINCE_0_59_1
#define CELLS                                                              \
    LATER, .form = PTO_FORM_MATRIX_LAYOUT, .decode = decode_cells,         \
    .attributes = PTO_ATTR_LAYOUT | PTO_ATTR_PAD, .types = PTO_TYPES_ALL,  \
    .flags = PTO_MASKABLE | PTO_START_TYPE, .dimensions = PTO_DIMS_OWN

static const PTOSchema masked_load = {
    LOAD, CELLS, .check_shapes = check_cells, .probe = probe_masked_load,
    .run = run_masked_load,
};

static const PTOSchema masked_store = {
    STORE, CELLS, MATRIX_SOURCE(check_cell_store), .probe = probe_masked_store,
    .run = run_masked_store,
};

const PTOSchema pto_local_schemas[] = {
    { PLAIN_LOAD, FIRST, .attributes = PTO_ATTR_LAYOUT },
    { PLAIN_STORE, FIRST, .attributes = PTO_ATTR_LAYOUT,
      .check_shapes = check_store },
    { LOAD_ROWS, MATRIX_LAYOUT },
    { STORE_ROWS, MATRIX_LAYOUT, MATRIX_SOURCE(check_matrix_store) },
    { PREFETCH, FIRST, .types = PTO_TYPES_ALL & ~PTO_TYPES_64_BIT },
    { MOVE, FIRST, .types = PTO_TYPES_ALL | PTO_TYPE(DTYPE_NONE),
      .attributes = PTO_ATTR_LAYOUT, .flags = PTO_ANY_GROUPING,
      .source = { PTO_SRC_LIKE_RESULT }, .check = check_move,
      .run = run_nothing },
    { .op = PTO_OP_GMOV, FIRST, .types = PTO_TYPES_ALL & ~PTO_TYPES_64_BIT,
      .attributes = PTO_ATTR_LAYOUT, .dimensions = PTO_DIMS_NONE, .sources = 1,
      .results = 1, .scalars = 1,
      .source = { PTO_SRC_OR_BYTES | PTO_SRC_LIKE_RESULT },
      .check = check_peer_move, .run = run_peer_move },

    { PLAIN_LOAD, LATER, .attributes = PTO_ATTR_LAYOUT | PTO_ATTR_TYPE },
    { PLAIN_STORE, LATER, .attributes = PTO_ATTR_LAYOUT | PTO_ATTR_TYPE,
      .check_shapes = check_store_shape },
    { LOAD_ROWS, CELLS, .check_shapes = check_cells },
    { STORE_ROWS, CELLS, MATRIX_SOURCE(check_cell_store) },
    { PREFETCH, LATER, .types = PTO_TYPES_ALL },
    { MOVE, LATER,
      .types = PTO_TYPES_ALL | PTO_TYPE(E6M2) | PTO_TYPE(RCPE6M2) |
               PTO_TYPE(DTYPE_NONE),
      .attributes = PTO_ATTR_LAYOUT | PTO_ATTR_CELLS,
      .flags = PTO_ANY_GROUPING | PTO_OWN_RESULT | PTO_MASKABLE,
      .source = { PTO_SRC_LAYOUT | PTO_SRC_VALID },
      .check_shapes = check_move_shapes, .check = check_move_or_copy,
      .run = run_copy },
    { }
};
