# SPDX-License-Identifier: GPL-2.0-or-later
# Firmware for -bios: print, take a timer interrupt, add two matrices with
# tiles, check the sum with scalar code and exit through the finisher.
# It needs nothing beyond -cpu v0.58.3.

        .include "print.inc"

        .equ    FINISHER, 0x10009000
        .equ    PASS, 0x5555
        .equ    FAIL, 1 << 16 | 0x3333

        .equ    TIMER_ENABLE, 1 << 1    # in ECONFIG
        .equ    DELAY_NS, 1000000

        .equ    ROWS, 4
        .equ    COLUMNS, 8
        .equ    BYTES, ROWS * COLUMNS * 4

        # A bundle's header gives the shape: columns, then rows.
        .macro  shape
        C.B.DIMI COLUMNS, ->lb0
        C.B.DIMI ROWS, ->lb1
        .endm

        .text
        .globl  _start
_start:
        print   "Hello from PTO firmware\n"

        # Set the timer, sleep until it is due, then let it interrupt.
        C.BSTART.SYS
        ssrset  zero, ECONFIG
        la      on_timer, ->t
        ssrset  t#1, EVBASE
        ssrget  TIME, ->t
        li      DELAY_NS, ->t
        add     t#1, t#2, ->t
        ssrset  t#1, TIMER_TIMECMP
        bwi     zero
        C.BSTART.SYS
        li      TIMER_ENABLE, ->t
        ssrset  t#1, ECONFIG
1:      C.BSTART COND, 1b
        setc.eq s0, zero
        print   "Took a timer interrupt\n"

        # Each result becomes t#1, and the one before it t#2.
        C.BSTART.STD
        la      left, ->s0
        la      right, ->s1
        la      sum, ->s2
        li      COLUMNS * 4, ->s3       # a stride is in bytes

        BSTART.TLOAD S32
        shape
        B.IOT   mask=1000, last, ->t<128B>
        B.IOR   [s0, s3]

        BSTART.TLOAD S32
        shape
        B.IOT   mask=1000, last, ->t<128B>
        B.IOR   [s1, s3]

        BSTART.VEC TADD, S32
        shape
        B.IOT   t#2, t#1, mask=1000, last, ->t<128B>

        BSTART.TSTORE S32
        B.IOT   t#1, mask=1000, last
        B.IOR   [s2, s3]

        print   "Added two 4x8 matrices with TADD:\n"
        C.BSTART.STD
        li      0, ->s4                 # the offset of an element
next:   C.BSTART COND, wrong
        lw      [s0, s4], ->t
        lw      [s1, s4], ->t
        add     t#1, t#2, ->t
        lw      [s2, s4], ->a0
        setc.ne a0, t#1
        call    put_number
        C.BSTART COND, next
        addi    s4, 4, ->s4
        remu    s4, s3, ->t
        setc.ne t#1, zero
        print   "\n"
        C.BSTART COND, next
        setc.ltui s4, BYTES

        print   "The sum is right\n"
        C.BSTART DIRECT, finish
        li      PASS, ->a0
wrong:  print   "\nThe sum is wrong\n"
        C.BSTART.STD
        li      FAIL, ->a0
finish: C.BSTART.STD
        li      FINISHER, ->t
        swi     a0, [t#1, 0]
1:      C.BSTART DIRECT, 1b
        C.BSTOP

# Set s0 and stop the timer, which lowers its line. ACRE restores the queues.
on_timer:
        C.BSTART.SYS
        li      1, ->s0
        ssrset  zero, TIMER_TIMECMP
        acre    0
        C.BSTOP

        .data
        .balign 4
left:   .irp    row, 100, 200, 300, 400
        .fill   COLUMNS, 4, \row
        .endr
right:  .rept   ROWS
        .word   1, 2, 3, 4, 5, 6, 7, 8
        .endr
sum:    .skip   BYTES
