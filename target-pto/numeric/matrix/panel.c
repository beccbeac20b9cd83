/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The vector code of matrix products, compiled once for each path.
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
    bool packs; /* it makes the strip as it goes, from elements of this type */
    PTODataType type;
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

VEC_INLINE unsigned terms_per_lane(PTOTermKind kind)
{
    return kind >= PTO_TERMS_BYTES ? 4 : kind == PTO_TERMS_SMALL ? 2 : 1;
}

VEC_INLINE size_t steps_of(const PTOPanel *p, PTOTermKind kind)
{
    return DIV_ROUND_UP(p->depth, terms_per_lane(kind));
}

VEC_INLINE VecU32 add_integers(PTOTermKind kind, VecU32 sums, Vec a, Vec b)
{
#ifdef VEC_HAS_QUADS
    if (kind >= PTO_TERMS_BYTES) {
        return vec_add_quads(kind == PTO_TERMS_FUSED_BYTES, sums, a, b);
    }
#endif
    return sums + (kind == PTO_TERMS_SMALL ? (VecU32)vec_dot_pairs(a, b)
                                           : (VecU32)a * (VecU32)b);
}

VEC_INLINE Vec load_right(PTODataType type, const uint8_t *at)
{
    return type == PTO_FP16 || type == PTO_BF16 ? (Vec)load_float(type, at)
                                                : load_words(type, at);
}

VEC_INLINE void multiply_block(const PTOPanel *p, PTOTermKind kind, Block block,
                               Vec *right)
{
    const size_t size = pto_type_bits(block.type) / 8;
    const uint8_t *row = (const uint8_t *)p->right.data + block.column * size;
    const uint32_t *left =
        (const uint32_t *)p->left.data + block.row * p->left.stride;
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
        PTO_UNINITIALIZED Vec terms[BLOCK_VECTORS];

        FOR_UNROLLED(v, block.vectors) {
            if (block.packs) {
                terms[v] = load_right(block.type, row + v * VEC_WORDS * size);
                right[v] = terms[v];
            } else {
                terms[v] = right[v];
            }
        }
        FOR_EACH_SUM(r, v, block) {
            Vec a = vec_word(left[r * p->left.stride]), b = terms[v];

            floats[r][v] = add_term(floats[r][v], (VecF32)a, (VecF32)b);
            integers[r][v] = add_integers(kind, integers[r][v], a, b);
        }
        right += block.vectors;
        row += p->right.stride * size;
    } while (++left < end);

    FOR_EACH_SUM(r, v, block) {
        if (kind >= PTO_TERMS_BYTES) {
            integers[r][v] -= (VecU32)right[v];
        }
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

/* Puts the low bits of @term's words in place @n of the words of @lanes. */
VEC_INLINE Vec with_term(PTOTermKind kind, Vec lanes, int n, Vec term)
{
    const unsigned bits = 32 / terms_per_lane(kind);

    return lanes | (Vec)(((VecU32)term & (uint32_t)MAKE_64BIT_MASK(0, bits))
                         << n * bits);
}

VEC_INLINE void pack_step(Vec *strip, PTOTermKind kind, PTODataType type,
                          const uint8_t *row, size_t stride, int vectors,
                          bool has_one_term)
{
#ifdef VEC_HAS_ZIP_BYTES
    if (kind >= PTO_TERMS_BYTES && vectors == 4) {
        vec_zip_bytes(strip, row, stride);
        return;
    }
#endif
    FOR_UNROLLED(v, vectors) {
        const uint8_t *at = row + v * VEC_WORDS * pto_type_bits(type) / 8;
        Vec x = {};

        FOR_UNROLLED(n, (int)terms_per_lane(kind)) {
            if (!n || !has_one_term) {
                x = with_term(kind, x, n, load_right(type, at + n * stride));
            }
        }
        strip[v] = x;
    }
}

/*
 * Rows that lie far apart would share a few sets of the cache, so a strip of
 * the right factor is copied.  A lane has two or four small terms, the last of
 * which may be a zero.  After a strip of bytes comes what the bias adds to its
 * sums.
 */
VEC_INLINE void pack_as(Vec *strip, const PTOPanel *p, PTOTermKind kind,
                        PTODataType type, size_t column, int vectors)
{
    const size_t size = pto_type_bits(type) / 8;
    const size_t stride = p->right.stride * size, steps = steps_of(p, kind);
    const uint8_t *row = (const uint8_t *)p->right.data + column * size;
    VecU32 excess[BLOCK_VECTORS] = {};

    for (size_t k = 0; k < steps; k++, row += terms_per_lane(kind) * stride) {
        pack_step(strip, kind, type, row, stride, vectors,
                  kind == PTO_TERMS_SMALL && 2 * k + 1 == p->depth);
        FOR_UNROLLED(v, vectors) {
            excess[v] = add_integers(kind, excess[v], vec_splat(8, p->bias),
                                     *strip++);
        }
    }
    if (kind >= PTO_TERMS_BYTES) {
        memcpy(strip, excess, vectors * sizeof(Vec));
    }
}

VEC_INLINE void pack(Vec *strip, const PTOPanel *p, PTOTermKind kind,
                     size_t column, int vectors)
{
    static const PTODataType types[] = { PTO_FP16, PTO_BF16, PTO_S8, PTO_U8 };

    if (kind >= PTO_TERMS_BYTES) {
        pack_as(strip, p, kind, PTO_U8, column, vectors);
        return;
    }
    FOR_UNROLLED(n, (int)ARRAY_SIZE(types)) {
        if (pto_panel_widens(kind, types[n]) && p->right.type == types[n]) {
            pack_as(strip, p, kind, types[n], column, vectors);
            return;
        }
    }
    pack_as(strip, p, kind, PTO_U32, column, vectors);
}

/*
 * Returns the rows that it has done.  Floats are packed by the first block, so
 * that its work hides the wait for the second cache.
 */
VEC_INLINE size_t start_strip(Vec *strip, const PTOPanel *p, PTOTermKind kind,
                              size_t column, int vectors)
{
    Block first = { 0, column, BLOCK_ROWS, vectors, .packs = true };

    if (kind != PTO_TERMS_FLOAT || vectors < BLOCK_VECTORS ||
        p->rows < 2 * BLOCK_ROWS) {
        pack(strip, p, kind, column, vectors);
        return 0;
    }
    if (p->right.type == PTO_FP16) {
        first.type = PTO_FP16;
        multiply_block(p, kind, first, strip);
    } else if (p->right.type == PTO_BF16) {
        first.type = PTO_BF16;
        multiply_block(p, kind, first, strip);
    } else {
        first.type = PTO_FP32;
        multiply_block(p, kind, first, strip);
    }
    return first.rows;
}

VEC_INLINE void multiply_strip(const PTOPanel *p, PTOTermKind kind,
                               size_t column, int vectors)
{
    PTO_UNINITIALIZED Vec strip[PANEL_DEPTH * BLOCK_VECTORS];
    size_t row = start_strip(strip, p, kind, column, vectors);

    /*
     * Single rows are slow, so 16 and 32 rows end in blocks of four.  Bytes
     * that are not fused have no registers for more.
     */
    for (; kind != PTO_TERMS_BYTES && row + BLOCK_ROWS <= p->rows &&
           row + 8 != p->rows;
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
VEC_INLINE void pack_left(uint32_t *lanes, const PTOPanel *p, PTOTermKind kind,
                          PTODataType type)
{
    const unsigned from = pto_type_bits(type), to = 32 / terms_per_lane(kind);

    for (size_t row = 0; row < p->rows; row++, lanes += PANEL_DEPTH / 2) {
        for (size_t k = 0; k < p->depth; k += from == to ? VEC_BYTES : VEC_WORDS) {
            const void *at = pto_element_address(p->left.data, from,
                                                 row * p->left.stride + k);
            void *out = pto_element_address(lanes, to, k);

            if (from == to) {
                vec_store(out, vec_add(8, vec_load(at), vec_splat(8, p->bias)));
            } else {
                vec_store_truncate(to, out, load_words(type, at) + p->bias);
            }
        }
    }
}

VEC_INLINE void multiply_packed(PTOPanel p, PTOTermKind kind)
{
    PANEL_BUFFER(lanes, PTO_MATRIX_MAX_ROWS * PANEL_DEPTH / 2);

    if (p.left.type == PTO_S8) {
        pack_left(lanes, &p, kind, PTO_S8);
    } else if (p.left.type == PTO_U8) {
        pack_left(lanes, &p, kind, PTO_U8);
    } else {
        pack_left(lanes, &p, kind, PTO_S32);
    }
    p.left = (PTOElements) { lanes, PANEL_DEPTH / 2, PTO_U32 };
    multiply(p, kind);
}

#ifdef VEC_HAS_QUADS

/* It includes zero. */
typedef struct Range {
    int least, greatest;
} Range;

VEC_INLINE Range range_as(PTODataType type, PTOElements of, size_t rows,
                          size_t columns)
{
    const unsigned bits = pto_type_bits(type);
    Vec least = {}, greatest = {};
    Range range = {};

    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < columns; i += VEC_LANES(bits)) {
            Vec x = vec_load(pto_element_address(of.data, bits,
                                                 row * of.stride + i));

            least = vec_min_max(false, bits, type != PTO_U8, least, x);
            greatest = vec_min_max(true, bits, type != PTO_U8, greatest, x);
        }
    }
    for (int i = 0; i < VEC_LANES(bits); i++) {
        range.least = MIN(range.least, bits == 8 ? ((VecS8)least)[i] : least[i]);
        range.greatest = MAX(range.greatest,
                             type == PTO_S8 ? ((VecS8)greatest)[i] :
                             type == PTO_U8 ? ((VecU8)greatest)[i] : greatest[i]);
    }
    return range;
}

static Range range_of(PTOElements of, size_t rows, size_t columns)
{
    if (vec_can_fuse_quads() && of.type == PTO_S8) {
        return (Range) { INT8_MIN, INT8_MAX }; /* which is narrow enough */
    }
    return of.type == PTO_S8 ? range_as(PTO_S8, of, rows, columns) :
           of.type == PTO_U8 ? range_as(PTO_U8, of, rows, columns) :
           range_as(PTO_S32, of, rows, columns);
}

/* Whether the first @rows of each factor can go as bytes.  Sets the bias. */
static bool suit_bytes(PTOPanel *p, size_t rows)
{
    Range left = range_of(p->left, MIN(rows, p->rows), p->depth);
    Range right = range_of(p->right, MIN(rows, p->depth), p->columns);

    p->bias = -left.least;
    return right.greatest <= INT8_MAX &&
           (vec_can_fuse_quads() ||
            2 * (left.greatest - left.least) *
                MAX(right.greatest, -right.least) <= INT16_MAX);
}

/* False, with nothing done, unless that is exact.  One row mostly tells. */
static bool multiply_bytes(PTOPanel p)
{
    if (pto_type_bits(p.right.type) != 8 || p.depth % PANEL_LANES ||
        p.columns % VEC_BYTES || !suit_bytes(&p, 1) ||
        !suit_bytes(&p, SIZE_MAX)) {
        return false;
    }
    if (vec_can_fuse_quads()) {
        multiply_packed(p, PTO_TERMS_FUSED_BYTES);
    } else {
        multiply_packed(p, PTO_TERMS_BYTES);
    }
    return true;
}

#else
#define multiply_bytes(panel) false
#endif

static void multiply_small(const PTOPanel *panel)
{
    if (!multiply_bytes(*panel)) {
        multiply_packed(*panel, PTO_TERMS_SMALL);
    }
}

static void multiply_integers(const PTOPanel *panel)
{
    multiply(*panel, PTO_TERMS_INTEGER);
}

#define PANEL_CODE PTO_PATH_SYMBOL(pto_panel_code)

const PTOPanelCode PANEL_CODE = {
    .multiply = {
        [PTO_TERMS_FLOAT] = multiply_floats,
        [PTO_TERMS_SMALL] = multiply_small,
        [PTO_TERMS_INTEGER] = multiply_integers,
    },
    .scale = PTO_PATH_SYMBOL(pto_panel_scale),
};
