/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PE's address space, which pe/memory.h is built on
 *
 * The kind of emulation provides these, and with them pto_memory_plain(),
 * pto_memory_tracked() and pto_memory_written(). None needs the PE's TLB.
 */
#ifndef PTO_PE_SPACE_H
#define PTO_PE_SPACE_H

#include "exec/mmu-access-type.h"
#include "pe/pe.h"

/* Why page tables withhold rights. All zero where there are none. */
typedef struct PTOPageState {
    bool absent, unaccessed;
    uint8_t forbidden; /* PAGE_* */
} PTOPageState;

/* Addresses with the same rights, in one device or one run of host memory. */
typedef struct PTOExtent {
    uint64_t length;
    int prot;      /* PAGE_*; 0 where there is nothing */
    PTOPageState page;
    uint8_t *host; /* NULL unless it is memory */
} PTOExtent;

/* The extent that begins at @address, of at most @length bytes. */
PTOExtent pto_space_find(CPUPTOState *env, uint64_t address, uint64_t length);

/* After a write to host memory: drops translated code, dirties pages. */
void pto_space_dirty(CPUPTOState *env, uint64_t address, uint64_t length);

bool pto_space_device_accepts(CPUPTOState *env, uint64_t address, unsigned size,
                              MMUAccessType access);
void pto_space_device_access(CPUPTOState *env, uint64_t address, void *data,
                             unsigned size, MMUAccessType access);

#endif
