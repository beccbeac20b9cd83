/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What vector-add.S does, with RVV. */

        .equ    UART, 0x10000000
        .equ    FINISHER, 0x100000
        .equ    FLOAT_AND_VECTOR_ON, 0x2200

        .text
        .globl  _start
_start: li      t0, FLOAT_AND_VECTOR_ON
        csrs    mstatus, t0
        li      s0, TURNS
        vsetvli s2, zero, e32, m8, ta, ma
        slli    s2, s2, 2
        la      s3, result + BYTES

turn:   la      a1, data
        la      a2, data + BYTES
        la      a3, result
1:      vle32.v v8, (a1)
        vle32.v v16, (a2)
        vfadd.vv v8, v8, v16
        vse32.v v8, (a3)
        .irp    pointer, a1, a2, a3
        add     \pointer, \pointer, s2
        .endr
        bne     a3, s3, 1b
        addi    s0, s0, -1
        bnez    s0, turn

        la      a1, result
2:      addi    s3, s3, -8
        ld      t0, 0(s3)
        add     s0, s0, t0
        bne     s3, a1, 2b

        li      t0, UART
        .rept   8
        sb      s0, 0(t0)
        srli    s0, s0, 8
        .endr
        li      t0, FINISHER
        li      t1, 0x5555
        sw      t1, 0(t0)

        .data
        .balign 4096
data:   .incbin DATA
result: .skip   BYTES
