# SPDX-License-Identifier: GPL-2.0-or-later
# Printing on the console, for the examples. It changes a0 to a2 and ra.

        .equ    CONSOLE, 0x10000000

        .macro  print text
        .pushsection .rodata
.Ltext\@:
        .asciz  "\text"
        .popsection
        C.BSTART.STD
        la      .Ltext\@, ->a0
        call    puts
        .endm

        .pushsection .text.print, "ax"
# Print the string at a0.
puts:   C.BSTART COND, 1f
        lbui    [a0, 0], ->a1
        setc.eq a1, zero
        C.BSTART DIRECT, puts
        li      CONSOLE, ->t
        sbi     a1, [t#1, 0]
        addi    a0, 1, ->a0
1:      ret

# Print a space and a0, which has three digits.
put_number:
        C.BSTART.STD
        li      CONSOLE, ->a1
        li      ' ', ->t
        sbi     t#1, [a1, 0]
        li      100, ->a2
1:      C.BSTART COND, 1b
        divu    a0, a2, ->t
        addi    t#1, '0', ->t
        sbi     t#1, [a1, 0]
        remu    a0, a2, ->a0
        li      10, ->t
        divu    a2, t#1, ->a2
        setc.ne a2, zero
        ret
        .popsection
