/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Floating arithmetic.
 *
 * Formats of up to 16 bits compute in FP32.  That has more than twice their
 * precision, so for one operation its rounding never changes the final one.
 */
#include "qemu/osdep.h"
#include "floats.h"

/* The operations that are an operator for any vector type. */
#define APPLY(op, a, b)                                \
    ((op) == PTO_ADD ? (a) + (b) :                     \
     (op) == PTO_SUB ? (a) - (b) :                     \
     (op) == PTO_MUL ? (a) * (b) : (a) / (b))

VEC_INLINE void float_step(Cursor *at, Form form)
{
    VecF32 x = load_float(form.type, at->a);

    if (form.op == PTO_K_SQRT) {
        x = vec_sqrt(x);
    } else if (form.op == PTO_K_RECIP) {
        x = 1 / x;
    } else {
        VecF32 b = load_float(form.type, at->b);

        x = APPLY((PTOArithmetic)form.op, x, b);
    }

    /* A division by zero is no overflow, even where there is no infinity. */
    if (form.type == PTO_E4M3) {
        x = (VecF32)((Vec)x | ((magnitude_of(x) == F32_INFINITY) & F32_NAN));
    }
    store_float(at, form, at->dst, x);
}

VEC_INLINE void widening_sub_step(Cursor *at, Form form)
{
    const PTOFormat f = pto_format(form.type);
    const int32_t magnitude = pto_format_sign(f) - 1;
    Vec greater = vec_max(load_words(form.type, at->a) & magnitude,
                          load_words(form.type, at->b) & magnitude);

    if (unlikely(any_word(greater > (int32_t)pto_format_last_number(f)))) {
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

/* The lanes, other than zeros, whose exponent is not within @limit of 0. */
VEC_INLINE uint64_t is_extreme(VecF32 x, int limit)
{
    Vec magnitude = magnitude_of(x);

    return vec_mask_to_bits(32, magnitude >= F32_POWER(limit)) |
           vec_mask_to_bits(32, vec_below(32, magnitude - 1,
                                          vec_word(F32_POWER(-limit))));
}

/* The product of short elements is exact in FP32, if it is within range. */
VEC_INLINE void short_fma_step(Cursor *at, Form form)
{
    VecF32 a = load_float(form.type, at->a), b = load_float(form.type, at->b);
    VecF32 c = load_float(form.type, at->c);

    if (unlikely(is_extreme(a, 60) | is_extreme(b, 60) | is_extreme(c, 120))) {
        step_exactly(at, form);
    } else {
        store_float(at, form, at->dst, odd_sum(a * b, c));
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
        nans = (VecF32)result != (VecF32)result;
    } else {
        result = (Vec)vec_fma_double((VecF64)a, (VecF64)b, (VecF64)c);
        nans = (Vec)((VecF64)result != (VecF64)result);
    }
    if (unlikely(any_word(nans))) {
        step_exactly(at, form);
    } else {
        vec_store(at->dst, result);
    }
}

#define DOUBLE_FMA(X) X(map, fma_step, FMA, FP64, FP64, VEC_LANES(64), RAISES)

#else

DEFINE_ODD_SUM(odd_sum_double, VecF64, VecS64)

VEC_INLINE VecF64 fma_half(VecF32 a, VecF32 b, VecF32 c, int half)
{
    return odd_sum_double(vec_to_double(a, half) * vec_to_double(b, half),
                          vec_to_double(c, half));
}

/* The product of two FP32 is exact in FP64. */
VEC_INLINE void fma_step(Cursor *at, Form form)
{
    VecF32 a = (VecF32)vec_load(at->a), b = (VecF32)vec_load(at->b);
    VecF32 c = (VecF32)vec_load(at->c);

    if (unlikely(any_word((magnitude_of(a) > F32_MAX) |
                          (magnitude_of(b) > F32_MAX) |
                          (magnitude_of(c) > F32_MAX)))) {
        step_exactly(at, form);
    } else {
        vec_store(at->dst, (Vec)vec_to_float(fma_half(a, b, c, 0),
                                             fma_half(a, b, c, 1)));
    }
}

#define DOUBLE_FMA(X)

#endif

VEC_INLINE Vec canonical_double(VecF64 x)
{
    return vec_select((Vec)(x != x),
                      vec_splat(64, pto_format_nan(pto_format(PTO_FP64))),
                      (Vec)x);
}

VEC_INLINE void double_step(Cursor *at, Form form)
{
    VecF64 x = (VecF64)vec_load(at->a);

    if (form.op == PTO_K_SQRT) {
        x = vec_sqrt_double(x);
    } else if (form.op == PTO_K_RECIP) {
        x = 1 / x;
    } else {
        VecF64 b = (VecF64)vec_load(at->b);

        x = APPLY((PTOArithmetic)form.op, x, b);
    }
    vec_store(at->dst, canonical_double(x));
}

VEC_INLINE Vec load_term(Cursor *at, Form form, const void *p)
{
    return form.type == PTO_FP64 ? vec_load(p) : (Vec)load_float(form.type, p);
}

VEC_INLINE Vec combine_terms(Cursor *at, Form form, Vec total, Vec term)
{
    PTOArithmetic op = pto_reduction_step(form.op);
    VecF32 x;

    if (form.type == PTO_FP64) {
        return (Vec)APPLY(op, (VecF64)total, (VecF64)term);
    }
    x = APPLY(op, (VecF32)total, (VecF32)term);
#ifdef VEC_HAS_HALF
    if (form.type == PTO_FP16) {
        return (Vec)vec_round_to_half(x);
    }
#endif
    return (Vec)(form.type == PTO_FP32
                 ? x : decode_float(form.type, encode_float(at, form.type, x)));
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

#define OPERATIONS(X, step, type, lanes)                          \
    X(map, step, ADD, type, type, lanes, RAISES)                  \
    X(map, step, SUB, type, type, lanes, RAISES)                  \
    X(map, step, MUL, type, type, lanes, RAISES)                  \
    X(map, step, DIV, type, type, lanes, RAISES)                  \
    X(map, step, SQRT, type, type, lanes, RAISES)                 \
    X(map, step, RECIP, type, type, lanes, RAISES)                \
    X(column, FOLDER, COL_SUM, type, type, lanes, RAISES)         \
    X(column, FOLDER, COL_PROD, type, type, lanes, RAISES)

#define FLOAT(X, type, fma)                                       \
    OPERATIONS(X, float_step, type, VEC_WORDS)                    \
    X(map, fma, FMA, type, type, VEC_WORDS, RAISES)

#define WIDENING(X, type) \
    X(map, widening_sub_step, SUB_FP32, type, type, VEC_WORDS, RAISES)

#define BODIES(X)                                                 \
    OPERATIONS(X, double_step, FP64, VEC_LANES(64)) DOUBLE_FMA(X) \
    FLOAT(X, FP32, fma_step)                                      \
    FLOAT(X, FP16, short_fma_step) FLOAT(X, BF16, short_fma_step) \
    FLOAT(X, E4M3, short_fma_step) FLOAT(X, E5M2, short_fma_step) \
    WIDENING(X, FP16) WIDENING(X, BF16)

DEFINE_BODIES(pto_arithmetic_bodies, BODIES);
