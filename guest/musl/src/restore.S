/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a signal handler returns to
 */
#include "assembly.inc"

/* From sp: after the siginfo_t, the ucontext_t's registers. */
#define GPR(number) (128 + 176 + 8 * (number))
#define TPC GPR(28)

/* DWARF's name for the register, and its number in PTO. */
#define SAVED(name, number) .cfi_offset name, GPR(number)
/* A column for the return address, since ra has a value of its own. */
#define TPC_COLUMN 64

        .text
        .globl  __restore
        .hidden __restore, __restore_rt
FUNCTION(__restore_frame)
        .cfi_signal_frame
        .cfi_return_column TPC_COLUMN
        .cfi_offset TPC_COLUMN, TPC
        SAVED(sp, 1)
        SAVED(ra, 10)
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7
        SAVED(a\n, 2 + \n)
        .endr
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7, 8
        SAVED(s\n, 11 + \n)
        .endr
        .irp    n, 0, 1, 2, 3
        SAVED(t\n, 20 + \n)
        .endr
        /* An unwinder looks for the code before a return address. */
        C.BSTOP

        .globl  __restore_rt
__restore:
__restore_rt:
        C.BSTART.SYS
        SYSTEM_CALL(rt_sigreturn)
        C.BSTOP
END(__restore_frame)
