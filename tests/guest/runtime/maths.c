/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Prints what <math.h> gives for awkward and random arguments, a line for each
 * call: name, errno, kind of result, three results, three arguments, and the
 * rounding mode.
 */
#define _GNU_SOURCE
#include <complex.h>
#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include "report.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define RANDOM_CASES 120

static const double awkward[] = {
    0, 0.25, 0.5, 0x1.fffffffffffffp-2, 0x1.fffffep-2, 1, 1.5, 2, 2.5, 3, 10,
    0x1.fffffep22, 0x1.000002p23, 0x1p31, 0x1.fffffffep30, 0x1.0000000080p32,
    0x1.fffffffffffffp51, 0x1.0000000000001p52, 1e17, 0x1.fffffffffffffp62,
    1e22, 88.8, 171.7, 710, 746, 11357, FLT_MAX, FLT_MIN, 0x1p-149, DBL_MAX,
    DBL_MIN, 0x1p-1074, INFINITY, NAN,
};

/* Random bits for all the precision of a long double, made without rounding. */
static long double random_value(void)
{
    static const int spreads[] = { 2, 4, 8, 24, 66, 130 };
    int spread = spreads[random64() % COUNT(spreads)];
    union { uint64_t words[2]; long double value; } made;

    made.words[0] = random64();
    made.words[1] = random64() & 0x8000ffffffffffff;
    made.words[1] |= (16383 + random64() % (2 * spread) - spread) << 48;
    return made.value;
}

#define SIGNED (2 * COUNT(awkward))
#define CASES (2 * SIGNED + RANDOM_CASES)

/* The first argument goes through the awkward ones twice. */
static long double argument(unsigned turn, int position)
{
    unsigned index = position ? random64() % SIGNED : turn % SIGNED;

    if (turn >= 2 * SIGNED || (position && turn >= SIGNED)) {
        return random_value();
    }
    return index & 1 ? -awkward[index / 2] : awkward[index / 2];
}

#define RESULT(value) \
    report(&(value), sizeof(value), _Generic(value, int: 'i', long: 'i',      \
           long long: 'i', float: 'f', double: 'f', long double: 'f',         \
           default: 'c'))

/* Calls take these, and may leave a further result in "part" or "number". */
#define DEFINE_TYPE(T, s)                                                     \
    static T x##s, y##s, z##s, part##s;                                       \
                                                                              \
    static void choose##s(unsigned turn)                                      \
    {                                                                         \
        x##s = argument(turn, 0);                                             \
        y##s = argument(turn, 1);                                             \
        z##s = argument(turn, 2);                                             \
        part##s = 0;                                                          \
    }                                                                         \
                                                                              \
    static void show##s(void)                                                 \
    {                                                                         \
        put(&part##s, sizeof(T));                                             \
        put(&x##s, sizeof(T));                                                \
        put(&y##s, sizeof(T));                                                \
        put(&z##s, sizeof(T));                                                \
    }

static int n, number;
static const char *name;

DEFINE_TYPE(float, f)
DEFINE_TYPE(double, )
DEFINE_TYPE(long double, l)

static void report(const void *result, size_t size, char kind)
{
    fputs(name, stdout);
    put_error();
    putchar(' ');
    putchar(kind);
    put(result, size);
    put(&number, sizeof(number));
}

static void try(int modes, void (*choose)(unsigned), int (*call)(void),
                void (*show)(void))
{
    for (int mode = 0; mode < modes; mode++) {
        for (unsigned turn = 0; turn < CASES; turn++) {
            fesetround(FE_TONEAREST);
            choose(turn);
            n = random64() % 600 - 300;
            number = errno = 0;
            fesetround(rounding_modes[mode]);
            if (call()) {
                show();
                putchar(' ');
                putchar('0' + mode);
                putchar('\n');
            }
        }
    }
}

#define DEFINE_CALL(f, s, wanted, ...)                                        \
    static int call_##f##_##s(void)                                           \
    {                                                                         \
        __auto_type X = x##s;                                                 \
        __typeof__(X) Y = y##s, Z = z##s, *PART = &part##s;                   \
                                                                              \
        if (!(wanted)) {                                                      \
            return 0;                                                         \
        }                                                                     \
        __auto_type result = f##s(__VA_ARGS__);                               \
        name = #f #s;                                                         \
        RESULT(result);                                                       \
        return 1;                                                             \
    }

#define DEFINE_CALLS(fn, modes, ...) \
    DEFINE_CALL(fn, f, __VA_ARGS__) DEFINE_CALL(fn, , __VA_ARGS__) \
    DEFINE_CALL(fn, l, __VA_ARGS__)

#define TRY_CALLS(fn, modes, ...)                                             \
    try(modes, choosef, call_##fn##_f, showf);                                \
    try(modes, choose, call_##fn##_, show);                                   \
    try(modes, choosel, call_##fn##_l, showl);

static int modest(double value)
{
    return fabs(value) > 0.2 && fabs(value) < 8;
}

#define FITS (X > -0x1p63 && X < 0x1p63)
#define USUAL (modest(X) && modest(Y))
#define COMPLEX __builtin_complex(X, Y)

#define FUNCTIONS(F)                                                          \
    F(rint, 4, 1, X) F(nearbyint, 4, 1, X) F(round, 4, 1, X)                  \
    F(ceil, 4, 1, X) F(floor, 4, 1, X) F(trunc, 4, 1, X)                      \
    F(lrint, 4, FITS, X) F(llrint, 4, FITS, X) F(lround, 4, FITS, X)          \
    F(llround, 4, FITS, X) F(sqrt, 4, 1, X) F(fma, 1, 1, X, Y, Z)             \
    F(fmod, 1, 1, X, Y) F(remainder, 1, 1, X, Y) F(remquo, 1, 1, X, Y, &number)    \
    F(frexp, 1, isfinite(X), X, &number) F(modf, 1, 1, X, PART) F(logb, 1, 1, X)     \
    F(ilogb, 1, X && !isnan(X), X) F(ldexp, 1, 1, X, n) F(scalbn, 1, 1, X, n) \
    F(scalbln, 1, 1, X, (long)n * n * n * n * n) F(fabs, 1, 1, X)                \
    F(copysign, 1, 1, X, Y) F(fdim, 1, 1, X, Y) F(fmax, 1, X || Y, X, Y)      \
    F(fmin, 1, X || Y, X, Y) F(nextafter, 1, 1, X, Y)                         \
    F(nexttoward, 1, 1, X, Y)                                                 \
    F(exp, 1, 1, X) F(exp2, 1, 1, X) F(expm1, 1, 1, X) F(log, 1, 1, X)        \
    F(log2, 1, 1, X) F(log10, 1, 1, X) F(log1p, 1, 1, X) F(pow, 1, 1, X, Y)   \
    F(cbrt, 1, 1, X) F(hypot, 1, 1, X, Y) F(sin, 1, 1, X) F(cos, 1, 1, X)     \
    F(tan, 1, 1, X) F(asin, 1, 1, X) F(acos, 1, 1, X) F(atan, 1, 1, X)        \
    F(atan2, 1, 1, X, Y) F(sinh, 1, 1, X) F(cosh, 1, 1, X) F(tanh, 1, 1, X)   \
    F(asinh, 1, 1, X) F(acosh, 1, 1, X) F(atanh, 1, 1, X) F(erf, 1, 1, X)     \
    F(erfc, 1, 1, X) F(tgamma, 1, 1, X) F(lgamma, 1, !(X < -2), X)            \
    F(cabs, 1, 1, COMPLEX) F(carg, 1, 1, COMPLEX) F(cproj, 1, 1, COMPLEX)     \
    F(csqrt, 1, USUAL, COMPLEX) F(cexp, 1, USUAL, COMPLEX)                    \
    F(clog, 1, USUAL, COMPLEX) F(csin, 1, USUAL, COMPLEX)                     \
    F(ccos, 1, USUAL, COMPLEX) F(ctan, 1, USUAL, COMPLEX)                     \
    F(csinh, 1, USUAL, COMPLEX) F(ccosh, 1, USUAL, COMPLEX)                   \
    F(ctanh, 1, USUAL, COMPLEX) F(casin, 1, USUAL, COMPLEX)                   \
    F(cacos, 1, USUAL, COMPLEX) F(catan, 1, USUAL, COMPLEX)                   \
    F(casinh, 1, USUAL, COMPLEX) F(cacosh, 1, USUAL, COMPLEX)                 \
    F(catanh, 1, USUAL, COMPLEX) F(cpow, 1, USUAL, COMPLEX, Y)

FUNCTIONS(DEFINE_CALLS)

int main(void)
{
    FUNCTIONS(TRY_CALLS)
}
