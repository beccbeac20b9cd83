/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Atomic updates of memory, which came with PTO 0.59.1. Offsets are as for
 * MGATHER, and of repeated ones all count. INC and DEC wrap within 0 to a.
 */
#ifndef COMMON_TILEOP_ATOMIC_HPP
#define COMMON_TILEOP_ATOMIC_HPP

#include "memory.hpp"

namespace pto {

/* d gets the old values. */
#define PTO__FETCHING(name)                                                \
    PTO__DECLARE(name)                                                     \
    PTO__INLINE void name(is_tile_data_v auto &d,                          \
                          const is_global_data_v auto &tensor,             \
                          const is_tile_data_v auto &at,                   \
                          const is_tile_data_v auto &a)                    \
    {                                                                      \
        using namespace detail;                                            \
                                                                           \
        assign(d, make_like<isa::name>(d, base_of(tensor),                 \
                                       offsets(d, tensor, at),             \
                                       under(d, a)));                      \
    }

#define PTO__UPDATE(name, code)                                            \
    PTO__FETCHING(MGATHER_##name)                                          \
    PTO__DECLARE(MSCATTER_##name)                                          \
    PTO__INLINE void MSCATTER_##name(const is_global_data_v auto &tensor,  \
                                     const is_tile_data_v auto &a,         \
                                     const is_tile_data_v auto &at)        \
    {                                                                      \
        using namespace detail;                                            \
                                                                           \
        run<isa::MSCATTER_##name>(Absent{}, a, base_of(tensor),            \
                                  offsets(a, tensor, at), whole(a));       \
    }                                                                      \
    namespace detail::isa {                                                \
    PTO__OPERATION(TSTORE_##name, TSTORE,                                  \
                   "update, canonicalize, cmode" #code);                   \
    }                                                                      \
    PTO__INLINE void TSTORE_##name(const is_global_data_v auto &tensor,    \
                                   const is_tile_data_v auto &a)           \
    {                                                                      \
        detail::deposit<detail::isa::TSTORE_##name, 0>(tensor, a);         \
    }

PTO__FETCHING(MGATHER_EXCH)
PTO__UPDATE(ADD, 0)
PTO__UPDATE(MIN, 1)
PTO__UPDATE(MAX, 2)
PTO__UPDATE(AND, 3)
PTO__UPDATE(OR, 4)
PTO__UPDATE(XOR, 5)
PTO__UPDATE(INC, 6)
PTO__UPDATE(DEC, 7)

PTO__DECLARE(MSCATTER_POPC)

/* Adds 1 to the word of 32 bits at each offset. */
PTO__INLINE void MSCATTER_POPC(const is_global_data_v auto &tensor,
                               const is_tile_data_v auto &at)
{
    using namespace detail;

    run<isa::MSCATTER_POPC>(Absent{}, at, base_of(tensor),
                            offsets(at, tensor, at));
}

PTO__DECLARE(TLEA)

/* Indices of elements with this many bits, as offsets of 64 bits in bytes. */
PTO__INLINE void TLEA(is_tile_data_v auto &d,
                      const is_tile_data_v auto &indices, int bits)
{
    using namespace detail;

    assign(d, make_like<isa::TLEA>(d, Scalars<1>{bits}, under(d, indices)));
}

}

#endif
