/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a process adds to a PE. It is a task in ring 2, as under a kernel with
 * mmu=on, and QEMU stands in for all that lies in the rings below.
 */
#include "qemu/osdep.h"
#include <linux/futex.h>
#include <sys/syscall.h>
#include "qemu/memalign.h"
#include "qemu/rcu.h"
#include "qemu/timer.h"
#include "qemu.h"
#include "user-internals.h"
#include "user/safe-syscall.h"
#include "exec/helper-proto.h"
#include "mode.h"
#include "linux-user/process.h"
#include "pe/debug.h"
#include "pe/sysreg.h"
#include "tcg/memory.h"

static void record_sigsegv(CPUState *cs, vaddr address, MMUAccessType type,
                           bool unmapped, uintptr_t ra)
{
    pto_raise_inaccessible(cpu_env(cs), address, address, type, ra);
}

static void record_sigbus(CPUState *cs, vaddr address, MMUAccessType type,
                          uintptr_t ra)
{
    pto_raise_misaligned(cpu_env(cs), address, type, ra);
}

void pto_mode_class_init(CPUClass *cc, TCGCPUOps *tcg_ops)
{
    pto_program_add_properties(OBJECT_CLASS(cc));
    tcg_ops->debug_excp_handler = pto_debug_excp_handler;
    tcg_ops->record_sigsegv = record_sigsegv;
    tcg_ops->record_sigbus = record_sigbus;
}

void pto_mode_tcg_init(void)
{
}

void pto_mode_init(PTOCPU *cpu)
{
    cpu->cfg.isa = pto_program.isa;
    cpu->cfg.blocks_in_turn = pto_team_counter();
    pto_thread_init(cpu);
}

void pto_mode_reset(PTOCPU *cpu)
{
    cpu->cfg.mmu = true;
    cpu->env.core_state = PTO_TASK_RING;
    /* Other compilers' programs know of no kernel, nor of what it forbids. */
    cpu->env.mmu_index = cpu->cfg.isa.dialect == PTO_DIALECT_ASL
                             ? PTO_MMU_TASK : PTO_MMU_PHYSICAL;
}

typedef struct Remains {
    struct rcu_head rcu;
    void *object;
} Remains;

static void free_remains(Remains *remains)
{
    qemu_vfree(remains->object);
    g_free(remains);
}

/* Other threads may be looking through the list of PEs, as for claims. */
static void free_later(void *object)
{
    Remains *remains = g_new(Remains, 1);

    remains->object = object;
    call_rcu(remains, free_remains, rcu);
}

void pto_mode_finalize(PTOCPU *cpu)
{
    OBJECT(cpu)->free = free_later;
    pto_thread_finalize(cpu);
}

/* Sleep */

void pto_cpu_sleep(CPUPTOState *env, uintptr_t ra)
{
    env_cpu(env)->exception_index = EXCP_HLT;
    cpu_loop_exit_restore(env_cpu(env), ra);
}

void pto_await_waking(CPUPTOState *env)
{
    safe_syscall(SYS_futex, &env->wait, FUTEX_WAIT_PRIVATE, PTO_WAIT_COLLECTIVE,
                 NULL);
}

void pto_cpu_wake(CPUPTOState *env)
{
    qatomic_store_release(&env->wait, PTO_WAIT_NONE);
    if (!pto_program.has_team) {
        syscall(SYS_futex, &env->wait, FUTEX_WAKE_PRIVATE, 1);
    }
}

/* There are no interrupts, timers or page tables. */

uint32_t pto_tb_conditions(CPUPTOState *env)
{
    return env_cpu(env)->singlestep_enabled ? 0 : pto_breakpoint_conditions(env);
}

uint64_t pto_time(CPUPTOState *env)
{
    return get_clock();
}

uint64_t pto_pending_interrupts(CPUPTOState *env, unsigned ring)
{
    return 0;
}

void pto_timer_update(CPUPTOState *env)
{
}

void pto_mmu_forget_all(CPUPTOState *env)
{
}

void pto_mmu_forget_page(CPUPTOState *env, uint64_t address)
{
}

void pto_mmu_forget_asid(CPUPTOState *env, unsigned asid)
{
}

void helper_bwi(CPUPTOState *env)
{
}

/* Nothing sets a limit. */
void helper_near_limit(CPUPTOState *env, uint32_t single)
{
    g_assert_not_reached();
}
