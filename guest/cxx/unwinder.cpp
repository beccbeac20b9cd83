/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libunwind's core, which takes PTO for the RISC-V that its registers are
 * numbered after
 */
#include <stdlib.h>

/* It can read the length of RISC-V's vectors, which no table here asks for. */
asm(".macro csrr to, number\n"
    "c.ebreak 0\n"
    ".endm");

/*
 * This GNU ld makes no index of the tables. libunwind then keeps those that it
 * has found in a cache, which needs a lock.
 */
extern char __eh_frame_hdr_start __attribute__((weak));
extern char __eh_frame_hdr_end __attribute__((weak));

#define __RWMUTEX_HPP__

namespace libunwind {

class RWMutex {
public:
    bool lock()
    {
        while (__atomic_exchange_n(&taken, 1, __ATOMIC_ACQUIRE)) {
        }
        return true;
    }

    bool unlock()
    {
        __atomic_store_n(&taken, 0, __ATOMIC_RELEASE);
        return true;
    }

    bool lock_shared() { return lock(); }
    bool unlock_shared() { return unlock(); }

private:
    unsigned taken = 0;
};

}

/* The cache does not check that it could grow. */
#define malloc(size) (malloc(size) ?: (abort(), nullptr))

#include <libunwind.cpp>
