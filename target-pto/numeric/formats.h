/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The layout of the floating formats.  In a header, so that for a constant
 * type the compiler folds it into a kernel.
 */
#ifndef PTO_NUMERIC_FORMATS_H
#define PTO_NUMERIC_FORMATS_H

#include "element.h"

typedef enum PTOFormatFamily {
    PTO_FORMAT_IEEE,     /* the top exponent holds infinities and NaNs */
    PTO_FORMAT_NAN_ONLY, /* the top magnitude is a NaN; no infinity */
    PTO_FORMAT_FINITE,
    PTO_FORMAT_TAPERED,  /* HiF8: more exponent bits leave less fraction */
    PTO_FORMAT_SCALE,    /* no sign, zero or infinity; all ones is a NaN */
} PTOFormatFamily;

typedef struct PTOFormat {
    PTOFormatFamily family;
    uint8_t exponent_bits;
    uint8_t fraction_bits;
    uint8_t padding_bits; /* zeros below the fraction */
    uint16_t bias;
} PTOFormat;

static inline PTOFormat pto_format(PTODataType type)
{
    static const PTOFormat formats[PTO_DTYPE_CODES] = {
        [PTO_FP64]   = { PTO_FORMAT_IEEE,     11, 52,  0, 1023 },
        [PTO_FP32]   = { PTO_FORMAT_IEEE,      8, 23,  0,  127 },
        [PTO_TF32]   = { PTO_FORMAT_IEEE,      8, 10, 13,  127 },
        [PTO_HF32]   = { PTO_FORMAT_IEEE,      8, 11, 12,  127 },
        [PTO_FP16]   = { PTO_FORMAT_IEEE,      5, 10,  0,   15 },
        [PTO_BF16]   = { PTO_FORMAT_IEEE,      8,  7,  0,  127 },
        [PTO_HIF8]   = { PTO_FORMAT_TAPERED,   4,  3,  0,    0 },
        [PTO_E4M3]   = { PTO_FORMAT_NAN_ONLY,  4,  3,  0,    7 },
        [PTO_E5M2]   = { PTO_FORMAT_IEEE,      5,  2,  0,   15 },
        [PTO_E3M2]   = { PTO_FORMAT_FINITE,    3,  2,  0,    3 },
        [PTO_E2M3]   = { PTO_FORMAT_FINITE,    2,  3,  0,    1 },
        [PTO_E2M1X2] = { PTO_FORMAT_FINITE,    2,  1,  0,    1 },
        [PTO_E1M2X2] = { PTO_FORMAT_FINITE,    1,  2,  0,    1 },
        [PTO_E8M0]   = { PTO_FORMAT_SCALE,     8,  0,  0,  127 },
        [PTO_HIF4X2] = { PTO_FORMAT_FINITE,    1,  2,  0,    1 },
        [PTO_E6M2]   = { PTO_FORMAT_SCALE,     6,  2,  0,   48 },
        [PTO_RCPE6M2] = { PTO_FORMAT_SCALE,    6,  2,  0,   48 },
    };
    return formats[type];
}

enum {
    HIF8_MAX = 0x6e,
    HIF8_INFINITY = 0x6f,
    HIF8_SIGN = 0x80,
    HIF8_MAX_EXPONENT = 15,
    HIF8_MIN_EXPONENT = -15,
    /* Subnormal code n is 2^(n - 23). */
    HIF8_SUBNORMAL_CODES = 8,
    HIF8_SUBNORMAL_BIAS = 23,
    HIF8_RANGES = 5,
};

typedef struct PTOHiF8Range {
    uint8_t prefix, fraction_bits;
} PTOHiF8Range;

/* The normal HiF8 whose exponent field is @width bits wide. */
static inline PTOHiF8Range pto_hif8_range(int width)
{
    static const PTOHiF8Range ranges[HIF8_RANGES] = {
        { 0x08, 3 }, { 0x10, 3 }, { 0x20, 3 }, { 0x40, 2 }, { 0x60, 1 },
    };
    return ranges[width];
}

/*
 * Encodings, less the padding, in the first three families.  The sign bit is
 * also right for HiF8.
 */

static inline QEMU_ALWAYS_INLINE uint64_t pto_format_sign(PTOFormat f)
{
    return 1ULL << (f.exponent_bits + f.fraction_bits);
}

static inline QEMU_ALWAYS_INLINE uint64_t pto_format_max(PTOFormat f)
{
    uint64_t specials = f.family == PTO_FORMAT_IEEE
                        ? 1ULL << f.fraction_bits
                        : f.family == PTO_FORMAT_NAN_ONLY;

    return pto_format_sign(f) - 1 - specials;
}

/* The greatest magnitude that is not a NaN: infinity, where there is one. */
static inline QEMU_ALWAYS_INLINE uint64_t pto_format_last_number(PTOFormat f)
{
    return pto_format_max(f) + (f.family == PTO_FORMAT_IEEE);
}

/* The canonical NaN, which is also the least quiet one. */
static inline QEMU_ALWAYS_INLINE uint64_t pto_format_nan(PTOFormat f)
{
    switch (f.family) {
    case PTO_FORMAT_IEEE:
        return pto_format_last_number(f) | 1ULL << f.fraction_bits >> 1;
    case PTO_FORMAT_NAN_ONLY:
    case PTO_FORMAT_SCALE:
        return pto_format_sign(f) - 1;
    case PTO_FORMAT_TAPERED:
        return pto_format_sign(f);
    default:
        return 0;
    }
}

#endif
