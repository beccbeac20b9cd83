/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Integer arithmetic and bitwise operations.
 */
#include "qemu/osdep.h"
#include "floats.h"

VEC_INLINE Vec shift_once(Form form, Vec a, Vec count)
{
    unsigned bits = pto_type_bits(form.type);

    if (form.op == PTO_K_SHL) {
        return vec_shl(bits, a, count);
    }
    return pto_type_kind(form.type) == PTO_KIND_SIGNED
           ? vec_sar(bits, a, count) : vec_shr(bits, a, count);
}

VEC_INLINE void shift_step(Cursor *at, Form form)
{
    unsigned bits = pto_type_bits(form.type);
    Vec a = vec_load(at->a), b = vec_load(at->b);

    if (bits >= 32) {
        vec_store(at->dst, shift_once(form, a, b & vec_splat(bits, bits - 1)));
        return;
    }

    /* Few hosts shift narrow lanes each by its own count. */
#pragma GCC unroll 4
    for (unsigned power = 1; power < bits; power *= 2) {
        Vec count = vec_splat(bits, power);

        a = vec_select(vec_equal(bits, b & count, count),
                       shift_once(form, a, count), a);
    }
    vec_store(at->dst, a);
}

VEC_INLINE Vec compute(PTOKernelOp op, unsigned bits, const Cursor *at)
{
    Vec a = vec_load(at->a);

    switch (op) {
    case PTO_K_ADD:
        return vec_add(bits, a, vec_load(at->b));
    case PTO_K_SUB:
        return vec_sub(bits, a, vec_load(at->b));
    case PTO_K_MUL:
        return vec_mul(bits, a, vec_load(at->b));
    case PTO_K_FMA:
        return vec_add(bits, vec_mul(bits, a, vec_load(at->b)),
                       vec_load(at->c));
    case PTO_K_AND:
        return a & vec_load(at->b);
    case PTO_K_OR:
        return a | vec_load(at->b);
    case PTO_K_XOR:
        return a ^ vec_load(at->b);
    case PTO_K_NOT:
        return ~a;
    case PTO_K_NEG:
        return vec_sub(bits, (Vec) {}, a);
    case PTO_K_ABS:
        return vec_min_max(true, bits, true, a, vec_sub(bits, (Vec) {}, a));
    default:
        return vec_min_max(true, bits, true, a, (Vec) {});
    }
}

VEC_INLINE void integer_step(Cursor *at, Form form)
{
    vec_store(at->dst, compute(form.op, pto_type_bits(form.type), at));
}

VEC_INLINE bool integer_steps(Cursor *at, Form form)
{
    Cursor next = *at;

#pragma GCC unroll 4
    for (int i = 0; i < WIDE; i++) {
        integer_step(&next, form);
        advance(&next, form, 1);
    }
    return true;
}

/* An unsigned element is its own absolute value and its own ReLU. */
VEC_INLINE void copy_step(Cursor *at, Form form)
{
    vec_store(at->dst, vec_load(at->a));
}

/* FP32 holds a quotient of short integers closely enough to truncate it. */
VEC_INLINE void short_divide_step(Cursor *at, Form form)
{
    Vec a = load_words(form.type, at->a), b = load_words(form.type, at->b);
    Vec quotient, rest;

    if (unlikely(vec_find_equal(32, b, (Vec) {}))) {
        step_exactly(at, form);
        return;
    }
    quotient = __builtin_convertvector(to_float(a) / to_float(b), Vec);
    rest = a - quotient * b;
    rest += (rest != 0) & ((rest ^ b) < 0) & b;
    store_words(form.type, at->dst, form.op == PTO_K_DIV ? quotient : rest);
}

/* No host divides vectors of longer ones, so a step is one element. */
VEC_INLINE void divide_step(Cursor *at, Form form)
{
    unsigned bits = pto_type_bits(form.type);
    uint64_t a = pto_load_element(at->a, bits, 0);
    uint64_t b = pto_load_element(at->b, bits, 0);
    int64_t left = sextract64(a, 0, bits), right = sextract64(b, 0, bits);
    int64_t quotient, rest;

    if (unlikely(right == 0 || (right == -1 && left == INT64_MIN))) {
        step_exactly(at, form);
        return;
    }
    if (pto_type_kind(form.type) == PTO_KIND_SIGNED) {
        quotient = left / right;
        rest = left % right;
        rest += rest && (rest ^ right) < 0 ? right : 0;
    } else {
        quotient = a / b;
        rest = a % b;
    }
    pto_store_element(at->dst, bits, 0, form.op == PTO_K_DIV ? quotient : rest);
}

VEC_INLINE Vec load_term(Cursor *at, Form form, const void *p)
{
    return vec_load(p);
}

VEC_INLINE Vec combine_terms(Cursor *at, Form form, Vec total, Vec term)
{
    unsigned bits = pto_type_bits(form.type);

    return pto_reduction_step(form.op) == PTO_ADD ? vec_add(bits, total, term)
                                                  : vec_mul(bits, total, term);
}

VEC_INLINE void store_total(Cursor *at, Form form, void *p, Vec total)
{
    vec_store(p, total);
}

#define FOLDER ((Folder) { load_term, combine_terms, store_total })

#define WHOLE(X, loop, step, op, sign, bits) \
    X(loop, step, op, sign##bits, sign##bits, VEC_LANES(bits), UNUSED)

#define CHEAP STEPS(integer_step, integer_steps)

#define DIVISIONS(X, step, bits, lanes, fpu)           \
    X(map, step, DIV, U##bits, U##bits, lanes, fpu)    \
    X(map, step, REM, U##bits, U##bits, lanes, fpu)    \
    X(map, step, DIV, S##bits, S##bits, lanes, fpu)    \
    X(map, step, REM, S##bits, S##bits, lanes, fpu)

/* Where the sign plays no part, the unsigned body serves both types. */
#define WIDTH(X, bits)                                 \
    WHOLE(X, wide, CHEAP, ADD, U, bits)                \
    WHOLE(X, wide, CHEAP, SUB, U, bits)                \
    WHOLE(X, map, integer_step, MUL, U, bits)          \
    WHOLE(X, map, integer_step, FMA, U, bits)          \
    WHOLE(X, wide, CHEAP, AND, U, bits)                \
    WHOLE(X, wide, CHEAP, OR, U, bits)                 \
    WHOLE(X, wide, CHEAP, XOR, U, bits)                \
    WHOLE(X, map, integer_step, NOT, U, bits)          \
    WHOLE(X, map, integer_step, NEG, U, bits)          \
    WHOLE(X, map, integer_step, ABS, S, bits)          \
    WHOLE(X, map, integer_step, RELU, S, bits)         \
    WHOLE(X, map, copy_step, ABS, U, bits)             \
    WHOLE(X, map, copy_step, RELU, U, bits)            \
    WHOLE(X, map, shift_step, SHL, U, bits)            \
    WHOLE(X, map, shift_step, SHR, U, bits)            \
    WHOLE(X, map, shift_step, SHR, S, bits)            \
    WHOLE(X, row, FOLDER, ROW_SUM, U, bits)            \
    WHOLE(X, row, FOLDER, ROW_PROD, U, bits)           \
    WHOLE(X, column, FOLDER, COL_SUM, U, bits)         \
    WHOLE(X, column, FOLDER, COL_PROD, U, bits)

#define BODIES(X)                                          \
    WIDTH(X, 8) WIDTH(X, 16) WIDTH(X, 32) WIDTH(X, 64)     \
    DIVISIONS(X, short_divide_step, 8, VEC_WORDS, ROUNDS)  \
    DIVISIONS(X, short_divide_step, 16, VEC_WORDS, ROUNDS) \
    DIVISIONS(X, divide_step, 32, 1, UNUSED)               \
    DIVISIONS(X, divide_step, 64, 1, UNUSED)

DEFINE_BODIES(pto_integer_bodies, BODIES);
