/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Matrix products, cut into panels for the vector code.
 */
#include "qemu/osdep.h"
#include <math.h>
#include "../host-fpu.h"
#include "../internal.h"
#include "panel.h"

/* More floating terms in integer arithmetic could take four PEs a second. */
#define MOST_SOFT_TERMS (1 << 21)

static PTOTermKind term_kind(const PTOProduct *p)
{
    if (pto_type_kind(p->left.type) == PTO_KIND_FLOAT) {
        return PTO_TERMS_FLOAT;
    }
    return pto_type_bits(p->left.type) <= 8 && pto_type_bits(p->right.type) <= 8
           ? PTO_TERMS_SMALL : PTO_TERMS_INTEGER;
}

static PTODataType word_type(PTOTermKind kind)
{
    return kind == PTO_TERMS_FLOAT ? PTO_FP32 : PTO_S32;
}

static const void *first_element(PTOPiece piece)
{
    const PTOFactor *factor = piece.factor;

    return pto_element_address(factor->data, pto_type_bits(factor->type),
                               pto_factor_index(factor, piece.row,
                                                piece.column));
}

/* How far apart a buffer has rows of @width words. */
static size_t buffer_stride(size_t width)
{
    return ROUND_UP(width, PANEL_COLUMNS);
}

static void widen_transposed(const PTOKernels *kernels, const PTOKernel *widen,
                             PTOKernelArgs args)
{
    PANEL_BUFFER(stored, PANEL_DEPTH * PANEL_COLUMNS);
    PTOKernelArgs first = args;

    first.dst = stored;
    first.dst_stride = buffer_stride(args.rows);
    first.rows = args.columns;
    first.columns = args.rows;
    pto_kernel_run(widen, &first);

    first.a = stored;
    first.a_stride = first.dst_stride;
    first.dst = args.dst;
    first.dst_stride = args.dst_stride;
    pto_kernel_run(pto_kernel(kernels, PTO_K_TRANSPOSE, PTO_U32), &first);
}

/*
 * Gives a piece as words of type @to, in rows that are filled up to @width.
 * They are in @buffer, unless the factor itself will do.
 */
static PTOWords widen(const PTOKernels *kernels, PTODataType to,
                      PTOPiece piece, size_t width, uint32_t *buffer)
{
    const PTOFactor *factor = piece.factor;
    const PTOKernel *kernel = pto_convert_kernel(kernels, to, factor->type);
    PTOKernelArgs args = {
        .dst = buffer,
        .dst_stride = buffer_stride(width),
        .a = first_element(piece),
        .a_stride = factor->stride,
        .rows = piece.rows,
        .columns = piece.columns,
    };

    if (width > piece.columns) {
        memset(buffer, 0, piece.rows * args.dst_stride * sizeof(*buffer));
    } else if (factor->type == to && !factor->transposed) {
        return (PTOWords) { args.a, factor->stride };
    }
    if (factor->transposed) {
        widen_transposed(kernels, kernel, args);
    } else {
        pto_kernel_run(kernel, &args);
    }
    return (PTOWords) { buffer, args.dst_stride };
}

/* Whether the vector code can read a factor where it is. */
static bool is_ready(PTOTermKind kind, const PTOFactor *factor)
{
    return (factor->type == word_type(kind) ||
            pto_panel_widens(kind, factor->type)) &&
           !factor->transposed && !factor->scales;
}

/* Only a buffer limits it.  The left is prepared once for each panel. */
static size_t panel_columns(PTOTermKind kind, const PTOFactor *right,
                            size_t remaining)
{
    return remaining > PANEL_COLUMNS && is_ready(kind, right)
           ? ROUND_DOWN(remaining, PANEL_COLUMNS)
           : MIN(remaining, PANEL_COLUMNS);
}

static PTOElements factor_of_panel(const PTOKernels *kernels, PTOTermKind kind,
                                   PTOPiece piece, bool is_left, size_t width,
                                   uint32_t *buffer)
{
    const PTOFactor *factor = piece.factor;
    bool fits = is_left ? kind == PTO_TERMS_SMALL &&
                              !(width % PTO_MAX_VECTOR_BYTES)
                        : width == piece.columns;
    PTOWords words;

    if (fits && is_ready(kind, factor)) {
        return (PTOElements) {
            first_element(piece), factor->stride, factor->type,
        };
    }
    words = widen(kernels, word_type(kind), piece, width, buffer);
    if (factor->scales) {
        pto_apply_scales(kernels, piece, is_left, buffer);
    }
    return (PTOElements) { words.data, words.stride, word_type(kind) };
}

static void copy_words(uint32_t *to, size_t to_stride, const uint32_t *from,
                       size_t from_stride, size_t rows, size_t columns)
{
    for (size_t row = 0; row < rows; row++) {
        memcpy(to + row * to_stride, from + row * from_stride,
               columns * sizeof(*to));
    }
}

/* Runs a panel of which only @columns exist, through a buffer. */
static void multiply_ragged(void (*multiply)(const PTOPanel *), PTOPanel panel,
                            size_t columns)
{
    PANEL_BUFFER(buffer, PTO_MATRIX_MAX_ROWS * PANEL_COLUMNS);
    uint32_t *sums = panel.sums;
    size_t sum_stride = panel.sum_stride;

    panel.sums = buffer;
    panel.sum_stride = panel.columns;
    if (panel.start.data) {
        memset(buffer, 0, panel.rows * panel.columns * sizeof(*buffer));
        copy_words(buffer, panel.columns, panel.start.data, panel.start.stride,
                   panel.rows, columns);
        panel.start = (PTOWords) { buffer, panel.columns };
    }
    multiply(&panel);
    copy_words(sums, sum_stride, buffer, panel.columns, panel.rows, columns);
}

static void multiply_by_panels(const PTOKernels *kernels, const PTOProduct *p)
{
    PANEL_BUFFER(left_words, PTO_MATRIX_MAX_ROWS * PANEL_DEPTH);
    PANEL_BUFFER(right_words, PANEL_DEPTH * PANEL_COLUMNS);
    PTOTermKind kind = term_kind(p);
    void (*multiply)(const PTOPanel *) = pto_panel_code(kernels)->multiply[kind];
    PTOPanel panel = { .rows = p->m, .sum_stride = p->sum_stride };
    PTOWords start = { p->start, p->start_stride };
    size_t depth = p->left.scales || p->right.scales ? PANEL_SCALED_DEPTH
                                                     : PANEL_DEPTH;

    for (size_t k = 0; k < p->k; k += depth) {
        PTOPiece left = { &p->left, 0, k, p->m, MIN(depth, p->k - k) };

        panel.depth = left.columns;
        panel.left = factor_of_panel(kernels, kind, left, true, panel.depth,
                                     left_words);
        for (size_t n = 0; n < p->n; n += panel.columns) {
            PTOPiece right = {
                &p->right, k, n, panel.depth,
                panel_columns(kind, &p->right, p->n - n),
            };

            panel.columns = ROUND_UP(right.columns, PANEL_LANES);
            panel.right = factor_of_panel(kernels, kind, right, false,
                                          panel.columns, right_words);
            panel.start.data = start.data ? start.data + n : NULL;
            panel.start.stride = start.stride;
            panel.sums = p->sums + n;
            if (panel.columns == right.columns) {
                multiply(&panel);
            } else {
                multiply_ragged(multiply, panel, right.columns);
            }
        }
        start = (PTOWords) { p->sums, p->sum_stride };
    }
}

static double as_double(PTODataType type, uint64_t element)
{
    unsigned ignored = 0;
    union {
        uint64_t bits;
        double value;
    } x = {
        pto_convert(PTO_FP64, type, element, PTO_ROUND_RNE, false, &ignored)
    };

    return x.value;
}

static double scaled_element(const PTOFactor *factor, bool is_left, size_t line,
                             size_t k)
{
    double x = as_double(factor->type,
                         pto_factor_element(factor, is_left, line, k));

    return !factor->scales ? x :
           x * as_double(PTO_FP32, pto_factor_scale(factor, is_left, line, k));
}

/*
 * FP32 may not hold a scaled element.  But an MX term has at most 24 bits, so
 * to round its sum to FP64 and then to FP32 is the same as to round it once.
 */
static void multiply_in_doubles(const PTOProduct *p)
{
    const uint32_t nan_bits = pto_canonical_nan(PTO_FP32);
    bool scaled = p->left.scales || p->right.scales;
    double left[PTO_MATRIX_MAX_ROWS];

    for (size_t k = 0; k < p->k; k++) {
        for (size_t m = 0; m < p->m; m++) {
            left[m] = scaled_element(&p->left, true, m, k);
        }
        for (size_t n = 0; n < p->n; n++) {
            double right = scaled_element(&p->right, false, n, k);

            for (size_t m = 0; m < p->m; m++) {
                uint32_t *result = &p->sums[m * p->sum_stride + n];
                union {
                    uint32_t bits;
                    float value;
                } sum = {
                    k ? *result :
                    p->start ? p->start[m * p->start_stride + n] : 0
                };

                sum.value = scaled ? (float)(sum.value + left[m] * right)
                                   : fmaf((float)left[m], (float)right,
                                          sum.value);
                *result = isnan(sum.value) ? nan_bits : sum.bits;
            }
        }
    }
}

void pto_matrix_multiply(const PTOKernels *kernels, const PTOProduct *product)
{
    bool has_panels = pto_panel_code(kernels);
    uint64_t control;

    if (!has_panels &&
        (term_kind(product) != PTO_TERMS_FLOAT ||
         product->m * product->n * product->k <= MOST_SOFT_TERMS)) {
        pto_multiply_by_terms(product);
        return;
    }
    control = host_fpu_enter(0);
    if (has_panels && pto_scales_fit_fp32(product)) {
        multiply_by_panels(kernels, product);
    } else {
        multiply_in_doubles(product);
    }
    host_fpu_leave(control);
}
