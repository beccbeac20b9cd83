/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The vector code that scales a panel's sums, compiled once for each path.
 */
#include "qemu/osdep.h"
#include "../vector/floats.h"
#include "panel.h"

/* A vector of sums times their multipliers, which FP64 holds exactly. */
typedef struct Scaled {
    VecF64 low, high;
} Scaled;

/* Masks of the lanes that have raised something, or that are left out. */
typedef struct Notes {
    Vec inexact, overflow, unusual;
} Notes;

VEC_INLINE VecF64 sum_to_double(PTODataType type, Vec sums, int half)
{
    if (type == PTO_FP32) {
        return vec_to_double((VecF32)sums, half);
    }
    return vec_to_double(to_float(sums & ~0xffff), half) +
           vec_to_double(to_float(sums & 0xffff), half);
}

VEC_INLINE Scaled scale_exactly(PTODataType type, Vec sums, VecF32 multiplier)
{
    return (Scaled) {
        sum_to_double(type, sums, 0) * vec_to_double(multiplier, 0),
        sum_to_double(type, sums, 1) * vec_to_double(multiplier, 1),
    };
}

/* The low word of each lane of two vectors. */
VEC_INLINE Vec low_words(VecS64 low, VecS64 high)
{
    typedef int32_t Half __attribute__((vector_size(VEC_BYTES / 2)));
    const Half halves[] = {
        __builtin_convertvector(low, Half), __builtin_convertvector(high, Half),
    };

    return vec_load(halves);
}

VEC_INLINE Vec scale_to_float(const PTOScaling *s, Notes *notes, Vec sums,
                              VecF32 multiplier)
{
    Vec vanishes = multiplier == 0, is_zero = sums == 0, words;
    VecF32 nearest = (VecF32)sums * multiplier, error = {};

    if (!s->exact) {
        Scaled x = scale_exactly(s->sums.type, sums, multiplier);

        nearest = vec_to_float(x.low, x.high);
        error = vec_to_float(x.low - vec_to_double(nearest, 0),
                             x.high - vec_to_double(nearest, 1));
    }
    words = magnitude_of(nearest);
    notes->unusual = (words >= s->greatest) |
                     ((words <= s->least) & ~(vanishes | is_zero));
    words = (Vec)nearest;
    if (!s->exact) {
        Vec inexact = (error != 0) & ~notes->unusual;

        notes->inexact |= inexact;
        if (s->to != PTO_FP32) { /* to odd, as it is rounded again */
            words = vec_add(32, words, (words ^ (Vec)error) >> 31 & inexact) |
                    (inexact & 1);
        }
    }
    return words & ~(notes->unusual | vanishes);
}

VEC_INLINE Vec clamp_signed(Notes *notes, unsigned bits, Vec x)
{
    int32_t greatest = MAKE_64BIT_MASK(0, bits - 1);
    Vec clamped = vec_min(vec_max(x, vec_word(~greatest)), vec_word(greatest));

    notes->overflow |= clamped != x;
    return clamped;
}

VEC_INLINE Vec scale_to_integer(const PTOScaling *s, Notes *notes, Vec sums,
                                VecF32 multiplier, Vec offsets)
{
    /* Adding this rounds to an integer, and leaves it in the low word. */
    const double shifter = 0x1.8p52;
    Scaled x = scale_exactly(s->sums.type, sums, multiplier);
    VecF64 low = x.low + shifter, high = x.high + shifter;
    Vec usual = magnitude_of(vec_to_float(x.low, x.high)) < F32_POWER(31);
    Vec words = low_words((VecS64)low, (VecS64)high) & usual, clamped;

    notes->unusual = ~usual;
    notes->inexact |= usual & low_words(low - shifter != x.low,
                                        high - shifter != x.high);
    if (!s->offset_bits) {
        return words;
    }
    words = clamp_signed(notes, s->offset_bits, words) + (offsets & usual);
    clamped = clamp_signed(notes, pto_type_bits(s->to), words);
    return s->saturate ? clamped : words;
}

VEC_INLINE unsigned scale_panel(PTOScaling *s, bool to_integer)
{
    Notes notes = {};

    for (size_t row = 0; row < s->sums.rows; row++) {
        const uint32_t *from = s->sums.data + row * s->sums.stride;
        uint64_t unusual = 0;

        for (size_t at = 0; at < s->sums.columns; at += VEC_WORDS) {
            Vec sums = vec_load(from + at);
            VecF32 multiplier = (VecF32)vec_select(sums >> 31,
                                                   vec_load(s->slopes + at),
                                                   vec_load(s->scales + at));

            vec_store(s->words + row * PANEL_COLUMNS + at,
                      to_integer ? scale_to_integer(s, &notes, sums, multiplier,
                                                    vec_load(s->offsets + at))
                                 : scale_to_float(s, &notes, sums, multiplier));
            unusual |= vec_mask_to_bits(32, notes.unusual) << at;
        }
        s->unusual[row] = unusual;
    }
    return (any_word(notes.inexact) ? PTO_FLAG_NX : 0) |
           (any_word(notes.overflow) ? PTO_FLAG_OF | PTO_FLAG_NX : 0);
}

unsigned PTO_PATH_SYMBOL(pto_panel_scale)(PTOScaling *s)
{
    return pto_type_kind(s->to) == PTO_KIND_FLOAT ? scale_panel(s, false)
                                                  : scale_panel(s, true);
}
