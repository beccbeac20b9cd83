# SPDX-License-Identifier: GPL-2.0-or-later
# Four PEs and a Shared tile, for -smp 4 -kernel.
#
# Each PE keeps four rows of a 16x8 matrix at an address and a stride of its
# own. One collective TLOAD brings them together, each PE multiplies its
# quarter by its number plus one, and one collective TSTORE writes the whole
# matrix. PE0 then checks it with scalar code.

        .include "print.inc"

        .equ    ROWS, 16
        .equ    COLUMNS, 8
        .equ    ROW_BYTES, COLUMNS * 4
        .equ    PART_BYTES, 512         # room for one PE's rows
        .equ    FIRST, 100              # element n of the matrix is FIRST + n

        .macro  shape
        C.B.DIMI COLUMNS, ->lb0
        C.B.DIMI ROWS, ->lb1
        .endm

        .text
        .globl  _start
_start: C.BSTART.SYS                    # all four PEs start here
        ssrget  THREAD_ID, ->s0
        C.BSTART COND, done             # further cores have nothing to do
        setc.ne a0, s0

        # The stride is 32, 48, 64 or 80 bytes. A PE's address for an element
        # counts rows from the top of the tile, so its base lies before its
        # part by the rows of the PEs before it.
        C.BSTART.STD
        li      ROW_BYTES, ->t
        add     t#1, s0<<4, ->s2        # the stride
        la      parts, ->t
        add     t#1, s0<<9, ->u         # this PE's part
        slli    s0, 2, ->t
        mul     t#1, s2, ->t
        sub     u#1, t#1, ->s1          # the base

        # Write this PE's 32 elements.
        slli    s0, 5, ->s3
1:      C.BSTART COND, 1b
        srli    s3, 3, ->t              # the row
        mul     t#1, s2, ->t
        add     s1, t#1, ->u
        andi    s3, COLUMNS - 1, ->u
        addi    s3, FIRST, ->t
        sw      t#1, [u#2, u#1<<2]
        addi    s3, 1, ->s3
        andi    s3, 31, ->t
        setc.ne t#1, zero

        # A bundle with a B.IOS waits for every PE of its mask. All name the
        # same registers, and each PE reads its own.
        BSTART.TLOAD S32
        shape
        B.IOS   mask=1111, ->S0<512B>
        B.IOR   [s1, s2]

        # Arithmetic is on Local tiles, which are private, and never waits.
        BSTART.TMOV.S2L.EXTRACT S32
        B.IOS   S0, mask=1111
        B.IOT   mask=1111, last, ->t<512B>

        C.BSTART.STD
        addi    s0, 1, ->s3
        BSTART.TMULS S32
        shape
        B.IOT   t#1, mask=1111, last, ->t<512B>
        B.IOR   [s3]

        # Quarter n of S1 comes from PE n's tile.
        BSTART.TMOV.L2S.PUBLISH S32
        B.IOT   t#1, mask=1111, last
        B.IOS   mask=1111, ->S1<512B>

        # With one base and stride on all PEs, the quarters join up. No PE
        # leaves this bundle before all have written.
        C.BSTART.STD
        la      result, ->s1
        li      ROW_BYTES, ->s2
        BSTART.TSTORE S32
        B.IOS   S1, mask=1111
        B.IOR   [s1, s2]

        C.BSTART COND, done
        setc.ne s0, zero
        print   "Four PEs scaled their quarters of a Shared tile:\n"
        C.BSTART.STD
        li      0, ->s3
next:   C.BSTART COND, wrong
        srli    s3, 5, ->t              # the PE that had this element
        addi    t#1, 1, ->t
        addi    s3, FIRST, ->t
        mul     t#1, t#2, ->t
        lw      [s1, s3<<2], ->a0
        setc.ne a0, t#1
        call    put_number
        C.BSTART COND, next
        addi    s3, 1, ->s3
        andi    s3, 2 * COLUMNS - 1, ->t
        setc.ne t#1, zero
        print   "\n"
        C.BSTART COND, next
        setc.ltui s3, ROWS * COLUMNS
        print   "All four quarters are right\n"

done:   C.BSTART.SYS
        li      0, ->a0
        li      93, ->a7                # exit: the last PE ends the machine
        acrc    1

wrong:  print   "\nThe result is wrong\n"
        C.BSTART.SYS
        li      1, ->a0
        li      94, ->a7                # exit_group
        acrc    1
        C.BSTOP

        .bss
        .balign 4
parts:  .skip   4 * PART_BYTES
result: .skip   ROWS * ROW_BYTES
