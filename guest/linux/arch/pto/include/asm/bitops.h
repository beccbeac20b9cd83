/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_BITOPS_H
#define _ASM_PTO_BITOPS_H

#include <linux/compiler.h>
#include <linux/irqflags.h>
#include <asm/barrier.h>

/* The compiler has an instruction for each of the searches. */
#include <asm-generic/bitops/builtin-__ffs.h>
#include <asm-generic/bitops/builtin-__fls.h>
#include <asm-generic/bitops/builtin-ffs.h>
#include <asm-generic/bitops/builtin-fls.h>
#include <asm-generic/bitops/ffz.h>
#include <asm-generic/bitops/fls64.h>
#include <asm-generic/bitops/sched.h>
#include <asm-generic/bitops/hweight.h>
#include <asm-generic/bitops/lock.h>
#include <asm-generic/bitops/atomic.h>
#include <asm-generic/bitops/non-atomic.h>
#include <asm-generic/bitops/le.h>
#include <asm-generic/bitops/ext2-atomic-setbit.h>

#endif
