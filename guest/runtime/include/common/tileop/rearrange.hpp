/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Operations that move elements within tiles, or make patterns of them.
 */
#ifndef COMMON_TILEOP_REARRANGE_HPP
#define COMMON_TILEOP_REARRANGE_HPP

#include "../pto_tile.hpp"

namespace pto {
namespace detail {

PTO__PLAIN(TCONCAT)
PTO__PLAIN(TGATHER)
PTO__PLAIN(TSCATTER)
PTO__PLAIN(TCI)
PTO__PLAIN(TTRI)

template <class V>
PTO__INLINE auto extracted(const V &value, auto rows, auto columns, long row,
                           long column)
{
    if constexpr (since_0_59_1) {
        Buffer<V> buffer;

        check_within(value, rows, columns, row, column);
        store(buffer.bytes, buffer.stride, value);
        return load<V::code>(rows, columns, buffer.at(row, column),
                             buffer.stride);
    } else {
        check_source(value, rows, columns);
        return make<isa::TEXTRACT, V::code>(rows, columns,
                                            Scalars<2>{row, column},
                                            recast<0, V::code>(value));
    }
}

template <class D, class V>
PTO__INLINE void insert(D &d, const V &value, long row, long column)
{
    static_assert(
        may_cover<typename D::Height, typename V::Height> &&
            may_cover<typename D::Width, typename V::Width>,
        "the source does not fit the valid region of the destination");
    if (value.has_elements()) {
        assign(d, inserted(whole(d), value, row, column));
    }
}

template <class D>
PTO__INLINE auto side_by_side(const D &like, const auto &a, const auto &b)
{
    if constexpr (since_0_59_1) {
        if (like.columns.count != a.columns.count + b.columns.count) {
            __builtin_trap();
        }
        return inserted(
            inserted(filled<D::code>(like.rows, like.columns, 0), a, 0, 0), b,
            0, a.columns.count);
    } else {
        return make_like<isa::TCONCAT>(like, no_scalars, a, b);
    }
}

/* Its elements in the order of the rows. */
template <class V, class Rows, class Columns>
PTO__INLINE auto reshaped(const V &value, Rows rows, Columns columns)
{
    constexpr int bits = pto__bits_of(V::code);
    alignas(16) unsigned char elements[V::Height::most * V::row_bytes + 1];

    if (rows.count * columns.count > value.rows.count * value.columns.count) {
        __builtin_trap();
    }
    store(elements, value.columns.count * bits / 8, value);
    return load<V::code>(rows, columns, elements, columns.count * bits / 8);
}

/* The ISA counts along one row only. */
template <int Code, class Rows, class Columns>
PTO__INLINE auto counted(Rows rows, Columns columns, long start,
                         bool descending)
{
    if constexpr (std::is_same_v<Rows, Fixed<1>>) {
        return make<isa::TCI, Code>(rows, columns,
                                    Scalars<2>{start, descending});
    } else {
        auto length = extent < Rows::varies || Columns::varies,
             Rows::most * Columns::most > (rows.count * columns.count);

        return reshaped(counted<Code>(Fixed<1>{}, length, start, descending),
                        rows, columns);
    }
}

}

PTO__INLINE void TTRANS(is_tile_data_v auto &d, const is_tile_data_v auto &a)
{
    detail::assign(d, detail::transposed(detail::part(a, d.columns, d.rows)));
}

/* Other machines need a tile to work in. */
PTO__INLINE void TTRANS(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                        const is_tile_data_v auto &)
{
    TTRANS(d, a);
}

/* a, with b to its right. */
PTO__INLINE void TCONCAT(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                         const is_tile_data_v auto &b)
{
    using namespace detail;

    if (a.columns.count && b.columns.count) {
        assign(d, side_by_side(d, part(a, d.rows, a.columns),
                               part(b, d.rows, b.columns)));
    } else if (a.columns.count) {
        assign(d, extracted(a, d.rows, d.columns, 0, 0));
    } else {
        assign(d, extracted(b, d.rows, d.columns, 0, 0));
    }
}

template <is_tile_data_v D>
PTO__INLINE void TEXTRACT(D &d, const is_tile_data_v auto &a, long row = 0,
                          long column = 0)
{
    using namespace detail;

    assign(d, extracted(a, d.rows, d.columns, row, column * packing(D::code)));
}

/* The rest of d stays as it is. */
template <is_tile_data_v D>
PTO__INLINE void TINSERT(D &d, const is_tile_data_v auto &a, long row = 0,
                         long column = 0)
{
    detail::insert(d, detail::whole(a), row, column * detail::packing(D::code));
}

/* a in the top left of d, and x in the rest. */
template <is_tile_data_v D>
PTO__INLINE void TFILLPAD(D &d, const is_tile_data_v auto &a, auto x)
{
    auto padded = detail::filled<D::code>(d.rows, d.columns, x);

    detail::insert(padded, detail::whole(a), 0, 0);
    detail::assign(d, padded);
}

/* With what the PadValue of d says; Null is zero. */
template <is_tile_data_v D>
PTO__INLINE void TFILLPAD(D &d, const is_tile_data_v auto &a)
{
    constexpr bool most = D::PadVal == PadValue::Max;

    if constexpr (!most && D::PadVal != PadValue::Min) {
        TFILLPAD(d, a, 0);
    } else if constexpr (!detail::is_integer(D::code)) {
        TFILLPAD(d, a, most ? __builtin_inff() : -__builtin_inff());
    } else {
        constexpr unsigned long top = ~0UL >> (64 - pto__bits_of(D::code) +
                                               (D::code < PTO_U64));

        TFILLPAD(d, a, most ? top : ~top);
    }
}

template <is_tile_data_v D, is_tile_data_v A>
PTO__INLINE void TRESHAPE(D &d, const A &a)
{
    static_assert(D::varies || D::Height::most * D::Width::most <=
                               A::Height::most * A::Width::most,
                  "the source has too few valid elements");
    detail::assign(d, detail::reshaped(detail::whole(a), d.rows, d.columns));
}

/* Each element from, or to, the row of its column that an index names. */
PTO__INLINE void TGATHER(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                         const is_tile_data_v auto &indices)
{
    using namespace detail;

    assign(d, make_like<isa::TGATHER>(d, no_scalars, part(a, a.rows, d.columns),
                                      under(d, indices)));
}

PTO__INLINE void TSCATTER(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                          const is_tile_data_v auto &indices)
{
    using namespace detail;

    assign(d,
           make_like<isa::TSCATTER>(d, no_scalars, part(a, a.rows, d.columns),
                                    part(indices, a.rows, d.columns)));
}

/* Counts through the valid region, row after row. */
template <is_tile_data_v D>
PTO__INLINE void TCI(D &d, long start, bool descending = false)
{
    detail::assign(
        d, detail::counted<D::code>(d.rows, d.columns, start, descending));
}

/* Ones where column <= row + diagonal, or if upper >=; else zeros. */
PTO__INLINE void TTRI(is_tile_data_v auto &d, long diagonal = 0,
                      bool upper = false)
{
    using namespace detail;

    assign(d, make_like<isa::TTRI>(d, Scalars<2>{diagonal, upper}));
}

}

#endif
