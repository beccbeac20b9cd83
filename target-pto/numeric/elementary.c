/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Exponential, logarithm and reciprocal square root.  They are computed in
 * fixed point, since the last bit of the C library's differs between hosts.
 */
#include "qemu/osdep.h"
#include "real.h"

/* Series are summed with 63 fraction bits. */
#define ONE (1ULL << 63)

/* ln 2 with 128 fraction bits. */
#define LN2_HIGH 0xb17217f7d1cf79abULL
#define LN2_LOW  0xc9e3b39803f2f6afULL

/* The exponential's argument is reduced with this many fraction bits. */
#define REDUCTION_BITS 100

/* Past 2^this, an exponential is beyond the range of every format. */
#define EXP_ARGUMENT_LIMIT 11

/* Below 2^this, x^2 is far less than an FP64 ulp of 1 + x. */
#define EXP_LINEAR_LIMIT (-40)

/* Sums a power series; @x has 64 fraction bits. */
static uint64_t polynomial(const uint64_t *coefficients, int count, uint64_t x)
{
    uint64_t sum = 0;

    while (count--) {
        sum = coefficients[count] + ((__uint128_t)sum * x >> 64);
    }
    return sum;
}

/* An approximation to an irrational number must never look exact. */
static PTOReal irrational(PTOReal x)
{
    x.significand |= 1;
    return x;
}

/* @x with @fraction_bits, rounded toward zero. */
static __int128_t to_fixed(PTOReal x, int fraction_bits)
{
    unsigned ignored = 0;
    __int128_t magnitude = pto_real_round(x, -fraction_bits, PTO_ROUND_RTZ,
                                          &ignored);

    return x.negative ? -magnitude : magnitude;
}

PTOReal pto_real_exp(PTOReal x, unsigned *flags)
{
    static const uint64_t inverse_factorials[] = {
        ONE, ONE, ONE / 2, ONE / 6, ONE / 24, ONE / 120, ONE / 720, ONE / 5040,
        ONE / 40320, ONE / 362880, ONE / 3628800, ONE / 39916800,
        ONE / 479001600, ONE / 6227020800, ONE / 87178291200,
        ONE / 1307674368000, ONE / 20922789888000, ONE / 355687428096000,
        ONE / 6402373705728000, ONE / 121645100408832000,
    };
    const __int128_t ln2 = ((__uint128_t)LN2_HIGH << 64 | LN2_LOW)
                           >> (128 - REDUCTION_BITS);
    __int128_t rest;
    int power;

    switch (x.kind) {
    case PTO_CLASS_ZERO:
        return pto_real_from_int(1);
    case PTO_CLASS_INFINITY:
        return x.negative ? pto_real_from_int(0) : x;
    case PTO_CLASS_NORMAL:
        break;
    default:
        return pto_real_propagate_nan(x, x, flags);
    }
    if (x.exponent >= EXP_ARGUMENT_LIMIT) {
        power = 1 << EXP_ARGUMENT_LIMIT;
        return irrational(pto_real_make(false, 1, x.negative ? -power : power));
    }
    if (x.exponent < EXP_LINEAR_LIMIT) {
        return irrational(pto_real_add(pto_real_from_int(1), x, PTO_ROUND_RNE,
                                       flags));
    }

    /* exp x = 2^power * exp rest, where 0 <= rest < ln 2 */
    rest = to_fixed(x, REDUCTION_BITS);
    power = (int64_t)(rest >> 64) / (int64_t)(ln2 >> 64);
    for (rest -= power * ln2; rest < 0; rest += ln2) {
        power--;
    }
    return irrational(pto_real_make(false,
                                    polynomial(inverse_factorials,
                                               ARRAY_SIZE(inverse_factorials),
                                               rest >> (REDUCTION_BITS - 64)),
                                    power - 63));
}

PTOReal pto_real_log(PTOReal x, unsigned *flags)
{
    static const uint64_t inverse_odds[] = {
        ONE, ONE / 3, ONE / 5, ONE / 7, ONE / 9, ONE / 11, ONE / 13, ONE / 15,
        ONE / 17, ONE / 19, ONE / 21, ONE / 23, ONE / 25, ONE / 27,
    };
    PTOReal ratio, fraction, whole;
    uint64_t series;
    int power;

    if (pto_real_is_nan(x)) {
        return pto_real_propagate_nan(x, x, flags);
    }
    if (x.kind == PTO_CLASS_ZERO) {
        *flags |= PTO_FLAG_DZ;
        return pto_real_special(PTO_CLASS_INFINITY, true);
    }
    if (x.negative) {
        return pto_real_invalid(flags);
    }
    if (x.kind == PTO_CLASS_INFINITY) {
        return x;
    }

    /* Take out a power of two, to leave 0.75 <= x < 1.5. */
    power = x.exponent + (int)(x.significand >> (PTO_REAL_POINT - 1) & 1);
    x.exponent -= power;

    /* ln x = 2 atanh ratio */
    ratio = pto_real_div(
        pto_real_add(x, pto_real_from_int(-1), PTO_ROUND_RNE, flags),
        pto_real_add(x, pto_real_from_int(1), PTO_ROUND_RNE, flags), flags);
    if (ratio.kind == PTO_CLASS_ZERO && power == 0) {
        return ratio;
    }
    series = polynomial(inverse_odds, ARRAY_SIZE(inverse_odds),
                        to_fixed(pto_real_mul(ratio, ratio, flags), 64));
    fraction = pto_real_mul(ratio, pto_real_make(false, series, -62), flags);
    whole = pto_real_mul(pto_real_from_int(power),
                         pto_real_make(false, LN2_HIGH, -64), flags);
    return irrational(pto_real_add(whole, fraction, PTO_ROUND_RNE, flags));
}

PTOReal pto_real_rsqrt(PTOReal x, unsigned *flags)
{
    PTOReal result = pto_real_div(pto_real_from_int(1),
                                  pto_real_sqrt(x, flags), flags);
    bool power_of_four = x.significand == (__uint128_t)1 << PTO_REAL_POINT &&
                         x.exponent % 2 == 0;

    return result.kind != PTO_CLASS_NORMAL || power_of_four
           ? result : irrational(result);
}
