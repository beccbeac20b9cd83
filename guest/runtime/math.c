/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the processor does in one instruction. newlib takes a root bit by bit,
 * and rounds twice in fma().
 */
#include <math.h>

double __ieee754_sqrt(double x)
{
    return __builtin_elementwise_sqrt(x);
}

float __ieee754_sqrtf(float x)
{
    return __builtin_elementwise_sqrt(x);
}

double fma(double x, double y, double z)
{
    return __builtin_elementwise_fma(x, y, z);
}

float fmaf(float x, float y, float z)
{
    return __builtin_elementwise_fma(x, y, z);
}
