/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The matrix and matrix-vector operations: their table, and what they compute
 */
#include "qemu/osdep.h"
#include "tile/state.h"
#include "operands.h"

/* A Shared A, and its scales, hold the rows of all PEs. */
static const void *from_row(const PTOTile *tile, bool transposed, unsigned row)
{
    return transposed ? pto_tile_at(tile, 0, row) : pto_tile_at(tile, row, 0);
}

/* The role after a factor's is that of its scales. */
static PTOFactor factor(const PTORun *run, PTORoles roles, PTORole role,
                        unsigned first)
{
    const PTOTile *tile = pto_role_tile(run, roles, role);
    const PTOTile *scales = pto_role_tile(run, roles, role + 1);
    bool transposed = pto_matrix_transposes(run, role);
    bool scales_transposed = pto_matrix_transposes(run, role + 1);

    return (PTOFactor) {
        .data = from_row(tile, transposed, first),
        .stride = tile->shape.columns,
        .type = tile->shape.type,
        .transposed = transposed,
        .scales = scales ? from_row(scales, scales_transposed, first) : NULL,
        .scale_stride = scales ? scales->shape.columns : 0,
        .scales_transposed = scales_transposed,
    };
}

static PTOSums sums_of(const PTOTile *tile)
{
    return (PTOSums) {
        .data = tile->data,
        .stride = tile->shape.columns,
        .rows = tile->shape.valid_rows,
        .columns = tile->shape.valid_columns,
        .type = tile->shape.type,
    };
}

static uint32_t *scratch_words(PTORun *run, const PTOShape *shape)
{
    return pto_scratch(run, shape->valid_rows * shape->columns *
                            sizeof(uint32_t));
}

/* C, after CScale. */
static const uint32_t *accumulator(PTORun *run, const PTOTile *c,
                                   const PTOTile *exponents)
{
    PTOSums sums = sums_of(c);
    uint32_t *scaled;

    if (!exponents) {
        return c->data;
    }
    scaled = scratch_words(run, &c->shape);
    pto_run_set_flags(run, pto_matrix_halve(run->config->kernels, &sums,
                                            exponents->data,
                                            exponents->shape.columns, scaled));
    return scaled;
}

static void multiply(PTORun *run, PTORoles roles, uint32_t *sums, size_t stride)
{
    const PTOKernels *kernels = run->config->kernels;
    const PTOTile *c = pto_role_tile(run, roles, PTO_ROLE_C);
    const PTOTile *exponents = pto_role_tile(run, roles, PTO_ROLE_C_SCALES);
    const PTOTile *bias = pto_role_tile(run, roles, PTO_ROLE_BIAS);
    PTOMatrixSize size = pto_matrix_size(run);

    pto_matrix_multiply(kernels, &(PTOProduct) {
        .m = size.m, .n = size.n, .k = size.k,
        .left = factor(run, roles, PTO_ROLE_A,
                       roles.shared & BIT(PTO_ROLE_A) ? size.first_row : 0),
        .right = factor(run, roles, PTO_ROLE_B, 0),
        .start = c ? accumulator(run, c, exponents) : NULL,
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

static unsigned convert(const PTORun *run, const PTOTile *to,
                        const PTOTile *from)
{
    return pto_kernel_run(pto_convert_kernel(run->config->kernels,
                                             to->shape.type, from->shape.type),
                          &(PTOKernelArgs) {
        .dst = to->data, .dst_stride = to->shape.columns,
        .a = from->data, .a_stride = from->shape.columns,
        .rows = from->shape.valid_rows, .columns = from->shape.valid_columns,
        .rounding = PTO_ROUND_RNE, .want_flags = true,
    });
}

/* Maxima are taken of words: a 16-bit tile gets an empty FP32 twin. */
static PTOTile in_words(PTORun *run, const PTOTile *tile)
{
    PTOTile words = *tile;

    if (pto_type_bits(tile->shape.type) != 32) {
        words.shape.type = PTO_FP32;
        words.data = scratch_words(run, &tile->shape);
    }
    return words;
}

static PTOTile widen(PTORun *run, const PTOTile *tile)
{
    PTOTile words = in_words(run, tile);

    if (words.data != tile->data) {
        pto_run_set_flags(run, convert(run, &words, tile));
    }
    return words;
}

static void find_maxima(PTORun *run, const PTOSums *sums, unsigned group,
                        const PTOTile *seed, const PTOTile *result)
{
    PTOTile seeds = seed ? widen(run, seed) : (PTOTile) { 0 };
    PTOTile words = in_words(run, result);
    unsigned flags = pto_matrix_maxima(run->config->kernels, &(PTOMaxima) {
        .group = group,
        .absolute = run->bundle->header.fixed_point.max_abs,
        .seed = seeds.data,
        .seed_stride = seeds.shape.columns,
        .dst = words.data,
        .dst_stride = words.shape.columns,
    }, sums);

    pto_run_set_flags(run, flags);
    if (words.data != result->data) {
        convert(run, result, &words);
    }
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

/* The sums stay in the host's cache, if this is the last use of C. */
static void accumulate_in_place(PTORun *run, const PTOTile *c)
{
    PTOTile *d = &run->dst[0];

    if (c && c->shape.columns == d->shape.columns &&
        pto_may_overwrite(run->bundle, c)) {
        pto_pool_drop(&run->file->pool, d->data);
        d->data = c->data;
        pto_pool_share(d->data);
    }
}

static void run_matrix(PTORun *run)
{
    const PTOFixedPointAttributes *fp = &run->bundle->header.fixed_point;
    PTORoles roles = pto_matrix_roles(run->bundle);
    bool processed = fp->pre_quant || fp->relu;
    PTOTile tile;
    PTOSums sums;

    if (!processed) {
        accumulate_in_place(run, pto_role_tile(run, roles, PTO_ROLE_C));
    }
    tile = run->dst[0];
    tile.shape.type = pto_sum_type(run->bundle->type);
    if (processed) {
        tile.data = scratch_words(run, &tile.shape);
    }
    sums = sums_of(&tile);
    multiply(run, roles, tile.data, sums.stride);
    if (processed) {
        pto_run_set_flags(run, post_process(run, roles, &sums));
    }
    if (run->bundle->result_count > 1 &&
        pto_matrix_rules(run->bundle)->maxima_of_result) {
        tile = widen(run, &run->dst[0]);
        sums = sums_of(&tile);
    }
    if (fp->row_max) {
        find_maxima(run, &sums, sums.columns,
                    pto_role_tile(run, roles, PTO_ROLE_ROW_MAX), &run->dst[1]);
    }
    if (fp->group_max) {
        find_maxima(run, &sums, pto_group_columns(fp), NULL,
                    &run->dst[1 + fp->row_max]);
    }
}

#define TYPES_MX (PTO_TYPES_MX_SCALED | PTO_TYPE(FP16) | PTO_TYPE(BF16))
#define TYPES_PLAIN                                                   \
    (PTO_TYPES_ALL & ~(PTO_TYPES_64_BIT | PTO_TYPE(S32) |             \
                       PTO_TYPE(U32) | PTO_TYPE(E8M0) | PTO_TYPE(HIF4X2)))

#define ROW_OF(name, where, features, those, mx_types, controls)             \
    {                                                                        \
        .op = PTO_OP_##name, .form = PTO_FORM_##where,                       \
        .releases = PTO_IN_##those, .variant = (features),                   \
        .types = (features) & PTO_MATRIX_MX ? (mx_types) : TYPES_PLAIN,      \
        .attributes = PTO_ATTR_TYPE | PTO_ATTR_ROUND | PTO_ATTR_SATURATE |   \
                      (controls),                                            \
        .flags = PTO_OWN_OPERANDS | PTO_OWN_RESULT | PTO_SHARED_RANGES,      \
        .dimensions = PTO_DIMS_OWN, .every_source = PTO_SRC_OR_MATRIX,       \
        .decode = pto_matrix_decode, .is_idle = pto_matrix_is_idle,          \
        .check_shapes = pto_matrix_check_shapes, .check = pto_matrix_check,  \
        .run = run_matrix,                                                   \
    }

/* The later release adds HiF4, and CCTRL in the place of PadValue. */
#define ROW(...)                                                             \
    ROW_OF(__VA_ARGS__, UNTIL_0_58_3, TYPES_MX & ~PTO_TYPE(HIF4X2), 0),      \
    ROW_OF(__VA_ARGS__, SINCE_0_59_1, TYPES_MX, PTO_ATTR_PAD),

#define BIAS PTO_MATRIX_BIAS
#define ACC PTO_MATRIX_ACC
#define MX PTO_MATRIX_MX
#define VECTOR PTO_MATRIX_VECTOR

const PTOSchema pto_matrix_schemas[] = {
    ROW(TMATMUL,         LOCAL,  0)
    ROW(TMATMUL,         SHARED, 0)
    ROW(TMATMUL_BIAS,    LOCAL,  BIAS)
    ROW(TMATMUL_BIAS,    SHARED, BIAS)
    ROW(TMATMUL_ACC,     LOCAL,  ACC)
    ROW(TMATMUL_ACC,     SHARED, ACC)
    ROW(TMATMUL_MX,      LOCAL,  MX)
    ROW(TMATMUL_MX,      SHARED, MX)
    ROW(TMATMUL_MX_BIAS, LOCAL,  MX | BIAS)
    ROW(TMATMUL_MX_BIAS, SHARED, MX | BIAS)
    ROW(TMATMUL_MX_ACC,  LOCAL,  MX | ACC)
    ROW(TMATMUL_MX_ACC,  SHARED, MX | ACC)
    ROW(TGEMV,           LOCAL,  VECTOR)
    ROW(TGEMV_BIAS,      LOCAL,  VECTOR | BIAS)
    ROW(TGEMV_ACC,       LOCAL,  VECTOR | ACC)
    ROW(TGEMV_MX,        LOCAL,  VECTOR | MX)
    ROW(TGEMV_MX_BIAS,   LOCAL,  VECTOR | MX | BIAS)
    ROW(TGEMV_MX_ACC,    LOCAL,  VECTOR | MX | ACC)
    { }
};
