/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The TLSU on Shared tiles, as from 0.59.1: TLOAD, TSTORE and TMOV
 */
#include "qemu/osdep.h"
#include "qemu/log.h"
#include "tile/tlsu.h"
#include "shared.h"

#define ALL_DIMENSIONS (BIT(0) | BIT(1) | BIT(2))

static PTOTransfer *transfer_of(PTORun *run)
{
    return &run->transfer[run->file->pe];
}

static PTOTransfer *describe_transfer(PTORun *run, const PTOShape *shape)
{
    PTOTransfer *transfer = transfer_of(run);

    *transfer = (PTOTransfer) {
        .base = run->scalar[0],
        .stride = pto_stride_of(run),
        .rect = pto_valid_rect(shape),
        .bits = pto_type_bits(shape->type),
    };
    if (qemu_loglevel_mask(LOG_GUEST_ERROR)) {
        pto_gm_warn_stride(run, shape, transfer->stride);
    }
    return transfer;
}

/* The elements from the first valid one to the last. */
static uint64_t valid_extent(const PTOShape *shape)
{
    return (shape->valid_rows - 1ULL) * shape->columns + shape->valid_columns;
}

static bool fits(const PTOShape *shape, uint32_t bytes)
{
    return valid_extent(shape) * pto_type_bits(shape->type) <= bytes * 8ULL;
}

/* The header has described a part, so the whole reaches as far as that does. */
static void extend_to_part(PTOSharedWrite *write)
{
    PTOShape *shape = &write->whole.shape;
    uint64_t end = write->offset * 8ULL / pto_type_bits(shape->type) +
                   valid_extent(shape);

    shape->valid_rows = MIN(DIV_ROUND_UP(end, shape->columns), UINT16_MAX);
}

static bool decode_layout(const PTOBundle *bundle, bool allowed, PTOFault *fault)
{
    return allowed ||
           pto_refuse(fault, PTO_RULE_LAYOUT,
                      "with this Shared operand it takes no layout %s",
                      pto_layout_conversion(bundle->header.data.layout)->name);
}

static bool has_plain_layout(const PTOBundle *bundle)
{
    return !pto_layout_is_matrix(bundle->layout) &&
           !pto_layout_is_matrix(bundle->source_layout) &&
           !pto_layout_is_of_weights(bundle->header.data.layout);
}

/* Unlike a Local transfer's, its type is the start's whatever B.DATR says. */
static bool decode_plain_transfer(PTOBundle *bundle, PTOFault *fault)
{
    if (bundle->second_type && bundle->second_type != bundle->type) {
        return pto_refuse(fault, PTO_RULE_ATTRIBUTE,
                          "B.DATR has %s, but a Shared transfer the start's %s",
                          pto_type_name(bundle->second_type),
                          pto_type_name(bundle->type));
    }
    bundle->second_type = bundle->type;
    return decode_layout(bundle, has_plain_layout(bundle), fault);
}

static bool decode_source(const PTOBundle *bundle, PTOFault *fault)
{
    return !pto_shared_is_written(bundle, 0) ||
           pto_refuse(fault, PTO_RULE_OPERANDS, "S%u is bound as a destination",
                      bundle->header.shared[0].id);
}

/* run->shape must be the top left of the source, or all of a subview. */
static bool check_region(PTORun *run)
{
    const PTOShape *source = &run->shared[0]->tile.shape, *shape = &run->shape;
    bool narrowed = pto_shared_range(run->bundle, 0);

    if (source->columns != shape->columns || source->type != shape->type ||
        source->layout != shape->layout ||
        (narrowed && !pto_same_valid_region(source, shape))) {
        return pto_refuse(&run->fault, PTO_RULE_SHAPE,
                          "%sS%u is %s but the header says %s, where LB2 is %u",
                          narrowed ? "the range of " : "",
                          pto_shared_id(run, 0), pto_shape_text(source).text,
                          pto_shape_text(shape).text, shape->columns);
    }
    return (shape->valid_rows <= source->valid_rows &&
            shape->valid_columns <= source->valid_columns) ||
           pto_refuse(&run->fault, PTO_RULE_REGION,
                      "LB1 and LB0 name %ux%u but S%u is %s", shape->valid_rows,
                      shape->valid_columns, pto_shared_id(run, 0),
                      pto_shape_text(source).text);
}

/* TLOAD */

static bool decode_load(PTOBundle *bundle, const PTOConfig *config,
                        PTOFault *fault)
{
    return decode_plain_transfer(bundle, fault) &&
           pto_shared_decode_destination(bundle, fault);
}

/*
 * The header has described the whole, so the part is what lies at its start;
 * or, with several writers, at the start of this PE's quarter.
 */
static bool load_stripe(PTORun *run, const PTOSharedWrite *write,
                        PTOTransfer *transfer)
{
    uint32_t quarter = write->whole.size / PTO_QUARTERS;
    bool several = !is_power_of_2(run->bundle->mask);
    PTORect rect;

    if (!pto_shared_rect(run, &run->shape, several ? run->file->pe * quarter : 0,
                         several ? MIN(write->length, quarter) : write->length,
                         &rect)) {
        return false;
    }
    rect = pto_clip_rect(rect, &run->shape);
    transfer->base += rect.row * transfer->stride +
                      rect.column * transfer->bits / 8;
    transfer->rect = (PTORect) { 0, 0, rect.rows, rect.columns };
    return true;
}

static bool check_load(PTORun *run)
{
    PTOTransfer *transfer = describe_transfer(run, &run->shape);
    PTOSharedWrite *write;

    if (!pto_check_nonzero_dimensions(run, ALL_DIMENSIONS)) {
        return false;
    }
    write = pto_shared_describe(run, run->shape);
    if (!write) {
        return false;
    }
    if (!pto_shared_assemble(run->bundle, 0)) {
        return pto_shared_prepare(run);
    }
    if (fits(&run->shape, write->length)) {
        extend_to_part(write);
        return pto_shared_prepare(run);
    }
    return pto_shared_prepare(run) && load_stripe(run, write, transfer);
}

static bool probe_load(PTORun *run)
{
    PTOTransfer *transfer = transfer_of(run);

    return !transfer->rect.rows || pto_gm_probe(run, transfer, MMU_DATA_LOAD);
}

static void run_load(PTORun *run)
{
    if (transfer_of(run)->rect.rows) {
        pto_gm_load(run, transfer_of(run), &pto_sharer(run->file)->write.whole);
    }
}

/* TSTORE */

static bool decode_store(PTOBundle *bundle, const PTOConfig *config,
                         PTOFault *fault)
{
    return decode_plain_transfer(bundle, fault) && decode_source(bundle, fault);
}

/* A subview is stored whole, whatever the header says. */
static bool check_store(PTORun *run)
{
    if (pto_shared_range(run->bundle, 0)) {
        describe_transfer(run, &run->shared[0]->tile.shape);
        run->shape = run->shared[0]->tile.shape;
        return true;
    }
    describe_transfer(run, &run->shape);
    return pto_check_nonzero_dimensions(run, ALL_DIMENSIONS) &&
           check_region(run);
}

static bool probe_store(PTORun *run)
{
    if (pto_gm_probe(run, transfer_of(run), MMU_DATA_STORE)) {
        return true;
    }
    pto_store_before_fault(run, transfer_of(run), &run->shared[0]->tile);
    return false;
}

static void run_store(PTORun *run)
{
    pto_gm_store(run, transfer_of(run), &run->shared[0]->tile);
}

static bool decode_update(PTOBundle *bundle, const PTOConfig *config,
                          PTOFault *fault)
{
    return decode_layout(bundle, has_plain_layout(bundle), fault) &&
           decode_source(bundle, fault) &&
           pto_atomic_store_decode(bundle, fault);
}

static bool check_update(PTORun *run)
{
    const PTOShape *source = &run->shared[0]->tile.shape;

    if (source->type != run->bundle->second_type) {
        return pto_refuse(&run->fault, PTO_RULE_SOURCE_TYPE,
                          "S%u is %s but the header says %s",
                          pto_shared_id(run, 0), pto_shape_text(source).text,
                          pto_type_name(run->bundle->second_type));
    }
    return check_store(run);
}

static bool probe_update(PTORun *run)
{
    return pto_atomic_store_probe(run, transfer_of(run)->base,
                                  transfer_of(run)->stride);
}

static void run_update(PTORun *run)
{
    pto_atomic_store_run(run, &run->shared[0]->tile);
}

/* TMOV */

static bool decode_move(PTOBundle *bundle, const PTOConfig *config,
                        PTOFault *fault)
{
    bool in = pto_shared_is_written(bundle, 0);
    PTOLayout local = in ? bundle->source_layout : bundle->layout;
    PTOLayout shared = in ? bundle->layout : bundle->source_layout;
    bool converts = pto_layout_has_cell_columns(local) && shared == PTO_LAYOUT_ND;

    if (bundle->shared_count != 1 || bundle->header.tile_count != 1 ||
        bundle->source_count != in || bundle->result_count != !in) {
        return pto_refuse(fault, PTO_RULE_OPERANDS,
                          "it takes one Shared tile and one Local tile, of "
                          "which one is the destination");
    }
    if (bundle->header.data.pad && !converts) {
        return pto_refuse(fault, PTO_RULE_ATTRIBUTE, "PadValue is %u, not 0",
                          bundle->header.data.pad);
    }
    if (!converts) {
        bundle->pad = PTO_PAD_NULL;
    }
    return decode_layout(bundle, converts || has_plain_layout(bundle), fault) &&
           (in ? pto_shared_decode_destination(bundle, fault)
               : decode_source(bundle, fault));
}

/* Where the header's type does not name the tile's, it is one of that width. */
static bool check_width(PTORun *run, const PTOShape *shape)
{
    PTODataType type = run->bundle->type;

    return type == PTO_DTYPE_NONE ||
           pto_type_bits(type) == pto_type_bits(shape->type) ||
           pto_refuse(&run->fault, PTO_RULE_SOURCE_TYPE,
                      "the source is %s but the header says %s",
                      pto_shape_text(shape).text, pto_type_name(type));
}

static bool names_only_a_width(PTODataType type)
{
    return type == PTO_E6M2 || type == PTO_RCPE6M2 || type == PTO_DTYPE_NONE;
}

static bool check_to_shared(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    const PTOTile *source = run->src[0];
    bool converts = pto_layout_is_matrix(bundle->source_layout);
    PTOSharedWrite *write;

    run->shape = source->shape;
    if (converts ? source->shape.layout != bundle->source_layout
                 : pto_layout_is_matrix(source->shape.layout)) {
        return pto_refuse(&run->fault, PTO_RULE_LAYOUT,
                          "%s is %s but the header's layout is %s",
                          pto_source_name(run, 0),
                          pto_shape_text(&source->shape).text,
                          pto_layout_conversion(bundle->header.data.layout)->name);
    }
    if ((converts || names_only_a_width(bundle->type)) &&
        !check_width(run, &source->shape)) {
        return false;
    }
    if (converts) {
        run->shape.layout = PTO_LAYOUT_ND;
        run->shape.columns = source->size * 8 / source->shape.rows /
                             pto_type_bits(source->shape.type);
    }
    write = pto_shared_describe(run, run->shape);
    if (!write) {
        return false;
    }
    if (source->size != write->length &&
        (converts || source->size != write->whole.size ||
         !fits(&run->shape, write->length))) {
        return pto_refuse(&run->fault, PTO_RULE_SIZE,
                          "%s has %u bytes but is to fill %u of S%u",
                          pto_source_name(run, 0), source->size, write->length,
                          pto_shared_id(run, 0));
    }
    write->inputs[0] = converts ? bundle->header.data.layout : 0;
    extend_to_part(write);
    return pto_shared_prepare(run);
}

/* The source has just the layout's rows, and LB2 may leave its columns open. */
static bool check_to_cells(PTORun *run)
{
    const PTOShape *source = &run->shared[0]->tile.shape;
    PTOShape *shape = &run->shape;
    unsigned rows = pto_cell_of(shape).rows;

    if (source->layout != PTO_LAYOUT_ND || source->rows != rows ||
        !pto_same_valid_region(source, shape) ||
        (shape->columns != 1 && shape->columns != source->columns)) {
        return pto_refuse(&run->fault, PTO_RULE_SHAPE,
                          "the source in S%u is %s, but %s takes that valid "
                          "region in %u rows", pto_shared_id(run, 0),
                          pto_shape_text(source).text,
                          pto_shape_text(shape).text, rows);
    }
    shape->columns = source->columns;
    return pto_result_wide(run, 0, *shape);
}

static bool check_to_local(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    const PTOTile *source = &run->shared[0]->tile;
    bool converts = pto_layout_is_matrix(bundle->layout);

    if (converts || names_only_a_width(bundle->type)) {
        if (!check_width(run, &source->shape)) {
            return false;
        }
        run->shape.type = source->shape.type;
    }
    if (source->size != bundle->result[0].size) {
        return pto_refuse(&run->fault, PTO_RULE_SIZE,
                          "the source in S%u has %u bytes but the destination "
                          "%u", pto_shared_id(run, 0), source->size,
                          bundle->result[0].size);
    }
    if (converts) {
        return check_to_cells(run);
    }
    if (!(bundle->header.dimensions & BIT(2))) {
        run->shape.columns = run->shape.valid_columns;
    }
    return check_region(run) && pto_result(run, 0, run->shape);
}

static bool check_move(PTORun *run)
{
    return run->bundle->source_count ? check_to_shared(run) : check_to_local(run);
}

static void run_move(PTORun *run)
{
    bool in = run->bundle->source_count;

    pto_tile_copy(in ? &pto_sharer(run->file)->write.whole : &run->dst[0], 0, 0,
                  in ? run->src[0] : &run->shared[0]->tile,
                  pto_valid_rect(&run->shape));
}

#define ROW(name, which)                                                   \
    .op = PTO_OP_##name, .form = PTO_FORM_##which, .shared = 1,            \
    .dimensions = PTO_DIMS_OWN
#define SHARED(name) ROW(name, SHARED)
#define FLAGS (PTO_ANY_LAYOUT | PTO_SHARED_RANGES)
#define TRANSFER(more)                                                     \
    .types = PTO_TYPES_ALL, .flags = FLAGS, .scalars = 2,                  \
    .attributes = PTO_ATTR_TYPE | PTO_ATTR_LAYOUT | (more)

const PTOSchema pto_exchange_schemas[] = {
    { SHARED(TLOAD), TRANSFER(0), .decode = decode_load, .check = check_load,
      .probe = probe_load, .run = run_load },
    { SHARED(TSTORE), TRANSFER(0), .decode = decode_store, .check = check_store,
      .probe = probe_store, .run = run_store },
    { ROW(TSTORE, SHARED_ATOMIC),
      TRANSFER(PTO_ATTR_COMPARE | PTO_ATTR_CANONICALIZE),
      .decode = decode_update, .check = check_update, .probe = probe_update,
      .run = run_update },
    { SHARED(TMOV),
      .types = PTO_TYPES_ALL | PTO_TYPE(E6M2) | PTO_TYPE(RCPE6M2) |
               PTO_TYPE(DTYPE_NONE),
      .attributes = PTO_ATTR_LAYOUT | PTO_ATTR_PAD,
      .flags = FLAGS | PTO_OWN_OPERANDS | PTO_OWN_RESULT,
      .source = { PTO_SRC_OR_BYTES | PTO_SRC_OR_MATRIX },
      .decode = decode_move, .check = check_move, .run = run_move },
    { }
};
