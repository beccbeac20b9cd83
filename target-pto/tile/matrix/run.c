/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The matrix and matrix-vector operations: their table, and what they compute
 */
#include "qemu/osdep.h"
#include "operands.h"

static PTOFactor factor(const PTOTile *tile, const PTOTile *scales,
                        bool transposed)
{
    return (PTOFactor) {
        .data = tile->data,
        .stride = tile->shape.columns,
        .type = tile->shape.type,
        .transposed = transposed,
        .scales = scales ? scales->data : NULL,
        .scale_stride = scales ? scales->shape.columns : 0,
    };
}

static void multiply(const PTORun *run, PTORoles roles, uint32_t *sums,
                     size_t stride)
{
    const PTOFixedPointAttributes *fp = &run->bundle->header.fixed_point;
    const PTOKernels *kernels = run->config->kernels;
    const PTOTile *c = pto_role_tile(run, roles, PTO_ROLE_C);
    const PTOTile *bias = pto_role_tile(run, roles, PTO_ROLE_BIAS);
    PTOMatrixSize size = pto_matrix_size(run);

    pto_matrix_multiply(kernels, &(PTOProduct) {
        .m = size.m, .n = size.n, .k = size.k,
        .left = factor(pto_role_tile(run, roles, PTO_ROLE_A),
                       pto_role_tile(run, roles, PTO_ROLE_A_SCALES),
                       fp->trans_a),
        .right = factor(pto_role_tile(run, roles, PTO_ROLE_B),
                        pto_role_tile(run, roles, PTO_ROLE_B_SCALES),
                        fp->trans_b),
        .start = c ? c->data : NULL,
        .start_stride = c ? c->shape.columns : 0,
        .sums = sums,
        .sum_stride = stride,
    });
    if (bias) {
        pto_kernel_run(pto_kernel(kernels, PTO_K_ADD, bias->shape.type),
                       &(PTOKernelArgs) {
            .dst = sums, .dst_stride = stride,
            .a = sums, .a_stride = stride,
            .b = bias->data,
            .rows = size.m, .columns = size.n,
        });
    }
}

static unsigned find_maxima(const PTORun *run, const PTOSums *sums,
                            unsigned group, const PTOTile *seed,
                            const PTOTile *result)
{
    return pto_matrix_maxima(run->config->kernels, &(PTOMaxima) {
        .group = group,
        .absolute = run->bundle->header.fixed_point.max_abs,
        .seed = seed ? seed->data : NULL,
        .seed_stride = seed ? seed->shape.columns : 0,
        .dst = result->data,
        .dst_stride = result->shape.columns,
    }, sums);
}

static unsigned post_process(const PTORun *run, PTORoles roles,
                             const PTOSums *sums)
{
    const PTOHeader *header = &run->bundle->header;
    const PTOFixedPointAttributes *fp = &header->fixed_point;
    const PTOTile *quant = pto_role_tile(run, roles, PTO_ROLE_QUANT);
    const PTOTile *slopes = pto_role_tile(run, roles, PTO_ROLE_SLOPES);

    return pto_post_process(run->config->kernels, &(PTOPostProcess) {
        .mode = fp->pre_quant,
        .relu = fp->relu,
        .quant = quant ? quant->data : &run->scalar[0],
        .slopes = slopes ? slopes->data
                         : &run->scalar[pto_quant_in_register(fp)],
        .rmode = header->data.rmode,
        .saturate = header->data.sat,
    }, sums, run->dst[0].data, run->dst[0].shape.columns);
}

static void run_matrix(PTORun *run)
{
    const PTOFixedPointAttributes *fp = &run->bundle->header.fixed_point;
    PTORoles roles = pto_matrix_roles(run->bundle);
    const PTOShape *shape = &run->dst[0].shape;
    bool processed = fp->pre_quant || fp->relu;
    uint32_t *data = processed ? pto_scratch(run, shape->valid_rows *
                                             shape->columns * sizeof(*data))
                               : run->dst[0].data;
    PTOSums sums = {
        .data = data,
        .stride = shape->columns,
        .rows = shape->valid_rows,
        .columns = shape->valid_columns,
        .type = pto_sum_type(run->bundle->type),
    };
    unsigned flags = 0;

    multiply(run, roles, data, sums.stride);
    if (fp->row_max) {
        flags |= find_maxima(run, &sums, sums.columns,
                             pto_role_tile(run, roles, PTO_ROLE_ROW_MAX),
                             &run->dst[1]);
    }
    if (fp->group_max) {
        flags |= find_maxima(run, &sums, pto_group_columns(fp), NULL,
                             &run->dst[1 + fp->row_max]);
    }
    if (processed) {
        flags |= post_process(run, roles, &sums);
    }
    pto_run_set_flags(run, flags);
}

#define TYPES_MX (PTO_TYPES_MX_SCALED | PTO_TYPE(FP16) | PTO_TYPE(BF16))
#define TYPES_PLAIN                                                   \
    (PTO_TYPES_ALL & ~(PTO_TYPES_64_BIT | PTO_TYPE(S32) |             \
                       PTO_TYPE(U32) | PTO_TYPE(E8M0) | PTO_TYPE(HIF4X2)))

#define ROW(name, where, features)                                        \
    {                                                                     \
        .op = PTO_OP_##name, .form = PTO_FORM_##where,                    \
        .variant = (features),                                            \
        .types = (features) & PTO_MATRIX_MX ? TYPES_MX : TYPES_PLAIN,     \
        .attributes = PTO_ATTR_TYPE | PTO_ATTR_ROUND | PTO_ATTR_SATURATE, \
        .flags = PTO_OWN_OPERANDS | PTO_OWN_RESULT,                       \
        .dimensions = PTO_DIMS_OWN, .every_source = PTO_SRC_OR_MATRIX,    \
        .decode = pto_matrix_decode, .check = pto_matrix_check,           \
        .run = run_matrix,                                                \
    }

#define BIAS PTO_MATRIX_BIAS
#define ACC PTO_MATRIX_ACC
#define MX PTO_MATRIX_MX
#define VECTOR PTO_MATRIX_VECTOR

const PTOSchema pto_matrix_schemas[] = {
    ROW(TMATMUL,         LOCAL,  0),
    ROW(TMATMUL,         SHARED, 0),
    ROW(TMATMUL_BIAS,    LOCAL,  BIAS),
    ROW(TMATMUL_BIAS,    SHARED, BIAS),
    ROW(TMATMUL_ACC,     LOCAL,  ACC),
    ROW(TMATMUL_ACC,     SHARED, ACC),
    ROW(TMATMUL_MX,      LOCAL,  MX),
    ROW(TMATMUL_MX,      SHARED, MX),
    ROW(TMATMUL_MX_BIAS, LOCAL,  MX | BIAS),
    ROW(TMATMUL_MX_BIAS, SHARED, MX | BIAS),
    ROW(TMATMUL_MX_ACC,  LOCAL,  MX | ACC),
    ROW(TMATMUL_MX_ACC,  SHARED, MX | ACC),
    ROW(TGEMV,           LOCAL,  VECTOR),
    ROW(TGEMV_BIAS,      LOCAL,  VECTOR | BIAS),
    ROW(TGEMV_ACC,       LOCAL,  VECTOR | ACC),
    ROW(TGEMV_MX,        LOCAL,  VECTOR | MX),
    ROW(TGEMV_MX_BIAS,   LOCAL,  VECTOR | MX | BIAS),
    ROW(TGEMV_MX_ACC,    LOCAL,  VECTOR | MX | ACC),
    { }
};
