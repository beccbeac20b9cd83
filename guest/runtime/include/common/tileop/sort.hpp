/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sorting and counting.
 */
#ifndef COMMON_TILEOP_SORT_HPP
#define COMMON_TILEOP_SORT_HPP

#include "../pto_tile.hpp"

namespace pto {
namespace detail {

#define PTO__ORDER(each) each(order)

PTO__PLAIN(TMRGSORT)

namespace isa {
PTO__OPERATION_WITH(TSORT, TSORT, "", PTO__ORDER);
PTO__OPERATION(Count0, THISTOGRAM, "Byte0");
PTO__OPERATION(Count1, THISTOGRAM, "Byte1");
PTO__OPERATION(Count2, THISTOGRAM, "Byte2");
PTO__OPERATION(Count3, THISTOGRAM, "Byte3");
}

}

/* Sorts each 32 columns; places gets the column of each in its group before. */
template <is_tile_data_v D, is_tile_data_v Places>
PTO__INLINE void TSORT(D &d, Places &places, const is_tile_data_v auto &a,
                       bool descending = false)
{
    using namespace detail;
    Value<D::code, typename D::Height, typename D::Width> sorted(d.rows,
                                                                 d.columns);
    Value<PTO_U32, typename D::Height, typename D::Width> order(d.rows,
                                                                d.columns);

    isa::TSORT::run(sorted, d, Scalars<1>{descending}, under(d, a), Absent{},
                    Absent{}, order);
    assign(d, sorted);
    assign(places, converted<Places::code>(under(places, order)));
}

/* Merges two sorted rows. */
template <is_tile_data_v D>
PTO__INLINE void TMRGSORT(D &d, const is_tile_data_v auto &a,
                          const is_tile_data_v auto &b, bool descending = false)
{
    using namespace detail;

    assign(d, make_like<isa::TMRGSORT>(d, Scalars<1>{descending}, whole(a),
                                       whole(b)));
}

/*
 * For each row, the cumulative counts of a byte of the keys whose higher bytes
 * are those in the filter, as docs/operations.md has it.
 */
template <is_tile_data_v D, is_tile_data_v Keys, is_tile_data_v Filter>
PTO__INLINE void THISTOGRAM(D &d, const Keys &keys, const Filter &filter,
                            int byte)
{
    using namespace detail;
    constexpr bool possible =
        D::code == PTO_U32 && D::Width::most == 256 &&
        (Keys::code == PTO_U16 || Keys::code == PTO_U32) &&
        Filter::code == PTO_U8;

    static_assert(possible,
                  "THISTOGRAM counts uint16_t or uint32_t keys, with a "
                  "uint8_t filter, into 256 columns of uint32_t");
    if constexpr (possible) {
        const auto &rows = part(keys, d.rows, keys.columns);

        switch (byte) {
        case 0:
            return assign(d,
                          make_like<isa::Count0>(d, no_scalars, rows, filter));
        case 1:
            return assign(d,
                          make_like<isa::Count1>(d, no_scalars, rows, filter));
        case 2:
            return assign(d,
                          make_like<isa::Count2>(d, no_scalars, rows, filter));
        case 3:
            return assign(d,
                          make_like<isa::Count3>(d, no_scalars, rows, filter));
        default:
            __builtin_trap();
        }
    }
}

}

#endif
