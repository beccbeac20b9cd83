/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Guest memory in bulk, for helpers. Addresses are physical: there is no MMU.
 */
#ifndef PTO_MEMORY_H
#define PTO_MEMORY_H

#include "cpu.h"

uint64_t pto_memory_reach_slow(CPUPTOState *env, uint64_t address,
                               uint64_t length, MMUAccessType type);

/* How many of @length bytes at @address can be accessed before one faults. */
static inline uint64_t pto_memory_reach(CPUPTOState *env, uint64_t address,
                                        uint64_t length, MMUAccessType type)
{
    if (likely(length <= env->ram_end && address <= env->ram_end - length)) {
        return length;
    }
    return pto_memory_reach_slow(env, address, length, type);
}

/* Raise DATA_PAGE_FAULT at @address unless all of the range is accessible. */
void pto_memory_check(CPUPTOState *env, uint64_t address, uint64_t length,
                      MMUAccessType type, uintptr_t ra);

/*
 * Copy from or to a checked range: RAM a page at a time, devices in accesses
 * of @unit bytes. A watchpoint, or a device under -icount, restarts the
 * instruction. Writing invalidates translated code and the reservation.
 */
void pto_memory_read(CPUPTOState *env, uint64_t address, void *data,
                     uint64_t length, unsigned unit, uintptr_t ra);
void pto_memory_write(CPUPTOState *env, uint64_t address, const void *data,
                      uint64_t length, unsigned unit, uintptr_t ra);

/* The PE's own store into its reserved granule fails its SC. */
static inline void pto_note_store(CPUPTOState *env, uint64_t address,
                                  uint64_t length)
{
    uint64_t granule = ROUND_DOWN(env->reserved_address, PTO_RESERVATION_BYTES);

    if (length && (granule - address < length ||
                   address - granule < PTO_RESERVATION_BYTES)) {
        env->reserved_address = PTO_NO_RESERVATION;
    }
}

void pto_find_ram_end(CPUPTOState *env);
bool pto_cpu_tlb_fill(CPUState *cs, vaddr address, int size,
                      MMUAccessType type, int mmu_idx, bool probe,
                      uintptr_t ra);
G_NORETURN void pto_cpu_do_unaligned_access(CPUState *cs, vaddr address,
                                            MMUAccessType type, int mmu_idx,
                                            uintptr_t ra);
void pto_cpu_do_transaction_failed(CPUState *cs, hwaddr physaddr, vaddr address,
                                   unsigned size, MMUAccessType type,
                                   int mmu_idx, MemTxAttrs attrs,
                                   MemTxResult response, uintptr_t ra);

#endif
