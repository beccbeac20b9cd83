/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The way to guest memory, by PE and virtual address
 *
 * The PE is the caller's own, or one that stands still for it. An access is
 * always that PE's: it is made in its address space, ends its reservation, and
 * is shown to plugins as its.
 */
#ifndef PTO_PE_MEMORY_H
#define PTO_PE_MEMORY_H

#include "exec/mmu-access-type.h"
#include "pe/pe.h"

/* Probing. These access nothing, and do not fault. */

/* How many of @length bytes at @address can be accessed before one faults. */
uint64_t pto_memory_reach(CPUPTOState *env, uint64_t address, uint64_t length,
                          MMUAccessType access);

/* The same for accesses of @unit bytes, a size that a device may refuse. */
uint64_t pto_memory_reach_in_units(CPUPTOState *env, uint64_t address,
                                   uint64_t length, unsigned unit,
                                   MMUAccessType access);

/*
 * The run of host memory that begins at @address, as for an iovec, or NULL if
 * a device or nothing is there. *@length is cut down to the run's.
 */
void *pto_memory_run(CPUPTOState *env, uint64_t address, uint64_t *length,
                     MMUAccessType access);

/* Whether all of a range is such runs. */
bool pto_memory_is_ram(CPUPTOState *env, uint64_t address, uint64_t length,
                       MMUAccessType access);

bool pto_memory_watched(CPUPTOState *env, uint64_t address, uint64_t length,
                        MMUAccessType access);

/* For TRAPNO, and in words, why @address could not be accessed. */
typedef struct PTODenial {
    uint32_t cause;
    const char *why;
} PTODenial;

PTODenial pto_memory_denial(CPUPTOState *env, uint64_t address,
                            MMUAccessType access);

/* Instructions. Only the caller's own PE may fault or meet a watchpoint. */

/* Raises DATA_PAGE_FAULT at @address unless all of the range is accessible. */
void pto_memory_check(CPUPTOState *env, uint64_t address, uint64_t length,
                      MMUAccessType access, uintptr_t ra);

/* Stops at any watchpoint in a range, before it is accessed. */
void pto_memory_watch(CPUPTOState *env, uint64_t address, uint64_t length,
                      MMUAccessType access, uintptr_t ra);

/*
 * Copy from or to a checked range. Devices and plugins see accesses of @unit
 * bytes. A watchpoint or a device may restart the instruction.
 */
void pto_memory_read(CPUPTOState *env, uint64_t address, void *data,
                     uint64_t length, unsigned unit, uintptr_t ra);
void pto_memory_write(CPUPTOState *env, uint64_t address, const void *data,
                      uint64_t length, unsigned unit, uintptr_t ra);

/* Instructions that go through a host pointer. */

/*
 * The host's address of a range, if it is one run of writable RAM and no
 * watchpoint or plugin may want to see accesses to it. This is the quick way.
 */
uint8_t *pto_memory_plain(CPUPTOState *env, uint64_t address, uint64_t length);

/* After a store: drops translated code and the reservation, dirties pages. */
void pto_memory_written(CPUPTOState *env, uint64_t address, uint64_t length);

/* After stores within a plain range: whether any of them may need that. */
bool pto_memory_tracked(CPUPTOState *env, uint64_t address, uint64_t length);

/* Shows plugins one access to a run that is not plain. */
void pto_memory_trace(CPUPTOState *env, uint64_t address, unsigned size,
                      uint64_t value, MMUAccessType access);

/*
 * A PE calls these around the time that it stands still for others, both times
 * from the same instruction. Plugins see what was done for it at the end.
 */
void pto_memory_lend(CPUPTOState *env);
void pto_memory_reclaim(CPUPTOState *env);

/*
 * Host calls and reports. These reach no device, and no watchpoint or plugin
 * sees them. They give 0, or -EFAULT with nothing copied.
 */
int pto_memory_get(CPUPTOState *env, uint64_t address, void *data, size_t size);
int pto_memory_put(CPUPTOState *env, uint64_t address, const void *data,
                   size_t size);

#endif
