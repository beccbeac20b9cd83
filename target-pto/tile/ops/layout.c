/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Operations that move rectangles of elements.  A source may have any layout
 * but a matrix one, and the result has the one that B.DATR converts to.
 */
#include "qemu/osdep.h"
#include "ops.h"

#define TYPES_MOVED (PTO_TYPES_ALL & ~PTO_TYPE(HIF4X2))
#define TYPES_PADDED (PTO_TYPES_ALL & ~(PTO_TYPES_4_BIT | PTO_TYPES_64_BIT))

static void place_source(PTORun *run, unsigned n, unsigned row, unsigned column)
{
    pto_tile_copy(&run->dst[0], row, column, run->src[n],
                  pto_valid_rect(&run->src[n]->shape));
}

static bool check_transpose(PTORun *run)
{
    const PTOShape *source = &run->src[0]->shape, *result = &run->dst[0].shape;

    return (result->valid_rows == source->valid_columns &&
            result->valid_columns == source->valid_rows) ||
           pto_refuse_shapes(run, PTO_RULE_TRANSPOSED, 0, "the result", result);
}

static PTOCall transpose(const PTORun *run)
{
    return (PTOCall) { pto_row_kernel(run), pto_source_args(run) };
}

static bool check_concat(PTORun *run)
{
    const PTOShape *left = &run->src[0]->shape, *right = &run->src[1]->shape;

    return (left->valid_rows == run->shape.valid_rows &&
            right->valid_rows == run->shape.valid_rows &&
            left->valid_columns + right->valid_columns ==
                run->shape.valid_columns) ||
           pto_refuse_operands(run, PTO_RULE_SIDE_BY_SIDE);
}

static void run_concat(PTORun *run)
{
    place_source(run, 0, 0, 0);
    place_source(run, 1, 0, run->src[0]->shape.valid_columns);
}

/* E8 */
static unsigned row_offset(const PTORun *run)
{
    return (uint16_t)run->scalar[0];
}

static unsigned column_offset(const PTORun *run)
{
    return (uint16_t)run->scalar[1];
}

static PTORect extracted_rect(const PTORun *run)
{
    return (PTORect) { row_offset(run), column_offset(run),
                       run->shape.valid_rows, run->shape.valid_columns };
}

static bool check_extract(PTORun *run)
{
    const PTOShape *source = &run->src[0]->shape;
    PTORect rect = extracted_rect(run);

    return (rect.row + rect.rows <= source->valid_rows &&
            rect.column + rect.columns <= source->valid_columns) ||
           pto_refuse(&run->fault, PTO_RULE_REGION,
                      "it takes %ux%u from row %u, column %u, but %s is %s",
                      rect.rows, rect.columns, rect.row, rect.column,
                      pto_source_name(run, 0), pto_shape_text(source).text);
}

static void run_extract(PTORun *run)
{
    pto_tile_copy(&run->dst[0], 0, 0, run->src[0], extracted_rect(run));
}

static bool check_insert(PTORun *run)
{
    return pto_check_fits(run, 1, row_offset(run), column_offset(run));
}

static void run_insert(PTORun *run)
{
    run->dst[0].pad = run->src[0]->pad;
    place_source(run, 0, 0, 0);
    place_source(run, 1, row_offset(run), column_offset(run));
}

static bool check_fill_pad(PTORun *run)
{
    const PTOShape *source = &run->src[0]->shape, *result = &run->dst[0].shape;

    if (result->rows < source->rows || result->columns < source->columns) {
        return pto_refuse_shapes(run, PTO_RULE_GROWS, 0, "the result", result);
    }
    return pto_check_fits(run, 0, 0, 0);
}

static void run_fill_pad(PTORun *run)
{
    pto_fill(run, pto_valid_rect(&run->shape), run->scalar[0]);
    place_source(run, 0, 0, 0);
}

static bool check_image_to_columns(PTORun *run)
{
    return pto_refuse(&run->fault, PTO_RULE_UNREACHABLE,
                      "%s has no feature-map descriptor",
                      pto_source_name(run, 0));
}

#define ROW(name, type_set)                                               \
    .op = PTO_OP_##name, .types = type_set, .results = 1,                 \
    .attributes = PTO_ATTR_LAYOUT, .flags = PTO_ANY_GROUPING,             \
    .dimensions = PTO_DIMS_INHERIT, .every_source = PTO_SRC_TYPE
#define MOVE(name, type_set, step) \
    ROW(name, type_set), .check = check_##step, .run = run_##step

const PTOSchema pto_layout_schemas[] = {
    { ROW(TTRANS, TYPES_MOVED), .sources = 1, .variant = PTO_K_TRANSPOSE,
      .check_shapes = check_transpose, PTO_CALLS(transpose) },
    { MOVE(TCONCAT, TYPES_MOVED, concat), .sources = 2 },
    { MOVE(TEXTRACT, TYPES_MOVED, extract), .sources = 1, .scalars = 2 },
    { MOVE(TINSERT, TYPES_MOVED, insert), .sources = 2, .scalars = 2,
      .source = { PTO_SRC_LIKE_RESULT } },
    { MOVE(TFILLPAD, TYPES_PADDED, fill_pad), .sources = 1, .scalars = 1 },
    { .op = PTO_OP_TIMG2COL, .types = TYPES_PADDED, .sources = 1, .results = 1,
      .flags = PTO_ANY_GROUPING, .dimensions = PTO_DIMS_INHERIT,
      .check = check_image_to_columns },
    { }
};
