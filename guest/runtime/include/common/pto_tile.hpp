/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The type of a tile. It is an ordinary object, which may be copied, kept in
 * others and in arrays, and passed to any function.
 */
#ifndef COMMON_PTO_TILE_HPP
#define COMMON_PTO_TILE_HPP

#include "tileop/values.hpp"

namespace pto {

/* As an extent or a stride: it is given at run time. */
inline constexpr int DYNAMIC = -1;

enum class Location { Vec, Mat, Left, Right, Bias, Scaling };
/* Elements are always named by row and column, whatever these two say. */
enum class BLayout { RowMajor, ColMajor };
enum class SLayout { NoneBox, RowMajor, ColMajor };
enum class PadValue { Zero, Max, Min, Null };

namespace detail {

constexpr int most_product_rows = 32;
constexpr int most_matrix_elements = 32768;

constexpr unsigned long layout_for_rows(int rows)
{
    return rows <= 16 ? PTO_M16 : PTO_M32;
}

/* A factor is kept as products need it, if one bundle can take it. */
constexpr unsigned long layout_at(Location location, int rows, int columns)
{
    if (rows == DYNAMIC || columns == DYNAMIC) {
        return 0;
    }
    if (location == Location::Left && rows <= most_product_rows) {
        return layout_for_rows(rows);
    }
    return location == Location::Right ? PTO_N8 : 0;
}

template <int Room, int Valid, int Packing = 1>
using ValidExtent =
    std::conditional_t<Valid == DYNAMIC, Varying<Room * Packing>,
                       Fixed<Valid * Packing>>;

template <Location Where, int Code, int RowRoom, int ColumnRoom, int ValidRows,
          int ValidColumns>
using TileValue = Value<Code, ValidExtent<RowRoom, ValidRows>,
                        ValidExtent<ColumnRoom, ValidColumns, packing(Code)>,
                        layout_at(Where, ValidRows, ValidColumns)>;

}

template <Location Where, class Element, int RowRoom, int ColumnRoom,
          BLayout Outer = BLayout::RowMajor, int ValidRows = RowRoom,
          int ValidColumns = ColumnRoom, SLayout Inner = SLayout::NoneBox,
          int BoxBytes = 512, PadValue Padding = PadValue::Null>
struct Tile : detail::TileValue<Where, type_traits<Element>::TypeCode, RowRoom,
                                ColumnRoom, ValidRows, ValidColumns> {
    using DType = Element;

    static constexpr Location Loc = Where;
    static constexpr int Rows = RowRoom, Cols = ColumnRoom;
    static constexpr int Numel = Rows * Cols;
    static constexpr int ValidRow = ValidRows, ValidCol = ValidColumns;
    static constexpr BLayout BFractal = Outer;
    static constexpr SLayout SFractal = Inner;
    static constexpr int SFractalSize = BoxBytes;
    static constexpr PadValue PadVal = Padding;
    static constexpr bool isRowMajor = Outer == BLayout::RowMajor;
    static constexpr bool isBoxedLayout = Inner != SLayout::NoneBox;

    /* Its elements are unset, and a dynamic extent is the whole. */
    PTO__INLINE Tile()
    {
        give_region();
    }

    /* Filled with a number. */
    PTO__INLINE explicit Tile(Element number)
        requires(ValidRow != DYNAMIC && ValidCol != DYNAMIC)
    {
        fill(number);
    }

    /* With the one extent that is dynamic. */
    PTO__INLINE explicit Tile(long valid)
        requires((ValidRow == DYNAMIC) != (ValidCol == DYNAMIC))
        : Tile(valid, valid)
    {
    }

    PTO__INLINE Tile(long valid_rows, long valid_columns)
        requires(ValidRow == DYNAMIC || ValidCol == DYNAMIC)
    {
        if constexpr (ValidRow == DYNAMIC) {
            this->rows.count = checked(valid_rows, Rows);
        }
        if constexpr (ValidCol == DYNAMIC) {
            this->columns.count = checked(valid_columns, Cols) *
                                  detail::packing(Tile::code);
        }
        give_region();
    }

    PTO__INLINE Tile(Element number, long valid_rows, long valid_columns)
        : Tile(valid_rows, valid_columns)
    {
        fill(number);
    }

    PTO__INLINE int GetValidRow() const
    {
        return this->rows.count;
    }

    PTO__INLINE int GetValidCol() const
    {
        return this->columns.count / detail::packing(Tile::code);
    }

private:
    /* More would overrun the object. */
    static PTO__INLINE long checked(long valid, long room)
    {
        if (valid > room) {
            __builtin_trap();
        }
        return valid < 0 ? 0 : valid;
    }

    /* The ISA's tile has a region too, which TINSERT needs. */
    PTO__INLINE void give_region()
    {
        if constexpr (Tile::varies) {
            detail::assign(*this,
                           detail::filled<Tile::code, detail::isa::Spare>(
                               this->rows, this->columns, 0));
        }
    }

    PTO__INLINE void fill(Element number)
    {
        detail::assign(*this, detail::filled<Tile::code>(
                                  this->rows, this->columns, number));
    }
};

template <class Element, int RowRoom, int ColumnRoom, int ValidRows = RowRoom,
          int ValidColumns = ColumnRoom>
using TileLeft = Tile<Location::Left, Element, RowRoom, ColumnRoom,
                      BLayout::ColMajor, ValidRows, ValidColumns,
                      SLayout::RowMajor>;

template <class Element, int RowRoom, int ColumnRoom, int ValidRows = RowRoom,
          int ValidColumns = ColumnRoom>
using TileRight = Tile<Location::Right, Element, RowRoom, ColumnRoom,
                       BLayout::RowMajor, ValidRows, ValidColumns,
                       SLayout::ColMajor>;

template <class T>
concept is_tile_data_v = requires { std::remove_cvref_t<T>::SFractalSize; };

template <class T>
concept is_boxed_data_v = std::remove_cvref_t<T>::isBoxedLayout;

}

/* Kernels use the names without asking. */
using namespace pto;

#endif
