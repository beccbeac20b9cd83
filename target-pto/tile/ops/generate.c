/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Operations that make a tile from scalars alone: TEXPANDS, TCI, TTRI and
 * TGPR2T
 */
#include "qemu/osdep.h"
#include "ops.h"

#define TYPES_COUNTED \
    (PTO_TYPE(S32) | PTO_TYPE(U32) | PTO_TYPE(S16) | PTO_TYPE(U16))
#define MAX_DIAGONAL 65535

static void run_constant(PTORun *run)
{
    pto_fill(run, pto_valid_rect(&run->shape), run->scalar[0]);
}

static bool decode_sequence(PTOBundle *bundle, const PTOConfig *config,
                            PTOFault *fault)
{
    if (bundle->layout != PTO_LAYOUT_ND && !bundle->header.scalar_count) {
        return pto_refuse(fault, PTO_RULE_REGISTERS,
                          "in cells it needs a B.IOR");
    }
    return bundle->second_type == bundle->type ||
           pto_refuse_type_pair(bundle, fault);
}

/* In cells the second register has a step for each axis. */
static int32_t row_step(const PTORun *run)
{
    return run->scalar[1] >> 32;
}

static int32_t column_step(const PTORun *run)
{
    if (run->shape.layout == PTO_LAYOUT_ND) {
        return run->scalar[1] ? -1 : 1;
    }
    return run->scalar[1];
}

static bool check_sequence(PTORun *run)
{
    if (run->shape.layout != PTO_LAYOUT_ND) {
        return (row_step(run) + 1U <= 2 && column_step(run) + 1U <= 2) ||
               pto_refuse(&run->fault, PTO_RULE_SCALAR,
                          "the steps are %d a row and %d a column, not -1 to 1",
                          row_step(run), column_step(run));
    }
    if (run->shape.valid_rows != 1) {
        return pto_refuse(&run->fault, PTO_RULE_DIMENSIONS,
                          "it makes one row, but LB1 is %u",
                          run->shape.valid_rows);
    }
    return pto_check_switch(run, 1, "descending");
}

#define COUNT_IN(type, elements, count, first, step)                      \
    for (unsigned i = 0; i < (count); i++) {                              \
        ((type *)(elements))[i] = (type)(first) + i * (type)(step);       \
    }

static void run_sequence(PTORun *run)
{
    unsigned count = run->shape.valid_columns;
    int64_t step = column_step(run);

    for (int64_t row = 0; row < run->shape.valid_rows; row++) {
        uint64_t first = run->scalar[0] + row * row_step(run);
        void *elements = pto_tile_at(&run->dst[0], row, 0);

        switch (pto_type_bits(run->shape.type)) {
        case 16:
            COUNT_IN(uint16_t, elements, count, first, step)
            break;
        case 32:
            COUNT_IN(uint32_t, elements, count, first, step)
            break;
        default:
            COUNT_IN(uint64_t, elements, count, first, step)
        }
    }
}

static bool check_triangle(PTORun *run)
{
    int64_t diagonal = run->scalar[0];

    if (diagonal < -MAX_DIAGONAL || diagonal > MAX_DIAGONAL) {
        return pto_refuse(&run->fault, PTO_RULE_SCALAR,
                          "the diagonal is %" PRId64 ", not -%u to %u",
                          diagonal, MAX_DIAGONAL, MAX_DIAGONAL);
    }
    return pto_check_switch(run, 1, "upper");
}

static void run_triangle(PTORun *run)
{
    int columns = run->shape.valid_columns, diagonal = run->scalar[0];
    bool upper = run->scalar[1];
    unsigned exact = 0;
    uint64_t one = pto_convert(run->shape.type, PTO_U8, 1, PTO_ROUND_RNE, false,
                               &exact);

    /* The diagonal itself is ones in either triangle. */
    pto_fill(run, pto_valid_rect(&run->shape), upper ? one : 0);
    for (int row = 0; row < run->shape.valid_rows; row++) {
        int left = CLAMP(row + diagonal + !upper, 0, columns);

        pto_fill(run, (PTORect) { row, 0, 1, left }, upper ? 0 : one);
    }
}

/* TGPR2T makes one cell, whose dimensions tell its layout. */
static bool describe_cell(PTORun *run)
{
    PTOShape *shape = &run->shape;

    shape->layout = shape->valid_rows == 32 ? PTO_LAYOUT_M32 : PTO_LAYOUT_M16;
    if (shape->valid_rows != pto_cell_rows(shape->layout) ||
        shape->valid_columns != pto_cell_row_bytes(shape->layout) ||
        shape->columns != 1) {
        return pto_refuse(&run->fault, PTO_RULE_DIMENSIONS,
                          "it makes 32x4 or 16x8 with no LB2, but LB0 to LB2 "
                          "are %u, %u and %u", shape->valid_columns,
                          shape->valid_rows, shape->columns);
    }
    shape->columns = shape->valid_columns;
    return pto_result(run, 0, *shape);
}

static bool decode_truths(PTOBundle *bundle, const PTOConfig *config,
                          PTOFault *fault)
{
    const PTODataAttributes *data = &bundle->header.data;

    bundle->pad = data->pad;
    return (data->pad <= PTO_PAD_MAX && data->rmode < 4) ||
           pto_refuse(fault, PTO_RULE_ATTRIBUTE,
                      "PadValue is %u and RMode %u, but they end at 1 and 3",
                      data->pad, data->rmode);
}

/* Four registers have 8 or 16 truth values a row, which become its bits. */
static void run_truths(PTORun *run)
{
    const PTOShape *shape = &run->shape;
    unsigned bytes = shape->valid_columns / 4;

    pto_fill(run, pto_valid_rect(shape),
             pto_pad_value(run->bundle->pad, PTO_U8));
    for (unsigned row = 0; row < shape->valid_rows; row++) {
        unsigned value = 0;

        for (unsigned i = 0; i < 8 * bytes; i++) {
            unsigned bit = pto_truth_bit(shape->layout, row, i);

            value |= extract64(run->scalar[bit / 64], bit % 64, 1) << i;
        }
        stn_le_p(pto_tile_at(&run->dst[0], row,
                             run->bundle->header.data.rmode * bytes),
                 bytes, value);
    }
}

#define SEQUENCE                                                           \
    .op = PTO_OP_TCI, .results = 1, .scalars = 2, .check = check_sequence, \
    .run = run_sequence
#define TRIANGLE(more)                                                    \
    .op = PTO_OP_TTRI, .results = 1, .scalars = 2,                        \
    .types = TYPES_COUNTED | PTO_TYPE(FP32) | PTO_TYPE(FP16) | (more),    \
    .check = check_triangle, .run = run_triangle

const PTOSchema pto_generate_schemas[] = {
    { .op = PTO_OP_TEXPANDS, .types = PTO_TYPES_ARITHMETIC, .results = 1,
      .scalars = 1, .attributes = PTO_ATTR_PAD | PTO_ATTR_CELLS,
      .flags = PTO_MASKABLE, .run = run_constant },
    { SEQUENCE, PTO_UNTIL_0_58_3, .types = TYPES_COUNTED },
    { SEQUENCE, PTO_SINCE_0_59_1,
      .types = TYPES_COUNTED | PTO_TYPES_WIDE_INTEGER,
      .attributes = PTO_ATTR_TYPE | PTO_ATTR_CELLS, .flags = PTO_MASKABLE,
      .decode = decode_sequence },
    { TRIANGLE(0), PTO_UNTIL_0_58_3 },
    { TRIANGLE(PTO_TYPES_64_BIT), PTO_SINCE_0_59_1 },
    { .op = PTO_OP_TGPR2T, PTO_SINCE_0_59_1, .types = PTO_TYPE(U8),
      .attributes = PTO_ATTR_PAD | PTO_ATTR_ROUND, .dimensions = PTO_DIMS_OWN,
      .flags = PTO_NEEDS_IOR | PTO_OWN_RESULT | PTO_MASKABLE, .results = 1,
      .scalars = 4, .decode = decode_truths, .check_shapes = describe_cell,
      .run = run_truths },
    { }
};
