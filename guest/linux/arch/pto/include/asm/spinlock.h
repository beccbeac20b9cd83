/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The lock goes to whichever PE comes first. A queue would stall all of them
 * behind one whose thread the host is not running.
 */
#ifndef _ASM_PTO_SPINLOCK_H
#define _ASM_PTO_SPINLOCK_H

#include <asm/cmpxchg.h>
#include <asm/processor.h>

#define arch_spin_is_locked(lock)	READ_ONCE((lock)->held)
#define arch_spin_value_unlocked(lock)	(!(lock).held)

static __always_inline bool arch_spin_trylock(arch_spinlock_t *lock)
{
	return !arch_xchg(&lock->held, 1);
}

static __always_inline void arch_spin_lock(arch_spinlock_t *lock)
{
	while (unlikely(!arch_spin_trylock(lock)))
		smp_cond_load_relaxed(&lock->held, !VAL);
}

static __always_inline void arch_spin_unlock(arch_spinlock_t *lock)
{
	smp_store_release(&lock->held, 0);
}

#include <asm/qrwlock.h>

#endif
