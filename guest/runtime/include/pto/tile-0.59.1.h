/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The operations of <pto/tile.h> that came with release 0.59.1. To use one
 * without -mcpu=v0.59.1 is an error. Programs do not include this file.
 */
#ifndef PTO_TILE_0_59_1_H
#define PTO_TILE_0_59_1_H

#include "tile-window.h"

/*
 * Atomic updates of memory at a tile of offsets in bytes. Of repeated offsets
 * all count. INC and DEC wrap within 0 to a.
 */
#define PTO__FETCHING(op, d, base, offsets, a, ...) \
    PTO_BUNDLE(op, (d), (offsets, a), (base), __VA_ARGS__)
#define PTO__UPDATING(op, base, offsets, a, ...) \
    PTO_BUNDLE(op, (), (offsets, a), (base), __VA_ARGS__)

/* (d, base, offsets, a): d gets the old values. */
#define MGATHER_EXCH(...) PTO__FETCHING(MGATHER_EXCH, __VA_ARGS__)
#define MGATHER_ADD(...) PTO__FETCHING(MGATHER_ADD, __VA_ARGS__)
#define MGATHER_MAX(...) PTO__FETCHING(MGATHER_MAX, __VA_ARGS__)
#define MGATHER_MIN(...) PTO__FETCHING(MGATHER_MIN, __VA_ARGS__)
#define MGATHER_AND(...) PTO__FETCHING(MGATHER_AND, __VA_ARGS__)
#define MGATHER_OR(...) PTO__FETCHING(MGATHER_OR, __VA_ARGS__)
#define MGATHER_XOR(...) PTO__FETCHING(MGATHER_XOR, __VA_ARGS__)
#define MGATHER_INC(...) PTO__FETCHING(MGATHER_INC, __VA_ARGS__)
#define MGATHER_DEC(...) PTO__FETCHING(MGATHER_DEC, __VA_ARGS__)

/* (base, offsets, a) */
#define MSCATTER_ADD(...) PTO__UPDATING(MSCATTER_ADD, __VA_ARGS__)
#define MSCATTER_MAX(...) PTO__UPDATING(MSCATTER_MAX, __VA_ARGS__)
#define MSCATTER_MIN(...) PTO__UPDATING(MSCATTER_MIN, __VA_ARGS__)
#define MSCATTER_AND(...) PTO__UPDATING(MSCATTER_AND, __VA_ARGS__)
#define MSCATTER_OR(...) PTO__UPDATING(MSCATTER_OR, __VA_ARGS__)
#define MSCATTER_XOR(...) PTO__UPDATING(MSCATTER_XOR, __VA_ARGS__)
#define MSCATTER_INC(...) PTO__UPDATING(MSCATTER_INC, __VA_ARGS__)
#define MSCATTER_DEC(...) PTO__UPDATING(MSCATTER_DEC, __VA_ARGS__)

/* Adds 1 to the word of 32 bits at each offset. */
#define MSCATTER_POPC(base, offsets, ...) \
    PTO_BUNDLE(MSCATTER_POPC, (), (offsets), (base), __VA_ARGS__)

/* (base, stride, a): a TSTORE that updates each element atomically. */
#define PTO__STORING(code, ...) \
    TSTORE(__VA_ARGS__, update, cmode##code, canonicalize)
#define TSTORE_ADD(...) PTO__STORING(0, __VA_ARGS__)
#define TSTORE_MIN(...) PTO__STORING(1, __VA_ARGS__)
#define TSTORE_MAX(...) PTO__STORING(2, __VA_ARGS__)
#define TSTORE_AND(...) PTO__STORING(3, __VA_ARGS__)
#define TSTORE_OR(...) PTO__STORING(4, __VA_ARGS__)
#define TSTORE_XOR(...) PTO__STORING(5, __VA_ARGS__)
#define TSTORE_INC(...) PTO__STORING(6, __VA_ARGS__)
#define TSTORE_DEC(...) PTO__STORING(7, __VA_ARGS__)

/* (d, a, b): exp(a - b). d may be FP32 where they are narrower. */
#define TEXPDIF(...) PTO__2_TILES(TEXPDIF, __VA_ARGS__)

/* (d, a, b or x): C's fmod(). TREM takes only integers in this release. */
#define TFMOD(...) PTO__2_TILES(TREM, __VA_ARGS__, truncated)
#define TFMODS(...) PTO__WITH_NUMBER(TREMS, __VA_ARGS__, truncated)

/* To a whole number of the same type. The mode is RNE, RTZ, RTM and so on. */
#define TROUND(d, a, mode, ...) TCVT(d, a, integral, mode, __VA_ARGS__)

/* Indices of elements with this many bits, as offsets of 64 bits in bytes. */
#define TLEA(d, indices, bits, ...) \
    PTO_BUNDLE(TLEA, (d), (indices), (bits), __VA_ARGS__)

/*
 * The rest of this page is for M16 and M32 tiles, which the elementwise
 * operations, reductions and expansions take too. Their predicate is a U8 tile
 * of the same layout, which is true where it is not zero.
 */

/* start + row * row_step + column * column_step, with steps of -1, 0 or 1. */
#define TCI_GRID(d, start, row_step, column_step, ...)                        \
    TCI(d, start, (unsigned long)(row_step) << 32 | (unsigned)(column_step), \
        grid, __VA_ARGS__)

/* Each byte from a or b, as a U8 tile says. */
#define TPERMUTE(d, a, b, indices, ...) \
    PTO_BUNDLE(TPERMUTE, (d), (a, b, indices), (), __VA_ARGS__)

/*
 * Each word of 32 bits from another row of its segment, as a U32 tile says.
 * Where there is none it stays, or with PTO_SHUFFLE_ZERO in the mode is zero.
 */
enum { PTO_SHUFFLE_UP, PTO_SHUFFLE_DOWN, PTO_SHUFFLE_XOR, PTO_SHUFFLE_INDEX };
enum { PTO_SHUFFLE_ZERO = 1 << 16 };
#define TSHUF(d, a, controls, mode, segment_rows, ...)                 \
    PTO_BUNDLE(TSHUF, (d), (a, controls),                              \
               ((mode) | (PTO__LOGARITHM(segment_rows, 2, 32) - 1) << 8), \
               __VA_ARGS__)

/* In each word: the low bytes of a and then of b; some bytes of a. */
#define TPACK(d, a, b, a_bytes, b_bytes, ...) \
    PTO_BUNDLE(TPACK, (d), (a, b), ((a_bytes) | (b_bytes) << 8), __VA_ARGS__)
#define TUNPACK(d, a, first_byte, bytes, ...) \
    PTO_BUNDLE(TUNPACK, (d), (a), ((first_byte) | (bytes) << 8), __VA_ARGS__)

/* One cell of U8, from the bits of four numbers. */
#define TGPR2T(d, w, x, y, z, ...) \
    PTO_BUNDLE(TGPR2T, (d), (), (w, x, y, z), __VA_ARGS__)

/*
 * The operations written in these statements, but not those of a function that
 * they call, work only where p is true; or with UNLESS, false. Elsewhere their
 * results are zero, or with ELSE the elements of another tile.
 */
#define PTO_WHERE(p, ...) PTO__MASKED(p, pto__nothing, 0, __VA_ARGS__)
#define PTO_UNLESS(p, ...) PTO__MASKED(p, pto__nothing, 1, __VA_ARGS__)
#define PTO_WHERE_ELSE(p, other, ...) PTO__MASKED(p, other, 0, __VA_ARGS__)

/*
 * Ranges. Their offsets count cells of 128 bytes.
 */

/* The range of a that is as large as d. a is M16, M32, N8 or Shared. */
#define TSUBVIEW(d, a, cell, ...) \
    PTO_BUNDLE(TSUBVIEW, (d), (a), (cell), __VA_ARGS__)

/* Of up to nine parts: M16 and M32 side by side, row-major ones downwards. */
#define TASSEMBLE(d, ...) PTO_BUNDLE(TASSEMBLE, (d), (__VA_ARGS__), ())

/*
 * Shared tiles. TMOV copies a whole one to a Local tile, or from that of the
 * first PE in the mask. The option "consume" frees a Shared source.
 */

/* The first PE in the mask loads it all; each PE in the mask stores it all. */
#define TLOAD_WHOLE(...) TLOAD(__VA_ARGS__, whole)
#define TSTORE_WHOLE(...) TSTORE(__VA_ARGS__, whole)

/*
 * Each PE in the mask writes its a as a range of s. The step is "only", or of
 * several "first", "middle" or "last". After that s must have no gap.
 */
#define TMOV_INTO(s, a, cell, step, ...) \
    PTO_BUNDLE(TMOV, (s), (a), (cell), part = step, __VA_ARGS__)

/*
 * Unfolds an image whose channels are adjacent, or with "nchw" whose rows are.
 * A Local d is M16 or M32, and each PE gets the next 16 or 32 rows.
 */
#define TIMG2COL_GM(d, base, window, ...)                                    \
    do {                                                                     \
        PTO__HIDDEN pto_window pto__window = (window);                       \
                                                                             \
        PTO_BUNDLE(TIMG2COL_GM, (d), (),                                     \
                   (base, 0, 0, pto__window_word(pto__window, 0),            \
                    pto__window_word(pto__window, 1),                        \
                    pto__window_word(pto__window, 2)), __VA_ARGS__);         \
    } while (0)

#endif
