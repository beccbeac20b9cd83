/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_BUG_H
#define _ASM_PTO_BUG_H

#define HAVE_ARCH_BUG
#define BUG() __builtin_trap()

#include <asm-generic/bug.h>

#endif
