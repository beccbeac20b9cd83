/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Exact operations on one element.
 */
#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "formats.h"
#include "real.h"

/* Wide enough for signed and unsigned elements alike. */
static __int128_t integer_value(PTODataType type, uint64_t bits)
{
    if (pto_type_kind(type) == PTO_KIND_SIGNED) {
        return sextract64(bits, 0, pto_type_bits(type));
    }
    return extract64(bits, 0, pto_type_bits(type));
}

static __int128_t floor_modulo(__int128_t a, __int128_t b)
{
    __int128_t rest = a % b;

    return rest && (rest < 0) != (b < 0) ? rest + b : rest;
}

/* The operations that do not apply to an integer leave it as it is. */
static uint64_t compute_integer(PTOArithmetic op, unsigned width, __int128_t a,
                                __int128_t b, uint64_t c)
{
    switch (op) {
    case PTO_ADD:
        return a + b;
    case PTO_SUB:
    case PTO_EXPDIF:
        return a - b;
    case PTO_MUL:
        return (uint64_t)a * (uint64_t)b;
    case PTO_FMA:
        return (uint64_t)a * (uint64_t)b + c;
    case PTO_DIV:
        return b ? a / b : -1;
    case PTO_REM:
    case PTO_FMOD:
        return b ? floor_modulo(a, b) : a;
    case PTO_MIN:
        return MIN(a, b);
    case PTO_MAX:
        return MAX(a, b);
    case PTO_AND:
        return a & b;
    case PTO_OR:
        return a | b;
    case PTO_XOR:
        return a ^ b;
    case PTO_NOT:
        return ~a;
    case PTO_SHL:
        return (uint64_t)a << (b & (width - 1));
    case PTO_SHR:
        return a >> (b & (width - 1));
    case PTO_ABS:
        return a < 0 ? -a : a;
    case PTO_NEG:
        return -a;
    case PTO_RELU:
        return MAX(a, 0);
    default:
        return a;
    }
}

/* A NaN gives way to a number, and -0 is less than +0. */
static PTOReal min_max(bool maximum, PTOReal a, PTOReal b, unsigned *flags)
{
    PTORelation relation = pto_real_compare(a, b);

    if (relation == PTO_UNORDERED) {
        PTOReal nan = pto_real_propagate_nan(a, b, flags);

        return !pto_real_is_nan(a) ? a : !pto_real_is_nan(b) ? b : nan;
    }
    if (relation == PTO_EQUAL) {
        return a.negative == maximum ? b : a;
    }
    return (relation == PTO_LESS) == maximum ? b : a;
}

static PTOReal fused(PTOReal a, PTOReal b, PTOReal c, PTORounding rounding,
                     unsigned *flags)
{
    PTOReal other = pto_real_is_nan(a) ? b : a;

    /* TFMA looks for opposite infinities without regard to a NaN factor. */
    if ((pto_real_is_nan(a) || pto_real_is_nan(b)) &&
        other.kind == PTO_CLASS_INFINITY && c.kind == PTO_CLASS_INFINITY &&
        other.negative != c.negative) {
        return pto_real_invalid(flags);
    }
    return pto_real_add(pto_real_mul(a, b, flags), c, rounding, flags);
}

static PTOReal compute_real(PTOArithmetic op, PTODataType type, PTOReal a,
                            uint64_t b, uint64_t c, PTORounding rounding,
                            unsigned *flags)
{
    switch (op) {
    case PTO_ADD:
        return pto_real_add(a, pto_unpack(type, b), rounding, flags);
    case PTO_SUB:
        return pto_real_add(a, pto_real_negate(pto_unpack(type, b)), rounding,
                            flags);
    case PTO_MUL:
        return pto_real_mul(a, pto_unpack(type, b), flags);
    case PTO_FMA:
        return fused(a, pto_unpack(type, b), pto_unpack(type, c), rounding,
                     flags);
    case PTO_DIV:
        return pto_real_div(a, pto_unpack(type, b), flags);
    case PTO_REM:
        return pto_real_floor_mod(a, pto_unpack(type, b), flags);
    case PTO_FMOD:
        return pto_real_fmod(a, pto_unpack(type, b), flags);
    case PTO_MIN:
    case PTO_MAX:
        return min_max(op == PTO_MAX, a, pto_unpack(type, b), flags);
    case PTO_RELU:
        return a.negative && !pto_real_is_nan(a) ? pto_real_from_int(0) : a;
    case PTO_SQRT:
        return pto_real_sqrt(a, flags);
    case PTO_RECIP:
        return pto_real_div(pto_real_from_int(1), a, flags);
    case PTO_RSQRT:
        return pto_real_rsqrt(a, flags);
    case PTO_EXP:
        return pto_real_exp(a, flags);
    case PTO_LOG:
        return pto_real_log(a, flags);
    default:
        g_assert_not_reached();
    }
}

/* Only the sign changes, so a NaN keeps its payload. */
static uint64_t change_sign(PTOArithmetic op, PTODataType type, uint64_t bits)
{
    PTOFormat f = pto_format(type);
    uint64_t sign = pto_format_sign(f) << f.padding_bits;

    /* HiF8's NaN stands where -0 would. */
    if (type == PTO_HIF8 && !(bits & (sign - 1))) {
        return bits;
    }
    return op == PTO_ABS ? bits & ~sign : bits ^ sign;
}

static uint64_t compute_float(PTOArithmetic op, PTODataType type, uint64_t a,
                              uint64_t b, uint64_t c, PTORounding rounding,
                              unsigned *flags)
{
    unsigned ignored = 0;
    PTOReal result;

    switch (op) {
    case PTO_AND:
    case PTO_OR:
    case PTO_XOR:
    case PTO_NOT:
    case PTO_SHL:
    case PTO_SHR:
        return compute_integer(op, pto_type_bits(type), integer_value(type, a),
                               b, c);
    case PTO_ABS:
    case PTO_NEG:
        return change_sign(op, type, a);
    case PTO_EXPDIF:
        a = compute_float(PTO_SUB, type, a, b, c, rounding, flags);
        op = PTO_EXP;
        break;
    default:
        break;
    }
    result = compute_real(op, type, pto_unpack(type, a), b, c, rounding, flags);

    /* A division by zero is no overflow, even where there is no infinity. */
    return pto_pack(type, result, rounding, false,
                    result.kind == PTO_CLASS_INFINITY ? &ignored : flags);
}

uint64_t pto_compute(PTOArithmetic op, PTODataType type, uint64_t a, uint64_t b,
                     uint64_t c, PTORounding rounding, unsigned *flags)
{
    unsigned width = pto_type_bits(type);
    uint64_t result;

    if (pto_type_kind(type) == PTO_KIND_FLOAT) {
        result = compute_float(op, type, a, b, c, rounding, flags);
    } else {
        result = compute_integer(op, width, integer_value(type, a),
                                 integer_value(type, b), c);
    }
    return extract64(result, 0, width);
}

PTORelation pto_compare(PTODataType type, uint64_t a, uint64_t b,
                        unsigned *flags)
{
    PTOReal left = pto_unpack(type, a);
    PTOReal right = pto_unpack(type, b);

    pto_real_propagate_nan(left, right, flags);
    return pto_real_compare(left, right);
}

uint64_t pto_convert(PTODataType to, PTODataType from, uint64_t bits,
                     PTORounding rounding, bool saturate, unsigned *flags)
{
    unsigned ignored = 0;

    if (pto_type_kind(to) != PTO_KIND_FLOAT &&
        pto_type_kind(from) != PTO_KIND_FLOAT) {
        if (!saturate) {
            return extract64(integer_value(from, bits), 0, pto_type_bits(to));
        }
        flags = &ignored;
    }
    return pto_pack(to, pto_unpack(from, bits), rounding, saturate, flags);
}

uint64_t pto_round_to_whole(PTODataType type, uint64_t bits,
                            PTORounding rounding, bool saturate,
                            unsigned *flags)
{
    PTOReal x = pto_unpack(type, bits);

    if (x.kind == PTO_CLASS_NORMAL && x.exponent < 64) {
        x = pto_real_make(x.negative, pto_real_round(x, 0, rounding, flags), 0);
    }
    return pto_pack(type, x, rounding, saturate, flags);
}

uint64_t pto_quantize(PTODataType type, uint32_t bits, uint32_t scale,
                      int zero_point, PTORounding rounding, bool saturate,
                      unsigned *flags)
{
    PTOReal x = pto_unpack(PTO_FP32, bits);
    unsigned ignored = 0;
    uint64_t magnitude;

    if (pto_real_is_nan(x)) {
        *flags |= PTO_FLAG_NV;
        return 0;
    }
    if (x.kind == PTO_CLASS_INFINITY) {
        *flags |= PTO_FLAG_OF | PTO_FLAG_NX;
        return pto_pack(type, x, rounding, true, &ignored);
    }

    x = pto_real_mul(x, pto_unpack(PTO_FP32, scale), &ignored);
    if (x.exponent >= PTO_REAL_POINT) {
        /* Too large for an exact sum, and zero in all the bits that remain. */
        return saturate ? pto_pack(type, x, rounding, true, &ignored)
                        : extract64(zero_point, 0, pto_type_bits(type));
    }
    x = pto_real_add(x, pto_real_from_int(zero_point), rounding, &ignored);
    magnitude = pto_real_round(x, 0, rounding, flags);
    if (saturate) {
        return pto_pack(type, x, rounding, true, &ignored);
    }
    return extract64(x.negative ? -magnitude : magnitude, 0,
                     pto_type_bits(type));
}

uint32_t pto_dequantize(PTODataType type, uint64_t bits, uint32_t scale,
                        int zero_point, PTORounding rounding, unsigned *flags)
{
    int64_t steps = integer_value(type, bits) - zero_point;
    PTOReal x = pto_real_mul(pto_real_from_int(steps),
                             pto_unpack(PTO_FP32, scale), flags);
    unsigned raised = 0;
    uint32_t result = pto_pack(PTO_FP32, x, rounding, false, &raised);

    *flags |= raised;

    /* Unlike in IEEE 754, an overflow is infinite in every rounding mode. */
    if (raised & PTO_FLAG_OF) {
        x = pto_real_special(PTO_CLASS_INFINITY, x.negative);
        result = pto_pack(PTO_FP32, x, rounding, false, flags);
    }
    return result;
}
