/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turning small squares of elements in the host's registers.
 */
#ifndef PTO_NUMERIC_VECTOR_SIDES_H
#define PTO_NUMERIC_VECTOR_SIDES_H

#include "vector.h"

/* A transposition turns squares whose rows are this wide. */
#define SIDE_BYTES 16

/* Where vectors allow, it takes two squares, one below the other, at once. */
#define SQUARES (VEC_BYTES > SIDE_BYTES ? 2 : 1)

typedef uint8_t Sides __attribute__((vector_size(SQUARES * SIDE_BYTES)));

VEC_INLINE Sides load_sides(const uint8_t *first, const uint8_t *second)
{
#if VEC_BYTES > SIDE_BYTES
    return (Sides)_mm256_loadu2_m128i((const void *)second,
                                      (const void *)first);
#else
    return (Sides)vec_load(first);
#endif
}

/* Takes elements of @size bytes from @a and @b in turn, from half of a side. */
VEC_INLINE Sides interleave(Sides a, Sides b, uint8_t size, int half)
{
    const Sides place = {
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
#if VEC_BYTES > SIDE_BYTES
        16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
#endif
    };
    Sides byte = place % SIDE_BYTES, element = byte / size;

    return VEC_SHUFFLE(a, b, element % 2 * (uint8_t)sizeof(Sides) +
                             (place - byte) + element / 2 * size +
                             byte % size + (uint8_t)(half * SIDE_BYTES / 2));
}

/* Each perfect shuffle moves one bit of an index between row and column. */
VEC_INLINE void turn_sides(Sides *rows, int size)
{
    const int count = SIDE_BYTES / size;
    Sides shuffled[SIDE_BYTES];

#pragma GCC unroll 4
    for (int round = 1; round < count; round *= 2) {
#pragma GCC unroll 16
        for (int i = 0; i < count; i++) {
            shuffled[i] = interleave(rows[i / 2], rows[(i + count) / 2], size,
                                     i % 2);
        }
#pragma GCC unroll 16
        for (int i = 0; i < count; i++) {
            rows[i] = shuffled[i];
        }
    }
}

#endif
