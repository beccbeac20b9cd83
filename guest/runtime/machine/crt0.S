/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where every PE starts
 */
#include "../layout.h"

        .section .init, "ax"
        .globl  _start
        .type   _start, @function
_start:
        .cfi_startproc
        .cfi_undefined ra
        C.BSTART COND, 1f
        setc.ne sp, zero

        /* Only -kernel gives a stack. */
        C.BSTART.SYS
        ssrget  CORE_ID, ->t
        slli    t#1, 2, ->t
        ssrget  THREAD_ID, ->t
        add     t#1, t#2, ->t
        addi    t#1, 1, ->t
        li      STACK_SIZE, ->t
        mul     t#1, t#2, ->t
        lla     _end, ->a0
        add     t#1, a0, ->sp

1:      C.BSTART.STD
        li      DEVICE_TREE, ->a0
        call    __pto_start
        C.BSTOP
        .cfi_endproc
        .size   _start, . - _start
