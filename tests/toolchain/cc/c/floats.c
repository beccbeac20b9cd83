/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each expression, in both precisions, on all pairs of awkward values. */
#include "check.h"

#define IN(low, high, value) (a > low && a < high ? (uint64_t)(value) : 0)

#define CASES(X, T, f)                                                       \
    X(T, add, bits(a + b)) X(T, subtract, bits(a - b))                       \
    X(T, multiply, bits(a * b)) X(T, divide, bits(a / b))                    \
    X(T, root, bits(__builtin_sqrt##f(a))) X(T, negate, bits(-a))            \
    X(T, absolute, bits(__builtin_fabs##f(a)))                               \
    X(T, sign, bits(__builtin_copysign##f(a, b)))                            \
    X(T, other_sign, bits(__builtin_copysign##f(a, -b)))                     \
    X(T, fused, bits(__builtin_fma##f(a, b, 3)))                             \
    X(T, fused_less, bits(__builtin_fma##f(a, b, -a)))                       \
    X(T, fused_from, bits(__builtin_fma##f(-a, b, b)))                       \
    X(T, fused_neither, bits(__builtin_fma##f(-a, b, -b)))                   \
    X(T, least, bits(__builtin_fmin##f(a, b) + 0))                           \
    X(T, most, bits(__builtin_fmax##f(a, b) + 0))                            \
    X(T, order, (a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 |    \
                (a > b) << 4 | __builtin_isunordered(a, b) << 5)             \
    X(T, classes, __builtin_fpclassify(1, 2, 3, 4, 5, a))                    \
    X(T, infinite, !!__builtin_isinf(a) + 2 * !!__builtin_isnormal(b))       \
    X(T, finite, !!__builtin_isfinite(a) + 2 * !!__builtin_signbit(b))       \
    X(T, plus_infinity, a == __builtin_inf##f())                             \
    X(T, floor, bits(__builtin_floor##f(a)))                                 \
    X(T, ceiling, bits(__builtin_ceil##f(a)))                                \
    X(T, round, bits(__builtin_round##f(a)))                                 \
    X(T, nearest, bits(__builtin_rint##f(a)))                                \
    X(T, nearest_long, IN(-9e18, 9e18, __builtin_lrint##f(a)))               \
    X(T, to_int, IN(-2e9, 2e9, (int)a)) X(T, to_long, IN(-9e18, 9e18, (long)a)) \
    X(T, to_unsigned, IN(-1, 4e9, (int)(unsigned)a))                         \
    X(T, to_unsigned_long, IN(-1, 18e18, (unsigned long)a))                  \
    X(T, from_words, bits((T)(int)bits(a) + (T)(unsigned)bits(b)))           \
    X(T, from_longs, bits((T)(long)bits(a) + (T)(bits(b) * 3)))              \
    X(T, narrow, (int64_t)(int32_t)(union { float x; int32_t n; })           \
                 { a == a ? (float)a * 2 : 0 }.n)

static inline uint64_t bits(double value)
{
    /* Hosts differ in the NaN that they make. */
    return value != value ? 1 : (union { double x; uint64_t n; }){ value }.n;
}

#define DEFINE(T, name, expression)                                \
    static NOINLINE uint64_t T##_##name(double left, double right) \
    {                                                              \
        T a = left, b = right;                                     \
        return expression;                                         \
    }
CASES(DEFINE, double, )
CASES(DEFINE, float, f)

#define LIST(T, name, expression) { #T " " #name, T##_##name },
static const struct {
    const char *name;
    uint64_t (*function)(double, double);
} cases[] = { CASES(LIST, double, ) CASES(LIST, float, f) };

static const double values[] = {
    0, -0.0, 1, -1.5, 2.5, 0.1, -0.5, 3e9, 1e19, -4503599627370495.5, 8388609,
    4503599627370497, 1e-40, -1e-310, 1e308, __builtin_inf(), -__builtin_inf(),
    __builtin_nan(""),
};

int main(void)
{
    for (size_t n = 0; n < COUNT(cases); n++) {
        uint64_t hash = 0;

        for (size_t i = 0; i < COUNT(values); i++) {
            for (size_t j = 0; j < COUNT(values); j++) {
                hash = mix(hash, cases[n].function(values[i], values[j]));
            }
        }
        show(cases[n].name, hash);
    }
    return 0;
}
