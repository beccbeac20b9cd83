/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A signal's frame, which holds the context that a trap would leave in a
 * kernel's registers: see docs/linux-user.md
 */
#include "qemu/osdep.h"
#include "qemu.h"
#include "user-internals.h"
#include "signal-common.h"
#include "linux-user/trace.h"
#include "linux-user/process.h"
#include "pe/sysreg.h"
#include "tcg/context.h"

#define EBARG(name) (PTO_SR_EBARG##name - PTO_SR_EBARG0)

typedef struct target_sigcontext {
    uint64_t gpr[PTO_GPRS];
    uint64_t ecstate;
    uint64_t ebarg[EBARG(_TPLFLAGS) + 1];
    uint64_t reserved[21];
    uint64_t header[PTO_HEADER_WORDS];
} QEMU_ALIGNED(PTO_STACK_ALIGNMENT) target_sigcontext;

typedef struct target_ucontext {
    abi_ulong tuc_flags, tuc_link;
    target_stack_t tuc_stack;
    target_sigset_t tuc_sigmask;
    uint8_t unused[128 - sizeof(target_sigset_t)];
    target_sigcontext tuc_mcontext;
} target_ucontext;

typedef struct target_rt_sigframe {
    target_siginfo_t info;
    target_ucontext uc;
} target_rt_sigframe;

QEMU_BUILD_BUG_ON(HOST_BIG_ENDIAN);
QEMU_BUILD_BUG_ON(offsetof(target_ucontext, tuc_mcontext) != 176);
QEMU_BUILD_BUG_ON(sizeof(target_sigcontext) != 1024);

/* Leaves the PE with no block open. */
static void save_context(CPUPTOState *env, target_sigcontext *context)
{
    memcpy(context->gpr, env->gpr, sizeof(env->gpr));
    context->ecstate = FIELD_DP64(pto_sysreg_read(env, PTO_SR_CORE_STATE),
                                  ECSTATE, BODY,
                                  FIELD_EX32(env->block.state, STATE, BODY));
    pto_context_save(env, context->ebarg, context->header, env->pc);
    context->ebarg[EBARG(0)] |= R_EBARG0_VALID_MASK | PTO_TASK_RING;
}

static void restore_context(CPUPTOState *env, const target_sigcontext *context)
{
    const char *defect;

    memcpy(&env->gpr[PTO_REG_SP], &context->gpr[PTO_REG_SP],
           sizeof(env->gpr) - sizeof(env->gpr[PTO_REG_ZERO]));
    pto_sysreg_write(env, PTO_SR_CORE_STATE,
                     FIELD_DP64(context->ecstate, CORE_STATE, RING,
                                PTO_TASK_RING));
    defect = pto_context_restore(env, context->ebarg, context->header);
    if (defect) {
        pto_context_clear(env);
        env->pc = context->ebarg[EBARG(_TPC)];
        pto_signal_bad_context(env, defect);
    }
}

/* One that would overflow the alternate stack goes nowhere. */
static abi_ulong place_frame(CPUPTOState *env, struct target_sigaction *action)
{
    abi_ulong sp = get_sp_from_cpustate(env);

    if (on_sig_stack(sp) && !on_sig_stack(sp - sizeof(target_rt_sigframe))) {
        return -1;
    }
    return ROUND_DOWN(target_sigsp(sp, action) - sizeof(target_rt_sigframe),
                      PTO_STACK_ALIGNMENT);
}

void setup_rt_frame(int signal, struct target_sigaction *action,
                    target_siginfo_t *info, target_sigset_t *mask,
                    CPUPTOState *env)
{
    abi_ulong address = place_frame(env, action);
    target_rt_sigframe *frame;

    trace_user_setup_rt_frame(env, address);
    if (!lock_user_struct(VERIFY_WRITE, frame, address, 0)) {
        force_sigsegv(signal);
        return;
    }
    pto_log_handled_fault(env, signal);
    *frame = (target_rt_sigframe) { .info = *info, .uc.tuc_sigmask = *mask };
    target_save_altstack(&frame->uc.tuc_stack, env);
    save_context(env, &frame->uc.tuc_mcontext);
    unlock_user_struct(frame, address, 1);

    env->pc = action->_sa_handler;
    env->gpr[PTO_REG_SP] = address;
    env->gpr[PTO_REG_A0] = signal;
    env->gpr[PTO_REG_A1] = address + offsetof(target_rt_sigframe, info);
    env->gpr[PTO_REG_A2] = address + offsetof(target_rt_sigframe, uc);
    pto_set_gpr(env, PTO_REG_RA, action->sa_flags & TARGET_SA_RESTORER
                                     ? action->sa_restorer : 0);
}

long do_rt_sigreturn(CPUPTOState *env)
{
    abi_ulong address = get_sp_from_cpustate(env);
    target_rt_sigframe frame; /* a copy, which no other thread can change */
    sigset_t mask;

    trace_user_do_rt_sigreturn(env, address);
    if (address % PTO_STACK_ALIGNMENT ||
        copy_from_user(&frame, address, sizeof(frame))) {
        force_sig(TARGET_SIGSEGV);
        return -QEMU_ESIGRETURN;
    }
    target_to_host_sigset(&mask, &frame.uc.tuc_sigmask);
    set_sigmask(&mask);
    restore_context(env, &frame.uc.tuc_mcontext);
    target_restore_altstack(&frame.uc.tuc_stack, env);
    return -QEMU_ESIGRETURN;
}
