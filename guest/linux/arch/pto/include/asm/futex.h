/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_FUTEX_H
#define _ASM_PTO_FUTEX_H

#include <linux/futex.h>
#include <linux/uaccess.h>

int futex_atomic_cmpxchg_inatomic(u32 *seen, u32 __user *word, u32 old, u32 new);
int arch_futex_atomic_op_inuser(int op, u32 operand, int *old, u32 __user *word);

#endif
