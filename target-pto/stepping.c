/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a PE stops for the debugger, and how it goes on
 *
 * The instruction after a block is reached even if the block then goes
 * elsewhere (E3, C3). GDB takes any stop there for an arrival: it would report
 * a breakpoint or a source line that the program skips, and end `next` at the
 * return address of a call that is still to be made.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "observe/report.h"
#include "pe/debug.h"
#include "exec/exec-all.h"
#include "tile/bundle.h"

bool pto_debug_hide_commits;

/* The block that the debugger last took a PE out of, and where. */
static struct {
    CPUPTOState *env;
    uint64_t pc;
    PTOBlock block;
} left;

bool pto_debug_is_passing(CPUPTOState *env)
{
    const PTOBlock *block = &env->block;

    return pto_state_has_target(block->state) &&
           pto_block_goes_to_target(block) && block->bpcn != env->pc &&
           pto_commits_first(env, env->pc);
}

/*
 * A step forward goes through such a visit, but a step back or a wait can end
 * there. The byte before has the right line and frame, and no breakpoint.
 */
uint64_t pto_debug_pc(CPUPTOState *env)
{
    return env->pc - (pto_debug_hide_commits &&
                      (env->wait == PTO_WAIT_COLLECTIVE ||
                       pto_debug_is_passing(env)));
}

/*
 * At another block's start, the open block would commit and might go elsewhere,
 * so it is put aside. After calling a function, GDB comes back for it.
 */
void pto_debug_set_pc(CPUPTOState *env, uint64_t pc)
{
    PTOBlock *block = &env->block;

    pto_tiles_abandon(env->tiles);
    if (left.env == env && left.pc == pc) {
        *block = left.block;
        env->pc = pc;
        left.env = NULL;
        return;
    }
    if (pto_commits_first(env, pc)) {
        left.env = env;
        left.pc = env->pc;
        left.block = *block;
        block->state &= PTO_STATE_LASTING;
    }
    cpu_set_pc(env_cpu(env), pc);
}

void pto_debug_excp_handler(CPUState *cs)
{
    CPUPTOState *env = cpu_env(cs);

    if (cs->singlestep_enabled && !cs->watchpoint_hit && !cs->halted &&
        (pto_debug_hide_commits || cpu_breakpoint_test(cs, env->pc, BP_GDB)) &&
        pto_debug_is_passing(env)) {
        cpu_loop_exit_noexc(cs);
    }
}

uint32_t pto_breakpoint_conditions(CPUPTOState *env)
{
    CPUState *cs = env_cpu(env);

    if (QTAILQ_EMPTY(&cs->breakpoints)) {
        return 0;
    }
    /* The instruction may be here only to commit a block that leaves. */
    return FIELD_DP32(R_STATE_BREAKPOINTS_MASK, STATE, BREAK_HERE,
                      FIELD_EX32(env->block.state, STATE, OPEN) &&
                      !(env->pc & 1) && cpu_breakpoint_test(cs, env->pc, BP_GDB));
}

void pto_debug_forget_block(void *unused)
{
    left.env = NULL;
}
