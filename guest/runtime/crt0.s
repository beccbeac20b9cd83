# SPDX-License-Identifier: GPL-2.0-or-later
# Start-up code: each PE calls main, with a0 and a1 as the board set them,
# and exits with its result.

        .equ    SYS_EXIT, 93
        .equ    STACK_SIZE, 64 << 10

        .section .init, "ax"
        .globl  _start
        .type   _start, @function
_start:
        .cfi_startproc
        .cfi_undefined ra
        C.BSTART.STD
        la      .Lstack_top, ->t        # -bios gives no stack
        csel    sp, sp, t#1, ->sp
        call    main
        C.BSTART.SYS
        li      SYS_EXIT, ->a7
        mov     a7, ->x1                # for syscall-register=x1
        acrc    1
        C.BSTOP
        .cfi_endproc
        .size   _start, . - _start

        .bss
        .balign 16
        .skip   STACK_SIZE
.Lstack_top:
