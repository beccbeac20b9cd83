/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_CMPXCHG_H
#define _ASM_PTO_CMPXCHG_H

#include <linux/build_bug.h>
#include <linux/types.h>
#include <asm/barrier.h>

/* Each gives the old value; what lies above its size is not defined. */
#define __BY_SIZE(size, operation, operands, inputs...) ({		\
	unsigned long __seen;						\
	switch (size) {							\
	case 1: __ORDERED(operation "b", operands, inputs); break;	\
	case 2: __ORDERED(operation "h", operands, inputs); break;	\
	case 4: __ORDERED(operation "w", operands, inputs); break;	\
	case 8: __ORDERED(operation "d", operands, inputs); break;	\
	default: BUILD_BUG();						\
	}								\
	__seen;								\
})

#define __ORDERED(mnemonic, operands, inputs...)			\
	asm volatile(mnemonic ".aqrl " operands ", ->%0"		\
		     : "=r" (__seen) : inputs : "memory")

static __always_inline unsigned long
__arch_xchg(volatile void *p, unsigned long new, int size)
{
	return __BY_SIZE(size, "swap", "[%1], %2", "r" (p), "r" (new));
}

static __always_inline unsigned long
__arch_cmpxchg(volatile void *p, unsigned long old, unsigned long new, int size)
{
	return __BY_SIZE(size, "cas", "[%1], %2, %3",
			 "r" (p), "r" (old), "r" (new));
}

#undef __ORDERED
#undef __BY_SIZE

#define arch_xchg(p, new) ({						\
	(typeof(*(p)))__arch_xchg(p, (unsigned long)(new), sizeof(*(p))); \
})

#define arch_cmpxchg(p, old, new) ({					\
	(typeof(*(p)))__arch_cmpxchg(p, (unsigned long)(old),		\
				     (unsigned long)(new), sizeof(*(p))); \
})

#define arch_cmpxchg_local	arch_cmpxchg
#define arch_cmpxchg64		arch_cmpxchg
#define arch_cmpxchg64_local	arch_cmpxchg

#endif
