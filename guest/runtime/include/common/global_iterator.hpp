/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Matrices in memory, and the tiles that they are cut into.
 */
#ifndef COMMON_GLOBAL_ITERATOR_HPP
#define COMMON_GLOBAL_ITERATOR_HPP

#include "pto_tile.hpp"

namespace pto {

/* Strides count elements. */
template <int Height, int Width, int RowStep, int ColumnStep>
struct MatrixLayout {
    static constexpr int Rows = Height, Cols = Width;
    static constexpr int RowStride = RowStep, ColStride = ColumnStep;
};

template <int Height, int Width>
using RowMajor = MatrixLayout<Height, Width, Width, 1>;

template <int Height, int Width>
using ColMajor = MatrixLayout<Height, Width, 1, Height>;

template <class Element, class Arrangement>
class global_tensor : public Arrangement {
public:
    using DType = Element;
    using Arrangement::Rows, Arrangement::Cols;
    using Arrangement::RowStride, Arrangement::ColStride;

    global_tensor(Element *base)
        requires(RowStride != DYNAMIC && ColStride != DYNAMIC)
        : global_tensor(base, Rows, Cols)
    {
    }

    /* With the one extent that is dynamic. */
    global_tensor(Element *base, long count)
        requires((Rows == DYNAMIC) != (Cols == DYNAMIC))
        : global_tensor(base, Rows == DYNAMIC ? count : Rows,
                        Cols == DYNAMIC ? count : Cols)
    {
    }

    global_tensor(Element *base, long rows, long columns)
        : base_(base), row_stride_(columns), column_stride_(rows)
    {
    }

    Element *data() const
    {
        return base_;
    }

    long row_stride() const
    {
        return RowStride == DYNAMIC ? row_stride_ : RowStride;
    }

    long column_stride() const
    {
        return ColStride == DYNAMIC ? column_stride_ : ColStride;
    }

    /* Of the five dimensions of a GlobalTensor, 3 is the rows. */
    long GetStride(int dimension) const
    {
        return dimension == 4 ? column_stride() : row_stride();
    }

    /* From an element on. Its type tells only the strides. */
    auto from(long row, long column) const
    {
        return global_tensor<Element, MatrixLayout<DYNAMIC, DYNAMIC, RowStride,
                                                   ColStride>>(
            base_ + row * row_stride() + column * column_stride(),
            column_stride(), row_stride());
    }

private:
    Element *base_;
    long row_stride_, column_stride_;
};

template <class T>
concept is_global_data_v = requires(T tensor) { tensor.row_stride(); };

/* Five dimensions, of which a tile sees the last two. */
template <int, int, int, int, int> struct Shape {};
template <int, int, int, int, int> struct Stride {};
enum class Layout { ND, DN };

namespace detail {

template <int A, int B, int C, int Height, int Width, int D, int E, int F,
          int RowStep, int ColumnStep>
MatrixLayout<Height, Width, RowStep, ColumnStep>
last_two(Shape<A, B, C, Height, Width>, Stride<D, E, F, RowStep, ColumnStep>);

}

template <class Element, class Extents, class Strides, Layout = Layout::ND>
using GlobalTensor =
    global_tensor<Element, decltype(detail::last_two(Extents{}, Strides{}))>;

/* (i, j) is where tile j of the ith row of tiles starts. */
template <class Tensor, class Piece> class global_iterator {
public:
    global_iterator(const Tensor &tensor) : tensor_(tensor) {}
    global_iterator(decltype(std::declval<Tensor>().data()) base)
        : tensor_(base)
    {
    }

    auto operator()(long i, long j) const
    {
        return tensor_.from(i * Piece::Rows, j * Piece::Cols);
    }

private:
    Tensor tensor_;
};

}

#endif
