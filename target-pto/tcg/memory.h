/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the CPU itself needs of memory, beside pe/memory.h
 */
#ifndef PTO_TCG_MEMORY_H
#define PTO_TCG_MEMORY_H

#include "cpu.h"
#include "exec/page-protection.h"
#include "pe/memory.h"
#include "tcg/claims.h"

static inline bool pto_prot_allows(int prot, MMUAccessType type)
{
    static const int needed[] = {
        [MMU_DATA_LOAD] = PAGE_READ,
        [MMU_DATA_STORE] = PAGE_WRITE,
        [MMU_INST_FETCH] = PAGE_EXEC,
    };

    return prot & needed[type];
}

/* Whether the caller runs this PE, and so may use its TLB. */
static inline bool pto_is_current(CPUPTOState *env)
{
    return env_cpu(env) == current_cpu;
}

/* Whether a plugin wants to see the accesses of the instruction in hand. */
static inline bool pto_is_traced(CPUPTOState *env)
{
#ifdef CONFIG_PLUGIN
    return env->untraced ||
           (pto_is_current(env) && env_cpu(env)->neg.plugin_mem_cbs);
#else
    return false;
#endif
}

static inline bool pto_has_reserved(CPUPTOState *env, uint64_t address,
                                    uint64_t length)
{
    uint64_t granule = ROUND_DOWN(env->reserved_address, PTO_RESERVATION_BYTES);

    return env->reserved_address != PTO_NO_RESERVATION && length &&
           (granule - address < length ||
            address - granule < PTO_RESERVATION_BYTES);
}

/* Whether a store there would fail some PE's SC. */
static inline bool pto_is_reserved(CPUPTOState *env, uint64_t address,
                                   uint64_t length)
{
    return pto_has_reserved(env, address, length) ||
           (unlikely(pto_claims_watched) &&
            pto_claims_overlap(env, address, length));
}

/* The PE's own store into its reserved granule fails its SC. */
static inline void pto_note_store(CPUPTOState *env, uint64_t address,
                                  uint64_t length)
{
    if (pto_has_reserved(env, address, length)) {
        env->reserved_address = PTO_NO_RESERVATION;
    }
    if (unlikely(pto_claims_watched)) {
        pto_claims_break(env, address, length);
    }
}

/* @bad is the first address at or after @address that cannot be accessed. */
G_NORETURN void pto_raise_inaccessible(CPUPTOState *env, uint64_t address,
                                       uint64_t bad, MMUAccessType type,
                                       uintptr_t ra);
G_NORETURN void pto_raise_misaligned(CPUPTOState *env, uint64_t address,
                                     MMUAccessType type, uintptr_t ra);

#endif
