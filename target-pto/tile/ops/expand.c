/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Expansions: the last source has one element for each row (TROWEXPAND*) or
 * each column (TCOLEXPAND*), which stands for all of it
 */
#include "qemu/osdep.h"
#include "ops.h"

#define TYPES_EXPDIF (PTO_TYPE(FP32) | PTO_TYPE(FP16) | PTO_TYPE(BF16))

static unsigned last_source(const PTORun *run)
{
    return run->bundle->source_count - 1;
}

static bool check_expand(PTORun *run, unsigned rows, unsigned columns,
                         unsigned physical_columns)
{
    PTOKernelOp kernel = run->bundle->schema->variant;
    unsigned n = last_source(run);
    const PTOShape *shape = &run->src[n]->shape;

    if (shape->valid_rows != rows || shape->valid_columns != columns ||
        shape->columns != physical_columns) {
        return pto_refuse(&run->fault, PTO_RULE_BROADCAST,
                          "%s is %s but must be %ux%u with %u physical columns",
                          pto_source_name(run, n), pto_shape_text(shape).text,
                          rows, columns, physical_columns);
    }
    return (!n || pto_check_same_extent(run, 0)) &&
           (kernel != PTO_K_DIV || pto_check_divisors(run, n));
}

static bool check_rows(PTORun *run)
{
    return check_expand(run, run->shape.valid_rows, 1, 1);
}

static bool check_columns(PTORun *run)
{
    return check_expand(run, 1, run->shape.valid_columns, run->shape.columns);
}

static bool decode_expdif(PTOBundle *bundle, const PTOConfig *config,
                          PTOFault *fault)
{
    return bundle->second_type == bundle->type ||
           bundle->second_type == PTO_FP32 ||
           pto_refuse_type_pair(bundle, fault);
}

static void expand(PTORun *run, bool by_row)
{
    const PTOBundle *bundle = run->bundle;
    PTOKernelOp kernel = bundle->second_type == bundle->type
                             ? bundle->schema->variant : PTO_K_EXPDIF_FP32;
    PTOKernelArgs args = pto_result_args(run);

    args.a = run->src[0]->data;
    args.b = run->src[last_source(run)]->data;
    args.b_is_scalar = by_row;
    args.b_stride = by_row ? 1 : 0;
    pto_run_raising(run, pto_kernel(run->config->kernels, kernel, bundle->type),
                    &args);
}

static void run_rows(PTORun *run)
{
    expand(run, true);
}

static void run_columns(PTORun *run)
{
    expand(run, false);
}

#define EXPAND(name, kernel, axis)                                        \
    .op = PTO_OP_##name, .variant = PTO_K_##kernel, .results = 1,         \
    .flags = PTO_NO_IOR, .check = check_##axis, .run = run_##axis,        \
    .every_source = PTO_SRC_TYPE | PTO_SRC_ROW_MAJOR | PTO_SRC_ENCODINGS
#define COPY(name, axis)                                                  \
    EXPAND(name, BROADCAST, axis), .sources = 1,                          \
    .types = PTO_TYPES_ARITHMETIC, .attributes = PTO_ATTR_PAD
#define COMBINE(name, kernel, axis)                                       \
    EXPAND(name, kernel, axis), .sources = 2,                             \
    .types = PTO_TYPES_ARITHMETIC, .attributes = PTO_ATTR_PAD
#define EXPDIF(name, axis)                                                \
    EXPAND(name, EXPDIF, axis), .sources = 2, .types = TYPES_EXPDIF,      \
    .attributes = PTO_ATTR_PAD | PTO_ATTR_TYPE, .decode = decode_expdif

const PTOSchema pto_expand_schemas[] = {
    { COPY(TROWEXPAND, rows) },
    { COMBINE(TROWEXPANDADD, ADD, rows) },
    { COMBINE(TROWEXPANDSUB, SUB, rows) },
    { COMBINE(TROWEXPANDMUL, MUL, rows) },
    { COMBINE(TROWEXPANDDIV, DIV, rows) },
    { COMBINE(TROWEXPANDMAX, MAX, rows) },
    { COMBINE(TROWEXPANDMIN, MIN, rows) },
    { EXPDIF(TROWEXPANDEXPDIF, rows) },
    { COPY(TCOLEXPAND, columns) },
    { COMBINE(TCOLEXPANDADD, ADD, columns) },
    { COMBINE(TCOLEXPANDSUB, SUB, columns) },
    { COMBINE(TCOLEXPANDMUL, MUL, columns) },
    { COMBINE(TCOLEXPANDDIV, DIV, columns) },
    { COMBINE(TCOLEXPANDMAX, MAX, columns) },
    { COMBINE(TCOLEXPANDMIN, MIN, columns) },
    { EXPDIF(TCOLEXPANDEXPDIF, columns) },
    { }
};
