/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Exponential, logarithm and reciprocal square root, up to FP32.
 *
 * They are estimated in FP64.  An estimate that lies too near a rounding
 * boundary for its error bound is left to the reference, so the bits do not
 * depend on how the estimate was made.  The shorter formats need no such
 * test: no value of theirs comes near, as the tests of all values show.
 */
#include "qemu/osdep.h"
#include "floats.h"

/* Above the relative error of each estimate. */
#define ERROR_BOUND 0x1p-40

#define LN2 0x1.62e42fefa39efp-1

/* Beyond this, an exponential is outside the range of FP32. */
#define EXP_LIMIT 128.0f

VEC_INLINE VecF64 splat(double value)
{
    return value - (VecF64) {};
}

VEC_INLINE VecF64 multiply_add(VecF64 a, VecF64 b, VecF64 c)
{
#ifdef VEC_HAS_FMA
    return vec_fma_double(a, b, c);
#else
    return a * b + c;
#endif
}

/* The even and the odd terms go side by side; @count is odd. */
VEC_INLINE VecF64 polynomial(const double *coefficients, int count, VecF64 x)
{
    VecF64 even = splat(coefficients[count - 1]), square = x * x;
    VecF64 odd = splat(coefficients[count - 2]);

#pragma GCC unroll 8
    for (int i = count - 3; i > 0; i -= 2) {
        even = multiply_add(even, square, splat(coefficients[i]));
        odd = multiply_add(odd, square, splat(coefficients[i - 1]));
    }
    return multiply_add(odd, x,
                        multiply_add(even, square, splat(coefficients[0])));
}

VEC_INLINE VecF64 estimate_exp(VecF32 argument, int half)
{
    static const double series[] = {
        1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040,
        1. / 40320, 1. / 362880, 1. / 3628800,
    };

    /* Adding this leaves the nearest integer in the low bits. */
    const double shifter = 0x1.8p52;
    VecF64 x = vec_to_double(argument, half);
    VecF64 power = multiply_add(x, splat(1 / LN2), splat(shifter));
    VecF64 rest = multiply_add(shifter - power, splat(LN2), x);

    return (VecF64)((VecU64)polynomial(series, ARRAY_SIZE(series), rest) +
                    ((VecU64)power << F64_FRACTION_BITS));
}

VEC_INLINE VecF64 estimate_log(VecF32 argument, int half)
{
    static const double series[] = {
        2, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15, 2. / 17,
    };

    /* Take out a power of two, to leave 0.75 <= x < 1.5. */
    Vec power = (((Vec)argument + F32_MIN_NORMAL / 2) >> F32_FRACTION_BITS) -
                F32_BIAS;
    VecF64 x = vec_to_double((VecF32)((Vec)argument - power * F32_MIN_NORMAL),
                             half);
    VecF64 ratio = (x - 1) / (x + 1);

    return multiply_add(ratio,
                        polynomial(series, ARRAY_SIZE(series), ratio * ratio),
                        vec_to_double(to_float(power), half) * LN2);
}

VEC_INLINE VecF64 estimate(PTOKernelOp op, VecF32 x, int half)
{
    switch (op) {
    case PTO_K_EXP:
        return estimate_exp(x, half);
    case PTO_K_LOG:
        return estimate_log(x, half);
    default:
        return 1 / vec_sqrt_double(vec_to_double(x, half));
    }
}

/* Drops the bits that FP32 has no room for. */
VEC_INLINE VecF64 truncate_to_float(VecF64 x)
{
    return (VecF64)((VecU64)x &
                    -(1ULL << (F64_FRACTION_BITS - F32_FRACTION_BITS)));
}

/* The lanes whose result is a rational number, and so needs no rounding. */
VEC_INLINE Vec find_exact(PTOKernelOp op, VecF32 x)
{
    switch (op) {
    case PTO_K_EXP:
        return (magnitude_of(x) == 0) | (magnitude_of(x) == F32_INFINITY);
    case PTO_K_LOG:
        return (Vec)x == F32_POWER(0);
    default:
        /* A power of four has an odd biased exponent and no fraction. */
        return ((Vec)x & (2 * F32_MIN_NORMAL - 1)) == F32_MIN_NORMAL;
    }
}

/* Gives FP32, or else rounds to odd.  Adds the doubtful lanes to @hard. */
VEC_INLINE VecF32 evaluate(Form form, VecF32 x, Vec inexact, Vec *hard)
{
    VecF64 low = estimate(form.op, x, 0), high = estimate(form.op, x, 1);
    VecF32 result;

    if (form.type == PTO_FP32) {
        result = vec_to_float(low * (1 - ERROR_BOUND),
                              high * (1 - ERROR_BOUND));
        *hard |= result != vec_to_float(low * (1 + ERROR_BOUND),
                                        high * (1 + ERROR_BOUND));
        return result;
    }
    result = vec_to_float(truncate_to_float(low), truncate_to_float(high));
    return (VecF32)(((Vec)result + (inexact & ((Vec)result == F32_INFINITY))) |
                    (inexact & 1));
}

VEC_INLINE void store_result(Cursor *at, Form form, VecF32 x, Vec inexact)
{
    at->inexact |= inexact;
    store_float(at, form, at->dst, x);
}

#ifdef VEC_HAS_FMA

/* Within this, an exponential is a normal number of FP32. */
#define QUICK_EXP_LIMIT 87.0f
/* As many entries of a table as one of the host's shuffles takes. */
#define ENTRY_BITS (VEC_WORDS == 16 ? 5 : 3)
#define ENTRIES (1 << ENTRY_BITS)
#define MOST_ENTRIES 32
/* The test of all FP32 shows that this is enough. */
#define QUICK_EXP_MARGIN (0x1p-25f / (ENTRIES * ENTRIES))
/* Set in no number of a shorter format, nor half way between two. */
#define BELOW_SHORT_FORMATS 0x3ff

VEC_INLINE VecF32 splat_float(float value)
{
    return value - (VecF32) {};
}

/* The entries that the low bits of each word name. */
VEC_INLINE VecF32 look_up(const float table[MOST_ENTRIES], Vec index)
{
    VecF32 low = {}, high = {};

#pragma GCC unroll 16
    for (int i = 0; i < VEC_WORDS; i++) {
        low[i] = table[i % ENTRIES * (MOST_ENTRIES / ENTRIES)];
        high[i] = table[(i + VEC_WORDS) % ENTRIES * (MOST_ENTRIES / ENTRIES)];
    }
    return (VecF32)VEC_SHUFFLE((Vec)low, (Vec)high, index);
}

/*
 * The same as evaluate(), as the sum of two FP32, which takes half the vectors.
 * It is 2 ** (n / ENTRIES) times a series, and doubtful in one lane of some
 * hundreds or thousands.
 */
VEC_INLINE bool quick_exp(Form form, VecF32 x, VecF32 *result)
{
    static const float powers[] = {
        0x1p0f, 0x1.059b0ep0f, 0x1.0b5586p0f, 0x1.11301ep0f,
        0x1.172b84p0f, 0x1.1d4874p0f, 0x1.2387a6p0f, 0x1.29e9ep0f,
        0x1.306fep0f, 0x1.371a74p0f, 0x1.3dea64p0f, 0x1.44e086p0f,
        0x1.4bfdaep0f, 0x1.5342b6p0f, 0x1.5ab07ep0f, 0x1.6247ecp0f,
        0x1.6a09e6p0f, 0x1.71f75ep0f, 0x1.7a1148p0f, 0x1.82589ap0f,
        0x1.8ace54p0f, 0x1.93737cp0f, 0x1.9c4918p0f, 0x1.a5503cp0f,
        0x1.ae89fap0f, 0x1.b7f77p0f, 0x1.c199bep0f, 0x1.cb720ep0f,
        0x1.d5818ep0f, 0x1.dfc974p0f, 0x1.ea4afap0f, 0x1.f50766p0f,
    };
    /* The logarithm of what each power lacks. */
    static const float lacks[] = {
        0, -0x1.947416p-25f, 0x1.8d96d4p-25f, -0x1.dda2fep-25f,
        -0x1.9c0c22p-27f, -0x1.a2fbb4p-25f, 0x1.964902p-25f, -0x1.2b0dbcp-25f,
        0x1.125002p-25f, -0x1.cde8cep-26f, 0x1.370be4p-25f, 0x1.336de2p-30f,
        -0x1.0a3552p-25f, -0x1.c541b6p-26f, -0x1.00d8acp-27f, -0x1.6cb284p-25f,
        0x1.26055cp-26f, 0x1.8b2bb8p-26f, -0x1.05cb44p-25f, -0x1.1c2142p-26f,
        0x1.67a1cap-28f, -0x1.348e56p-25f, 0x1.a3b5e4p-28f, -0x1.0b7ec8p-25f,
        -0x1.f9c306p-27f, -0x1.e4c886p-26f, -0x1.6961b4p-28f, -0x1.b5151ep-28f,
        -0x1.a5217cp-28f, -0x1.ab7132p-26f, 0x1.61428ep-28f, -0x1.2ad5f8p-27f,
    };
    const float shifter = 0x1.8p23f, step = LN2 / ENTRIES;
    VecF32 shifted = vec_fma(x, splat_float(ENTRIES / LN2),
                             splat_float(shifter));
    VecF32 minus_n = shifter - shifted, power = look_up(powers, (Vec)shifted);
    VecF32 high = vec_fma(minus_n, splat_float(step), x); /* exact */
    VecF32 low = vec_fma(minus_n, splat_float(LN2 / ENTRIES - step),
                         look_up(lacks, (Vec)shifted));
    VecF32 rest = high + low, square = rest * rest;
    VecF32 last = ENTRIES == MOST_ENTRIES ? splat_float(1. / 24) :
                  vec_fma(rest, splat_float(1. / 120), splat_float(1. / 24));
    VecF32 series = vec_fma(
        last, square, vec_fma(rest, splat_float(1. / 6), splat_float(1. / 2)));
    VecF32 head = vec_fma(power, high, power);
    VecF32 tail = vec_fma(power, vec_fma(square, series, low),
                          vec_fma(power, high, power - head));
    Vec sum = (Vec)(head + (tail - QUICK_EXP_MARGIN));
    Vec upper = (Vec)(head + (tail + QUICK_EXP_MARGIN));
    Vec limit = (Vec)splat_float(QUICK_EXP_LIMIT);

    *result = (VecF32)(sum + ((Vec)shifted >> ENTRY_BITS << F32_FRACTION_BITS));
    if (form.type == PTO_FP32) {
        return !(vec_find_less(32, true, limit, magnitude_of(x)) |
                 vec_find_less(32, true, sum, upper));
    }
    return !any_word((magnitude_of(x) > limit) |
                     ((sum & BELOW_SHORT_FORMATS) == 0));
}

#else

VEC_INLINE bool quick_exp(Form form, VecF32 x, VecF32 *result)
{
    return false;
}

#endif

VEC_INLINE void careful_exp(Cursor *at, Form form, VecF32 x)
{
    Vec inexact = ~find_exact(form.op, x);
    Vec hard = magnitude_of(x) > F32_INFINITY, result;

    x = (VecF32)(((Vec)x & ~F32_MAGNITUDE) |
                 vec_min(magnitude_of(x), (Vec)(EXP_LIMIT - (VecF32) {})));
    result = (Vec)evaluate(form, x, inexact, &hard);
    if (unlikely(any_word(hard))) {
        step_exactly(at, form);
        return;
    }
    if (form.type == PTO_FP32 &&
        any_above(result - F32_MIN_NORMAL, F32_MAX - F32_MIN_NORMAL)) {
        at->flags |=
            (any_word(inexact & (result > F32_MAX)) ? PTO_FLAG_OF : 0) |
            (any_word(inexact & (result < F32_MIN_NORMAL)) ? PTO_FLAG_UF : 0);
    }
    store_result(at, form, (VecF32)result, inexact);
}

VEC_INLINE void exp_step(Cursor *at, Form form)
{
    VecF32 x = load_float(form.type, at->a), result;

    if (unlikely(!quick_exp(form, x, &result))) {
        careful_exp(at, form, x);
    } else if (form.type == PTO_FP32) {
        at->inexact |= magnitude_of(x);
        vec_store(at->dst, (Vec)result);
    } else {
        store_result(at, form, result, magnitude_of(x));
    }
}

/* For the two functions that have a pole at zero. */
VEC_INLINE void pole_step(Cursor *at, Form form)
{
    Vec bits = (Vec)load_float(form.type, at->a);
    Vec zero = (bits & F32_MAGNITUDE) == 0;
    VecF32 x = (VecF32)vec_select(zero, vec_word(F32_POWER(0)), bits);
    Vec inexact = ~find_exact(form.op, x);
    Vec hard = ((Vec)x < F32_MIN_NORMAL) | ((Vec)x > F32_MAX);
    Vec result = (Vec)evaluate(form, x, inexact, &hard);
    Vec pole = (form.op == PTO_K_LOG ? vec_word(~F32_MAGNITUDE) : bits) |
               (form.type == PTO_E4M3 ? F32_NAN : F32_INFINITY);

    if (unlikely(any_word(hard))) {
        step_exactly(at, form);
        return;
    }
    at->flags |= any_word(zero) ? PTO_FLAG_DZ : 0;
    store_result(at, form, (VecF32)vec_select(zero, pole, result), inexact);
}

#define FUNCTIONS(X, type)                                          \
    X(map, exp_step, EXP, type, type, VEC_WORDS, ROUNDS)            \
    X(map, pole_step, LOG, type, type, VEC_WORDS, ROUNDS)           \
    X(map, pole_step, RSQRT, type, type, VEC_WORDS, ROUNDS)

#define BODIES(X)                                                   \
    FUNCTIONS(X, FP32) FUNCTIONS(X, FP16) FUNCTIONS(X, BF16)        \
    FUNCTIONS(X, TF32) FUNCTIONS(X, HF32)                           \
    FUNCTIONS(X, E4M3) FUNCTIONS(X, E5M2)

DEFINE_BODIES(pto_elementary_bodies, BODIES);
