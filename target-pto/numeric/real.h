/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Numbers apart from any format: unpack, compute, then round once by packing.
 *
 * The arithmetic takes operands of up to 64 significant bits, which every
 * element has; a sum also takes the product of two floating elements.  Its
 * results are exact, or keep a sticky bit far enough down to round right.
 */
#ifndef PTO_NUMERIC_REAL_H
#define PTO_NUMERIC_REAL_H

#include "element.h"

/* The place of a finite number's leading one. */
#define PTO_REAL_POINT 126

typedef struct PTOReal {
    __uint128_t significand;
    int exponent;  /* of the leading one */
    PTOClass kind; /* never SUBNORMAL or INVALID */
    bool negative;
} PTOReal;

static inline bool pto_real_is_nan(PTOReal x)
{
    return x.kind >= PTO_CLASS_QUIET_NAN;
}

static inline PTOReal pto_real_special(PTOClass kind, bool negative)
{
    return (PTOReal) { .kind = kind, .negative = negative };
}

static inline PTOReal pto_real_negate(PTOReal x)
{
    x.negative = !x.negative;
    return x;
}

/* The number (-1)^negative * magnitude * 2^scale. */
PTOReal pto_real_make(bool negative, __uint128_t magnitude, int scale);
PTOReal pto_real_from_int(int64_t value);

/* The NaN that an invalid operation gives. */
PTOReal pto_real_invalid(unsigned *flags);

/* The NaN that an operation gives when @a or @b is one. */
PTOReal pto_real_propagate_nan(PTOReal a, PTOReal b, unsigned *flags);

/* @rounding gives the sign of a sum that cancels. */
PTOReal pto_real_add(PTOReal a, PTOReal b, PTORounding rounding,
                     unsigned *flags);
PTOReal pto_real_mul(PTOReal a, PTOReal b, unsigned *flags);
PTOReal pto_real_div(PTOReal a, PTOReal b, unsigned *flags);
PTOReal pto_real_fmod(PTOReal a, PTOReal b, unsigned *flags);
PTOReal pto_real_floor_mod(PTOReal a, PTOReal b, unsigned *flags);
PTOReal pto_real_sqrt(PTOReal x, unsigned *flags);
PTORelation pto_real_compare(PTOReal a, PTOReal b);

/* These three have a relative error below 2^-59. */
PTOReal pto_real_rsqrt(PTOReal x, unsigned *flags);
PTOReal pto_real_exp(PTOReal x, unsigned *flags);
PTOReal pto_real_log(PTOReal x, unsigned *flags);

/*
 * The magnitude of finite @x, in units of 2^@quantum, after rounding @x.
 * Modulo 2^128 if it is larger.  Raises only NX.
 */
__uint128_t pto_real_round(PTOReal x, int quantum, PTORounding rounding,
                           unsigned *flags);

PTOReal pto_unpack(PTODataType type, uint64_t bits);

/* Rounds into any type; to an integer type as a floating conversion does. */
uint64_t pto_pack(PTODataType type, PTOReal x, PTORounding rounding,
                  bool saturate, unsigned *flags);

/* The same for an integer of 1 to 64 bits. */
uint64_t pto_pack_integer(unsigned width, bool is_signed, PTOReal x,
                          PTORounding rounding, bool saturate, unsigned *flags);

#endif
