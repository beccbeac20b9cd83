/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The part of vector.h for SSE2, AVX2 and AVX-512.
 */
#ifndef PTO_NUMERIC_VECTOR_X86_H
#define PTO_NUMERIC_VECTOR_X86_H

#define VEC_REGISTERS (VEC_BYTES == 64 ? 32 : 16)

#if VEC_BYTES > 16
/* GCC 12 warns of the vectors that its own intrinsics leave undefined. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#if VEC_BYTES == 16

#include <emmintrin.h>

#define X86(name) _mm_##name

typedef __m128i X86Int;

VEC_INLINE Vec vec_load_extend(unsigned bits, bool is_signed, const void *p)
{
    X86Int v = bits == 8 ? _mm_cvtsi32_si128(ldl_he_p(p)) : _mm_loadl_epi64(p);
    Vec top;

    v = bits == 8 ? _mm_unpacklo_epi8(v, v) : v;
    top = (Vec)_mm_unpacklo_epi16(v, v);
    return is_signed ? top >> (32 - bits) : (Vec)((VecU32)top >> (32 - bits));
}

VEC_INLINE void vec_store_truncate(unsigned bits, void *p, Vec v)
{
    X86Int fits = (X86Int)((Vec)((VecU32)v << (32 - bits)) >> (32 - bits));
    X86Int halves = _mm_packs_epi32(fits, fits);

    if (bits == 8) {
        stl_he_p(p, _mm_cvtsi128_si32(_mm_packs_epi16(halves, halves)));
    } else {
        _mm_storel_epi64(p, halves);
    }
}

VEC_INLINE VecF64 vec_to_double(VecF32 x, int half)
{
    return _mm_cvtps_pd(half ? (VecF32)_mm_movehl_ps(x, x) : x);
}

VEC_INLINE VecF32 vec_to_float(VecF64 low, VecF64 high)
{
    return _mm_movelh_ps(_mm_cvtpd_ps(low), _mm_cvtpd_ps(high));
}

VEC_INLINE X86Int pack_halfword_mask(X86Int mask)
{
    return _mm_packs_epi16(mask, _mm_setzero_si128());
}

#elif VEC_BYTES == 32

#define X86(name) _mm256_##name
#define X86_LOAD_HALF _mm_loadu_si128
#define X86_STORE_HALF _mm_storeu_si128
#define X86_LOAD_QUARTER _mm_loadl_epi64

typedef __m256i X86Int;

VEC_INLINE void vec_store_truncate(unsigned bits, void *p, Vec v)
{
    X86Int fits = (X86Int)(v & ((1 << bits) - 1));
    __m128i halves = _mm_packus_epi32(_mm256_castsi256_si128(fits),
                                      _mm256_extracti128_si256(fits, 1));

    if (bits == 8) {
        _mm_storel_epi64(p, _mm_packus_epi16(halves, halves));
    } else {
        _mm_storeu_si128(p, halves);
    }
}

VEC_INLINE VecF64 vec_to_double(VecF32 x, int half)
{
    return _mm256_cvtps_pd(half ? _mm256_extractf128_ps(x, 1)
                                : _mm256_castps256_ps128(x));
}

VEC_INLINE VecF32 vec_to_float(VecF64 low, VecF64 high)
{
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

VEC_INLINE X86Int pack_halfword_mask(X86Int mask)
{
    return _mm256_permute4x64_epi64(
        _mm256_packs_epi16(mask, _mm256_setzero_si256()),
        _MM_SHUFFLE(3, 1, 2, 0));
}

VEC_INLINE bool vec_any_nan(const VecF32 x[4])
{
    return _mm256_movemask_ps(
        _mm256_or_ps(_mm256_cmp_ps(x[0], x[1], _CMP_UNORD_Q),
                     _mm256_cmp_ps(x[2], x[3], _CMP_UNORD_Q)));
}

/* This takes one of the host's shuffles, where to extend and shift takes three. */
VEC_INLINE Vec vec_load_high_halves(const void *p)
{
    return (Vec)_mm256_shuffle_epi8(
        _mm256_broadcastsi128_si256(_mm_loadu_si128(p)),
        (X86Int)(vec_iota() * 0x02020000 + 0x01008080));
}

#define VEC_HAS_HIGH_HALVES

VEC_INLINE Vec vec_high_halves(Vec a, Vec b)
{
    return (Vec)_mm256_permute4x64_epi64(
        _mm256_packs_epi32((X86Int)(a >> 16), (X86Int)(b >> 16)),
        _MM_SHUFFLE(3, 1, 2, 0));
}

/* Packing works within pieces of 128 bits, which this takes in turn. */
VEC_INLINE Vec order_packed(X86Int words)
{
    return (Vec)_mm256_permutevar8x32_epi32(
        words, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

VEC_INLINE bool have_common_bit(X86Int a, X86Int b)
{
    return !_mm256_testz_si256(a, b);
}

#else

#define X86(name) _mm512_##name
#define X86_LOAD_HALF _mm256_loadu_si256
#define X86_STORE_HALF _mm256_storeu_si256
#define X86_LOAD_QUARTER _mm_loadu_si128

typedef __m512i X86Int;

VEC_INLINE void vec_store_truncate(unsigned bits, void *p, Vec v)
{
    if (bits == 8) {
        _mm_storeu_si128(p, _mm512_cvtepi32_epi8((X86Int)v));
    } else {
        _mm256_storeu_si256(p, _mm512_cvtepi32_epi16((X86Int)v));
    }
}

VEC_INLINE VecF64 vec_to_double(VecF32 x, int half)
{
    return _mm512_cvtps_pd(half ? _mm512_extractf32x8_ps(x, 1)
                                : _mm512_castps512_ps256(x));
}

VEC_INLINE VecF32 vec_to_float(VecF64 low, VecF64 high)
{
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)),
                              _mm512_cvtpd_ps(high), 1);
}

VEC_INLINE bool vec_any_nan(const VecF32 x[4])
{
    return !_kortestz_mask16_u8(_mm512_cmp_ps_mask(x[0], x[1], _CMP_UNORD_Q),
                                _mm512_cmp_ps_mask(x[2], x[3], _CMP_UNORD_Q));
}

VEC_INLINE Vec vec_load_high_halves(const void *p)
{
    return (Vec)_mm512_maskz_permutexvar_epi16(
        0xaaaaaaaa, (X86Int)(vec_iota() << 16),
        _mm512_castsi256_si512(_mm256_loadu_si256(p)));
}

VEC_INLINE Vec order_packed(X86Int words)
{
    return (Vec)_mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15),
        words);
}

VEC_INLINE bool have_common_bit(X86Int a, X86Int b)
{
    return _mm512_test_epi32_mask(a, b);
}

#define VEC_HAS_MASKS

#define X86_COMPARE(name)                                        \
    (bits == 8 ? _mm512_##name##8_mask((X86Int)a, (X86Int)b) :   \
     bits == 16 ? _mm512_##name##16_mask((X86Int)a, (X86Int)b) : \
     bits == 32 ? _mm512_##name##32_mask((X86Int)a, (X86Int)b) : \
     _mm512_##name##64_mask((X86Int)a, (X86Int)b))

VEC_INLINE uint64_t vec_find_less(unsigned bits, bool is_signed, Vec a, Vec b)
{
    return is_signed ? X86_COMPARE(cmplt_epi) : X86_COMPARE(cmplt_epu);
}

VEC_INLINE uint64_t vec_find_equal(unsigned bits, Vec a, Vec b)
{
    return X86_COMPARE(cmpeq_epi);
}

VEC_INLINE VecF32 vec_replace_nans(VecF32 x, Vec replacement)
{
    enum { PASS_ALL_BUT_NANS = 0x11111100, SIGNALING_IS_INVALID = 0x10 };

    return _mm512_fixupimm_ps((VecF32)replacement, x,
                              _mm512_set1_epi32(PASS_ALL_BUT_NANS),
                              SIGNALING_IS_INVALID);
}

#endif

VEC_INLINE uint64_t vec_mask_to_bits(unsigned bits, Vec mask)
{
    switch (bits) {
#if VEC_BYTES == 64
    case 8:
        return _mm512_movepi8_mask((X86Int)mask);
    case 16:
        return _mm512_movepi16_mask((X86Int)mask);
    case 32:
        return _mm512_movepi32_mask((X86Int)mask);
    default:
        return _mm512_movepi64_mask((X86Int)mask);
#else
    case 8:
        return (uint32_t)X86(movemask_epi8)((X86Int)mask);
    case 16:
        return X86(movemask_epi8)(pack_halfword_mask((X86Int)mask));
    case 32:
        return X86(movemask_ps)((VecF32)mask);
    default:
        return X86(movemask_pd)((VecF64)mask);
#endif
    }
}

VEC_INLINE bool vec_any(Vec mask)
{
    return vec_mask_to_bits(8, mask);
}

VEC_INLINE Vec vec_to_nearest(VecF32 x)
{
    return (Vec)X86(cvtps_epi32)(x);
}

VEC_INLINE VecF32 vec_great_if_nan(VecF32 x)
{
    return x; /* a NaN converts to the least word */
}

#define X86_UNPACK(bits)                                        \
    ((Vec)(half ? X86(unpackhi_epi##bits)((X86Int)a, (X86Int)b) \
                : X86(unpacklo_epi##bits)((X86Int)a, (X86Int)b)))

VEC_INLINE Vec vec_interleave(unsigned bits, Vec a, Vec b, int half)
{
    return bits == 8 ? X86_UNPACK(8) : bits == 16 ? X86_UNPACK(16) :
           bits == 32 ? X86_UNPACK(32) : X86_UNPACK(64);
}

#if VEC_BYTES == 64

#define VEC_HAS_ZIP_BYTES

/* Word n of @words gets byte n of each of four rows. */
VEC_INLINE void vec_zip_bytes(Vec words[4], const uint8_t *row, size_t stride)
{
    Vec a = order_packed((X86Int)vec_load(row));
    Vec b = order_packed((X86Int)vec_load(row + stride));
    Vec c = order_packed((X86Int)vec_load(row + 2 * stride));
    Vec d = order_packed((X86Int)vec_load(row + 3 * stride));

#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        words[i] = vec_interleave(16, vec_interleave(8, a, b, i / 2),
                                  vec_interleave(8, c, d, i / 2), i % 2);
    }
}

#endif

VEC_INLINE Vec vec_dot_pairs(Vec a, Vec b)
{
    return (Vec)X86(madd_epi16)((X86Int)a, (X86Int)b);
}

#if VEC_BYTES > 16

#define VEC_HAS_QUADS

/* Whether the host has VNNI, which no path can count on. */
VEC_INLINE bool vec_can_fuse_quads(void)
{
#if VEC_BYTES == 64
    return __builtin_cpu_supports("avx512vnni");
#elif __GNUC__ >= 11
    return __builtin_cpu_supports("avxvnni");
#else
    return false; /* the compiler cannot ask */
#endif
}

/*
 * Adds to each word the products of its bytes, unsigned in @a and signed in @b.
 * Unless @fused, the sum of two saturates at 16 bits.
 */
VEC_INLINE VecU32 vec_add_quads(bool fused, VecU32 sums, Vec a, Vec b)
{
    if (!fused) {
        return sums + (VecU32)vec_dot_pairs(
            (Vec)X86(maddubs_epi16)((X86Int)a, (X86Int)b),
            (Vec)X86(set1_epi16)(1));
    }
#if VEC_BYTES == 64
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
#else
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(a), "x"(b));
#endif
    return sums;
}

#endif

VEC_INLINE VecF32 vec_sqrt(VecF32 x)
{
    return X86(sqrt_ps)(x);
}

VEC_INLINE VecF64 vec_sqrt_double(VecF64 x)
{
    return X86(sqrt_pd)(x);
}

#if VEC_BYTES > 16

#define VEC_HAS_FMA
#define VEC_HAS_HALF
#define VEC_HAS_MIN_MAX
#define VEC_HAS_PACKS

VEC_INLINE bool vec_fit_bytes(bool is_signed, const Vec words[4], Vec *bytes)
{
    X86Int low = X86(packs_epi32)((X86Int)words[0], (X86Int)words[1]);
    X86Int high = X86(packs_epi32)((X86Int)words[2], (X86Int)words[3]);
    uint16_t offset = is_signed ? -INT8_MIN : 0;
    VecU16 all = ((VecU16)low + offset) | ((VecU16)high + offset);

    *bytes = order_packed(is_signed ? X86(packs_epi16)(low, high)
                                    : X86(packus_epi16)(low, high));
    return !have_common_bit((X86Int)all, X86(set1_epi16)(~UINT8_MAX));
}

VEC_INLINE Vec vec_load_extend(unsigned bits, bool is_signed, const void *p)
{
    if (bits == 8) {
        return (Vec)(is_signed ? X86(cvtepi8_epi32)(X86_LOAD_QUARTER(p))
                               : X86(cvtepu8_epi32)(X86_LOAD_QUARTER(p)));
    }
    return (Vec)(is_signed ? X86(cvtepi16_epi32)(X86_LOAD_HALF(p))
                           : X86(cvtepu16_epi32)(X86_LOAD_HALF(p)));
}

VEC_INLINE VecF32 vec_fma(VecF32 a, VecF32 b, VecF32 c)
{
    return X86(fmadd_ps)(a, b, c);
}

VEC_INLINE VecF64 vec_fma_double(VecF64 a, VecF64 b, VecF64 c)
{
    return X86(fmadd_pd)(a, b, c);
}

VEC_INLINE VecF32 vec_load_half(const void *p)
{
    return X86(cvtph_ps)(X86_LOAD_HALF(p));
}

VEC_INLINE void vec_store_half(void *p, VecF32 x)
{
    X86_STORE_HALF(p, X86(cvtps_ph)(x, _MM_FROUND_TO_NEAREST_INT));
}

VEC_INLINE VecF32 vec_round_to_half(VecF32 x)
{
    return X86(cvtph_ps)(X86(cvtps_ph)(x, _MM_FROUND_TO_NEAREST_INT));
}

#define X86_MIN_MAX(lanes)                                       \
    ((Vec)(maximum ? X86(max_##lanes)((X86Int)a, (X86Int)b)      \
                   : X86(min_##lanes)((X86Int)a, (X86Int)b)))

VEC_INLINE Vec vec_host_min_max(bool maximum, unsigned bits, bool is_signed,
                                Vec a, Vec b)
{
    switch (bits) {
    case 8:
        return is_signed ? X86_MIN_MAX(epi8) : X86_MIN_MAX(epu8);
    case 16:
        return is_signed ? X86_MIN_MAX(epi16) : X86_MIN_MAX(epu16);
    default:
        return is_signed ? X86_MIN_MAX(epi32) : X86_MIN_MAX(epu32);
    }
}

#endif

#endif
