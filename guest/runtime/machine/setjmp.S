/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Non-local jumps
 */
#include "../layout.h"

        .macro  each_kept_register transfer
        .set    .Loffset, 0
        .irp    register, ra, sp, s0, s1, s2, s3, s4, s5, s6, s7, s8
        \transfer \register
        .set    .Loffset, .Loffset + 8
        .endr
        .endm

        .macro  save register
        SCOPED(sdi) \register, [a0, .Loffset]
        .endm

        .macro  restore register
        SCOPED(ldi) [a0, .Loffset], ->\register
        .endm

        .text
        .globl  setjmp, _setjmp
        .type   setjmp, @function
setjmp:
_setjmp:
        .cfi_startproc
        C.BSTART.STD
        each_kept_register save
        li      0, ->a0
        ret
        .cfi_endproc
        .size   setjmp, . - setjmp

        .globl  longjmp, _longjmp
        .type   longjmp, @function
longjmp:
_longjmp:
        .cfi_startproc
        C.BSTART.STD
        each_kept_register restore
        cmp.eqi a1, 0, ->t
        add     a1, t#1, ->a0
        ret
        .cfi_endproc
        .size   longjmp, . - longjmp
