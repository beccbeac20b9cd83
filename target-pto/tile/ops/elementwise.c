/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Operations on the like elements of tiles of one shape
 */
#include "qemu/osdep.h"
#include "tile/op.h"

static void run_binary(PTORun *run)
{
    const PTOShape *shape = &run->dst[0].shape;
    PTOKernelArgs args = {
        .dst = run->dst[0].data,
        .a = run->src[0]->data,
        .b = run->src[1]->data,
        .dst_stride = shape->columns,
        .a_stride = shape->columns,
        .b_stride = shape->columns,
        .rows = shape->valid_rows,
        .columns = shape->valid_columns,
    };

    pto_kernel_run(pto_kernel(run->config->kernels,
                              run->bundle->schema->variant, shape->type),
                   &args);
}

#define BINARY(name, kernel)                                              \
    .op = PTO_OP_##name, .variant = PTO_K_##kernel, .run = run_binary,    \
    .sources = 2, .results = 1, .attributes = PTO_ATTR_PAD,               \
    .source = { PTO_SRC_LIKE_RESULT, PTO_SRC_LIKE_FIRST }

const PTOSchema pto_elementwise_schemas[] = {
    { BINARY(TADD, ADD), .types = PTO_TYPES_ARITHMETIC },
    { BINARY(TSUB, SUB), .types = PTO_TYPES_ARITHMETIC },
    { }
};
