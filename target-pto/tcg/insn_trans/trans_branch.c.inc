/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Comparisons, the setters of a block's condition and target, and jumps
 */

/* CMP.OR and SETC.OR, for which TCG has no condition. */
#define COND_OR TCG_COND_NEVER

/* Take copies, since a condition is used long after SETC. */
static TCGCond prepare_comparison(TCGCond cond, TCGv operands[2], TCGv left,
                                  TCGv right)
{
    operands[0] = tcg_temp_new();
    operands[1] = tcg_temp_new();
    if (cond == COND_OR) {
        tcg_gen_or_tl(operands[0], left, right);
        tcg_gen_movi_tl(operands[1], 0);
        return TCG_COND_NE;
    }
    tcg_gen_mov_tl(operands[0], left);
    tcg_gen_mov_tl(operands[1], right);
    return cond;
}

static TCGv compared_source(DisasContext *ctx, unsigned selector, Modifier mod,
                            TCGCond cond)
{
    static const Modifier old_order[] = { MOD_SW, MOD_UW, MOD_UW, MOD_NONE };
    bool inverts = (cond == TCG_COND_TSTNE || cond == COND_OR) &&
                   !DEPARTS(ctx, PLAIN_TEST);

    return modified_source(ctx, selector,
                           DEPARTS(ctx, OLD_COMPARE) ? old_order[mod] : mod,
                           inverts ? tcg_gen_not_tl : tcg_gen_mov_tl, 0);
}

static void gen_compare(DisasContext *ctx, unsigned rd, TCGCond cond, TCGv left,
                        TCGv right)
{
    TCGv operands[2], result = tcg_temp_new();

    cond = prepare_comparison(cond, operands, left, right);
    tcg_gen_setcond_tl(cond, result, operands[0], operands[1]);
    set_dest(ctx, rd, result);
}

static void gen_cmp(DisasContext *ctx, arg_d_rrm *a, TCGCond cond)
{
    gen_compare(ctx, a->rd, cond, source(ctx, a->rl),
                compared_source(ctx, a->rr, a->mod, cond));
}

static void gen_cmpi(DisasContext *ctx, arg_d_ri *a, TCGCond cond)
{
    gen_compare(ctx, a->rd, cond, source(ctx, a->rl), tcg_constant_tl(a->imm));
}

/* These two read t#1 even if it was never pushed. */
static void gen_c_cmpi(DisasContext *ctx, arg_d_ri *a, TCGCond cond)
{
    gen_compare(ctx, a->rd, cond, queue_entry(ctx, PTO_QUEUE_T, 0),
                tcg_constant_tl(a->imm));
}

static bool in_conditional_block(DisasContext *ctx)
{
    return STATE(ctx, OPEN) && STATE(ctx, TRANSFER) == PTO_TRANSFER_COND;
}

static void begin_setc(DisasContext *ctx)
{
    begin_scalar(ctx);
    require(ctx, in_conditional_block(ctx) || DEPARTS(ctx, STRAY_SETC),
            PTO_REFUSE_NOT_CONDITIONAL);
    require(ctx, !STATE(ctx, CONDITION_SET), PTO_REFUSE_SECOND_CONDITION);
}

static void set_condition(DisasContext *ctx, TCGCond cond, TCGv left,
                          TCGv right)
{
    TCGv operands[2];

    if (!in_conditional_block(ctx)) {
        return;
    }
    ctx->cond = prepare_comparison(cond, operands, left, right);
    ctx->cond_left = operands[0];
    ctx->cond_right = operands[1];
    /* Dead code, unless something may fault before the commit. */
    tcg_gen_setcond_tl(ctx->cond, cpu_taken, operands[0], operands[1]);
    SET_STATE(ctx, CONDITION_SET, 1);
}

static void gen_setc(DisasContext *ctx, arg_rrm *a, TCGCond cond)
{
    set_condition(ctx, cond, source(ctx, a->rl),
                  compared_source(ctx, a->rr, a->mod, cond));
}

/* It has no modifier, whatever a dialect makes of code 0. */
static void gen_c_setc(DisasContext *ctx, arg_rr *a, TCGCond cond)
{
    set_condition(ctx, cond, source(ctx, a->rl), source(ctx, a->rr));
}

static void gen_setci(DisasContext *ctx, arg_ris *a, TCGCond cond)
{
    set_condition(ctx, cond, source(ctx, a->rl),
                  tcg_constant_tl((uint64_t)a->imm << a->shamt));
}

#define TRANS_SETC(...) TRANS_AFTER(begin_setc, __VA_ARGS__)
#define TRANS_CONDITION(NAME, COND)                 \
    TRANS(cmp_##NAME, gen_cmp, COND)                \
    TRANS(cmp_##NAME##i, gen_cmpi, COND)            \
    TRANS(hl_cmp_##NAME##i, gen_cmpi, COND)         \
    TRANS_SETC(setc_##NAME, gen_setc, COND)         \
    TRANS_SETC(setc_##NAME##i, gen_setci, COND)     \
    TRANS_SETC(hl_setc_##NAME##i, gen_setci, COND)

TRANS_CONDITION(eq, TCG_COND_EQ)
TRANS_CONDITION(ne, TCG_COND_NE)
TRANS_CONDITION(lt, TCG_COND_LT)
TRANS_CONDITION(ge, TCG_COND_GE)
TRANS_CONDITION(ltu, TCG_COND_LTU)
TRANS_CONDITION(geu, TCG_COND_GEU)
TRANS_CONDITION(and, TCG_COND_TSTNE)
TRANS_CONDITION(or, COND_OR)
TRANS(c_cmp_eqi, gen_c_cmpi, TCG_COND_EQ)
TRANS(c_cmp_nei, gen_c_cmpi, TCG_COND_NE)
TRANS_SETC(c_setc_eq, gen_c_setc, TCG_COND_EQ)
TRANS_SETC(c_setc_ne, gen_c_setc, TCG_COND_NE)

static void gen_setc_tgt(DisasContext *ctx, arg_r *a, bool only_once)
{
    require(ctx, has_target(ctx), PTO_REFUSE_NO_TARGET);
    require(ctx, !only_once || !STATE(ctx, TARGET_SET),
            PTO_REFUSE_SECOND_TARGET);
    tcg_gen_mov_tl(cpu_bpcn, source(ctx, a->rl));
    ctx->target_even = false;
    SET_STATE(ctx, FIXED_TARGET, 0);
    if (only_once) {
        SET_STATE(ctx, TARGET_SET, 1);
    }
}

TRANS(setc_tgt, gen_setc_tgt, false)
TRANS(c_setc_tgt, gen_setc_tgt, true)

static uint64_t halfwords_from(uint64_t pc, int64_t offset)
{
    return pc + offset * 2;
}

static void gen_setret(DisasContext *ctx, arg_i *a)
{
    set_return_address(
        tcg_constant_tl(halfwords_from(ctx->pc, (uint32_t)a->imm)));
}

TRANS(setret, gen_setret)
TRANS(c_setret, gen_setret)
TRANS(hl_setret, gen_setret)

/* A jump leaves its block open, but is a place for an interrupt. */
static void end_with_jump(DisasContext *ctx)
{
    gen_take_turn(ctx, true);
    SET_STATE(ctx, JUMPED, TB_FLAG(ctx, INTERRUPT));
    ctx->base.is_jmp = DISAS_NORETURN;
}

static void gen_j(DisasContext *ctx, arg_i *a)
{
    end_with_jump(ctx);
    gen_jump(ctx, ctx->base.pc_next, halfwords_from(ctx->pc, a->imm));
}

static void gen_jr(DisasContext *ctx, arg_ri *a)
{
    TCGv target = tcg_temp_new();

    tcg_gen_addi_tl(target, source(ctx, a->rl), halfwords_from(0, a->imm));
    gen_require_even(ctx, target);
    end_with_jump(ctx);
    gen_jump_indirect(ctx, ctx->base.pc_next, target);
}

TRANS(j, gen_j)
TRANS(jr, gen_jr)
