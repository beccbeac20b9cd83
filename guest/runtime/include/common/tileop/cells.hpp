/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What PTO 0.59.1 does only in the layouts M16 and M32, and so to at most 32
 * rows. Operands that are kept otherwise go through memory.
 */
#ifndef COMMON_TILEOP_CELLS_HPP
#define COMMON_TILEOP_CELLS_HPP

#include <pto/tile-window.h>
#include "shared.hpp"

namespace pto {

enum class ShuffleMode { Up, Down, Xor, Index };
enum class ImageLayout { NHWC, NCHW };

namespace detail {

PTO__PLAIN(TPERMUTE)
PTO__PLAIN(TSHUF)
PTO__PLAIN(TPACK)
PTO__PLAIN(TUNPACK)

template <class Operation, class D, class... Sources>
PTO__INLINE void in_cells(D &d, auto scalars, const Sources &...sources)
{
    constexpr unsigned long layout = layout_for_rows(D::Height::most);

    static_assert(D::Height::most <= most_product_rows,
                  "this operation takes at most 32 rows");
    assign(d, make<Operation, D::code, layout>(
                  d.rows, d.columns, scalars,
                  part<layout>(sources, d.rows, sources.columns)...));
}

#define PTO__UNFOLDING(Name, options)                                          \
    struct Name {                                                              \
        static PTO__ALWAYS void run(auto &d, const void *base, pto_window w)   \
        {                                                                      \
            __asm__ volatile(                                                  \
                ".pto.tile TIMG2COL_GM /" PTO__TILE_TEXT(d) " / /"             \
                " %[base] 0 0 %[x] %[y] %[z] / / " options                     \
                : PTO__RESULT(d)                                               \
                : PTO__DESCRIBE(d), [base] "r"(reinterpret_cast<long>(base)),  \
                  [x] "r"(pto__window_word(w, 0)),                             \
                  [y] "r"(pto__window_word(w, 1)),                             \
                  [z] "r"(pto__window_word(w, 2))                              \
                : "memory");                                                   \
        }                                                                      \
    }

namespace isa {
PTO__UNFOLDING(Interleaved, "");
PTO__UNFOLDING(Planar, "nchw");
}

template <ImageLayout Layout>
using Unfolding = std::conditional_t<Layout == ImageLayout::NCHW, isa::Planar,
                                     isa::Interleaved>;

}

/*
 * Each byte from a or b, as a tile of bytes says. A row's bytes are in groups
 * of 8, or of 4 if there are more than 16 rows; b's group follows a's.
 */
PTO__INLINE void TPERMUTE(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                          const is_tile_data_v auto &b,
                          const is_tile_data_v auto &indices)
{
    detail::in_cells<detail::isa::TPERMUTE>(d, detail::no_scalars, a, b,
                                            indices);
}

/*
 * Each word of 32 bits from another row of its segment, as a tile of words
 * says. Where there is none it stays, or is zero.
 */
template <int SegmentRows>
PTO__INLINE void TSHUF(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                       const is_tile_data_v auto &controls, ShuffleMode mode,
                       bool zero = false)
{
    static_assert(SegmentRows >= 2 && __builtin_popcount(SegmentRows) == 1,
                  "a segment has 2, 4, 8, 16 or 32 rows");
    detail::in_cells<detail::isa::TSHUF>(
        d, detail::Scalars<1>{int(mode) | __builtin_ctz(SegmentRows / 2) << 8 |
                              zero << 16}, a, controls);
}

/* In each word, the low bytes of a and then of b. */
PTO__INLINE void TPACK(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                       const is_tile_data_v auto &b, int a_bytes, int b_bytes)
{
    detail::in_cells<detail::isa::TPACK>(
        d, detail::Scalars<1>{a_bytes | b_bytes << 8}, a, b);
}

PTO__INLINE void TUNPACK(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                         int first_byte, int bytes)
{
    detail::in_cells<detail::isa::TUNPACK>(
        d, detail::Scalars<1>{first_byte | bytes << 8}, a);
}

/* Unfolds an image. d has 16 or 32 rows, and each PE gets the next so many. */
template <ImageLayout Layout = ImageLayout::NHWC, is_tile_data_v D>
PTO__INLINE void TIMG2COL(D &d, const typename D::DType *image,
                          const pto_window &window)
{
    using namespace detail;
    Value<D::code, typename D::Height, typename D::Width,
          layout_for_rows(D::Height::most)> rows;

    static_assert(!D::varies, "TIMG2COL needs a constant valid region");
    Unfolding<Layout>::run(rows, image, window);
    assign(d, rows);
}

/* PE0 does it all. */
template <ImageLayout Layout = ImageLayout::NHWC, class Local, int Number>
    requires(Number >= 0)
PTO__INLINE void TIMG2COL(SharedTile<Local, Number> &d,
                          const typename Local::DType *image,
                          const pto_window &window)
{
    detail::Unfolding<Layout>::run(d, image, window);
}

}

#endif
