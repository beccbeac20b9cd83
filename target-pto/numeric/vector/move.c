/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Operations that only move elements.
 */
#include "qemu/osdep.h"
#include "loops.h"
#include "sides.h"

/* A selection's step reads whole bytes of the predicate. */
#define SELECT_LANES(bits) (VEC_LANES(bits) < 8 ? 8 : VEC_LANES(bits))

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

VEC_INLINE void turn_squares(uint8_t *dst, size_t dst_stride,
                             const uint8_t *src, size_t src_stride, int size,
                             int squares)
{
    PTO_UNINITIALIZED Vec columns[SIDE_BYTES];

    load_turned(columns, src, src_stride, size, squares);
#pragma GCC unroll 16
    for (int i = 0; i < SIDE_BYTES / size; i++) {
        memcpy(dst, &columns[i], squares * SIDE_BYTES);
        STEP_OPAQUELY(dst, dst_stride);
    }
}

VEC_INLINE unsigned transpose_loop(const PTOKernel *k,
                                   const PTOKernelArgs *args, Form form,
                                   int size)
{
    const PTOKernelArgs all = *args;
    const size_t to = all.dst_stride * size, from = all.a_stride * size;

    for (size_t column = 0; column < all.columns; column += form.lanes) {
        uint8_t *dst = (uint8_t *)all.dst + column * to;
        const uint8_t *src = (const uint8_t *)all.a + column * size;
        size_t row = 0;

        for (; row + SQUARES * form.lanes <= all.rows;
             row += SQUARES * form.lanes) {
            turn_squares(dst + row * size, to, src + row * from, from, size,
                         SQUARES);
        }
#pragma GCC unroll 2
        for (int squares = SQUARES / 2; squares; squares /= 2) {
            if (row + squares * form.lanes <= all.rows) {
                turn_squares(dst + row * size, to, src + row * from, from, size,
                             squares);
                row += squares * form.lanes;
            }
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
