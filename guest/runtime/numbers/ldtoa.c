/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The digits for printf(). It widens every double, though a double's are
 * quicker to find, and drops the sign, which a directed rounding would need.
 */
#include <fenv.h>
#include <stdlib.h>

char *__newlib_ldtoa_r(struct _reent *state, long double value, int mode,
                       int digits, int *point, int *sign, char **end);

char *_ldtoa_r(struct _reent *state, long double value, int mode, int digits,
               int *point, int *sign, char **end)
{
    int rounding = fegetround();
    double narrow = value;
    char *text;

    fesetround(FE_TONEAREST);
    text = narrow == value ?
           _dtoa_r(state, narrow, mode, digits, point, sign, end) :
           __newlib_ldtoa_r(state, value, mode, digits, point, sign, end);
    fesetround(rounding);
    return text;
}
