/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Block starts and stops, and the commit that they make
 */

/* Who commits: this decides what may happen between the commit and the rest. */
typedef enum {
    BY_STOP,
    BY_START,
    BY_INDIRECT_START, /* it needs the old block's target */
    BY_COMMAND,        /* C3 */
} Committer;

static bool may_transfer(DisasContext *ctx)
{
    switch (STATE(ctx, TRANSFER)) {
    case PTO_TRANSFER_FALL:
        return false;
    case PTO_TRANSFER_COND:
        return STATE(ctx, CONDITION_SET) || STATE(ctx, TAKEN);
    default:
        return true;
    }
}

/* Branch to @label if the block's condition turns out false. */
static bool gen_branch_untaken(DisasContext *ctx, TCGLabel *label)
{
    if (STATE(ctx, TRANSFER) != PTO_TRANSFER_COND ||
        !STATE(ctx, CONDITION_SET)) {
        return false;
    }
    if (ctx->cond_left) {
        tcg_gen_discard_tl(cpu_taken);
        tcg_gen_brcond_tl(tcg_invert_cond(ctx->cond), ctx->cond_left,
                          ctx->cond_right, label);
    } else {
        tcg_gen_brcondi_tl(TCG_COND_EQ, cpu_taken, 0, label);
    }
    return true;
}

/* What the header asks for. All but a plain bundle is left to run time. */
static void gen_commit_header(DisasContext *ctx, uint64_t next)
{
    const PTOHeader *header = &ctx->header;

    if (ctx->header_pending && !(header->control & PTO_CATR_TRAP) &&
        (!(header->control & PTO_CATR_DR) ||
         pto_kind_allows_reduction(STATE(ctx, KIND)))) {
        const PTOBundle *bundle;

        if (header->op == PTO_OP_NONE) {
            return;
        }
        bundle = pto_bundle_intern(header, ctx->constants, ctx->cfg);
        if (ctx->opened_here) {
            /* Its tiles remember where they were made. */
            tcg_gen_st_tl(tcg_constant_tl(ctx->bpc), ENV(block.bpc));
        }
        if (TB_FLAG(ctx, MMU_INDEX) == PTO_MMU_TASK) {
            gen_helper_task_bundle(tcg_env, tcg_constant_ptr(bundle));
        } else {
            gen_helper_bundle(tcg_env, tcg_constant_ptr(bundle));
        }
        gen_count_bundle(ctx);
        /* The globals that a bundle may write. */
        if (bundle->destination) {
            tcg_gen_ld_tl(cpu_gpr[bundle->destination],
                          ENV(gpr[bundle->destination]));
        }
        if (STATE(ctx, RESERVED)) {
            tcg_gen_ld_tl(cpu_reserved_address, ENV(reserved_address));
        }
        return;
    }
    sync_state(ctx);
    gen_helper_commit(tcg_env, tcg_constant_tl(next));
    ctx->base.is_jmp = DISAS_TOO_MANY;
}

static void close_block(DisasContext *ctx)
{
    ctx->state &= PTO_STATE_LASTING;
    ctx->opened_here = ctx->header_pending = ctx->target_even = false;
    ctx->cond_left = ctx->cond_right = NULL;
    memset(&ctx->header, 0, sizeof(ctx->header));
    ctx->constants = (PTOConstantDimensions) { 0 };
}

/* Close the block and go where it says. False if that is never @next. */
static bool gen_transfer(DisasContext *ctx, uint64_t next, bool must_stay)
{
    bool fixed = STATE(ctx, FIXED_TARGET) && !(ctx->target & 1);
    bool can_stay;
    TCGLabel *stay;
    TCGv target;

    if (!may_transfer(ctx) || (fixed && ctx->target == next)) {
        gen_take_turn(ctx, false);
        close_block(ctx);
        return true;
    }

    /* Once, for both ways. */
    gen_save_queues(ctx);
    ctx->head[PTO_QUEUE_T] = ctx->head[PTO_QUEUE_U] = 0;

    stay = gen_new_label();
    if (!fixed) {
        ctx->cond_left = NULL; /* the check below may need cpu_taken */
    }
    can_stay = gen_branch_untaken(ctx, stay);
    target = block_target(ctx);
    if (!fixed && !ctx->target_even) {
        gen_require_even(ctx, target);
    }
    close_block(ctx);

    if (!fixed && must_stay) {
        tcg_gen_brcondi_tl(TCG_COND_EQ, target, next, stay);
        can_stay = true;
    }
    gen_take_turn(ctx, true);
    gen_count_passing(ctx);
    if (fixed) {
        gen_jump(ctx, next, ctx->target);
    } else {
        gen_jump_indirect(ctx, next, target);
    }
    if (!can_stay) {
        ctx->base.is_jmp = DISAS_NORETURN;
        return false;
    }
    gen_set_label(stay);
    gen_take_turn(ctx, false);
    if (ctx->counted) {
        /* What follows must not be counted on the way that has left. */
        ctx->base.is_jmp = DISAS_TOO_MANY;
    }
    return true;
}

static void end_at(DisasContext *ctx, uint64_t pc)
{
    gen_goto(ctx, pc);
    ctx->base.is_jmp = DISAS_NORETURN;
}

/* Leave the rest of this instruction to another translation block. */
static void end_after_commit(DisasContext *ctx)
{
    if (tb_cflags(ctx->base.tb) & CF_USE_ICOUNT) {
        /* That one will count it. */
        ptrdiff_t budget = offsetof(PTOCPU, parent_obj.neg.icount_decr.u16.low)
                           - offsetof(PTOCPU, env);
        TCGv_i32 count = tcg_temp_new_i32();

        tcg_gen_ld16u_i32(count, tcg_env, budget);
        tcg_gen_addi_i32(count, count, 1);
        tcg_gen_st16_i32(count, tcg_env, budget);
    }
    SET_STATE(ctx, COMMITTED, 1);
    if (tb_cflags(ctx->base.tb) & CF_SINGLE_STEP) {
        gen_save_state(ctx);
        tcg_gen_movi_tl(cpu_pc, ctx->pc);
        gen_helper_resume(tcg_env);
        ctx->base.is_jmp = DISAS_NORETURN;
    } else {
        end_at(ctx, ctx->pc);
    }
}

/*
 * Commit the open block, if there is one (E3). Returns whether translation of
 * this instruction goes on, with the block closed. An indirect start passes
 * the old block's target in @inherited.
 *
 * To come back to an instruction with the block closed is the same as to go on
 * with it, except that it starts twice. So that is done freely, unless
 * instructions are being counted or it needs the old target.
 */
static bool gen_commit(DisasContext *ctx, Committer by, TCGv inherited)
{
    uint64_t next = by == BY_STOP ? ctx->base.pc_next : ctx->pc;
    bool has_header = ctx->header_pending || STATE(ctx, HEADER);

    if (!STATE(ctx, OPEN)) {
        return true;
    }
    ctx->commits = by != BY_STOP;
    if (has_header) {
        gen_commit_header(ctx, next);
    }
    if (!gen_transfer(ctx, next,
                      by == BY_INDIRECT_START ||
                      (by != BY_STOP && ctx->counted))) {
        return false;
    }

    /* A command's own faults must not unwind to before a bundle. */
    if (TB_FLAG(ctx, BREAK_HERE) || (by == BY_COMMAND && has_header)) {
        if (inherited) {
            tcg_gen_mov_tl(cpu_bpcn, inherited);
        }
        end_after_commit(ctx);
        return false;
    }
    if (TB_FLAG(ctx, INTERRUPT) && by != BY_INDIRECT_START) {
        end_at(ctx, next);
        return false;
    }
    return true;
}

static void gen_stop(DisasContext *ctx, void *a)
{
    require(ctx, STATE(ctx, OPEN), PTO_REFUSE_NO_BLOCK);
    gen_commit(ctx, BY_STOP, NULL);
}

TRANS_BOUNDARY(c_bstop, gen_stop)
TRANS_BOUNDARY(bstop, gen_stop)
TRANS_BOUNDARY(l_bstop, gen_stop)

static void open_block(DisasContext *ctx, PTOBlockKind kind,
                       PTOBranch transfer, uint64_t target)
{
    bool no_target = kind == PTO_BLOCK_SYS && transfer == PTO_TRANSFER_FALL;

    /* A handler may have left parts of a block that is not open. */
    close_block(ctx);
    ctx->state |= R_STATE_OPEN_MASK | R_STATE_ADDRESSES_MASK |
                  R_STATE_FIXED_TARGET_MASK;
    SET_STATE(ctx, KIND, kind);
    SET_STATE(ctx, TRANSFER, transfer);
    SET_STATE(ctx, TAKEN, !no_target && transfer != PTO_TRANSFER_COND);
    ctx->opened_here = true;
    ctx->bpc = ctx->pc;
    ctx->target = no_target ? 0 : target;
}

static bool start_fall(DisasContext *ctx, PTOBlockKind kind)
{
    if (!gen_commit(ctx, BY_START, NULL)) {
        return false;
    }
    open_block(ctx, kind, PTO_TRANSFER_FALL, ctx->base.pc_next);
    return true;
}

static void gen_start_fall(DisasContext *ctx, arg_start *a, PTOBlockKind kind)
{
    start_fall(ctx, kind);
}

static void start_to(DisasContext *ctx, PTOBlockKind kind, PTOBranch transfer,
                     int64_t offset)
{
    if (!gen_commit(ctx, BY_START, NULL)) {
        return;
    }
    if (transfer == PTO_TRANSFER_COND && ctx->chained_exits && !ctx->counted) {
        /* It needs both chained exits of a translation block. */
        end_at(ctx, ctx->pc);
        return;
    }
    open_block(ctx, kind, transfer, halfwords_from(ctx->pc, offset));
    if (transfer == PTO_TRANSFER_CALL) {
        set_return_address(tcg_constant_tl(ctx->base.pc_next));
    }
}

static void gen_start_to(DisasContext *ctx, arg_start *a, PTOBlockKind kind,
                         PTOBranch transfer)
{
    if (transfer == PTO_TRANSFER_CALL && DEPARTS(ctx, MORE_STARTS)) {
        transfer = PTO_TRANSFER_DIRECT; /* D12 */
    }
    start_to(ctx, kind, transfer, a->imm);
}

static TCGv inherited_target(DisasContext *ctx, PTOBranch transfer)
{
    /* C4 and D14 */
    bool may_set_its_own = transfer == PTO_TRANSFER_IND
                               ? ctx->cfg->compat || DEPARTS(ctx, MORE_STARTS)
                               : DEPARTS(ctx, FREE_ICALL);

    if (ctx->resumed) {
        return cpu_bpcn;
    }
    require(ctx, has_target(ctx) || may_set_its_own, PTO_REFUSE_NO_PREDECESSOR);
    return block_target(ctx);
}

static void gen_start_via(DisasContext *ctx, arg_start *a, PTOBlockKind kind,
                          PTOBranch transfer)
{
    bool returns = transfer == PTO_TRANSFER_RET;
    bool inherits = !returns && STATE(ctx, OPEN);
    TCGv target = returns ? return_address(ctx)
                          : inherited_target(ctx, transfer);

    gen_require_even(ctx, target);
    if (!gen_commit(ctx, inherits ? BY_INDIRECT_START : BY_START,
                    inherits ? target : NULL)) {
        return;
    }
    open_block(ctx, kind, transfer, 0);
    SET_STATE(ctx, FIXED_TARGET, 0);
    tcg_gen_mov_tl(cpu_bpcn, target);
    ctx->target_even = true;

    if (transfer == PTO_TRANSFER_ICALL) {
        /* As if its second half were a C.SETRET. */
        set_return_address(
            tcg_constant_tl(halfwords_from(ctx->pc + 2, a->imm)));
    }
}

#define TRANS_KIND(NAME, KIND)                                                 \
    TRANS_BOUNDARY(bstart_##NAME##_fall, gen_start_fall, KIND)                 \
    TRANS_BOUNDARY(c_bstart_##NAME##_fall, gen_start_fall, KIND)
#define TRANS_TRANSFER(NAME, FUNC, KIND, TRANSFER) \
    TRANS_BOUNDARY(NAME, FUNC, KIND, PTO_TRANSFER_##TRANSFER)
#define TRANS_BRANCHING_KIND(NAME, KIND)                                \
    TRANS_KIND(NAME, KIND)                                              \
    TRANS_TRANSFER(bstart_##NAME##_direct, gen_start_to, KIND, DIRECT)  \
    TRANS_TRANSFER(bstart_##NAME##_call, gen_start_to, KIND, CALL)      \
    TRANS_TRANSFER(bstart_##NAME##_cond, gen_start_to, KIND, COND)      \
    TRANS_TRANSFER(bstart_##NAME##_ind, gen_start_via, KIND, IND)       \
    TRANS_TRANSFER(c_bstart_##NAME##_ind, gen_start_via, KIND, IND)     \
    TRANS_TRANSFER(bstart_##NAME##_ret, gen_start_via, KIND, RET)       \
    TRANS_TRANSFER(c_bstart_##NAME##_ret, gen_start_via, KIND, RET)

TRANS_KIND(sys, PTO_BLOCK_SYS)
TRANS_BRANCHING_KIND(std, PTO_BLOCK_STD)
TRANS_BRANCHING_KIND(fp, PTO_BLOCK_FP)
TRANS_TRANSFER(bstart_direct, gen_start_to, PTO_BLOCK_STD, DIRECT)
TRANS_TRANSFER(c_bstart_direct, gen_start_to, PTO_BLOCK_STD, DIRECT)
TRANS_TRANSFER(bstart_cond, gen_start_to, PTO_BLOCK_STD, COND)
TRANS_TRANSFER(c_bstart_cond, gen_start_to, PTO_BLOCK_STD, COND)
TRANS_TRANSFER(bstart_icall, gen_start_via, PTO_BLOCK_STD, ICALL)

static PTOBlockKind tile_block_kind(PTOTileOp op)
{
    static const PTOBlockKind of_unit[] = {
        [PTO_UNIT_TEPL] = PTO_BLOCK_TILE_ELEMENT,
        [PTO_UNIT_TLSU] = PTO_BLOCK_TILE_MEMORY,
        [PTO_UNIT_CUBE] = PTO_BLOCK_TILE_MATRIX,
    };

    /* The ISA does not file the moves under their unit. */
    if (op == PTO_OP_GMOV) {
        return PTO_BLOCK_STD;
    }
    return pto_op_is_tmov(op) ? PTO_BLOCK_TILE_ELEMENT
                              : of_unit[pto_op_unit(op)];
}

static void gen_start_tile(DisasContext *ctx, arg_tile_start *a,
                           PTOTileUnit unit)
{
    PTOTileOp op = pto_op_decode(RELEASE(ctx), unit, a->selector);

    if (DEPARTS(ctx, OLD_TILES)) {
        /* This may be only the end of a block that goes elsewhere. */
        if (gen_commit(ctx, BY_START, NULL)) {
            refuse(ctx, PTO_REFUSE_OLD_TILES);
        }
        return;
    }
    require(ctx, op != PTO_OP_NONE, PTO_REFUSE_RESERVED_OPERATION);
    require(ctx, ctx->cfg->handoff || !pto_op_is_handoff(op),
            PTO_REFUSE_NO_HANDOFF);
    require(ctx, pto_op_takes_code(RELEASE(ctx), op, a->dtype),
            PTO_REFUSE_RESERVED_TYPE);

    if (!ctx->refused && start_fall(ctx, tile_block_kind(op))) {
        ctx->header.op = op;
        ctx->header.dtype = a->dtype;
        ctx->header_pending = true;
    }
}

TRANS_BOUNDARY(bstart_tepl, gen_start_tile, PTO_UNIT_TEPL)
TRANS_BOUNDARY(bstart_tlsu, gen_start_tile, PTO_UNIT_TLSU)
TRANS_BOUNDARY(bstart_cube, gen_start_tile, PTO_UNIT_CUBE)

static void gen_start_trace(DisasContext *ctx, arg_b_hint_trace *a)
{
    if (start_fall(ctx, PTO_BLOCK_STD)) {
        ctx->header.seen = PTO_SEEN_HINT | PTO_SEEN_TRACE;
        ctx->header_pending = true;
    }
}

TRANS_COMMAND(b_hint_trace, gen_start_trace)
