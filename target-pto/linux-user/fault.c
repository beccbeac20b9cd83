/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Traps, which become system calls and signals
 */
#include "qemu/osdep.h"
#include <sys/resource.h>
#include "qemu.h"
#include "user-internals.h"
#include "signal-common.h"
#include "exec/helper-proto.h"
#include "linux-user/process.h"
#include "observe/report.h"

#define SYSTEM_CALL_REQUEST 1

typedef struct Signal {
    int number, code;
    bool at_argument; /* si_addr is that, and not TPC */
} Signal;

static Signal signal_of(PTOTrap trap, uint32_t cause)
{
    switch (trap) {
    case PTO_TRAP_ILLEGAL_INST:
        return (Signal) { TARGET_SIGILL, TARGET_ILL_ILLOPC };
    case PTO_TRAP_BUNDLE_TRAP:
        return (Signal) { TARGET_SIGILL, TARGET_ILL_ILLOPN };
    case PTO_TRAP_SW_BREAKPOINT:
        return (Signal) { TARGET_SIGTRAP, TARGET_TRAP_BRKPT };
    case PTO_TRAP_INST_PC_FAULT:
    case PTO_TRAP_DATA_ALIGN_FAULT:
        return (Signal) { TARGET_SIGBUS, TARGET_BUS_ADRALN, true };
    case PTO_TRAP_INST_PAGE_FAULT:
    case PTO_TRAP_DATA_PAGE_FAULT:
        return (Signal) {
            TARGET_SIGSEGV,
            (cause & ~PTO_CAUSE_WRITE) == PTO_CAUSE_FORBIDDEN
                ? TARGET_SEGV_ACCERR : TARGET_SEGV_MAPERR,
            true
        };
    default:
        return (Signal) { TARGET_SIGILL, TARGET_ILL_ILLTRP };
    }
}

static void report(CPUPTOState *env)
{
    PTOThread *thread = pto_thread(env);
    g_autofree char *what =
        g_strdup_printf("%s: %s", pto_trap_name(thread->trap), thread->reason);

    pto_report(env, what);
    thread->signal = 0;
}

void pto_signal_fault(CPUPTOState *env, PTOTrap trap)
{
    Signal signal = signal_of(trap, env->trap.cause);

    /* That PE gets the signal, and this one waits for it again. */
    if (trap == PTO_TRAP_DATA_PAGE_FAULT && env->trap.cause == PTO_CAUSE_PEER) {
        return;
    }
    pto_thread(env)->signal = signal.number;
    pto_thread(env)->trap = trap;
    if (pto_has_debugger()) {
        report(env);
    }
    force_sig_fault(signal.number, signal.code,
                    signal.at_argument ? env->trap.argument : env->pc);
}

void pto_signal_bad_context(CPUPTOState *env, const char *defect)
{
    g_strlcpy(pto_thread(env)->reason, defect, PTO_REASON_MAX);
    pto_signal_fault(env, PTO_TRAP_EXEC_STATE_CHECK);
}

void pto_log_handled_fault(CPUPTOState *env, int signal)
{
    PTOThread *thread = pto_thread(env);

    if (signal == thread->signal) {
        pto_log_fault(env, thread->trap, thread->reason);
        thread->signal = 0;
    }
}

void pto_explain_death(CPUPTOState *env, int signal)
{
    /* Any signal's handler may have lacked a stack. */
    if (pto_thread(env)->signal) {
        report(env);
    }
    /* A core file would be the emulator's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit) { 0, 0 });
}

bool pto_unwind(CPUPTOState *env, uintptr_t ra)
{
    return ra && cpu_restore_state(env_cpu(env), ra);
}

void pto_take_fault(CPUPTOState *env, PTOTrap trap, uint32_t cause,
                    uint64_t argument, const char *reason)
{
    g_strlcpy(pto_thread(env)->reason, reason, PTO_REASON_MAX);
    env->trap = (PTOPendingTrap) { cause, argument };
    env_cpu(env)->exception_index = trap;
    cpu_loop_exit(env_cpu(env));
}

void helper_acrc(CPUPTOState *env, uint32_t request)
{
    if (request != SYSTEM_CALL_REQUEST) {
        pto_raise_here(env, PTO_TRAP_SCALL, 0, "a process may make only "
                       "request 1, a system call, and not %u", request);
    }
    env_cpu(env)->exception_index = PTO_EXCP_SYSCALL;
    cpu_loop_exit(env_cpu(env));
}

void helper_acre(CPUPTOState *env)
{
    pto_raise_here(env, PTO_TRAP_EXEC_STATE_CHECK, 0,
                   "a process holds no saved context");
}
