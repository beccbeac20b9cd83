/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Run LOOP for TURNS turns, and write the eight bytes of its result.
 * loops-riscv.S has the same operations in the same order.
 */

        .text
        .globl  _start
_start: BSTART DIRECT, LOOP
        li      TURNS, ->s0
        li      0, ->s1                 /* the result */
        li      88172645463325252, ->s2

done:   C.BSTART.SYS
        subi    sp, 16, ->a1
        sdi     s1, [a1, 0]
        li      1, ->a0
        li      8, ->a2
        li      64, ->a7                /* write */
        acrc    1
        C.BSTART.SYS
        li      0, ->a0
        li      93, ->a7                /* exit */
        acrc    1
        C.BSTOP

        .macro  repeat loop
        C.BSTART COND, \loop
        subi    s0, 1, ->s0
        setc.ne s0, zero
        C.BSTART DIRECT, done
        C.BSTOP
        .endm

/* A xorshift generator, and a branch that is rarely taken. */
integer:
        C.BSTART COND, 1f
        slli    s2, 13, ->t
        xor     s2, t#1, ->s2
        srli    s2, 7, ->t
        xor     s2, t#1, ->s2
        slli    s2, 17, ->t
        xor     s2, t#1, ->s2
        mul     s2, s0, ->t
        add     s1, t#1, ->s1
        andi    s2, 255, ->t
        setc.ne t#1, zero
        C.BSTART.STD
        xori    s1, -1, ->s1
1:      repeat  integer

/* Each turn is the 177 calls of fibonacci(10). */
calls:  C.BSTART.STD
        li      10, ->a0
        call    fibonacci
        C.BSTART.STD
        add     s1, a0, ->s1
        repeat  calls

fibonacci:
        FENTRY  [ra ~ s1], sp!, 32
        C.BSTART COND, 1f
        setc.lti a0, 2
        C.BSTART.STD
        mov     a0, ->s0
        subi    s0, 1, ->a0
        call    fibonacci
        C.BSTART.STD
        mov     a0, ->s1
        subi    s0, 2, ->a0
        call    fibonacci
        C.BSTART.STD
        add     a0, s1, ->a0
1:      FRET.STK [ra ~ s1], sp!, 32

/* Loads and stores of several widths, all over 64 KiB. */
memory: C.BSTART.STD
        la      buffer, ->s3
        li      0xfff0, ->s4
1:      C.BSTART.STD
        slli    s0, 4, ->t
        and     t#1, s4, ->t
        add     s3, t#1, ->a0
        ldi     [a0, 0], ->t
        lwi     [a0, 8], ->t
        add     t#1, t#2, ->t
        add     s1, t#1, ->s1
        lbui    [a0, 13], ->t
        add     s1, t#1, ->t
        sdi     t#1, [a0, 0]
        swi     s0, [a0, 8]
        sbi     s1, [a0, 13]
        repeat  1b

/* From ring 2 to a handler in ring 1 that counts the calls. */
system_calls:
        C.BSTART.SYS
        la      count_call, ->t
        hl.ssrset t#1, EVBASE_ACR1
        la      leave_ring_2, ->t
        ssrset  t#1, EVBASE_ACR0
        li      2, ->t
        ssrset  t#1, CORE_STATE
1:      C.BSTART.SYS
        acrc    1
        C.BSTART COND, 1b
        subi    s0, 1, ->s0
        setc.ne s0, zero
        C.BSTART.SYS
        acrc    0
        C.BSTOP

count_call:
        C.BSTART.SYS
        addi    s1, 1, ->s1
        acre    0
        C.BSTOP

leave_ring_2:
        C.BSTART DIRECT, done
        C.BSTOP

        .bss
        .balign 4096
buffer: .skip   0x10000
