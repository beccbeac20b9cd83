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
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "cpu.h"
#include "system/debug.h"
#include "observe/report.h"
#include "chardev/char-fe.h"
#include "exec/exec-all.h"
#include "exec/gdbstub.h"
#include "gdbstub/internals.h"
#include "system/replay.h"
#include "system/reset.h"
#include "system/runstate.h"
#include "tile/bundle.h"

bool pto_debug_hide_commits;

/* The block that the debugger last took a PE out of, and where. */
static struct {
    CPUPTOState *env;
    uint64_t pc;
    PTOBlock block;
} left;

/* Whether the instruction at TPC will only send the open block on its way. */
static bool is_passing(CPUPTOState *env)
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
                      (env->wait == PTO_WAIT_COLLECTIVE || is_passing(env)));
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
        is_passing(env)) {
        cpu_loop_exit_noexc(cs);
    }
}

/*
 * reverse-continue runs to one instruction ago, and would overlook a breakpoint
 * on that instruction.
 */
void pto_debug_exec_exit(CPUState *cs)
{
    CPUPTOState *env = cpu_env(cs);

    if (replay_running_debug() && cpu_breakpoint_test(cs, env->pc, BP_GDB) &&
        !is_passing(env)) {
        replay_breakpoint();
    }
}

bool pto_debug_steps_alone(CPUState *cs)
{
    CPUState *other;

    if (!cs->singlestep_enabled ||
        qatomic_read(&cpu_env(cs)->wait) != PTO_WAIT_COLLECTIVE) {
        return false;
    }
    CPU_FOREACH(other) {
        if (other != cs && !qatomic_read(&other->stopped)) {
            return false;
        }
    }
    return true;
}

void pto_debug_let_time_pass(CPUState *cs)
{
    if (cs->singlestep_enabled & SSTEP_NOTIMER) {
        BQL_LOCK_GUARD();
        cpu_single_step(cs, cs->singlestep_enabled & ~SSTEP_NOTIMER);
        qemu_clock_enable(QEMU_CLOCK_VIRTUAL, true);
    }
}

static int is_open_stub(Object *object, void *opaque)
{
    const Chardev *chr = CHARDEV(object);

    return chr->be && chr->be->opaque == &gdbserver_state && chr->be_open;
}

/* The stub does not notice that its connection has dropped. */
static bool is_attached(void)
{
    return gdbserver_state.init && gdbserver_state.c_cpu &&
           object_child_foreach(object_get_container("chardevs"), is_open_stub,
                                NULL);
}

bool pto_debug_pause_if_attached(CPUState *cs)
{
    if (!is_attached()) {
        return false;
    }
    gdb_set_stop_cpu(cs);
    vm_stop(RUN_STATE_PAUSED);
    return true;
}

void pto_debug_stop_if_attached(CPUState *cs)
{
    if (!is_attached()) {
        return;
    }
    if (cs->singlestep_enabled) {
        /* GDB would take SIGTRAP for the end of the step, and step again. */
        pto_debug_pause_if_attached(cs);
        cs->exception_index = EXCP_INTERRUPT;
    } else {
        cs->exception_index = EXCP_DEBUG;
    }
    cpu_loop_exit(cs);
}

/*
 * A recording gets a shutdown ahead of the instructions that led to it, and its
 * replay ends before they have run. Any event in between prevents that.
 */
void pto_replay_sync(void)
{
    if (replay_mode != REPLAY_MODE_NONE && current_cpu) {
        current_cpu->neg.can_do_io = true;
        replay_exception();
    }
}

/* The stub ends only the step of the PE that it reports. */
static void end_steps(void *opaque, bool running, RunState state)
{
    CPUState *cs;

    if (!running) {
        CPU_FOREACH(cs) {
            cpu_single_step(cs, 0);
        }
    }
}

static void forget_left_block(void *opaque)
{
    left.env = NULL;
}

void pto_debug_init(void)
{
    qemu_register_reset(forget_left_block, NULL);
    qemu_add_vm_change_state_handler(end_steps, NULL);
}
