/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Page tables
 */
#ifndef PTO_SYSTEM_MMU_H
#define PTO_SYSTEM_MMU_H

#include "cpu.h"
#include "pe/space.h"

#define PTO_VIRTUAL_ADDRESS_BITS 48
#define PTO_ASID_BITS 16

#define MMU_REG(env, name) \
    ((env)->ring[PTO_KERNEL_RING].regs[PTO_SR_##name##_ACR1 % \
                                       (1 << PTO_RING_SHIFT) - PTO_SR_ECSTATE])

FIELD(TCR, ENABLE, 0, 1)

/* A virtual address, and those after it that are translated with it. */
typedef struct PTOMapping {
    hwaddr physical;
    uint64_t length;
    int prot; /* PAGE_*, for the PE's ring */
    PTOPageState page;
} PTOMapping;

static inline bool pto_is_paged(const CPUPTOState *env)
{
    return env->mmu_index != PTO_MMU_PHYSICAL &&
           FIELD_EX64(MMU_REG(env, TCR), TCR, ENABLE);
}

/* For a PE that is paged. The mapping has 1 to @length bytes. */
PTOMapping pto_mmu_translate(CPUPTOState *env, uint64_t address,
                             uint64_t length);

/* After the PE has changed its ring. */
static inline void pto_mmu_follow_ring(CPUPTOState *env)
{
    if (pto_config(env)->mmu) {
        env->mmu_index = MIN(pto_ring(env), PTO_TASK_RING);
    }
}

/* These do nothing without an MMU. */
void pto_mmu_forget_all(CPUPTOState *env);
void pto_mmu_forget_page(CPUPTOState *env, uint64_t address);
void pto_mmu_forget_asid(CPUPTOState *env, unsigned asid);

/* Appends a line for each step of the walk, or for each run of mappings. */
void pto_mmu_append_walk(GString *text, CPUPTOState *env, uint64_t address);
void pto_mmu_append_mappings(GString *text, CPUPTOState *env);

#endif
