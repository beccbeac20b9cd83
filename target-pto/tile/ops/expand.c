/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Expansions: the last source has one element for each row (TROWEXPAND*) or
 * each column (TCOLEXPAND*), which stands for all of it
 */
#include "qemu/osdep.h"
#include "ops.h"

static unsigned last_source(const PTORun *run)
{
    return run->bundle->schema->sources - 1;
}

/* RMode, where it may be set, picks a column by its offset in bytes. */
static PTOOperand one_for_each_row(const PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    unsigned offset = bundle->header.data.rmode;

    return (PTOOperand) { last_source(run), {
        .column = offset ? offset * 8 / pto_type_bits(bundle->type) : 0,
        .rows = run->shape.valid_rows,
        .columns = 1,
    } };
}

static PTOOperand one_for_each_column(const PTORun *run)
{
    return (PTOOperand) { last_source(run), {
        .rows = 1,
        .columns = run->shape.valid_columns,
    } };
}

/* In 0.58.3 the last source has those elements and no others. */
static bool check_exact(PTORun *run, unsigned rows, unsigned columns,
                        unsigned physical_columns)
{
    unsigned n = last_source(run);
    const PTOShape *shape = &run->src[n]->shape;

    if (shape->valid_rows != rows || shape->valid_columns != columns ||
        shape->columns != physical_columns) {
        return pto_refuse(&run->fault, PTO_RULE_BROADCAST,
                          "%s is %s but must be %ux%u with %u physical columns",
                          pto_source_name(run, n), pto_shape_text(shape).text,
                          rows, columns, physical_columns);
    }
    return !n || pto_check_same_extent(run, 0);
}

static bool exactly_rows(PTORun *run)
{
    return check_exact(run, run->shape.valid_rows, 1, 1);
}

static bool exactly_columns(PTORun *run)
{
    return check_exact(run, 1, run->shape.valid_columns, run->shape.columns);
}

static bool check_viewed(PTORun *run, bool fits)
{
    unsigned n = last_source(run);

    return pto_check_numbers(run, n) && pto_check_width(run, n) &&
           pto_check_layout(run, n) && (!n || pto_check_operand(run, 0)) &&
           (fits || pto_refuse_shapes(run, PTO_RULE_BROADCAST, n, "the result",
                                      &run->dst[0].shape));
}

static bool check_offset(PTORun *run)
{
    const PTOShape *shape = &run->src[last_source(run)]->shape;
    unsigned offset = run->bundle->header.data.rmode;
    unsigned bytes = pto_type_bits(run->bundle->type) / 8;
    unsigned limit = shape->layout == PTO_LAYOUT_ND
                         ? 1 : pto_cell_row_bytes(shape->layout);

    return (offset < limit && offset % bytes == 0 &&
            offset / bytes < shape->valid_columns) ||
           pto_refuse(&run->fault, PTO_RULE_BROADCAST_OFFSET,
                      "RMode is %u, and %s is %s", offset,
                      pto_source_name(run, last_source(run)),
                      pto_shape_text(shape).text);
}

static bool at_least_rows(PTORun *run)
{
    return check_viewed(run, run->src[last_source(run)]->shape.valid_rows ==
                             run->shape.valid_rows) && check_offset(run);
}

static bool at_least_columns(PTORun *run)
{
    return check_viewed(run, run->src[last_source(run)]->shape.valid_columns ==
                             run->shape.valid_columns);
}

/* A plain copy takes any bits. */
static bool check_values(PTORun *run, PTOOperand operand)
{
    PTOKernelOp kernel = run->bundle->schema->variant;

    if (pto_has_reserved_bits(run->bundle->type) && operand.source) {
        return pto_check_encodings(run, pto_whole_operand(run, 0)) &&
               pto_check_encodings(run, operand);
    }
    return kernel != PTO_K_DIV || pto_check_divisors(run, operand);
}

static bool check_rows(PTORun *run)
{
    return check_values(run, one_for_each_row(run));
}

static bool check_columns(PTORun *run)
{
    return check_values(run, one_for_each_column(run));
}

static PTOCall call_columns(const PTORun *run)
{
    return pto_raising_call(pto_widening_kernel(run), pto_result_args(run, 0));
}

static PTOCall call_rows(const PTORun *run)
{
    PTOCall call = call_columns(run);

    call.args.b_stride = run->src[last_source(run)]->shape.columns;
    call.args.b_is_scalar = true;
    call.b_offset = run->bundle->header.data.rmode;
    return call;
}

#define ATTRIBUTES_rows (PTO_ATTR_CELLS | PTO_ATTR_ROUND)
#define ATTRIBUTES_columns PTO_ATTR_CELLS

#define ROW(name, kernel, axis, count, type_set)                          \
    .op = PTO_OP_##name, .variant = PTO_K_##kernel, .sources = count,     \
    .results = 1, .types = PTO_TYPES_##type_set,                          \
    .decode = pto_decode_widening, .check = check_##axis, PTO_CALLS(call_##axis)
#define EXPAND(name, kernel, axis, count, type_set, more)                 \
    PTO_ROW(ROW(name, kernel, axis, count, type_set), PTO_UNTIL_0_58_3,   \
            .attributes = PTO_ATTR_PAD | (more), .flags = PTO_NO_IOR,     \
            .every_source = PTO_SRC_TYPE | PTO_SRC_ROW_MAJOR |            \
                            PTO_SRC_ENCODINGS,                            \
            .check_shapes = exactly_##axis)                               \
    PTO_ROW(ROW(name, kernel, axis, count, type_set), PTO_SINCE_0_59_1,   \
            .attributes = PTO_ATTR_PAD | ATTRIBUTES_##axis | (more),      \
            .flags = PTO_NO_IOR | PTO_MASKABLE, .check_shapes = at_least_##axis)
#define COPY(name, axis) EXPAND(name, BROADCAST, axis, 1, ARITHMETIC, 0)
#define COMBINE(name, kernel, axis) EXPAND(name, kernel, axis, 2, ARITHMETIC, 0)
#define EXPDIF(name, axis) EXPAND(name, EXPDIF, axis, 2, EXPDIF, PTO_ATTR_TYPE)

const PTOSchema pto_expand_schemas[] = {
    COPY(TROWEXPAND, rows)
    COMBINE(TROWEXPANDADD, ADD, rows)
    COMBINE(TROWEXPANDSUB, SUB, rows)
    COMBINE(TROWEXPANDMUL, MUL, rows)
    COMBINE(TROWEXPANDDIV, DIV, rows)
    COMBINE(TROWEXPANDMAX, MAX, rows)
    COMBINE(TROWEXPANDMIN, MIN, rows)
    EXPDIF(TROWEXPANDEXPDIF, rows)
    COPY(TCOLEXPAND, columns)
    COMBINE(TCOLEXPANDADD, ADD, columns)
    COMBINE(TCOLEXPANDSUB, SUB, columns)
    COMBINE(TCOLEXPANDMUL, MUL, columns)
    COMBINE(TCOLEXPANDDIV, DIV, columns)
    COMBINE(TCOLEXPANDMAX, MAX, columns)
    COMBINE(TCOLEXPANDMIN, MIN, columns)
    EXPDIF(TCOLEXPANDEXPDIF, columns)
    { }
};
