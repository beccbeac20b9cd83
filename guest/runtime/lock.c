/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The locks of stdio, malloc and the rest of newlib. All are recursive, and
 * cost nothing while only PE0 runs.
 */
#include <stdlib.h>
#include <sys/lock.h>
#include "runtime.h"

struct __lock {
    Event owner; /* the PE's number plus one, or 0 */
    unsigned depth;
};

struct __lock __lock___atexit_recursive_mutex, __lock___at_quick_exit_mutex,
              __lock___env_recursive_mutex, __lock___malloc_recursive_mutex,
              __lock___sfp_recursive_mutex, __lock___tz_mutex;

/* For the streams that were opened when memory had run out. */
static struct __lock spare;

void __retarget_lock_init_recursive(_LOCK_T *lock)
{
    *lock = calloc(1, sizeof(**lock)) ?: &spare;
}

void __retarget_lock_close_recursive(_LOCK_T lock)
{
    if (lock != &spare) {
        free(lock);
    }
}

static __attribute__((noinline)) void acquire(_LOCK_T lock)
{
    unsigned self = pto_pe_id() + 1;
    unsigned owner = 0;

    while (!atomic_compare_exchange_strong(&lock->owner.value, &owner, self) &&
           owner != self) {
        __pto_wait_while(&lock->owner, owner);
        owner = 0;
    }
    lock->depth++;
}

void __retarget_lock_acquire_recursive(_LOCK_T lock)
{
    if (__pto_parallel) {
        acquire(lock);
    }
}

void __retarget_lock_release_recursive(_LOCK_T lock)
{
    if (__pto_parallel && --lock->depth == 0) {
        lock->owner.value = 0;
        __pto_wake(&lock->owner);
    }
}

void __retarget_lock_acquire(_LOCK_T lock)
    __attribute__((alias("__retarget_lock_acquire_recursive")));
void __retarget_lock_release(_LOCK_T lock)
    __attribute__((alias("__retarget_lock_release_recursive")));
