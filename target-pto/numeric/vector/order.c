/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Operations that only order elements or change their sign.  Floating ones
 * are treated as integers of their own width, without the host's FPU.
 */
#include "qemu/osdep.h"
#include "../formats.h"
#include "loops.h"

/* A comparison's step fills whole bytes of the predicate. */
#define COMPARE_LANES(bits) (VEC_LANES(bits) < 8 ? 8 : VEC_LANES(bits))

VEC_INLINE bool is_float(Form form)
{
    return pto_type_kind(form.type) == PTO_KIND_FLOAT;
}

VEC_INLINE Vec sign_bits(unsigned bits)
{
    return vec_splat(bits, BIT_ULL(bits - 1));
}

VEC_INLINE Vec magnitudes(Form form, Vec x)
{
    return x & ~sign_bits(pto_type_bits(form.type));
}

VEC_INLINE Vec last_number(Form form)
{
    return vec_splat(pto_type_bits(form.type),
                     pto_format_last_number(pto_format(form.type)));
}

VEC_INLINE bool has_nan(Form form, Vec x)
{
    return is_float(form) &&
           unlikely(vec_find_less(pto_type_bits(form.type), true,
                                  last_number(form), magnitudes(form, x)));
}

VEC_INLINE bool any_nan(Form form, Vec a, Vec b)
{
    return has_nan(form, vec_min_max(true, pto_type_bits(form.type), true,
                                     magnitudes(form, a), magnitudes(form, b)));
}

/* The lanes that hold a NaN.  Raises NV for a signaling one. */
VEC_INLINE Vec find_nans(Cursor *at, Form form, Vec x)
{
    unsigned bits = pto_type_bits(form.type);
    Vec quiet = vec_splat(bits, pto_format_nan(pto_format(form.type)));
    Vec nans = vec_less(bits, last_number(form), magnitudes(form, x));

    if (vec_any(nans & vec_less(bits, magnitudes(form, x), quiet))) {
        at->flags |= PTO_FLAG_NV;
    }
    return nans;
}

/* To a signed integer that has the number's order, -0 below +0; and back. */
VEC_INLINE Vec flip_negatives(unsigned bits, Vec x)
{
    return x ^ (vec_sar(bits, x, vec_splat(bits, bits - 1)) & ~sign_bits(bits));
}

VEC_INLINE bool seeks_maximum(Form form)
{
    return form.op >= PTO_K_ROW_SUM ? pto_reduction_step(form.op) == PTO_MAX
                                    : form.op == PTO_K_MAX;
}

/* The key of a NaN loses to that of every number. */
VEC_INLINE Vec nan_key(Form form)
{
    Vec least = sign_bits(pto_type_bits(form.type));

    return seeks_maximum(form) ? least : ~least;
}

VEC_INLINE Vec load_key(Cursor *at, Form form, const void *p)
{
    Vec x = vec_load(p);
    Vec key = is_float(form) ? flip_negatives(pto_type_bits(form.type), x) : x;

    return has_nan(form, x)
           ? vec_select(find_nans(at, form, x), nan_key(form), key) : key;
}

VEC_INLINE Vec combine_keys(Cursor *at, Form form, Vec a, Vec b)
{
    return vec_min_max(seeks_maximum(form), pto_type_bits(form.type),
                       pto_type_kind(form.type) != PTO_KIND_UNSIGNED, a, b);
}

VEC_INLINE void store_key(Cursor *at, Form form, void *p, Vec key)
{
    unsigned bits = pto_type_bits(form.type);

    if (is_float(form)) {
        key = vec_select(vec_equal(bits, key, nan_key(form)),
                         vec_splat(bits, pto_format_nan(pto_format(form.type))),
                         flip_negatives(bits, key));
    }
    vec_store(p, key);
}

#define FOLDER ((Folder) { load_key, combine_keys, store_key })

VEC_INLINE void min_max_step(Cursor *at, Form form)
{
    unsigned bits = pto_type_bits(form.type);
    Vec a = vec_load(at->a), b = vec_load(at->b), result;

    if (any_nan(form, a, b)) {
        store_key(at, form, at->dst,
                  combine_keys(at, form, load_key(at, form, at->a),
                               load_key(at, form, at->b)));
        return;
    }

    /* As integers, two negative numbers are in the opposite order. */
    result = combine_keys(at, form, a, b);
    if (is_float(form)) {
        result ^= vec_is_negative(bits, a & b) & (a ^ b);
    }
    vec_store(at->dst, result);
}

/* An integer with the element's order, the same for both zeros. */
VEC_INLINE Vec comparand(Form form, Vec x)
{
    unsigned bits = pto_type_bits(form.type);

    return is_float(form) ? vec_select(vec_is_negative(bits, x),
                                       vec_sub(bits, sign_bits(bits), x), x)
                          : x;
}

VEC_INLINE uint64_t compare(Cursor *at, Form form, size_t offset)
{
    unsigned bits = pto_type_bits(form.type);
    bool swap = form.op == PTO_K_GT || form.op == PTO_K_LE;
    Vec a = vec_load((swap ? at->b : at->a) + offset);
    Vec b = vec_load((swap ? at->a : at->b) + offset);
    uint64_t ordered = UINT64_MAX, result;

    if (any_nan(form, a, b)) {
        ordered = ~vec_mask_to_bits(bits, find_nans(at, form, a) |
                                          find_nans(at, form, b));
    }
    a = comparand(form, a);
    b = comparand(form, b);
    if (form.op == PTO_K_EQ || form.op == PTO_K_NE) {
        result = vec_find_equal(bits, a, b) & ordered;
        return form.op == PTO_K_EQ ? result : ~result;
    }
    result = vec_find_less(bits, pto_type_kind(form.type) != PTO_KIND_UNSIGNED,
                           a, b);
    return (form.op <= PTO_K_GT ? result : ~result) & ordered;
}

VEC_INLINE void compare_step(Cursor *at, Form form)
{
    unsigned lanes = VEC_LANES(pto_type_bits(form.type));
    uint64_t predicate = 0;

    for (unsigned i = 0; i < form.lanes / lanes; i++) {
        predicate |= extract64(compare(at, form, i * VEC_BYTES), 0, lanes)
                     << i * lanes;
    }
    memcpy(at->dst, &predicate, form.lanes / 8);
}

VEC_INLINE void sign_step(Cursor *at, Form form)
{
    Vec x = vec_load(at->a), sign = sign_bits(pto_type_bits(form.type));

    vec_store(at->dst, form.op == PTO_K_ABS ? x & ~sign : x ^ sign);
}

VEC_INLINE void relu_step(Cursor *at, Form form)
{
    unsigned bits = pto_type_bits(form.type);
    Vec nan = vec_splat(bits, pto_format_nan(pto_format(form.type)));
    Vec x = vec_load(at->a);
    Vec result = vec_min_max(true, bits, true, x, (Vec) {});

    vec_store(at->dst, has_nan(form, x)
                       ? vec_select(find_nans(at, form, x), nan, result)
                       : result);
}

#define WHOLE(X, loop, step, op, type, bits) \
    X(loop, step, op, type, type, VEC_LANES(bits), UNUSED)

#define COMPARISON(X, op, type, bits) \
    X(map, compare_step, op, type, type, COMPARE_LANES(bits), UNUSED)

#define EQUALITY(X, type, bits) \
    COMPARISON(X, EQ, type, bits) COMPARISON(X, NE, type, bits)

#define ORDER(X, type, bits)                                       \
    COMPARISON(X, LT, type, bits) COMPARISON(X, GT, type, bits)    \
    COMPARISON(X, LE, type, bits) COMPARISON(X, GE, type, bits)    \
    WHOLE(X, map, min_max_step, MIN, type, bits)                   \
    WHOLE(X, map, min_max_step, MAX, type, bits)                   \
    WHOLE(X, row, FOLDER, ROW_MIN, type, bits)                     \
    WHOLE(X, row, FOLDER, ROW_MAX, type, bits)                     \
    WHOLE(X, column, FOLDER, COL_MIN, type, bits)                  \
    WHOLE(X, column, FOLDER, COL_MAX, type, bits)

#define INTEGERS(X, bits) \
    EQUALITY(X, U##bits, bits) ORDER(X, U##bits, bits) ORDER(X, S##bits, bits)

#define FLOAT(X, type, bits)                                       \
    EQUALITY(X, type, bits) ORDER(X, type, bits)                   \
    WHOLE(X, map, sign_step, ABS, type, bits)                      \
    WHOLE(X, map, sign_step, NEG, type, bits)                      \
    WHOLE(X, map, relu_step, RELU, type, bits)

#define BODIES(X)                                                  \
    INTEGERS(X, 8) INTEGERS(X, 16) INTEGERS(X, 32) INTEGERS(X, 64) \
    FLOAT(X, FP64, 64) FLOAT(X, FP32, 32) FLOAT(X, FP16, 16)       \
    FLOAT(X, BF16, 16) FLOAT(X, E4M3, 8) FLOAT(X, E5M2, 8)

DEFINE_BODIES(pto_order_bodies, BODIES);
