/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Locks that a PE holds for one instruction or bundle
 */
#ifndef PTO_PE_LOCK_H
#define PTO_PE_LOCK_H

#include "qemu/processor.h"
#include "qemu/thread.h"

#define PTO_LOCK_SPINS 200

/* To sleep and wake would mostly take longer than the holder does. */
static inline void pto_lock_eagerly(QemuMutex *mutex)
{
    for (unsigned spins = 0; spins < PTO_LOCK_SPINS; spins++) {
        if (!qemu_mutex_trylock(mutex)) {
            return;
        }
        cpu_relax();
    }
    qemu_mutex_lock(mutex);
}

#endif
