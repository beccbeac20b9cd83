/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PE's address space on a board
 */
#ifndef PTO_SYSTEM_MEMORY_H
#define PTO_SYSTEM_MEMORY_H

#include "cpu.h"

void pto_space_init(CPUPTOState *env);
void pto_space_finalize(CPUPTOState *env);

/* The host's address of a range, if it is one run of writable RAM. */
void *pto_physical_ram(CPUPTOState *env, hwaddr physical, uint64_t length);

/* Looks afresh at where the board has its RAM. */
void pto_space_flush(CPUPTOState *env);

hwaddr pto_cpu_get_phys_page_debug(CPUState *cs, vaddr address);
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
