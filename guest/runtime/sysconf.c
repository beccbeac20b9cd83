/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a program can ask about the machine
 */
#include <time.h>
#include <unistd.h>
#include "runtime.h"

REPLACEABLE long sysconf(int name)
{
    switch (name) {
    case _SC_NPROCESSORS_CONF:
    case _SC_NPROCESSORS_ONLN:
        return pto_pe_count();
    case _SC_PAGESIZE:
        return 4096;
    case _SC_CLK_TCK:
        return CLOCKS_PER_SEC;
    default:
        return __pto_fail(EINVAL);
    }
}

REPLACEABLE long pathconf(const char *path, int name)
{
    return name == _PC_PATH_MAX ? PTO_HOST_PATH_MAX : __pto_fail(EINVAL);
}
