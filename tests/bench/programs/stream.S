/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Add 1 to each word of MIB mebibytes, PASSES times, and check the last. */

        .equ    DATA, 1 << 30                /* above the devices */
        .equ    END, DATA + (MIB << 20)
        .equ    TILE_BYTES, 64 * 64 * 4

        .macro  shape
        C.B.DIMI 64, ->lb0
        C.B.DIMI 64, ->lb1
        .endm

        .macro  load hand
        BSTART.TLOAD S32
        shape
        B.IOT   mask=1000, last, ->\hand<16KB>
        B.IOR   [a1, a2]
        .endm

        .text
        .globl  _start
_start: C.BSTART.STD
        la      ones, ->a1
        li      64 * 4, ->a2
        li      END, ->a3
        li      PASSES, ->s0
        load    u

pass:   C.BSTART.STD
        li      DATA, ->a1
1:      load    t
        BSTART.VEC TADD, S32
        shape
        B.IOT   t#1, u#1.reuse, mask=1000, last, ->t<16KB>
        BSTART.TSTORE S32
        B.IOT   t#1, mask=1000, last
        B.IOR   [a1, a2]
        C.BSTART COND, 1b
        li      TILE_BYTES, ->t
        add     a1, t#1, ->a1
        setc.ne a1, a3
        C.BSTART COND, pass
        subi    s0, 1, ->s0
        setc.ne s0, zero

        C.BSTART.STD RET
        lwi     [a3, -4], ->t
        cmp.nei t#1, PASSES, ->a0
        C.BSTOP

        .data
        .balign 64
ones:   .fill   TILE_BYTES / 4, 4, 1
