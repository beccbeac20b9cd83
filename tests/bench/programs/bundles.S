/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Repeat the bundles of the macro WORK, TURNS times 8, on the BYTES bytes of
 * the file DATA. Then print as many bytes of the result.
 */

        .macro  shape
        .if     BYTES == 128
        C.B.DIMI 32, ->lb0
        .else
        C.B.DIMI 128, ->lb0
        C.B.DIMI BYTES / 512, ->lb1
        .endif
        .endm

        .macro  load hand=t
        BSTART.TLOAD TYPE
        shape
        B.IOT   mask=1000, last, ->\hand<BYTES>
        B.IOR   [s1, s3]
        .endm

        .macro  store source=t#1.reuse
        BSTART.TSTORE TYPE
        B.IOT   \source, mask=1000, last
        B.IOR   [s2, s3]
        .endm

        .macro  copy
        load
        store   t#1
        .endm

        .macro  sum
        BSTART.TADD TYPE
        shape
        B.IOT   t#1, u#1.reuse, mask=1000, last, ->t<BYTES>
        .endm

        .macro  collective
        BSTART.TLOAD TYPE
        C.B.DIMI 32, ->lb0
        C.B.DIMI 1, ->lb1
        B.IOS   mask=1111, ->S0<128B>
        B.IOR   [s1, s3]
        .endm

        .text
        .globl  _start
_start: C.BSTART.STD
        la      data, ->s1
        la      result, ->s2
        li      512, ->s3
        li      TURNS, ->s0
        load    t
        load    u

1:      .rept   8
        WORK
        .endr
        C.BSTART COND, 1b
        subi    s0, 1, ->s0
        setc.ne s0, zero

        .ifc    WORK, collective
        BSTART.TMOV.S2L.BROADCAST TYPE
        B.IOS   S0, mask=1111
        B.IOT   mask=1111, last, ->t<128B>
        .endif
        .ifnc   WORK, copy
        store
        .endif

        C.BSTART COND, 1f
        setc.ne a0, zero
        C.BSTART.SYS
        li      1, ->a0
        mov     s2, ->a1
        li      BYTES, ->a2
        li      64, ->a7                /* write */
        acrc    1
1:      C.BSTART.STD RET
        li      0, ->a0
        C.BSTOP

        .data
        .balign 4096
data:   .incbin DATA
result: .skip   BYTES
