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

/* The lanes that hold a NaN.  Raises NV for a signaling one. */
VEC_INLINE Vec find_nans(Cursor *at, Form form, Vec x, bool *any)
{
    unsigned bits = pto_type_bits(form.type);
    PTOFormat f = pto_format(form.type);
    Vec magnitude = x & ~sign_bits(bits);
    Vec nans = vec_less(bits, vec_splat(bits, pto_format_last_number(f)),
                        magnitude);

    *any = vec_mask_to_bits(bits, nans);
    if (unlikely(*any) &&
        vec_any(nans & vec_less(bits, magnitude,
                                vec_splat(bits, pto_format_nan(f))))) {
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
    Vec x = vec_load(p), nans;
    bool any;

    if (!is_float(form)) {
        return x;
    }
    nans = find_nans(at, form, x, &any);
    x = flip_negatives(pto_type_bits(form.type), x);
    return unlikely(any) ? vec_select(nans, nan_key(form), x) : x;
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
    Vec a = load_key(at, form, at->a), b = load_key(at, form, at->b);

    store_key(at, form, at->dst, combine_keys(at, form, a, b));
}

/* An integer with the element's order, the same for both zeros. */
VEC_INLINE Vec load_comparand(Cursor *at, Form form, const void *p,
                              uint64_t *unordered)
{
    unsigned bits = pto_type_bits(form.type);
    Vec x = vec_load(p), nans;
    bool any;

    if (!is_float(form)) {
        return x;
    }
    nans = find_nans(at, form, x, &any);
    *unordered |= vec_mask_to_bits(bits, nans);
    return vec_select(vec_is_negative(bits, x),
                      vec_sub(bits, sign_bits(bits), x), x);
}

VEC_INLINE uint64_t compare(Cursor *at, Form form, size_t offset)
{
    unsigned bits = pto_type_bits(form.type);
    bool swap = form.op == PTO_K_GT || form.op == PTO_K_LE;
    uint64_t unordered = 0, result;
    Vec a = load_comparand(at, form, (swap ? at->b : at->a) + offset,
                           &unordered);
    Vec b = load_comparand(at, form, (swap ? at->a : at->b) + offset,
                           &unordered);

    if (form.op == PTO_K_EQ || form.op == PTO_K_NE) {
        result = vec_mask_to_bits(bits, vec_equal(bits, a, b)) & ~unordered;
        return form.op == PTO_K_EQ ? result : ~result;
    }
    result = vec_mask_to_bits(bits,
                              pto_type_kind(form.type) == PTO_KIND_UNSIGNED
                              ? vec_below(bits, a, b) : vec_less(bits, a, b));
    return (form.op <= PTO_K_GT ? result : ~result) & ~unordered;
}

VEC_INLINE void compare_step(Cursor *at, Form form)
{
    unsigned lanes = VEC_LANES(pto_type_bits(form.type));
    uint64_t predicate = 0;

    for (unsigned i = 0; i < form.lanes / lanes; i++) {
        predicate |= extract64(compare(at, form, i * VEC_BYTES), 0, lanes)
                     << i * lanes;
    }
    stn_le_p(at->dst, form.lanes / 8, predicate);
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
    bool any;
    Vec nans = find_nans(at, form, x, &any);

    x = vec_min_max(true, bits, true, x, (Vec) {});
    vec_store(at->dst, unlikely(any) ? vec_select(nans, nan, x) : x);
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
