/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * long __syscall_cp_asm(cancelled, number, six arguments)
 *
 * To cancel a thread whose TPC is from __cp_begin to before __cp_end, a signal
 * handler moves just TPC to __cp_cancel. That commits any block that is open,
 * so each block there must fall through, or go to __cp_cancel itself.
 */
#include "assembly.inc"

        .text
        .globl  __cp_begin, __cp_end, __cp_cancel
        .hidden __syscall_cp_asm, __cp_begin, __cp_end, __cp_cancel
FUNCTION(__syscall_cp_asm)
__cp_begin:
        C.BSTART COND, __cp_cancel
        lwi     [a0, 0], ->t
        setc.ne t#1, zero

        C.BSTART.SYS
        mov     a1, ->t
        mov     a2, ->a0
        mov     a3, ->a1
        mov     a4, ->a2
        mov     a5, ->a3
        mov     a6, ->a4
        mov     a7, ->a5
        mov     t#1, ->a7
        acrc    1
__cp_end:
        ret

__cp_cancel:
        BSTART DIRECT, __cancel
        C.BSTOP
END(__syscall_cp_asm)
