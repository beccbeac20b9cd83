/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The TLSU on Local tiles: TLOAD, TSTORE, TPREFETCH, TMOV and GMOV
 */
#include "qemu/osdep.h"
#include "qemu/log.h"
#include "gm.h"

/* Without B.IOR the base is zero and rows are as dense as the header says. */
static bool probe_transfer(PTORun *run, const PTOShape *shape,
                           MMUAccessType access)
{
    PTOTransfer *transfer = &run->transfer[0];

    transfer->base = run->scalar[0];
    transfer->stride = run->bundle->has_scalars
                           ? run->scalar[1]
                           : pto_row_bytes(run->shape.columns,
                                           pto_type_bits(run->bundle->type));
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

static bool probe_store(PTORun *run)
{
    return probe_transfer(run, &run->shape, MMU_DATA_STORE);
}

static void run_store(PTORun *run)
{
    pto_gm_store(run, &run->transfer[0], run->src[0]);
}

static bool decode_matrix_layout(PTOBundle *bundle, const PTOConfig *config,
                                 PTOFault *fault)
{
    bool load = bundle->op == PTO_OP_TLOAD;

    if (pto_layout_is_matrix(bundle->layout) != load) {
        return pto_refuse(fault, PTO_RULE_LAYOUT, "%s is for a %s",
                          pto_layout_conversion(
                              bundle->header.data.layout)->name,
                          load ? "TSTORE" : "TLOAD");
    }
    if (bundle->header.dimensions != (BIT(0) | BIT(1))) {
        return pto_refuse(fault, PTO_RULE_DIMENSIONS,
                          "a matrix layout takes LB0 and LB1, and no LB2");
    }
    if (!load) {
        bundle->layout = bundle->source_layout;
    }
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

#define LOAD                                                              \
    .op = PTO_OP_TLOAD, .results = 1, .scalars = 2, .probe = probe_load,  \
    .run = run_load
#define STORE                                                                \
    .op = PTO_OP_TSTORE, .sources = 1, .scalars = 2, .probe = probe_store,   \
    .run = run_store
#define PLAIN .attributes = PTO_ATTR_LAYOUT, .dimensions = PTO_DIMS_INHERIT
#define MATRIX_LAYOUT                                                       \
    .form = PTO_FORM_MATRIX_LAYOUT, .decode = decode_matrix_layout,         \
    .attributes = PTO_ATTR_LAYOUT | PTO_ATTR_PAD,                           \
    .types = PTO_TYPES_ALL & ~(PTO_TYPES_64_BIT | PTO_TYPE(HIF4X2))
#define SAME_AS_HEADER (PTO_SRC_TYPE | PTO_SRC_LAYOUT | PTO_SRC_VALID)

const PTOSchema pto_local_schemas[] = {
    { LOAD, PLAIN, .types = PTO_TYPES_ALL },
    { LOAD, MATRIX_LAYOUT },
    { STORE, .attributes = PTO_ATTR_LAYOUT, .dimensions = PTO_DIMS_PART,
      .types = PTO_TYPES_ALL, .source = { PTO_SRC_OR_BYTES },
      .check = check_store },
    { STORE, MATRIX_LAYOUT, .source = { PTO_SRC_OR_MATRIX | SAME_AS_HEADER },
      .check = check_matrix_store },
    { .op = PTO_OP_TPREFETCH, PLAIN, .types = PTO_TYPES_ALL & ~PTO_TYPES_64_BIT,
      .scalars = 2, .check = check_prefetch, .probe = probe_prefetch,
      .run = run_nothing },
    { .op = PTO_OP_TMOV, PLAIN, .types = PTO_TYPES_ALL | PTO_TYPE(DTYPE_NONE),
      .flags = PTO_ANY_GROUPING, .sources = 1, .results = 1,
      .source = { PTO_SRC_LIKE_RESULT },
      .check = check_move, .run = run_nothing },
    { .op = PTO_OP_GMOV, .releases = PTO_IN_UNTIL_0_58_3,
      .types = PTO_TYPES_ALL & ~PTO_TYPES_64_BIT,
      .attributes = PTO_ATTR_LAYOUT, .dimensions = PTO_DIMS_NONE, .sources = 1,
      .results = 1, .scalars = 1,
      .source = { PTO_SRC_OR_BYTES | PTO_SRC_LIKE_RESULT },
      .check = check_peer_move, .run = run_peer_move },
    { }
};
