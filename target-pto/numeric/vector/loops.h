/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The loops that all kernel bodies share.  A body is one of them with its
 * step, operation and type inlined as constants.
 */
#ifndef PTO_NUMERIC_VECTOR_LOOPS_H
#define PTO_NUMERIC_VECTOR_LOOPS_H

#include "../internal.h"
#include "vector.h"

/* The constants of a body. */
typedef struct Form {
    PTOKernelOp op;
    PTODataType type, to;
    unsigned lanes;
    PTOFPUUse fpu;
} Form;

/* Where a loop is, and what it has raised.  It lives in registers. */
typedef struct Cursor {
    uint8_t *dst;
    const uint8_t *a, *b, *c;
    size_t b_step;
    const PTOKernel *kernel;
    const PTOKernelArgs *args;
    PTORounding rounding;
    bool saturate, want_flags, want_inexact;
    bool as_host; /* to nearest even, and without saturation */
    unsigned flags;
    Vec inexact; /* NX if any bit is set */
} Cursor;

/* Computes and stores one step's elements. */
typedef void MapStep(Cursor *at, Form form);

/* Does WIDE steps for the price of one test; or stores nothing and is false. */
#define WIDE 4
typedef bool WideStep(Cursor *at, Form form);

typedef struct Steps {
    MapStep *one;
    WideStep *wide; /* or NULL */
} Steps;

#define STEPS(one, wide) ((Steps) { one, wide })

/* The three parts of a reduction, which may keep its terms in any form. */
typedef struct Folder {
    Vec (*load)(Cursor *at, Form form, const void *p);
    Vec (*combine)(Cursor *at, Form form, Vec total, Vec term);
    void (*store)(Cursor *at, Form form, void *p, Vec total);
} Folder;

VEC_INLINE Cursor cursor_start(const PTOKernel *k, const PTOKernelArgs *args,
                               Form form)
{
    bool has_controls = form.op >= PTO_K_QUANTIZE && form.op <= PTO_K_CONVERT;

    return (Cursor) {
        .kernel = k,
        .args = args,
        .rounding = has_controls ? args->rounding : PTO_ROUND_RNE,
        .saturate = has_controls && args->saturate,
        .as_host = !has_controls ||
                   (args->rounding == PTO_ROUND_RNE && !args->saturate),
        .want_flags = args->want_flags,
        .want_inexact = args->want_flags && !(args->known_flags & PTO_FLAG_NX),
    };
}

VEC_INLINE bool any_bit(Vec v)
{
    return vec_find_less(32, false, (Vec) {}, v);
}

VEC_INLINE unsigned cursor_flags(const Cursor *at)
{
    return at->flags | (any_bit(at->inexact) ? PTO_FLAG_NX : 0);
}

static __attribute__((noinline, cold, unused)) unsigned
run_exactly(const PTOKernel *k, const PTOKernelArgs *args, size_t count,
            void *dst, const void *a, const void *b, const void *c)
{
    PTOKernelArgs step = *args;

    step.dst = dst;
    step.a = a;
    step.b = b;
    step.c = c;
    step.rows = 1;
    step.columns = count;
    return pto_reference_map(k, &step);
}

/* Hands a step that is too hard, and has stored nothing, to the reference. */
VEC_INLINE void step_exactly(Cursor *at, Form form)
{
    at->flags |= run_exactly(at->kernel, at->args, form.lanes, at->dst, at->a,
                             at->b, at->c);
}

VEC_INLINE Vec load_splat(unsigned bits, const void *element)
{
    return vec_splat(bits, pto_load_element(element, bits, 0));
}

VEC_INLINE void advance(Cursor *at, Form form, size_t steps)
{
    const PTOOperandBits bits = pto_operand_bits(form.op, form.type, form.to);

    at->dst += steps * form.lanes * bits.dst / 8;
    at->a += steps * form.lanes * bits.a / 8;
    at->b += steps * at->b_step;
    at->c += steps * form.lanes * bits.c / 8;
}

VEC_INLINE void map_row(Cursor *at, Form form, Steps steps, size_t left)
{
    const size_t wide = WIDE * form.lanes;

    while (left) {
        size_t singly;

        for (; steps.wide && left >= wide && likely(steps.wide(at, form));
             left -= wide) {
            advance(at, form, WIDE);
        }
        singly = steps.wide ? MIN(left, wide) : left;
        for (left -= singly; singly; singly -= form.lanes) {
            steps.one(at, form);
            advance(at, form, 1);
        }
    }
}

VEC_INLINE void seek_row(Cursor *at, Form form, size_t row)
{
    const PTOOperandBits bits = pto_operand_bits(form.op, form.type, form.to);
    const PTOKernelArgs *args = at->args;

    at->dst = pto_element_address(args->dst, bits.dst, row * args->dst_stride);
    at->a = pto_element_address(args->a, bits.a, row * args->a_stride);
    at->b = pto_element_address(args->b, bits.b, row * args->b_stride);
    at->c = pto_element_address(args->c, bits.c, row * args->c_stride);
}

VEC_INLINE unsigned wide_loop(const PTOKernel *k, const PTOKernelArgs *args,
                              Form form, Steps steps)
{
    const PTOOperandBits bits = pto_operand_bits(form.op, form.type, form.to);
    const bool b_is_scalar = bits.b && args->b_is_scalar;
    PTO_UNINITIALIZED Vec scalars[PTO_MAX_VECTOR_BYTES / VEC_BYTES];
    Cursor at = cursor_start(k, args, form);
    size_t row = 0;

    at.b_step = b_is_scalar ? 0 : form.lanes * bits.b / 8;
    seek_row(&at, form, 0);
    for (;;) {
        if (b_is_scalar) {
            for (unsigned i = 0; i * VEC_BYTES * 8 < form.lanes * bits.b; i++) {
                scalars[i] = load_splat(bits.b, at.b);
            }
            at.b = (const uint8_t *)scalars;
        }
        map_row(&at, form, steps, args->columns);
        if (likely(++row >= args->rows)) {
            return cursor_flags(&at);
        }
        seek_row(&at, form, row);
    }
}

VEC_INLINE unsigned map_loop(const PTOKernel *k, const PTOKernelArgs *args,
                             Form form, MapStep *step)
{
    return wide_loop(k, args, form, STEPS(step, NULL));
}

/* Rows, or vectors of columns, that are reduced side by side. */
#define FOLD_WAYS 4

VEC_INLINE void fold_columns(Cursor *at, Form form, Folder folder,
                             size_t column, int ways)
{
    const PTOKernelArgs *args = at->args;
    const unsigned size = pto_type_bits(form.type) / 8;
    const size_t step = form.lanes * size, stride = args->a_stride * size;
    const uint8_t *a = (const uint8_t *)args->a + column * size;
    const uint8_t *b = (const uint8_t *)args->b + column * size;
    uint8_t *dst = (uint8_t *)args->dst + column * size;
    Vec scalar = load_splat(size * 8, args->b);
    PTO_UNINITIALIZED Vec totals[2 * FOLD_WAYS];

#pragma GCC unroll 8
    for (int i = 0; i < ways; i++) {
        totals[i] = folder.load(at, form, args->b_is_scalar ? (void *)&scalar
                                                            : b + i * step);
    }
#pragma GCC unroll 2
    for (size_t left = args->rows; left; left--, a += stride) {
#pragma GCC unroll 8
        for (int i = 0; i < ways; i++) {
            totals[i] = folder.combine(at, form, totals[i],
                                       folder.load(at, form, a + i * step));
        }
    }
#pragma GCC unroll 8
    for (int i = 0; i < ways; i++) {
        folder.store(at, form, dst + i * step, totals[i]);
    }
}

VEC_INLINE unsigned column_loop(const PTOKernel *k, const PTOKernelArgs *args,
                                Form form, Folder folder)
{
    const size_t group = FOLD_WAYS * form.lanes;
    Cursor at = cursor_start(k, args, form);
    size_t column = 0;

    /* The commonest reductions are worth more code. */
    for (; form.op == PTO_K_COL_SUM && pto_type_bits(form.type) >= 16 &&
           column + 2 * group <= args->columns; column += 2 * group) {
        fold_columns(&at, form, folder, column, 2 * FOLD_WAYS);
    }
    for (; column + group <= args->columns; column += group) {
        fold_columns(&at, form, folder, column, FOLD_WAYS);
    }
    if (column + group / 2 <= args->columns) {
        fold_columns(&at, form, folder, column, FOLD_WAYS / 2);
        column += group / 2;
    }
    if (column < args->columns) {
        fold_columns(&at, form, folder, column, 1);
    }
    return cursor_flags(&at);
}

/* The narrowest lanes that the host shuffles well. */
VEC_INLINE unsigned shuffled_bits(Form form)
{
    return MAX(pto_type_bits(form.type), 32);
}

/* Hosts shuffle fastest within pieces of this size, or in whole pieces. */
#define PIECE_BITS 128
#define PIECES VEC_LANES(PIECE_BITS)

/* The even or odd lanes of @a and then of @b, in each piece; or such pieces. */
VEC_INLINE Vec unzip(unsigned bits, Vec a, Vec b, int odd)
{
    Vec piece = vec_iota() / 4, word = vec_iota() % 4;

    if (bits == PIECE_BITS) {
        return VEC_SHUFFLE(a, b, (2 * piece + odd) * 4 + word);
    }
    return VEC_SHUFFLE(a, b, word / 2 * VEC_WORDS + piece * 4 +
                             (bits == 32 ? word % 2 * 2 + odd
                                         : word % 2 + 2 * odd));
}

VEC_INLINE Vec merge_two(Cursor *at, Form form, Folder folder, unsigned bits,
                         Vec a, Vec b)
{
    return folder.combine(at, form, unzip(bits, a, b, 0), unzip(bits, a, b, 1));
}

/* Combines neighbours until 1, 2 or 4 vectors, in order, fit in one. */
VEC_INLINE Vec merge(Cursor *at, Form form, Folder folder, unsigned bits,
                     const Vec *totals, int count)
{
    Vec front = count == 1 ? totals[0]
                : merge_two(at, form, folder, bits, totals[0], totals[1]);

    return count <= 2 ? front
           : merge_two(at, form, folder, bits, front,
                       merge_two(at, form, folder, bits, totals[2], totals[3]));
}

/* Reduces @ways rows from @a on to one vector.  Only @rows of them exist. */
VEC_INLINE Vec fold_rows(Cursor *at, Form form, Folder folder, const uint8_t *a,
                         size_t rows, int ways)
{
    const size_t size = pto_type_bits(form.type) / 8;
    const size_t stride = at->args->a_stride * size;
    const uint8_t *row[FOLD_WAYS];
    PTO_UNINITIALIZED Vec totals[FOLD_WAYS];

#pragma GCC unroll 4
    for (int i = 0; i < ways; i++) {
        row[i] = i < rows ? a + i * stride : a;
        totals[i] = folder.load(at, form, row[i]);
    }
#pragma GCC unroll 2
    for (size_t j = VEC_BYTES; j < at->args->columns * size; j += VEC_BYTES) {
#pragma GCC unroll 4
        for (int i = 0; i < ways; i++) {
            totals[i] = folder.combine(at, form, totals[i],
                                       folder.load(at, form, row[i] + j));
        }
    }
    return merge(at, form, folder, shuffled_bits(form), totals, ways);
}

/* Leaves the result for row @first + n at the start of shuffled lane n. */
VEC_INLINE Vec fold_row_group(Cursor *at, Form form, Folder folder,
                              size_t first, size_t rows)
{
    const int ways = PIECE_BITS / shuffled_bits(form);
    const size_t stride = at->args->a_stride * pto_type_bits(form.type) / 8;
    const uint8_t *a = (const uint8_t *)at->args->a + first * stride;
    PTO_UNINITIALIZED Vec parts[PIECES];
    Vec total = {};

#pragma GCC unroll 2
    for (int i = 0; i < PIECES; i++) {
        if (i * ways < rows) {
            total = fold_rows(at, form, folder, a + i * ways * stride,
                              rows - i * ways, ways);
        }
        parts[i] = total;
    }
    total = merge(at, form, folder, PIECE_BITS, parts, PIECES);
#pragma GCC unroll 2
    for (int shift = 16; shift >= pto_type_bits(form.type); shift /= 2) {
        total = folder.combine(at, form, total, (Vec)((VecU32)total >> shift));
    }
    return total;
}

/* What b has for those rows, in the same lanes. */
VEC_INLINE Vec load_starts(Cursor *at, Form form, Folder folder, size_t first,
                           size_t rows)
{
    const PTOKernelArgs *args = at->args;
    const unsigned bits = pto_type_bits(form.type);
    Vec starts = load_splat(bits, args->b);

    for (size_t i = 0; unlikely(args->b_stride) && i < rows; i++) {
        pto_store_element(&starts, bits, i * (shuffled_bits(form) / bits),
                          pto_load_element(args->b, bits,
                                           (first + i) * args->b_stride));
    }
    return folder.load(at, form, &starts);
}

VEC_INLINE void reduce_row_group(Cursor *at, Form form, Folder folder,
                                 size_t first, size_t rows)
{
    const PTOKernelArgs *args = at->args;
    const unsigned bits = pto_type_bits(form.type);
    const size_t spacing = shuffled_bits(form) / bits;
    Vec total = fold_row_group(at, form, folder, first, rows);
    PTO_UNINITIALIZED Vec results;

    /* An extremum that starts from its first terms has seen them. */
    if (args->b != args->a) {
        total = folder.combine(at, form, total,
                               load_starts(at, form, folder, first, rows));
    }
    folder.store(at, form, &results, total);

    at->dst = pto_element_address(args->dst, bits, first * args->dst_stride);
    if (args->dst_stride != 1 || rows < VEC_LANES(shuffled_bits(form))) {
        for (size_t i = 0; i < rows; i++) {
            pto_store_element(at->dst, bits, i * args->dst_stride,
                              pto_load_element(&results, bits, i * spacing));
        }
    } else if (spacing > 1) {
        vec_store_truncate(bits, at->dst, results);
    } else {
        vec_store(at->dst, results);
    }
}

/* Only for steps whose order does not matter, on lanes of the type's width. */
VEC_INLINE unsigned row_loop(const PTOKernel *k, const PTOKernelArgs *args,
                             Form form, Folder folder)
{
    const PTOKernelArgs all = *args; /* which no store can change */
    const size_t group = VEC_LANES(shuffled_bits(form));
    Cursor at = cursor_start(k, &all, form);
    size_t first = 0;

    for (; first + group <= all.rows; first += group) {
        reduce_row_group(&at, form, folder, first, group);
    }
    if (first < all.rows) {
        reduce_row_group(&at, form, folder, first, all.rows - first);
    }
    return cursor_flags(&at);
}

/*
 * A file lists its bodies as X(loop, step, op, type, to, lanes, fpu) in a
 * macro, and names that macro here to define them and their table.
 */
#define DEFINE_BODIES(table, LIST) \
    LIST(BODY_FUNCTION)            \
    const PTOKernelBody PTO_PATH_SYMBOL(table)[] = { LIST(BODY_ENTRY) {} }

#define BODY_FUNCTION(loop, step, op, type, to, lanes, fpu)               \
    static unsigned QEMU_FLATTEN                                          \
    op##_##type##_##to(const PTOKernel *k, const PTOKernelArgs *args)     \
    {                                                                     \
        const Form form = {                                               \
            PTO_K_##op, PTO_##type, PTO_##to, lanes, PTO_FPU_##fpu        \
        };                                                                \
                                                                          \
        return loop##_loop(k, args, form, step);                          \
    }

#define BODY_ENTRY(loop, step, op, type, to, lanes, fpu)                  \
    {                                                                     \
        op##_##type##_##to,                                               \
        PTO_K_##op, PTO_##type, PTO_##to, lanes, PTO_FPU_##fpu            \
    },

#endif
