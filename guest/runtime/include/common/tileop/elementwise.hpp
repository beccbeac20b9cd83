/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Operations on the like elements of tiles, over the region of the destination.
 */
#ifndef COMMON_TILEOP_ELEMENTWISE_HPP
#define COMMON_TILEOP_ELEMENTWISE_HPP

#include "../pto_tile.hpp"

namespace pto {

#define PTO__UNARY(name)                                          \
    PTO__DECLARE(name)                                            \
    PTO__INLINE void name(is_tile_data_v auto &d,                 \
                          const is_tile_data_v auto &a)           \
    {                                                             \
        detail::map<detail::isa::name>(d, detail::no_scalars, a); \
    }

/* With a tile, and with a number that is converted to the tile's type. */
#define PTO__BINARY(name)                                                \
    PTO__DECLARE(name) PTO__DECLARE(name##S)                             \
    PTO__INLINE void name(is_tile_data_v auto &d,                        \
                          const is_tile_data_v auto &a,                  \
                          const is_tile_data_v auto &b)                  \
    {                                                                    \
        detail::map<detail::isa::name>(d, detail::no_scalars, a, b);     \
    }                                                                    \
    template <is_tile_data_v D>                                          \
    PTO__INLINE void name##S(D &d, const is_tile_data_v auto &a, auto x) \
    {                                                                    \
        detail::map<detail::isa::name##S>(                               \
            d, detail::Scalars<1>{detail::as_element<D::code>(x)}, a);   \
    }

/* Either source may be smaller, and counts only where it has elements. */
#define PTO__PARTIAL(name)                                             \
    PTO__DECLARE(TPART##name)                                          \
    PTO__INLINE void TPART##name(is_tile_data_v auto &d,               \
                                 const is_tile_data_v auto &a,         \
                                 const is_tile_data_v auto &b)         \
    {                                                                  \
        using namespace detail;                                        \
                                                                       \
        map_partly<isa::TPART##name, isa::T##name>(d, a, b);           \
    }

enum class CmpMode { EQ, NE, LT, GT, LE, GE };
enum class QuantType { INT8, MXFP4 };

namespace detail {

template <class Operation, class D, class... Sources>
PTO__INLINE void map(D &d, auto scalars, const Sources &...sources)
{
    static_assert(((Sources::code == D::code) && ...),
                  "the tiles of this operation must have one type of element");
    assign(d, make_like<Operation>(d, scalars, under(d, sources)...));
}

template <class A, class B> PTO__INLINE auto lesser(A a, B b)
{
    return extent<A::varies || B::varies, (A::most < B::most ? A::most
                                                             : B::most)>(
        a.count < b.count ? a.count : b.count);
}

/* Where the two overlap, @Plain does what @Partial would. */
template <class Partial, class Plain, class D>
PTO__INLINE auto combined(const D &d, const auto &a, const auto &b)
{
    if constexpr (since_0_59_1) {
        auto rows = lesser(a.rows, b.rows);
        auto columns = lesser(a.columns, b.columns);
        auto both = inserted(
            inserted(filled<D::code>(d.rows, d.columns, 0), a, 0, 0), b, 0, 0);

        return inserted(both, make<Plain, D::code>(rows, columns, no_scalars,
                                                   part(a, rows, columns),
                                                   part(b, rows, columns)),
                        0, 0);
    } else {
        return make_like<Partial>(d, no_scalars, a, b);
    }
}

template <class Partial, class Plain, class D, class A, class B>
PTO__INLINE void map_partly(D &d, const A &a, const B &b)
{
    if (a.has_elements() && b.has_elements()) {
        assign(d, combined<Partial, Plain>(d, whole(a), whole(b)));
    } else if constexpr (A::varies || B::varies || A::is_empty || B::is_empty) {
        /* Either must be able to stand alone, so the types cannot check. */
        auto rows = extent<true, D::Height::most>(d.rows.count);
        auto columns = extent<true, D::Width::most>(d.columns.count);

        assign(d, under(d, a.has_elements() ? part(a, rows, columns)
                                            : part(b, rows, columns)));
    }
}

PTO__PLAIN(TFMA)
PTO__PLAIN(TSEL)
PTO__PLAIN(TSELS)
PTO__PLAIN(TDEQUANT)
PTO__PLAIN(TEXPDIF)

namespace isa {
PTO__OPERATION(TQUANT, TQUANT, "sat");
PTO__OPERATION(TFMOD, TREM, "truncated");
PTO__OPERATION(TFMODS, TREMS, "truncated");

template <CmpMode> struct Relation;

#define PTO__RELATION(name)                      \
    template <> struct Relation<CmpMode::name> { \
        PTO__OPERATION(Tiles, TCMP, #name);      \
        PTO__OPERATION(Number, TCMPS, #name);    \
    }
PTO__RELATION(EQ);
PTO__RELATION(NE);
PTO__RELATION(LT);
PTO__RELATION(GT);
PTO__RELATION(LE);
PTO__RELATION(GE);
}

/* @b is a tile or a number. */
template <CmpMode Mode, class A, class B>
PTO__ALWAYS auto compare(const auto &like, const A &a, const B &b)
{
    if constexpr (is_tile_data_v<B>) {
        return make<typename isa::Relation<Mode>::Tiles, PTO_U8,
                    PTO__PREDICATE>(like.rows, like.columns, no_scalars,
                                    under(like, a), under(like, b));
    } else {
        return make<typename isa::Relation<Mode>::Number, PTO_U8,
                    PTO__PREDICATE>(like.rows, like.columns,
                                    Scalars<1>{as_element<A::code>(b)},
                                    under(like, a));
    }
}

/* The interface has no predicates: a mask is true where it is not zero. */
PTO__ALWAYS auto predicate(const auto &like, const auto &mask)
{
    return compare<CmpMode::NE>(like, mask, 0);
}

template <CmpMode Mode = CmpMode::EQ, class D>
PTO__INLINE void mark(D &d, const auto &a, const auto &b, CmpMode mode)
{
    if (mode == Mode) {
        assign(d, make_like<isa::TSELS>(d, Scalars<1>{}, compare<Mode>(d, a, b),
                                        filled<D::code>(d.rows, d.columns, 1)));
    } else if constexpr (Mode != CmpMode::GE) {
        mark<CmpMode(int(Mode) + 1)>(d, a, b, mode);
    }
}

PTO__INLINE Scalars<2> scale_and_zero(float scale, long zero)
{
    return {as_element<PTO_FP32>(scale), zero};
}

}

PTO__BINARY(TADD)
PTO__BINARY(TSUB)
PTO__BINARY(TMUL)
PTO__BINARY(TDIV)
PTO__BINARY(TREM)
PTO__BINARY(TMAX)
PTO__BINARY(TMIN)
PTO__BINARY(TAND)
PTO__BINARY(TOR)
PTO__BINARY(TXOR)
PTO__BINARY(TSHL)
PTO__BINARY(TSHR)

PTO__UNARY(TABS)
PTO__UNARY(TNEG)
PTO__UNARY(TNOT)
PTO__UNARY(TRELU)
PTO__UNARY(TEXP)
PTO__UNARY(TLOG)
PTO__UNARY(TRECIP)
PTO__UNARY(TSQRT)
PTO__UNARY(TRSQRT)

PTO__PARTIAL(ADD)
PTO__PARTIAL(MUL)
PTO__PARTIAL(MAX)
PTO__PARTIAL(MIN)

/* a * b + c */
PTO__INLINE void TFMA(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                      const is_tile_data_v auto &b,
                      const is_tile_data_v auto &c)
{
    detail::map<detail::isa::TFMA>(d, detail::no_scalars, a, b, c);
}

/* Since PTO 0.59.1: exp(a - b), where d may be wider; and C's fmod(). */
PTO__INLINE void TEXPDIF(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                         const is_tile_data_v auto &b)
{
    using namespace detail;

    assign(d, make_like<isa::TEXPDIF>(d, no_scalars, under(d, a), under(d, b)));
}

PTO__INLINE void TFMOD(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                       const is_tile_data_v auto &b)
{
    detail::map<detail::isa::TFMOD>(d, detail::no_scalars, a, b);
}

template <is_tile_data_v D>
PTO__INLINE void TFMODS(D &d, const is_tile_data_v auto &a, auto x)
{
    detail::map<detail::isa::TFMODS>(
        d, detail::Scalars<1>{detail::as_element<D::code>(x)}, a);
}

template <is_tile_data_v D> PTO__INLINE void TEXPANDS(D &d, auto x)
{
    detail::assign(d, detail::filled<D::code>(d.rows, d.columns, x));
}

/* 1 where the relation holds, and 0 elsewhere, in the type of d. */
PTO__INLINE void TCMP(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                      const is_tile_data_v auto &b, CmpMode mode = CmpMode::EQ)
{
    detail::mark(d, a, b, mode);
}

PTO__INLINE void TCMPS(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                       auto x, CmpMode mode = CmpMode::EQ)
{
    detail::mark(d, a, x, mode);
}

/* a where the mask is true, and elsewhere b, or what d had, or x. */
PTO__INLINE void TSEL(is_tile_data_v auto &d, const is_tile_data_v auto &mask,
                      const is_tile_data_v auto &a,
                      const is_tile_data_v auto &b)
{
    using namespace detail;

    assign(d, make_like<isa::TSEL>(d, no_scalars, predicate(d, mask),
                                   under(d, a), under(d, b)));
}

PTO__INLINE void TSEL(is_tile_data_v auto &d, const is_tile_data_v auto &mask,
                      const is_tile_data_v auto &a)
{
    TSEL(d, mask, a, d);
}

template <is_tile_data_v D>
PTO__INLINE void TSELS(D &d, const is_tile_data_v auto &mask,
                       const is_tile_data_v auto &a, auto x)
{
    using namespace detail;

    assign(d, make_like<isa::TSELS>(d, Scalars<1>{as_element<D::code>(x)},
                                    predicate(d, mask), under(d, a)));
}

/* To the type and the location of d. */
template <is_tile_data_v D>
PTO__INLINE void TCVT(D &d, const is_tile_data_v auto &a)
{
    using namespace detail;

    assign(d, make_like<isa::TCVT>(d, no_scalars, under(d, a)));
}

/* The older name, from when sums had a place of their own. */
PTO__INLINE void ACCCVT(is_tile_data_v auto &d, const is_tile_data_v auto &sums)
{
    TCVT(d, sums);
}

PTO__INLINE void TMOV(is_tile_data_v auto &d, const is_tile_data_v auto &a)
{
    detail::map<detail::isa::TMOV>(d, detail::no_scalars, a);
}

/* To 8-bit integers, a * scale + zero; and back, (a - zero) * scale. */
template <QuantType Kind = QuantType::INT8, class Scale>
PTO__INLINE void TQUANT(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                        const Scale &scale, long zero = 0)
{
    using namespace detail;

    static_assert(Kind == QuantType::INT8 && !is_tile_data_v<Scale>,
                  "PTO quantizes only to 8-bit integers, by one scale");
    if constexpr (!is_tile_data_v<Scale>) {
        assign(d, make_like<isa::TQUANT>(d, scale_and_zero(scale, zero),
                                         under(d, a)));
    }
}

PTO__INLINE void TDEQUANT(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                          float scale, long zero = 0)
{
    using namespace detail;

    assign(d, make_like<isa::TDEQUANT>(d, scale_and_zero(scale, zero),
                                       under(d, a)));
}

}

#endif
