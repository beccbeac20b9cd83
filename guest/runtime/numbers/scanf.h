/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Read before newlib's scanf() and wscanf(). They would round a float twice
 * and lose the sign of a zero, and wscanf() would give 0 for a long double.
 * "flags" is their record of the format, and "qres" their long double result.
 */
#include <stdlib.h>
#include <wchar.h>

#define SIGNED(text, value) \
    __builtin_elementwise_copysign(value, (__typeof__(value))-(*text == '-'))

#define _strtold_r(state, text, end) SIGNED(text, strtold(text, end))
#define _strtod_r(state, text, end) \
    SIGNED(text, flags & LONG ? strtod(text, end) : strtof(text, end))
#define _wcstod_r(state, text, end) \
    (flags & LONGDBL ? qres = SIGNED(text, wcstold(text, end)) : \
     SIGNED(text, flags & LONG ? wcstod(text, end) : wcstof(text, end)))
