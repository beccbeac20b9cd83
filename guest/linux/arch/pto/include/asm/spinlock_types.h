/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_SPINLOCK_TYPES_H
#define _ASM_PTO_SPINLOCK_TYPES_H

typedef struct {
	unsigned int held;
} arch_spinlock_t;

#define __ARCH_SPIN_LOCK_UNLOCKED { 0 }

#include <asm/qrwlock_types.h>

#endif
