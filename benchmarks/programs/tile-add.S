/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Add the 64x64 FP32 matrix in the file DATA to itself TURNS times. */

        .macro  shape
        C.B.DIMI 64, ->lb0
        C.B.DIMI 64, ->lb1
        .endm

        .text
        .globl  _start
_start: C.BSTART.STD
        la      matrix, ->a1
        li      64 * 4, ->a2
        li      TURNS, ->s0

        .irp    hand, t, u
        BSTART.TLOAD FP32
        shape
        B.IOT   mask=1000, last, ->\hand<16KB>
        B.IOR   [a1, a2]
        .endr

1:      BSTART.VEC TADD, FP32
        shape
        B.IOT   t#1, u#1, mask=1000, last, ->t<16KB>
        C.BSTART COND, 1b
        subi    s0, 1, ->s0
        setc.ne s0, zero

        BSTART.TSTORE FP32
        B.IOT   t#1, mask=1000, last
        B.IOR   [a1, a2]

        C.BSTART.SYS
        li      1, ->a0
        li      64 * 64 * 4, ->a2
        li      64, ->a7                /* write */
        acrc    1
        C.BSTART.STD RET
        li      0, ->a0
        C.BSTOP

        .data
        .balign 64
matrix: .incbin DATA
