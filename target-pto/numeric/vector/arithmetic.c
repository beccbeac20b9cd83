/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Floating arithmetic.
 *
 * Formats of up to 16 bits compute in FP32, and TF32 and HF32 in FP64.  That is
 * more than twice their precision, so for one operation its rounding never
 * changes the final one.
 */
#include "qemu/osdep.h"
#include "produce.h"
#include "sides.h"

/* An operation on any vector type.  Only a binary one evaluates @b. */
#define APPLY(op, a, b, sqrt)               \
    ((int)(op) == PTO_ADD ? (a) + (b) :     \
     (int)(op) == PTO_SUB ? (a) - (b) :     \
     (int)(op) == PTO_MUL ? (a) * (b) :     \
     (int)(op) == PTO_DIV ? (a) / (b) :     \
     (int)(op) == PTO_RECIP ? 1 / (a) : sqrt(a))

VEC_INLINE VecF32 compute_floats(Cursor *at, Form form, size_t offset)
{
    VecF32 x = APPLY(form.op, load_operand(form, at->a, offset),
                     load_operand(form, at->b, offset), vec_sqrt);

    /* A division by zero is no overflow, even where there is no infinity. */
    if (form.type == PTO_E4M3) {
        x = (VecF32)((Vec)x | ((magnitude_of(x) == F32_INFINITY) & F32_NAN));
    }
    return x;
}

VEC_INLINE void float_step(Cursor *at, Form form)
{
    store_produced(at, form, compute_floats);
}

VEC_INLINE bool float_steps(Cursor *at, Form form)
{
    return store_wide(at, form, compute_floats);
}

VEC_INLINE VecF64 load_double(Form form, const void *p, int half)
{
    return vec_to_double(load_float(form.type, p), half);
}

VEC_INLINE VecF64 compute_doubles(Cursor *at, Form form, int half)
{
    return APPLY(form.op, load_double(form, at->a, half),
                 load_double(form, at->b, half), vec_sqrt_double);
}

VEC_INLINE void padded_step(Cursor *at, Form form)
{
    store_doubles(at, form, compute_doubles(at, form, 0),
                  compute_doubles(at, form, 1));
}

VEC_INLINE void widening_sub_step(Cursor *at, Form form)
{
    const PTOFormat f = pto_format(form.type);
    const int32_t magnitude = pto_format_sign(f) - 1;
    Vec greater = vec_max(load_words(form.type, at->a) & magnitude,
                          load_words(form.type, at->b) & magnitude);

    if (unlikely(any_greater(greater, pto_format_last_number(f)))) {
        step_exactly(at, form);
        return;
    }
    vec_store(at->dst, (Vec)canonical(load_float(form.type, at->a) -
                                      load_float(form.type, at->b)));
}

/*
 * Defines name(a, b): the sum of finite lanes rounded to odd, which can be
 * rounded again to a shorter format.  The error comes from Knuth's TwoSum.
 */
#define DEFINE_ODD_SUM(name, Float, Int)                                  \
    VEC_INLINE Float name(Float a, Float b)                               \
    {                                                                     \
        Float sum = a + b, b_part = sum - a;                              \
        Float error = (a - (sum - b_part)) + (b - b_part);                \
        Int inexact = error != 0;                                         \
        Int too_large = inexact & (((Int)error ^ (Int)sum) < 0);          \
                                                                          \
        return (Float)(((Int)sum + too_large) | (inexact & 1));           \
    }

DEFINE_ODD_SUM(odd_sum, VecF32, VecS32)
DEFINE_ODD_SUM(odd_sum_double, VecF64, VecS64)

/* Whether a lane, other than a zero, has an exponent @limit or more from 0. */
VEC_INLINE bool is_extreme(VecF32 x, int limit)
{
    return any_greater(magnitude_of(x), F32_POWER(limit) - 1) ||
           any_above(-magnitude_of(x), -F32_POWER(-limit));
}

/* The product of short elements is exact in FP32, if it is within range. */
VEC_INLINE void short_fma_step(Cursor *at, Form form)
{
    VecF32 a = load_float(form.type, at->a), b = load_float(form.type, at->b);
    VecF32 c = load_float(form.type, at->c);

    if (unlikely(is_extreme(a, 60) || is_extreme(b, 60) ||
                 is_extreme(c, 120))) {
        step_exactly(at, form);
    } else {
        store_float(at, form, at->dst, odd_sum(a * b, c));
    }
}

/* The product of two FP32 is exact in FP64. */
VEC_INLINE VecF64 fma_doubles(Cursor *at, Form form, int half)
{
    return odd_sum_double(load_double(form, at->a, half) *
                          load_double(form, at->b, half),
                          load_double(form, at->c, half));
}

VEC_INLINE void long_fma_step(Cursor *at, Form form)
{
    Vec greatest = vec_max(vec_max(vec_load(at->a) & F32_MAGNITUDE,
                                   vec_load(at->b) & F32_MAGNITUDE),
                           vec_load(at->c) & F32_MAGNITUDE);

    if (unlikely(any_greater(greatest, F32_MAX))) {
        step_exactly(at, form);
    } else if (form.type == PTO_FP32) {
        vec_store(at->dst, (Vec)vec_to_float(fma_doubles(at, form, 0),
                                             fma_doubles(at, form, 1)));
    } else {
        store_doubles(at, form, fma_doubles(at, form, 0),
                      fma_doubles(at, form, 1));
    }
}

#ifdef VEC_HAS_FMA

/* Hosts differ on which operations that meet a NaN are invalid. */
VEC_INLINE void fma_step(Cursor *at, Form form)
{
    Vec a = vec_load(at->a), b = vec_load(at->b), c = vec_load(at->c);
    Vec result, nans;

    if (form.type == PTO_FP32) {
        result = (Vec)vec_fma((VecF32)a, (VecF32)b, (VecF32)c);
        nans = VEC_IS_NAN((VecF32)result);
    } else {
        result = (Vec)vec_fma_double((VecF64)a, (VecF64)b, (VecF64)c);
        nans = VEC_IS_NAN((VecF64)result);
    }
    if (unlikely(any_word(nans))) {
        step_exactly(at, form);
    } else {
        vec_store(at->dst, result);
    }
}

#define DOUBLE_FMA(X) X(map, fma_step, FMA, FP64, FP64, VEC_LANES(64), RAISES)

#else

#define fma_step long_fma_step
#define DOUBLE_FMA(X)

#endif

/* Exact, if the quotient is small enough for its product with @b to be. */
VEC_INLINE VecF64 truncated_remainder(VecF32 a, VecF32 b, int half)
{
    const double shifter = 0x1p52;
    VecF64 x = vec_to_double(a, half), y = vec_to_double(b, half);
    VecF64 rest = x - (x / y + shifter - shifter) * y;

    return rest + (VecF64)((rest < 0) & (VecS64)y);
}

VEC_INLINE void modulo_step(Cursor *at, Form form)
{
    VecF32 a = load_float(form.type, at->a), b = load_float(form.type, at->b);
    VecF32 x = (VecF32)magnitude_of(a), y = (VecF32)magnitude_of(b), rest, sum;
    Vec wraps;

    if (unlikely(any_greater(vec_max((Vec)x, (Vec)y), F32_MAX) ||
                 any_greater((Vec)x - (Vec)y, 27 * F32_MIN_NORMAL) ||
                 any_above((Vec)y - F32_MIN_NORMAL, F32_MAX))) {
        step_exactly(at, form);
        return;
    }
    rest = vec_to_float(truncated_remainder(x, y, 0),
                        truncated_remainder(x, y, 1));
    if (form.op == PTO_K_FMOD) {
        store_float(at, form, at->dst,
                    (VecF32)((Vec)rest | ((Vec)a & ~F32_MAGNITUDE)));
        return;
    }

    /* The result has the divisor's sign, which may take one more step. */
    wraps = (((Vec)a ^ (Vec)b) < 0) & (rest != 0);
    if (form.type == PTO_FP32) {
        sum = y - rest;
        at->inexact |= wraps & (y - sum != rest);
    } else {
        sum = odd_sum(y, -rest);
    }
    store_float(at, form, at->dst,
                (VecF32)(vec_select(wraps, (Vec)sum, (Vec)rest) |
                         ((Vec)b & ~F32_MAGNITUDE)));
}

/* Whether a magnitude rounds up, if @rest is its fraction. */
VEC_INLINE Vec rounds_up(PTORounding rounding, Vec negative, VecF32 rest,
                         Vec to_even)
{
    switch (rounding) {
    case PTO_ROUND_RNE:
        return to_even;
    case PTO_ROUND_RDN:
        return negative & (rest != 0);
    case PTO_ROUND_RUP:
        return ~negative & (rest != 0);
    case PTO_ROUND_RNA:
        return rest >= 0.5f;
    case PTO_ROUND_RHB:
        return (rest > 0.5f) | (~negative & (rest == 0.5f));
    default:
        return vec_splat(32, 0);
    }
}

VEC_INLINE void whole_step(Cursor *at, Form form)
{
    const float shifter = 0x1p23f;
    const Vec one = (Vec)((VecF32) { 0 } + 1);
    VecF32 a = load_float(form.type, at->a);
    VecF32 x = (VecF32)magnitude_of(a), nearest, below;
    Vec up;

    if (unlikely(any_greater((Vec)x, F32_MAX) ||
                 at->args->rounding == PTO_ROUND_RTO)) {
        step_exactly(at, form);
        return;
    }
    nearest = (VecF32)vec_select(x < shifter, (Vec)(x + shifter - shifter),
                                 (Vec)x);
    below = nearest - (VecF32)((nearest > x) & one);
    up = rounds_up(at->args->rounding, (Vec)a < 0, x - below, nearest > x);
    at->inexact |= below != x;
    store_float(at, form, at->dst,
                (VecF32)((Vec)(below + (VecF32)(up & one)) |
                         ((Vec)a & ~F32_MAGNITUDE)));
}

VEC_INLINE Vec canonical_double(VecF64 x)
{
    return vec_select(VEC_IS_NAN(x),
                      vec_splat(64, pto_format_nan(pto_format(PTO_FP64))),
                      (Vec)x);
}

VEC_INLINE void double_step(Cursor *at, Form form)
{
    vec_store(at->dst, canonical_double(APPLY(form.op, (VecF64)vec_load(at->a),
                                              (VecF64)vec_load(at->b),
                                              vec_sqrt_double)));
}

VEC_INLINE Vec load_term(Cursor *at, Form form, const void *p)
{
    return form.type == PTO_FP64 ? vec_load(p) : (Vec)load_float(form.type, p);
}

/* The FP32 that @x rounds to in a shorter format.  A sum is exact if tiny. */
VEC_INLINE VecF32 round_total(Cursor *at, Form form, VecF32 x, bool is_sum)
{
    const PTOFormat f = pto_format(form.type);
    const int shift = F32_FRACTION_BITS - f.fraction_bits;

#ifdef VEC_HAS_HALF
    if (form.type == PTO_FP16) {
        return vec_round_to_half(x);
    }
#endif
    if (unlikely(is_unusual(f, x, !is_sum))) {
        return decode_float(form.type, narrow(at, form.type, x));
    }
    at->inexact |= (Vec)x & ((1 << shift) - 1);
    return (VecF32)(add_half((Vec)x, shift) & -(1 << shift));
}

VEC_INLINE Vec combine_terms(Cursor *at, Form form, Vec total, Vec term)
{
    bool is_sum = form.op == PTO_K_COL_SUM;
    VecF32 a = (VecF32)total, b = (VecF32)term, x;

    switch (form.type) {
    case PTO_FP64:
        return (Vec)(is_sum ? (VecF64)a + (VecF64)b : (VecF64)a * (VecF64)b);
    case PTO_FP32:
        return (Vec)(is_sum ? a + b : a * b);
    case PTO_HF32:
        x = to_odd_float(vec_to_double(a, 0) + vec_to_double(b, 0),
                         vec_to_double(a, 1) + vec_to_double(b, 1));
        break;
    default:
        x = is_sum ? a + b : a * b;
    }
    return (Vec)round_total(at, form, x, is_sum);
}

VEC_INLINE void store_total(Cursor *at, Form form, void *p, Vec total)
{
    if (form.type == PTO_FP64) {
        vec_store(p, canonical_double((VecF64)total));
    } else {
        store_float(at, form, p, (VecF32)total);
    }
}

#define FOLDER ((Folder) { load_term, combine_terms, store_total })

/* A row's terms must be taken in order, so each row has a lane. */
#define SIDE_WORDS (SIDE_BYTES / 4)

/* Two vectors of rows hide each other's waits, unless loads take longer. */
#define CHAINS (SQUARES > 2 ? 1 : 2)

/* Each chain takes @rows: whole squares, or one row, which fills all lanes. */
VEC_INLINE void fold_turned_rows(Form form, const PTOKernelArgs *args,
                                 size_t first, int chains, size_t rows)
{
    const size_t stride = rows == 1 ? 0 : args->a_stride * sizeof(float);
    const uint8_t *a = pto_element_address(args->a, 32, first * args->a_stride);
    uint32_t *dst = (uint32_t *)args->dst + first * args->dst_stride;
    PTO_UNINITIALIZED VecF32 totals[CHAINS];

    for (int n = 0; n < chains; n++) {
        totals[n] = (VecF32)load_splat(32, args->b);
    }
    for (size_t left = args->columns; left; left -= SIDE_WORDS) {
#pragma GCC unroll 2
        for (int n = 0; n < chains; n++) {
            PTO_UNINITIALIZED Vec terms[SIDE_WORDS];

            load_turned(terms, a + n * VEC_WORDS * stride, stride,
                        sizeof(float), DIV_ROUND_UP(rows, SIDE_WORDS));
#pragma GCC unroll 4
            for (int i = 0; i < SIDE_WORDS; i++) {
                totals[n] = form.op == PTO_K_ROW_SUM
                                ? totals[n] + (VecF32)terms[i]
                                : totals[n] * (VecF32)terms[i];
            }
        }
        a += SIDE_BYTES;
    }
#pragma GCC unroll 2
    for (int n = 0; n < chains; n++, dst += VEC_WORDS * args->dst_stride) {
        Vec results = (Vec)canonical(totals[n]);

        if (rows == VEC_WORDS && args->dst_stride == 1) {
            vec_store(dst, results);
            continue;
        }
        for (size_t i = 0; i < rows; i++) {
            dst[i * args->dst_stride] = results[i];
        }
    }
}

VEC_INLINE unsigned turned_loop(const PTOKernel *k, const PTOKernelArgs *args,
                                Form form, void *unused)
{
    size_t row = 0;

    for (; row + CHAINS * VEC_WORDS <= args->rows; row += CHAINS * VEC_WORDS) {
        fold_turned_rows(form, args, row, CHAINS, VEC_WORDS);
    }
    while (row + SIDE_WORDS <= args->rows) {
        size_t rows = MIN(ROUND_DOWN(args->rows - row, SIDE_WORDS), VEC_WORDS);

        fold_turned_rows(form, args, row, 1, rows);
        row += rows;
    }
    for (; row < args->rows; row++) {
        fold_turned_rows(form, args, row, 1, 1);
    }
    return 0;
}

#define CHEAP(X, step, op, type, lanes)                           \
    X(wide, STEPS(step, STORES_WIDE(PTO_##type) ? float_steps : NULL), op, \
      type, type, lanes, RAISES)

#define OPERATIONS(X, step, type, lanes)                          \
    CHEAP(X, step, ADD, type, lanes)                              \
    CHEAP(X, step, SUB, type, lanes)                              \
    CHEAP(X, step, MUL, type, lanes)                              \
    X(map, step, DIV, type, type, lanes, RAISES)                  \
    X(map, step, SQRT, type, type, lanes, RAISES)                 \
    X(map, step, RECIP, type, type, lanes, RAISES)

#define REDUCTION(X, op, type, lanes) \
    X(column, FOLDER, COL_##op, type, type, lanes, RAISES)

#define WORDS(X, type, step, fma)                                 \
    OPERATIONS(X, step, type, PRODUCED_LANES(type))               \
    REDUCTION(X, SUM, type, VEC_WORDS)                            \
    X(map, fma, FMA, type, type, VEC_WORDS, RAISES)               \
    X(map, modulo_step, REM, type, type, VEC_WORDS, ROUNDS)       \
    X(map, modulo_step, FMOD, type, type, VEC_WORDS, ROUNDS)

#define FLOAT(X, type, fma) \
    WORDS(X, type, float_step, fma) REDUCTION(X, PROD, type, VEC_WORDS)

#define WIDENING(X, type) \
    X(map, widening_sub_step, SUB_FP32, type, type, VEC_WORDS, RAISES)

#define WHOLE(X, type) X(map, whole_step, WHOLE, type, type, VEC_WORDS, ROUNDS)

#define BODIES(X)                                                 \
    OPERATIONS(X, double_step, FP64, VEC_LANES(64)) DOUBLE_FMA(X) \
    REDUCTION(X, SUM, FP64, VEC_LANES(64))                        \
    REDUCTION(X, PROD, FP64, VEC_LANES(64))                       \
    FLOAT(X, FP32, fma_step)                                      \
    X(turned, NULL, ROW_SUM, FP32, FP32, SIDE_WORDS, RAISES)      \
    X(turned, NULL, ROW_PROD, FP32, FP32, SIDE_WORDS, RAISES)     \
    WORDS(X, TF32, padded_step, long_fma_step)                    \
    WORDS(X, HF32, padded_step, long_fma_step)                    \
    FLOAT(X, FP16, short_fma_step) FLOAT(X, BF16, short_fma_step) \
    FLOAT(X, E4M3, short_fma_step) FLOAT(X, E5M2, short_fma_step) \
    WIDENING(X, FP16) WIDENING(X, BF16)                           \
    WHOLE(X, FP32) WHOLE(X, FP16) WHOLE(X, BF16)

DEFINE_BODIES(pto_arithmetic_bodies, BODIES);
