/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Explaining a fault
 */
#ifndef PTO_OBSERVE_REPORT_H
#define PTO_OBSERVE_REPORT_H

#include "cpu.h"
#include "isa/print.h"

const char *pto_trap_name(PTOTrap trap);

/* These neither fault nor touch a device. */
bool pto_peek_word(CPUPTOState *env, uint64_t address, uint64_t *value);
uint64_t pto_peek_insn(CPUPTOState *env, uint64_t pc);
PTOInsnText pto_insn_at(CPUPTOState *env, uint64_t pc);
bool pto_is_fetchable(CPUPTOState *env, uint64_t pc);
/* Whether the instruction at @pc would begin by committing an open block. */
bool pto_commits_first(CPUPTOState *env, uint64_t pc);
/* Appends lines: the open header if there is one, and the code at TPC. */
void pto_append_code(GString *text, CPUPTOState *env);

void pto_log_fault(CPUPTOState *env, PTOTrap trap, const char *reason);
/* Says on standard error where the PE is, and @what stops it there. */
void pto_report(CPUPTOState *env, const char *what);

#endif
