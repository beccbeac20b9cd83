/* SPDX-License-Identifier: GPL-2.0-or-later WITH Linux-syscall-note */
#define __ARCH_WANT_NEW_STAT
#define __ARCH_WANT_SET_GET_RLIMIT

#include <asm-generic/unistd.h>

/* Among the numbers that Linux leaves to each architecture */
#define __NR_pto_cores 256
#define __NR_pto_join 257
#define __NR_pto_leave 258
