/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Scalar floating point
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "internals.h"

uint64_t pto_fpu_state(CPUPTOState *env)
{
    return FIELD_DP64(0, CORE_STATE, FPU, env->frm);
}

void pto_fpu_set_state(CPUPTOState *env, uint64_t core_state)
{
    env->frm = FIELD_EX64(core_state, CORE_STATE, FPU);
}

void pto_fpu_raise(CPUPTOState *env, unsigned flags)
{
    env->frm |= flags;
}
