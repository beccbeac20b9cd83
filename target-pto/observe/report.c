/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Explaining a fault
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/log.h"
#include "cpu.h"
#include "disas.h"
#include "observe/backtrace.h"
#include "observe/capacity.h"
#include "observe/origin.h"
#include "observe/report.h"
#include "pe/memory.h"
#include "pe/space.h"
#include "observe/symbols.h"

/* A longer way from BPC to TPC is no header, and is left out. */
#define MAX_HEADER_BYTES 128
/* Of one instruction in a run of faults, which may be a trap loop. */
#define MAX_LOGGED_REPEATS 256

const char *pto_trap_name(PTOTrap trap)
{
    static const char *const names[] = {
#define TRAP(name, number) [number] = (#name),
#include "isa/traps.def"
#undef TRAP
    };

    return names[trap];
}

bool pto_peek_word(CPUPTOState *env, uint64_t address, uint64_t *value)
{
    uint8_t bytes[sizeof(*value)] = { };
    size_t size = 0;

    /* Code need not be readable, nor a stack executable. */
    while (size < sizeof(bytes)) {
        PTOExtent extent = pto_space_find(env, address + size,
                                          sizeof(bytes) - size);

        if (!extent.host || !extent.prot) {
            break;
        }
        memcpy(bytes + size, extent.host, extent.length);
        size += extent.length;
    }
    *value = ldq_le_p(bytes);
    return size == sizeof(bytes);
}

uint64_t pto_peek_insn(CPUPTOState *env, uint64_t pc)
{
    uint64_t word;

    pto_peek_word(env, pc, &word);
    return extract64(word, 0, (int)pto_insn_length(word) * BITS_PER_BYTE);
}

PTOInsnText pto_insn_at(CPUPTOState *env, uint64_t pc)
{
    PTOInsnText insn;

    pto_insn_text(&insn, &pto_config(env)->isa, pc, pto_peek_insn(env, pc));
    return insn;
}

bool pto_commits_first(CPUPTOState *env, uint64_t pc)
{
    return pto_insn_commits(&pto_config(env)->isa, pto_config(env)->compat,
                            pto_peek_insn(env, pc));
}

bool pto_is_fetchable(CPUPTOState *env, uint64_t pc)
{
    unsigned length = pto_insn_length(pto_peek_insn(env, pc));

    return !(pc & 1) &&
           pto_memory_reach(env, pc, length, MMU_INST_FETCH) == length;
}

/* Returns the next instruction's address. */
static uint64_t append_insn(GString *text, CPUPTOState *env, uint64_t pc)
{
    uint64_t insn = pto_peek_insn(env, pc);

    if (pto_is_fetchable(env, pc)) {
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

static char *describe(CPUPTOState *env, const char *what,
                      PTOFaultDetails details)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "PE%d: TPC ", env_cpu(env)->cpu_index);
    pto_append_address(text, env->pc);
    g_string_append_printf(text, ": %s", what);
    pto_append_code(text, env);
    /* A deadlock has listed the PEs that wait. */
    if (env->wait == PTO_WAIT_NONE) {
        pto_append_backtrace(text, env, 0);
    }
    if (details.overflow) {
        pto_append_overflow(text, env, details.overflow);
    }
    if (details.consumer) {
        g_string_append(text, "\n  Its last use was in ");
        pto_append_place(text, details.consumer);
    }
    pto_append_origin(text, &pto_config(env)->isa, pto_peek_insn(env, env->pc));
    return g_string_free(text, false);
}

void pto_log_fault(CPUPTOState *env, PTOTrap trap, const char *reason)
{
    PTOFaultDetails details = pto_inspect_take_fault(env->tiles);
    unsigned repeats = env->fault_run[pto_handling_ring(env)].repeats;

    if (qemu_loglevel_mask(LOG_GUEST_ERROR) && repeats < MAX_LOGGED_REPEATS) {
        g_autofree char *what =
            g_strdup_printf("%s: %s", pto_trap_name(trap), reason);
        g_autofree char *report = describe(env, what, details);

        qemu_log("%s\n%s", report, repeats + 1 < MAX_LOGGED_REPEATS
                     ? "" : "  Further repeats of it are not logged.\n");
    }
}

void pto_report(CPUPTOState *env, const char *what)
{
    g_autofree char *report =
        describe(env, what, pto_inspect_take_fault(env->tiles));

    error_report("%s", report);
}
