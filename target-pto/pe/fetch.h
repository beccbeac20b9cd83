/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Asking the host for lines ahead of their use, so that their misses overlap
 */
#ifndef PTO_PE_FETCH_H
#define PTO_PE_FETCH_H

/* A load would share another core's line, and a store then has to ask again. */
static inline void pto_fetch_line(const void *at, bool to_write)
{
    if (to_write) {
#ifdef __x86_64__
        asm("prefetchw %a0" : : "p"(at)); /* GCC does not count on having it */
#else
        __builtin_prefetch(at, 1);
#endif
    } else {
        __builtin_prefetch(at);
    }
    asm(""); /* GCC drops the calls of a function that only prefetches */
}

#endif
