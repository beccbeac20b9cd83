/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Vectors of the path that is being compiled.
 *
 * Kernels are written in GCC's vector extensions.  The few things that those
 * cannot say, or that they compile badly, are in one header for each host:
 *
 *   vec_any(mask)                  whether any bit of a lane mask is set
 *   vec_mask_to_bits(bits, mask)   one bit a lane, lane 0 lowest
 *   vec_load_extend(bits, is_signed, p), vec_store_truncate(bits, p, v)
 *                                  8- or 16-bit elements to and from words
 *   vec_to_double(x, half), vec_to_float(low, high)
 *   vec_to_nearest(x)              the nearest words
 *   vec_great_if_nan(x)            @x, but a NaN converts to a word far from 0
 *   vec_dot_pairs(a, b)            in each word, the sum of the products of its
 *                                  signed halves
 *   vec_interleave(bits, a, b, half)
 *                                  lanes of @a and @b in turn, from one half of
 *                                  each piece of 128 bits
 *   vec_sqrt(x), vec_sqrt_double(x)
 *   with VEC_HAS_FMA               vec_fma(a, b, c), vec_fma_double(a, b, c)
 *   with VEC_HAS_HALF              vec_load_half(p), vec_store_half(p, x),
 *                                  vec_round_to_half(x)
 *   with VEC_HAS_MIN_MAX           vec_host_min_max(), for up to 32 bits
 *   with VEC_HAS_QUADS             vec_add_quads(), vec_can_fuse_quads()
 *   with VEC_HAS_ZIP_BYTES         vec_zip_bytes()
 *   with VEC_HAS_MASKS             vec_find_less(), vec_find_equal(),
 *                                  vec_replace_nans()
 *   with VEC_HAS_HIGH_HALVES       vec_high_halves()
 *   with VEC_HAS_PACKS             vec_any_nan(), vec_load_high_halves(),
 *                                  vec_fit_bytes()
 */
#ifndef PTO_NUMERIC_VECTOR_H
#define PTO_NUMERIC_VECTOR_H

#include "qemu/bitops.h"
#include "qemu/bswap.h"
#include "../paths.h"

/* Widths and types are constants in a kernel, so their switches fold away. */
#define VEC_INLINE \
    static inline QEMU_ALWAYS_INLINE

#if defined(__AVX512F__)
#define VEC_BYTES 64
#elif defined(__AVX2__)
#define VEC_BYTES 32
#else
#define VEC_BYTES 16
#endif

#define VEC_LANES(bits) (VEC_BYTES * 8 / (bits))
#define VEC_WORDS VEC_LANES(32)

#define VEC_OF(type) type __attribute__((vector_size(VEC_BYTES)))

typedef VEC_OF(uint8_t) VecU8;
typedef VEC_OF(uint16_t) VecU16;
typedef VEC_OF(uint32_t) VecU32;
typedef VEC_OF(uint64_t) VecU64;
typedef VEC_OF(int8_t) VecS8;
typedef VEC_OF(int16_t) VecS16;
typedef VEC_OF(int32_t) VecS32;
typedef VEC_OF(int64_t) VecS64;
typedef VEC_OF(float) VecF32;
typedef VEC_OF(double) VecF64;

/* Lanes of any width.  It is also the type of a comparison of words. */
typedef VecS32 Vec;

#define VEC_IS_NAN(x) ((Vec)((x) != (x)))

/* The lanes of @a followed by @b that the lanes of @indices name. */
#ifdef __clang__
#define VEC_SHUFFLE(a, b, indices) ({                           \
    typeof(a) both_[2] = { a, b }, out_ = indices;              \
    const int lanes_ = sizeof(out_) / sizeof(out_[0]);          \
                                                                \
    for (int i_ = 0; i_ < lanes_; i_++) {                       \
        out_[i_] = both_[out_[i_] / lanes_][out_[i_] % lanes_]; \
    }                                                           \
    out_;                                                       \
})
#else
#define VEC_SHUFFLE __builtin_shuffle
#endif

VEC_INLINE Vec vec_load(const void *p)
{
    Vec v;

    memcpy(&v, p, sizeof(v));
    return v;
}

VEC_INLINE void vec_store(void *p, Vec v)
{
    memcpy(p, &v, sizeof(v));
}

/* 0, 1, 2, ... in the words. */
VEC_INLINE Vec vec_iota(void)
{
    static const int32_t numbers[PTO_MAX_VECTOR_BYTES / 4] = {
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
    };

    return vec_load(numbers);
}

#ifdef __x86_64__
#include "x86.h"
#else
#include "neon.h"
#endif

VEC_INLINE Vec vec_splat(unsigned bits, uint64_t value)
{
    switch (bits) {
    case 8:
        return (Vec)((VecU8) {} + (uint8_t)value);
    case 16:
        return (Vec)((VecU16) {} + (uint16_t)value);
    case 32:
        return (Vec)((VecU32) {} + (uint32_t)value);
    default:
        return (Vec)((VecU64) {} + value);
    }
}

VEC_INLINE Vec vec_word(uint32_t value)
{
    return vec_splat(32, value);
}

VEC_INLINE Vec vec_select(Vec mask, Vec if_set, Vec if_clear)
{
    return (mask & if_set) | (~mask & if_clear);
}

/* Defines name(bits, a, b): a C operator on Signed or Unsigned lanes. */
#define VEC_OPERATOR(name, sign, operator)                            \
    VEC_INLINE Vec name(unsigned bits, Vec a, Vec b)                  \
    {                                                                 \
        switch (bits) {                                               \
        case 8:                                                       \
            return (Vec)((Vec##sign##8)a operator(Vec##sign##8)b);    \
        case 16:                                                      \
            return (Vec)((Vec##sign##16)a operator(Vec##sign##16)b);  \
        case 32:                                                      \
            return (Vec)((Vec##sign##32)a operator(Vec##sign##32)b);  \
        default:                                                      \
            return (Vec)((Vec##sign##64)a operator(Vec##sign##64)b);  \
        }                                                             \
    }

VEC_OPERATOR(vec_add, U, +)
VEC_OPERATOR(vec_sub, U, -)
VEC_OPERATOR(vec_mul_lanes, U, *)
VEC_OPERATOR(vec_shl, U, <<)
VEC_OPERATOR(vec_shr, U, >>)
VEC_OPERATOR(vec_sar, S, >>)
VEC_OPERATOR(vec_equal, U, ==)
VEC_OPERATOR(vec_less, S, <)
VEC_OPERATOR(vec_below, U, <)

/* x86 multiplies no bytes, and the compiler's way round that is slow. */
VEC_INLINE Vec vec_mul(unsigned bits, Vec a, Vec b)
{
    VecU16 x = (VecU16)a, y = (VecU16)b;

    return bits == 8 ? (Vec)((x * y & 0xff) | (x >> 8) * (y & 0xff00))
                     : vec_mul_lanes(bits, a, b);
}

#ifndef VEC_HAS_MASKS

/* These two give one bit a lane. */
VEC_INLINE uint64_t vec_find_less(unsigned bits, bool is_signed, Vec a, Vec b)
{
    return vec_mask_to_bits(bits, is_signed ? vec_less(bits, a, b)
                                            : vec_below(bits, a, b));
}

VEC_INLINE uint64_t vec_find_equal(unsigned bits, Vec a, Vec b)
{
    return vec_mask_to_bits(bits, vec_equal(bits, a, b));
}

/* Raises NV on the host for a signaling NaN. */
VEC_INLINE VecF32 vec_replace_nans(VecF32 x, Vec replacement)
{
    return (VecF32)vec_select(VEC_IS_NAN(x), replacement, (Vec)x);
}

#endif

/* The even or the odd lanes, of 16 or 32 bits, of @a, and then those of @b. */
VEC_INLINE Vec vec_unzip(unsigned bits, Vec a, Vec b, int odd)
{
    static const uint16_t even16[] = {
        0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30,
        32, 34, 36, 38, 40, 42, 44, 46, 48, 50, 52, 54, 56, 58, 60, 62,
    };

    if (bits == 16) {
        return (Vec)VEC_SHUFFLE((VecU16)a, (VecU16)b,
                                (VecU16)vec_load(even16) + (uint16_t)odd);
    }
    return VEC_SHUFFLE(a, b, 2 * vec_iota() + odd);
}

#ifndef VEC_HAS_HIGH_HALVES

/* Those of the words of @a, and then of @b. */
VEC_INLINE Vec vec_high_halves(Vec a, Vec b)
{
    return vec_unzip(16, a, b, 1);
}

#endif

#ifndef VEC_HAS_PACKS

VEC_INLINE bool vec_any_nan(const VecF32 x[4])
{
    return vec_any(VEC_IS_NAN(x[0]) | VEC_IS_NAN(x[1]) | VEC_IS_NAN(x[2]) |
                   VEC_IS_NAN(x[3]));
}

/* Gives the words as bytes, if each lies in the range of one. */
VEC_INLINE bool vec_fit_bytes(bool is_signed, const Vec words[4], Vec *bytes)
{
    const int32_t offset = is_signed ? -INT8_MIN : 0;
    Vec all = {};

#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        vec_store_truncate(8, (uint8_t *)bytes + i * VEC_WORDS, words[i]);
        all |= words[i] + offset;
    }
    return !vec_any((all & ~UINT8_MAX) != 0);
}

#endif

/* Words from @a and @b in turn, out of one half of each. */
VEC_INLINE Vec vec_zip(Vec a, Vec b, int half)
{
    Vec word = vec_iota();

    return VEC_SHUFFLE(a, b, (word & 1) * VEC_WORDS + (word >> 1) +
                             half * VEC_WORDS / 2);
}

VEC_INLINE Vec vec_is_negative(unsigned bits, Vec a)
{
    return vec_less(bits, a, (Vec) {});
}

VEC_INLINE Vec vec_min_max(bool maximum, unsigned bits, bool is_signed, Vec a,
                           Vec b)
{
    Vec less = is_signed ? vec_less(bits, a, b) : vec_below(bits, a, b);

#ifdef VEC_HAS_MIN_MAX
    if (bits <= 32) {
        return vec_host_min_max(maximum, bits, is_signed, a, b);
    }
#endif
    return maximum ? vec_select(less, b, a) : vec_select(less, a, b);
}

/* These two are for signed words. */
VEC_INLINE Vec vec_min(Vec a, Vec b)
{
    return vec_min_max(false, 32, true, a, b);
}

VEC_INLINE Vec vec_max(Vec a, Vec b)
{
    return vec_min_max(true, 32, true, a, b);
}

#endif
