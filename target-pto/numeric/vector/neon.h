/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The part of vector.h for AArch64.
 */
#ifndef PTO_NUMERIC_VECTOR_NEON_H
#define PTO_NUMERIC_VECTOR_NEON_H

#include <arm_neon.h>

#define VEC_REGISTERS 32
#define VEC_HAS_FMA
#define VEC_HAS_HALF
#define VEC_HAS_MIN_MAX

VEC_INLINE bool vec_any(Vec mask)
{
    return vmaxvq_u32((uint32x4_t)mask);
}

VEC_INLINE uint64_t vec_mask_to_bits(unsigned bits, Vec mask)
{
    uint8x16_t bytes = (uint8x16_t)((VecU64)mask & 0x8040201008040201);

    switch (bits) {
    case 8:
        return vaddv_u8(vget_low_u8(bytes)) |
               vaddv_u8(vget_high_u8(bytes)) << 8;
    case 16:
        return vaddvq_u16((uint16x8_t)mask &
                          (uint16x8_t) { 1, 2, 4, 8, 16, 32, 64, 128 });
    case 32:
        return vaddvq_u32((uint32x4_t)mask & (uint32x4_t) { 1, 2, 4, 8 });
    default:
        return vaddvq_u64((uint64x2_t)mask & (uint64x2_t) { 1, 2 });
    }
}

VEC_INLINE Vec vec_load_extend(unsigned bits, bool is_signed, const void *p)
{
    if (bits == 8) {
        uint32_t bytes = ldl_he_p(p);

        return is_signed
               ? (Vec)vmovl_s16(vget_low_s16(vmovl_s8(vcreate_s8(bytes))))
               : (Vec)vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(bytes))));
    }
    return is_signed ? (Vec)vmovl_s16(vld1_s16(p))
                     : (Vec)vmovl_u16(vld1_u16(p));
}

VEC_INLINE void vec_store_truncate(unsigned bits, void *p, Vec v)
{
    uint16x4_t halves = vmovn_u32((uint32x4_t)v);
    uint8x8_t bytes = vmovn_u16(vcombine_u16(halves, halves));

    if (bits == 8) {
        stl_he_p(p, vget_lane_u32((uint32x2_t)bytes, 0));
    } else {
        vst1_u16(p, halves);
    }
}

VEC_INLINE VecF64 vec_to_double(VecF32 x, int half)
{
    return half ? vcvt_high_f64_f32(x) : vcvt_f64_f32(vget_low_f32(x));
}

VEC_INLINE VecF32 vec_to_float(VecF64 low, VecF64 high)
{
    return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
}

VEC_INLINE Vec vec_to_nearest(VecF32 x)
{
    return vcvtnq_s32_f32(x);
}

VEC_INLINE VecF32 vec_great_if_nan(VecF32 x)
{
    return (VecF32)vbslq_f32(vceqq_f32(x, x), x, vdupq_n_f32(0x1p31f));
}

#define NEON_ZIP(bits)                                         \
    ((Vec)(half ? vzip2q_u##bits((VecU##bits)a, (VecU##bits)b) \
                : vzip1q_u##bits((VecU##bits)a, (VecU##bits)b)))

VEC_INLINE Vec vec_interleave(unsigned bits, Vec a, Vec b, int half)
{
    return bits == 8 ? NEON_ZIP(8) : bits == 16 ? NEON_ZIP(16) :
           bits == 32 ? NEON_ZIP(32) : NEON_ZIP(64);
}

VEC_INLINE Vec vec_dot_pairs(Vec a, Vec b)
{
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;

    return vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)),
                      vmull_high_s16(x, y));
}

VEC_INLINE VecF32 vec_sqrt(VecF32 x)
{
    return vsqrtq_f32(x);
}

VEC_INLINE VecF64 vec_sqrt_double(VecF64 x)
{
    return vsqrtq_f64(x);
}

VEC_INLINE VecF32 vec_fma(VecF32 a, VecF32 b, VecF32 c)
{
    return vfmaq_f32(c, a, b);
}

VEC_INLINE VecF64 vec_fma_double(VecF64 a, VecF64 b, VecF64 c)
{
    return vfmaq_f64(c, a, b);
}

VEC_INLINE VecF32 vec_load_half(const void *p)
{
    return vcvt_f32_f16((float16x4_t)vld1_u16(p));
}

VEC_INLINE void vec_store_half(void *p, VecF32 x)
{
    vst1_u16(p, (uint16x4_t)vcvt_f16_f32(x));
}

VEC_INLINE VecF32 vec_round_to_half(VecF32 x)
{
    return vcvt_f32_f16(vcvt_f16_f32(x));
}

#define NEON_MIN_MAX(lanes, type)                        \
    ((Vec)(maximum ? vmaxq_##lanes((type)a, (type)b)     \
                   : vminq_##lanes((type)a, (type)b)))

VEC_INLINE Vec vec_host_min_max(bool maximum, unsigned bits, bool is_signed,
                                Vec a, Vec b)
{
    switch (bits) {
    case 8:
        return is_signed ? NEON_MIN_MAX(s8, int8x16_t)
                         : NEON_MIN_MAX(u8, uint8x16_t);
    case 16:
        return is_signed ? NEON_MIN_MAX(s16, int16x8_t)
                         : NEON_MIN_MAX(u16, uint16x8_t);
    default:
        return is_signed ? NEON_MIN_MAX(s32, int32x4_t)
                         : NEON_MIN_MAX(u32, uint32x4_t);
    }
}

#endif
