/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tiles as the ISA has them, and how their operations speak to pto-c++.
 *
 * To clang, the elements are one vector, which is an operand of asm statements
 * like those of <pto/tile-bundle.h>. Where its optimiser can keep the vector in
 * a value, the tile stays in a hand; pto-c++ makes TLOAD and TSTORE of the
 * loads and stores that remain (toolchain/cc/lower/tiles/images.py).
 */
#ifndef COMMON_TILEOP_VALUES_HPP
#define COMMON_TILEOP_VALUES_HPP

#include "elements.hpp"

/* What a predicate passes through must be in one function. */
#define PTO__ALWAYS inline __attribute__((always_inline))

/* Without the optimiser, every temporary tile would stay in the one frame. */
#ifdef __OPTIMIZE__
#define PTO__INLINE PTO__ALWAYS
#else
#define PTO__INLINE inline
#endif

namespace pto::detail {

/* It lacks TEXTRACT and its kin, and has other operands for a product. */
constexpr bool since_0_59_1 = __PTO_RELEASE__ >= 5901;

/* A number of rows or of columns. */
template <int Count> struct Fixed {
    static constexpr int most = Count;
    static constexpr bool varies = false;
    static constexpr long count = Count;
};

template <int Most> struct Varying {
    static constexpr int most = Most;
    static constexpr bool varies = true;
    long count = Most;
};

template <bool Varies, int Most> PTO__INLINE auto extent(long count)
{
    if constexpr (Varies) {
        return Varying<Most>{count};
    } else {
        return Fixed<Most>{};
    }
}

/* Whether the types allow that @Whole is at least as large as @Part. */
template <class Whole, class Part>
constexpr bool may_cover = Part::varies || Whole::most >= Part::most ||
                           !Whole::most;

template <int Bytes> struct Image {
    static constexpr int size =
        Bytes <= 32 ? 32 : 2 << (31 - __builtin_clz(Bytes - 1));
    typedef long double type __attribute__((vector_size(size), aligned(16)));
};

struct Name {
    using type = void *;
};

template <int Code, class Rows, class Columns, unsigned long Layout = 0>
struct Value {
    using Height = Rows;
    using Width = Columns;

    static constexpr int code = Code;
    static constexpr unsigned long layout = Layout;
    static constexpr bool varies = Rows::varies || Columns::varies;
    static constexpr bool is_empty = !Rows::most || !Columns::most;
    static constexpr long row_bytes =
        (Columns::most * pto__bits_of(Code) + 7) / 8;
    static constexpr unsigned long description =
        PTO__FIELD(ROWS, Rows::most) | PTO__FIELD(COLUMNS, Columns::most) |
        PTO__FIELD(TYPE, Code) | Layout | (varies ? PTO__VARIES : 0);

    static_assert(Rows::most <= 65535 && Columns::most <= 32768,
                  "a tile has at most 65535 rows and 32768 columns");

    static constexpr int bytes =
        Rows::most * row_bytes + 2 * sizeof(long) * varies;

    /* Nothing loads a predicate, so it is a mere name, as a tile is in C. */
    typename std::conditional_t<Layout == PTO__PREDICATE, Name,
                                Image<bytes>>::type image;
    [[no_unique_address]] Rows rows;
    [[no_unique_address]] Columns columns;

    PTO__INLINE Value() {}
    PTO__ALWAYS Value(Rows rows, Columns columns) : rows(rows), columns(columns)
    {
    }

    PTO__INLINE bool has_elements() const
    {
        return rows.count > 0 && columns.count > 0;
    }
};

/* An operand that a bundle does without. */
struct Absent {
    static constexpr unsigned long description = 0;
    static constexpr bool is_empty = false;
    long image = 0;
};

template <class T> constexpr bool is_present = !std::is_same_v<T, Absent>;

template <int Count> struct Scalars {
    long first = 0, second = 0;
};

#define PTO__TILE_TEXT(name) " %[" #name "]:%[" #name "_is]"
#define PTO__DESCRIBE(name) \
    [name##_is] "i"(std::remove_cvref_t<decltype(name)>::description)
#define PTO__RESULT(name) [name] "=r"(name.image)
#define PTO__SOURCE(name) [name] "r"(name.image), PTO__DESCRIBE(name)
#define PTO__EXTENT(name, varies, extent) \
    [name] "r"((varies) ? (extent).count : -1L)

/*
 * A statement names only the results that it has. Of several, the optimiser
 * moves each about, and then forgets which variable it is.
 */
#define PTO__NO_MORE(each)
#define PTO__MORE_PARAMETER(name) , auto &&name
#define PTO__MORE_RESULT(name) , PTO__RESULT(name)
#define PTO__MORE_DESCRIBED(name) , PTO__DESCRIBE(name)

/*
 * A type that stands for an operation. Its header has the region of @like.
 * A ragged bundle does nothing if that is empty.
 */
#define PTO__OPERATION_WITH(Name, operation, options, more)                \
    struct Name {                                                          \
        template <class Like, int Count>                                   \
        static PTO__ALWAYS void run(auto &&d, const Like &like,            \
                                    Scalars<Count> x, const auto &a,       \
                                    const auto &b, const auto &c           \
                                    more(PTO__MORE_PARAMETER))             \
        {                                                                  \
            __asm__ volatile(                                              \
                ".pto.tile " #operation " /"                               \
                PTO__TILE_TEXT(d) more(PTO__TILE_TEXT) " /"                \
                PTO__TILE_TEXT(a) PTO__TILE_TEXT(b) PTO__TILE_TEXT(c)      \
                " / %[x] %[y] / %[rows] %[columns] -1"                     \
                " / scalars=%[count], ragged=%[ragged], " options          \
                : PTO__RESULT(d) more(PTO__MORE_RESULT)                    \
                : PTO__DESCRIBE(d) more(PTO__MORE_DESCRIBED),              \
                  PTO__SOURCE(a), PTO__SOURCE(b), PTO__SOURCE(c),          \
                  [x] "r"(x.first), [y] "r"(x.second), [count] "i"(Count), \
                  PTO__EXTENT(rows, Like::varies, like.rows),              \
                  PTO__EXTENT(columns, Like::varies, like.columns),        \
                  [ragged] "i"(+Like::varies)                              \
                : "memory");                                               \
        }                                                                  \
    }

#define PTO__OPERATION(Name, operation, options) \
    PTO__OPERATION_WITH(Name, operation, options, PTO__NO_MORE)

/* One with no options, from within this namespace, and from that round it. */
#define PTO__PLAIN(name) namespace isa { PTO__OPERATION(name, name, ""); }
#define PTO__DECLARE(name) namespace detail { PTO__PLAIN(name) }

PTO__PLAIN(TLOAD)
PTO__PLAIN(TEXPANDS)
PTO__PLAIN(TEXTRACT)
PTO__PLAIN(TTRANS)
PTO__PLAIN(TCVT)
PTO__PLAIN(TMOV)

namespace isa {
PTO__OPERATION(TSTORE, TSTORE, "");
/* Their first source may be a tile that nothing has written yet. */
PTO__OPERATION(Spill, TSTORE, "blank");
PTO__OPERATION(TINSERT, TINSERT, "blank");
/* pto-c++ leaves these out if unused, or the whole of the source. */
PTO__OPERATION(Spare, TEXPANDS, "spare");
PTO__OPERATION(View, TEXTRACT, "view");
}

template <class Operation, class D, class Like, int Count, class A = Absent,
          class B = Absent, class C = Absent>
PTO__ALWAYS void run(D &&d, const Like &like, Scalars<Count> scalars,
                     const A &a = {}, const B &b = {}, const C &c = {})
{
    if constexpr (!std::remove_cvref_t<D>::is_empty && !A::is_empty &&
                  !B::is_empty && !C::is_empty) {
        Operation::run(d, like, scalars, a, b, c);
    }
}

/* The result of an operation whose header has the result's region. */
template <class Operation, int Code, unsigned long Layout = 0, class Rows,
          class Columns, int Count>
PTO__ALWAYS auto make(Rows rows, Columns columns, Scalars<Count> scalars,
                      const auto &...sources)
{
    Value<Code, Rows, Columns, Layout> result(rows, columns);

    run<Operation>(result, result, scalars, sources...);
    return result;
}

/* The same, with the type and the region of another. */
template <class Operation, class Like, int Count>
PTO__ALWAYS auto make_like(const Like &like, Scalars<Count> scalars,
                           const auto &...sources)
{
    return make<Operation, Like::code>(like.rows, like.columns, scalars,
                                       sources...);
}

constexpr Scalars<0> no_scalars;

template <int Code, unsigned long Layout = 0>
PTO__INLINE auto load(auto rows, auto columns, const void *base, long stride)
{
    return make<isa::TLOAD, Code, Layout>(
        rows, columns, Scalars<2>{reinterpret_cast<long>(base), stride});
}

template <class Operation = isa::TSTORE>
PTO__INLINE void store(void *base, long stride, const auto &value)
{
    run<Operation>(Absent{}, value,
                   Scalars<2>{reinterpret_cast<long>(base), stride}, value);
}

/* Room in memory for the rows of a V. */
template <class V> struct Buffer {
    static constexpr long stride = V::row_bytes;
    alignas(16) unsigned char bytes[V::Height::most * stride + 1];

    PTO__INLINE unsigned char *at(long row, long column)
    {
        return bytes + row * stride + column * pto__bits_of(V::code) / 8;
    }
};

template <int Code, class Operation = isa::TEXPANDS>
PTO__INLINE auto filled(auto rows, auto columns, auto number)
{
    if constexpr (pto__bits_of(Code) < 8 || Code == PTO_HIF8 ||
                  Code == PTO_E8M0) {
        /* TEXPANDS does not take these. */
        alignas(16) unsigned char row[decltype(columns)::most + 1];
        long bits = as_element<Code>(number);

        __builtin_memset(row, packing(Code) == 2 ? (bits & 15) * 0x11 : bits,
                         sizeof(row));
        return load<Code>(rows, columns, row, 0);
    } else {
        return make<Operation, Code>(rows, columns,
                                     Scalars<1>{as_element<Code>(number)});
    }
}

/* Only memory changes a matrix layout, or takes bits for another type. */
template <unsigned long Layout, int Code, class V>
PTO__INLINE decltype(auto) recast(const V &value)
{
    if constexpr (V::layout == Layout && V::code == Code) {
        return (value);
    } else {
        Buffer<V> buffer;

        store(buffer.bytes, buffer.stride, value);
        return load<Code, Layout>(value.rows, value.columns, buffer.bytes,
                                  buffer.stride);
    }
}

/*
 * TEXTRACT traps if its source is too small, but is skipped if it is empty.
 * The store and the load that stand in for it check nothing.
 */
PTO__INLINE void check_source(const auto &value, auto rows, auto columns)
{
    bool too_small = value.rows.count < rows.count ||
                     value.columns.count < columns.count;

    if (rows.count > 0 && columns.count > 0 &&
        (since_0_59_1 ? too_small : !value.has_elements())) {
        __builtin_trap();
    }
}

/*
 * The top left of a tile, in a layout. This and its like may return their
 * argument, so a temporary must not be given where the result outlives it.
 */
template <unsigned long Layout = 0, class V, class Rows, class Columns>
PTO__INLINE decltype(auto) part(const V &value, Rows rows, Columns columns)
{
    static_assert(
        may_cover<typename V::Height, Rows> &&
            may_cover<typename V::Width, Columns>,
        "the valid region of a source is too small for the operation");
    if constexpr (!V::varies && std::is_same_v<typename V::Height, Rows> &&
                  std::is_same_v<typename V::Width, Columns>) {
        return recast<Layout, V::code>(value);
    } else {
        check_source(value, rows, columns);
        auto kept = recast<Layout, V::code>(make<isa::View, V::code>(
            rows, columns, Scalars<2>{}, recast<0, V::code>(value)));

        return kept;
    }
}

/* That part of it which another covers. */
PTO__INLINE decltype(auto) under(const auto &like, const auto &value)
{
    return part(value, like.rows, like.columns);
}

PTO__INLINE decltype(auto) whole(const auto &value)
{
    return under(value, value);
}

template <int Code, class V>
PTO__INLINE decltype(auto) converted(const V &value)
{
    if constexpr (V::code == Code) {
        return (value);
    } else {
        return make<isa::TCVT, Code>(value.rows, value.columns, no_scalars,
                                     value);
    }
}

template <class V> PTO__INLINE auto transposed(const V &value)
{
    if constexpr (since_0_59_1) {
        constexpr long size = pto__bits_of(V::code) / 8;
        Buffer<V> from;
        Buffer<Value<V::code, typename V::Width, typename V::Height>> to;

        static_assert(size, "PTO 0.59.1 cannot transpose four-bit elements");
        store(from.bytes, from.stride, value);
        for (long row = 0; row < value.rows.count; row++) {
            store(to.at(0, row), to.stride,
                  load<V::code>(value.columns, Fixed<1>{}, from.at(row, 0),
                                size));
        }
        return load<V::code>(value.columns, value.rows, to.bytes, to.stride);
    } else {
        return make<isa::TTRANS, V::code>(value.columns, value.rows, no_scalars,
                                          value);
    }
}

/* As TEXTRACT and TINSERT do, where memory stands in for them. */
PTO__INLINE void check_within(const auto &value, auto rows, auto columns,
                              unsigned long row, unsigned long column)
{
    if (rows.count > 0 && columns.count > 0 &&
        ((row | column) >> 16 || long(row) + rows.count > value.rows.count ||
         long(column) + columns.count > value.columns.count)) {
        __builtin_trap();
    }
}

/* @value, with @part in the place of its elements from there on. */
template <class V>
PTO__INLINE auto inserted(const V &value, const auto &part, long row,
                          long column)
{
    if constexpr (since_0_59_1) {
        Buffer<V> buffer;

        static_assert(std::remove_cvref_t<decltype(part)>::code == V::code,
                      "the tiles of this operation must have one type of "
                      "element");
        check_within(value, part.rows, part.columns, row, column);
        store<isa::Spill>(buffer.bytes, buffer.stride, value);
        store(buffer.at(row, column), buffer.stride, part);
        return load<V::code>(value.rows, value.columns, buffer.bytes,
                             buffer.stride);
    } else {
        return make_like<isa::TINSERT>(value, Scalars<2>{row, column}, value,
                                       part);
    }
}

/* No scalar instruction reads these types. */
template <int Code> SmallFloat<Code>::operator float() const
{
    float number;

    store(&number, 0,
          converted<PTO_FP32>(load<Code>(Fixed<1>{}, Fixed<1>{}, &bits, 0)));
    return number;
}

/* @value has the region of @tile, which keeps its own layout. */
template <class T, class V> PTO__INLINE void assign(T &tile, const V &value)
{
    static_assert(T::code == V::code, "the destination of this operation must "
                                      "have another type of element");
    tile.image = recast<T::layout, T::code>(value).image;
}

}

#endif
