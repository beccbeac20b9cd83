/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Exact arithmetic on unpacked numbers.
 *
 * QEMU's softfloat has neither the formats below 16 bits nor all of PTO's
 * rounding modes, and keeps its unpacked form to itself.
 */
#include "qemu/osdep.h"
#include "qemu/host-utils.h"
#include "real.h"

/* Shifts right; the lowest bit remembers whether a one was shifted out. */
static __uint128_t shift_right_sticky(__uint128_t value, int count)
{
    if (count >= 128) {
        return value != 0;
    }
    return value >> count | (value >> count << count != value);
}

/* The significand with its leading one at bit 63. */
static uint64_t top_bits(PTOReal x)
{
    return x.significand >> (PTO_REAL_POINT - 63);
}

PTOReal pto_real_make(bool negative, __uint128_t magnitude, int scale)
{
    uint64_t high = magnitude >> 64;
    int leading;

    if (!magnitude) {
        return pto_real_special(PTO_CLASS_ZERO, negative);
    }
    leading = high ? 127 - clz64(high) : 63 - clz64(magnitude);
    return (PTOReal) {
        .significand = leading > PTO_REAL_POINT
                       ? shift_right_sticky(magnitude, 1)
                       : magnitude << (PTO_REAL_POINT - leading),
        .exponent = leading + scale,
        .kind = PTO_CLASS_NORMAL,
        .negative = negative,
    };
}

PTOReal pto_real_from_int(int64_t value)
{
    return pto_real_make(value < 0, value < 0 ? -(uint64_t)value : value, 0);
}

PTOReal pto_real_invalid(unsigned *flags)
{
    *flags |= PTO_FLAG_NV;
    return pto_real_special(PTO_CLASS_QUIET_NAN, false);
}

PTOReal pto_real_propagate_nan(PTOReal a, PTOReal b, unsigned *flags)
{
    if (a.kind == PTO_CLASS_SIGNALING_NAN ||
        b.kind == PTO_CLASS_SIGNALING_NAN) {
        *flags |= PTO_FLAG_NV;
    }
    return pto_real_special(PTO_CLASS_QUIET_NAN, false);
}

/* Orders two numbers, neither a NaN, by their absolute values. */
static int compare_magnitudes(PTOReal a, PTOReal b)
{
    if (a.kind != PTO_CLASS_NORMAL || b.kind != PTO_CLASS_NORMAL) {
        return (int)a.kind - (int)b.kind;
    }
    if (a.exponent != b.exponent) {
        return a.exponent - b.exponent;
    }
    return (a.significand > b.significand) - (a.significand < b.significand);
}

PTORelation pto_real_compare(PTOReal a, PTOReal b)
{
    int order;

    if (pto_real_is_nan(a) || pto_real_is_nan(b)) {
        return PTO_UNORDERED;
    }
    if (a.kind == PTO_CLASS_ZERO && b.kind == PTO_CLASS_ZERO) {
        return PTO_EQUAL;
    }
    order = a.negative == b.negative ? compare_magnitudes(a, b) : 1;
    if (order == 0) {
        return PTO_EQUAL;
    }
    return (order < 0) != a.negative ? PTO_LESS : PTO_GREATER;
}

PTOReal pto_real_add(PTOReal a, PTOReal b, PTORounding rounding,
                     unsigned *flags)
{
    bool subtract = a.negative != b.negative;
    PTOReal large, small;
    __uint128_t aligned;
    int order;

    if (pto_real_is_nan(a) || pto_real_is_nan(b)) {
        return pto_real_propagate_nan(a, b, flags);
    }
    order = compare_magnitudes(a, b);
    if (subtract && order == 0) {
        return a.kind == PTO_CLASS_INFINITY
               ? pto_real_invalid(flags)
               : pto_real_special(PTO_CLASS_ZERO, rounding == PTO_ROUND_RDN);
    }
    large = order < 0 ? b : a;
    small = order < 0 ? a : b;
    if (large.kind == PTO_CLASS_INFINITY || small.kind == PTO_CLASS_ZERO) {
        return large;
    }
    aligned = shift_right_sticky(small.significand,
                                 large.exponent - small.exponent);
    return pto_real_make(large.negative,
                         large.significand + (subtract ? -aligned : aligned),
                         large.exponent - PTO_REAL_POINT);
}

PTOReal pto_real_mul(PTOReal a, PTOReal b, unsigned *flags)
{
    bool negative = a.negative != b.negative;
    bool zero = a.kind == PTO_CLASS_ZERO || b.kind == PTO_CLASS_ZERO;

    if (pto_real_is_nan(a) || pto_real_is_nan(b)) {
        return pto_real_propagate_nan(a, b, flags);
    }
    if (a.kind == PTO_CLASS_INFINITY || b.kind == PTO_CLASS_INFINITY) {
        return zero ? pto_real_invalid(flags)
                    : pto_real_special(PTO_CLASS_INFINITY, negative);
    }
    return pto_real_make(negative, (__uint128_t)top_bits(a) * top_bits(b),
                         a.exponent + b.exponent - 126);
}

PTOReal pto_real_div(PTOReal a, PTOReal b, unsigned *flags)
{
    bool negative = a.negative != b.negative;
    __uint128_t dividend, quotient;

    if (pto_real_is_nan(a) || pto_real_is_nan(b)) {
        return pto_real_propagate_nan(a, b, flags);
    }
    if (a.kind == b.kind && a.kind != PTO_CLASS_NORMAL) {
        return pto_real_invalid(flags);
    }
    if (a.kind == PTO_CLASS_ZERO || b.kind == PTO_CLASS_INFINITY) {
        return pto_real_special(PTO_CLASS_ZERO, negative);
    }
    if (a.kind == PTO_CLASS_INFINITY || b.kind == PTO_CLASS_ZERO) {
        *flags |= a.kind == PTO_CLASS_NORMAL ? PTO_FLAG_DZ : 0;
        return pto_real_special(PTO_CLASS_INFINITY, negative);
    }
    dividend = (__uint128_t)top_bits(a) << 63;
    quotient = dividend / top_bits(b);
    return pto_real_make(negative,
                         quotient << 1 | (quotient * top_bits(b) != dividend),
                         a.exponent - b.exponent - 64);
}

/* The remainder of a truncating division, for finite nonzero operands. */
static PTOReal truncated_remainder(PTOReal a, PTOReal b)
{
    int distance = a.exponent - b.exponent;
    uint64_t rest;

    if (distance < 0) {
        return a;
    }
    rest = top_bits(a) % top_bits(b);
    for (; distance > 0; distance -= 64) {
        rest = ((__uint128_t)rest << MIN(distance, 64)) % top_bits(b);
    }
    return pto_real_make(a.negative, rest, b.exponent - 63);
}

PTOReal pto_real_fmod(PTOReal a, PTOReal b, unsigned *flags)
{
    if (pto_real_is_nan(a) || pto_real_is_nan(b)) {
        return pto_real_propagate_nan(a, b, flags);
    }
    if (a.kind == PTO_CLASS_INFINITY || b.kind == PTO_CLASS_ZERO) {
        return pto_real_invalid(flags);
    }
    if (a.kind == PTO_CLASS_NORMAL && b.kind == PTO_CLASS_NORMAL) {
        return truncated_remainder(a, b);
    }
    return a;
}

PTOReal pto_real_floor_mod(PTOReal a, PTOReal b, unsigned *flags)
{
    a = pto_real_fmod(a, b, flags);
    if (pto_real_is_nan(a)) {
        return a;
    }
    if (a.kind == PTO_CLASS_ZERO) {
        return pto_real_special(PTO_CLASS_ZERO, b.negative);
    }
    return a.negative == b.negative ? a
                                    : pto_real_add(a, b, PTO_ROUND_RNE, flags);
}

PTOReal pto_real_sqrt(PTOReal x, unsigned *flags)
{
    __uint128_t square, root, next;
    int odd = x.exponent & 1;

    if (pto_real_is_nan(x)) {
        return pto_real_propagate_nan(x, x, flags);
    }
    if (x.negative && x.kind != PTO_CLASS_ZERO) {
        return pto_real_invalid(flags);
    }
    if (x.kind != PTO_CLASS_NORMAL) {
        return x;
    }

    /* Newton's iteration falls to the root from the tangent at 1. */
    square = x.significand << odd;
    next = (square >> 64) + (1ULL << 62) + 1;
    do {
        root = next;
        next = (root + square / root) / 2;
    } while (next < root);
    return pto_real_make(false, root << 1 | (root * root != square),
                         (x.exponent - odd) / 2 - 64);
}

__uint128_t pto_real_round(PTOReal x, int quantum, PTORounding rounding,
                           unsigned *flags)
{
    enum { HALF = 2 };
    int dropped = PTO_REAL_POINT - (x.exponent - quantum);
    __uint128_t kept;
    unsigned rest; /* the first bit dropped, and a sticky one for the others */

    if (dropped <= 0) {
        return dropped > -128 ? x.significand << -dropped : 0;
    }
    kept = shift_right_sticky(x.significand << 1, dropped - 1);
    rest = kept & 3;
    kept >>= 2;
    if (!rest) {
        return kept;
    }

    *flags |= PTO_FLAG_NX;
    switch (rounding) {
    case PTO_ROUND_RNE:
        return kept + (rest + (kept & 1) > HALF);
    case PTO_ROUND_RDN:
        return kept + x.negative;
    case PTO_ROUND_RUP:
        return kept + !x.negative;
    case PTO_ROUND_RNA:
        return kept + (rest >= HALF);
    case PTO_ROUND_RTO:
        return kept | 1;
    case PTO_ROUND_RHB:
        return kept + (rest + !x.negative > HALF);
    default:
        return kept;
    }
}
