/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What clang's addition of long doubles asks about the environment
 */
#include <fenv.h>

/* It numbers the modes from 0, in the same order. */
int __fe_getround(void)
{
    return fegetround() / FE_DOWNWARD;
}

int __fe_raise_inexact(void)
{
    return feraiseexcept(FE_INEXACT);
}
