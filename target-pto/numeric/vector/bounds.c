/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The bounds of some words, in one pass.
 */
#include "qemu/osdep.h"
#include "../internal.h"
#include "vector.h"

#define BOUNDS_OF_VECTORS PTO_PATH_SYMBOL(pto_bounds_of_vectors)

size_t BOUNDS_OF_VECTORS(PTOBounds *bounds, const int32_t *words, size_t stride,
                         size_t rows, size_t columns)
{
    Vec least = vec_word(bounds->least), greatest = vec_word(bounds->greatest);
    Vec bits = {};

    columns = ROUND_DOWN(columns, VEC_WORDS);
    for (; rows--; words += stride) {
#pragma GCC unroll 4
        for (size_t i = 0; i < columns; i += VEC_WORDS) {
            Vec x = vec_load(words + i);

            least = vec_min(least, x);
            greatest = vec_max(greatest, x);
            bits |= x;
        }
    }
#pragma GCC unroll 4
    for (int apart = VEC_WORDS / 2; apart; apart /= 2) {
        Vec partners = vec_iota() ^ apart;

        least = vec_min(least, VEC_SHUFFLE(least, least, partners));
        greatest = vec_max(greatest, VEC_SHUFFLE(greatest, greatest, partners));
        bits |= VEC_SHUFFLE(bits, bits, partners);
    }
    *bounds = (PTOBounds) { least[0], greatest[0], bounds->bits | bits[0] };
    return columns;
}
