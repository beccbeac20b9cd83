# SPDX-License-Identifier: GPL-2.0-or-later
# A double-buffered pipeline through handoff slots, for -kernel.
#
# The producer loads the next chunk of an array while the consumer squares the
# one before. Hand N takes no results here, so n#1 and n#2 are two slots that
# keep their names. The program checks the squares with scalar code.

        .include "print.inc"

        .equ    CHUNKS, 8
        .equ    ELEMENTS, 32            # of a chunk, which is one row
        .equ    CHUNK_BYTES, ELEMENTS * 4

        # Load the chunk at s0 and publish it in a free slot.
        .macro  produce slot
        BSTART.TLOAD S32
        C.B.DIMI ELEMENTS, ->lb0
        B.IOT   mask=1000, last, ->t<CHUNK_BYTES>
        B.IOR   [s0]

        BSTART.TPUSH S32
        B.IOT   t#1, \slot, mask=1000, last

        BSTART.TFREE S32                # the slot has a copy of its own
        B.IOT   t#1, mask=1000, last

        C.BSTART.STD
        addi    s0, CHUNK_BYTES, ->s0
        .endm

        # Take a chunk, which frees its slot, and store its squares at s1.
        .macro  consume slot
        BSTART.TPOP S32
        B.IOT   \slot, m#1, mask=1000, last

        BSTART.TMUL S32
        C.B.DIMI ELEMENTS, ->lb0
        B.IOT   m#1, m#1, mask=1000, last, ->u<CHUNK_BYTES>

        BSTART.TSTORE S32
        B.IOT   u#1, mask=1000, last
        B.IOR   [s1]

        C.BSTART.STD
        addi    s1, CHUNK_BYTES, ->s1
        .endm

        .text
        .globl  _start
_start: C.BSTART.STD
        la      numbers, ->s0
        la      squares, ->s1
        li      CHUNKS / 2 - 1, ->s2

        # TPOP fills a tile that exists and has the slot's shape: make m#1.
        BSTART.TEXPANDS S32
        C.B.DIMI ELEMENTS, ->lb0
        B.IOT   mask=1000, last, ->m<CHUNK_BYTES>

        # The producer stays one chunk ahead.
        produce n#1
1:      produce n#2
        consume n#1
        produce n#1
        consume n#2
        C.BSTART COND, 1b
        subi    s2, 1, ->s2
        setc.ne s2, zero
        produce n#2
        consume n#1
        consume n#2

        C.BSTART.STD
        la      squares, ->s1
        li      0, ->s2
1:      C.BSTART COND, wrong
        lw      [s1, s2<<2], ->t
        mul     s2, s2, ->t
        setc.ne t#1, t#2
        C.BSTART COND, 1b
        addi    s2, 1, ->s2
        setc.ltui s2, CHUNKS * ELEMENTS

        print   "Eight chunks went through two slots, and the squares are right\n"
        C.BSTART DIRECT, exit
        li      0, ->a0
wrong:  print   "A square is wrong\n"
        C.BSTART.STD
        li      1, ->a0
exit:   C.BSTART.SYS
        li      94, ->a7                # exit_group
        acrc    1
        C.BSTOP

        .data
        .balign 4
numbers:
        .set    number, 0
        .rept   CHUNKS * ELEMENTS
        .word   number
        .set    number, number + 1
        .endr
squares:
        .skip   CHUNKS * CHUNK_BYTES
