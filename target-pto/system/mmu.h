/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Page tables
 */
#ifndef PTO_SYSTEM_MMU_H
#define PTO_SYSTEM_MMU_H

#include "mode.h"
#include "pe/space.h"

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

/* Appends a line for each step of the walk, or for each run of mappings. */
void pto_mmu_append_walk(GString *text, CPUPTOState *env, uint64_t address);
void pto_mmu_append_mappings(GString *text, CPUPTOState *env);

#endif
