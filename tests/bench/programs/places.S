/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * TURNS times, load a tile from `data` and store its four rows at TO, STRIDE
 * bytes apart. Then check the last row. The code lies after `before`.
 */

        .text
        .balign 4096
before: .skip   4096

        .globl  _start
_start: C.BSTART.STD
        la      data, ->s1
#ifdef TO
        li      TO, ->s2
#else
        la      before, ->s2
#endif
        li      32, ->s3
        li      STRIDE, ->s4
        li      TURNS, ->s0

1:      BSTART.TLOAD S32
        C.B.DIMI 8, ->lb0
        C.B.DIMI 4, ->lb1
        B.IOT   mask=1000, last, ->t<128B>
        B.IOR   [s1, s3]
        BSTART.TSTORE S32
        B.IOT   t#1, mask=1000, last
        B.IOR   [s2, s4]
        C.BSTART COND, 1b
        subi    s0, 1, ->s0
        setc.ne s0, zero

        C.BSTART.STD RET
        li      3 * STRIDE, ->t
        lw      [s2, t#1], ->t
        cmp.nei t#1, 5, ->a0
        C.BSTOP

        .balign 4096
        .skip   3 * STRIDE

        .data
        .balign 4096
data:   .fill   32, 4, 5
