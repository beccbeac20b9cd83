/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tiles that the four PEs of a core have in common.
 *
 * A Shared tile of the ISA has its number in the instruction and keeps one
 * shape until reset, so an object can stand for one only if its type has the
 * number. Otherwise each PE has a Local copy, which it gets by GMOV. Either
 * way, all four must take part.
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
PTO__PLAIN(TMOV_S2L_BROADCAST)

namespace isa {
PTO__OPERATION(Load0, TLOAD, "whole, mask=1000");
PTO__OPERATION(Load1, TLOAD, "whole, mask=0100");
PTO__OPERATION(Load2, TLOAD, "whole, mask=0010");
PTO__OPERATION(Load3, TLOAD, "whole, mask=0001");
}

template <int Mask>
using LoadBy = std::conditional_t<
    Mask == 15, isa::TLOAD,
    std::conditional_t<
        (Mask < 4), std::conditional_t<Mask == 1, isa::Load0, isa::Load1>,
        std::conditional_t<Mask == 4, isa::Load2, isa::Load3>>>;

template <int Mask> constexpr void check_loaders()
{
    static_assert(Mask == 15 || (Mask < 15 && __builtin_popcount(Mask) == 1),
                  "a Shared tile is loaded by one PE, or by all four");
}

template <class T> concept is_numbered = requires { T::number; };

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

/* The core's tile with this number. Any such object names it. */
template <class Local, int Number = DYNAMIC> struct SharedTile {
    using Height = Local::Height;
    using Width = Local::Width;

    static_assert(Number >= 0 && Number < 256 && !Local::varies,
                  "a Shared tile with a number from 0 to 255 has a constant "
                  "valid region");

    static constexpr int Rows = Local::Rows, Cols = Local::Cols;
    static constexpr int ValidRow = Local::ValidRow, ValidCol = Local::ValidCol;
    static constexpr int number = Number, code = Local::code;
    static constexpr bool varies = false, is_empty = Local::is_empty;
    static constexpr unsigned long description =
        detail::Value<code, Height, Width>::description |
        PTO__FIELD(SHARED, Number + 1);
    static constexpr Height rows{};
    static constexpr Width columns{};

    /* An operand of asm statements, which holds nothing. */
    long image = 0;

    static constexpr bool has_elements()
    {
        return !is_empty;
    }
};

template <class Local> struct SharedTile<Local, DYNAMIC> {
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

template <class S>
PTO__INLINE void TMOV_S2L_BROADCAST(is_tile_data_v auto &d, const S &shared)
{
    using namespace detail;
    using Move = std::conditional_t<since_0_59_1, isa::TMOV,
                                    isa::TMOV_S2L_BROADCAST>;

    if constexpr (is_numbered<S>) {
        assign(d, under(d, make_like<Move>(shared, no_scalars, shared)));
    } else {
        TMOV(d, shared.copy);
    }
}

/* Bit n of the mask is PE n. One PE loads it all, or each of four a quarter. */
template <class Local, int Mask = 15>
PTO__INLINE void TLOAD(SharedTile<Local> &d,
                       const is_global_data_v auto &tensor)
{
    using namespace detail;

    check_loaders<Mask>();
    if constexpr (Mask == 15) {
        assemble(d.copy, fetch<0>(d.copy, tensor));
    } else {
        constexpr unsigned loader = __builtin_ctz(Mask);

        assign(d.copy, from_pe(loader, get_thread_idx() == loader
            ? fetch<0>(d.copy, tensor)
            : filled<Local::code>(d.copy.rows, d.copy.columns, 0)));
    }
}

/* One PE can load such a tile only since PTO 0.59.1. */
template <class Local, int Mask = 15, int Number, is_global_data_v Tensor>
    requires(Number >= 0)
PTO__INLINE void TLOAD(SharedTile<Local, Number> &d, const Tensor &tensor)
{
    using namespace detail;

    check_loaders<Mask>();
    static_assert(Tensor::ColStride == 1,
                  "a Shared tile with a number is loaded from rows");
    run<LoadBy<Mask>>(
        d, d, Scalars<2>{reinterpret_cast<long>(tensor.data()),
                         tensor.row_stride() * element_bytes<Local, Tensor>()});
}

}

#endif
