/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Matrix products: d = c + a * b + bias.
 *
 * The ISA wants layouts of its own and at most 32 rows, so operands that are
 * kept otherwise go through memory, and a taller product is made in bands.
 */
#ifndef COMMON_TILEOP_MATRIX_HPP
#define COMMON_TILEOP_MATRIX_HPP

#include "fixp.hpp"
#include "shared.hpp"

namespace pto {
namespace detail {

constexpr int terms_per_scale = 32;

#define PTO__MAXIMA(each) each(rows) each(groups)

#define PTO__MULTIPLY(name, more)                                             \
    __asm__ volatile(                                                         \
        ".pto.tile " #name " /"                                               \
        PTO__TILE_TEXT(d) more(PTO__TILE_TEXT) " /"                           \
        PTO__TILE_TEXT(c) PTO__TILE_TEXT(a) PTO__TILE_TEXT(sa)                \
        PTO__TILE_TEXT(b) PTO__TILE_TEXT(sb) PTO__TILE_TEXT(bias)             \
        PTO__TILE_TEXT(in) PTO__TILE_TEXT(scales)                             \
        PTO__TILE_TEXT(slopes) " / %[x] %[y] / %[m] %[n] %[k] /"              \
        " scalars=%[count], ragged=%[ragged], pre_quant=%[mode],"             \
        " relu=%[relu], row_max=%[row_max], row_max_init=%[init],"            \
        " group_max=%[group_max], group_n=%[group], max_abs=%[abs],"          \
        " split=%[split], trans_sb=%[trans_sb]"                               \
        : PTO__RESULT(d) more(PTO__MORE_RESULT)                               \
        : PTO__DESCRIBE(d) more(PTO__MORE_DESCRIBED),                         \
          PTO__SOURCE(c), PTO__SOURCE(a),                                     \
          PTO__SOURCE(sa), PTO__SOURCE(b), PTO__SOURCE(sb),                   \
          PTO__SOURCE(bias), PTO__SOURCE(in), PTO__SOURCE(scales),            \
          PTO__SOURCE(slopes), [x] "r"(x), [y] "r"(y),                        \
          PTO__EXTENT(m, varies, d.rows),                                     \
          PTO__EXTENT(n, varies, d.columns),                                  \
          PTO__EXTENT(k, varies, depth),                                      \
          [count] "i"(With.has_parameter + (With.relu == 2)),                 \
          [ragged] "i"(+varies), [mode] "i"(int(With.mode)),                  \
          [relu] "i"(With.relu), [abs] "i"(+With.max_abs),                    \
          [row_max] "i"(                                                      \
              +is_present<std::remove_cvref_t<decltype(rows)>>),              \
          [init] "i"(+is_present<In>), [split] "i"(+is_numbered<A>),          \
          [trans_sb] "i"(+since_0_59_1),                                      \
          [group_max] "i"(+!!With.group_columns),                             \
          [group] "i"(With.group_columns / 16 + !!With.group_columns)         \
        : "memory")

#define PTO__PRODUCT(name)                                                    \
    struct name {                                                             \
        template <fixp::Settings With, class D, class A, class In>            \
        static PTO__INLINE void                                               \
        run(D &d, auto &rows, auto &groups, auto depth, long x, long y,       \
            const auto &c, const A &a, const auto &sa, const auto &b,         \
            const auto &sb, const auto &bias, const In &in,                   \
            const auto &scales, const auto &slopes)                           \
        {                                                                     \
            constexpr bool varies = D::varies || decltype(depth)::varies;     \
                                                                              \
            if constexpr (is_present<std::remove_cvref_t<decltype(rows)>> ||  \
                          is_present<std::remove_cvref_t<decltype(groups)>>) {\
                PTO__MULTIPLY(name, PTO__MAXIMA);                             \
            } else {                                                          \
                PTO__MULTIPLY(name, PTO__NO_MORE);                            \
            }                                                                 \
        }                                                                     \
    }

namespace isa {
PTO__PRODUCT(TMATMUL);
PTO__PRODUCT(TMATMUL_ACC);
PTO__PRODUCT(TMATMUL_BIAS);
PTO__PRODUCT(TMATMUL_MX);
PTO__PRODUCT(TMATMUL_MX_ACC);
PTO__PRODUCT(TMATMUL_MX_BIAS);
}

/* As part(), from a row on, in any type; of nothing, nothing. */
template <unsigned long Layout, int Code, int Top = 0, class V>
PTO__INLINE auto operand(const V *value, auto rows, auto columns)
{
    if constexpr (!is_present<V>) {
        return Absent{};
    } else if constexpr (is_numbered<V>) {
        static_assert(!Top && Code == V::code,
                      "a Shared tile with a number is only a factor, and of a "
                      "product of 16 or 32 rows");
        return *value;
    } else if constexpr (Top) {
        auto band = extracted(*value, rows, columns, Top, 0);

        return operand<Layout, Code>(&band, rows, columns);
    } else if constexpr (Code == PTO_E8M0) {
        static_assert(V::code == PTO_E8M0 || V::code == PTO_U8,
                      "a scale is a byte of E8M0");
        return recast<0, Code>(part(*value, rows, columns));
    } else if constexpr (Code == V::code) {
        return part<Layout>(*value, rows, columns);
    } else {
        return recast<Layout, Code>(
            converted<Code>(part(*value, rows, columns)));
    }
}

/* Since 0.59.1 they have a row for each column of the factor. */
template <class V>
PTO__INLINE auto right_scales(const V &value, auto blocks, auto columns)
{
    if constexpr (since_0_59_1 && is_present<V>) {
        return transposed(operand<0, PTO_E8M0>(&value, blocks, columns));
    } else {
        return operand<0, PTO_E8M0>(&value, blocks, columns);
    }
}

template <int Code, class V, class Rows, class Columns>
PTO__INLINE auto room_for(const V *, Rows rows, Columns columns)
{
    if constexpr (is_present<V>) {
        return Value<Code, Rows, Columns>(rows, columns);
    } else {
        return Absent{};
    }
}

/* Puts the rows that a band has made into their tile. */
template <int Top, bool Only, class D, class V>
PTO__INLINE void deliver(D *d, const V &band)
{
    if constexpr (is_present<D>) {
        const auto &rows = recast<0, V::code>(band);

        if constexpr (Only) {
            assign(*d, under(*d, converted<D::code>(rows)));
        } else {
            insert(*d, converted<D::code>(rows), Top, 0);
        }
    }
}

template <int Unit, class Count> PTO__INLINE auto in_units(Count count)
{
    return extent<Count::varies, (Count::most + Unit - 1) / Unit>(
        (count.count + Unit - 1) / Unit);
}

constexpr int sum_code(int factor)
{
    return !is_integer(factor) ? PTO_FP32
           : factor < PTO_U64  ? PTO_S32
                               : PTO_U32;
}

/* A factor of 8 bits or 4 has a scale for each 32 terms, and no other has. */
template <class Factor, class Terms, class Scales>
constexpr bool scales_fit =
    pto__bits_of(Factor::code) <= 8 &&
    (Terms::varies || Scales::varies ||
     (Terms::most + terms_per_scale - 1) / terms_per_scale == Scales::most);

template <class A, class Sa, class B, class Sb> constexpr void check_factors()
{
    static_assert(A::code != PTO_HIF4X2 && B::code != PTO_HIF4X2,
                  "this header has no product of HiF4 factors");
    static_assert(packing(B::code) == 1 ||
                      A::Width::most != 2 * B::Height::most,
                  "pairs go down the columns only of a factor without a "
                  "number, and with constant regions");
    static_assert(
        A::Width::varies || B::Height::varies ||
            A::Width::most == B::Height::most || A::is_empty || B::is_empty,
        "the columns of the left factor must be the rows of the right");
    if constexpr (is_present<Sa>) {
        static_assert(
            scales_fit<A, typename A::Width, typename Sa::Width>,
            "PTO scales only factors of 8 or 4 bits, by 32 terms");
    }
    if constexpr (is_present<Sb>) {
        static_assert(
            scales_fit<B, typename B::Height, typename Sb::Height>,
            "PTO scales only factors of 8 or 4 bits, by 32 terms");
    }
}

template <class Operation, int Top = 0, class D, class A, class B,
          class Options>
PTO__INLINE void multiply_from(D &d, const auto &c, const A &a, const auto &sa,
                               const B &b, const auto &sb, const auto &bias,
                               const Options &options)
{
    constexpr fixp::Settings with = Options::settings;
    constexpr int sums = sum_code(A::code), left = D::Height::most - Top;
    constexpr int most = left < most_product_rows ? left : most_product_rows;
    constexpr unsigned long layout = layout_for_rows(most);
    constexpr bool only = !Top && left == most;
    constexpr int group = with.group_columns ? with.group_columns : 1;
    long remaining = d.rows.count - Top;
    auto m =
        extent<D::Height::varies, most>(remaining < most ? remaining : most);
    auto n = d.columns;
    auto k = a.columns;
    auto blocks = in_units<terms_per_scale>(k);
    Fixed<1> one;
    Value<with.mode == FixpPreQuantMode::None ? sums : D::code, decltype(m),
          decltype(n), layout> result(m, n);
    auto row_maxima = room_for<sums>(options.rows_out, m, one);
    auto group_maxima = room_for<sums>(options.groups, m, in_units<group>(n));

    static_assert(with.mode == FixpPreQuantMode::None ||
                  with.takes_integers() == (sums == PTO_S32),
                  "this quantization takes sums of another type");
    Operation::template run<with>(
        result, row_maxima, group_maxima, k,
        with.has_parameter ? options.parameter : options.slope, options.slope,
        operand<layout, sums, Top>(&c, m, n),
        operand<layout, A::code, Top>(&a, m, k),
        operand<0, PTO_E8M0, Top>(&sa, m, blocks), b,
        right_scales(sb, blocks, n), operand<0, sums>(&bias, one, n),
        operand<0, sums, Top>(options.rows_in, m, one),
        operand<0, PTO_U64>(options.scales, one, n),
        operand<0, PTO_U64>(options.slopes, one, n));
    deliver<Top, only>(&d, result);
    deliver<Top, only>(options.rows_out, row_maxima);
    deliver<Top, only>(options.groups, group_maxima);
    if constexpr (left > most) {
        if (remaining > most) {
            multiply_from<Operation, Top + most>(d, c, a, sa, b, sb, bias,
                                                 options);
        }
    }
}

template <class T> PTO__INLINE const T &unshared(const T &tile)
{
    return tile;
}

template <class Local>
PTO__INLINE const Local &unshared(const SharedTile<Local> &tile)
{
    return tile.copy;
}

/* Each PE takes a quarter of the rows of a Shared left factor or scale. */
PTO__INLINE const auto &own_rows(const auto &, const auto &tile)
{
    return tile;
}

template <class Local>
PTO__INLINE auto own_rows(const auto &d, const SharedTile<Local> &tile)
{
    static_assert(Local::Height::most % pe_count == 0 && !Local::Height::varies,
                  "four PEs cannot share the rows of this factor");
    return extracted(tile.copy, d.rows, tile.copy.columns,
                     get_thread_idx() * (Local::Height::most / pe_count), 0);
}

template <class Operation, class D, class C, class A, class Sa, class B,
          class Sb>
PTO__INLINE void multiply_local(D &d, const C &c, const A &a, const Sa &sa,
                                const B &b, const Sb &sb, const auto &bias,
                                const auto &options)
{
    check_factors<A, Sa, B, Sb>();
    if constexpr (!D::is_empty && !A::is_empty && !B::is_empty) {
        if (d.has_elements() && a.has_elements()) {
            /* Every band needs b as it was, and d may be the same tile. */
            multiply_from<Operation>(
                d, c, a, sa, operand<PTO_N8, B::code>(&b, a.columns, d.columns),
                sb, bias, options);
        } else if constexpr (is_present<C> && A::Width::varies) {
            assign(d, converted<D::code>(under(d, c)));
        } else if constexpr (A::Width::varies) {
            assign(d, filled<D::code>(d.rows, d.columns, 0));
        }
    }
}

template <int Left, class V>
PTO__INLINE auto strip(const V &value, auto columns)
{
    if constexpr (is_present<V>) {
        return extracted(value, value.rows, columns, 0, Left);
    } else {
        return Absent{};
    }
}

/* Since 0.59.1 the scales of a Local b are one M32 tile: 32 of its columns. */
template <class Operation, int Left = 0, class D, class Options>
PTO__INLINE void multiply_strips(D &d, const auto &c, const auto &a,
                                 const auto &sa, const auto &b, const auto &sb,
                                 const auto &bias, const Options &options)
{
    constexpr int left = D::Width::most - Left;
    constexpr int most = left < most_product_rows ? left : most_product_rows;
    long remaining = d.columns.count - Left;
    auto n =
        extent<D::Width::varies, most>(remaining < most ? remaining : most);
    auto result = filled<D::code>(d.rows, n, 0);

    static_assert(!Options::has_maxima && Options::settings.relu != 3 &&
                      !is_present<std::remove_cvref_t<decltype(*options.scales)>>,
                  "in PTO 0.59.1 a scaled product of more than 32 columns "
                  "takes no maxima, and no parameters for each column");
    multiply_local<Operation>(result, strip<Left>(c, n), a, sa,
                              strip<Left>(b, n), strip<Left>(sb, n),
                              strip<Left>(bias, n), options);
    if constexpr (left > most) {
        if (remaining > most) {
            multiply_strips<Operation, Left + most>(d, c, a, sa, b, sb, bias,
                                                    options);
        }
    }
    /* Only now, as d may be an operand too. */
    insert(d, result, 0, Left);
}

/* Only so can a right factor have half as many rows as there are terms. */
template <class A, class B>
constexpr bool pairs_go_down =
    packing(B::code) == 2 && B::code != PTO_HIF4X2 && !is_numbered<B> &&
    !A::Width::varies && !B::varies && !B::is_empty &&
    A::Width::most == 2 * B::Height::most;

/* The ISA has pairs only in rows, as these are once the bytes are turned. */
template <class B> PTO__INLINE auto with_pairs_in_rows(const B &b)
{
    Fixed<B::Width::most / 2> columns;
    Buffer<B> from;
    Buffer<Value<PTO_U8, decltype(columns), typename B::Height>> to;

    store(from.bytes, from.stride, b);
    store(to.bytes, to.stride,
          transposed(load<PTO_U8>(b.rows, columns, from.bytes, from.stride)));
    return transposed(load<B::code>(columns, Fixed<2 * B::Height::most>{},
                                    to.bytes, to.stride));
}

/* Kernels give a result of pairs as many columns as the right factor has. */
template <class D, class B>
constexpr bool fills_half = packing(D::code) == 2 && !D::Width::varies &&
                            !B::Width::varies && !B::is_empty &&
                            D::Width::most == 2 * B::Width::most;

template <class Operation, class D, class A, class Sb, class Options>
PTO__INLINE void multiply(D &d, const auto &c, const A &a, const auto &sa,
                          const auto &b, const Sb &sb, const auto &bias,
                          const Options &options)
{
    constexpr fixp::Settings with = Options::settings;
    const auto &left = own_rows(d, a);
    using Left = std::remove_cvref_t<decltype(left)>;
    using Right = std::remove_cvref_t<decltype(unshared(b))>;

    if constexpr (pairs_go_down<Left, Right>) {
        multiply<Operation>(d, c, left, sa, with_pairs_in_rows(unshared(b)), sb,
                            bias, options);
    } else if constexpr (fills_half<D, Right>) {
        auto half = filled<D::code>(d.rows, unshared(b).columns, 0);

        multiply<Operation>(half, c, left, sa, b, sb, bias, options);
        assign(d, inserted(filled<D::code>(d.rows, d.columns, 0), half, 0, 0));
    } else if constexpr (since_0_59_1 && Options::has_maxima &&
                         (with.mode != FixpPreQuantMode::None || with.relu)) {
        /* That release would take them from the converted sums. */
        auto sums = filled<sum_code(Left::code)>(d.rows, d.columns, 0);

        multiply<Operation>(sums, c, left, sa, b, sb, bias,
                            options.only_maxima());
        multiply<Operation>(d, c, left, sa, b, sb, bias,
                            options.without_maxima());
    } else if constexpr (since_0_59_1 && is_present<Sb> &&
                         D::Width::most > most_product_rows) {
        multiply_strips<Operation>(d, c, left, own_rows(d, sa), unshared(b),
                                   unshared(sb), bias, options);
    } else {
        multiply_local<Operation>(d, c, left, own_rows(d, sa), unshared(b),
                                  unshared(sb), bias, options);
    }
}

template <class T>
concept is_factor = is_tile_data_v<T> || is_numbered<T> ||
                    requires(T shared) { shared.copy; };

}

#define PTO__FACTOR(name) const detail::is_factor auto &name
#define PTO__MULTIPLY(operation, c, sa, sb, bias, signature, ...)          \
    template <fixp::is_options Options = fixp::Options<>>                  \
    PTO__INLINE void signature(is_tile_data_v auto &d, __VA_ARGS__,        \
                               const Options &options = {})                \
    {                                                                      \
        constexpr detail::Absent none;                                     \
                                                                           \
        detail::multiply<detail::isa::operation>(d, c, a, sa, b, sb, bias, \
                                                 options);                 \
    }

/* The factors are @x and @y, in the order of the parameters. */
#define PTO__PRODUCTS(name, x, y)                                      \
    PTO__MULTIPLY(TMATMUL, none, none, none, none, name,               \
                  PTO__FACTOR(x), PTO__FACTOR(y))                      \
    PTO__MULTIPLY(TMATMUL_ACC, c, none, none, none, name##_ACC,        \
                  PTO__FACTOR(c), PTO__FACTOR(x), PTO__FACTOR(y))      \
    PTO__MULTIPLY(TMATMUL_ACC, d, none, none, none, name##_ACC,        \
                  PTO__FACTOR(x), PTO__FACTOR(y))                      \
    PTO__MULTIPLY(TMATMUL_BIAS, none, none, none, bias, name##_BIAS,   \
                  PTO__FACTOR(x), PTO__FACTOR(y), PTO__FACTOR(bias))   \
    PTO__MULTIPLY(TMATMUL_MX, none, sa, sb, none, name##_MX,           \
                  PTO__SCALED(x), PTO__SCALED(y))                      \
    PTO__MULTIPLY(TMATMUL_MX_ACC, c, sa, sb, none, name##_MX,          \
                  PTO__FACTOR(c), PTO__SCALED(x), PTO__SCALED(y))      \
    PTO__MULTIPLY(TMATMUL_MX_ACC, c, sa, sb, none, name##_MX_ACC,      \
                  PTO__FACTOR(c), PTO__SCALED(x), PTO__SCALED(y))      \
    PTO__MULTIPLY(TMATMUL_MX_BIAS, none, sa, sb, bias, name##_MX_BIAS, \
                  PTO__SCALED(x), PTO__SCALED(y), PTO__FACTOR(bias))
#define PTO__SCALED(name) PTO__FACTOR(name), PTO__FACTOR(s##name)

PTO__PRODUCTS(TMATMUL, a, b)
/* A product of one row, whose matrix is given before its vector. */
PTO__PRODUCTS(TGEMV, b, a)

}

#endif
