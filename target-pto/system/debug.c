/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a debugger needs of a machine: holding other PEs, time, and replay
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "cpu.h"
#include "system/debug.h"
#include "chardev/char-fe.h"
#include "exec/exec-all.h"
#include "exec/gdbstub.h"
#include "gdbstub/internals.h"
#include "system/replay.h"
#include "system/reset.h"
#include "system/runstate.h"

/*
 * reverse-continue runs to one instruction ago, and would overlook a breakpoint
 * on that instruction.
 */
void pto_debug_exec_exit(CPUState *cs)
{
    CPUPTOState *env = cpu_env(cs);

    if (replay_running_debug() && cpu_breakpoint_test(cs, env->pc, BP_GDB) &&
        !pto_debug_is_passing(env)) {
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

void pto_debug_init(void)
{
    qemu_register_reset(pto_debug_forget_block, NULL);
    qemu_add_vm_change_state_handler(end_steps, NULL);
}
