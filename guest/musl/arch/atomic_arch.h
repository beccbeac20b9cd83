/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Atomic operations and bit counts, for musl's atomic.h
 */

#define a_cas a_cas
static inline int a_cas(volatile int *word, int expected, int value)
{
    int old;

    __asm__ volatile("casw.aqrl %1, %2, %3, ->%0"
                     : "=r"(old), "+m"(*word) : "r"(expected), "r"(value)
                     : "memory");
    return old;
}

#define a_cas_p a_cas_p
static inline void *a_cas_p(volatile void *word, void *expected, void *value)
{
    void *old;

    __asm__ volatile("casd.aqrl [%1], %2, %3, ->%0"
                     : "=r"(old) : "r"(word), "r"(expected), "r"(value)
                     : "memory");
    return old;
}

#define a_swap(word, value) \
    __atomic_exchange_n((volatile int *)(word), value, __ATOMIC_SEQ_CST)
#define a_store(word, value) ((void)a_swap(word, value))
#define a_fetch_add __sync_fetch_and_add
#define a_fetch_and __sync_fetch_and_and
#define a_fetch_or __sync_fetch_and_or
#define a_barrier __sync_synchronize
#define a_spin() __asm__ volatile("" : : : "memory")
#define a_crash __builtin_trap
#define a_ctz_32 __builtin_ctz
#define a_ctz_64 __builtin_ctzl
#define a_clz_32 __builtin_clz
#define a_clz_64 __builtin_clzl
