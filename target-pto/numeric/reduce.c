/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The drivers of the reductions.
 *
 * A floating sum or product rounds after each term, in order.  So its vector
 * code works on many results at once, which for rows takes a transposition.
 * Only FP32 has bodies that make it themselves.
 */
#include "qemu/osdep.h"
#include "internal.h"

/* Results, and bytes of their terms, that are transposed at a time. */
#define TURNED_ROWS 64
#define TURNED_BYTES 8192

/* Rows that are padded at a time, and lanes that suit some body of any type. */
#define PADDED_ROWS 64
#define PADDED_LANES 16

/* Results whose indices are searched for at a time. */
#define ARG_RESULTS 256

static bool is_extremum(const PTOKernel *k)
{
    return pto_reduction_step(k->op) >= PTO_MIN;
}

static const PTOKernelBody *narrowest_body(const PTOKernel *k)
{
    const PTOKernelBody *const *body = k->bodies;

    while (body[0] && body[1]) {
        body++;
    }
    return *body;
}

/* Reduces fewer columns than any body takes; the last fills the other lanes. */
static unsigned fold_padded(const PTOKernel *k, const PTOKernelArgs *args)
{
    PTO_UNINITIALIZED uint64_t terms[PADDED_ROWS * PADDED_LANES];
    PTO_UNINITIALIZED uint64_t results[2][PADDED_LANES];
    const PTOKernelBody *body = narrowest_body(k);
    const unsigned bits = k->bits.a;
    const size_t lanes = body->lanes, last = args->columns - 1;
    PTOKernelArgs step = *args;
    unsigned flags = 0;

    step.a = terms;
    step.a_stride = step.columns = lanes;
    step.dst = results[0];
    step.b_is_scalar = false;
    for (size_t j = 0; j < lanes; j++) {
        copy_element(step.dst, j, args->b, args->b_is_scalar ? 0 : MIN(j, last),
                     bits);
    }
    for (size_t row = 0; row < args->rows; row += PADDED_ROWS) {
        step.rows = MIN(PADDED_ROWS, args->rows - row);
        for (size_t i = 0; i < step.rows; i++) {
            for (size_t j = 0; j < lanes; j++) {
                copy_element(terms, i * lanes + j, args->a,
                             (row + i) * args->a_stride + MIN(j, last), bits);
            }
        }
        step.b = step.dst;
        step.dst = results[step.dst == results[0]];
        flags |= pto_run_body(k, body, &step);
    }
    memcpy(args->dst, step.dst, args->columns * bits / 8);
    return flags;
}

/* Reduces @count columns from @first on.  Rows go on from their results. */
static unsigned fold_part(const PTOKernel *k, const PTOKernelBody *body,
                          const PTOKernelArgs *args, size_t first, size_t count)
{
    PTOKernelArgs part = *args;

    part.a = pto_element_address(args->a, k->bits.a, first);
    part.columns = count;
    if (!pto_kernel_reduces_rows(k->op)) {
        part.dst = pto_element_address(args->dst, k->bits.a, first);
        part.b = pto_element_address(args->b, k->bits.a,
                                     args->b_is_scalar ? 0 : first);
    } else if (first) {
        part.b = args->dst;
        part.b_stride = args->dst_stride;
    }
    return pto_run_body(k, body, &part);
}

/* Gives each body as many of the remaining columns as it can take. */
static unsigned __attribute__((noinline))
fold_ragged(const PTOKernel *k, const PTOKernelArgs *args)
{
    bool may_overlap = !pto_kernel_reduces_rows(k->op) || is_extremum(k);
    size_t columns = args->columns, done = 0;
    unsigned flags = 0;

    for (const PTOKernelBody *const *body = k->bodies; *body; body++) {
        size_t lanes = (*body)->lanes;
        size_t count = ROUND_DOWN(columns - done, lanes);

        if (count) {
            flags |= fold_part(k, *body, args, done, count);
            done += count;
        }
        if (done && done < columns && may_overlap) {
            return flags | fold_part(k, *body, args, columns - lanes, lanes);
        }
    }
    return done ? flags
           : k->bodies[0] ? fold_padded(k, args) : pto_reference_fold(k, args);
}

static unsigned fold(const PTOKernel *k, const PTOKernelArgs *args)
{
    const PTOKernelBody *widest = k->bodies[0];

    return widest && !(args->columns & (widest->lanes - 1))
           ? pto_run_body(k, widest, args) : fold_ragged(k, args);
}

/* Reduces up to TURNED_ROWS rows as the columns of their transpose. */
static unsigned fold_turned(const PTOKernel *k, const PTOKernel *by_columns,
                            const PTOKernelArgs *args)
{
    PTO_UNINITIALIZED uint8_t turned[TURNED_BYTES]
        QEMU_ALIGNED(PTO_MAX_VECTOR_BYTES);
    uint64_t results[2][TURNED_ROWS] QEMU_ALIGNED(PTO_MAX_VECTOR_BYTES) = {};
    const PTOKernel *transpose = pto_kernel(k->kernels, PTO_K_TRANSPOSE,
                                            k->type);
    unsigned bits = k->bits.a;
    size_t width = ROUND_UP(args->rows, PADDED_LANES);
    size_t height = pow2floor(TURNED_BYTES * 8 / bits / width);
    PTOKernelArgs turn = {
        .dst = turned, .dst_stride = width,
        .a_stride = args->a_stride, .rows = args->rows,
    };
    PTOKernelArgs step = {
        .dst = results[1], .a = turned, .a_stride = width, .columns = width,
        .b = is_extremum(k) ? turned : args->b, .b_is_scalar = !is_extremum(k),
        .want_flags = args->want_flags, .known_flags = args->known_flags,
    };
    unsigned flags = 0;

    /* The lanes to spare work on zeros, which raise nothing. */
    if (width > args->rows) {
        memset(turned, 0, MIN(height, args->columns) * width * bits / 8);
    }
    for (size_t column = 0; column < args->columns; column += height) {
        turn.a = pto_element_address(args->a, bits, column);
        turn.columns = step.rows = MIN(height, args->columns - column);
        pto_kernel_run(transpose, &turn);

        step.dst = results[step.dst == results[0]];
        flags |= fold(by_columns, &step);
        step.b = step.dst;
        step.b_is_scalar = false;
    }

    if (args->dst_stride == 1) {
        memcpy(args->dst, step.dst, args->rows * bits / 8);
        return flags;
    }
    for (size_t row = 0; row < args->rows; row++) {
        copy_element(args->dst, row * args->dst_stride, step.dst, row, bits);
    }
    return flags;
}

static unsigned __attribute__((noinline))
fold_rows(const PTOKernel *k, const PTOKernelArgs *args)
{
    const PTOKernel *by_columns =
        pto_kernel(k->kernels, k->op - PTO_K_ROW_SUM + PTO_K_COL_SUM, k->type);
    PTOKernelArgs part = *args;
    unsigned flags = 0;

    if (!by_columns->bodies[0]) {
        return fold(k, args);
    }
    for (size_t row = 0; row < args->rows; row += TURNED_ROWS) {
        part.rows = MIN(TURNED_ROWS, args->rows - row);
        part.a = pto_element_address(args->a, k->bits.a, row * args->a_stride);
        part.dst = pto_element_address(args->dst, k->bits.a,
                                       row * args->dst_stride);
        flags |= fold_turned(k, by_columns, &part);
    }
    return flags;
}

/* Whether the bodies that go along rows can take all of @columns. */
static bool rows_suit_bodies(const PTOKernel *k, size_t columns)
{
    const PTOKernelBody *body = narrowest_body(k);

    return body && (is_extremum(k) ? columns >= body->lanes
                                   : !(columns & (body->lanes - 1)));
}

/* An extremum starts from its first terms, and may see them again. */
static void start_from(const PTOKernel *k, PTOKernelArgs *args,
                       const void *identity, const void *terms)
{
    args->b_is_scalar = !is_extremum(k);
    args->b_stride = args->b_is_scalar ? 0 : args->a_stride;
    args->b = args->b_is_scalar ? identity : terms;
}

unsigned pto_drive_reduction(const PTOKernel *k, const PTOKernelArgs *args)
{
    bool by_rows = pto_kernel_reduces_rows(k->op);
    PTOKernelArgs started = *args;
    uint64_t identity = 0;
    unsigned ignored = 0;

    if (pto_reduction_step(k->op) == PTO_MUL) {
        pto_store_element(&identity, k->bits.a, 0,
                          pto_convert(k->type, PTO_U8, 1, PTO_ROUND_RNE, false,
                                      &ignored));
    }
    start_from(k, &started, &identity, args->a);

    /* If there is no other term, even a NaN stays as it is. */
    if (is_extremum(k) && (by_rows ? args->columns : args->rows) == 1) {
        return pto_kernel_run(pto_kernel(k->kernels, PTO_K_BROADCAST, k->type),
                              &started);
    }
    return by_rows && !rows_suit_bodies(k, args->columns)
           ? fold_rows(k, &started) : fold(k, &started);
}

bool pto_start_reduction(const PTOKernel *k, PTOKernelArgs *args)
{
    static const uint64_t zero;
    size_t terms = pto_kernel_reduces_rows(k->op) ? args->columns : args->rows;
    const PTOKernelBody *widest = k->bodies[0];

    if (!widest || args->columns % widest->lanes || terms == 1 ||
        pto_reduction_step(k->op) == PTO_MUL) {
        return false;
    }
    start_from(k, args, &zero, NULL);
    return true;
}

/* The first of @terms elements, @step apart from @start, to equal @value. */
static inline QEMU_ALWAYS_INLINE uint32_t
find_element(const void *base, unsigned bits, size_t start, size_t step,
             size_t terms, uint64_t value)
{
    for (size_t i = 0; i < terms; i++) {
        if (pto_load_element(base, bits, start + i * step) == value) {
            return i;
        }
    }
    return 0;
}

static uint32_t index_of(PTODataType type, const void *base, size_t start,
                         size_t step, size_t terms, uint64_t value)
{
    unsigned bits = pto_type_bits(type);

    if (pto_is_nan(type, value)) {
        return 0;
    }
    switch (bits) {
    case 8:
        return find_element(base, 8, start, step, terms, value);
    case 16:
        return find_element(base, 16, start, step, terms, value);
    case 32:
        return find_element(base, 32, start, step, terms, value);
    default:
        return find_element(base, bits, start, step, terms, value);
    }
}

unsigned pto_drive_arg_reduction(const PTOKernel *k, const PTOKernelArgs *args)
{
    PTO_UNINITIALIZED uint64_t extrema[ARG_RESULTS];
    const PTOKernel *extremum =
        pto_kernel(k->kernels, k->op - PTO_K_ROW_ARGMIN + PTO_K_ROW_MIN,
                   k->type);
    bool by_rows = pto_kernel_reduces_rows(k->op);
    size_t results = by_rows ? args->rows : args->columns;
    size_t terms = by_rows ? args->columns : args->rows;
    size_t result_step = by_rows ? args->a_stride : 1;
    size_t term_step = by_rows ? 1 : args->a_stride;
    size_t dst_step = by_rows ? args->dst_stride : 1;
    PTOKernelArgs part = *args;
    uint32_t *count = by_rows ? &part.rows : &part.columns;
    unsigned flags = 0;

    part.dst = extrema;
    part.dst_stride = 1;
    for (size_t first = 0; first < results; first += ARG_RESULTS) {
        part.a = pto_element_address(args->a, k->bits.a, first * result_step);
        *count = MIN(ARG_RESULTS, results - first);
        flags |= pto_kernel_run(extremum, &part);

        for (size_t i = 0; i < *count; i++) {
            uint64_t value = pto_load_element(extrema, k->bits.a, i);

            pto_store_element(args->dst, 32, (first + i) * dst_step,
                              index_of(k->type, part.a, i * result_step,
                                       term_step, terms, value));
        }
    }
    return flags;
}
