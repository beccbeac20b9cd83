/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host calls that the workloads make, on QEMU's RISC-V virt board
 */
#include "../../../guest/runtime/runtime.h"

#define UART ((volatile char *)0x10000000)
#define FINISHER ((volatile uint32_t *)0x100000)
#define FINISHER_EXIT 0x3333
#define LINUX_ENOSYS 38

long pto_host_call(long number, long a0, long a1, long a2, long a3)
{
    switch (number) {
    case PTO_HOST_WRITE:
        for (long i = 0; i < a2; i++) {
            *UART = ((const char *)a1)[i];
        }
        return a2;
    case PTO_HOST_EXIT_GROUP:
        *FINISHER = a0 << 16 | FINISHER_EXIT;
        return 0;
    default:
        return -LINUX_ENOSYS;
    }
}
