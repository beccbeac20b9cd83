/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Entering and returning from traps
 */
#include "qemu/osdep.h"
#include "qemu/log.h"
#include "cpu.h"
#include "observe/backtrace.h"
#include "observe/report.h"
#include "observe/trap-loop.h"
#include "pe/sysreg.h"
#include "system/mmu.h"
#include "system/shutdown.h"
#include "system/trap.h"
#include "tcg/block_helper.h"
#include "tcg/context.h"
#include "tcg/translate.h"
#include "tcg/trap.h"
#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "system/cpu-timers.h"
#include "trace.h"

#define ACRC_LENGTH 4
#define HOST_REQUEST 1
#define EXPLAINED_MAX (2 * PTO_REASON_MAX)

/* Entry */

static uint64_t *header_registers(CPUPTOState *env, unsigned ring)
{
    return &RING_REG(env, ring, HEADER);
}

/* Most of a block is stale most of the time, and is not worth copying. */
static inline void copy_block(PTOBlock *to, const PTOBlock *from)
{
    if (FIELD_EX32(from->state, STATE, HEADER) || from->frame.active ||
        from->copy.active || from->fill.active) {
        *to = *from;
        return;
    }
    to->state = from->state;
    to->bpc = from->bpc;
    to->bpcn = from->bpcn;
    to->taken = from->taken;
    to->frame.active = to->copy.active = to->fill.active = false;
}

static void save_context(CPUPTOState *env, unsigned ring, uint64_t resume_pc)
{
    const PTOBlock *block = &env->block;
    uint64_t held = FIELD_DP64(R_EBARG0_VALID_MASK, EBARG0, RING, pto_ring(env));

    RING_REG(env, ring, ECSTATE) =
        FIELD_DP64(pto_sysreg_read(env, PTO_SR_CORE_STATE), ECSTATE, BODY,
                   FIELD_EX32(block->state, STATE, BODY));
    if (pto_config(env)->mmu) {
        pto_context_save(env, &RING_REG(env, ring, EBARG0),
                         header_registers(env, ring), resume_pc);
        RING_REG(env, ring, EBARG0) |= held;
        return;
    }
    RING_REG(env, ring, EBARG0) = pto_block_control(block) | held;
    RING_REG(env, ring, EBARG_BPC_CUR) = pto_block_bpc(block);
    RING_REG(env, ring, EBARG_BPC_TGT) = pto_block_bpcn(block);
    RING_REG(env, ring, EBARG_TPC) = resume_pc;
    RING_REG(env, ring, EBARG_LRA) = env->return_address;
    memcpy(&RING_REG(env, ring, EBARG_TQ0), env->queue, sizeof(env->queue));
    RING_REG(env, ring, EBARG_LB) = 0;
    RING_REG(env, ring, EBARG_LC) = 0;

    if (!env->trap.keep_context || ring != pto_ring(env)) {
        copy_block(&env->ring[ring].block, block);
    }
    env->ring[ring].saved = true;
    env->ring[ring].made = false;
    env->trap.keep_context = false;
}

static void enter(CPUPTOState *env, unsigned ring, PTOTrap trap, uint32_t cause,
                  uint64_t argument, uint64_t resume_pc)
{
    PTOBlock *block = &env->block;
    uint64_t status = trap | R_TRAPNO_HAS_ARGUMENT_MASK;

    trace_pto_trap(env_cpu(env)->cpu_index, pto_trap_name(trap), env->pc,
                   argument, ring);
    qemu_log_mask(CPU_LOG_INT, "PE%d: %s at TPC 0x%" PRIx64 ", argument 0x%"
                  PRIx64 ", to ring %u\n", env_cpu(env)->cpu_index,
                  pto_trap_name(trap), env->pc, argument, ring);

    pto_note_trap(env, trap, RING_REG(env, ring, EVBASE));
    save_context(env, ring, resume_pc);
    status = FIELD_DP64(status, TRAPNO, CAUSE, cause);
    RING_REG(env, ring, TRAPNO) =
        FIELD_DP64(status, TRAPNO, ASYNCHRONOUS, trap == PTO_TRAP_INTERRUPT);
    RING_REG(env, ring, TRAPARG0) = argument;

    /* E6 */
    block->state &= PTO_STATE_QUEUES | R_STATE_RESERVED_MASK;
    block->frame.active = block->copy.active = block->fill.active = false;
    env->core_state = FIELD_DP64(env->core_state, CORE_STATE, RING, ring);
    pto_mmu_follow_ring(env);
    env->pc = RING_REG(env, ring, EVBASE);
}

void pto_cpu_do_interrupt(CPUState *cs)
{
    CPUPTOState *env = cpu_env(cs);

    enter(env, pto_handling_ring(env), cs->exception_index, env->trap.cause,
          env->trap.argument, env->pc);
}

static void require_handler(CPUPTOState *env, unsigned ring, PTOTrap trap,
                            const char *what, unsigned number)
{
    if (!RING_REG(env, ring, EVBASE)) {
        pto_stop_machine(env, 0, "%s: %s %u has no handler, as EVBASE of "
                         "ring %u is 0", pto_trap_name(trap), what, number,
                         ring);
    }
}

void pto_take_interrupt(CPUPTOState *env, unsigned number)
{
    unsigned ring = pto_handling_ring(env);

    require_handler(env, ring, PTO_TRAP_INTERRUPT, "interrupt", number);
    enter(env, ring, PTO_TRAP_INTERRUPT, 0, number, env->pc);
}

/* Faults */

bool pto_unwind(CPUPTOState *env, uintptr_t ra)
{
    CPUState *cs = env_cpu(env);

    if (!ra || !cpu_restore_state(cs, ra)) {
        return false;
    }
    /* An attempt takes its tick even if it faults. */
    if (icount_enabled() && env->unwound != PTO_UNWIND_FRAME &&
        cs->neg.icount_decr.u16.low) {
        cs->neg.icount_decr.u16.low--;
    }
    return true;
}

static G_NORETURN void stop_trap_loop(CPUPTOState *env, unsigned ring,
                                      PTOTrap trap, const char *reason)
{
    const PTOFaultRun *run = &env->fault_run[ring];
    GString *place = g_string_new(NULL);
    char first[PTO_REASON_MAX]; /* on the stack, since nothing would free it */

    pto_append_place(place, run->first_site);
    g_strlcpy(first, place->str, sizeof(first));
    g_string_free(place, true);
    pto_stop_machine(env, 0, "trap loop: the handler of ring %u %s faults at "
                     "once, for ever: %s: %s\n  The first of these %u faults "
                     "was %s in %s.", ring,
                     run->retried ? "returns to what" : "itself",
                     pto_trap_name(trap), reason, run->count,
                     pto_trap_name(run->first_trap), first);
}

/* @reason, in @text with the walk if that is what failed. */
static const char *with_walk(CPUPTOState *env, PTOTrap trap, uint32_t cause,
                             uint64_t address, const char *reason,
                             char text[EXPLAINED_MAX])
{
    g_autoptr(GString) whole = NULL;

    if ((trap != PTO_TRAP_INST_PAGE_FAULT &&
         trap != PTO_TRAP_DATA_PAGE_FAULT) ||
        !pto_is_paged(env) || cause == PTO_CAUSE_PEER) {
        return reason;
    }
    whole = g_string_new(reason);
    pto_mmu_append_walk(whole, env, address);
    g_strlcpy(text, whole->str, EXPLAINED_MAX);
    return text;
}

void pto_take_fault(CPUPTOState *env, PTOTrap trap, uint32_t cause,
                    uint64_t argument, const char *reason)
{
    CPUState *cs = env_cpu(env);
    unsigned ring = pto_handling_ring(env);
    bool unhandled = !RING_REG(env, ring, EVBASE);
    bool loops = !unhandled && pto_fault_is_loop(env, ring, trap);
    char text[EXPLAINED_MAX];

    if (unhandled || loops || qemu_loglevel_mask(LOG_GUEST_ERROR)) {
        reason = with_walk(env, trap, cause, argument, reason, text);
    }
    if (unhandled) {
        env->trap.keep_context = false;
        pto_stop_machine(env, 0, "%s: %s", pto_trap_name(trap), reason);
    }
    if (loops) {
        env->trap.keep_context = false;
        stop_trap_loop(env, ring, trap, reason);
    }
    pto_log_fault(env, trap, reason);
    env->trap.cause = cause;
    env->trap.argument = argument;
    cs->exception_index = trap;
    cpu_loop_exit(cs);
}

/* Requests */

static void (*host_call)(CPUPTOState *env);

void pto_set_host_call(void (*call)(CPUPTOState *env))
{
    host_call = call;
}

static bool calls_host(CPUPTOState *env, unsigned request)
{
    return request == HOST_REQUEST && host_call &&
           (!RING_REG(env, pto_handling_ring(env), EVBASE) ||
            (pto_config(env)->compat && pto_ring(env) <= 1)); /* C11 */
}

void helper_acrc(CPUPTOState *env, uint32_t request)
{
    unsigned from = pto_ring(env);
    unsigned to = request == 1 || env->mmu_index == PTO_MMU_TASK;

    if (calls_host(env, request)) {
        host_call(env);
        env->pc += ACRC_LENGTH;
        return;
    }
    if (request > 2 || from <= to) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, 0,
                       "ring %u may not make request %u", from, request);
    }
    require_handler(env, to, PTO_TRAP_SCALL, "request", request);
    env->block.state |= R_STATE_REQUEST_MASK;
    enter(env, to, PTO_TRAP_SCALL, request, env->pc, env->pc + ACRC_LENGTH);
}

/* Why ACRE cannot use this ring's context, or NULL. */
static const char *context_defect(CPUPTOState *env, unsigned ring)
{
    uint64_t control = RING_REG(env, ring, EBARG0);
    unsigned to = FIELD_EX64(control, EBARG0, RING);

    if (!(env->ring[ring].saved || env->ring[ring].made) ||
        !FIELD_EX64(control, EBARG0, VALID)) {
        return "this ring holds no saved context";
    }
    if (control & ~(PTO_STATE_IN_EBARG0 | R_EBARG0_RING_MASK |
                    R_EBARG0_VALID_MASK)) {
        return "EBARG0 has reserved bits set";
    }
    if (!pto_state_valid(control)) {
        return "EBARG0 describes no possible block";
    }
    if (to != FIELD_EX64(RING_REG(env, ring, ECSTATE), CORE_STATE, RING)) {
        return "EBARG0 and ECSTATE name different rings";
    }
    if ((RING_REG(env, ring, EBARG_TPC) | RING_REG(env, ring, EBARG_BPC_CUR)) &
        1) {
        return "EBARG_TPC or EBARG_BPC_CUR is odd";
    }
    if (env->ring[ring].made && ring != 0 && to == 0) {
        return "only ring 0 can make a context for ring 0";
    }
    return NULL;
}

static void restore_context(CPUPTOState *env, unsigned ring)
{
    /* C8 */
    static const PTOBlock made = {
        .state = PTO_QUEUE_DEPTH << R_STATE_T_PUSHED_SHIFT |
                 PTO_QUEUE_DEPTH << R_STATE_U_PUSHED_SHIFT,
    };
    PTOBlock *block = &env->block;
    uint32_t state = block->state & R_STATE_RESERVED_MASK;

    copy_block(block, env->ring[ring].made ? &made : &env->ring[ring].block);
    block->bpc = RING_REG(env, ring, EBARG_BPC_CUR);
    block->bpcn = RING_REG(env, ring, EBARG_BPC_TGT);
    state |= RING_REG(env, ring, EBARG0) & PTO_STATE_IN_EBARG0;
    state |= block->state & ~(PTO_STATE_IN_EBARG0 | PTO_STATE_TRANSIENT |
                              R_STATE_RESERVED_MASK);
    block->taken = FIELD_EX32(state, STATE, TAKEN);
    block->state = FIELD_DP32(state, STATE, ADDRESSES,
                              FIELD_EX32(state, STATE, OPEN) || block->bpc ||
                              block->bpcn);

    memcpy(env->queue, &RING_REG(env, ring, EBARG_TQ0), sizeof(env->queue));
    env->pc = RING_REG(env, ring, EBARG_TPC);
    env->return_address = RING_REG(env, ring, EBARG_LRA);
    pto_sysreg_write(env, PTO_SR_CORE_STATE, RING_REG(env, ring, ECSTATE));

    RING_REG(env, ring, EBARG0) &= ~R_EBARG0_VALID_MASK;
    env->ring[ring].saved = env->ring[ring].made = false;
}

/* ACRE commits its own block as if that ended straight after its start. */
static void commit_own_block(CPUPTOState *env, uintptr_t ra)
{
    uint64_t bpc = env->block.bpc, next = env->pc;

    if (FIELD_EX32(env->block.state, STATE, HEADER)) {
        next = bpc + pto_insn_length(pto_peek_insn(env, bpc));
    }
    pto_commit(env, next, ra);
}

/* With an MMU: from the registers alone, which a task may have forged. */
static void resume_task(CPUPTOState *env, uintptr_t ra)
{
    unsigned ring = pto_ring(env);
    uint64_t *ebarg = &RING_REG(env, ring, EBARG0);
    unsigned to = FIELD_EX64(*ebarg, EBARG0, RING);
    const char *defect =
        ring >= PTO_TASK_RING || !FIELD_EX64(*ebarg, EBARG0, VALID)
            ? "this ring holds no saved context" :
        to != FIELD_EX64(RING_REG(env, ring, ECSTATE), CORE_STATE, RING)
            ? "EBARG0 and ECSTATE name different rings" :
        to < ring ? "only ring 0 can make a context for ring 0" : NULL;

    if (defect) {
        pto_raise_here(env, PTO_TRAP_EXEC_STATE_CHECK, 0, "%s", defect);
    }
    commit_own_block(env, ra);
    defect = pto_context_restore(env, ebarg, header_registers(env, ring));
    if (defect && to < PTO_TASK_RING) {
        pto_raise_here(env, PTO_TRAP_EXEC_STATE_CHECK, 0, "%s", defect);
    }
    pto_sysreg_write(env, PTO_SR_CORE_STATE, RING_REG(env, ring, ECSTATE));
    *ebarg &= ~R_EBARG0_VALID_MASK;
    pto_note_trap_return(env, ring);
    if (defect) {
        /* The queues are still the kernel's. */
        pto_context_clear(env);
        memset(env->queue, 0, sizeof(env->queue));
        env->return_address = RING_REG(env, ring, EBARG_LRA);
        env->pc = RING_REG(env, ring, EBARG_TPC);
        pto_raise_here(env, PTO_TRAP_EXEC_STATE_CHECK, 0, "%s", defect);
    }
}

static void resume_saved(CPUPTOState *env, uintptr_t ra)
{
    unsigned ring = pto_ring(env);
    const char *defect = context_defect(env, ring);

    env->trap.keep_context = env->ring[ring].saved;
    if (defect) {
        pto_raise_here(env, PTO_TRAP_EXEC_STATE_CHECK, 0, "%s", defect);
    }
    commit_own_block(env, ra);
    env->trap.keep_context = false;
    restore_context(env, ring);
    pto_note_trap_return(env, ring);
}

void helper_acre(CPUPTOState *env)
{
    if (pto_config(env)->mmu) {
        resume_task(env, GETPC());
    } else {
        resume_saved(env, GETPC());
    }
}
