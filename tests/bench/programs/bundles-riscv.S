/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What bundles.S does on 128 bytes, with one RVV instruction for a bundle. */

        .equ    UART, 0x10000000
        .equ    FINISHER, 0x100000
        .equ    FLOAT_AND_VECTOR_ON, 0x2200

        .macro  copy
        vle32.v v8, (s1)
        vse32.v v8, (s2)
        .endm

        .macro  sum
        .ifc    TYPE, FP32
        vfadd.vv v8, v8, v16
        .else
        vadd.vv v8, v8, v16
        .endif
        .endm

        .text
        .globl  _start
_start: li      t0, FLOAT_AND_VECTOR_ON
        csrs    mstatus, t0
        la      s1, data
        la      s2, result
        li      s0, TURNS
        vsetvli t0, zero, e32, m8, ta, ma       /* 8 registers of 16 bytes */
        vle32.v v8, (s1)
        vle32.v v16, (s1)

1:      .rept   8
        WORK
        .endr
        addi    s0, s0, -1
        bnez    s0, 1b

        vse32.v v8, (s2)
        li      t0, UART
        addi    t1, s2, BYTES
1:      lbu     t2, 0(s2)
        sb      t2, 0(t0)
        addi    s2, s2, 1
        bne     s2, t1, 1b
        li      t0, FINISHER
        li      t1, 0x5555
        sw      t1, 0(t0)

        .data
        .balign 4096
data:   .incbin DATA
result: .skip   BYTES
