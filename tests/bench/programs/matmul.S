/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Multiply two SIZE x SIZE matrices TURNS times, and print the product's last
 * rows.  The file DATA holds both, in TYPE of BYTES bytes; the sums are SUM.
 *
 * A block of C, HIGH tiles high, stays in hand T while K advances.  Each step
 * loads into hand U a tile of B, and then a tile of A for each of C's.
 */
#define M 32
#define N 128
#define K 128
#define HIGH 8

        .macro  shape columns, rows
        B.DIM   zero, \columns, ->lb0
        B.DIM   zero, \rows, ->lb1
        .endm

        .macro  load base, layout, rows, columns
        BSTART.TLOAD TYPE
        B.DATR  \layout, DTYPE_NONE
        shape   \columns, \rows
        B.IOT   mask=1000, last, ->u<\rows * \columns * BYTES>
        B.IOR   [\base, s0]
        .endm

        /* The later release consumes a tile at its last use. */
        .macro  free tile
#if __PTO_RELEASE__ < 5901
        BSTART.TFREE TYPE
        B.IOT   \tile, mask=1000, last
#endif
        .endm

        /* Adds the product of the tiles at a1 and a2, and moves both on. */
        .macro  step first
        load    a2, ND2N8, K, N
        .set    i, 0
        .rept   HIGH
        C.BSTART.STD
        li      i * M * SIZE * BYTES, ->a3
        add     a1, a3, ->a3
        load    a3, ND2M32, M, K
        .if     \first
        BSTART.TMATMUL TYPE
        .else
        BSTART.TMATMUL.ACC TYPE
        .endif
        B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0
        shape   M, N
        B.DIM   zero, K, ->lb2
        .if     !\first
        B.IOT   t#HIGH, mask=1000
        .endif
        .set    i, i + 1
        .if     i < HIGH
        B.IOT   u#1, u#(i + 1).reuse, mask=1000, last, ->t<M * N * 4>
        .else
        B.IOT   u#1, u#(i + 1), mask=1000, last, ->t<M * N * 4>
        .endif
        free    u#1
        .if     !\first
        free    t#(HIGH + 1)
        .endif
        .endr
        free    u#(HIGH + 1)
        C.BSTART.STD
        addi    a1, K * BYTES, ->a1
        li      K * SIZE * BYTES, ->a3
        add     a2, a3, ->a2
        .endm

        .text
        .globl  _start
_start: C.BSTART.STD
        li      SIZE * BYTES, ->s0      /* the factors' stride */
        li      SIZE * 4, ->s1          /* the product's */
        li      SIZE, ->s2
        li      TURNS, ->s3
turn:   C.BSTART.STD
        li      0, ->s4                 /* the block's row */
row:    C.BSTART.STD
        li      0, ->s5                 /* and its column */

block:  C.BSTART.STD
        la      factors, ->a1
        mul     s4, s0, ->t
        add     a1, t#1, ->a1
        la      factors + SIZE * SIZE * BYTES, ->a2
        li      BYTES, ->t
        mul     s5, t#1, ->t
        add     a2, t#1, ->a2
        li      SIZE / K - 1, ->s6
        step    1
steps:  step    0
        BSTART  COND, steps
        subi    s6, 1, ->s6
        setc.ne s6, zero

        .set    i, 0
        .rept   HIGH
        C.BSTART.STD
        addi    s4, i * M, ->t
        mul     t#1, s2, ->t
        add     t#1, s5, ->a4
        la      product, ->a3
        add     a3, a4<<2, ->a3
        BSTART.TSTORE SUM
        B.DATR  M322ND, DTYPE_NONE
        shape   N, M
        B.IOT   t#(HIGH - i), mask=1000, last
        B.IOR   [a3, s1]
        .set    i, i + 1
        .endr

        BSTART  COND, block
        addi    s5, N, ->s5
        setc.ne s5, s2
        BSTART  COND, row
        addi    s4, HIGH * M, ->s4
        setc.ne s4, s2
        BSTART  COND, turn
        subi    s3, 1, ->s3
        setc.ne s3, zero

        C.BSTART.SYS
        li      1, ->a0
        la      product + (SIZE - PRINTED_ROWS) * SIZE * 4, ->a1
        li      PRINTED_ROWS * SIZE * 4, ->a2
        li      64, ->a7                /* write */
        acrc    1
        C.BSTART.STD RET
        li      0, ->a0
        C.BSTOP

        .data
        .balign 64
factors: .incbin DATA

        .bss
        .balign 64
product: .skip  SIZE * SIZE * 4
