/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where the debugger sees a PE, and moving it from there
 */
#ifndef PTO_PE_DEBUG_H
#define PTO_PE_DEBUG_H

#include "pe/pe.h"

/*
 * Set by the debugger while it steps by source lines or runs to a breakpoint.
 * It is then not shown the visits that only commit the block before.
 */
extern bool pto_debug_hide_commits;

/* The kind of emulation provides this one. */
void pto_debug_init(void);

/* Whether the instruction at TPC will only send the open block on its way. */
bool pto_debug_is_passing(CPUPTOState *env);
void pto_debug_excp_handler(CPUState *cs);
/* The translation flags for breakpoints, unless the PE is stepped. */
uint32_t pto_breakpoint_conditions(CPUPTOState *env);

/* TPC, unless that is hidden. */
uint64_t pto_debug_pc(CPUPTOState *env);
void pto_debug_set_pc(CPUPTOState *env, uint64_t pc);
/* At a reset: GDB will not come back for the block that it left. */
void pto_debug_forget_block(void *unused);

#endif
