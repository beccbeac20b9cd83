/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the library's assembly shares
 */
#include <bits/syscall.h>

#define FUNCTION(name) .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

/* It ends a block. */
#define SYSTEM_CALL(name) li SYS_##name, ->a7; acrc 1
