/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The vector code of matrices, compiled once for each path.
 *
 * A lane is a column of the result.  So each sum takes its terms one by one,
 * in order, and is rounded just as the profile says.
 */
#include "qemu/osdep.h"
#include "../vector/floats.h"
#include "panel.h"

/* A block of sums stays in registers, beside a row of the right factor. */
#define BLOCK_ROWS 6
#define BLOCK_VECTORS (VEC_REGISTERS / 8)

#define FOR_UNROLLED(i, count) \
    _Pragma("GCC unroll 8")    \
    for (int i = 0; i < (count); i++)

#ifndef VEC_HAS_FMA
/*
 * The product is exact in FP64.  Their sum is rounded to odd, which keeps what
 * the second rounding, to FP32, needs to know.
 */
VEC_INLINE VecF64 fma_to_odd(VecF32 a, VecF32 b, VecF32 c, int half)
{
    VecF64 x = vec_to_double(a, half) * vec_to_double(b, half);
    VecF64 y = vec_to_double(c, half), sum = x + y, taken = sum - x;
    VecF64 error = (x - (sum - taken)) + (y - taken);
    VecU64 inexact = (VecU64)(error * error > 0) >> 63;
    VecU64 too_large = ((VecU64)sum ^ (VecU64)error) >> 63 & inexact;

    return (VecF64)(((VecU64)sum - too_large) | inexact);
}
#endif

VEC_INLINE VecF32 add_term(VecF32 sum, VecF32 a, VecF32 b)
{
#ifdef VEC_HAS_FMA
    return vec_fma(a, b, sum);
#else
    return vec_to_float(fma_to_odd(a, b, sum, 0), fma_to_odd(a, b, sum, 1));
#endif
}

/* Where a block lies in its panel.  Its size is a constant. */
typedef struct Block {
    size_t row, column;
    int rows, vectors;
} Block;

#define FOR_EACH_SUM(r, v, block) \
    FOR_UNROLLED(r, (block).rows) FOR_UNROLLED(v, (block).vectors)

VEC_INLINE size_t sum_index(Block block, size_t stride, int r, int v)
{
    return (block.row + r) * stride + block.column + v * VEC_WORDS;
}

VEC_INLINE Vec load_start(const PTOPanel *p, Block block, int r, int v)
{
    return p->start.data
           ? vec_load(p->start.data + sum_index(block, p->start.stride, r, v))
           : (Vec) {};
}

static __attribute__((noinline, cold)) void
make_nans_canonical(uint32_t *sums, size_t stride, Block block)
{
    for (int r = 0; r < block.rows; r++) {
        for (int v = 0; v < block.vectors; v++) {
            uint32_t *at = sums + sum_index(block, stride, r, v);

            vec_store(at, (Vec)canonical((VecF32)vec_load(at)));
        }
    }
}

/* Small integers go two to a lane. */
VEC_INLINE size_t steps_of(const PTOPanel *p, PTOTermKind kind)
{
    return kind == PTO_TERMS_SMALL ? DIV_ROUND_UP(p->depth, 2) : p->depth;
}

VEC_INLINE void multiply_block(const PTOPanel *p, PTOTermKind kind, Block block,
                               const Vec *right)
{
    const uint32_t *left = p->left.data + block.row * p->left.stride;
    const uint32_t *end = left + steps_of(p, kind);

    /* One of these is used.  Casts in the loop would cost its registers. */
    PTO_UNINITIALIZED VecF32 floats[BLOCK_ROWS][BLOCK_VECTORS];
    PTO_UNINITIALIZED VecU32 integers[BLOCK_ROWS][BLOCK_VECTORS];
    VecF32 totals[BLOCK_VECTORS] = {};

    FOR_EACH_SUM(r, v, block) {
        Vec start = load_start(p, block, r, v);

        floats[r][v] = (VecF32)start;
        integers[r][v] = (VecU32)start;
    }

    /* Sums are seldom in the first cache.  The next strip's lie beside them. */
    FOR_UNROLLED(r, block.rows) {
        __builtin_prefetch(p->sums + sum_index(block, p->sum_stride, r,
                                               block.vectors), 1);
        if (p->start.data) {
            __builtin_prefetch(p->start.data + sum_index(block, p->start.stride,
                                                         r, block.vectors));
        }
    }
#pragma GCC unroll 2
    do {
        FOR_EACH_SUM(r, v, block) {
            Vec a = vec_word(left[r * p->left.stride]);
            Vec b = right[v];

            floats[r][v] = add_term(floats[r][v], (VecF32)a, (VecF32)b);
            integers[r][v] += kind == PTO_TERMS_SMALL
                              ? (VecU32)vec_dot_pairs(a, b)
                              : (VecU32)a * (VecU32)b;
        }
        right += block.vectors;
    } while (++left < end);

    FOR_EACH_SUM(r, v, block) {
        vec_store(p->sums + sum_index(block, p->sum_stride, r, v),
                  kind == PTO_TERMS_FLOAT ? (Vec)floats[r][v]
                                          : (Vec)integers[r][v]);
        totals[v] += floats[r][v];
    }

    /* Adding the sums up is the cheapest way to notice a NaN among them. */
    FOR_UNROLLED(v, block.vectors - 1) {
        totals[0] += totals[v + 1];
    }
    if (kind == PTO_TERMS_FLOAT &&
        any_word(magnitude_of(totals[0]) > F32_INFINITY)) {
        make_nans_canonical(p->sums, p->sum_stride, block);
    }
}

VEC_INLINE Vec load_right(PTODataType type, const uint8_t *at)
{
    return type == PTO_FP16 || type == PTO_BF16 ? (Vec)load_float(type, at)
                                                : load_words(type, at);
}

VEC_INLINE Vec pair(Vec low, Vec high)
{
    return (low & UINT16_MAX) | (Vec)((VecU32)high << 16);
}

/*
 * Rows that lie far apart would share a few sets of the cache, so a strip of
 * the right factor is copied.  Integers add up in any order: each small term
 * of the first half is paired with one of the second, or with zero.
 */
VEC_INLINE void pack_as(Vec *strip, const PTOPanel *p, PTOTermKind kind,
                        PTODataType type, size_t column, int vectors)
{
    const size_t size = pto_type_bits(type) / 8;
    const size_t stride = p->right.stride * size, steps = steps_of(p, kind);
    const uint8_t *row = (const uint8_t *)p->right.data + column * size;

    for (size_t k = 0; k < steps; k++, row += stride) {
        FOR_UNROLLED(v, vectors) {
            const uint8_t *at = row + v * VEC_WORDS * size;
            Vec x = load_right(type, at);

            *strip++ = kind != PTO_TERMS_SMALL ? x :
                       pair(x, k + steps < p->depth
                               ? load_right(type, at + steps * stride)
                               : (Vec) {});
        }
    }
}

VEC_INLINE void pack(Vec *strip, const PTOPanel *p, PTOTermKind kind,
                     size_t column, int vectors)
{
    static const PTODataType types[] = { PTO_FP16, PTO_BF16, PTO_S8, PTO_U8 };

    FOR_UNROLLED(n, (int)ARRAY_SIZE(types)) {
        if (pto_panel_widens(kind, types[n]) && p->right.type == types[n]) {
            pack_as(strip, p, kind, types[n], column, vectors);
            return;
        }
    }
    pack_as(strip, p, kind, PTO_U32, column, vectors);
}

VEC_INLINE void multiply_strip(const PTOPanel *p, PTOTermKind kind,
                               size_t column, int vectors)
{
    PTO_UNINITIALIZED Vec strip[PANEL_DEPTH * BLOCK_VECTORS];
    size_t row = 0;

    pack(strip, p, kind, column, vectors);

    /* Single rows are slow, so 16 and 32 rows end in blocks of four. */
    for (; row + BLOCK_ROWS <= p->rows && row + 8 != p->rows;
         row += BLOCK_ROWS) {
        multiply_block(p, kind, (Block) { row, column, BLOCK_ROWS, vectors },
                       strip);
    }
    for (; row + 4 <= p->rows; row += 4) {
        multiply_block(p, kind, (Block) { row, column, 4, vectors }, strip);
    }
    for (; row < p->rows; row++) {
        multiply_block(p, kind, (Block) { row, column, 1, vectors }, strip);
    }
}

/* A copy of the panel, which no store can change, stays in registers. */
VEC_INLINE void multiply(PTOPanel p, PTOTermKind kind)
{
    const size_t width = BLOCK_VECTORS * VEC_WORDS;
    size_t column = 0;

    for (; column + width <= p.columns; column += width) {
        multiply_strip(&p, kind, column, BLOCK_VECTORS);
    }

    /* Only with the widest vectors can columns be left over. */
    if (width > PANEL_LANES && (p.columns & 2 * VEC_WORDS)) {
        multiply_strip(&p, kind, column, 2);
        column += 2 * VEC_WORDS;
    }
    if (width > PANEL_LANES && column < p.columns) {
        multiply_strip(&p, kind, column, 1);
    }
}

static void multiply_floats(const PTOPanel *panel)
{
    multiply(*panel, PTO_TERMS_FLOAT);
}

/* What the left has past an odd depth meets a zero. */
static void multiply_small(const PTOPanel *panel)
{
    PANEL_BUFFER(pairs, PTO_MATRIX_MAX_ROWS * PANEL_DEPTH / 2);
    PTOPanel p = *panel;
    size_t steps = steps_of(&p, PTO_TERMS_SMALL);

    for (size_t row = 0; row < p.rows; row++) {
        const uint32_t *terms = p.left.data + row * p.left.stride;

        for (size_t k = 0; k < steps; k += VEC_WORDS) {
            vec_store(pairs + row * PANEL_DEPTH / 2 + k,
                      pair(vec_load(terms + k), vec_load(terms + steps + k)));
        }
    }
    p.left = (PTOWords) { pairs, PANEL_DEPTH / 2 };
    multiply(p, PTO_TERMS_SMALL);
}

static void multiply_integers(const PTOPanel *panel)
{
    multiply(*panel, PTO_TERMS_INTEGER);
}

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

static unsigned scale(PTOScaling *s)
{
    return pto_type_kind(s->to) == PTO_KIND_FLOAT ? scale_panel(s, false)
                                                  : scale_panel(s, true);
}

#define PANEL_CODE PTO_PATH_SYMBOL(pto_panel_code)

const PTOPanelCode PANEL_CODE = {
    .multiply = {
        [PTO_TERMS_FLOAT] = multiply_floats,
        [PTO_TERMS_SMALL] = multiply_small,
        [PTO_TERMS_INTEGER] = multiply_integers,
    },
    .scale = scale,
};
