/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The loops of loops-pto.S, for QEMU's RISC-V virt board. */

        .equ    UART, 0x10000000
        .equ    FINISHER, 0x100000

        .text
        .globl  _start
_start: bnez    a0, park
        la      sp, stack_top
        li      s0, TURNS
        li      s1, 0
        li      s2, 88172645463325252
        j       LOOP

done:   li      t0, UART
        .rept   8
        sb      s1, 0(t0)
        srli    s1, s1, 8
        .endr
        li      t0, FINISHER
        li      t1, 0x5555
        sw      t1, 0(t0)
park:   wfi
        j       park

        .macro  repeat loop
        addi    s0, s0, -1
        bnez    s0, \loop
        j       done
        .endm

integer:
        slli    t0, s2, 13
        xor     s2, s2, t0
        srli    t0, s2, 7
        xor     s2, s2, t0
        slli    t0, s2, 17
        xor     s2, s2, t0
        mul     t0, s2, s0
        add     s1, s1, t0
        andi    t0, s2, 255
        bnez    t0, 1f
        not     s1, s1
1:      repeat  integer

calls:  li      a0, 10
        jal     fibonacci
        add     s1, s1, a0
        repeat  calls

fibonacci:
        addi    sp, sp, -32
        sd      ra, 24(sp)
        sd      s0, 16(sp)
        sd      s1, 8(sp)
        slti    t0, a0, 2
        bnez    t0, 1f
        mv      s0, a0
        addi    a0, s0, -1
        jal     fibonacci
        mv      s1, a0
        addi    a0, s0, -2
        jal     fibonacci
        add     a0, a0, s1
1:      ld      ra, 24(sp)
        ld      s0, 16(sp)
        ld      s1, 8(sp)
        addi    sp, sp, 32
        ret

memory: la      s3, buffer
        li      s4, 0xfff0
1:      slli    t0, s0, 4
        and     t0, t0, s4
        add     a0, s3, t0
        ld      t0, 0(a0)
        lw      t1, 8(a0)
        add     t0, t0, t1
        add     s1, s1, t0
        lbu     t0, 13(a0)
        add     t0, s1, t0
        sd      t0, 0(a0)
        sw      s0, 8(a0)
        sb      s1, 13(a0)
        repeat  1b

/* From user mode, with all memory open to it, to machine mode. */
system_calls:
        la      t0, count_call
        csrw    mtvec, t0
        li      t0, -1
        csrw    pmpaddr0, t0
        csrwi   pmpcfg0, 0x1f
        la      t0, 1f
        csrw    mepc, t0
        mret
1:      ecall
        repeat  1b

        .balign 4
count_call:
        addi    s1, s1, 1
        csrr    t0, mepc
        addi    t0, t0, 4
        csrw    mepc, t0
        mret

        .bss
        .balign 4096
buffer: .skip   0x10000
        .skip   0x1000
stack_top:
