/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Running a thread
 */
#include "qemu/osdep.h"
#include "qemu.h"
#include "user-internals.h"
#include "user/cpu_loop.h"
#include "signal-common.h"
#include "exec/translation-block.h"
#include "linux-user/process.h"
#include "tile/bundle.h"

#define ACRC_LENGTH 4

static abi_long call(CPUPTOState *env, int number)
{
    const uint64_t *a = &env->gpr[PTO_REG_A0];
    bool exits = number == TARGET_NR_exit || number == TARGET_NR_exit_group;

    if (pto_program.has_team && exits) {
        if (pto_team_exit(env, number == TARGET_NR_exit_group)) {
            return -QEMU_ESIGRETURN;
        }
        number = TARGET_NR_exit_group;
    } else if (pto_program.has_team && number == TARGET_NR_clone) {
        return -TARGET_ENOSYS; /* the child could not take its turns */
    } else if (number == TARGET_NR_exit) {
        pto_leave_core(env);
    }
    return do_syscall(env, number, a[0], a[1], a[2], a[3], a[4], a[5], 0, 0);
}

static void system_call(CPUPTOState *env)
{
    uint64_t number = env->gpr[pto_isa_dialect(&pto_program.isa)->call_register];
    uint32_t state = env->block.state;
    abi_long result;

    /* As a kernel would leave it, so that the block must end here. */
    if (env->mmu_index == PTO_MMU_TASK) {
        env->block.state |= R_STATE_REQUEST_MASK;
    }
    env->reserved_address = PTO_NO_RESERVATION;
    env->pc += ACRC_LENGTH;
    result = number <= INT_MAX ? call(env, (int)number) : -TARGET_ENOSYS;
    if (result == -QEMU_ERESTARTSYS) {
        env->pc -= ACRC_LENGTH;
        env->block.state = state;
    } else if (result != -QEMU_ESIGRETURN) {
        env->gpr[PTO_REG_A0] = result;
    }
}

/* Or else it is part way through an instruction. */
static bool can_take_signal(CPUPTOState *env)
{
    return !FIELD_EX32(env->block.state, STATE, COMMITTED) &&
           (!pto_tiles_in_collective(env->tiles) ||
            pto_tiles_withdraw(env->tiles));
}

static void take_signals(CPUPTOState *env)
{
    CPUState *cs = env_cpu(env);
    TaskState *task = get_task_state(cs);
    bool stops_all = pto_has_debugger();

    if (!task->sync_signal.pending && !can_take_signal(env)) {
        cs->cflags_next_tb = cs->tcg_cflags | CF_NOIRQ | 1;
        cpu_exit(cs);
        return;
    }
    if (stops_all) {
        start_exclusive();
    }
    process_pending_signals(env);
    if (stops_all) {
        end_exclusive();
    }
    pto_thread(env)->signal = 0;
}

static void run(CPUPTOState *env)
{
    CPUState *cs = env_cpu(env);
    int reason;

    /* Or another thread's kick would end a step before its instruction. */
    if (cs->singlestep_enabled && cs->cflags_next_tb == -1) {
        cs->cflags_next_tb = cs->tcg_cflags | CF_NO_GOTO_TB | CF_NO_GOTO_PTR |
                             CF_SINGLE_STEP | CF_NOIRQ | 1;
    }
    cpu_exec_start(cs);
    reason = cpu_exec(cs);
    cpu_exec_end(cs);
    process_queued_cpu_work(cs);

    switch (reason) {
    case PTO_EXCP_SYSCALL:
        system_call(env);
        break;
    case EXCP_HLT:
        if (!pto_program.has_team) {
            pto_await_waking(env);
        }
        break;
    case EXCP_DEBUG:
        force_sig_fault(TARGET_SIGTRAP, TARGET_TRAP_BRKPT, env->pc);
        break;
    case EXCP_ATOMIC:
        cpu_exec_step_atomic(cs);
        if (cs->exception_index >= 0) {
            return; /* a trap, which cpu_exec() will now give */
        }
        break;
    case EXCP_INTERRUPT:
        break;
    default:
        pto_signal_fault(env, reason);
        break;
    }
    if (qatomic_read(&get_task_state(cs)->signal_pending)) {
        take_signals(env);
    }
}

void cpu_loop(CPUPTOState *env)
{
    for (;;) {
        run(env);
        if (pto_program.has_team) {
            env = pto_team_next(env);
        }
    }
}

void target_cpu_copy_regs(CPUPTOState *env, target_pt_regs *regs)
{
    env->pc = regs->tpc;
    env->gpr[PTO_REG_SP] = regs->sp;
    if (pto_program.has_team) {
        pto_team_start(env);
    }
}
