/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Matrix products, and what B.FPATR makes of their sums.
 *
 * As with the kernels, every code path gives the same bits and flags, whatever
 * state the host's FPU is in.  Matrices are row-major, and strides count
 * elements.  A sum is a word: FP32, S32 or U32.
 */
#ifndef PTO_NUMERIC_MATRIX_H
#define PTO_NUMERIC_MATRIX_H

#include "../kernels.h"

#define PTO_MATRIX_MAX_ROWS 32

/* The terms that share one E8M0 scale, and one of HiF4's scale words. */
#define PTO_MX_BLOCK 32
#define PTO_HIF4_BLOCK 64

static inline unsigned pto_scale_block(PTODataType factor)
{
    return factor == PTO_HIF4X2 ? PTO_HIF4_BLOCK : PTO_MX_BLOCK;
}

static inline PTODataType pto_scale_type(PTODataType factor)
{
    return factor == PTO_HIF4X2 ? PTO_U32 : PTO_E8M0;
}

typedef struct PTOFactor {
    const void *data;
    size_t stride;
    PTODataType type;
    bool transposed; /* its rows are stored as columns */

    /* Of pto_scale_type(), one for each block of terms; NULL without. */
    const uint8_t *scales;
    size_t scale_stride;
    bool scales_transposed; /* else they lie as in the product: M by G, G by N */
} PTOFactor;

/* sums = start + left * right, where left is m by k and right k by n. */
typedef struct PTOProduct {
    size_t m, n, k;
    PTOFactor left, right;
    const uint32_t *start; /* NULL for zero; lies apart from sums */
    uint32_t *sums;
    size_t start_stride, sum_stride;
} PTOProduct;

typedef struct PTOSums {
    const uint32_t *data;
    size_t stride, rows, columns;
    PTODataType type;
} PTOSums;

static inline PTODataType pto_sum_type(PTODataType factor)
{
    return pto_type_kind(factor) == PTO_KIND_FLOAT ? PTO_FP32 :
           pto_type_kind(factor) == PTO_KIND_SIGNED ? PTO_S32 : PTO_U32;
}

/*
 * Adds the terms in increasing k.  Integers wrap.  A floating term is exact,
 * scales included, and each sum is rounded to nearest even.  Raises nothing.
 */
void pto_matrix_multiply(const PTOKernels *kernels, const PTOProduct *product);

/*
 * Divides each row of FP32 sums by two to the power of its element of
 * @exponents.  Returns the PTO_FLAG_* that were raised.
 */
unsigned pto_matrix_halve(const PTOKernels *kernels, const PTOSums *sums,
                          const uint8_t *exponents, size_t exponent_stride,
                          uint32_t *dst);

/* Where a post-processing step finds its parameter. */
typedef enum PTOParameter {
    PTO_PARAMETER_NONE,
    PTO_PARAMETER_SCALAR,
    PTO_PARAMETER_VECTOR, /* one for each column */
} PTOParameter;

typedef struct PTOQuantMode {
    const char *name;
    PTODataType from, to; /* unused in mode 0, which keeps the type */
    PTOParameter parameter;
    uint8_t offset_bits; /* also the width of the integer that it is added to */
    bool shifts;         /* the parameter is a shift, not a scale */
    uint8_t rmode;       /* overrides B.DATR's RMode, unless 0 */
} PTOQuantMode;

/* B.FPATR's PreQuantMode, below 64; NULL if the code is reserved. */
const PTOQuantMode *pto_quant_mode(unsigned code);

/* In the order of B.FPATR's ReluMode: what multiplies a negative sum. */
typedef enum PTORelu {
    PTO_RELU_NONE,   /* the scale, as for any other */
    PTO_RELU_ZERO,
    PTO_RELU_SCALAR, /* a slope */
    PTO_RELU_VECTOR, /* a slope for each column */
} PTORelu;

/* Why @word is no parameter of that step, or NULL. */
const char *pto_quant_word_refusal(const PTOQuantMode *mode, uint64_t word);
const char *pto_slope_word_refusal(uint64_t word);

typedef struct PTOPostProcess {
    unsigned mode; /* PreQuantMode */
    PTORelu relu;
    const uint64_t *quant, *slopes; /* one word, or one for each column */
    unsigned rmode;                 /* B.DATR's */
    bool saturate;
} PTOPostProcess;

static inline PTODataType pto_post_process_type(unsigned mode, PTODataType sums)
{
    return mode ? pto_quant_mode(mode)->to : sums;
}

/* Scales, activates and converts.  Returns the PTO_FLAG_* that were raised. */
unsigned pto_post_process(const PTOKernels *kernels, const PTOPostProcess *post,
                          const PTOSums *sums, void *dst, size_t dst_stride);

/* The greatest of each @group columns of a row, and of its element of @seed. */
typedef struct PTOMaxima {
    size_t group;
    bool absolute;
    const uint32_t *seed; /* optional, and only with one group to a row */
    uint32_t *dst;
    size_t seed_stride, dst_stride;
} PTOMaxima;

/* Returns the PTO_FLAG_* that were raised. */
unsigned pto_matrix_maxima(const PTOKernels *kernels, const PTOMaxima *maxima,
                           const PTOSums *sums);

#endif
