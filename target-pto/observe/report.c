/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Explaining a fault
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/log.h"
#include "cpu.h"
#include "disas.h"
#include "observe/origin.h"
#include "observe/report.h"
#include "pe/memory.h"
#include "observe/symbols.h"
#include "isa/print.h"

/* A longer way from BPC to TPC is no header, and is left out. */
#define MAX_HEADER_BYTES 128

const char *pto_trap_name(PTOTrap trap)
{
    static const char *const names[] = {
#define TRAP(name, number) [number] = (#name),
#include "isa/traps.def"
#undef TRAP
    };

    return names[trap];
}

/* The instruction at @pc, without faulting or touching a device. */
uint64_t pto_peek_insn(CPUPTOState *env, uint64_t pc)
{
    uint8_t bytes[sizeof(uint64_t)] = { };
    size_t size = pto_memory_reach(env, pc, sizeof(bytes), MMU_INST_FETCH);

    pto_memory_get(env, pc, bytes, size);
    return extract64(ldq_le_p(bytes), 0,
                     (int)pto_insn_length(lduw_le_p(bytes)) * BITS_PER_BYTE);
}

bool pto_commits_first(CPUPTOState *env, uint64_t pc)
{
    return pto_insn_commits(&pto_config(env)->isa, pto_config(env)->compat,
                            pto_peek_insn(env, pc));
}

static bool is_fetchable(CPUPTOState *env, uint64_t pc)
{
    unsigned length = pto_insn_length(pto_peek_insn(env, pc));

    return !(pc & 1) &&
           pto_memory_reach(env, pc, length, MMU_INST_FETCH) == length;
}

/* Returns the next instruction's address. */
static uint64_t append_insn(GString *text, CPUPTOState *env, uint64_t pc)
{
    uint64_t insn = pto_peek_insn(env, pc);

    if (is_fetchable(env, pc)) {
        g_string_append_printf(text, "\n  %s 0x%" PRIx64 ":  ",
                               pc == env->pc ? "=>" : "  ", pc);
        pto_disassemble(text, &pto_config(env)->isa, pc, insn);
    }
    return pc + pto_insn_length(insn);
}

void pto_append_code(GString *text, CPUPTOState *env)
{
    uint64_t pc = pto_block_bpc(&env->block);
    bool has_header = FIELD_EX32(env->block.state, STATE, HEADER) &&
                      env->pc - pc <= MAX_HEADER_BYTES;

    while (has_header && pc < env->pc) {
        pc = append_insn(text, env, pc);
    }
    append_insn(text, env, env->pc);
    if (has_header && pto_commits_first(env, env->pc)) {
        g_string_append(text, "  (commits the bundle above)");
    }
}

static char *describe(CPUPTOState *env, const char *what)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "PE%d: TPC ", env_cpu(env)->cpu_index);
    pto_append_address(text, env->pc);
    g_string_append_printf(text, ": %s", what);
    pto_append_code(text, env);
    if (!is_fetchable(env, env->pc)) {
        /* The best hint at who came here. */
        g_string_append(text, "\n     ra is ");
        pto_append_address(text, env->gpr[PTO_REG_RA]);
    }
    pto_append_origin(text, &pto_config(env)->isa, pto_peek_insn(env, env->pc));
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

void pto_report(CPUPTOState *env, const char *what)
{
    g_autofree char *report = describe(env, what);

    error_report("%s", report);
}
