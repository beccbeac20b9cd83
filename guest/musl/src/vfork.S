/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * pid_t vfork(void), which may not use the stack
 */
#include "assembly.inc"

#define CLONE_VM 0x100
#define CLONE_VFORK 0x4000
#define SIGCHLD 17

        .text
FUNCTION(vfork)
        C.BSTART.SYS
        li      CLONE_VM | CLONE_VFORK | SIGCHLD, ->a0
        li      0, ->a1
        SYSTEM_CALL(clone)
        BSTART DIRECT, __syscall_ret
        C.BSTOP
END(vfork)
