/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PTO to TCG: the translator's core
 *
 * The open block, its header and the order of the queues are followed here,
 * at translation time. env catches up only where a translation block ends or
 * refuses an instruction; other faults rebuild it from the unwind data.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/bundle-cache.h"
#include "tcg/claims.h"
#include "tcg/code-pages.h"
#include "tcg/gqm.h"
#include "tcg/translate.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "exec/helper-gen.h"
#include "exec/translation-block.h"
#include "exec/translator.h"
#include "fpu/softfloat.h"
#include "isa/print.h"
#include "numeric/element.h"
#include "pe/checker.h"
#include "pe/code.h"
#include "pe/profile.h"
#include "tcg/tcg-op.h"
#include "tile/bundle.h"

#define HELPER_H "helper.h"
#include "exec/helper-info.c.inc"
#undef HELPER_H

/* Leave for the main loop, which looks for interrupts. */
#define DISAS_EXIT DISAS_TARGET_0
/* The next instruction lies in two pages, so QEMU will not chain to it. */
#define DISAS_LOOKUP DISAS_TARGET_1

#define CHAINED_EXITS (TB_EXIT_IDXMAX + 1)
#define MAX_INSN_BYTES 8

typedef struct DisasContext {
    DisasContextBase base;
    const PTOConfig *cfg;
    const PTOCounts *counts;
    uint64_t ram_end;
    uint64_t pc; /* base.pc_next is the next instruction */
    PTOScope scope; /* of this instruction's accesses */

    uint32_t state;     /* PTOBlock.state as it is now */
    uint32_t env_state; /* and as env has it */
    unsigned head[PTO_QUEUES];

    bool opened_here;
    uint64_t bpc;     /* if opened_here */
    uint64_t target;  /* if FIXED_TARGET */
    bool target_even; /* a variable target that has been checked */
    PTOHeader header; /* if header_pending: it is not in env */
    bool header_pending;
    PTOConstantDimensions constants; /* of that header */

    /* SETC's comparison, if it was in this translation block. */
    TCGCond cond;
    TCGv cond_left, cond_right;

    /* Every instruction must be seen to start once: see gen_commit(). */
    bool counted;
    bool resumed; /* this instruction has done its commit already */
    bool commits; /* it commits a block now */
    bool refused;
    unsigned chained_exits;
} DisasContext;

#define STATE(ctx, field) FIELD_EX32((ctx)->state, STATE, field)
#define SET_STATE(ctx, field, value) \
    ((ctx)->state = FIELD_DP32((ctx)->state, STATE, field, value))
#define TB_FLAG(ctx, field) FIELD_EX32((ctx)->base.tb->flags, STATE, field)
#define RELEASE(ctx) ((ctx)->cfg->isa.release)
#define HAS(ctx, name) pto_isa_has(&(ctx)->cfg->isa, PTO_FEATURE_##name)
#define PTO_MMU_IDX FIELD_EX32(tcg_ctx->gen_tb->flags, STATE, MMU_INDEX)
#define DEPARTS(ctx, name) pto_isa_departs(&(ctx)->cfg->isa, PTO_##name)
#define ENV(member) tcg_env, offsetof(CPUPTOState, member)

static TCGv cpu_gpr[PTO_GPRS], cpu_queue[PTO_QUEUES][PTO_QUEUE_DEPTH];
static TCGv cpu_pc, cpu_bpcn, cpu_taken, cpu_reserved_address;
static TCGv cpu_instructions;

#include "insn_trans/check.c.inc"

/* Bringing env up to date */

/* Unless noted, these leave ctx alone, and so can be used on a side path. */
static void gen_save_queues(DisasContext *ctx)
{
    for (int q = 0; q < PTO_QUEUES; q++) {
        TCGv entry[PTO_QUEUE_DEPTH];

        if (!ctx->head[q]) {
            continue;
        }
        for (int i = 0; i < PTO_QUEUE_DEPTH; i++) {
            entry[i] = tcg_temp_new();
            tcg_gen_mov_tl(entry[i],
                           cpu_queue[q][(ctx->head[q] + i) % PTO_QUEUE_DEPTH]);
        }
        for (int i = 0; i < PTO_QUEUE_DEPTH; i++) {
            tcg_gen_mov_tl(cpu_queue[q][i], entry[i]);
        }
    }
}

static void gen_save_header(DisasContext *ctx)
{
    const uint8_t *bytes = (const uint8_t *)&ctx->header;

    for (size_t at = 0; at < sizeof(PTOHeader); at += sizeof(uint64_t)) {
        /* The last store overlaps the one before. */
        size_t offset = MIN(at, sizeof(PTOHeader) - sizeof(uint64_t));

        tcg_gen_st_i64(tcg_constant_i64(ldq_he_p(bytes + offset)),
                       ENV(block.header) + offset);
    }
}

/* All but TPC. Returns the state word that env then holds. */
static uint32_t gen_save_state(DisasContext *ctx)
{
    uint32_t state = ctx->state;

    gen_save_queues(ctx);
    if (ctx->header_pending) {
        gen_save_header(ctx);
        state |= R_STATE_HEADER_MASK;
    }
    if (ctx->opened_here) {
        tcg_gen_st_tl(tcg_constant_tl(ctx->bpc), ENV(block.bpc));
        if (STATE(ctx, FIXED_TARGET)) {
            tcg_gen_movi_tl(cpu_bpcn, ctx->target);
        }
    }
    if (state != ctx->env_state) {
        tcg_gen_st_i32(tcg_constant_i32(state), ENV(block.state));
    }
    return state;
}

static uint64_t unwind_word(DisasContext *ctx, unsigned kind)
{
    uint64_t word = ctx->state;

    word = FIELD_DP64(word, UNWIND, T_HEAD, ctx->head[PTO_QUEUE_T]);
    word = FIELD_DP64(word, UNWIND, U_HEAD, ctx->head[PTO_QUEUE_U]);
    word = FIELD_DP64(word, UNWIND, BUNDLE, ctx->header_pending);
    word = FIELD_DP64(word, UNWIND, KIND, kind);
    if (ctx->opened_here) {
        word = FIELD_DP64(word, UNWIND, OPENED_HERE, 1);
        word = FIELD_DP64(word, UNWIND, FROM_START, ctx->pc - ctx->bpc);
    }
    return word;
}

/* Make a fault later in this instruction unwind to the present state. */
static void set_unwind_point(DisasContext *ctx, unsigned kind)
{
    if (ctx->header_pending) {
        gen_save_header(ctx);
        ctx->header_pending = false;
        SET_STATE(ctx, HEADER, 1);
    }
    tcg_set_insn_start_param(ctx->base.insn_start, 1, unwind_word(ctx, kind));
}

/* Before a helper that reads or changes block state. Changes ctx to match. */
static void sync_state(DisasContext *ctx)
{
    ctx->state = ctx->env_state = gen_save_state(ctx);
    ctx->head[PTO_QUEUE_T] = ctx->head[PTO_QUEUE_U] = 0;
    ctx->opened_here = ctx->header_pending = false;
    tcg_gen_movi_tl(cpu_pc, ctx->pc);
    set_unwind_point(ctx, PTO_UNWIND_PLAIN);
}

void pto_restore_state_to_opc(CPUState *cs, const TranslationBlock *tb,
                              const uint64_t *data)
{
    CPUPTOState *env = cpu_env(cs);
    PTOBlock *block = &env->block;
    const unsigned head[PTO_QUEUES] = {
        FIELD_EX64(data[1], UNWIND, T_HEAD),
        FIELD_EX64(data[1], UNWIND, U_HEAD),
    };

    pto_claims_unlock();
    env->pc = data[0];
    pto_counts_take_back(&env->counts);
    env->unwound = FIELD_EX64(data[1], UNWIND, KIND);
    block->state = FIELD_EX64(data[1], UNWIND, STATE);

    for (int q = 0; q < PTO_QUEUES; q++) {
        uint64_t slots[PTO_QUEUE_DEPTH];

        memcpy(slots, env->queue[q], sizeof(slots));
        for (int i = 0; i < PTO_QUEUE_DEPTH; i++) {
            env->queue[q][i] = slots[(head[q] + i) % PTO_QUEUE_DEPTH];
        }
    }
    if (FIELD_EX64(data[1], UNWIND, OPENED_HERE)) {
        uint64_t bpc = env->pc - FIELD_EX64(data[1], UNWIND, FROM_START);

        /* A bundle has stored it, and a collective's last PE may read it. */
        if (block->bpc != bpc) {
            block->bpc = bpc;
        }
        if (FIELD_EX32(block->state, STATE, FIXED_TARGET)) {
            block->bpcn = data[2];
        }
    }
    if (FIELD_EX64(data[1], UNWIND, BUNDLE)) {
        block->header = env->running_bundle->header;
        block->state |= R_STATE_HEADER_MASK;
    }
    if (env->unwound == PTO_UNWIND_FRAME) {
        block->state |= R_STATE_STEPWISE_FRAME_MASK;
    }
}

/* Leaving the translation block */

/* TPC is set and the state saved. */
static void gen_lookup(DisasContext *ctx)
{
    if (TB_FLAG(ctx, INTERRUPT)) {
        tcg_gen_exit_tb(NULL, 0);
    } else {
        tcg_gen_lookup_and_goto_ptr();
    }
}

/* In a process, QEMU breaks the chains into a page that is unmapped. */
static bool is_paged(DisasContext *ctx)
{
#ifdef CONFIG_USER_ONLY
    return false;
#else
    return TB_FLAG(ctx, MMU_INDEX);
#endif
}

static bool can_chain(DisasContext *ctx, uint64_t pc)
{
    if (ctx->chained_exits == CHAINED_EXITS || TB_FLAG(ctx, INTERRUPT)) {
        return false;
    }
    /* Breakpoints care that a chain leaves its page. So do counts, if paged. */
    if (!TB_FLAG(ctx, BREAKPOINTS) && !(is_paged(ctx) && ctx->counted)) {
        pc = ctx->base.pc_first;
    }
    return translator_use_goto_tb(&ctx->base, pc);
}

static void gen_goto(DisasContext *ctx, uint64_t pc)
{
    bool chains = can_chain(ctx, pc);

    SET_STATE(ctx, FAR, chains && is_paged(ctx) &&
                        !translator_is_same_page(&ctx->base, pc));
    gen_save_state(ctx);
    SET_STATE(ctx, FAR, 0);
    if (chains) {
        unsigned slot = ctx->chained_exits++;

        tcg_gen_goto_tb(slot);
        tcg_gen_movi_tl(cpu_pc, pc);
        tcg_gen_exit_tb(ctx->base.tb, slot);
    } else {
        tcg_gen_movi_tl(cpu_pc, pc);
        gen_lookup(ctx);
    }
}

/* Begins a translation block that a chain from another page leads to. */
static void gen_check_code_page(DisasContext *ctx)
{
    uint64_t pc = ctx->base.pc_next;
    TCGLabel *same = gen_new_label();
    TCGv tag = tcg_temp_new();

    tcg_gen_ld_tl(tag, ENV(code_pages[pto_code_page_slot(pc)]));
    tcg_gen_brcondi_tl(TCG_COND_EQ, tag,
                       pto_code_page_tag(TB_FLAG(ctx, MMU_INDEX), pc,
                                         tb_page_addr0(ctx->base.tb)), same);
    gen_save_state(ctx);
    tcg_gen_movi_tl(cpu_pc, pc);
    gen_helper_note_code_page(tcg_env);
    gen_lookup(ctx);
    gen_set_label(same);
}

/* For a report, if there is no code at @to. The jump ends at @from. */
static void gen_note_jump(uint64_t from, TCGv to)
{
    tcg_gen_st_tl(tcg_constant_tl(from), ENV(trail.jump.from));
    tcg_gen_st_tl(to, ENV(trail.jump.to));
}

static void gen_jump(DisasContext *ctx, uint64_t from, uint64_t pc)
{
    if (!pto_is_code(pc) && pto_is_code(from - 1)) {
        gen_note_jump(from, tcg_constant_tl(pc));
    }
    if (pto_profiling && !pto_profile_is_branch(from, pc)) {
        gen_helper_profile_jump(tcg_env, tcg_constant_tl(from),
                                tcg_constant_tl(pc));
    }
    gen_goto(ctx, pc);
}

static void gen_jump_indirect(DisasContext *ctx, uint64_t from, TCGv pc)
{
    gen_check_jump(pc);
    gen_note_jump(from, pc);
    if (pto_profiling) {
        gen_helper_profile_jump(tcg_env, tcg_constant_tl(from), pc);
    }
    tcg_gen_mov_tl(cpu_pc, pc);
    gen_save_state(ctx);
    gen_lookup(ctx);
}

/* In lockstep, count a block. A turn ends only if control @jumps. */
static void gen_take_turn(DisasContext *ctx, bool jumps)
{
    int32_t *counter = ctx->cfg->blocks_in_turn;
    TCGv_i32 left;

    if (!counter) {
        return;
    }
    left = tcg_temp_new_i32();
    tcg_gen_ld_i32(left, tcg_constant_ptr(counter), 0);
    tcg_gen_subi_i32(left, left, 1);
    tcg_gen_st_i32(left, tcg_constant_ptr(counter), 0);
    if (jumps) {
        TCGLabel *goes_on = gen_new_label();

        tcg_gen_brcondi_i32(TCG_COND_GT, left, 0, goes_on);
        gen_helper_end_turn(tcg_env);
        gen_set_label(goes_on);
    }
}

/* Refusing an instruction */

static void gen_refusal(DisasContext *ctx, PTORefusal why, TCGv argument)
{
    TCGv copy = tcg_temp_new();

    /* The argument may be in a queue, which is about to move. */
    tcg_gen_mov_tl(copy, argument);
    gen_save_state(ctx);
    tcg_gen_movi_tl(cpu_pc, ctx->pc);
    gen_helper_refuse(tcg_env, tcg_constant_i32(why), copy);
    if (ctx->counted && ctx->base.is_jmp == DISAS_NEXT) {
        /* Nothing is unwound, so what follows must not have been counted. */
        ctx->base.is_jmp = DISAS_TOO_MANY;
    }
}

/* Whatever the instruction generates after this is dead code. */
static void refuse(DisasContext *ctx, PTORefusal why)
{
    gen_refusal(ctx, why, tcg_constant_tl(ctx->pc));
    ctx->refused = true;
}

static void require(DisasContext *ctx, bool condition, PTORefusal why)
{
    if (!condition) {
        refuse(ctx, why);
    }
}

static void gen_require_even(DisasContext *ctx, TCGv target)
{
    TCGLabel *even = gen_new_label();

    tcg_gen_brcondi_tl(TCG_COND_TSTEQ, target, 1, even);
    gen_refusal(ctx, PTO_REFUSE_ODD_TARGET, target);
    gen_set_label(even);
}

/* Operands. An instruction reads all its sources before it has any effect. */

static unsigned pushed(DisasContext *ctx, int queue)
{
    return queue == PTO_QUEUE_T ? STATE(ctx, T_PUSHED) : STATE(ctx, U_PUSHED);
}

static TCGv queue_entry(DisasContext *ctx, int queue, unsigned age)
{
    return cpu_queue[queue][(ctx->head[queue] + age) % PTO_QUEUE_DEPTH];
}

static TCGv source(DisasContext *ctx, unsigned selector)
{
    unsigned age = selector % PTO_QUEUE_DEPTH;
    int queue;

    if (selector < PTO_GPRS) {
        return selector ? cpu_gpr[selector] : tcg_constant_tl(0);
    }
    queue = (selector - PTO_SRC_T1) / PTO_QUEUE_DEPTH;
    require(ctx, age < pushed(ctx, queue),
            queue == PTO_QUEUE_T ? PTO_REFUSE_EMPTY_T : PTO_REFUSE_EMPTY_U);
    return queue_entry(ctx, queue, age);
}

static TCGv gpr_source(DisasContext *ctx, unsigned selector)
{
    require(ctx, selector < PTO_GPRS, PTO_REFUSE_NOT_A_GPR);
    return source(ctx, selector);
}

/* A push renames the slot of the oldest entry; nothing moves. */
static void push(DisasContext *ctx, int queue, TCGv value)
{
    unsigned count = MIN(pushed(ctx, queue) + 1, PTO_QUEUE_DEPTH);

    ctx->head[queue] =
        (ctx->head[queue] + PTO_QUEUE_DEPTH - 1) % PTO_QUEUE_DEPTH;
    tcg_gen_mov_tl(queue_entry(ctx, queue, 0), value);
    if (queue == PTO_QUEUE_T) {
        SET_STATE(ctx, T_PUSHED, count);
    } else {
        SET_STATE(ctx, U_PUSHED, count);
    }
}

static void set_dest(DisasContext *ctx, unsigned selector, TCGv value)
{
    if (selector >= PTO_DST_U) {
        push(ctx, selector == PTO_DST_T ? PTO_QUEUE_T : PTO_QUEUE_U, value);
    } else if (selector != PTO_REG_ZERO && selector < PTO_GPRS) {
        if (selector == PTO_REG_SP) {
            gen_check_sp(ctx, value);
        }
        tcg_gen_mov_tl(cpu_gpr[selector], value);
    }
}

static void set_return_address(TCGv address)
{
    tcg_gen_mov_tl(cpu_gpr[PTO_REG_RA], address);
    tcg_gen_st_tl(address, ENV(return_address));
}

/* Where RET blocks and FRET.RA go (C9). */
static TCGv return_address(DisasContext *ctx)
{
    TCGv address = tcg_temp_new();

    if (ctx->cfg->compat) {
        tcg_gen_mov_tl(address, cpu_gpr[PTO_REG_RA]);
    } else {
        tcg_gen_ld_tl(address, ENV(return_address));
    }
    return address;
}

/* What the mod field does, in the order of addresses and comparisons. */
typedef enum { MOD_NONE, MOD_SW, MOD_UW, MOD_INVERT } Modifier;

typedef void GenUnary(TCGv, TCGv);
typedef void GenBinary(TCGv, TCGv, TCGv);

static TCGv modified_source(DisasContext *ctx, unsigned selector, Modifier mod,
                            GenUnary *invert, unsigned shift)
{
    GenUnary *const modify[] = {
        [MOD_NONE] = tcg_gen_mov_tl,
        [MOD_SW] = tcg_gen_ext32s_tl,
        [MOD_UW] = tcg_gen_ext32u_tl,
        [MOD_INVERT] = invert,
    };
    TCGv value = tcg_temp_new();

    modify[mod](value, source(ctx, selector));
    tcg_gen_shli_tl(value, value, shift);
    return value;
}

/* Instructions */

static bool in_block(DisasContext *ctx, PTOBlockKind kind)
{
    return STATE(ctx, OPEN) && STATE(ctx, KIND) == kind;
}

static bool has_target(DisasContext *ctx)
{
    return pto_state_has_target(ctx->state) ||
           (DEPARTS(ctx, LOOSE_SYSTEM) && in_block(ctx, PTO_BLOCK_SYS) &&
            STATE(ctx, TRANSFER) != PTO_TRANSFER_FALL);
}

/* E2: even a scalar instruction that is then refused enters the body. */
static void begin_scalar(DisasContext *ctx)
{
    if (STATE(ctx, OPEN) && !STATE(ctx, BODY)) {
        SET_STATE(ctx, BODY, 1);
        set_unwind_point(ctx, PTO_UNWIND_PLAIN);
    }
    require(ctx, !STATE(ctx, REQUEST), PTO_REFUSE_AFTER_REQUEST);
}

static void begin_command(DisasContext *ctx)
{
    require(ctx, !STATE(ctx, REQUEST), PTO_REFUSE_AFTER_REQUEST);
}

#define TRANS_AFTER(BEGIN, NAME, FUNC, ...)                    \
    static bool trans_##NAME(DisasContext *ctx, arg_##NAME *a) \
    {                                                          \
        BEGIN(ctx);                                            \
        FUNC(ctx, a, ##__VA_ARGS__);                           \
        return true;                                           \
    }
#define TRANS(...) TRANS_AFTER(begin_scalar, __VA_ARGS__)
#define TRANS_COMMAND(...) TRANS_AFTER(begin_command, __VA_ARGS__)
/* Starts and stops may follow ACRC. */
#define TRANS_BOUNDARY(...) TRANS_AFTER((void), __VA_ARGS__)

#include "decode-insn32.c.inc"
#include "decode-insn16.c.inc"
#include "decode-insn48.c.inc"
#include "decode-insn64.c.inc"
#include "decode-insn32-0.58.3.c.inc"
#include "decode-insn32-0.59.1.c.inc"
#include "decode-dialects.c.inc"

#include "insn_trans/count.c.inc"
#include "insn_trans/trans_arith.c.inc"
#include "insn_trans/trans_bit.c.inc"
#include "insn_trans/trans_branch.c.inc"
#include "insn_trans/trans_memory.c.inc"
#include "insn_trans/trans_atomic.c.inc"
#include "insn_trans/trans_float.c.inc"
#include "insn_trans/trans_kernel.c.inc"
#include "insn_trans/trans_system.c.inc"
#include "insn_trans/trans_block.c.inc"
#include "insn_trans/trans_dialect.c.inc"
#include "insn_trans/trans_header.c.inc"
#include "insn_trans/trans_frame.c.inc"
#include "insn_trans/trans_queue.c.inc"

static bool decode_release(DisasContext *ctx, uint64_t insn)
{
    static bool (*const own32[PTO_RELEASES])(DisasContext *, uint32_t) = {
        [PTO_RELEASE_0_58_3] = decode_insn32_0_58_3,
        [PTO_RELEASE_0_59_1] = decode_insn32_0_59_1,
    };

    switch (pto_insn_length(insn)) {
    case 2:
        return decode_insn16(ctx, insn);
    case 4:
        return decode_insn32(ctx, insn) || own32[RELEASE(ctx)](ctx, insn);
    case 6:
        return decode_insn48(ctx, insn);
    default:
        return decode_insn64(ctx, insn);
    }
}

/* The instruction may be reached only to commit a block that goes elsewhere. */
static void gen_stop_here(DisasContext *ctx, uint64_t insn)
{
    if (!pto_insn_commits(&ctx->cfg->isa, ctx->cfg->compat, insn) ||
        gen_commit(ctx, BY_START, NULL)) {
        translator_io_start(&ctx->base);
        sync_state(ctx);
        gen_helper_stop(tcg_env);
        ctx->base.is_jmp = DISAS_NORETURN;
    }
}

static bool decode(DisasContext *ctx, CPUPTOState *env)
{
    uint64_t insn = translator_lduw(env, &ctx->base, ctx->pc);
    unsigned length = pto_insn_length(insn);
    uint64_t access;

    for (unsigned at = 2; at < length; at += 2) {
        insn |= (uint64_t)translator_lduw(env, &ctx->base, ctx->pc + at)
                << at * BITS_PER_BYTE;
    }
    ctx->base.pc_next = ctx->pc + length;

    if (ctx->cfg->arrive && ctx->pc == ctx->cfg->arrive_address &&
        !(STATE(ctx, OPEN) && may_transfer(ctx))) {
        gen_helper_arrive(tcg_env);
    }
    if (ctx->cfg->stop && ctx->pc == ctx->cfg->stop_address) {
        gen_stop_here(ctx, insn);
        return true;
    }
    if (pto_insn_is_scoped(&ctx->cfg->isa, insn, &ctx->scope, &access)) {
        return decode_release(ctx, access);
    }
    ctx->scope = PTO_SCOPE_PRIVATE;
    return decode_release(ctx, insn) ||
           (DEPARTS(ctx, MORE_STARTS) && decode_dialects(ctx, insn));
}

/* Only a first instruction may touch the next page, whose fetch can fault. */
static bool next_insn_in_page(DisasContext *ctx, CPUPTOState *env)
{
    uint64_t pc = ctx->base.pc_next;
    uint16_t first;

    if (translator_is_same_page(&ctx->base, pc + MAX_INSN_BYTES - 1)) {
        return true;
    }
    if (!translator_is_same_page(&ctx->base, pc) ||
        ctx->base.num_insns >= ctx->base.max_insns) {
        return false;
    }
    first = translator_lduw(env, &ctx->base, pc);
    return translator_is_same_page(&ctx->base, pc + pto_insn_length(first) - 1);
}

static void pto_tr_init_disas_context(DisasContextBase *db, CPUState *cs)
{
    DisasContext *ctx = container_of(db, DisasContext, base);

    ctx->cfg = pto_config(cpu_env(cs));
    ctx->counts = &cpu_env(cs)->counts;
    ctx->ram_end = cpu_env(cs)->ram_end;
    ctx->env_state = db->tb->flags & PTO_STATE_MASK;
    ctx->state = ctx->env_state & ~PTO_STATE_TRANSIENT;
    ctx->resumed = TB_FLAG(ctx, COMMITTED);
    ctx->target = db->tb->cs_base;
    db->pc_next -= TB_FLAG(ctx, BREAK_HERE);
}

static void pto_tr_tb_start(DisasContextBase *db, CPUState *cs)
{
    DisasContext *ctx = container_of(db, DisasContext, base);

    if (TB_FLAG(ctx, FAR) && !(tb_cflags(db->tb) & CF_SINGLE_STEP)) {
        gen_check_code_page(ctx);
    }
}

static void pto_tr_insn_start(DisasContextBase *db, CPUState *cs)
{
    DisasContext *ctx = container_of(db, DisasContext, base);

    ctx->pc = db->pc_next;
    tcg_gen_insn_start(ctx->pc, unwind_word(ctx, PTO_UNWIND_PLAIN),
                       ctx->target);
}

static void pto_tr_translate_insn(DisasContextBase *db, CPUState *cs)
{
    DisasContext *ctx = container_of(db, DisasContext, base);
    uint64_t unwind = tcg_get_insn_start_param(db->insn_start, 1);
    TCGOp *start = tcg_last_op();

    ctx->counted = db->plugin_enabled || ctx->counts->on ||
                   (tb_cflags(db->tb) & (CF_USE_ICOUNT | CF_SINGLE_STEP));
    gen_count_instruction(ctx);
    gen_check_call(ctx);

    if (ctx->pc & 1) {
        db->pc_next++;
        refuse(ctx, PTO_REFUSE_ODD_TPC);
    } else if (!decode(ctx, cpu_env(cs))) {
        refuse(ctx, PTO_REFUSE_UNDECODABLE);
    }
    ctx->resumed = false;

    if (TB_FLAG(ctx, BREAK_HERE) && (!ctx->commits || ctx->refused)) {
        /* It is not here just to commit, so the breakpoint counts. */
        tcg_remove_ops_after(start);
        tcg_set_insn_start_param(db->insn_start, 1, unwind);
        gen_helper_breakpoint(tcg_env);
        db->is_jmp = DISAS_NORETURN;
    } else if (ctx->refused) {
        db->is_jmp = DISAS_NORETURN;
    } else if (db->is_jmp == DISAS_NEXT &&
               !next_insn_in_page(ctx, cpu_env(cs))) {
        db->is_jmp = translator_is_same_page(db, db->pc_next) &&
                     db->num_insns < db->max_insns ? DISAS_LOOKUP
                                                   : DISAS_TOO_MANY;
    }
}

static void pto_tr_tb_stop(DisasContextBase *db, CPUState *cs)
{
    DisasContext *ctx = container_of(db, DisasContext, base);

    switch (db->is_jmp) {
    case DISAS_TOO_MANY:
        gen_goto(ctx, db->pc_next);
        break;
    case DISAS_LOOKUP:
        gen_save_state(ctx);
        tcg_gen_movi_tl(cpu_pc, db->pc_next);
        gen_lookup(ctx);
        break;
    case DISAS_EXIT:
        gen_save_state(ctx);
        tcg_gen_movi_tl(cpu_pc, db->pc_next);
        tcg_gen_exit_tb(NULL, 0);
        break;
    case DISAS_NORETURN:
        break;
    default:
        g_assert_not_reached();
    }
}

static const TranslatorOps pto_tr_ops = {
    .init_disas_context = pto_tr_init_disas_context,
    .tb_start = pto_tr_tb_start,
    .insn_start = pto_tr_insn_start,
    .translate_insn = pto_tr_translate_insn,
    .tb_stop = pto_tr_tb_stop,
};

void pto_translate_code(CPUState *cs, TranslationBlock *tb, int *max_insns,
                        vaddr pc, void *host_pc)
{
    DisasContext ctx = { };

    pto_bundle_cache_begin(tb);
    translator_loop(cs, tb, max_insns, pc, host_pc, &pto_tr_ops, &ctx.base);
}

void pto_translate_init(void)
{
    static const char *const slots[PTO_QUEUES][PTO_QUEUE_DEPTH] = {
        { "tq0", "tq1", "tq2", "tq3" }, { "uq0", "uq1", "uq2", "uq3" },
    };

    for (int i = 1; i < PTO_GPRS; i++) {
        cpu_gpr[i] = tcg_global_mem_new(ENV(gpr[i]), pto_selector_name(i));
    }
    for (int q = 0; q < PTO_QUEUES; q++) {
        for (int i = 0; i < PTO_QUEUE_DEPTH; i++) {
            cpu_queue[q][i] = tcg_global_mem_new(ENV(queue[q][i]), slots[q][i]);
        }
    }
    cpu_pc = tcg_global_mem_new(ENV(pc), "tpc");
    cpu_instructions =
        tcg_global_mem_new(ENV(counts.instructions), "instructions");
    cpu_bpcn = tcg_global_mem_new(ENV(block.bpcn), "bpcn");
    cpu_taken = tcg_global_mem_new(ENV(block.taken), "taken");
    cpu_reserved_address =
        tcg_global_mem_new(ENV(reserved_address), "reserved_address");
}
