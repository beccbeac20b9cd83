/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * TSEL and TSELS follow a predicate of any of the three kinds
 */
#include "qemu/osdep.h"
#include "ops.h"

/*
 * The header tells the forms apart, but for one: a TSELS of two tiles with one
 * register and no sign of a mask is taken to have its predicate in a tile.
 */
bool pto_predicate_in_registers(const PTOHeader *header)
{
    const PTOScalarBinding *first = &header->scalars[0];
    bool may_have_mask_tile = !pto_header_has_mask_registers(header);
    unsigned sources = 0;
    bool has_result = false;

    if (!header->scalar_count) {
        return false;
    }
    for (unsigned n = 0; n < header->tile_count; n++) {
        sources += header->tiles[n].sources;
        has_result |= header->tiles[n].size;
    }
    switch (header->op) {
    case PTO_OP_TCMP:
    case PTO_OP_TCMPS:
        return !has_result;
    case PTO_OP_TSEL:
        return sources == 2 || (sources == 3 && may_have_mask_tile);
    case PTO_OP_TSELS:
        return sources == 1 || (sources == 2 && may_have_mask_tile &&
                                (first->source[1] || first->source[2] ||
                                 header->data.zero || header->data.pred_inv));
    default:
        return false;
    }
}

static bool check_packed(PTORun *run)
{
    return pto_same_geometry(&run->src[0]->shape, &run->src[1]->shape) ||
           pto_refuse_shapes(run, PTO_RULE_EXTENT, 0, pto_source_name(run, 1),
                             &run->src[1]->shape);
}

static bool check_values_from(PTORun *run, unsigned first)
{
    pto_follow_layout(run, first);
    if (!pto_result(run, 0, run->shape)) {
        return false;
    }
    for (unsigned n = first; n < run->bundle->schema->sources; n++) {
        if (!pto_check_operand(run, n) || !pto_check_same_rows(run, n)) {
            return false;
        }
    }
    return true;
}

static bool check_by_tile(PTORun *run)
{
    const PTOShape *predicate = &run->src[0]->shape;

    if (!check_values_from(run, 1)) {
        return false;
    }
    if (run->shape.layout != PTO_LAYOUT_ND) {
        return pto_check_predicate_cell(run, 0);
    }
    return predicate->predicate
               ? check_packed(run)
               : pto_refuse(&run->fault, PTO_RULE_KIND,
                            "%s is %s, not a packed predicate",
                            pto_source_name(run, 0),
                            pto_shape_text(predicate).text);
}

static bool decode_by_registers(PTOBundle *bundle, const PTOConfig *config,
                                PTOFault *fault)
{
    bundle->scalar_count += pto_truth_registers(bundle->type) - 1;
    return true;
}

static bool check_by_registers(PTORun *run)
{
    return check_values_from(run, 0) && pto_check_truth_registers(run);
}

/* Set @bits choose source @first, clear ones the next or the last scalar. */
static void choose(PTORun *run, unsigned first, const void *bits,
                   unsigned stride)
{
    const PTOBundle *bundle = run->bundle;
    PTOKernelArgs args = pto_result_args(run, first);
    uint64_t element;

    args.c = bits;
    args.c_stride = stride;
    if (bundle->op == PTO_OP_TSEL) {
        args.b = run->src[first + 1]->data;
        args.b_stride = run->src[first + 1]->shape.columns;
    } else {
        pto_args_scalar(&args, &element, run->scalar[bundle->scalar_count - 1]);
    }
    pto_kernel_run(pto_row_kernel(run), &args);
}

static void run_by_tile(PTORun *run)
{
    const PTOTile *predicate = run->src[0];

    if (predicate->shape.predicate_cell) {
        choose(run, 1, pto_truths_as_bits(run, predicate->data,
                                          predicate->shape.columns),
               run->shape.valid_columns);
    } else {
        choose(run, 1, predicate->data, predicate->shape.columns);
    }
}

static void run_by_registers(PTORun *run)
{
    unsigned columns = run->shape.valid_columns;
    const uint8_t *truths = pto_truths_of_registers(run, run->scalar);

    choose(run, 0, pto_truths_as_bits(run, truths, columns), columns);
}

#define ROW(name)                                                         \
    .op = PTO_OP_##name, .types = PTO_TYPES_ARITHMETIC, .results = 1,     \
    .variant = PTO_K_SELECT, .attributes = PTO_ATTR_PAD
#define SELECT(name, tiles, more, each)                                       \
    PTO_ROW(ROW(name), PTO_UNTIL_0_58_3, .sources = 1 + (tiles),              \
            .scalars = 2 - (tiles), .flags = more, .every_source = each,      \
            .source = { PTO_SRC_PREDICATE, PTO_SRC_LIKE_RESULT,               \
                        PTO_SRC_LIKE_RESULT },                                \
            .check_shapes = check_packed, .run = run_by_tile)                 \
    PTO_ROW(ROW(name), PTO_SINCE_0_59_1, .sources = 1 + (tiles),              \
            .scalars = 2 - (tiles),                                           \
            .flags = PTO_OWN_RESULT | PTO_MASKABLE | (more),                  \
            .every_source = PTO_SRC_OR_MATRIX,                                \
            .source = { PTO_SRC_OR_PREDICATE },                               \
            .check_shapes = check_by_tile, .run = run_by_tile)                \
    PTO_ROW(ROW(name), PTO_SINCE_0_59_1, .form = PTO_FORM_REGISTER,           \
            .sources = tiles, .scalars = 3 - (tiles),                         \
            .flags = PTO_OWN_RESULT | PTO_MASKABLE,                           \
            .every_source = PTO_SRC_OR_MATRIX, .decode = decode_by_registers, \
            .check_shapes = check_by_registers, .run = run_by_registers)

const PTOSchema pto_select_schemas[] = {
    SELECT(TSEL, 2, PTO_NO_IOR, 0)
    SELECT(TSELS, 1, 0, PTO_SRC_ENCODINGS)
    { }
};
