/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The C++ type of each kind of element.
 */
#ifndef COMMON_TILEOP_ELEMENTS_HPP
#define COMMON_TILEOP_ELEMENTS_HPP

#include <pto/tile-description.h>
#include <cstdint>
#include <type_traits>

namespace pto {
namespace detail {

/* A byte that converts to and from float. */
template <int Code> struct SmallFloat {
    std::uint8_t bits;

    SmallFloat() = default;
    SmallFloat(double value) : bits(PTO__AS_ELEMENT(Code, value)) {}
    operator float() const;
};

/* Two elements of four bits, the first in the low half. */
template <int Code> struct Pair {
    std::uint8_t bits;
};

template <class T> constexpr int code_of = [] {
    static_assert(std::is_integral_v<T> && sizeof(T) <= 8,
                  "no tile has elements of this type");
    return (std::is_signed_v<T> ? PTO_S8 : PTO_U8) - __builtin_ctz(sizeof(T));
}();
template <> inline constexpr int code_of<double> = PTO_FP64;
template <> inline constexpr int code_of<float> = PTO_FP32;
template <> inline constexpr int code_of<_Float16> = PTO_FP16;
template <> inline constexpr int code_of<__bf16> = PTO_BF16;
template <int Code> constexpr int code_of<SmallFloat<Code>> = Code;
template <int Code> constexpr int code_of<Pair<Code>> = Code;

constexpr bool is_integer(int code)
{
    return code >= PTO_S64;
}

/* The ISA's columns in one of C++. */
constexpr int packing(int code)
{
    return pto__bits_of(code) == 4 ? 2 : 1;
}

template <int Code, class Number> long as_element(Number value)
{
    if constexpr (std::is_arithmetic_v<Number> && sizeof(Number) != 2) {
        return PTO__AS_ELEMENT(Code, value);
    } else {
        return PTO__AS_ELEMENT(Code, static_cast<float>(value));
    }
}

}

template <class T> struct type_traits {
    static constexpr int TypeCode = detail::code_of<std::remove_cv_t<T>>;
    static constexpr int bits = pto__bits_of(TypeCode);
};

using half = _Float16;

}

using __fp32 = float;
using __half = _Float16;
using __hif8 = pto::detail::SmallFloat<PTO_HIF8>;
using __fp8_e4m3 = pto::detail::SmallFloat<PTO_E4M3>;
using __fp8_e5m2 = pto::detail::SmallFloat<PTO_E5M2>;
using __fp8_e8m0 = pto::detail::SmallFloat<PTO_E8M0>;
using __fp4_e2m1x2 = pto::detail::Pair<PTO_E2M1X2>;
using __fp4_e1m2x2 = pto::detail::Pair<PTO_E1M2X2>;
using __fp4_hif4x2 = pto::detail::Pair<PTO_HIF4X2>;
using __int4x2 = pto::detail::Pair<PTO_S4X2>;
using __uint4x2 = pto::detail::Pair<PTO_U4X2>;

#endif
