/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The PEs, the clock and the host, for C programs. See docs/runtime.md.
 */
#ifndef PTO_SYS_H
#define PTO_SYS_H

#include <pto/sysreg.h>

#define PTO_PES_PER_CORE 4
#define PTO_MAX_PES 64

/* This PE's number in its core, 0 to 3. */
static __inline__ unsigned pto_thread_id(void)
{
    return pto_sysreg_read(PTO_SR_THREAD_ID);
}

#ifdef __linux__
/* As the process numbers its cores: see pto_join(). */
extern __thread unsigned __pto_core_id;
#else
#define __pto_core_id pto_sysreg_read(PTO_SR_CORE_ID)
#endif

static __inline__ unsigned pto_core_id(void)
{
    return __pto_core_id;
}

/* This PE's number in the machine. */
static __inline__ unsigned pto_pe_id(void)
{
    return pto_core_id() * PTO_PES_PER_CORE + pto_thread_id();
}

/* Nanoseconds since reset. */
static __inline__ uint64_t pto_time_ns(void)
{
    return pto_sysreg_read(PTO_SR_TIME);
}

/* The rest is in the C library. */

#ifdef __cplusplus
extern "C" {
#endif

unsigned pto_pe_count(void);

/* Call a function on every PE, this one too, and wait until all return. */
void pto_run_on_all_pes(void (*function)(void *), void *argument);

/* In such a function, wait until every PE is here. Elsewhere, do nothing. */
void pto_barrier(void);

#ifdef __linux__

/* How many whole cores there are. See docs/linux-user.md for these three. */
unsigned pto_cores(void);

/* Make this thread one PE of a core. Gives 0, or -1 and errno. */
int pto_join(unsigned core, unsigned pe);

/* Give up this thread's tiles, and its place in a core. */
void pto_leave(void);

#else

/* The board's flattened device tree. */
const void *pto_device_tree(void);

/* Gives the call's result, or the negative of Linux's error number. */
long pto_host_call(long number, long a0, long a1, long a2, long a3);

#endif

#ifdef __cplusplus
}
#endif

#endif
