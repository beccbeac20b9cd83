/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Operations that only move elements.
 */
#include "qemu/osdep.h"
#include "loops.h"

/* A selection's step reads whole bytes of the predicate. */
#define SELECT_LANES(bits) (VEC_LANES(bits) < 8 ? 8 : VEC_LANES(bits))

/* A transposition turns squares whose rows are this wide. */
#define SIDE_BYTES 16

/* Where vectors allow, it takes two squares, one below the other, at once. */
#define SQUARES (VEC_BYTES > SIDE_BYTES ? 2 : 1)

typedef uint8_t Sides __attribute__((vector_size(SQUARES * SIDE_BYTES)));

VEC_INLINE void broadcast_step(Cursor *at, Form form)
{
    vec_store(at->dst, vec_load(at->b));
}

/* The mask of the lanes whose bit is set in @predicate. */
VEC_INLINE Vec bits_to_mask(unsigned bits, uint64_t predicate)
{
#if VEC_BYTES == 64
    return (Vec)(bits == 8 ? _mm512_movm_epi8(predicate) :
                 bits == 16 ? _mm512_movm_epi16(predicate) :
                 bits == 32 ? _mm512_movm_epi32(predicate) :
                 _mm512_movm_epi64(predicate));
#else
    Vec spread = vec_splat(bits, predicate);
    Vec weights = {};

    if (bits == 8) {
        VecU64 bytes = {};

#pragma GCC unroll 4
        for (int i = 0; i < VEC_LANES(64); i++) {
            bytes[i] = extract64(predicate, 8 * i, 8) * 0x0101010101010101;
        }
        spread = (Vec)bytes;
    }
#pragma GCC unroll 32
    for (unsigned i = 0; i < VEC_LANES(bits); i++) {
        pto_store_element(&weights, bits, i, BIT_ULL(i % bits));
    }
    return vec_equal(bits, spread & weights, weights);
#endif
}

VEC_INLINE void select_step(Cursor *at, Form form)
{
    unsigned bits = pto_type_bits(form.type);
    uint64_t predicate = ldn_le_p(at->c, form.lanes / 8);

    for (unsigned i = 0; i < form.lanes / VEC_LANES(bits); i++) {
        vec_store(at->dst + i * VEC_BYTES,
                  vec_select(bits_to_mask(bits,
                                          predicate >> i * VEC_LANES(bits)),
                             vec_load(at->a + i * VEC_BYTES),
                             vec_load(at->b + i * VEC_BYTES)));
    }
}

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
VEC_INLINE void turn_squares(uint8_t *dst, size_t dst_stride,
                             const uint8_t *src, size_t src_stride, int size,
                             int squares)
{
    const int count = SIDE_BYTES / size, below = (squares - 1) * count;
    Sides rows[SIDE_BYTES], shuffled[SIDE_BYTES];

#pragma GCC unroll 16
    for (int i = 0; i < count; i++) {
        rows[i] = load_sides(src + i * src_stride,
                             src + (below + i) * src_stride);
    }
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
#pragma GCC unroll 16
    for (int i = 0; i < count; i++) {
        memcpy(dst + i * dst_stride, &rows[i], squares * SIDE_BYTES);
    }
}

VEC_INLINE unsigned transpose_loop(const PTOKernel *k,
                                   const PTOKernelArgs *args, Form form,
                                   int size)
{
    const PTOKernelArgs all = *args;

    for (size_t column = 0; column < all.columns; column += form.lanes) {
        uint8_t *dst = (uint8_t *)all.dst + column * all.dst_stride * size;
        const uint8_t *src = (const uint8_t *)all.a + column * size;
        const size_t to = all.dst_stride * size, from = all.a_stride * size;
        size_t row = 0;

        for (; row + SQUARES * form.lanes <= all.rows;
             row += SQUARES * form.lanes) {
            turn_squares(dst + row * size, to, src + row * from, from, size,
                         SQUARES);
        }
        if (SQUARES > 1 && row < all.rows) {
            turn_squares(dst + row * size, to, src + row * from, from, size, 1);
        }
    }
    return 0;
}

#define WIDTH(X, type, bits)                                                  \
    X(map, broadcast_step, BROADCAST, type, type, VEC_LANES(bits), UNUSED)    \
    X(map, select_step, SELECT, type, type, SELECT_LANES(bits), UNUSED)       \
    X(transpose, (bits) / 8, TRANSPOSE, type, type, SIDE_BYTES * 8 / (bits),  \
      UNUSED)

#define BODIES(X) \
    WIDTH(X, U8, 8) WIDTH(X, U16, 16) WIDTH(X, U32, 32) WIDTH(X, U64, 64)

DEFINE_BODIES(pto_move_bodies, BODIES);
