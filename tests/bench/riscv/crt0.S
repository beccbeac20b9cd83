/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The runtime's entry point on QEMU's RISC-V virt board
 */
#include "../../../guest/runtime/layout.h"

        .equ    FPU_ON, 1 << 13         /* in mstatus */

        .section .init, "ax"
        .globl  _start
_start: li      t0, FPU_ON
        csrs    mstatus, t0
        la      sp, _end + STACK_SIZE
        mv      a0, a1
        tail    __pto_start
