/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reductions of each row, or each column, to one element
 */
#include "qemu/osdep.h"
#include "ops.h"

static bool check_reduce(PTORun *run)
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

static void run_reduce(PTORun *run)
{
    PTOKernelArgs args = pto_source_args(run);

    pto_run_raising(run, pto_row_kernel(run), &args);
}

#define REDUCE(axis, name, type_set)                                      \
    .op = PTO_OP_T##axis##name, .variant = PTO_K_##axis##_##name,         \
    .types = PTO_TYPES_##type_set, .attributes = PTO_ATTR_PAD,            \
    .flags = PTO_NO_IOR | PTO_OWN_RESULT, .sources = 1, .results = 1,     \
    .source = { PTO_SRC_AS_HEADER | PTO_SRC_ENCODINGS },                  \
    .check = check_reduce, .run = run_reduce

const PTOSchema pto_reduce_schemas[] = {
    { REDUCE(ROW, SUM, ARITHMETIC) },
    { REDUCE(ROW, PROD, ARITHMETIC) },
    { REDUCE(ROW, MAX, ARITHMETIC) },
    { REDUCE(ROW, MIN, ARITHMETIC) },
    { REDUCE(ROW, ARGMAX, COMMON) },
    { REDUCE(ROW, ARGMIN, COMMON) },
    { REDUCE(COL, SUM, ARITHMETIC) },
    { REDUCE(COL, PROD, ARITHMETIC) },
    { REDUCE(COL, MAX, ARITHMETIC) },
    { REDUCE(COL, MIN, ARITHMETIC) },
    { REDUCE(COL, ARGMAX, COMMON) },
    { REDUCE(COL, ARGMIN, COMMON) },
    { }
};
