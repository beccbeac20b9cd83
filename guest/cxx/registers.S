/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How libunwind saves and restores registers
 *
 * Call-frame information numbers them as RISC-V's, and a context has a slot
 * for each number, with the TPC in the first. Both ends of an unwinding are
 * calls, so only what a call keeps matters, and a landing pad's a0 and a1.
 */
#include "../runtime/layout.h"

#define SLOT(number) (8 * (number))

        .macro  each_kept_register transfer
        \transfer ra, 1
        \transfer s0, 8
        \transfer s1, 9
        .irp    n, 2, 3, 4, 5, 6, 7, 8
        \transfer s\n, 16 + \n
        .endr
        .endm

        .macro  save register, number
        SCOPED(sdi) \register, [a0, SLOT(\number)]
        .endm

        .macro  restore register, number
        SCOPED(ldi) [a0, SLOT(\number)], ->\register
        .endm

        .text
        .globl  __unw_getcontext, unw_getcontext
        .type   __unw_getcontext, @function
__unw_getcontext:
unw_getcontext:
        .cfi_startproc
        C.BSTART.STD
        each_kept_register save
        save    sp, 2
        save    ra, 0
        li      0, ->a0
        ret
        .cfi_endproc
        .size   __unw_getcontext, . - __unw_getcontext

#define JUMP_TO _ZN9libunwind15Registers_riscv6jumptoEv

        .globl  JUMP_TO
        .type   JUMP_TO, @function
JUMP_TO:
        .cfi_startproc
        .cfi_undefined ra
        C.BSTART.STD IND
        restore t, 0
        setc.tgt t#1
        each_kept_register restore
        restore a1, 11
        /* Once sp moves, an interrupt handler may overwrite the context. */
        restore t, 2
        restore a0, 10
        mov     t#1, ->sp
        C.BSTOP
        .cfi_endproc
        .size   JUMP_TO, . - JUMP_TO
