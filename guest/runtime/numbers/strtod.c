/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * strtod() and its kin, around musl's scanner. newlib's round a float twice,
 * and take a long double for x87's.
 */
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include "../runtime.h"
#include "characters.h"

/* As much of musl's FILE as the scanner reads. */
typedef struct Text {
    const Char *rpos, *shend;
    int shlim;
} Text;

#define FILE Text
#define _STDIO_IMPL_H
#define hidden __attribute__((internal_linkage))
/* scan() has passed the spaces, and knows wide ones. */
#undef isspace
#define isspace(c) ((c), 0)
#include "floatscan.c"

/* The scanner found no number. */
static void __shlim(Text *text, off_t limit)
{
    text->rpos = NULL;
}

static int __shgetc(Text *text)
{
    __builtin_unreachable();
}

enum { FLOAT, DOUBLE, LONG_DOUBLE };

/* The value has the precision of the type, but may be out of its range. */
static long double scan(const Char *start, Char **end, int type)
{
    Text text = { after_spaces(start) };
    int sign = *text.rpos == '-' ? -1 : 1, old_error = errno;
    long double value;

    errno = 0;
    value = __floatscan(&text, type, 1);
    if (end) {
        *end = (Char *)(text.rpos ?: start);
    }
    if (errno != ERANGE) {
        errno = old_error;
    } else if (type != LONG_DOUBLE && (!value || isinf(value))) {
        value = value ? LDBL_MAX : LDBL_MIN;
    }
    return text.rpos ? copysignl(value, sign) : 0;
}

/*
 * Casts from a long double always round to nearest. Go back a step if that was
 * the wrong way.
 */
static int step(long double exact, long double rounded)
{
    int mode = fegetround();

    if (isinf(rounded) && !isinf(exact)) {
        errno = ERANGE;
    }
    if (mode == FE_TOWARDZERO) {
        mode = exact < 0 ? FE_UPWARD : FE_DOWNWARD;
    }
    return (mode == FE_UPWARD && rounded < exact) -
           (mode == FE_DOWNWARD && rounded > exact);
}

/*
 * Most numbers are a few digits around a point. Those and the power of ten are
 * exact, so their quotient is the answer, with no need of long doubles.
 */
static bool scan_short(const Char *text, Char **end, int max_digits,
                       double *digits, double *scale)
{
    bool negative, has_point = false;
    long number = 0, power = 1;
    int count = 0;

    text = after_spaces(text);
    negative = *text == '-';
    for (text += negative;; text++) {
        if (*text == '.' && !has_point) {
            has_point = true;
        } else if (*text >= '0' && *text <= '9' && count++ < max_digits) {
            number = 10 * number + (*text - '0');
            power *= has_point ? 10 : 1;
        } else {
            break;
        }
    }
    if (!count || count > max_digits || (*text | 0x20) == 'e' ||
        (*text | 0x20) == 'x') {
        return false;
    }
    if (end) {
        *end = (Char *)text;
    }
    *digits = negative ? -(double)number : number;
    *scale = power;
    return true;
}

REPLACEABLE float NAME(, tof)(const Char *text, Char **end)
{
    double digits, scale;
    long double value;
    int direction;

    if (scan_short(text, end, FLT_DIG + 1, &digits, &scale)) {
        return (float)digits / (float)scale;
    }
    /* In the other modes the scanner may step twice for a float. */
    value = scan(text, end, fegetround() == FE_TONEAREST ? FLOAT : DOUBLE);
    direction = step(value, (float)value);
    return direction ? nextafterf(value, direction * INFINITY) : value;
}

REPLACEABLE double NAME(, tod)(const Char *text, Char **end)
{
    double digits, scale;
    long double value;
    int direction;

    if (scan_short(text, end, DBL_DIG, &digits, &scale)) {
        return digits / scale;
    }
    value = scan(text, end, DOUBLE);
    direction = step(value, (double)value);
    return direction ? nextafter(value, direction * INFINITY) : value;
}

REPLACEABLE long double NAME(, told)(const Char *text, Char **end)
{
    return scan(text, end, LONG_DOUBLE);
}

/* Every locale here has the same decimal point. */
#define DEFINE_VARIANTS(type, to)                                            \
    REPLACEABLE type NAME(, to##_l)(const Char *text, Char **end,            \
                                    locale_t locale)                         \
    {                                                                        \
        return NAME(, to)(text, end);                                        \
    }                                                                        \
                                                                             \
    REPLACEABLE type NAME(_, to##_r)(struct _reent *state, const Char *text, \
                                     Char **end)                             \
    {                                                                        \
        int own_error = errno;                                               \
        type value;                                                          \
                                                                             \
        errno = state->_errno;                                               \
        value = NAME(, to)(text, end);                                       \
        if (state != _REENT) {                                               \
            state->_errno = errno;                                           \
            errno = own_error;                                               \
        }                                                                    \
        return value;                                                        \
    }

DEFINE_VARIANTS(float, tof)
DEFINE_VARIANTS(double, tod)
DEFINE_VARIANTS(long double, told)
