/* SPDX-License-Identifier: GPL-2.0-or-later */
/* PTO is TSO: only a load can pass an earlier store. */
#ifndef _ASM_PTO_BARRIER_H
#define _ASM_PTO_BARRIER_H

#ifndef __ASSEMBLY__

#include <asm/sysreg.h>

#define __mb()				asm_system("fence.d 3, 3")
#define __rmb()				barrier()
#define __wmb()				barrier()

/* Every atomic operation is fully ordered. */
#define __smp_mb__before_atomic()	barrier()
#define __smp_mb__after_atomic()	barrier()

#define __smp_store_release(p, v) do {					\
	compiletime_assert_atomic_type(*(p));				\
	barrier();							\
	WRITE_ONCE(*(p), v);						\
} while (0)

#define __smp_load_acquire(p) ({					\
	__unqual_scalar_typeof(*(p)) __loaded = READ_ONCE(*(p));	\
	compiletime_assert_atomic_type(*(p));				\
	barrier();							\
	(typeof(*(p)))__loaded;						\
})

#endif

#include <asm-generic/barrier.h>

#endif
