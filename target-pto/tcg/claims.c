/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reservations that other PEs' writes break
 *
 * Any SC fails if its value has changed. After an LR with a scope, it must also
 * fail if a write of that scope has touched the granule and changed nothing. So
 * such an LR leaves a claim: the granule's host address, with the scope in the
 * low bits. Each scoped LR, SC and write holds its granule's lock meanwhile.
 *
 * That slows scoped writes, so they are left alone until there is a claim.
 * Under the checker every atomic instruction takes the lock.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "pe/fetch.h"
#include "pe/lock.h"
#include "pe/memory.h"
#include "tcg/claims.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "exec/tb-flush.h"

#define LOCKS 61

bool pto_claims_watched;

static struct {
    QemuSpin spin;
} QEMU_ALIGNED(64) locks[LOCKS];

/* Of the instruction that this thread is running. */
static __thread QemuSpin *held;
static __thread uintptr_t granule; /* 0 unless it is in RAM */

static void __attribute__((constructor)) init_locks(void)
{
    for (int n = 0; n < LOCKS; n++) {
        qemu_spin_init(&locks[n].spin);
    }
}

static uintptr_t granule_at(CPUPTOState *env, uint64_t address)
{
    uint64_t length = 1;
    void *host = pto_memory_run(env, address, &length, MMU_DATA_LOAD);

    return ROUND_DOWN((uintptr_t)host, PTO_RESERVATION_BYTES);
}

/* Whether another PE claims any of these bytes; if @lose, it no longer does. */
static bool find_claims(CPUPTOState *env, PTOScope scope, uintptr_t host,
                        uint64_t length, bool lose)
{
    uintptr_t first = ROUND_DOWN(host, PTO_RESERVATION_BYTES);
    bool found = false;
    CPUState *cs;

    CPU_FOREACH(cs) {
        CPUPTOState *other = cpu_env(cs);
        uintptr_t claim = qatomic_read(&other->claim);

        if (other != env && claim % PTO_RESERVATION_BYTES == scope &&
            claim - scope - first < host + length - first &&
            (scope == PTO_SCOPE_INTER || other->core == env->core)) {
            found = true;
            if (lose) {
                qatomic_cmpxchg(&other->claim, claim, PTO_CLAIM_LOST);
            }
        }
    }
    return found;
}

static bool find_in_range(CPUPTOState *env, uint64_t address, uint64_t length,
                          bool lose)
{
    bool found = false;

    for (uint64_t done = 0, run; done < length; done += run) {
        void *host;

        run = length - done;
        host = pto_memory_run(env, address + done, &run, MMU_DATA_STORE);
        found |= host &&
                 find_claims(env, PTO_SCOPE_INTRA, (uintptr_t)host, run, lose);
    }
    return found;
}

bool pto_claims_overlap(CPUPTOState *env, uint64_t address, uint64_t length)
{
    return find_in_range(env, address, length, false);
}

void pto_claims_break(CPUPTOState *env, uint64_t address, uint64_t length)
{
    smp_mb(); /* the write comes before an LR whose claim this misses */
    find_in_range(env, address, length, true);
}

void pto_claims_unlock(void)
{
    if (held) {
        qemu_spin_unlock(g_steal_pointer(&held));
    }
}

void helper_lock_granule(CPUPTOState *env, uint64_t address)
{
    granule = granule_at(env, address);
    if (granule) {
        held = &locks[granule / PTO_RESERVATION_BYTES % LOCKS].spin;
        pto_lock(held);
        pto_fetch_line((void *)granule, true);
    }
}

/* Before LR's load. */
void helper_claim_granule(CPUPTOState *env, uint32_t scope)
{
    qatomic_set_mb(&env->claim, granule ? granule + scope : 0);
}

void helper_unlock_granule(CPUPTOState *env, uint32_t scope, uint64_t written)
{
    if (written && granule) {
        find_claims(env, scope, granule, 1, true);
    }
    pto_claims_unlock();
}

static void watch_claims(CPUState *cs, run_on_cpu_data unused)
{
    if (!pto_claims_watched) {
        pto_claims_watched = true;
        tb_flush(cs);
    }
}

/* The LR runs again, once all code is to be translated anew. */
void helper_watch_claims(CPUPTOState *env)
{
    CPUState *cs = env_cpu(env);

    async_safe_run_on_cpu(cs, watch_claims, RUN_ON_CPU_NULL);
    cs->exception_index = EXCP_INTERRUPT;
    cpu_loop_exit_restore(cs, GETPC());
}

void pto_claim_again(CPUPTOState *env)
{
    uintptr_t at = granule_at(env, env->reserved_address);

    /* Loading has dropped all translated code. */
    pto_claims_watched = true;
    env->claim = at ? at + env->reserved_scope : 0;
}
