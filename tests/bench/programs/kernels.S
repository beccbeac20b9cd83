/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Apply OPERATION, TURNS times, to the tiles of ROWS x COLUMNS elements of type
 * FROM in the file DATA. Print the result: TO_ROWS x TO_COLUMNS of type TO.
 */

#include "print.inc"

        .equ    BYTES, ROWS * COLUMNS * FROM_SIZE

        .macro  shape rows=ROWS, columns=COLUMNS
        C.B.DIMI \columns, ->lb0
        C.B.DIMI \rows, ->lb1
        C.B.DIMI \columns, ->lb2
        .endm

        .text
        .globl  _start
_start: C.BSTART.STD
        la      data, ->a1
        li      COLUMNS * FROM_SIZE, ->a2
        li      TURNS, ->s0

        .rept   2
        BSTART.TLOAD FROM
        shape
        B.IOT   mask=1000, last, ->u<BYTES>
        B.IOR   [a1, a2]
        C.BSTART.STD
        li      BYTES, ->t
        add     a1, t#1, ->a1
        .endr

1:      BSTART.OPERATION FROM
        .ifc    OPERATION, TCVT
        B.DATR  NORM, TO
        .endif
        .ifc    OPERATION, TTRANS
        shape   TO_ROWS, TO_COLUMNS
        .else
        shape
        .endif
#if SOURCES == 2
        B.IOT   u#2.reuse, u#1.reuse, mask=1000, last, ->t<TO_BYTES>
#else
        B.IOT   u#2.reuse, mask=1000, last, ->t<TO_BYTES>
#endif
        C.BSTART COND, 1b
        subi    s0, 1, ->s0
        setc.ne s0, zero

        C.BSTART.STD
        li      TO_COLUMNS * TO_SIZE, ->a2
        BSTART.TSTORE TO
        B.IOT   t#1, mask=1000, last
        B.IOR   [a1, a2]

        print_and_return TO_ROWS * TO_COLUMNS * TO_SIZE

        .data
        .balign 64
data:   .incbin DATA
        .skip   TO_BYTES
