/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the kind of emulation adds to a PE: see system/cpu.c and linux-user/cpu.c
 */
#ifndef PTO_MODE_H
#define PTO_MODE_H

#include "cpu.h"
#include "accel/tcg/cpu-ops.h"

void pto_mode_class_init(CPUClass *cc, TCGCPUOps *tcg_ops);
void pto_mode_tcg_init(void);

void pto_mode_init(PTOCPU *cpu);
void pto_mode_reset(PTOCPU *cpu);
void pto_mode_finalize(PTOCPU *cpu);

/* Behind the system registers */
uint64_t pto_time(CPUPTOState *env);
void pto_timer_update(CPUPTOState *env);
uint64_t pto_pending_interrupts(CPUPTOState *env, unsigned ring);

#define PTO_VIRTUAL_ADDRESS_BITS 48
#define PTO_ASID_BITS 16

/* After the PE has changed its ring, which a process cannot. */
static inline void pto_mmu_follow_ring(CPUPTOState *env)
{
#ifndef CONFIG_USER_ONLY
    if (pto_config(env)->mmu) {
        env->mmu_index = MIN(pto_ring(env), PTO_TASK_RING);
    }
#endif
}

/* These do nothing without page tables. */
void pto_mmu_forget_all(CPUPTOState *env);
void pto_mmu_forget_page(CPUPTOState *env, uint64_t address);
void pto_mmu_forget_asid(CPUPTOState *env, unsigned asid);

#endif
