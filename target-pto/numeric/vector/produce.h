/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Steps that store several vectors of floating results after one test.
 */
#ifndef PTO_NUMERIC_VECTOR_PRODUCE_H
#define PTO_NUMERIC_VECTOR_PRODUCE_H

#include "floats.h"

/* From BF16 to BF16 no lane need move: the two vectors take turns. */
VEC_INLINE bool interleaves(Form form)
{
    return form.type == PTO_BF16 && form.to == PTO_BF16;
}

/*
 * Two vectors make one of BF16.  One look at the packed result shows that
 * there was nothing special, unless it has zeros.
 */
VEC_INLINE void store_bfloats(Cursor *at, Form form, VecF32 low, VecF32 high)
{
    const PTOFormat f = pto_format(PTO_BF16);
    const uint16_t least = (1 << f.fraction_bits) + 1;
    const uint16_t greatest = pto_format_max(f), magnitude = INT16_MAX;
    Vec first = add_half((Vec)low, 16), second = add_half((Vec)high, 16);
    Vec packed = interleaves(form)
                     ? (Vec)((VecU32)first >> 16) | (second & ~UINT16_MAX)
                     : vec_high_halves(first, second);
    VecS16 above_least = (VecS16)(((VecU16)packed & magnitude) +
                                  (uint16_t)(INT16_MIN - least));
    bool suspect = vec_any((Vec)(above_least >
                                 (int16_t)(INT16_MIN + greatest - least)));

    if (unlikely(at->rounding != PTO_ROUND_RNE ||
                 (suspect && (is_unusual(f, low, true) ||
                              is_unusual(f, high, true))))) {
        first = narrow(at, PTO_BF16, low);
        second = narrow(at, PTO_BF16, high) << 16;
        packed = interleaves(form) ? first | second
                                   : vec_high_halves(first << 16, second);
    } else {
        at->inexact |= ((Vec)low | (Vec)high) & UINT16_MAX;
    }
    vec_store(at->dst, packed);
}

/* Gives VEC_WORDS results, from the sources' elements at @offset bytes on. */
typedef VecF32 Producer(Cursor *at, Form form, size_t offset);

VEC_INLINE VecF32 load_operand(Form form, const uint8_t *p, size_t offset)
{
    if (interleaves(form)) {
        return (VecF32)(offset ? vec_load(p) & ~UINT16_MAX : vec_load(p) << 16);
    }
    return load_float(form.type, p + offset);
}

/* The lanes of a step that calls store_produced(). */
#define PRODUCED_LANES(to) (PTO_##to == PTO_BF16 ? 2 * VEC_WORDS : VEC_WORDS)

VEC_INLINE void store_produced(Cursor *at, Form form, Producer *produce)
{
    VecF32 x = produce(at, form, 0);

    if (form.to == PTO_BF16) {
        store_bfloats(at, form, x,
                      produce(at, form,
                              VEC_WORDS * pto_type_bits(form.type) / 8));
    } else {
        store_float(at, form, at->dst, x);
    }
}

/* Whether halves cross the pieces of a vector as fast as they move within. */
#define MOVES_HALVES_FREELY (VEC_BYTES == 64)

/* In each piece, the low halves of its words and then the high. */
VEC_INLINE Vec sort_halves(VecF32 x)
{
    Vec piece = vec_iota() / 4, word = vec_iota() % 4;
    Vec places = (piece * 8 + word % 2 * 4 + word / 2) * 0x10001 + 0x20000;

    return (Vec)VEC_SHUFFLE((VecU16)x, (VecU16)x, (VecU16)places);
}

/* The high or the low halves of the words of @a and @b, in some order. */
VEC_INLINE VecU16 halves_of(Form form, VecF32 a, VecF32 b, bool high)
{
    Vec even = high ? (Vec)((VecU32)a >> 16) : (Vec)a;
    Vec odd = high ? (Vec)b : (Vec)b << 16;
    Vec turns = vec_iota() * 0x20002 + ((2 * VEC_WORDS + 1) << 16);

    if (MOVES_HALVES_FREELY && !interleaves(form)) {
        return (VecU16)vec_unzip(16, (Vec)a, (Vec)b, high);
    }
    return interleaves(form)
               ? VEC_SHUFFLE((VecU16)even, (VecU16)odd, (VecU16)turns)
               : (VecU16)unzip(64, sort_halves(a), sort_halves(b), high);
}

/* From that order to the result's. */
VEC_INLINE Vec in_order(Form form, Vec halves)
{
    if (!interleaves(form) && !MOVES_HALVES_FREELY) {
        Vec pair = vec_iota() / 2;
        Vec places = pair % PIECES * 4 + pair / PIECES * 2 + vec_iota() % 2;

        return VEC_SHUFFLE(halves, halves, places);
    }
    return halves;
}

VEC_INLINE bool produces_unusual(Cursor at, Form form, Producer *produce)
{
    const size_t second = VEC_WORDS * pto_type_bits(form.type) / 8;
    bool any = false;

    for (int i = 0; i < WIDE; i++, advance(&at, form, 1)) {
        any |= is_unusual(pto_format(form.to), produce(&at, form, 0), true) ||
               is_unusual(pto_format(form.to), produce(&at, form, second), true);
    }
    return any;
}

/* The halves that are kept show that nothing is special, unless some are 0. */
VEC_INLINE bool store_wide_bfloats(Cursor *at, Form form, Producer *produce)
{
    const PTOFormat f = pto_format(PTO_BF16);
    const bool tiny_is_exact = form.op == PTO_K_ADD || form.op == PTO_K_SUB;
    const uint16_t least = tiny_is_exact ? 0 : BIT(f.fraction_bits);
    PTO_UNINITIALIZED VecU16 packed[WIDE];
    Vec above_least = {}, inexact = {};
    Cursor next = *at;

#pragma GCC unroll 4
    for (int i = 0; i < WIDE; i++) {
        VecF32 first = produce(&next, form, 0);
        VecF32 second = produce(&next, form,
                                VEC_WORDS * pto_type_bits(form.type) / 8);
        VecU16 kept = halves_of(form, first, second, true);
        VecU16 lost = halves_of(form, first, second, false);

        packed[i] = kept - (VecU16)((VecS16)((lost | (kept & 1)) ^ 0x8000) > 0);
        inexact |= (Vec)lost;
        above_least = vec_min_max(true, 16, false, above_least,
                                  (Vec)((kept & INT16_MAX) - least));
        advance(&next, form, 1);
    }
    if (unlikely(vec_find_less(16, false,
                               vec_splat(16, pto_format_max(f) - 1 - least),
                               above_least)) &&
        produces_unusual(*at, form, produce)) {
        return false;
    }
#pragma GCC unroll 4
    for (int i = 0; i < WIDE; i++) {
        vec_store(at->dst + i * VEC_BYTES, in_order(form, (Vec)packed[i]));
    }
    at->inexact |= inexact;
    return true;
}

/* Whether store_wide() serves a result of this type. */
#ifdef VEC_HAS_HALF
#define STORES_WIDE(to) \
    ((to) == PTO_FP32 || (to) == PTO_FP16 || (to) == PTO_BF16)
#else
#define STORES_WIDE(to) ((to) == PTO_FP32)
#endif

/* Where the host's rounding is right, only a NaN needs care. */
VEC_INLINE bool store_wide(Cursor *at, Form form, Producer *produce)
{
    PTO_UNINITIALIZED VecF32 x[WIDE];
    Cursor next = *at;

    if (!STORES_WIDE(form.to) || !at->as_host) {
        return false;
    }
    if (form.to == PTO_BF16) {
        return store_wide_bfloats(at, form, produce);
    }
#pragma GCC unroll 4
    for (int i = 0; i < WIDE; i++) {
        x[i] = produce(&next, form, 0);
        advance(&next, form, 1);
    }
    if (pto_type_kind(form.type) == PTO_KIND_FLOAT && vec_any_nan(x)) {
        return false;
    }
#pragma GCC unroll 4
    for (int i = 0; i < WIDE; i++) {
#ifdef VEC_HAS_HALF
        if (form.to == PTO_FP16) {
            vec_store_half(at->dst + i * VEC_BYTES / 2, x[i]);
            continue;
        }
#endif
        vec_store(at->dst + i * VEC_BYTES, (Vec)x[i]);
    }
    return true;
}

#endif
