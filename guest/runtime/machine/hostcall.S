/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * long pto_host_call(long number, long a0, long a1, long a2, long a3)
 */

        .text
        .globl  pto_host_call
        .type   pto_host_call, @function
pto_host_call:
        .cfi_startproc
        C.BSTART.SYS
        mov     a0, ->a7
        mov     a0, ->x1                /* for syscall-register=x1 */
        mov     a1, ->a0
        mov     a2, ->a1
        mov     a3, ->a2
        mov     a4, ->a3
        acrc    1
        ret
        .cfi_endproc
        .size   pto_host_call, . - pto_host_call
