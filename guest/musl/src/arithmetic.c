/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The functions that are one instruction. A program may replace any of them.
 */
#include <math.h>

weak double sqrt(double x)
{
    return __builtin_sqrt(x);
}

weak float sqrtf(float x)
{
    return __builtin_sqrtf(x);
}

weak double fma(double x, double y, double z)
{
    return __builtin_fma(x, y, z);
}

weak float fmaf(float x, float y, float z)
{
    return __builtin_fmaf(x, y, z);
}
