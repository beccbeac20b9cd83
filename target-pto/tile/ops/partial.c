/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Arithmetic on a tile and a smaller one.  Where only the larger has an
 * element, that is the result.
 */
#include "qemu/osdep.h"
#include "ops.h"

static bool decode_partial(PTOBundle *bundle, const PTOConfig *config,
                           PTOFault *fault)
{
    return !(bundle->header.seen & PTO_SEEN_DATR) ||
           pto_refuse(fault, PTO_RULE_ATTRIBUTE, "it takes no B.DATR");
}

static bool covers_result(const PTORun *run, unsigned n)
{
    return pto_same_valid_region(&run->src[n]->shape, &run->shape);
}

static bool check_partial(PTORun *run)
{
    /* Unlike in other operations that need LB0, LB2 does not default to it. */
    if (!(run->bundle->header.dimensions & BIT(2))) {
        run->shape.columns = run->src[0]->shape.columns;
    }
    return pto_result(run, 0, run->shape) &&
           pto_check_fits(run, 0, 0, 0) && pto_check_fits(run, 1, 0, 0) &&
           (covers_result(run, 0) || covers_result(run, 1) ||
            pto_refuse_operands(run, PTO_RULE_COVER));
}

static void run_partial(PTORun *run)
{
    bool first_is_larger = covers_result(run, 0);
    const PTOTile *larger = run->src[!first_is_larger];
    const PTOTile *smaller = run->src[first_is_larger];
    PTOKernelArgs args = pto_result_args(run, 0);

    if (!pto_same_valid_region(&smaller->shape, &larger->shape)) {
        pto_tile_copy(&run->dst[0], 0, 0, larger,
                      pto_valid_rect(&larger->shape));
    }
    args.b = run->src[1]->data;
    args.b_stride = run->src[1]->shape.columns;
    args.rows = smaller->shape.valid_rows;
    args.columns = smaller->shape.valid_columns;
    pto_run_raising(run, pto_row_kernel(run), &args);
}

#define PARTIAL(kernel)                                                   \
    .op = PTO_OP_TPART##kernel, .variant = PTO_K_##kernel,                \
    .types = PTO_TYPES_COMMON, .sources = 2, .results = 1,                \
    .flags = PTO_NO_IOR | PTO_ANY_GROUPING | PTO_OWN_RESULT,              \
    .every_source = PTO_SRC_TYPE | PTO_SRC_ROW_MAJOR,                     \
    .decode = decode_partial, .check = check_partial, .run = run_partial

const PTOSchema pto_partial_schemas[] = {
    { PARTIAL(ADD) },
    { PARTIAL(MUL) },
    { PARTIAL(MAX) },
    { PARTIAL(MIN) },
    { }
};
