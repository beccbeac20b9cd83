/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Explaining a fault, and stopping the machine for one that is fatal
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/log.h"
#include "cpu.h"
#include "disas.h"
#include "internals.h"
#include "memory.h"
#include "disas/disas.h"
#include "exec/exec-all.h"
#include "exec/gdbstub.h"
#include "gdbstub/internals.h"
#include "system/runstate.h"

/* A longer way from BPC to TPC is no header, and is left out. */
#define MAX_HEADER_BYTES 128

const char *pto_trap_name(PTOTrap trap)
{
    static const char *const names[] = {
#define TRAP(name, number) [number] = #name,
#include "isa/traps.def"
#undef TRAP
    };

    return names[trap];
}

/* The instruction at @pc, without faulting or touching a device. */
uint64_t pto_peek_insn(CPUPTOState *env, uint64_t pc)
{
    uint8_t bytes[sizeof(uint64_t)] = { };

    cpu_memory_rw_debug(env_cpu(env), pc, bytes,
                        pto_memory_reach(env, pc, sizeof(bytes), MMU_INST_FETCH),
                        false);
    return extract64(ldq_le_p(bytes), 0,
                     (int)pto_insn_length(lduw_le_p(bytes)) * BITS_PER_BYTE);
}

/* Returns the next instruction's address. */
static uint64_t append_insn(GString *text, CPUPTOState *env, uint64_t pc)
{
    uint64_t insn = pto_peek_insn(env, pc);
    unsigned length = pto_insn_length(insn);

    if (!(pc & 1) &&
        pto_memory_reach(env, pc, length, MMU_INST_FETCH) == length) {
        g_string_append_printf(text, "\n  %s 0x%" PRIx64 ":  ",
                               pc == env->pc ? "=>" : "  ", pc);
        pto_disassemble(text, pc, insn);
    }
    return pc + length;
}

static char *describe(CPUPTOState *env, const char *what)
{
    GString *text = g_string_new(NULL);
    const char *symbol = lookup_symbol(env->pc);
    uint64_t pc = pto_block_bpc(&env->block);

    g_string_printf(text, "PE%d: TPC 0x%" PRIx64, env_cpu(env)->cpu_index,
                    env->pc);
    if (*symbol) {
        g_string_append_printf(text, " <%s>", symbol);
    }
    g_string_append_printf(text, ": %s", what);

    if (FIELD_EX32(env->block.state, STATE, HEADER) &&
        env->pc - pc <= MAX_HEADER_BYTES) {
        while (pc < env->pc) {
            pc = append_insn(text, env, pc);
        }
    }
    append_insn(text, env, env->pc);
    return g_string_free(text, false);
}

void pto_log_fault(CPUPTOState *env, PTOTrap trap, const char *reason)
{
    if (qemu_loglevel_mask(LOG_GUEST_ERROR)) {
        g_autofree char *what =
            g_strdup_printf("%s: %s", pto_trap_name(trap), reason);
        g_autofree char *report = describe(env, what);

        qemu_log("%s\n", report);
    }
}

static bool debugger_attached(void)
{
    return gdbserver_state.init && gdbserver_state.c_cpu;
}

void pto_stop_machine(CPUPTOState *env, uintptr_t ra, const char *reason, ...)
{
    CPUState *cs = env_cpu(env);
    char *what, *report;
    va_list args;

    va_start(args, reason);
    what = g_strdup_vprintf(reason, args);
    va_end(args);

    pto_unwind(env, ra);
    report = describe(env, what);
    error_report("%s", report);
    g_free(report);
    g_free(what);

    if (debugger_attached()) {
        cs->exception_index = EXCP_DEBUG;
        cpu_loop_exit(cs);
    }
    env->wait = PTO_WAIT_RESET;
    qemu_system_shutdown_request_with_code(SHUTDOWN_CAUSE_GUEST_SHUTDOWN,
                                           EXIT_FAILURE);
    cs->halted = 1;
    cs->exception_index = EXCP_HLT;
    cpu_loop_exit(cs);
}
