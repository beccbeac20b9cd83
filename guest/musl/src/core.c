/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A thread's place in a core
 */
#include <pto/sys.h>
#include "syscall.h"

__thread unsigned __pto_core_id;

unsigned pto_cores(void)
{
    return __syscall(SYS_pto_cores);
}

int pto_join(unsigned core, unsigned pe)
{
    long result = __syscall(SYS_pto_join, core, pe);

    if (!result) {
        __pto_core_id = core;
    }
    return __syscall_ret(result);
}

void pto_leave(void)
{
    __syscall(SYS_pto_leave);
    __pto_core_id = 0;
}
