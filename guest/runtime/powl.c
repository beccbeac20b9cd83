/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * newlib's powl() takes some large odd powers for even ones
 */
#include <math.h>

long double __newlib_powl(long double x, long double y);

long double powl(long double x, long double y)
{
    long double result = __newlib_powl(x, y);

    return fabsl(fmodl(y, 2)) == 1 ? copysignl(result, x) : result;
}
