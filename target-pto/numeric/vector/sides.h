/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turning small squares of elements in the host's registers.
 */
#ifndef PTO_NUMERIC_VECTOR_SIDES_H
#define PTO_NUMERIC_VECTOR_SIDES_H

#include "vector.h"

/* A transposition turns squares whose rows are this wide. */
#define SIDE_BYTES 16

/* A vector takes a side of each of these squares, one below the other. */
#define SQUARES (VEC_BYTES / SIDE_BYTES)

/* Otherwise GCC keeps a pointer for each row, and most of them in memory. */
#define STEP_OPAQUELY(pointer, stride) do { \
    (pointer) += (stride);                  \
    asm("" : "+r"(pointer));                \
} while (0)

/* From @first and the @offsets after it, of which the first is taken as 0. */
VEC_INLINE Vec load_sides(const uint8_t *first, const size_t offsets[SQUARES])
{
#if SQUARES == 4
    X86Int sides = _mm512_castsi128_si512(_mm_loadu_epi8(first));

    sides = _mm512_inserti32x4(sides, _mm_loadu_epi8(first + offsets[1]), 1);
    sides = _mm512_inserti32x4(sides, _mm_loadu_epi8(first + offsets[2]), 2);
    return (Vec)_mm512_inserti32x4(sides, _mm_loadu_epi8(first + offsets[3]), 3);
#elif SQUARES == 2
    return (Vec)_mm256_loadu2_m128i((const void *)(first + offsets[1]),
                                    (const void *)first);
#else
    return vec_load(first);
#endif
}

/*
 * Gives the columns of @squares squares from @src on, each in one vector.  The
 * last square fills the rest.  Each perfect shuffle moves one bit of an index
 * between row and column.
 */
VEC_INLINE void load_turned(Vec *columns, const uint8_t *src, size_t stride,
                            int size, int squares)
{
    const int count = SIDE_BYTES / size;
    PTO_UNINITIALIZED Vec shuffled[SIDE_BYTES];
    size_t offsets[SQUARES];

#pragma GCC unroll 4
    for (int i = 0; i < SQUARES; i++) {
        offsets[i] = MIN(i, squares - 1) * count * stride;
    }
#pragma GCC unroll 16
    for (int i = 0; i < count; i++) {
        columns[i] = load_sides(src, offsets);
        STEP_OPAQUELY(src, stride);
    }
#pragma GCC unroll 4
    for (int round = 1; round < count; round *= 2) {
#pragma GCC unroll 16
        for (int i = 0; i < count; i++) {
            shuffled[i] = vec_interleave(8 * size, columns[i / 2],
                                         columns[(i + count) / 2], i % 2);
        }
#pragma GCC unroll 16
        for (int i = 0; i < count; i++) {
            columns[i] = shuffled[i];
        }
    }
}

#endif
