/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Following a PE's traps, and finding that they lead nowhere
 *
 * A run of faults goes on while the handler faults before it returns, or
 * returns to an instruction that at once faults again. A handler may count such
 * faults and then move on, and no look at its registers can tell whether it
 * will. So they decide only how long the run may grow.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "observe/trap-loop.h"
#include "observe/unwind.h"

#define MAX_FAULTS (1 << 18)
/* Of those that find the registers as they were, or the stack deeper. */
#define MAX_STALLED_FAULTS 2048
#define MAX_HANDLER_FRAMES 1000

void pto_note_trap(CPUPTOState *env, PTOTrap trap, uint64_t vector)
{
    PTOTrail *trail = &env->trail;
    PTOTrapped *trapped = &trail->traps[++trail->newest % PTO_TRAIL_TRAPS];

    pto_position_of(env, &trapped->position);
    trapped->trap = trap;
    trapped->vector = vector;
    trail->depth = MIN(trail->depth + 1, PTO_TRAIL_TRAPS);
    trail->jump = (PTOJump) { };
}

static uint64_t digest_of(CPUPTOState *env)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15;
    uint64_t digest = env->pc;

    for (unsigned n = 0; n < PTO_GPRS; n++) {
        digest = rol64(digest, 5) * multiplier + env->gpr[n];
    }
    for (unsigned n = 0; n < PTO_QUEUES * PTO_QUEUE_DEPTH; n++) {
        digest = rol64(digest, 5) * multiplier +
                 env->queue[n / PTO_QUEUE_DEPTH][n % PTO_QUEUE_DEPTH];
    }
    return digest;
}

void pto_note_trap_return(CPUPTOState *env, unsigned ring)
{
    PTOTrail *trail = &env->trail;
    const PTOTrapped *trapped = pto_trapped(env, 0);

    if (trapped) {
        trail->jump = trapped->position.jump;
        trail->newest--;
        trail->depth--;
    }
    if (ring < PTO_HANDLING_RINGS) {
        PTOFaultRun *run = &env->fault_run[ring];

        /* A kernel may return to the same fault any number of times. */
        run->retried = run->count && env->pc == run->pc &&
                       !pto_config(env)->mmu;
        if (run->retried) {
            run->digest = digest_of(env);
        } else {
            run->count = 0;
        }
    }
}

/* A handler may also leave by a jump, as longjmp() does. */
static bool is_in_handler(CPUPTOState *env)
{
    PTOPosition position;
    PTOWalk walk;

    pto_position_of(env, &position);
    pto_walk_begin(&walk, env, &position);
    for (unsigned n = 0; n < MAX_HANDLER_FRAMES && !walk.traps; n++) {
        if (!pto_walk_next(&walk)) {
            return !walk.at_entry_point;
        }
    }
    return walk.traps;
}

bool pto_fault_is_loop(CPUPTOState *env, unsigned ring, PTOTrap trap)
{
    PTOFaultRun *run = &env->fault_run[ring];
    uint64_t digest = digest_of(env), sp = env->gpr[PTO_REG_SP];
    bool same = digest == run->digest, retried = run->retried;
    bool goes_on = retried ? same : pto_ring(env) == ring;

    if (!run->count || !goes_on) {
        /* A bundle faults at the instruction after it. */
        bool in_bundle = FIELD_EX32(env->block.state, STATE, HEADER);

        *run = (PTOFaultRun) {
            .first_trap = trap,
            .first_site = in_bundle ? env->block.bpc : env->pc,
        };
    }
    run->count++;
    run->stalled = !retried && (same || sp < run->sp) ? run->stalled + 1 : 0;
    run->repeats = env->pc == run->pc ? run->repeats + 1 : 0;
    run->pc = env->pc;
    run->sp = sp;
    run->digest = digest;

    if ((run->stalled == MAX_STALLED_FAULTS || !(run->count % MAX_FAULTS)) &&
        (retried || run->stalled >= MAX_FAULTS || is_in_handler(env))) {
        return true;
    }
    run->retried = false;
    return false;
}
