/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PTO_TARGET_CPU_H
#define PTO_TARGET_CPU_H

#include "linux-user/hooks.h"

static inline void cpu_clone_regs_child(CPUPTOState *env, target_ulong sp,
                                        unsigned flags)
{
    if (sp) {
        env->gpr[PTO_REG_SP] = sp;
    }
    env->gpr[PTO_REG_A0] = 0;
    pto_thread_cloned(env, !(flags & CLONE_VM));
}

static inline void cpu_clone_regs_parent(CPUPTOState *env, unsigned flags)
{
}

static inline void cpu_set_tls(CPUPTOState *env, target_ulong pointer)
{
    env->thread_ptr = pointer;
}

static inline abi_ulong get_sp_from_cpustate(CPUPTOState *env)
{
    return env->gpr[PTO_REG_SP];
}

#endif
