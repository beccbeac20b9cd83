/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Print so many bytes from a1 on, and return 0. */

        .macro  print_and_return bytes:vararg
        C.BSTART.SYS
        li      1, ->a0
        li      \bytes, ->a2
        li      64, ->a7                /* write */
        acrc    1
        C.BSTART.STD RET
        li      0, ->a0
        C.BSTOP
        .endm
