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

/* From BF16 to BF16 no lane need move: the two vectors take turns. */
VEC_INLINE bool interleaves(Form form)
{
    return form.type == PTO_BF16 && form.to == PTO_BF16;
}

/*
 * Two vectors make one of BF16.  One look at the packed result shows that
 * there was nothing special, unless it has zeros.
 */
VEC_INLINE void store_bfloats(Cursor *at, Form form, VecF32 low, VecF32 high)
{
    const PTOFormat f = pto_format(PTO_BF16);
    const uint16_t least = (1 << f.fraction_bits) + 1;
    const uint16_t greatest = pto_format_max(f), magnitude = INT16_MAX;
    Vec first = add_half((Vec)low, 16), second = add_half((Vec)high, 16);
    Vec packed = interleaves(form)
                     ? (Vec)((VecU32)first >> 16) | (second & ~UINT16_MAX)
                     : vec_high_halves(first, second);
    VecS16 above_least = (VecS16)(((VecU16)packed & magnitude) +
                                  (uint16_t)(INT16_MIN - least));
    bool suspect = vec_any((Vec)(above_least >
                                 (int16_t)(INT16_MIN + greatest - least)));

    if (unlikely(at->rounding != PTO_ROUND_RNE ||
                 (suspect && (is_unusual(f, low, true) ||
                              is_unusual(f, high, true))))) {
        first = narrow(at, PTO_BF16, low);
        second = narrow(at, PTO_BF16, high) << 16;
        packed = interleaves(form) ? first | second
                                   : vec_high_halves(first << 16, second);
    } else {
        at->inexact |= ((Vec)low | (Vec)high) & UINT16_MAX;
    }
    vec_store(at->dst, packed);
}

/* Gives VEC_WORDS results, from the sources' elements at @offset bytes on. */
typedef VecF32 Producer(Cursor *at, Form form, size_t offset);

VEC_INLINE VecF32 load_operand(Form form, const uint8_t *p, size_t offset)
{
    if (interleaves(form)) {
        return (VecF32)(offset ? vec_load(p) & ~UINT16_MAX : vec_load(p) << 16);
    }
    return load_float(form.type, p + offset);
}

/* The lanes of a step that calls store_produced(). */
#define PRODUCED_LANES(to) (PTO_##to == PTO_BF16 ? 2 * VEC_WORDS : VEC_WORDS)

VEC_INLINE void store_produced(Cursor *at, Form form, Producer *produce)
{
    VecF32 x = produce(at, form, 0);

    if (form.to == PTO_BF16) {
        store_bfloats(at, form, x,
                      produce(at, form,
                              VEC_WORDS * pto_type_bits(form.type) / 8));
    } else {
        store_float(at, form, at->dst, x);
    }
}

/* In each piece, the low halves of its words and then the high. */
VEC_INLINE Vec sort_halves(VecF32 x)
{
    Vec piece = vec_iota() / 4, word = vec_iota() % 4;
    Vec places = (piece * 8 + word % 2 * 4 + word / 2) * 0x10001 + 0x20000;

    return (Vec)VEC_SHUFFLE((VecU16)x, (VecU16)x, (VecU16)places);
}

/* The high or the low halves of the words of @a and @b, in some order. */
VEC_INLINE VecU16 halves_of(Form form, VecF32 a, VecF32 b, bool high)
{
    Vec even = high ? (Vec)((VecU32)a >> 16) : (Vec)a;
    Vec odd = high ? (Vec)b : (Vec)b << 16;
    Vec turns = vec_iota() * 0x20002 + ((2 * VEC_WORDS + 1) << 16);

    return interleaves(form)
               ? VEC_SHUFFLE((VecU16)even, (VecU16)odd, (VecU16)turns)
               : (VecU16)unzip(64, sort_halves(a), sort_halves(b), high);
}

/* From that order to the result's. */
VEC_INLINE Vec in_order(Form form, Vec halves)
{
    Vec pair = vec_iota() / 2;
    Vec places = pair % PIECES * 4 + pair / PIECES * 2 + vec_iota() % 2;

    return interleaves(form) ? halves : VEC_SHUFFLE(halves, halves, places);
}

VEC_INLINE bool produces_unusual(Cursor at, Form form, Producer *produce)
{
    const size_t second = VEC_WORDS * pto_type_bits(form.type) / 8;
    bool any = false;

    for (int i = 0; i < WIDE; i++, advance(&at, form, 1)) {
        any |= is_unusual(pto_format(form.to), produce(&at, form, 0), true) ||
               is_unusual(pto_format(form.to), produce(&at, form, second), true);
    }
    return any;
}

/* The halves that are kept show that nothing is special, unless some are 0. */
VEC_INLINE bool store_wide_bfloats(Cursor *at, Form form, Producer *produce)
{
    const PTOFormat f = pto_format(PTO_BF16);
    const bool tiny_is_exact = form.op == PTO_K_ADD || form.op == PTO_K_SUB;
    const uint16_t least = tiny_is_exact ? 0 : BIT(f.fraction_bits);
    PTO_UNINITIALIZED VecU16 packed[WIDE];
    Vec above_least = {}, inexact = {};
    Cursor next = *at;

#pragma GCC unroll 4
    for (int i = 0; i < WIDE; i++) {
        VecF32 first = produce(&next, form, 0);
        VecF32 second = produce(&next, form,
                                VEC_WORDS * pto_type_bits(form.type) / 8);
        VecU16 kept = halves_of(form, first, second, true);
        VecU16 lost = halves_of(form, first, second, false);

        packed[i] = kept - (VecU16)((VecS16)((lost | (kept & 1)) ^ 0x8000) > 0);
        inexact |= (Vec)lost;
        above_least = vec_min_max(true, 16, false, above_least,
                                  (Vec)((kept & INT16_MAX) - least));
        advance(&next, form, 1);
    }
    if (unlikely(vec_any(vec_below(16, vec_splat(16, pto_format_max(f) - 1 -
                                                     least), above_least))) &&
        produces_unusual(*at, form, produce)) {
        return false;
    }
#pragma GCC unroll 4
    for (int i = 0; i < WIDE; i++) {
        vec_store(at->dst + i * VEC_BYTES, in_order(form, (Vec)packed[i]));
    }
    at->inexact |= inexact;
    return true;
}

/* Whether store_wide() serves a result of this type. */
#ifdef VEC_HAS_HALF
#define STORES_WIDE(to) ((to) == PTO_FP32 || (to) == PTO_FP16 || (to) == PTO_BF16)
#else
#define STORES_WIDE(to) ((to) == PTO_FP32)
#endif

/* Where the host's rounding is right, only a NaN needs care. */
VEC_INLINE bool store_wide(Cursor *at, Form form, Producer *produce)
{
    PTO_UNINITIALIZED VecF32 x[WIDE];
    Cursor next = *at;

    if (!STORES_WIDE(form.to) || !at->as_host) {
        return false;
    }
    if (form.to == PTO_BF16) {
        return store_wide_bfloats(at, form, produce);
    }
#pragma GCC unroll 4
    for (int i = 0; i < WIDE; i++) {
        x[i] = produce(&next, form, 0);
        advance(&next, form, 1);
    }
    if (pto_type_kind(form.type) == PTO_KIND_FLOAT &&
        any_word(vec_either_nan(x[0], x[1]) | vec_either_nan(x[2], x[3]))) {
        return false;
    }
#pragma GCC unroll 4
    for (int i = 0; i < WIDE; i++) {
#ifdef VEC_HAS_HALF
        if (form.to == PTO_FP16) {
            vec_store_half(at->dst + i * VEC_BYTES / 2, x[i]);
            continue;
        }
#endif
        vec_store(at->dst + i * VEC_BYTES, (Vec)x[i]);
    }
    return true;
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
