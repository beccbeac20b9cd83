/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Add the two FP32 vectors of BYTES bytes in the file DATA, TURNS times, from
 * memory to memory. Print the sum of the result's doublewords.
 */

#include "print.inc"

        .equ    TILE_BYTES, 32 * 64 * 4

        .macro  shape
        C.B.DIMI 64, ->lb0
        C.B.DIMI 32, ->lb1
        .endm

        .text
        .globl  _start
_start: C.BSTART.STD
        li      TURNS, ->s0
        li      64 * 4, ->s1
        li      TILE_BYTES, ->s2
        la      result + BYTES, ->s3

turn:   C.BSTART.STD
        la      data, ->a1
        la      data + BYTES, ->a2
        la      result, ->a3
1:      .irp    source, a1, a2
        BSTART.TLOAD FP32
        shape
        B.IOT   mask=1000, last, ->t<TILE_BYTES>
        B.IOR   [\source, s1]
        .endr
        BSTART.TADD FP32
        shape
        B.IOT   t#2, t#1, mask=1000, last, ->t<TILE_BYTES>
        BSTART.TSTORE FP32
        B.IOT   t#1, mask=1000, last
        B.IOR   [a3, s1]
        C.BSTART COND, 1b
        .irp    pointer, a1, a2, a3
        add     \pointer, s2, ->\pointer
        .endr
        setc.ne a3, s3
        C.BSTART COND, turn
        subi    s0, 1, ->s0
        setc.ne s0, zero

        C.BSTART.STD
        la      result, ->a1
2:      C.BSTART COND, 2b
        subi    s3, 8, ->s3
        ldi     [s3, 0], ->t
        add     s0, t#1, ->s0
        setc.ne s3, a1

        C.BSTART.STD
        sdi     s0, [a1, 0]
        print_and_return 8

        .data
        .balign 4096
data:   .incbin DATA
result: .skip   BYTES
