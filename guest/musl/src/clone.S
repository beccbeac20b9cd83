/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * int __clone(function, stack, flags, argument, parent_tid, tls, child_tid)
 */
#include "assembly.inc"

        .text
        .hidden __clone
FUNCTION(__clone)
        /* The child has the parent's registers. */
        C.BSTART.SYS
        mov     a0, ->x0
        mov     a3, ->x1
        mov     a2, ->a0
        andi    a1, -16, ->a1
        mov     a4, ->a2
        mov     a5, ->a3
        mov     a6, ->a4
        SYSTEM_CALL(clone)
        C.BSTART COND, __thread_start
        setc.eq a0, zero
        ret
END(__clone)

        .hidden __thread_start
FUNCTION(__thread_start)
        .cfi_undefined ra
        BSTART ICALL, ra=1f
        setc.tgt x0
        mov     x1, ->a0
1:      C.BSTART.SYS
        SYSTEM_CALL(exit)
        C.BSTOP
END(__thread_start)
