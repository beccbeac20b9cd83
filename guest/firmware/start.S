/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways into and out of ring 0. */
#include "firmware.h"

        .equ    STACK_SHIFT, 9

        /* The queues serve as scratch, since a trap has saved them. */
        .macro  own_stack
        ssrget  THREAD_ID, ->t
        ssrget  CORE_ID, ->t
        add     t#2, t#1<<2, ->t
        slli    t#1, STACK_SHIFT, ->t
        la      stacks_end, ->t
        sub     t#1, t#2, ->sp
        .endm

        .section .init, "ax"
        .globl  _start
_start: C.BSTART.SYS
        ssrset  zero, ECONFIG           /* interrupts only end a BWI */
        la      trap_entry, ->t
        ssrset  t#1, EVBASE
        own_stack
        call    boot

        .text
trap_entry:
        C.BSTART.SYS
        ssrset  sp, ETEMP
        ssrset  ra, ETEMP0
        own_stack
        call    serve
        C.BSTART.SYS
        ssrget  ETEMP0, ->ra
        ssrget  ETEMP, ->sp
        acre    0

/* enter_kernel(pe, argument, entry): return from a trap that never was. */
        .globl  enter_kernel
enter_kernel:
        C.BSTART.SYS
        ssrset  a2, EBARG_TPC
        ssrset  zero, EBARG_BPC_CUR
        ssrset  zero, EBARG_BPC_TGT
        li      KERNEL_RING, ->t
        ssrset  t#1, ECSTATE
        li      CONTEXT_VALID | KERNEL_RING, ->t
        ssrset  t#1, EBARG0
        li      0, ->sp
        acre    0
        C.BSTOP

        .bss
        .balign 16
        .skip   MAX_PES << STACK_SHIFT
stacks_end:
