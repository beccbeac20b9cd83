/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Seeded elements of any type, with a leaning to the awkward ones.
 */
#ifndef PTO_TESTS_RANDOM_ELEMENTS_H
#define PTO_TESTS_RANDOM_ELEMENTS_H

#include "qemu/bitops.h"
#include "numeric/real.h"

typedef enum ElementStyle {
    STYLE_ONE,      /* most operations on it are exact */
    STYLE_SMALL,    /* multiples of 1/2, which make ties and equal pairs */
    STYLE_ORDINARY, /* of full precision, within a few powers of two of 1 */
    STYLE_AWKWARD,
    STYLE_COUNT
} ElementStyle;

static uint64_t random_state;

static inline void random_seed(uint64_t seed)
{
    random_state = seed;
}

/* SplitMix64 */
static inline uint64_t random_word(void)
{
    uint64_t z = random_state += 0x9e3779b97f4a7c15;

    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static inline int random_below(int limit)
{
    return (random_word() >> 32) * limit >> 32;
}

static inline uint64_t nearest_element(PTODataType type, bool negative,
                                       uint64_t magnitude, int scale)
{
    unsigned ignored = 0;

    return pto_pack(type, pto_real_make(negative, magnitude, scale),
                    PTO_ROUND_RNE, true, &ignored);
}

static inline uint64_t awkward_element(PTODataType type)
{
    /* Where some format's range ends, or its precision runs out. */
    static const int16_t edges[] = {
        -1074, -1022, -511, -149, -136, -133, -126, -63, -24, -16, -14, -9, -6,
        -1, 0, 2, 3, 4, 7, 8, 9, 15, 16, 24, 31, 32, 63, 64, 128, 512,
    };
    uint64_t reserved = pto_reserved_bits(type);
    uint64_t ulp = ~reserved & (reserved + 1);
    uint64_t sign = pto_type_max(type) ^ pto_type_min(type);
    uint64_t nudge = (random_below(5) - 2) * ulp;
    uint64_t run = MAKE_64BIT_MASK(0, 1 + random_below(64));
    int edge = edges[random_below(ARRAY_SIZE(edges))];
    bool negative = random_below(2);

    switch (random_below(8)) {
    case 0:
        return negative ? nudge ^ sign : nudge;
    case 1:
        return (negative ? pto_type_min(type) : pto_type_max(type)) + nudge;
    case 2:
        return pto_canonical_nan(type) + nudge;
    case 3:
        return nearest_element(type, negative, 1, edge) + nudge;
    case 4:
        return nearest_element(type, negative, run, edge - ctpop64(run)) + nudge;
    case 5:
        return random_word() << random_below(pto_type_bits(type));
    case 6:
        return nearest_element(type, negative, random_word(), edge - 64);
    default:
        return random_word();
    }
}

/* Always a valid encoding. */
static inline uint64_t random_element(PTODataType type, ElementStyle style)
{
    switch (style) {
    case STYLE_ONE:
        return nearest_element(type, false, 1, 0);
    case STYLE_SMALL:
        return nearest_element(type, random_below(4) == 0, random_below(8), -1);
    case STYLE_ORDINARY:
        return nearest_element(type, random_below(64) == 0, random_word(),
                               random_below(8) - 66);
    default:
        return extract64(awkward_element(type), 0, pto_type_bits(type)) &
               ~pto_reserved_bits(type);
    }
}

#endif
