/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reductions of each row, or each column, to one element
 */
#include "qemu/osdep.h"
#include "ops.h"

static bool describe_result(PTORun *run)
{
    PTOKernelOp kernel = run->bundle->schema->variant;
    PTOShape shape = run->shape;

    if (kernel < PTO_K_COL_SUM) {
        shape.columns = shape.valid_columns = 1;
    } else {
        shape.valid_rows = 1;
    }
    if (kernel == PTO_K_ROW_ARGMIN || kernel == PTO_K_ROW_ARGMAX ||
        kernel == PTO_K_COL_ARGMIN || kernel == PTO_K_COL_ARGMAX) {
        shape.type = PTO_U32;
    }
    return pto_result(run, 0, shape);
}

static bool check_viewed(PTORun *run)
{
    return pto_check_operand(run, 0) && describe_result(run);
}

static PTOCall reduce(const PTORun *run)
{
    return pto_raising_call(pto_row_kernel(run), pto_source_args(run));
}

#define ROW(axis, name)                                                   \
    .op = PTO_OP_T##axis##name, .variant = PTO_K_##axis##_##name,         \
    .flags = PTO_NO_IOR | PTO_OWN_RESULT, .sources = 1, .results = 1,     \
    PTO_CALLS(reduce)

/* 0.59.1 takes 64 bits everywhere. */
#define REDUCE(axis, name, type_set)                                          \
    PTO_ROW(ROW(axis, name), PTO_UNTIL_0_58_3, .types = PTO_TYPES_##type_set, \
            .attributes = PTO_ATTR_PAD, .check_shapes = describe_result,      \
            .source = { PTO_SRC_AS_HEADER | PTO_SRC_ENCODINGS })              \
    PTO_ROW(ROW(axis, name), PTO_SINCE_0_59_1,                                \
            .types = PTO_TYPES_##type_set | PTO_TYPES_64_BIT,                 \
            .attributes = PTO_ATTR_PAD | PTO_ATTR_CELLS,                      \
            .check_shapes = check_viewed, .check = pto_check_all_encodings)

const PTOSchema pto_reduce_schemas[] = {
    REDUCE(ROW, SUM, ARITHMETIC)
    REDUCE(ROW, PROD, ARITHMETIC)
    REDUCE(ROW, MAX, ARITHMETIC)
    REDUCE(ROW, MIN, ARITHMETIC)
    REDUCE(ROW, ARGMAX, COMMON)
    REDUCE(ROW, ARGMIN, COMMON)
    REDUCE(COL, SUM, ARITHMETIC)
    REDUCE(COL, PROD, ARITHMETIC)
    REDUCE(COL, MAX, ARITHMETIC)
    REDUCE(COL, MIN, ARITHMETIC)
    REDUCE(COL, ARGMAX, COMMON)
    REDUCE(COL, ARGMIN, COMMON)
    { }
};
