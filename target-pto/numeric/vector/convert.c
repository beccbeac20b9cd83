/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Conversions to and from FP32 and S32, and between the commonest other
 * types.  Most of the remaining pairs are made of two of these.
 */
#include "qemu/osdep.h"
#include "produce.h"

/* Integers below this are exact in FP32. */
#define EXACT_LIMIT (1 << (F32_FRACTION_BITS + 1))

VEC_INLINE bool is_signed(PTODataType type)
{
    return pto_type_kind(type) == PTO_KIND_SIGNED;
}

/* The range of an integer type, as far as it lies in that of S32. */
VEC_INLINE int32_t greatest(PTODataType type)
{
    return MIN(UINT64_MAX >> (64 - pto_type_bits(type) + is_signed(type)),
               INT32_MAX);
}

VEC_INLINE int32_t least(PTODataType type)
{
    return is_signed(type) ? ~greatest(type) : 0;
}

/* Whether load_words() loses something of an integer. */
VEC_INLINE bool exceeds_words(PTODataType type, const void *p)
{
    Vec signs;

    if (pto_type_bits(type) < 64) {
        return false;
    }
    signs = load_halves(p, 0) >> 31;
    return any_bit(is_signed(type) ? load_halves(p, 1) ^ signs
                                   : load_halves(p, 1) | signs);
}

VEC_INLINE Vec clamp(PTODataType type, Vec words)
{
    return vec_min(vec_max(words, vec_word(least(type))),
                   vec_word(greatest(type)));
}

VEC_INLINE void integer_step(Cursor *at, Form form)
{
    Vec words = load_words(form.type, at->a);

    if (at->saturate && exceeds_words(form.type, at->a)) {
        step_exactly(at, form);
        return;
    }
    if (at->saturate && form.type == PTO_U32) {
        words = vec_min_max(false, 32, false, words,
                            vec_word(greatest(form.to)));
    } else if (at->saturate) {
        words = clamp(form.to, words);
    }
    store_words(form.to, at->dst, words);
}

VEC_INLINE VecF32 load_source(Cursor *at, Form form, size_t offset)
{
    return load_float(form.type, at->a + offset);
}

VEC_INLINE void float_step(Cursor *at, Form form)
{
    if (form.to == PTO_FP32 && unlikely(at->saturate) &&
        any_greater(magnitude_of(load_source(at, form, 0)), F32_MAX)) {
        step_exactly(at, form);
    } else {
        store_produced(at, form, load_source);
    }
}

VEC_INLINE bool float_steps(Cursor *at, Form form)
{
    return store_wide(at, form, load_source);
}

/* The lanes whose integer may not be exact in FP32. */
VEC_INLINE Vec find_large(PTODataType type, Vec words)
{
    int32_t offset = is_signed(type) ? EXACT_LIMIT : 0;

    if (pto_type_bits(type) < 32) {
        return (Vec) {};
    }
    return vec_below(32, vec_word(EXACT_LIMIT + offset), words + offset);
}

VEC_INLINE VecF32 load_integers(Cursor *at, Form form, size_t offset)
{
    const int32_t low_bits = UINT32_MAX / EXACT_LIMIT;
    Vec words = load_words(form.type, at->a + offset);

    /* Round to odd what FP32 cannot hold, for the rounding to come. */
    if (form.to != PTO_FP32) {
        words = vec_select(find_large(form.type, words),
                           (words | ((words & low_bits) + low_bits)) &
                           ~low_bits, words);
    }
    return form.type == PTO_U32 ? __builtin_convertvector((VecU32)words, VecF32)
                                : to_float(words);
}

VEC_INLINE void from_integer_step(Cursor *at, Form form)
{
    if (form.to != PTO_FP32) {
        store_produced(at, form, load_integers);
    } else if (unlikely(exceeds_words(form.type, at->a) ||
                        (at->rounding != PTO_ROUND_RNE &&
                         any_word(find_large(form.type,
                                             load_words(form.type, at->a)))))) {
        step_exactly(at, form);
    } else {
        vec_store(at->dst, (Vec)load_integers(at, form, 0));
    }
}

VEC_INLINE bool from_integer_steps(Cursor *at, Form form)
{
    return store_wide(at, form, load_integers);
}

/* Rounds @whole + @rest, where the rest is less than 1 in magnitude. */
VEC_INLINE Vec round_sum(Vec whole, VecF32 rest, PTORounding rounding)
{
    Vec below = rest < 0, inexact = rest != 0, lower = whole + below;
    VecF32 half = (VecF32)((below & ~F32_MAGNITUDE) | F32_POWER(-1));
    Vec odd = (lower & 1) != 0, up;

    switch (rounding) {
    case PTO_ROUND_RNE:
        up = (rest > half) | ((rest == half) & odd);
        break;
    case PTO_ROUND_RNA:
        up = (rest > half) | ((rest == half) & (lower >= 0));
        break;
    case PTO_ROUND_RHB:
        up = rest >= half;
        break;
    case PTO_ROUND_RUP:
        up = inexact;
        break;
    case PTO_ROUND_RTZ:
        up = inexact & (lower < 0);
        break;
    case PTO_ROUND_RTO:
        up = inexact & ~odd;
        break;
    default:
        return lower;
    }
    return lower - up;
}

/* Gives the words that the result's type cannot hold their value and flag. */
VEC_INLINE Vec fit_words(Cursor *at, Form form, Vec words, VecF32 rest)
{
    Vec clamped = clamp(form.to, words), outside = clamped != words;
    int32_t indefinite = is_signed(form.to) ? least(form.to) : -1;

    at->flags |= any_word(outside) ? PTO_FLAG_NV : 0;
    at->inexact |= magnitude_of(rest) & ~outside;
    return at->saturate ? clamped
                        : vec_select(outside, vec_word(indefinite), words);
}

/* To an unsigned type, a negative number counts as a great one. */
VEC_INLINE Vec size_for(PTODataType to, VecF32 x)
{
    return is_signed(to) ? magnitude_of(x) : (Vec)x;
}

/* Whether the host's conversion will do, for all up to those @sizes. */
VEC_INLINE bool converts_plainly(const Cursor *at, Form form, Vec sizes)
{
    return !any_above(sizes,
                      ((Vec)to_float(vec_word(greatest(form.to))))[0] - 1) &&
           (at->rounding == PTO_ROUND_RTZ || at->rounding == PTO_ROUND_RNE);
}

VEC_INLINE Vec convert_plainly(Cursor *at, VecF32 x)
{
    Vec words = at->rounding == PTO_ROUND_RTZ ? __builtin_convertvector(x, Vec)
                                              : vec_to_nearest(x);

    if (unlikely(at->want_inexact)) {
        at->inexact |= (Vec)(to_float(words) - x);
    }
    return words;
}

VEC_INLINE void to_integer_step(Cursor *at, Form form)
{
    VecF32 x = load_float(form.type, at->a), rest;
    Vec words = __builtin_convertvector(x, Vec);

    if (likely(converts_plainly(at, form, size_for(form.to, x)))) {
        words = convert_plainly(at, x);
    } else if (unlikely(any_greater(magnitude_of(x), F32_POWER(31) - 1))) {
        step_exactly(at, form);
        return;
    } else {
        rest = x - to_float(words);
        words = fit_words(at, form, round_sum(words, rest, at->rounding), rest);
    }
    store_words(form.to, at->dst, words);
}

/* A NaN or a great number converts to a word that no byte holds. */
VEC_INLINE bool to_byte_steps(Cursor *at, Form form)
{
    PTO_UNINITIALIZED Vec words[WIDE];
    Cursor next = *at;
    Vec bytes;

    if (at->rounding != PTO_ROUND_RNE && at->rounding != PTO_ROUND_RTZ) {
        return false;
    }
#pragma GCC unroll 4
    for (int i = 0; i < WIDE; i++) {
        words[i] = convert_plainly(&next, vec_great_if_nan(
                                              load_source(&next, form, 0)));
        advance(&next, form, 1);
    }
    if (!vec_fit_bytes(is_signed(form.to), words, &bytes)) {
        return false;
    }
    vec_store(at->dst, bytes);
    at->inexact = next.inexact;
    return true;
}

VEC_INLINE void to_double_step(Cursor *at, Form form)
{
    VecF32 x = load_float(PTO_FP32, at->a);

    if (unlikely(any_greater(magnitude_of(x), F32_MAX))) {
        step_exactly(at, form);
    } else {
        vec_store(at->dst, (Vec)vec_to_double(x, 0));
        vec_store(at->dst + VEC_BYTES, (Vec)vec_to_double(x, 1));
    }
}

VEC_INLINE void from_double_step(Cursor *at, Form form)
{
    VecF64 low = (VecF64)vec_load(at->a);
    VecF64 high = (VecF64)vec_load(at->a + VEC_BYTES);

    if (form.to != PTO_FP32) {
        store_doubles(at, form, low, high);
    } else if (unlikely(at->rounding != PTO_ROUND_RNE || at->saturate)) {
        step_exactly(at, form);
    } else {
        store_float(at, form, at->dst, vec_to_float(low, high));
    }
}

/* The lanes where @product is not exactly @a * @b. */
VEC_INLINE Vec find_rounded(VecF32 product, VecF32 a, VecF32 b)
{
#ifdef VEC_HAS_FMA
    return vec_fma(a, b, -product) != 0;
#else
    return vec_to_float(vec_to_double(a, 0) * vec_to_double(b, 0) -
                        vec_to_double(product, 0),
                        vec_to_double(a, 1) * vec_to_double(b, 1) -
                        vec_to_double(product, 1)) != 0;
#endif
}

/* Rounding the product does no harm, unless it lands on a multiple of 1/2. */
VEC_INLINE void quantize_step(Cursor *at, Form form)
{
    VecF32 x = load_float(PTO_FP32, at->a);
    VecF32 scale = (VecF32)vec_word(at->args->scale);
    VecF32 product = x * scale, rest;
    Vec words, hard;

    hard = (magnitude_of(product) >= F32_POWER(30)) |
           ((magnitude_of(product) == 0) & (magnitude_of(x) != 0));
    words = __builtin_convertvector((VecF32)((Vec)product & ~hard), Vec);
    rest = product - to_float(words);
    hard |= ((rest == 0) | (magnitude_of(rest) == F32_POWER(-1))) &
            find_rounded(product, x, scale);
    if (unlikely(any_word(hard))) {
        step_exactly(at, form);
        return;
    }
    words = round_sum(words + at->args->zero_point, rest, at->rounding);
    at->inexact |= magnitude_of(rest);
    store_words(form.to, at->dst, at->saturate ? clamp(form.to, words) : words);
}

VEC_INLINE void dequantize_step(Cursor *at, Form form)
{
    Vec steps = load_words(form.type, at->a) - at->args->zero_point;

    if (unlikely(at->rounding != PTO_ROUND_RNE)) {
        step_exactly(at, form);
    } else {
        vec_store(at->dst,
                  (Vec)(to_float(steps) * (VecF32)vec_word(at->args->scale)));
    }
}

#define CONVERSION(X, step, from, to, fpu) \
    X(map, step, CONVERT, from, to, VEC_WORDS, fpu)

/* The types whose conversions are worth the code of wide steps. */
#define IS_USUAL(type)                                                  \
    (PTO_##type == PTO_FP32 || PTO_##type == PTO_FP16 ||                \
     PTO_##type == PTO_BF16 || PTO_##type == PTO_S32 ||                 \
     PTO_##type == PTO_S8 || PTO_##type == PTO_U8)

#define PRODUCED(X, step, from, to)                                     \
    X(wide, STEPS(step, IS_USUAL(from) && STORES_WIDE(PTO_##to) ? step##s \
                                                                : NULL), \
      CONVERT, from, to, PRODUCED_LANES(to), RAISES)

#define TO_INTEGER(X, from, to)                                         \
    X(wide, STEPS(to_integer_step,                                      \
                  pto_type_bits(PTO_##to) == 8 ? to_byte_steps : NULL), \
      CONVERT, from, to, VEC_WORDS, ROUNDS)

#define FLOATS(X, one, other) \
    PRODUCED(X, float_step, one, other) PRODUCED(X, float_step, other, one)

#define FROM_DOUBLE(X, to) CONVERSION(X, from_double_step, FP64, to, RAISES)

#define INTEGERS(X, one, other)                              \
    CONVERSION(X, integer_step, one, other, UNUSED)          \
    CONVERSION(X, integer_step, other, one, UNUSED)

#define MIXED(X, floating, integer)                          \
    TO_INTEGER(X, floating, integer)                         \
    PRODUCED(X, from_integer_step, integer, floating)

#define INTEGER(X, type) MIXED(X, FP32, type) INTEGERS(X, S32, type)

#define QUANTIZED(X, type)                                            \
    X(map, quantize_step, QUANTIZE, type, type, VEC_WORDS, ROUNDS)    \
    X(map, dequantize_step, DEQUANTIZE, type, type, VEC_WORDS, RAISES)

#define BODIES(X)                                                            \
    FLOATS(X, FP32, TF32) FLOATS(X, FP32, HF32) FLOATS(X, FP32, FP16)        \
    FLOATS(X, FP32, BF16) FLOATS(X, FP32, E4M3) FLOATS(X, FP32, E5M2)        \
    FLOATS(X, FP32, E3M2) FLOATS(X, FP32, E2M3) FLOATS(X, FP32, E2M1X2)      \
    FLOATS(X, FP32, E1M2X2) FLOATS(X, FP32, HIF4X2) FLOATS(X, FP16, BF16)    \
    CONVERSION(X, float_step, FP32, FP32, RAISES)                            \
    CONVERSION(X, float_step, E8M0, FP32, RAISES)                            \
    CONVERSION(X, to_double_step, FP32, FP64, ROUNDS)                        \
    FLOATS(X, FP32, HIF8)                                                    \
    FROM_DOUBLE(X, FP32) FROM_DOUBLE(X, FP16) FROM_DOUBLE(X, BF16)           \
    CONVERSION(X, integer_step, S32, S32, UNUSED)                            \
    INTEGER(X, U32) INTEGER(X, S16) INTEGER(X, U16) INTEGER(X, S8)           \
    INTEGER(X, U8) INTEGER(X, S4X2) INTEGER(X, U4X2)                         \
    INTEGER(X, S64) INTEGER(X, U64)                                          \
    MIXED(X, FP32, S32) MIXED(X, FP16, S32) MIXED(X, BF16, S32)              \
    MIXED(X, FP16, S8) MIXED(X, BF16, S8)                                    \
    QUANTIZED(X, S8) QUANTIZED(X, U8)

DEFINE_BODIES(pto_convert_bodies, BODIES);
