/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The scales of a matrix product: those of its factors, and of its accumulator.
 */
#include "qemu/osdep.h"
#include "../internal.h"
#include "panel.h"

/* Above this E8M0 scale, an element of E5M2 may no longer fit FP32. */
#define GREATEST_SAFE_SCALE (127 + 112)

/* The terms that HiF4's finest exponent bit applies to. */
#define HIF4_QUAD 4

enum {
    FRACTION_BITS = 23,
    BIAS = 127,
    LEAST_EXPONENT = -149,
    FP32_NAN = 0x7fc00000,
    SCALE_NAN = 0xff, /* in E8M0 and in E6M2 */
    E6M2_BIAS = 48,
};

QEMU_BUILD_BUG_ON(PANEL_SCALED_DEPTH % PTO_MX_BLOCK ||
                  PANEL_SCALED_DEPTH > PANEL_COLUMNS);

static uint32_t power_of_two(int exponent)
{
    return exponent > -BIAS ? (uint32_t)(exponent + BIAS) << FRACTION_BITS
                            : 1U << (exponent - LEAST_EXPONENT);
}

/* An E6M2 number, a doubling for each eight terms, and one for each four. */
static uint32_t hif4_scale(uint32_t word, unsigned term)
{
    int exponent = extract32(word, 2, 6) - E6M2_BIAS +
                   extract32(word, 8 + term / 8, 1) +
                   extract32(word, 16 + term / HIF4_QUAD, 1);

    return (uint8_t)word == SCALE_NAN
           ? FP32_NAN
           : power_of_two(exponent) | (word & 3) << (FRACTION_BITS - 2);
}

/* Whether the scales of each line make a row. */
static bool scales_by_line(const PTOFactor *factor, bool is_left)
{
    return is_left != factor->scales_transposed;
}

static size_t scale_index(const PTOFactor *factor, bool is_left, size_t line,
                          size_t block)
{
    return scales_by_line(factor, is_left) ? line * factor->scale_stride + block
                                           : block * factor->scale_stride + line;
}

static uint32_t stored_scale(const PTOFactor *factor, bool is_left, size_t line,
                             size_t block)
{
    size_t index = scale_index(factor, is_left, line, block);

    return factor->type == PTO_HIF4X2 ? ldl_he_p(factor->scales + index * 4)
                                      : factor->scales[index];
}

uint32_t pto_factor_scale(const PTOFactor *factor, bool is_left, size_t line,
                          size_t k)
{
    uint32_t scale = stored_scale(factor, is_left, line,
                                  k / pto_scale_block(factor->type));

    if (factor->type == PTO_HIF4X2) {
        return hif4_scale(scale, k % PTO_HIF4_BLOCK);
    }
    return scale == SCALE_NAN ? FP32_NAN : power_of_two((int)scale - BIAS);
}

/* Small elements always fit, and so do all of HiF4. */
static bool fits_fp32(const PTOFactor *factor, bool is_left, size_t lines,
                      size_t depth)
{
    bool safe = true;

    if (!factor->scales || factor->type == PTO_HIF4X2) {
        return true;
    }
    for (size_t block = 0; block * PTO_MX_BLOCK < depth; block++) {
        for (size_t line = 0; line < lines; line++) {
            uint32_t scale = stored_scale(factor, is_left, line, block);

            safe &= scale <= GREATEST_SAFE_SCALE || scale == SCALE_NAN;
        }
    }
    return safe;
}

bool pto_scales_fit_fp32(const PTOProduct *p)
{
    return fits_fp32(&p->left, true, p->m, p->k) &&
           fits_fp32(&p->right, false, p->n, p->k);
}

static void apply_e8m0(const PTOKernels *kernels, PTOPiece piece, bool is_left,
                       uint32_t *buffer)
{
    PANEL_BUFFER(scales, PANEL_COLUMNS);
    const PTOFactor *factor = piece.factor;
    size_t first = is_left ? piece.column : piece.row;
    size_t depth = is_left ? piece.columns : piece.rows;
    size_t line = is_left ? piece.row : piece.column;
    size_t lines = is_left ? piece.rows : piece.columns;
    bool down = scales_by_line(factor, is_left);

    for (size_t k = 0; k < depth; k += PTO_MX_BLOCK) {
        size_t block = (first + k) / PTO_MX_BLOCK;
        size_t terms = MIN(PTO_MX_BLOCK, depth - k);
        uint32_t *elements = buffer + (is_left ? k : k * PANEL_COLUMNS);
        PTOKernelArgs decode = {
            .dst = scales,
            .dst_stride = 1,
            .a = factor->scales + scale_index(factor, is_left, line, block),
            .a_stride = factor->scale_stride,
            .rows = down ? lines : 1,
            .columns = down ? 1 : lines,
        };
        PTOKernelArgs multiply = {
            .dst = elements,
            .a = elements,
            .b = scales,
            .dst_stride = PANEL_COLUMNS,
            .a_stride = PANEL_COLUMNS,
            .b_stride = is_left,
            .b_is_scalar = is_left,
            .rows = is_left ? lines : terms,
            .columns = is_left ? terms : lines,
        };

        pto_kernel_run(pto_convert_kernel(kernels, PTO_FP32, PTO_E8M0),
                       &decode);
        pto_kernel_run(pto_kernel(kernels, PTO_K_MUL, PTO_FP32), &multiply);
    }
}

/* A piece is one block deep, so each line has one word. */
static void apply_hif4(const PTOKernels *kernels, PTOPiece piece, bool is_left,
                       uint32_t *buffer)
{
    PANEL_BUFFER(scales, PANEL_SCALED_DEPTH * PANEL_COLUMNS);
    size_t block = (is_left ? piece.column : piece.row) / PTO_HIF4_BLOCK;
    size_t first = is_left ? piece.row : piece.column;
    size_t lines = is_left ? piece.rows : piece.columns;
    size_t line_step = is_left ? PANEL_COLUMNS : 1;
    size_t term_step = is_left ? 1 : PANEL_COLUMNS;

    for (size_t line = 0; line < lines; line++) {
        uint32_t word = stored_scale(piece.factor, is_left, first + line, block);
        uint32_t *to = scales + line * line_step;

        for (unsigned k = 0; k < PTO_HIF4_BLOCK; k += HIF4_QUAD) {
            uint32_t scale = hif4_scale(word, k);

            for (unsigned term = k; term < k + HIF4_QUAD; term++) {
                to[term * term_step] = scale;
            }
        }
    }
    pto_kernel_run(pto_kernel(kernels, PTO_K_MUL, PTO_FP32), &(PTOKernelArgs) {
        .dst = buffer, .dst_stride = PANEL_COLUMNS,
        .a = buffer, .a_stride = PANEL_COLUMNS,
        .b = scales, .b_stride = PANEL_COLUMNS,
        .rows = piece.rows, .columns = piece.columns,
    });
}

void pto_apply_scales(const PTOKernels *kernels, PTOPiece piece, bool is_left,
                      uint32_t *buffer)
{
    if (piece.factor->type == PTO_HIF4X2) {
        apply_hif4(kernels, piece, is_left, buffer);
    } else {
        apply_e8m0(kernels, piece, is_left, buffer);
    }
}

/*
 * FP32 has no power below 2^-149, so such a row is divided twice.  Whatever the
 * first step has to round, the second makes zero.
 */
unsigned pto_matrix_halve(const PTOKernels *kernels, const PTOSums *sums,
                          const uint8_t *exponents, size_t exponent_stride,
                          uint32_t *dst)
{
    const PTOKernel *multiply = pto_kernel(kernels, PTO_K_MUL, PTO_FP32);
    uint32_t excess[PTO_MATRIX_MAX_ROWS], factors[PTO_MATRIX_MAX_ROWS];
    PTOKernelArgs args = {
        .dst = dst, .dst_stride = sums->stride,
        .a = sums->data, .a_stride = sums->stride,
        .b = excess, .b_stride = 1, .b_is_scalar = true,
        .rows = sums->rows, .columns = sums->columns,
        .want_flags = true,
    };
    bool twice = false;
    unsigned flags = 0;

    for (size_t row = 0; row < sums->rows; row++) {
        int exponent = -exponents[row * exponent_stride];

        factors[row] = power_of_two(MAX(exponent, LEAST_EXPONENT));
        excess[row] = power_of_two(MIN(exponent - LEAST_EXPONENT, 0));
        twice |= exponent < LEAST_EXPONENT;
    }
    if (twice) {
        flags = pto_kernel_run(multiply, &args);
        args.a = dst;
    }
    args.b = factors;
    return (flags | pto_kernel_run(multiply, &args)) & ~PTO_FLAG_NV;
}
