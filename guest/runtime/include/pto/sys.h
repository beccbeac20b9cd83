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

static __inline__ unsigned pto_core_id(void)
{
    return pto_sysreg_read(PTO_SR_CORE_ID);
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

/* The board's flattened device tree. */
const void *pto_device_tree(void);

/* Gives the call's result, or the negative of Linux's error number. */
long pto_host_call(long number, long a0, long a1, long a2, long a3);

#ifdef __cplusplus
}
#endif

#endif
