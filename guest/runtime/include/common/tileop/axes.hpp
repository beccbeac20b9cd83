/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reductions of each row or column to one element, and expansions of one
 * element to all of it.
 */
#ifndef COMMON_TILEOP_AXES_HPP
#define COMMON_TILEOP_AXES_HPP

#include "../pto_tile.hpp"

namespace pto {
namespace detail {

enum class Axis { ROW, COL };

template <bool First> PTO__INLINE auto either(auto first, auto second)
{
    if constexpr (First) {
        return first;
    } else {
        return second;
    }
}

/* The first column or row of @line, as far as @like goes. */
template <Axis Along>
PTO__INLINE decltype(auto) line_for(const auto &like, const auto &line)
{
    return part(line, either<Along == Axis::ROW>(like.rows, Fixed<1>{}),
                either<Along == Axis::COL>(like.columns, Fixed<1>{}));
}

/* Into the first column or row of @d. If it has more, they are zero. */
template <class Operation, Axis Along, bool Index, class D, class A>
PTO__INLINE void reduce(D &d, const A &a)
{
    constexpr bool by_row = Along == Axis::ROW;
    auto rows = either<by_row>(d.rows, Fixed<1>{});
    auto columns = either<by_row>(Fixed<1>{}, d.columns);
    const auto &source = part(a, either<by_row>(d.rows, a.rows),
                              either<by_row>(a.columns, d.columns));
    Value<Index ? int(PTO_U32) : A::code, decltype(rows), decltype(columns)>
        line(rows, columns);

    static_assert(Index || A::code == D::code,
                  "the tiles of this operation must have one type of element");
    if (!source.has_elements()) {
        return;
    }
    run<Operation>(line, source, no_scalars, source);
    if constexpr (std::is_same_v<std::conditional_t<by_row, typename D::Width,
                                                    typename D::Height>,
                                 Fixed<1>>) {
        assign(d, converted<D::code>(line));
    } else {
        assign(d, inserted(filled<D::code>(d.rows, d.columns, 0),
                           converted<D::code>(line), 0, 0));
    }
}

}

#define PTO__REDUCTION(axis, name, index)                                   \
    PTO__DECLARE(name)                                                      \
    PTO__INLINE void name(is_tile_data_v auto &d,                           \
                          const is_tile_data_v auto &a)                     \
    {                                                                       \
        detail::reduce<detail::isa::name, detail::Axis::axis, index>(d, a); \
    }

#define PTO__EXPANSION(axis, name)                                      \
    PTO__DECLARE(name)                                                  \
    PTO__INLINE void name(is_tile_data_v auto &d,                       \
                          const is_tile_data_v auto &a,                 \
                          const is_tile_data_v auto &line)              \
    {                                                                   \
        using namespace detail;                                         \
                                                                        \
        assign(d, make_like<isa::name>(d, no_scalars, under(d, a),      \
                                       line_for<Axis::axis>(d, line))); \
    }

#define PTO__AXIS(axis)                                               \
    PTO__REDUCTION(axis, T##axis##SUM, false)                         \
    PTO__REDUCTION(axis, T##axis##PROD, false)                        \
    PTO__REDUCTION(axis, T##axis##MAX, false)                         \
    PTO__REDUCTION(axis, T##axis##MIN, false)                         \
    PTO__REDUCTION(axis, T##axis##ARGMAX, true)                       \
    PTO__REDUCTION(axis, T##axis##ARGMIN, true)                       \
    PTO__EXPANSION(axis, T##axis##EXPANDADD)                          \
    PTO__EXPANSION(axis, T##axis##EXPANDSUB)                          \
    PTO__EXPANSION(axis, T##axis##EXPANDMUL)                          \
    PTO__EXPANSION(axis, T##axis##EXPANDDIV)                          \
    PTO__EXPANSION(axis, T##axis##EXPANDMAX)                          \
    PTO__EXPANSION(axis, T##axis##EXPANDMIN)                          \
    PTO__EXPANSION(axis, T##axis##EXPANDEXPDIF)                       \
    PTO__DECLARE(T##axis##EXPAND)                                     \
    PTO__INLINE void T##axis##EXPAND(is_tile_data_v auto &d,          \
                                     const is_tile_data_v auto &line) \
    {                                                                 \
        using namespace detail;                                       \
                                                                      \
        assign(d, make_like<isa::T##axis##EXPAND>(                    \
            d, no_scalars, line_for<Axis::axis>(d, line)));           \
    }

PTO__AXIS(ROW)
PTO__AXIS(COL)

}

#endif
