/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libm, the floating-point environment, conversions to and from text, and the
 * compiler's own routines
 */
#include <complex.h>
#include <errno.h>
#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __x86_64__
typedef __float128 Quad;
#else
typedef long double Quad;
#endif

static volatile double zero, one = 1, three = 3, result;

static void functions(void)
{
#define BOTH(name) { #name, name, name##f }
    static const struct {
        const char *name;
        double (*wide)(double);
        float (*narrow)(float);
    } table[] = {
        BOTH(acos), BOTH(asinh), BOTH(atan), BOTH(cbrt), BOTH(ceil), BOTH(cos),
        BOTH(cosh), BOTH(erf), BOTH(exp), BOTH(exp2), BOTH(expm1), BOTH(floor),
        BOTH(lgamma), BOTH(log), BOTH(log10), BOTH(log1p), BOTH(log2),
        BOTH(rint), BOTH(round), BOTH(sin), BOTH(sqrt), BOTH(tan), BOTH(tanh),
        BOTH(tgamma),
    };

    for (size_t i = 0; i < sizeof(table) / sizeof(table[0]); i++) {
        printf("%s %.13g %.5g\n", table[i].name, table[i].wide(0.71),
               table[i].narrow(0.71f));
    }
    printf("%a %a %a\n", sqrt(2), fma(1 / three, 3, -1), fmaf(0.1f, 10, -1));
    printf("%.13g %g %ld\n", pow(2.5, 3.7), fmod(-7.5, 2), lround(-2.5));

    errno = 0;
    result = sqrt(-one);
    printf("%d %d\n", !!isnan(result), errno == EDOM);
    result = exp(1000);
    printf("%g %d\n", result, errno == ERANGE);
}

static void show_flags(void)
{
    printf("%d%d%d%d%d\n", !!fetestexcept(FE_INVALID),
           !!fetestexcept(FE_DIVBYZERO), !!fetestexcept(FE_OVERFLOW),
           !!fetestexcept(FE_UNDERFLOW), !!fetestexcept(FE_INEXACT));
    feclearexcept(FE_ALL_EXCEPT);
}

static void environment(void)
{
    static const int modes[] = {
        FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO
    };
    fenv_t saved;

    for (int i = 0; i < 4; i++) {
        static volatile double up, down;
        int mode;

        fesetround(modes[i]);
        up = one / 10;
        down = -one / 10;
        mode = fegetround();
        fesetenv(FE_DFL_ENV);
        printf("%d %a %a\n", mode == modes[i], up, down);
    }
    printf("%d\n", fesetround(-1) != 0);

    feclearexcept(FE_ALL_EXCEPT);
    result = zero / zero;
    show_flags();
    result = one / zero;
    show_flags();
    result = three * 1e308;
    show_flags();
    result = 1e-308 / three;
    show_flags();
    feraiseexcept(FE_INVALID);
    feholdexcept(&saved);
    show_flags();
    result = one / three;
    feupdateenv(&saved);
    show_flags();
}

static void text(void)
{
    long long integer;
    double real;
    char word[8];

    printf("%.30f %.0f %g %e\n", 0.1, 1e40, 5e-324, -12345.678);
    printf("%lld %zu %hhd %#" PRIx64 " %.2Lf\n", -(1LL << 62), sizeof(real),
           (signed char)-3, UINT64_MAX, 2.5L);
    printf("%.17g %a\n", strtod("2.2250738585072011e-308", NULL),
           strtod("9007199254740993.0000001", NULL));
    printf("%d ", sscanf("-9000000000 1e-3 word.", "%lld %lf %7[a-z]",
                         &integer, &real, word));
    printf("%lld %a %s\n", integer, real, word);
}

static void helpers(void)
{
    volatile __int128 big = -((__int128)0x123456789abcdef << 60) / 1000003;
    volatile Quad third = (Quad)one / three;
    volatile _Float16 half = (float)(one / three);
    double complex z = (one + 2 * I) / (three - I) * (one + three * I);

    printf("%lx %ld %a\n", (long)(big / 12345), (long)(big % 99), (double)big);
    printf("%a %d %ld\n", (double)(third - one / three), third < one,
           (long)(third * 3e18 + third));
    printf("%a\n", (double)half);
    printf("%.13g %.13g %.13g\n", creal(z), cimag(cexp(z)), cabs(csqrt(z)));
}

int main(void)
{
    functions();
    environment();
    text();
    helpers();
}
