/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * int sigsetjmp(buffer, saves_mask)
 *
 * With a mask, longjmp() comes back here, so that it can be restored.
 */
#include "assembly.inc"

/* Of a sigjmp_buf: __fl, and the first word of __ss that no signal is in. */
#define CALLER 88
#define CALLERS_S0 104

        .text
        .globl  __sigsetjmp
FUNCTION(sigsetjmp)
__sigsetjmp:
        BSTART COND, setjmp
        setc.eq a1, zero

        C.BSTART.STD
        sdi     ra, [a0, CALLER]
        sdi     s0, [a0, CALLERS_S0]
        mov     a0, ->s0
        call    setjmp

        BSTART DIRECT, __sigsetjmp_tail
        mov     a0, ->a1
        ldi     [s0, CALLER], ->ra
        mov     s0, ->a0
        ldi     [s0, CALLERS_S0], ->s0
        C.BSTOP
END(sigsetjmp)
