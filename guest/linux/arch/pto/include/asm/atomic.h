/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_ATOMIC_H
#define _ASM_PTO_ATOMIC_H

#include <asm/cmpxchg.h>

#define ATOMIC64_INIT(i) { (i) }

#define __atomic_fetch(width, operation, v, operand) ({			\
	typeof((v)->counter) __old;					\
	asm volatile("l" width "." operation ".aqrl [%1], %2, ->%0"	\
		     : "=r" (__old) : "r" (&(v)->counter), "r" (operand) \
		     : "memory");					\
	__old;								\
})

#define ATOMIC_OPERATION(atomic, type, width, name, operation, sign)	\
static __always_inline type arch_##atomic##_fetch_##name(type i, atomic##_t *v) \
{									\
	return __atomic_fetch(width, operation, v, sign i);		\
}									\
static __always_inline void arch_##atomic##_##name(type i, atomic##_t *v) \
{									\
	arch_##atomic##_fetch_##name(i, v);				\
}

#define ATOMIC_OPERATIONS(atomic, type, width)				\
ATOMIC_OPERATION(atomic, type, width, add, "add", +)			\
ATOMIC_OPERATION(atomic, type, width, sub, "add", -)			\
ATOMIC_OPERATION(atomic, type, width, and, "and", +)			\
ATOMIC_OPERATION(atomic, type, width, or, "or", +)			\
ATOMIC_OPERATION(atomic, type, width, xor, "xor", +)			\
static __always_inline type arch_##atomic##_add_return(type i, atomic##_t *v) \
{									\
	return arch_##atomic##_fetch_add(i, v) + i;			\
}									\
static __always_inline type arch_##atomic##_sub_return(type i, atomic##_t *v) \
{									\
	return arch_##atomic##_fetch_sub(i, v) - i;			\
}

ATOMIC_OPERATIONS(atomic, int, "w")
ATOMIC_OPERATIONS(atomic64, s64, "d")

#undef ATOMIC_OPERATIONS
#undef ATOMIC_OPERATION

#define arch_atomic_read(v)		__READ_ONCE((v)->counter)
#define arch_atomic_set(v, i)		__WRITE_ONCE((v)->counter, i)
#define arch_atomic64_read		arch_atomic_read
#define arch_atomic64_set		arch_atomic_set

/* Linux derives the rest from those that it finds named here. */
#define arch_atomic_add_return		arch_atomic_add_return
#define arch_atomic_sub_return		arch_atomic_sub_return
#define arch_atomic_fetch_add		arch_atomic_fetch_add
#define arch_atomic_fetch_sub		arch_atomic_fetch_sub
#define arch_atomic_fetch_and		arch_atomic_fetch_and
#define arch_atomic_fetch_or		arch_atomic_fetch_or
#define arch_atomic_fetch_xor		arch_atomic_fetch_xor
#define arch_atomic64_add_return	arch_atomic64_add_return
#define arch_atomic64_sub_return	arch_atomic64_sub_return
#define arch_atomic64_fetch_add		arch_atomic64_fetch_add
#define arch_atomic64_fetch_sub		arch_atomic64_fetch_sub
#define arch_atomic64_fetch_and		arch_atomic64_fetch_and
#define arch_atomic64_fetch_or		arch_atomic64_fetch_or
#define arch_atomic64_fetch_xor		arch_atomic64_fetch_xor

#endif
