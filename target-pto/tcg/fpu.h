/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The floating-point fields of CORE_STATE
 */
#ifndef PTO_TCG_FPU_H
#define PTO_TCG_FPU_H

#include "cpu.h"

uint64_t pto_fpu_state(CPUPTOState *env);
void pto_fpu_set_state(CPUPTOState *env, uint64_t core_state);

/* The sticky flags, as PTO_FLAG_*, among other bits. */
static inline unsigned pto_fpu_flags(CPUPTOState *env)
{
    return env->fp_status.float_exception_flags;
}

static inline void pto_fpu_raise(CPUPTOState *env, unsigned flags)
{
    env->fp_status.float_exception_flags |= flags;
}

#endif
