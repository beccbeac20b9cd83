/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The whole of rounding from FP32 to a shorter format.  Kernels have the
 * common case inline, and come here for the rest.
 */
#include "qemu/osdep.h"
#include "floats.h"

/* What to add to @value so that a right shift by @count rounds it. */
VEC_INLINE Vec rounding_increment(PTORounding rounding, Vec value, Vec count,
                                  Vec negative)
{
    Vec unit = vec_word(1) << count;
    Vec half = unit >> 1, even = (value & unit) == 0;

    switch (rounding) {
    case PTO_ROUND_RNE:
        return half + even;
    case PTO_ROUND_RNA:
        return half;
    case PTO_ROUND_RHB:
        return half + negative;
    case PTO_ROUND_RDN:
        return (unit - 1) & negative;
    case PTO_ROUND_RUP:
        return (unit - 1) & ~negative;
    case PTO_ROUND_RTO:
        return (unit - 1) & even;
    default:
        return (Vec) {};
    }
}

/* The lanes that stay below the normal range if the exponent has no bound. */
VEC_INLINE Vec find_tiny(PTOFormat f, Vec magnitude, PTORounding rounding,
                         Vec negative)
{
    /* If the bound is FP32's too, what lies just below it needs normalizing. */
    int scale = f.bias == F32_BIAS;
    int32_t limit = F32_POWER(1 - f.bias);
    Vec value = vec_min(magnitude, vec_word(limit)) << scale;

    return value + rounding_increment(rounding, value,
                                      vec_word(F32_FRACTION_BITS -
                                               f.fraction_bits), negative) <
           limit << scale;
}

/* The lanes whose overflow stops at the greatest finite magnitude. */
VEC_INLINE Vec overflows_to_finite(PTORounding rounding, Vec negative)
{
    return rounding == PTO_ROUND_RUP ? negative :
           rounding == PTO_ROUND_RDN ? ~negative :
           vec_word(-(rounding == PTO_ROUND_RTZ || rounding == PTO_ROUND_RTO));
}

VEC_INLINE unsigned gather_flags(Vec invalid, Vec overflow, Vec inexact,
                                 Vec tiny)
{
    return (any_word(invalid) ? PTO_FLAG_NV : 0) |
           (any_word(overflow) ? PTO_FLAG_OF | PTO_FLAG_NX : 0) |
           (any_word(inexact) ? PTO_FLAG_NX : 0) |
           (any_word(inexact & tiny) ? PTO_FLAG_UF : 0);
}

/* The body of a HiF8 that is normal, and exact in the format. */
VEC_INLINE Vec encode_hif8(Vec magnitude)
{
    Vec exponent = (magnitude & F32_INFINITY) - F32_POWER(0);
    Vec distance = vec_max(exponent, -exponent), body = {};

#pragma GCC unroll 5
    for (int width = 0; width < HIF8_RANGES; width++) {
        const PTOHiF8Range range = pto_hif8_range(width);
        const int32_t leading = width ? F32_MIN_NORMAL << (width - 1) : 0;
        Vec fields = (distance - ((exponent > 0) & leading)) |
                     (magnitude & (F32_MIN_NORMAL - 1));

        body = vec_select(distance >= leading,
                          range.prefix +
                          (fields >> (F32_FRACTION_BITS - range.fraction_bits)),
                          body);
    }
    return body;
}

static Vec narrow_to_hif8(VecF32 x, PTORounding rounding, bool saturate,
                          unsigned *flags)
{
    const PTOFormat lowest = { .fraction_bits = 1,
                               .bias = 1 - HIF8_MIN_EXPONENT };
    const int32_t least_exponent = F32_BIAS + 1 - HIF8_SUBNORMAL_BIAS;
    Vec negative = (Vec)x >> 31, magnitude = magnitude_of(x);
    Vec nan = magnitude > F32_INFINITY, finite = magnitude < F32_INFINITY;
    Vec biased = vec_max(magnitude >> F32_FRACTION_BITS, vec_word(1));
    Vec distance = vec_max(biased - F32_BIAS, F32_BIAS - biased);
    Vec exponent = vec_min(biased, vec_word(least_exponent));

    /* With no fraction left, the exponent of this is a subnormal's code. */
    Vec value = (magnitude & finite) - (exponent - 1) * F32_MIN_NORMAL;
    Vec count = vec_min(F32_FRACTION_BITS - 3 - (distance > 3) -
                        (distance > 7) - (distance > -HIF8_MIN_EXPONENT) +
                        least_exponent - exponent, vec_word(30));
    Vec inexact = (value & ((vec_word(1) << count) - 1)) != 0;
    Vec kept = (value + rounding_increment(rounding, value, count, negative))
               >> count;
    Vec rounded = (kept << vec_min(count, vec_word(F32_FRACTION_BITS))) +
                  F32_POWER(-HIF8_SUBNORMAL_BIAS);
    Vec body = vec_select(rounded < F32_POWER(HIF8_MIN_EXPONENT), kept,
                          encode_hif8(rounded));
    Vec large = ((body == HIF8_INFINITY) | ~finite |
                 ((VecU32)rounded >= F32_POWER(HIF8_MAX_EXPONENT + 1))) & ~nan;
    Vec overflow = saturate ? large : large & finite;
    Vec stops = saturate ? large
                         : overflow & overflows_to_finite(rounding, negative);

    *flags = gather_flags(nan & (magnitude < F32_NAN), overflow, inexact,
                          find_tiny(lowest, magnitude, rounding, negative));
    body = vec_select(large, HIF8_INFINITY + stops, body);
    return vec_select(nan, vec_word(HIF8_SIGN),
                      body | (negative & (body != 0) & HIF8_SIGN));
}

static Vec narrow_to_binary(PTODataType type, VecF32 x, PTORounding rounding,
                            bool saturate, unsigned *flags)
{
    const PTOFormat f = pto_format(type);
    const int32_t max = pto_format_max(f);
    const int min_exponent = F32_BIAS + 1 - f.bias;
    Vec negative = (Vec)x >> 31, magnitude = magnitude_of(x);
    Vec nan = magnitude > F32_INFINITY, finite = magnitude < F32_INFINITY;
    Vec exponent = vec_min(vec_max(magnitude >> F32_FRACTION_BITS, vec_word(1)),
                           vec_word(min_exponent));

    /* A subnormal result gets its leading one, and loses more bits. */
    Vec value = (magnitude & finite) - (exponent - 1) * F32_MIN_NORMAL;
    Vec count = vec_min(F32_FRACTION_BITS - f.fraction_bits + min_exponent -
                        exponent, vec_word(30));
    Vec inexact = (value & ((vec_word(1) << count) - 1)) != 0;
    Vec result = (value + rounding_increment(rounding, value, count, negative))
                 >> count;
    Vec large = ((result > max) | ~finite) & ~nan;
    Vec overflow = large, invalid = nan & (magnitude < F32_NAN);

    if (saturate || f.family == PTO_FORMAT_FINITE) {
        result = vec_select(large, vec_word(max), result);
    } else if (f.family == PTO_FORMAT_IEEE) {
        overflow &= finite;
        result = vec_select(large, vec_word(max + 1), result) +
                 (overflow & overflows_to_finite(rounding, negative));
    } else {
        nan |= large;
    }
    if (f.family == PTO_FORMAT_FINITE) {
        invalid = nan;
    }

    *flags = gather_flags(invalid, overflow, inexact,
                          find_tiny(f, magnitude, rounding, negative));
    return vec_select(nan, vec_word(pto_format_nan(f)),
                      result | (negative & (int32_t)pto_format_sign(f)))
           << f.padding_bits;
}

Vec PTO_PATH_SYMBOL(pto_narrow)(PTODataType type, VecF32 x,
                                PTORounding rounding, bool saturate,
                                unsigned *flags)
{
    return type == PTO_HIF8
           ? narrow_to_hif8(x, rounding, saturate, flags)
           : narrow_to_binary(type, x, rounding, saturate, flags);
}
