/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Locks that a PE holds for one instruction or bundle
 *
 * To sleep and wake would mostly take longer than the holder does. But with
 * more PEs than host cores, the holder may need the waiter's core.
 */
#ifndef PTO_PE_LOCK_H
#define PTO_PE_LOCK_H

#include "qemu/processor.h"
#include "qemu/thread.h"

#define PTO_LOCK_SPINS 100

/* @spins counts the earlier calls in this wait. */
static inline void pto_lock_pause(unsigned spins)
{
    if (spins < PTO_LOCK_SPINS) {
        cpu_relax();
    } else {
        g_thread_yield();
    }
}

static inline void pto_lock(QemuSpin *lock)
{
    unsigned spins = 0;

    while (unlikely(qemu_spin_trylock(lock))) {
        do {
            pto_lock_pause(spins++);
        } while (qemu_spin_locked(lock));
    }
}

#endif
