/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The vector code of matrices.  It works on panels: pieces whose strips fit the
 * host's first-level cache, and whose rows are whole vectors of words.
 */
#ifndef PTO_NUMERIC_MATRIX_PANEL_H
#define PTO_NUMERIC_MATRIX_PANEL_H

#include "../paths.h"
#include "matrix.h"

#define PANEL_COLUMNS 64
#define PANEL_DEPTH 128
#define PANEL_SCALED_DEPTH PTO_HIF4_BLOCK /* if a factor has scales */

/* A panel's columns are a multiple of this, on every path. */
#define PANEL_LANES (PTO_MAX_VECTOR_BYTES / 4)

/* A buffer of words, of no particular value. */
#define PANEL_BUFFER(name, words) \
    PTO_UNINITIALIZED uint32_t name[words] QEMU_ALIGNED(PTO_MAX_VECTOR_BYTES)

/* A part of a factor, in the rows and columns of the product. */
typedef struct PTOPiece {
    const PTOFactor *factor;
    size_t row, column, rows, columns;
} PTOPiece;

static inline size_t pto_factor_index(const PTOFactor *factor, size_t row,
                                      size_t column)
{
    return factor->transposed ? column * factor->stride + row
                              : row * factor->stride + column;
}

/* Term @k of row @line of a left factor, or of that column of a right one. */
static inline uint64_t pto_factor_element(const PTOFactor *factor, bool is_left,
                                          size_t line, size_t k)
{
    return pto_load_element(factor->data, pto_type_bits(factor->type),
                            is_left ? pto_factor_index(factor, line, k)
                                    : pto_factor_index(factor, k, line));
}

/* Its scale, in FP32. */
uint32_t pto_factor_scale(const PTOFactor *factor, bool is_left, size_t line,
                          size_t k);

/*
 * Multiplies a widened piece of a factor by its scales.  The rows of @buffer
 * are PANEL_COLUMNS apart.
 */
void pto_apply_scales(const PTOKernels *kernels, PTOPiece piece, bool is_left,
                      uint32_t *buffer);

/* Whether FP32 holds every scaled element of both factors exactly. */
bool pto_scales_fit_fp32(const PTOProduct *product);

/* What panels must match, and what computes the products that they cannot. */
void pto_multiply_by_terms(const PTOProduct *product);

typedef enum PTOTermKind {
    PTO_TERMS_FLOAT,
    PTO_TERMS_SMALL, /* integers of up to eight bits, which go two to a lane */
    PTO_TERMS_INTEGER,
    PTO_TERM_KINDS,

    /* Small ones may go four to a lane, with the left made unsigned. */
    PTO_TERMS_BYTES,       /* if no two products together exceed 16 bits */
    PTO_TERMS_FUSED_BYTES, /* if the host has one instruction for that */
} PTOTermKind;

typedef struct PTOWords {
    const uint32_t *data;
    size_t stride;
} PTOWords;

/* Words, or a type that the vector code widens as it goes. */
typedef struct PTOElements {
    const void *data;
    size_t stride;
    PTODataType type;
} PTOElements;

static inline bool pto_panel_widens(PTOTermKind kind, PTODataType type)
{
    return (kind == PTO_TERMS_SMALL && (type == PTO_S8 || type == PTO_U8)) ||
           (kind == PTO_TERMS_FLOAT && (type == PTO_FP16 || type == PTO_BF16));
}

/* sums = start + left * right.  start may be sums, or have no data. */
typedef struct PTOPanel {
    size_t rows, columns, depth;
    PTOWords start;
    PTOElements left; /* words, or for small terms whole vectors of bytes */
    PTOElements right;
    uint32_t *sums;
    size_t sum_stride;
    uint8_t bias; /* that was added to the left's bytes */
} PTOPanel;

/*
 * Multiplies sums by their column's scale, or if negative by its slope, and
 * leaves words that a conversion kernel can finish.  Results near the ends of
 * a floating type's range have rules of their own: they become zero, and their
 * columns are noted in @unusual.
 */
typedef struct PTOScaling {
    PTOSums sums;
    PTODataType to;
    uint32_t scales[PANEL_COLUMNS], slopes[PANEL_COLUMNS]; /* FP32 */
    bool exact; /* the sums are FP32, and all multipliers are 0 or 1 */

    /* For a floating result: the FP32 magnitudes that bound the usual ones. */
    int32_t least, greatest;

    /* For an integer result, which is rounded to nearest even. */
    int32_t offsets[PANEL_COLUMNS];
    unsigned offset_bits;
    bool saturate;

    uint32_t *words; /* PANEL_COLUMNS to a row */
    uint64_t unusual[PTO_MATRIX_MAX_ROWS];
} PTOScaling;

typedef struct PTOPanelCode {
    void (*multiply[PTO_TERM_KINDS])(const PTOPanel *panel);
    unsigned (*scale)(PTOScaling *scaling); /* returns PTO_FLAG_* */
} PTOPanelCode;

#define DECLARE_PANEL_CODE(name, path)               \
    extern const PTOPanelCode pto_panel_code_##name; \
    unsigned pto_panel_scale_##name(PTOScaling *scaling);
PTO_VECTOR_PATHS(DECLARE_PANEL_CODE)

/* NULL on the softfloat path. */
static inline const PTOPanelCode *pto_panel_code(const PTOKernels *kernels)
{
    const PTOPanelCode *code[PTO_PATH_COUNT] = { NULL };

#define ENTER_CODE(name, path) code[path] = &pto_panel_code_##name;
    PTO_VECTOR_PATHS(ENTER_CODE)
#undef ENTER_CODE
    return code[pto_kernels_path(kernels)];
}

#endif
