/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads each line of the file "texts" as a number, in every way that there is,
 * and prints the results in every way.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include "report.h"

static char text[20000];
static wchar_t wide[sizeof(text)];

/* Standard C does not say which NaN, nor whether an underflow is an error. */
#define PUT_FLOAT(value)                                                      \
    do {                                                                      \
        if (isnan(value)) {                                                   \
            printf(" %cnan", signbit(value) ? '-' : '+');                     \
        } else {                                                              \
            put(&value, sizeof(value));                                       \
        }                                                                     \
    } while (0)

#define PARSE(function, source, ...)                                          \
    __typeof__(&*source) end;                                                 \
    errno = 0;                                                                \
    __auto_type value = function(source, &end, ##__VA_ARGS__);                \
    int error = errno;                                                        \
    printf("%s %d", #function, (int)(end - source));                          \
    errno = error

#define FLOAT(function, source)                                               \
    {                                                                         \
        PARSE(function, source);                                              \
        if (!(value > -1e-30 && value < 1e-30)) {                             \
            put_error();                                                      \
        }                                                                     \
        PUT_FLOAT(value);                                                     \
        printf(" %d %.60s\n", mode, text);                                    \
    }

#define INTEGER(function, source, base)                                       \
    {                                                                         \
        PARSE(function, source, base);                                        \
        errno = errno == ERANGE ? errno : 0;                                  \
        put_error();                                                          \
        put(&value, sizeof(value));                                           \
        printf(" %d %.60s\n", base, text);                                    \
    }

static void scan_and_print(void)
{
    float single, wide_single = 0;
    double twice;
    long double quad, wide_quad = 0;

    sscanf(text, "%f", &single);
    sscanf(text, "%lf", &twice);
    sscanf(text, "%Lf", &quad);
    /* newlib's wscanf() knows no hexadecimal. */
    if (!strpbrk(text, "Xx")) {
        swscanf(wide, L"%f", &wide_single);
        swscanf(wide, L"%Lf", &wide_quad);
    }
    printf("scanf");
    PUT_FLOAT(single);
    PUT_FLOAT(twice);
    PUT_FLOAT(quad);
    PUT_FLOAT(wide_single);
    PUT_FLOAT(wide_quad);
    printf(" %.60s\n", text);
    printf("printf %g %.17g %.3f %.0e %#.8g\n", single, twice, twice, twice,
           twice);
#ifdef __pto__ /* where the mode has no say */
    fesetround(FE_UPWARD);
#endif
    printf("printf %.3f %.20e\n", twice, twice);
    fesetround(FE_TONEAREST);
    printf("printf %.36Lg %Le\n", quad, quad);
    swprintf(wide, 200, L"%.17g %.36Lg", twice, quad);
    printf("wprintf %ls\n", wide);
    if (isnormal(twice)) {
        printf("printf %a %La\n", twice, quad);
    }
}

int main(void)
{
    FILE *texts = fopen("texts", "r");

    while (fgets(text, sizeof(text), texts)) {
        char *end;

        *strchr(text, '\n') = 0;
        mbstowcs(wide, text, sizeof(text));
        for (int mode = 3; mode >= 0; mode--) {
            fesetround(rounding_modes[mode]);
            FLOAT(strtof, text)
            FLOAT(strtod, text)
            if (mode == 0) {
                FLOAT(strtold, text)
                FLOAT(wcstof, wide)
                FLOAT(wcstod, wide)
                FLOAT(wcstold, wide)
            }
        }
        for (int base = 0; base <= 36; base += base ? 13 : 10) {
            INTEGER(strtol, text, base)
            INTEGER(strtoull, text, base)
            INTEGER(strtoimax, text, base)
            INTEGER(wcstoll, wide, base)
        }
        INTEGER(strtoul, text, 16)
        strtod(text, &end);
        if (end > text && !*end && end - text < 300 && !strpbrk(text, "Nn")) {
            scan_and_print();
        }
    }
}
