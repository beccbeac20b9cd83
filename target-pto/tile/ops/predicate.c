/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Comparisons, which make a predicate, and selections, which follow one
 */
#include "qemu/osdep.h"
#include "ops.h"

static bool check_compare(PTORun *run)
{
    return pto_check_scalar_encoding(run) &&
           pto_result_predicate(run, 0, &run->src[0]->shape);
}

/* The right operand is source @n, or the scalar where the row takes one. */
static void set_right_operand(const PTORun *run, PTOKernelArgs *args,
                              unsigned n, uint64_t *element)
{
    if (run->bundle->scalar_count) {
        pto_args_scalar(args, element, run->scalar[0]);
    } else {
        args->b = run->src[n]->data;
    }
}

static void run_compare(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    PTOKernelOp relation = PTO_K_EQ + bundle->header.data.cmode;
    PTOKernelArgs args = pto_result_args(run);
    uint64_t element;

    args.a = run->src[0]->data;
    set_right_operand(run, &args, 1, &element);
    pto_run_raising(run, pto_kernel(run->config->kernels, relation,
                                    bundle->type), &args);
}

static bool check_select(PTORun *run)
{
    return pto_same_geometry(&run->src[0]->shape, &run->src[1]->shape) ||
           pto_refuse_shapes(run, PTO_RULE_EXTENT, 0, pto_source_name(run, 1),
                             &run->src[1]->shape);
}

static void run_select(PTORun *run)
{
    PTOKernelArgs args = pto_result_args(run);
    uint64_t element;

    args.c = run->src[0]->data;
    args.a = run->src[1]->data;
    set_right_operand(run, &args, 2, &element);
    pto_kernel_run(pto_row_kernel(run), &args);
}

#define COMPARE(name)                                                     \
    .op = PTO_OP_##name, .types = PTO_TYPES_ARITHMETIC, .results = 1,     \
    .attributes = PTO_ATTR_PAD | PTO_ATTR_COMPARE,                        \
    .every_source = PTO_SRC_ENCODINGS,                                    \
    .source = { PTO_SRC_AS_HEADER, PTO_SRC_LIKE_FIRST },                  \
    .check = check_compare, .run = run_compare
#define SELECT(name)                                                      \
    .op = PTO_OP_##name, .types = PTO_TYPES_ARITHMETIC, .results = 1,     \
    .variant = PTO_K_SELECT, .attributes = PTO_ATTR_PAD,                  \
    .source = { PTO_SRC_PREDICATE, PTO_SRC_LIKE_RESULT,                   \
                PTO_SRC_LIKE_RESULT },                                    \
    .check = check_select, .run = run_select

const PTOSchema pto_predicate_schemas[] = {
    { COMPARE(TCMP), .sources = 2, .flags = PTO_OWN_RESULT | PTO_NO_IOR },
    { COMPARE(TCMPS), .sources = 1, .scalars = 1, .flags = PTO_OWN_RESULT },
    { SELECT(TSEL), .sources = 3, .flags = PTO_NO_IOR },
    { SELECT(TSELS), .sources = 2, .scalars = 1,
      .every_source = PTO_SRC_ENCODINGS },
    { }
};
