/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ways into and out of the kernel. ETEMP points at the sp field of the
 * running task's Context, and ETEMP0 at the top of the PE's kernel stack.
 */
#include "firmware.h"

        .equ    STACK_SHIFT, 13
        .equ    FRAME_SIZE, 22 * 8      /* a0 to x3 */

        .section .init, "ax"
        .globl  _start
_start: C.BSTART.SYS
        slli    a0, STACK_SHIFT, ->t
        la      stacks_end - 16, ->t
        sub     t#1, t#2, ->sp
        hl.ssrset zero, ECONFIG_ACR1
        hl.ssrset sp, ETEMP0_ACR1
        hl.ssrset sp, ETEMP_ACR1        /* for a fault before any task */
        la      trap_entry, ->t
        hl.ssrset t#1, EVBASE_ACR1
        call    kernel_main

        .text
/* The trap has saved the queues, so they are free to use. */
trap_entry:
        C.BSTART.SYS
        hl.ssrget ETEMP_ACR1, ->t
        sdi     sp, [t#1, 0]
        mov     t#1, ->sp
        FENTRY  [a0 ~ x3], sp!, FRAME_SIZE
        C.BSTART.SYS
        hl.ssrget ETEMP0_ACR1, ->sp
        call    handle_trap

        .globl  resume
resume: C.BSTART.STD
        ldi     [a0, 0], ->t            /* no reservation passes to a task: */
        sc.d    t#1, [a0], ->t          /* any SC ends it */
        mov     a0, ->sp
        FEXIT   [a0 ~ x3], sp!, FRAME_SIZE
        C.BSTART.SYS
        hl.ssrset sp, ETEMP_ACR1
        ldi     [sp, 0], ->sp
        acre    0

/* Where a task's function returns to, in ring 2. */
        .globl  task_exit
task_exit:
        C.BSTART.SYS
        li      0, ->a7                 /* CALL_EXIT */
        acrc    1
        C.BSTOP

        .bss
        .balign 16
        .skip   MAX_PES << STACK_SHIFT
stacks_end:
