/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A double in the floating types that release 0.59.1 has no scalar conversion
 * to, rounded to nearest even. Programs do not include this file.
 */
#ifndef PTO_TILE_FORMATS_H
#define PTO_TILE_FORMATS_H

/* So that a constant stays one. */
#define PTO__FOLDED \
    static __inline__ __attribute__((always_inline))

enum { PTO__FRACTION = 52, PTO__BIAS = 1023 };

#define PTO__POWER(exponent) \
    ((unsigned long)((exponent) + PTO__BIAS) << PTO__FRACTION)
#define PTO__INFINITY PTO__POWER(PTO__BIAS + 1)

PTO__FOLDED int pto__exponent(unsigned long magnitude)
{
    return (int)(magnitude >> PTO__FRACTION) - PTO__BIAS;
}

PTO__FOLDED unsigned long pto__shift_rounding(unsigned long bits, int count)
{
    return count > 63
        ? 0 : (bits + (1UL << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

/* The types of six bits and fewer have neither infinities nor NaNs. */
PTO__FOLDED unsigned long pto__binary(unsigned long negative,
                                      unsigned long magnitude, int exponents,
                                      int fraction)
{
    int least = exponents > 2 ? 2 - (1 << (exponents - 1)) : 0;
    int exponent = pto__exponent(magnitude), is_finite = exponents < 4;
    int below = exponent < least ? least - exponent : 0;
    unsigned long one = 1UL << PTO__FRACTION;
    unsigned long sign = 1UL << (exponents + fraction);
    unsigned long most = sign - (is_finite ? 1 : 1UL << fraction);
    unsigned long rounded =
        ((unsigned long)(exponent + below - least) << fraction) +
        pto__shift_rounding(magnitude % one + one,
                            PTO__FRACTION - fraction + below);

    if (magnitude > PTO__INFINITY) {
        return is_finite ? 0 : most | 1UL << (fraction - 1);
    }
    return negative * sign | (rounded < most ? rounded : most);
}

/* HiF8 has fewer bits of fraction as its exponent takes more. */
PTO__FOLDED int pto__hif8_width(int exponent)
{
    return exponent ? 32 - __builtin_clz(__builtin_abs(exponent)) : 0;
}

PTO__FOLDED int pto__hif8_fraction(int exponent)
{
    int width = pto__hif8_width(exponent);

    return width < 3 ? 3 : width < 5 ? 5 - width : 0;
}

PTO__FOLDED unsigned long pto__hif8(unsigned long negative,
                                    unsigned long magnitude)
{
    enum { nan = 0x80, infinity = 0x6f, least = -22, least_normal = -15 };
    int lost = PTO__FRACTION - pto__hif8_fraction(pto__exponent(magnitude));
    unsigned long rounded = pto__shift_rounding(magnitude, lost) << lost, body;
    int exponent = pto__exponent(rounded), width = pto__hif8_width(exponent);
    int fraction = pto__hif8_fraction(exponent);

    if (magnitude > PTO__INFINITY || magnitude <= PTO__POWER(least - 1)) {
        return magnitude > PTO__INFINITY ? nan : 0;
    }
    if (exponent < least_normal) {
        body = exponent < least ? 1 : exponent - least + 1;
    } else if (exponent > -least_normal) {
        body = infinity;
    } else {
        /* The exponent's sign stands in the place of its leading one. */
        body = (width < 4 ? 8 << width : 0x60) |
               (exponent > 0 ? exponent - (1 << width) / 2 : -exponent)
                   << fraction |
               (rounded >> (PTO__FRACTION - fraction)) % (1 << fraction);
    }
    return negative << 7 | body;
}

/* It is the logarithm that is rounded. */
PTO__FOLDED unsigned long pto__e8m0(unsigned long negative,
                                    unsigned long magnitude)
{
    const unsigned long root_of_two = 0x6a09e667f3bcc;

    if (negative || magnitude < PTO__POWER(-127) ||
        magnitude > PTO__POWER(127)) {
        return 0xff;
    }
    return pto__exponent(magnitude) + 127 +
           (magnitude % (1UL << PTO__FRACTION) > root_of_two);
}

PTO__FOLDED unsigned long pto__narrowed(int type, double value)
{
    unsigned long bits, negative, magnitude;

    __builtin_memcpy(&bits, &value, sizeof(bits));
    negative = bits >> 63;
    magnitude = bits << 1 >> 1;
    switch (type) {
    case PTO_FP16:
        __asm__("fcvt.fd2fh %1, ->%0" : "=r"(bits) : "r"(value));
        return bits;
    case PTO_E4M3:
        __asm__("fcvt.fd2e4m3 %1, ->%0" : "=r"(bits) : "r"(value));
        return bits;
    case PTO_HF32:
        return pto__binary(negative, magnitude, 8, 11) << 12;
    case PTO_BF16:
        return pto__binary(negative, magnitude, 8, 7);
    case PTO_E5M2:
        return pto__binary(negative, magnitude, 5, 2);
    case PTO_E3M2:
        return pto__binary(negative, magnitude, 3, 2);
    case PTO_E2M3:
        return pto__binary(negative, magnitude, 2, 3);
    case PTO_E2M1X2:
        return pto__binary(negative, magnitude, 2, 1);
    case PTO_E1M2X2:
    case PTO_HIF4X2:
        return pto__binary(negative, magnitude, 1, 2);
    case PTO_HIF8:
        return pto__hif8(negative, magnitude);
    case PTO_E8M0:
        return pto__e8m0(negative, magnitude);
    default:
        /* No operation takes a number of E6M2. */
        __builtin_trap();
    }
}

#define PTO__NARROW(bits, type, value) ((bits) = pto__narrowed(type, value))

#endif
