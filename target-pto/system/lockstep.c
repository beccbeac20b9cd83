/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PEs that take turns, a few blocks at a time, the same in every run
 *
 * QEMU's single thread goes on to the next PE whenever the host's timers say.
 * So the turn is kept here, and a PE that does not have it yields at once.
 * Translated code counts the blocks, and ends a turn where control jumps.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "cpu.h"
#include "exec/helper-proto.h"
#include "loader/process.h"
#include "migration/vmstate.h"
#include "system/lockstep.h"
#include "system/reset.h"
#include "system/runstate.h"
#include "system/shutdown.h"

typedef struct Turn {
    uint32_t pe;
    int32_t blocks_left;
} Turn;

static bool enabled;
static Turn turn;
static CPUState *last_to_run; /* since the machine was started */

int32_t *pto_lockstep_counter(void)
{
    return enabled ? &turn.blocks_left : NULL;
}

static bool can_run(CPUState *cs)
{
    return !cs->stopped && (!cs->halted || cpu_has_work(cs));
}

/* To the next PE that can take it, which is at the latest @running. */
static void pass_turn(CPUState *from, CPUState *running)
{
    CPUState *cs = from;

    do {
        cs = CPU_NEXT(cs) ?: first_cpu;
    } while (cs != running && !can_run(cs));
    turn = (Turn) { cs->cpu_index, PTO_BLOCKS_IN_A_TURN };
}

void helper_end_turn(CPUPTOState *env)
{
    CPUState *cs = env_cpu(env);

    pass_turn(cs, cs);
    if (turn.pe != cs->cpu_index) {
        cpu_exit(cs);
    }
}

/* After an exit or a breakpoint, QEMU takes a moment to stop the others. */
static bool is_stopping(void)
{
    return (last_to_run && last_to_run->stopped) || pto_machine_is_ending();
}

static bool take_turn(CPUState *cs)
{
    CPUState *holder = qemu_get_cpu((int)turn.pe);

    if (is_stopping()) {
        return false;
    }
    if (holder != cs && !can_run(holder)) {
        pass_turn(holder, cs);
    }
    return turn.pe == cs->cpu_index;
}

void pto_lockstep_enter(CPUState *cs)
{
    if (!enabled) {
        return;
    }
    if (take_turn(cs)) {
        last_to_run = cs;
    } else if (cs->exception_index < 0) {
        cs->exception_index = EXCP_YIELD;
    }
}

static void note_state(void *opaque, bool running, RunState state)
{
    last_to_run = NULL;
}

static void reset_turn(void *opaque)
{
    turn = (Turn) { 0, PTO_BLOCKS_IN_A_TURN };
}

static bool turn_valid(void *opaque, int version)
{
    return qemu_get_cpu((int)turn.pe) &&
           turn.blocks_left <= PTO_BLOCKS_IN_A_TURN;
}

static const VMStateDescription vmstate_turn = {
    .name = "pto-lockstep",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(pe, Turn),
        VMSTATE_INT32(blocks_left, Turn),
        VMSTATE_VALIDATE("the PE whose turn it is", turn_valid),
        VMSTATE_END_OF_LIST()
    },
};

bool pto_lockstep_enable(Error **errp)
{
    if (qemu_tcg_mttcg_enabled()) {
        error_setg(errp, "PEs in lockstep need one host thread; with "
                   "thread=multi, give -M virt,schedule=parallel");
        return false;
    }
    enabled = true;
    qemu_add_vm_change_state_handler(note_state, NULL);
    qemu_register_reset(reset_turn, NULL);
    vmstate_register(NULL, 0, &vmstate_turn, &turn);
    return true;
}
