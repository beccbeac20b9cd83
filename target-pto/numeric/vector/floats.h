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

    F64_FRACTION_BITS = 52,
    F64_BIAS = 1023,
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

/* Whether any word is above @limit, as an unsigned number. */
VEC_INLINE bool any_above(Vec words, uint32_t limit)
{
    return vec_find_less(32, false, vec_word(limit), words);
}

/* The same for words that are not negative, which some hosts do faster. */
VEC_INLINE bool any_greater(Vec words, int32_t limit)
{
    return vec_find_less(32, true, vec_word(limit), words);
}

/* Raises NV on the host for a signaling NaN. */
VEC_INLINE VecF32 canonical(VecF32 x)
{
    return vec_replace_nans(x, vec_word(F32_NAN));
}

/* The low or the high words of VEC_WORDS elements of 64 bits. */
VEC_INLINE Vec load_halves(const uint8_t *p, int high)
{
    return vec_unzip(32, vec_load(p), vec_load(p + VEC_BYTES), high);
}

/* Extends a signed integer by its sign, and cuts a wider element short. */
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
    case 64:
        return load_halves(p, 0);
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
    case 64:
        vec_store(p, vec_zip(words, words >> 31, 0));
        vec_store(p + VEC_BYTES, vec_zip(words, words >> 31, 1));
        break;
    default:
        vec_store_truncate(pto_type_bits(type), p, words);
    }
}

/* A HiF8's prefix tells how its other bits divide. */
VEC_INLINE VecF32 decode_hif8(Vec words)
{
    Vec body = words & (HIF8_SIGN - 1), wide = (body << F32_FRACTION_BITS) +
                                               F32_POWER(-HIF8_SUBNORMAL_BIAS);

#pragma GCC unroll 5
    for (int width = 0; width < HIF8_RANGES; width++) {
        const PTOHiF8Range range = pto_hif8_range(width);
        const int32_t leading = width ? F32_MIN_NORMAL << (width - 1) : 0;
        Vec fields = (body - range.prefix)
                     << (F32_FRACTION_BITS - range.fraction_bits);
        Vec exponent = fields & -F32_MIN_NORMAL;

        fields += vec_select((fields & leading) != 0, -2 * exponent,
                             vec_word(leading));
        wide = vec_select(body >= range.prefix, fields + F32_POWER(0), wide);
    }
    wide = vec_select(body == HIF8_INFINITY, vec_word(F32_INFINITY), wide);
    return (VecF32)vec_select(body == 0, (words != 0) & F32_NAN,
                              wide | (words & HIF8_SIGN) << 24);
}

/* Exact, and a signaling NaN stays one. */
VEC_INLINE VecF32 decode_float(PTODataType type, Vec words)
{
    const PTOFormat f = pto_format(type);
    const int shift = F32_FRACTION_BITS - f.fraction_bits;
    const int32_t sign = pto_format_sign(f);
    Vec magnitude = words & (sign - 1), wide;
    VecF32 subnormal;

    if (f.family == PTO_FORMAT_TAPERED) {
        return decode_hif8(words);
    }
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
#ifdef VEC_HAS_PACKS
    if (type == PTO_BF16) {
        return (VecF32)vec_load_high_halves(p);
    }
#endif
    return decode_float(type, load_words(type, p));
}

/* narrow.c: FP32 to any shorter binary format, with all its special cases. */
Vec PTO_PATH_SYMBOL(pto_narrow)(PTODataType type, VecF32 x,
                                PTORounding rounding, bool saturate,
                                unsigned *flags);

VEC_INLINE Vec narrow(Cursor *at, PTODataType type, VecF32 x)
{
    unsigned flags = 0;
    Vec words = PTO_PATH_SYMBOL(pto_narrow)(type, x, at->rounding, at->saturate,
                                            &flags);

    at->flags |= flags;
    return words;
}

/* Adds what makes dropping @count bits round to nearest even. */
VEC_INLINE Vec add_half(Vec bits, int count)
{
    return bits + ((1 << (count - 1)) - 1) + (bits >> count & 1);
}

/* Whether rounding @x to @f may overflow or underflow, or meets a NaN. */
VEC_INLINE bool is_unusual(PTOFormat f, VecF32 x, bool check_tiny)
{
    const int32_t least = F32_POWER(1 - f.bias);
    const int32_t greatest = F32_POWER(-f.bias) +
        (pto_format_max(f) << (F32_FRACTION_BITS - f.fraction_bits));
    Vec magnitude = magnitude_of(x);

    return any_greater(magnitude, greatest) ||
           (check_tiny && any_above(-magnitude, -least));
}

/* Rounds to a format shorter than FP32, without the host's FPU. */
VEC_INLINE Vec encode_float(Cursor *at, PTODataType type, VecF32 x)
{
    const PTOFormat f = pto_format(type);
    const int shift = F32_FRACTION_BITS - f.fraction_bits;
    const int32_t rebias = F32_POWER(-f.bias), sign = pto_format_sign(f);
    Vec bits = (Vec)x;

    /* With FP32's exponent, a subnormal differs only in its flags. */
    if (f.family == PTO_FORMAT_TAPERED ||
        unlikely(at->rounding != PTO_ROUND_RNE ||
                 is_unusual(f, x, rebias || at->want_flags))) {
        return narrow(at, type, x);
    }

    at->inexact |= bits & ((1 << shift) - 1);
    if (!rebias) {
        return (Vec)((VecU32)add_half(bits, shift) >> shift << f.padding_bits);
    }
    return add_half(vec_max(magnitude_of(x) - rebias, (Vec) {}), shift)
           >> shift | (bits >> 31 & sign);
}

/* Whether the host's conversion to FP16 gives all that is asked for. */
VEC_INLINE bool host_rounds_half(const Cursor *at, Form form)
{
    return form.to == PTO_FP16 && at->as_host &&
           (form.fpu == PTO_FPU_RAISES || !at->want_flags);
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

/* Rounds to odd, for a rounding still to come.  Only for FP32's range. */
VEC_INLINE VecF32 to_odd_float(VecF64 low, VecF64 high)
{
    const uint64_t dropped = BIT_ULL(F64_FRACTION_BITS - F32_FRACTION_BITS) - 1;
    VecU64 a = (VecU64)low, b = (VecU64)high;

    return vec_to_float((VecF64)((a | ((a & dropped) + dropped)) & ~dropped),
                        (VecF64)((b | ((b & dropped) + dropped)) & ~dropped));
}

/* Stores FP64 in a format shorter than FP32. */
VEC_INLINE void store_doubles(Cursor *at, Form form, VecF64 low, VecF64 high)
{
    const int32_t unit = 1 << (F64_FRACTION_BITS - 32);
    const int32_t least = (F64_BIAS + 1 - F32_BIAS) * unit;
    const int32_t beyond = (F64_BIAS + 1 + F32_BIAS) * unit;
    Vec top = (vec_unzip(32, (Vec)low, (Vec)high, 1) & INT32_MAX) |
              ((vec_unzip(32, (Vec)low, (Vec)high, 0) != 0) & 1);

    if (unlikely(any_greater(top, beyond - 1) || any_above(-top, -least))) {
        step_exactly(at, form);
    } else {
        store_float(at, form, at->dst, to_odd_float(low, high));
    }
}

#endif
