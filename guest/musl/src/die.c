/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>
#include <stdlib.h>
#include "../../runtime/runtime.h"

_Noreturn void __pto_die(const char *line)
{
    fputs(line, stderr);
    abort();
}
