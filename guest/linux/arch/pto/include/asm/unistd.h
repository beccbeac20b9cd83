/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_UNISTD_H
#define _ASM_PTO_UNISTD_H

#define __ARCH_WANT_SYS_CLONE

#define NR_syscalls __NR_syscalls

#endif

/* Outside the guard: the table of calls is made by reading it again. */
#include <uapi/asm/unistd.h>
