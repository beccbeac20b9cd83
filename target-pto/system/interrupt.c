/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Time, interrupts and sleep
 *
 * CPU_INTERRUPT_HARD says only that some source is active. Whether the PE can
 * take it depends on state that it changes without the BQL, and so is worked
 * out on its own thread.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/seqlock.h"
#include "qemu/timer.h"
#include "cpu.h"
#include "pe/checker.h"
#include "system/debug.h"
#include "system/deadlock.h"
#include "system/interrupt.h"
#include "system/trap.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "system/cpu-timers-internal.h"
#include "tile/bundle.h"

static uint64_t timer_bit(unsigned ring)
{
    return BIT_ULL(ring == 0 ? 1 : 3);
}

/*
 * With a fixed shift, QEMU starts as if the machine had been idle since time 0,
 * and would add however long the host takes to get the first PE going.
 */
void pto_time_init(void)
{
    timers_state.vm_clock_warp_start = -1;
}

uint64_t pto_time(CPUPTOState *env)
{
    return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) - env->reset_time;
}

static bool timer_due(CPUPTOState *env, unsigned ring, uint64_t now)
{
    uint64_t compare = RING_REG(env, ring, TIMER_TIMECMP);

    return compare && now >= compare;
}

static void set_sources(CPUPTOState *env, uint64_t *sources, uint64_t active)
{
    CPUState *cs = env_cpu(env);

    /* EXITTB, and in this order: see pto_tb_conditions(). */
    if (active & ~*sources) {
        cpu_interrupt(cs, CPU_INTERRUPT_HARD | CPU_INTERRUPT_EXITTB);
    }
    qatomic_store_release(sources, active);
    if (!env->lines && !env->expired_timers) {
        cpu_reset_interrupt(cs, CPU_INTERRUPT_HARD);
    }
}

void pto_cpu_set_irq(void *opaque, int number, int level)
{
    CPUPTOState *env = &PTO_CPU(opaque)->env;

    set_sources(env, &env->lines, deposit64(env->lines, number, 1, level != 0));
}

void pto_timer_update(CPUPTOState *env)
{
    QEMUTimer *timer = env_archcpu(env)->timer;
    uint64_t expired = 0, now;

    BQL_LOCK_GUARD();
    now = pto_time(env);
    timer_del(timer);
    for (unsigned ring = 0; ring < PTO_HANDLING_RINGS; ring++) {
        uint64_t compare = RING_REG(env, ring, TIMER_TIMECMP);

        if (timer_due(env, ring, now)) {
            expired |= timer_bit(ring);
        } else if (compare && compare < INT64_MAX - env->reset_time) {
            timer_mod_anticipate(timer, env->reset_time + (int64_t)compare);
        }
    }
    set_sources(env, &env->expired_timers, expired);
}

void pto_timer_expired(void *opaque)
{
    pto_timer_update(opaque);
}

bool pto_timer_armed(CPUPTOState *env)
{
    uint64_t compare = RING_REG(env, pto_handling_ring(env), TIMER_TIMECMP);

    return compare && compare < INT64_MAX - env->reset_time;
}

/* The PE has seen its lines, and so knows of what came before a doorbell. */
static void notice_lines(CPUPTOState *env)
{
    if (unlikely(pto_checking) && env_cpu(env) == current_cpu) {
        pto_checker_receive(env, env_cpu(env));
    }
}

/* IPENDING, which is exact even if the timer's callback is late. */
uint64_t pto_pending_interrupts(CPUPTOState *env, unsigned ring)
{
    uint64_t lines =
        ring == pto_handling_ring(env) ? qatomic_read(&env->lines) : 0;

    notice_lines(env);
    return (timer_due(env, ring, pto_time(env)) ? timer_bit(ring) : 0) | lines;
}

static uint64_t signalled(CPUPTOState *env)
{
    return qatomic_load_acquire(&env->lines) |
           (qatomic_load_acquire(&env->expired_timers) &
            timer_bit(pto_handling_ring(env)));
}

static uint64_t deliverable(CPUPTOState *env)
{
    unsigned ring = pto_handling_ring(env);
    uint64_t config = RING_REG(env, ring, ECONFIG);
    uint64_t enabled =
        (FIELD_EX64(config, ECONFIG, TIMER) ? timer_bit(ring) : 0) |
        (FIELD_EX64(config, ECONFIG, EXTERNAL) ? ~timer_bit(ring) : 0);

    if (FIELD_EX64(RING_REG(env, ring, EBARG0), EBARG0, VALID)) {
        return 0;
    }
    return signalled(env) & enabled;
}

static bool interruptible(CPUPTOState *env)
{
    const PTOBlock *block = &env->block;

    if (pto_config(env)->mmu) {
        return !FIELD_EX32(block->state, STATE, COMMITTED) &&
               !pto_tiles_in_collective(env->tiles);
    }
    if (FIELD_EX32(block->state, STATE, OPEN)) {
        return FIELD_EX32(block->state, STATE, JUMPED) &&
               pto_block_header(block)->op == PTO_OP_NONE;
    }
    return !FIELD_EX32(block->state, STATE, COMMITTED);
}

bool pto_cpu_exec_interrupt(CPUState *cs, int request)
{
    CPUPTOState *env = cpu_env(cs);
    uint64_t interrupts = request & CPU_INTERRUPT_HARD ? deliverable(env) : 0;

    if (!interrupts || !interruptible(env)) {
        return false;
    }
    notice_lines(env);
    pto_take_interrupt(env, ctz64(interrupts));
    return true;
}

/*
 * The rare translation flags. While an interrupt waits for the block to end,
 * code is translated to stop there. That waits in turn until the main loop has
 * seen EXITTB, so that no ordinary code is ever chained to such code.
 */
uint32_t pto_tb_conditions(CPUPTOState *env)
{
    CPUState *cs = env_cpu(env);
    uint32_t flags = 0;

    if (cs->singlestep_enabled) {
        return 0;
    }
    if (deliverable(env) &&
        !(qatomic_read(&cs->interrupt_request) & CPU_INTERRUPT_EXITTB)) {
        flags |= R_STATE_INTERRUPT_MASK;
    }
    return flags | pto_breakpoint_conditions(env);
}

bool pto_takes_interrupts_in_collective(CPUPTOState *env)
{
    unsigned ring = pto_handling_ring(env);

    return pto_config(env)->mmu && RING_REG(env, ring, EVBASE) &&
           !FIELD_EX64(RING_REG(env, ring, EBARG0), EBARG0, VALID) &&
           RING_REG(env, ring, ECONFIG) &
               (R_ECONFIG_TIMER_MASK | R_ECONFIG_EXTERNAL_MASK);
}

static bool must_withdraw(CPUPTOState *env)
{
    return qatomic_load_acquire(&env->wait) == PTO_WAIT_COLLECTIVE &&
           pto_takes_interrupts_in_collective(env) && deliverable(env);
}

bool pto_cpu_has_work(CPUState *cs)
{
    CPUPTOState *env = cpu_env(cs);
    PTOWait wait = qatomic_load_acquire(&env->wait);

    return wait == PTO_WAIT_NONE ||
           (wait == PTO_WAIT_INTERRUPT && signalled(env)) ||
           must_withdraw(env) || pto_debug_steps_alone(cs);
}

bool pto_cpu_exec_halt(CPUState *cs)
{
    CPUPTOState *env = cpu_env(cs);

    if (qatomic_load_acquire(&env->wait) == PTO_WAIT_COLLECTIVE &&
        !pto_debug_steps_alone(cs)) {
        if (must_withdraw(env) && pto_tiles_withdraw(env->tiles)) {
            return true;
        }
        pto_debug_let_time_pass(cs);
        return false;
    }
    if (!pto_cpu_has_work(cs)) {
        pto_debug_let_time_pass(cs);
        return false;
    }
    if (cs->singlestep_enabled && env->wait == PTO_WAIT_INTERRUPT) {
        cs->exception_index = EXCP_DEBUG; /* that ends the step of BWI */
    }
    if (env->wait == PTO_WAIT_INTERRUPT) {
        notice_lines(env);
    }
    qatomic_set(&env->wait, PTO_WAIT_NONE);
    return true;
}

void pto_cpu_sleep(CPUPTOState *env, uintptr_t ra)
{
    CPUState *cs = env_cpu(env);

    if (ra) {
        cpu_restore_state(cs, ra);
    }
    cs->halted = 1;
    pto_check_deadlock(env);
    pto_debug_let_time_pass(cs);
    cs->exception_index = pto_debug_steps_alone(cs) ? EXCP_DEBUG : EXCP_HLT;
    cpu_loop_exit(cs);
}

void pto_cpu_wake(CPUPTOState *env)
{
    BQL_LOCK_GUARD();
    qatomic_store_release(&env->wait, PTO_WAIT_NONE);
    qemu_cpu_kick(env_cpu(env));
}

/* env is up to date, with TPC at the next instruction. */
void helper_bwi(CPUPTOState *env)
{
    if (!signalled(env)) {
        qatomic_set(&env->wait, PTO_WAIT_INTERRUPT);
        pto_cpu_sleep(env, 0);
    }
    notice_lines(env);
}
