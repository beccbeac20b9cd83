/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Between tiles and memory. Only the valid region moves.
 */
#ifndef COMMON_TILEOP_MEMORY_HPP
#define COMMON_TILEOP_MEMORY_HPP

#include "../global_iterator.hpp"
#include "axes.hpp"
#include "elementwise.hpp"
#include "rearrange.hpp"

namespace pto {
namespace detail {

PTO__PLAIN(MGATHER)
PTO__PLAIN(MGATHER_CAS)
PTO__PLAIN(MSCATTER)
PTO__PLAIN(MSCATTER_MASK)

namespace isa {
PTO__OPERATION(MGATHER_MASK, MGATHER_MASK, "Zero");
}

template <class T, class Tensor> constexpr long element_bytes()
{
    constexpr long bytes = sizeof(*std::declval<Tensor>().data());

    static_assert(bytes * 8 == pto__bits_of(T::code) * packing(T::code),
                  "the elements of the tile and of the tensor differ in size");
    static_assert(Tensor::ColStride == 1 || Tensor::RowStride == 1,
                  "the rows or the columns of a tensor must be contiguous");
    static_assert(Tensor::ColStride == 1 || packing(T::code) == 1,
                  "PTO packs four-bit elements only along rows");
    return bytes;
}

/* What @tile would get from @tensor, in @Layout if that costs nothing. */
template <unsigned long Layout, class T, class Tensor>
PTO__INLINE auto fetch(const T &tile, const Tensor &tensor)
{
    constexpr long bytes = element_bytes<T, Tensor>();

    if constexpr (Tensor::ColStride == 1) {
        return load<T::code, Layout>(tile.rows, tile.columns, tensor.data(),
                                     tensor.row_stride() * bytes);
    } else {
        return transposed(load<T::code>(tile.columns, tile.rows, tensor.data(),
                                        tensor.column_stride() * bytes));
    }
}

/* The reverse. */
template <class Operation, unsigned long Layout, class Tensor, class A>
PTO__INLINE void deposit(const Tensor &tensor, const A &a)
{
    constexpr long bytes = element_bytes<A, Tensor>();

    if constexpr (Tensor::ColStride == 1) {
        store<Operation>(tensor.data(), tensor.row_stride() * bytes,
                         part<Layout>(a, a.rows, a.columns));
    } else {
        store<Operation>(tensor.data(), tensor.column_stride() * bytes,
                         transposed(whole(a)));
    }
}

PTO__INLINE Scalars<1> base_of(const auto &tensor)
{
    return {reinterpret_cast<long>(tensor.data())};
}

/* In bytes, for each element of @tile. */
template <class T, class Tensor, class Indices>
PTO__INLINE decltype(auto) offsets(const T &tile, const Tensor &tensor,
                                   const Indices &indices)
{
    static_assert(
        is_integer(Indices::code),
        "the offsets of a gather or a scatter are integers");
    constexpr bool is_whole = Indices::Rows != 1 || T::Rows == 1;

    if constexpr (is_whole && since_0_59_1 &&
                  pto__bits_of(Indices::code) < 32) {
        return converted<PTO_S32>(under(tile, indices));
    } else if constexpr (is_whole) {
        return under(tile, indices);
    } else {
        /* One row of indices names whole rows of the tensor. */
        constexpr long bytes = sizeof(*tensor.data());
        auto starts = transposed(
            converted<PTO_S64>(part(indices, Fixed<1>{}, tile.rows)));
        auto steps = converted<PTO_S64>(
            counted<PTO_S32>(Fixed<1>{}, tile.columns, 0, false));

        starts = make_like<isa::TMULS>(
            starts, Scalars<1>{tensor.row_stride() * bytes}, starts);
        steps = make_like<isa::TMULS>(
            steps, Scalars<1>{tensor.column_stride() * bytes}, steps);
        return make<isa::TROWEXPANDADD, PTO_S64>(
            tile.rows, tile.columns, no_scalars,
            make<isa::TCOLEXPAND, PTO_S64>(tile.rows, tile.columns, no_scalars,
                                           steps),
            starts);
    }
}

}

template <is_tile_data_v D>
PTO__INLINE void TLOAD(D &d, const is_global_data_v auto &tensor)
{
    detail::assign(d, detail::fetch<D::layout>(d, tensor));
}

template <is_global_data_v Tensor, is_tile_data_v A>
PTO__INLINE void TSTORE(const Tensor &tensor, const A &a)
{
    detail::deposit<detail::isa::TSTORE, A::layout>(tensor, a);
}

/* A pointer stands for a tensor of the tile's rows and columns. */
template <is_tile_data_v D, class Element>
PTO__INLINE void TLOAD(D &d, Element *elements)
{
    TLOAD(d, global_tensor<Element, RowMajor<D::Rows, D::Cols>>(elements));
}

template <class Element, is_tile_data_v A>
PTO__INLINE void TSTORE(Element *elements, const A &a)
{
    TSTORE(global_tensor<Element, RowMajor<A::Rows, A::Cols>>(elements), a);
}

/* Each element at its offset in bytes from the start of the tensor. */
PTO__INLINE void MGATHER(is_tile_data_v auto &d,
                         const is_global_data_v auto &tensor,
                         const is_tile_data_v auto &at)
{
    using namespace detail;

    assign(d,
           make_like<isa::MGATHER>(d, base_of(tensor), offsets(d, tensor, at)));
}

/* Zero where the mask is. */
PTO__INLINE void MGATHER_MASK(is_tile_data_v auto &d,
                              const is_global_data_v auto &tensor,
                              const is_tile_data_v auto &at,
                              const is_tile_data_v auto &mask)
{
    using namespace detail;

    assign(d, make_like<isa::MGATHER_MASK>(d, base_of(tensor),
                                           offsets(d, tensor, at),
                                           predicate(d, mask)));
}

/* Compares and swaps each element, and gives the old ones. */
PTO__INLINE void MGATHER_CAS(is_tile_data_v auto &d,
                             const is_global_data_v auto &tensor,
                             const is_tile_data_v auto &at,
                             const is_tile_data_v auto &expected,
                             const is_tile_data_v auto &wanted)
{
    using namespace detail;

    assign(d, make_like<isa::MGATHER_CAS>(
                  d, base_of(tensor), offsets(d, tensor, at),
                  under(d, expected), under(d, wanted)));
}

PTO__INLINE void MSCATTER(const is_global_data_v auto &tensor,
                          const is_tile_data_v auto &a,
                          const is_tile_data_v auto &at)
{
    using namespace detail;

    run<isa::MSCATTER>(Absent{}, a, base_of(tensor), whole(a),
                       offsets(a, tensor, at));
}

PTO__INLINE void MSCATTER_MASK(const is_global_data_v auto &tensor,
                               const is_tile_data_v auto &a,
                               const is_tile_data_v auto &at,
                               const is_tile_data_v auto &mask)
{
    using namespace detail;

    run<isa::MSCATTER_MASK>(Absent{}, a, base_of(tensor), whole(a),
                            offsets(a, tensor, at), predicate(a, mask));
}

/* Kernels may mention a load that PTO lacks, in code they do not use. */
enum class LayoutCvtEnum { ND2ZZ, ND2NN };

template <class... Operands> void blk_tload(Operands...)
{
    static_assert(!sizeof...(Operands), "PTO has no layouts ZZ and NN");
}

/* The older names. */
PTO__INLINE void TCOPYIN(is_tile_data_v auto &d,
                         const is_global_data_v auto &tensor)
{
    TLOAD(d, tensor);
}

PTO__INLINE void TCOPYOUT(const is_global_data_v auto &tensor,
                          const is_tile_data_v auto &a)
{
    TSTORE(tensor, a);
}

}

#endif
