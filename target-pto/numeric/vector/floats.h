/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Elements of up to 32 bits, worked on as words or as FP32.
 */
#ifndef PTO_NUMERIC_VECTOR_FLOATS_H
#define PTO_NUMERIC_VECTOR_FLOATS_H

#include "../formats.h"
#include "loops.h"

enum {
    F32_FRACTION_BITS = 23,
    F32_BIAS = 127,
    F32_MIN_NORMAL = 0x00800000,
    F32_MAX = 0x7f7fffff,
    F32_INFINITY = 0x7f800000,
    F32_NAN = 0x7fc00000,
    F32_MAGNITUDE = 0x7fffffff,
};

#define F32_POWER(exponent) ((F32_BIAS + (exponent)) << F32_FRACTION_BITS)

VEC_INLINE Vec magnitude_of(VecF32 x)
{
    return (Vec)x & F32_MAGNITUDE;
}

VEC_INLINE VecF32 to_float(Vec integers)
{
    return __builtin_convertvector(integers, VecF32);
}

VEC_INLINE bool any_word(Vec mask)
{
    return vec_mask_to_bits(32, mask);
}

/* The comparison raises NV on the host for a signaling NaN. */
VEC_INLINE VecF32 canonical(VecF32 x)
{
    return (VecF32)vec_select(x != x, vec_word(F32_NAN), (Vec)x);
}

/* Extends each element by its sign if it is a signed integer. */
VEC_INLINE Vec load_words(PTODataType type, const void *p)
{
    bool is_signed = pto_type_kind(type) == PTO_KIND_SIGNED;
    uint64_t nibbles;
    Vec top;

    switch (pto_type_bits(type)) {
    case 4:
        nibbles = ldn_le_p(p, VEC_WORDS / 2);
        top = vec_shl(32, vec_select(vec_iota() < 8, vec_word(nibbles),
                                     vec_word(nibbles >> 32)),
                      28 - (vec_iota() & 7) * 4);
        return is_signed ? top >> 28 : vec_shr(32, top, vec_word(28));
    case 32:
        return vec_load(p);
    default:
        return vec_load_extend(pto_type_bits(type), is_signed, p);
    }
}

VEC_INLINE void store_words(PTODataType type, uint8_t *p, Vec words)
{
    VecU64 pairs = (VecU64)(words & 15);

    switch (pto_type_bits(type)) {
    case 4:
        pairs |= pairs >> 28;
#pragma GCC unroll 8
        for (int i = 0; i < VEC_LANES(64); i++) {
            p[i] = pairs[i];
        }
        break;
    case 32:
        vec_store(p, words);
        break;
    default:
        vec_store_truncate(pto_type_bits(type), p, words);
    }
}

/* Exact, and a signaling NaN stays one. */
VEC_INLINE VecF32 decode_float(PTODataType type, Vec words)
{
    const PTOFormat f = pto_format(type);
    const int shift = F32_FRACTION_BITS - f.fraction_bits;
    const int32_t sign = pto_format_sign(f);
    Vec magnitude = words & (sign - 1), wide;
    VecF32 subnormal;

    if (f.family == PTO_FORMAT_SCALE) {
        wide = vec_max(words << shift, vec_word(F32_MIN_NORMAL / 2));
        return (VecF32)(wide | ((wide == F32_INFINITY) & F32_NAN));
    }
    if (f.bias == F32_BIAS) {
        return (VecF32)(f.padding_bits ? words & -(1 << shift)
                                       : words << shift);
    }

    subnormal = to_float(magnitude) *
                (VecF32)vec_word(F32_POWER(1 - f.bias - f.fraction_bits));
    wide = vec_select(magnitude < 1 << f.fraction_bits, (Vec)subnormal,
                      (magnitude << shift) + F32_POWER(-f.bias));
    wide |= (magnitude > (int32_t)pto_format_max(f)) & F32_INFINITY;
    return (VecF32)(wide | (words & sign) << (31 - ctz32(sign)));
}

/* The host's conversion of FP16 makes a signaling NaN quiet, and raises NV. */
VEC_INLINE VecF32 load_float(PTODataType type, const void *p)
{
#ifdef VEC_HAS_HALF
    if (type == PTO_FP16) {
        return vec_load_half(p);
    }
#endif
    return decode_float(type, load_words(type, p));
}

/* narrow.c: FP32 to any shorter binary format, with all its special cases. */
Vec PTO_PATH_SYMBOL(pto_narrow)(PTODataType type, VecF32 x,
                                PTORounding rounding, bool saturate,
                                unsigned *flags);

/* Rounds to a format shorter than FP32, without the host's FPU. */
VEC_INLINE Vec encode_float(Cursor *at, PTODataType type, VecF32 x)
{
    const PTOFormat f = pto_format(type);
    const int shift = F32_FRACTION_BITS - f.fraction_bits;
    const int32_t rebias = F32_POWER(-f.bias), sign = pto_format_sign(f);
    const int32_t least = rebias + F32_MIN_NORMAL;
    const int32_t greatest = rebias + (pto_format_max(f) << shift);
    Vec magnitude = magnitude_of(x), bits = (Vec)x;
    Vec half = (bits >> shift & 1) + ((1 << (shift - 1)) - 1);
    uint64_t unusual = vec_mask_to_bits(32, magnitude > greatest);

    /* With FP32's exponent, a subnormal differs only in its flags. */
    if (rebias || at->want_flags) {
        unusual |= vec_mask_to_bits(32, vec_below(32, magnitude - 1,
                                                  vec_word(least - 1)));
    }
    if (unlikely(unusual || at->rounding != PTO_ROUND_RNE)) {
        unsigned flags = 0;
        Vec words = PTO_PATH_SYMBOL(pto_narrow)(type, x, at->rounding,
                                                at->saturate, &flags);

        at->flags |= flags;
        return words;
    }

    at->inexact |= bits & ((1 << shift) - 1);
    if (!rebias) {
        return (Vec)((VecU32)(bits + half) >> shift << f.padding_bits);
    }
    return (vec_max(magnitude - rebias, (Vec) {}) + half) >> shift |
           (bits >> 31 & sign);
}

/* Whether the host's conversion to FP16 gives all that is asked for. */
VEC_INLINE bool host_rounds_half(const Cursor *at, Form form)
{
    return form.to == PTO_FP16 && at->rounding == PTO_ROUND_RNE &&
           !at->saturate && (form.fpu == PTO_FPU_RAISES || !at->want_flags);
}

/* Rounds to the result's type.  For FP32, saturation is left to the caller. */
VEC_INLINE void store_float(Cursor *at, Form form, void *p, VecF32 x)
{
#ifdef VEC_HAS_HALF
    if (likely(host_rounds_half(at, form))) {
        vec_store_half(p, canonical(x));
        return;
    }
#endif
    store_words(form.to, p, form.to == PTO_FP32 ? (Vec)canonical(x)
                                                : encode_float(at, form.to, x));
}

#endif
