/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * void __unmapself(base, size): a detached thread frees its stack and ends
 */
#include "assembly.inc"

        .text
        .hidden __unmapself
FUNCTION(__unmapself)
        .cfi_undefined ra
        C.BSTART.SYS
        SYSTEM_CALL(munmap)
        C.BSTART.SYS
        SYSTEM_CALL(exit)
        C.BSTOP
END(__unmapself)
