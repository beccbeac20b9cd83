/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From the bits of each data type to a number, and back by rounding.
 */
#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "formats.h"
#include "real.h"

enum {
    SCALE_MAX = 0xfe,
    SCALE_NAN = 0xff,
};

static PTOReal unpack_hif8(unsigned bits)
{
    bool negative = bits & HIF8_SIGN;
    unsigned body = bits & ~HIF8_SIGN;
    int width = HIF8_RANGES - 1;
    int fraction_bits, exponent = 0;

    if (body == 0) {
        return pto_real_special(negative ? PTO_CLASS_QUIET_NAN : PTO_CLASS_ZERO,
                                false);
    }
    if (body == HIF8_INFINITY) {
        return pto_real_special(PTO_CLASS_INFINITY, negative);
    }
    if (body < HIF8_SUBNORMAL_CODES) {
        return pto_real_make(negative, 1, (int)body - HIF8_SUBNORMAL_BIAS);
    }
    while (body < pto_hif8_range(width).prefix) {
        width--;
    }
    fraction_bits = pto_hif8_range(width).fraction_bits;
    if (width) {
        /* The exponent's sign stands in the place of its leading one. */
        int field = extract32(body, fraction_bits, width);
        int leading = 1 << (width - 1);

        exponent = field & leading ? -field : field | leading;
    }
    return pto_real_make(negative,
                         extract32(body, 0, fraction_bits) | 1 << fraction_bits,
                         exponent - fraction_bits);
}

static PTOReal unpack_binary(PTOFormat f, uint64_t bits)
{
    bool negative = bits & pto_format_sign(f);
    uint64_t magnitude = bits & (pto_format_sign(f) - 1);
    int biased = MAX(magnitude >> f.fraction_bits, 1);

    if (magnitude > pto_format_last_number(f)) {
        return pto_real_special(magnitude < pto_format_nan(f)
                                ? PTO_CLASS_SIGNALING_NAN
                                : PTO_CLASS_QUIET_NAN, negative);
    }
    if (magnitude > pto_format_max(f)) {
        return pto_real_special(PTO_CLASS_INFINITY, negative);
    }
    return pto_real_make(negative,
                         magnitude - ((biased - 1ULL) << f.fraction_bits),
                         biased - f.bias - f.fraction_bits);
}

static PTOReal unpack_scale(PTOFormat f, unsigned bits)
{
    unsigned one = 1 << f.fraction_bits;

    if (bits == SCALE_NAN) {
        return pto_real_special(PTO_CLASS_QUIET_NAN, false);
    }
    return pto_real_make(false, one | bits % one,
                         (int)(bits / one) - f.bias - f.fraction_bits);
}

/* A code of RCPE6M2 stands for one over what it does in E6M2. */
static PTOReal invert_if_reciprocal(PTODataType type, PTOReal x)
{
    unsigned ignored = 0;

    return type == PTO_RCPE6M2 ? pto_real_div(pto_real_from_int(1), x, &ignored)
                               : x;
}

PTOReal pto_unpack(PTODataType type, uint64_t bits)
{
    PTOFormat f = pto_format(type);

    bits = extract64(bits, 0, pto_type_bits(type));
    if (pto_type_kind(type) == PTO_KIND_SIGNED) {
        return pto_real_from_int(sextract64(bits, 0, pto_type_bits(type)));
    }
    if (pto_type_kind(type) == PTO_KIND_UNSIGNED) {
        return pto_real_make(false, bits, 0);
    }
    switch (f.family) {
    case PTO_FORMAT_TAPERED:
        return unpack_hif8(bits);
    case PTO_FORMAT_SCALE:
        return invert_if_reciprocal(type, unpack_scale(f, bits));
    default:
        return unpack_binary(f, bits >> f.padding_bits);
    }
}

/* Whether an overflow stops at the greatest finite magnitude. */
static bool overflow_is_finite(PTORounding rounding, bool negative)
{
    return rounding == PTO_ROUND_RTZ || rounding == PTO_ROUND_RTO ||
           rounding == (negative ? PTO_ROUND_RUP : PTO_ROUND_RDN);
}

/* Whether @x, rounded with no bound on its exponent, is below 2^@limit. */
static bool is_tiny(PTOReal x, int limit, int fraction_bits,
                    PTORounding rounding)
{
    unsigned ignored = 0;

    if (x.exponent != limit - 1) {
        return x.exponent < limit;
    }
    return pto_real_round(x, x.exponent - fraction_bits, rounding, &ignored) <
           2ULL << fraction_bits;
}

/* The magnitude of finite @x; above the format's greatest if it overflows. */
static uint64_t round_binary(PTOFormat f, PTOReal x, PTORounding rounding,
                             unsigned *flags)
{
    int min_exponent = 1 - f.bias;
    int exponent = MAX(x.exponent, min_exponent);
    unsigned inexact = 0;
    uint64_t rounded;

    if (exponent + f.bias >= 1 << f.exponent_bits) {
        return UINT64_MAX;
    }
    rounded = pto_real_round(x, exponent - f.fraction_bits, rounding, &inexact);
    if (inexact && is_tiny(x, min_exponent, f.fraction_bits, rounding)) {
        *flags |= PTO_FLAG_UF;
    }
    *flags |= inexact;

    /* The leading one, and any carry, add themselves to the exponent. */
    return ((uint64_t)(exponent - min_exponent) << f.fraction_bits) + rounded;
}

static uint64_t pack_binary(PTOFormat f, PTOReal x, PTORounding rounding,
                            bool saturate, unsigned *flags)
{
    uint64_t sign = x.negative ? pto_format_sign(f) : 0;
    uint64_t magnitude;

    saturate |= f.family == PTO_FORMAT_FINITE;
    switch (x.kind) {
    case PTO_CLASS_ZERO:
        return sign;
    case PTO_CLASS_NORMAL:
        magnitude = round_binary(f, x, rounding, flags);
        if (magnitude <= pto_format_max(f)) {
            return sign | magnitude;
        }
        *flags |= PTO_FLAG_OF | PTO_FLAG_NX;
        saturate |= f.family == PTO_FORMAT_IEEE &&
                    overflow_is_finite(rounding, x.negative);
        break;
    case PTO_CLASS_INFINITY:
        if (saturate || f.family != PTO_FORMAT_IEEE) {
            *flags |= PTO_FLAG_OF | PTO_FLAG_NX;
        }
        break;
    default:
        if (x.kind == PTO_CLASS_SIGNALING_NAN ||
            f.family == PTO_FORMAT_FINITE) {
            *flags |= PTO_FLAG_NV;
        }
        return pto_format_nan(f);
    }
    if (saturate) {
        return sign | pto_format_max(f);
    }
    return f.family == PTO_FORMAT_IEEE ? sign | pto_format_last_number(f)
                                       : pto_format_nan(f);
}

/* The width of the exponent field of a normal HiF8. */
static int hif8_exponent_width(int exponent)
{
    return 32 - clz32(abs(exponent));
}

/* The body of normal HiF8 @x, which has no bits that the format lacks. */
static unsigned encode_hif8(PTOReal x)
{
    int width = hif8_exponent_width(x.exponent);
    int fraction_bits = pto_hif8_range(width).fraction_bits;
    int field = x.exponent > 0 ? x.exponent - (1 << width) / 2 : -x.exponent;
    unsigned significand = x.significand >> (PTO_REAL_POINT - fraction_bits);

    return pto_hif8_range(width).prefix | field << fraction_bits |
           extract32(significand, 0, fraction_bits);
}

/*
 * Subnormals are powers of two, so it is their codes that are even or odd.
 * Between two of them, the code and the fraction of @x make one number.
 */
static unsigned round_hif8_subnormal(PTOReal x, PTORounding rounding,
                                     unsigned *flags)
{
    int code = x.exponent + HIF8_SUBNORMAL_BIAS;
    unsigned inexact = 0;
    PTOReal position = x;

    position.exponent = code - 1;
    if (code > 1) {
        PTOReal offset = pto_real_make(x.negative, code - 1, 0);

        position.exponent = 0;
        position = pto_real_add(position, offset, rounding, flags);
    }
    code = pto_real_round(position, 0, rounding, &inexact);
    if (inexact && is_tiny(x, HIF8_MIN_EXPONENT, 1, rounding)) {
        *flags |= PTO_FLAG_UF;
    }
    *flags |= inexact;
    return code < HIF8_SUBNORMAL_CODES
           ? code : encode_hif8(pto_real_make(false, 1, HIF8_MIN_EXPONENT));
}

/* The body of finite @x, or that of infinity if it overflows. */
static unsigned round_hif8(PTOReal x, PTORounding rounding, unsigned *flags)
{
    int quantum;

    if (x.exponent < HIF8_MIN_EXPONENT) {
        return round_hif8_subnormal(x, rounding, flags);
    }
    if (x.exponent <= HIF8_MAX_EXPONENT) {
        quantum = x.exponent -
                  pto_hif8_range(hif8_exponent_width(x.exponent)).fraction_bits;
        x = pto_real_make(false, pto_real_round(x, quantum, rounding, flags),
                          quantum);
    }
    return x.exponent > HIF8_MAX_EXPONENT ? HIF8_INFINITY : encode_hif8(x);
}

static unsigned pack_hif8(PTOReal x, PTORounding rounding, bool saturate,
                          unsigned *flags)
{
    unsigned body = HIF8_INFINITY;

    if (pto_real_is_nan(x)) {
        *flags |= x.kind == PTO_CLASS_SIGNALING_NAN ? PTO_FLAG_NV : 0;
        return pto_canonical_nan(PTO_HIF8);
    }
    if (x.kind == PTO_CLASS_ZERO) {
        return 0;
    }
    if (x.kind == PTO_CLASS_NORMAL) {
        body = round_hif8(x, rounding, flags);
        saturate |= overflow_is_finite(rounding, x.negative);
    }
    if (body == HIF8_INFINITY && (saturate || x.kind == PTO_CLASS_NORMAL)) {
        *flags |= PTO_FLAG_OF | PTO_FLAG_NX;
        body = saturate ? HIF8_MAX : HIF8_INFINITY;
    }
    return body && x.negative ? body | HIF8_SIGN : body;
}

/* It is the base-two logarithm of @x that is rounded. */
static unsigned pack_e8m0(PTOReal x, PTORounding rounding, bool saturate,
                          unsigned *flags)
{
    const __uint128_t one = (__uint128_t)1 << PTO_REAL_POINT;
    const __uint128_t sqrt2 = (one >> 63) * 0xb504f333f9de6484ULL;
    const int bias = pto_format(PTO_E8M0).bias;
    int quarters, exponent;

    if (x.negative || x.kind == PTO_CLASS_ZERO || pto_real_is_nan(x)) {
        *flags |= PTO_FLAG_NV;
        return SCALE_NAN;
    }

    /* Any stand-in on the same side of the half rounds as the logarithm. */
    quarters = 4 * x.exponent +
               (x.significand == one ? 0 : x.significand <= sqrt2 ? 1 : 3);
    if (x.kind == PTO_CLASS_INFINITY || quarters > 4 * bias) {
        *flags |= PTO_FLAG_OF | PTO_FLAG_NX;
        return saturate ? SCALE_MAX : SCALE_NAN;
    }
    if (quarters < -4 * bias) {
        *flags |= PTO_FLAG_UF | PTO_FLAG_NX;
        return saturate ? 0 : SCALE_NAN;
    }
    exponent = pto_real_round(pto_real_from_int(quarters), 2, rounding, flags);
    return bias + (quarters < 0 ? -exponent : exponent);
}

/* Its range is judged before rounding. */
static unsigned pack_e6m2(PTOReal x, PTORounding rounding, bool saturate,
                          unsigned *flags)
{
    const PTOFormat f = pto_format(PTO_E6M2);

    if (pto_real_is_nan(x) || (x.negative && x.kind != PTO_CLASS_ZERO)) {
        *flags |= x.kind == PTO_CLASS_QUIET_NAN ? 0 : PTO_FLAG_NV;
        return SCALE_NAN;
    }
    if (pto_real_compare(x, unpack_scale(f, SCALE_MAX)) == PTO_GREATER) {
        *flags |= PTO_FLAG_OF | PTO_FLAG_NX;
        return saturate ? SCALE_MAX : SCALE_NAN;
    }
    if (pto_real_compare(x, unpack_scale(f, 0)) == PTO_LESS) {
        *flags |= PTO_FLAG_UF | PTO_FLAG_NX;
        return 0;
    }

    /* The leading one, and any carry, add themselves to the exponent. */
    return (x.exponent + f.bias - 1) * (1 << f.fraction_bits) +
           pto_real_round(x, x.exponent - f.fraction_bits, rounding, flags);
}

uint64_t pto_pack_integer(unsigned width, bool is_signed, PTOReal x,
                          PTORounding rounding, bool saturate, unsigned *flags)
{
    uint64_t mask = MAKE_64BIT_MASK(0, width);
    uint64_t max = mask >> is_signed;
    uint64_t min = is_signed ? max + 1 : 0; /* both its bits and magnitude */
    uint64_t indefinite = is_signed ? min : max;

    if (x.kind <= PTO_CLASS_NORMAL && x.exponent < 64) {
        unsigned inexact = 0;
        __uint128_t magnitude = pto_real_round(x, 0, rounding, &inexact);

        if (magnitude <= (x.negative ? min : max)) {
            *flags |= inexact;
            return (x.negative ? -magnitude : magnitude) & mask;
        }
    }
    *flags |= PTO_FLAG_NV;
    if (!saturate) {
        return indefinite;
    }
    return pto_real_is_nan(x) ? 0 : x.negative ? min : max;
}

uint64_t pto_pack(PTODataType type, PTOReal x, PTORounding rounding,
                  bool saturate, unsigned *flags)
{
    PTOFormat f = pto_format(type);

    if (pto_type_kind(type) != PTO_KIND_FLOAT) {
        return pto_pack_integer(pto_type_bits(type),
                                pto_type_kind(type) == PTO_KIND_SIGNED, x,
                                rounding, saturate, flags);
    }
    switch (f.family) {
    case PTO_FORMAT_TAPERED:
        return pack_hif8(x, rounding, saturate, flags);
    case PTO_FORMAT_SCALE:
        return type == PTO_E8M0 ? pack_e8m0(x, rounding, saturate, flags)
                                : pack_e6m2(invert_if_reciprocal(type, x),
                                            rounding, saturate, flags);
    default:
        return pack_binary(f, x, rounding, saturate, flags) << f.padding_bits;
    }
}

uint64_t pto_reserved_bits(PTODataType type)
{
    PTOFormat f = pto_format(type);

    if (pto_type_kind(type) != PTO_KIND_FLOAT) {
        return 0;
    }
    return MAKE_64BIT_MASK(0, pto_type_bits(type)) &
           ~((2 * pto_format_sign(f) - 1) << f.padding_bits);
}

uint64_t pto_canonical_nan(PTODataType type)
{
    PTOFormat f = pto_format(type);

    return pto_type_kind(type) == PTO_KIND_FLOAT
           ? pto_format_nan(f) << f.padding_bits : 0;
}

static uint64_t saturated_infinity(PTODataType type, bool negative)
{
    unsigned ignored = 0;

    return pto_pack(type, pto_real_special(PTO_CLASS_INFINITY, negative),
                    PTO_ROUND_RNE, true, &ignored);
}

uint64_t pto_type_max(PTODataType type)
{
    return saturated_infinity(type, false);
}

uint64_t pto_type_min(PTODataType type)
{
    if (pto_format(type).family == PTO_FORMAT_SCALE) {
        return type == PTO_RCPE6M2 ? SCALE_MAX : 0;
    }
    return saturated_infinity(type, true);
}

bool pto_is_nan(PTODataType type, uint64_t bits)
{
    return pto_real_is_nan(pto_unpack(type, bits));
}

PTOClass pto_classify(PTODataType type, uint64_t bits)
{
    PTOReal x = pto_unpack(type, bits);
    int min_exponent = type == PTO_HIF8 ? HIF8_MIN_EXPONENT
                                        : 1 - pto_format(type).bias;

    /* The ISA counts no subnormals in scales and the four-bit formats. */
    bool has_subnormals = pto_type_kind(type) == PTO_KIND_FLOAT &&
                          pto_format(type).family != PTO_FORMAT_SCALE &&
                          pto_type_bits(type) > 4;

    if (bits & pto_reserved_bits(type)) {
        return PTO_CLASS_INVALID;
    }
    if (has_subnormals && x.kind == PTO_CLASS_NORMAL &&
        x.exponent < min_exponent) {
        return PTO_CLASS_SUBNORMAL;
    }
    return x.kind;
}
