/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a process starts
 */
#include "assembly.inc"

        .text
FUNCTION(_start)
        .cfi_undefined ra
        C.BSTART.STD
        lla     main, ->a0
        ldi     [sp, 0], ->a1
        addi    sp, 8, ->a2
        call    __libc_start_main
        C.BSTOP
END(_start)

/* The usual sign of a program for Linux, and the oldest kernel that it suits */
        .section .note.ABI-tag, "a", @note
        .balign 4
        .word   4, 16, 1
        .asciz  "GNU"
        .word   0, 6, 12, 0
