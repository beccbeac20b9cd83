/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tiles that the four PEs of a core have in common.
 *
 * A Shared tile of PTO 0.58.3 has its number in the instruction and keeps one
 * shape until reset, so an object cannot stand for one. Each PE has a Local
 * copy instead, which it gets by GMOV. All four must therefore take part.
 */
#ifndef COMMON_TILEOP_SHARED_HPP
#define COMMON_TILEOP_SHARED_HPP

#include "memory.hpp"

namespace pto {

/* The number of this PE in its core. */
inline std::uint32_t get_thread_idx()
{
    long number;

    __asm__("ssrget THREAD_ID, ->%0" : "=r"(number));
    return number;
}

namespace detail {

constexpr int pe_count = 4;

PTO__PLAIN(GMOV)

PTO__INLINE auto from_pe(long pe, const auto &value)
{
    return make_like<isa::GMOV>(value, Scalars<1>{pe}, value);
}

/* Quarter n of the rows is PE n's. */
template <class Local> PTO__INLINE void assemble(Local &d, const auto &own)
{
    constexpr int quarter = (Local::Rows + pe_count - 1) / pe_count;
    auto all = from_pe(0, own);

    for (int pe = 1; pe < pe_count && pe * quarter < d.rows.count; pe++) {
        long top = pe * quarter, left = d.rows.count - top;
        Varying<quarter> rows{left < quarter ? left : quarter};

        insert(all, from_pe(pe, extracted(own, rows, d.columns, top, 0)), top,
               0);
    }
    assign(d, all);
}

}

/* d gets the a of another PE. */
PTO__INLINE void GMOV(is_tile_data_v auto &d, const is_tile_data_v auto &a,
                      long pe)
{
    detail::assign(d, detail::from_pe(pe, detail::under(d, a)));
}

template <class Local> struct SharedTile {
    static constexpr int Rows = Local::Rows, Cols = Local::Cols;
    static constexpr int ValidRow = Local::ValidRow, ValidCol = Local::ValidCol;

    Local copy;

    PTO__INLINE SharedTile() {}

    /* Each PE gives a quarter of the rows. */
    PTO__INLINE explicit SharedTile(const Local &own) : copy(own)
    {
        detail::assemble(copy, detail::whole(own));
    }
};

template <is_tile_data_v Local>
PTO__INLINE SharedTile<Local> TMOV_L2S_PUBLISH(const Local &own)
{
    return SharedTile<Local>(own);
}

PTO__INLINE void TMOV_S2L_BROADCAST(is_tile_data_v auto &d, const auto &shared)
{
    TMOV(d, shared.copy);
}

/* Bit n of the mask is PE n. One PE loads it all, or each of four a quarter. */
template <class Local, int Mask = 15>
PTO__INLINE void TLOAD(SharedTile<Local> &d,
                       const is_global_data_v auto &tensor)
{
    using namespace detail;

    static_assert(Mask == 15 || (Mask < 15 && __builtin_popcount(Mask) == 1),
                  "a Shared tile is loaded by one PE, or by all four");
    if constexpr (Mask == 15) {
        assemble(d.copy, fetch<0>(d.copy, tensor));
    } else {
        constexpr unsigned loader = __builtin_ctz(Mask);

        assign(d.copy, from_pe(loader, get_thread_idx() == loader
            ? fetch<0>(d.copy, tensor)
            : filled<Local::code>(d.copy.rows, d.copy.columns, 0)));
    }
}

}

#endif
