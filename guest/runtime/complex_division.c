/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The quotient of complex numbers, (a + bi) / (c + di)
 *
 * compiler-rt scales only the divisor, and loses the result where a product
 * overflows or underflows.
 */
#include <math.h>
#include <stdbool.h>

/* fraction * 2^exponent, whose range has no end. */
typedef struct {
    long double fraction;
    int exponent;
} Scaled;

static Scaled product(long double x, long double y)
{
    int first, second;
    long double fraction = frexpl(x, &first) * frexpl(y, &second);

    return (Scaled){ fraction, first + second };
}

static Scaled sum(Scaled x, Scaled y)
{
    bool x_leads = !y.fraction || (x.fraction && x.exponent > y.exponent);
    int exponent = x_leads ? x.exponent : y.exponent;

    return (Scaled){ scalbnl(x.fraction, x.exponent - exponent) +
                     scalbnl(y.fraction, y.exponent - exponent), exponent };
}

static long double quotient(Scaled x, Scaled y)
{
    return scalbnl(x.fraction / y.fraction, x.exponent - y.exponent);
}

/* A part of an infinite number, as 1 or 0 with its sign. */
static long double direction(long double x)
{
    return copysignl(isinf(x) ? 1 : 0, x);
}

/* Infinities and zeros are as in Annex G of the C standard. */
static _Complex long double divide(long double a, long double b,
                                   long double c, long double d)
{
    bool finite_above = isfinite(a) && isfinite(b);
    bool finite_below = isfinite(c) && isfinite(d);
    long double scale = NAN;

    if (!c && !d) {
        scale = copysignl(INFINITY, c);
        return __builtin_complex(scale * a, scale * b);
    }
    if (finite_above && finite_below) {
        Scaled norm = sum(product(c, c), product(d, d));

        return __builtin_complex(
            quotient(sum(product(a, c), product(b, d)), norm),
            quotient(sum(product(b, c), product(-a, d)), norm));
    }
    if (finite_below && (isinf(a) || isinf(b))) {
        a = direction(a);
        b = direction(b);
        scale = INFINITY;
    } else if (finite_above && (isinf(c) || isinf(d))) {
        a /= 2;
        b /= 2;
        c = direction(c);
        d = direction(d);
        scale = 0;
    }
    return __builtin_complex(scale * (a * c + b * d), scale * (b * c - a * d));
}

#define BETWEEN(x, low, high) (isgreater(x, low) && isless(x, high))
#define MODERATE(x, limit)                       \
    (!(x) || BETWEEN(x, 1 / (limit), (limit)) || \
     BETWEEN(-(x), 1 / (limit), (limit)))

/* Numbers within the limit and its reciprocal need no scaling. */
#define DIVISION(name, Real, limit)                                       \
    _Complex Real name(Real a, Real b, Real c, Real d)                    \
    {                                                                     \
        if (MODERATE(a, limit) && MODERATE(b, limit) && (c || d) &&       \
            MODERATE(c, limit) && MODERATE(d, limit)) {                   \
            Real norm = c * c + d * d;                                    \
                                                                          \
            return __builtin_complex((a * c + b * d) / norm,              \
                                     (b * c - a * d) / norm);             \
        }                                                                 \
        return divide(a, b, c, d);                                        \
    }

DIVISION(__divsc3, float, 0x1p30f)
DIVISION(__divdc3, double, 0x1p250)
DIVISION(__divtc3, long double, 0x1p4000L)
