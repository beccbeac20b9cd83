/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Atomics. Bytes and halfwords are zero-extended, words sign-extended.
 */

typedef void GenAtomic(TCGv, TCGv, TCGv, TCGArg, MemOp);

static void drop_reservation(DisasContext *ctx)
{
    if (STATE(ctx, RESERVED)) {
        tcg_gen_movi_tl(cpu_reserved_address, PTO_NO_RESERVATION);
        SET_STATE(ctx, RESERVED, 0);
    }
}

static void gen_begin_atomic(DisasContext *ctx, TCGv address, MemOp op)
{
    gen_settle_reads();
    gen_lock_granule(ctx, PTO_TOUCH_ATOMIC, address);
    gen_check_access(ctx, address, op, PTO_TOUCH_ATOMIC);
}

static void gen_lr(DisasContext *ctx, arg_atomic *a, MemOp op)
{
    TCGv address = source(ctx, a->rl), value;

    if (ctx->scope != PTO_SCOPE_PRIVATE && !pto_claims_watched &&
        CPU_NEXT(first_cpu)) {
        gen_helper_watch_claims(tcg_env);
        ctx->base.is_jmp = DISAS_NORETURN;
        return;
    }
    if (a->rel) {
        tcg_gen_mb(TCG_MO_ALL | TCG_BAR_STRL);
    }
    gen_lock_granule(ctx, PTO_TOUCH_LOAD, address);
    if (meets_claims(ctx)) {
        gen_helper_claim_granule(tcg_env, tcg_constant_i32(ctx->scope));
    }
    value = load(address, op);
    gen_unlock_granule(ctx, PTO_TOUCH_LOAD, tcg_constant_tl(false));
    gen_check_access(ctx, address, op, PTO_TOUCH_OBSERVE);
    if (HAS(ctx, SCOPES)) {
        tcg_gen_st8_tl(tcg_constant_tl(ctx->scope), ENV(reserved_scope));
    }
    tcg_gen_mov_tl(cpu_reserved_address, address);
    tcg_gen_st_tl(extended(value, op & MO_SIZE), ENV(reserved_value));
    tcg_gen_st_i32(tcg_constant_i32(memop_size(op)), ENV(reserved_size));
    SET_STATE(ctx, RESERVED, 1);
    set_dest(ctx, a->rd, value);
}

static void gen_check_scope(DisasContext *ctx, TCGLabel *fails)
{
    TCGv scope = tcg_temp_new();

    tcg_gen_ld8u_tl(scope, ENV(reserved_scope));
    tcg_gen_brcondi_tl(TCG_COND_NE, scope, ctx->scope, fails);
    if (meets_claims(ctx)) {
        TCGv_ptr claim = tcg_temp_new_ptr();

        tcg_gen_ld_ptr(claim, ENV(claim));
        tcg_gen_brcondi_ptr(TCG_COND_EQ, claim, PTO_CLAIM_LOST, fails);
    }
}

/* An SC that misses the reserved granule or scope fails without an access. */
static void gen_try_sc(DisasContext *ctx, TCGv failed, TCGv address, TCGv value,
                       MemOp size)
{
    TCGLabel *elsewhere = gen_new_label(), *done = gen_new_label();
    TCGv expected = tcg_temp_new(), reserved_size = tcg_temp_new();

    if (HAS(ctx, SCOPES)) {
        gen_check_scope(ctx, done);
    }
    tcg_gen_brcondi_tl(TCG_COND_EQ, cpu_reserved_address, PTO_NO_RESERVATION,
                       done);
    tcg_gen_brcondi_tl(TCG_COND_NE, outside_reservation(address), 0, done);
    tcg_gen_brcond_tl(TCG_COND_NE, address, cpu_reserved_address, elsewhere);
    tcg_gen_ld32u_tl(reserved_size, ENV(reserved_size));
    tcg_gen_brcondi_tl(TCG_COND_NE, reserved_size, memop_size(size), elsewhere);

    tcg_gen_ld_tl(expected, ENV(reserved_value));
    tcg_gen_atomic_cmpxchg_tl(failed, address, expected, value, PTO_MMU_IDX,
                              aligned(size));
    tcg_gen_setcond_tl(TCG_COND_NE, failed, failed, expected);
    tcg_gen_br(done);

    gen_set_label(elsewhere);
    gen_helper_sc_elsewhere(failed, tcg_env, address, value,
                            tcg_constant_i32(memop_size(size)));
    gen_set_label(done);
}

/* Since the LR, other PEs may have taken a lock and given it back. */
static void gen_check_sc(DisasContext *ctx, TCGv failed, TCGv address, MemOp op)
{
    if (pto_checking) {
        TCGLabel *done = gen_new_label();

        tcg_gen_brcondi_tl(TCG_COND_NE, failed, 0, done);
        gen_check_access(ctx, address, op, PTO_TOUCH_OBSERVE);
        gen_set_label(done);
    }
}

static void gen_sc(DisasContext *ctx, arg_atomic *a, MemOp op)
{
    TCGv address = source(ctx, a->rl), value = source(ctx, a->rr);
    TCGv failed = tcg_temp_new();

    tcg_gen_movi_tl(failed, 1);
    if (STATE(ctx, RESERVED)) {
        TCGv written = tcg_temp_new();

        set_unwind_point(ctx, PTO_UNWIND_SC);
        gen_begin_atomic(ctx, address, op);
        gen_try_sc(ctx, failed, address, value, op & MO_SIZE);
        gen_check_sc(ctx, failed, address, op);
        tcg_gen_xori_tl(written, failed, 1);
        gen_unlock_granule(ctx, PTO_TOUCH_ATOMIC, written);
    }
    drop_reservation(ctx);
    set_dest(ctx, a->rd, failed);
}

static void gen_amo(DisasContext *ctx, arg_atomic *a, MemOp op,
                    GenAtomic *operation)
{
    TCGv address = source(ctx, a->rl), value = source(ctx, a->rr);
    TCGv old = tcg_temp_new();

    gen_begin_atomic(ctx, address, op);
    operation(old, address, value, PTO_MMU_IDX, aligned(op));
    if (a->rd != PTO_REG_ZERO || a->aq) {
        gen_check_access(ctx, address, op, PTO_TOUCH_OBSERVE);
    }
    gen_unlock_granule(ctx, PTO_TOUCH_ATOMIC, tcg_constant_tl(true));
    gen_note_store(ctx, address);
    set_dest(ctx, a->rd, extended(old, op == MO_UL ? MO_SL : op));
}

static void gen_cas(DisasContext *ctx, arg_atomic *a, MemOp op)
{
    TCGv address = source(ctx, a->rl), old = tcg_temp_new();
    TCGv expected = extended(source(ctx, a->rr), op);
    TCGv value = source(ctx, a->rs), written = tcg_temp_new();

    gen_begin_atomic(ctx, address, op);
    tcg_gen_atomic_cmpxchg_tl(old, address, expected, value, PTO_MMU_IDX,
                              aligned(op));
    tcg_gen_setcond_tl(TCG_COND_EQ, written, old, expected);
    gen_check_access(ctx, address, op, PTO_TOUCH_OBSERVE);
    gen_unlock_granule(ctx, PTO_TOUCH_ATOMIC, written);
    if (STATE(ctx, RESERVED)) {
        TCGLabel *not_stored = gen_new_label();

        tcg_gen_brcond_tl(TCG_COND_NE, old, expected, not_stored);
        gen_note_store(ctx, address);
        gen_set_label(not_stored);
    }
    set_dest(ctx, a->rd, old);
}

#define TRANS_ATOMIC_SIZE(SIZE, OP)                       \
    TRANS(lr_##SIZE, gen_lr, OP)                          \
    TRANS(sc_##SIZE, gen_sc, OP)                          \
    TRANS(swap##SIZE, gen_amo, OP, tcg_gen_atomic_xchg_tl) \
    TRANS(cas##SIZE, gen_cas, OP)                         \
    TRANS(hl_cas##SIZE, gen_cas, OP)

TRANS_ATOMIC_SIZE(b, MO_UB)
TRANS_ATOMIC_SIZE(h, MO_UW)
TRANS_ATOMIC_SIZE(w, MO_SL)
TRANS_ATOMIC_SIZE(d, MO_UQ)

#define TRANS_AMO(NAME, WORD_OP)                                          \
    TRANS(lw_##NAME, gen_amo, WORD_OP, tcg_gen_atomic_fetch_##NAME##_tl)  \
    TRANS(sw_##NAME, gen_amo, WORD_OP, tcg_gen_atomic_fetch_##NAME##_tl)  \
    TRANS(ld_##NAME, gen_amo, MO_UQ, tcg_gen_atomic_fetch_##NAME##_tl)    \
    TRANS(sd_##NAME, gen_amo, MO_UQ, tcg_gen_atomic_fetch_##NAME##_tl)

TRANS_AMO(add, MO_SL)
TRANS_AMO(and, MO_SL)
TRANS_AMO(or, MO_SL)
TRANS_AMO(xor, MO_SL)
TRANS_AMO(smin, MO_SL)
TRANS_AMO(smax, MO_SL)
TRANS_AMO(umin, MO_UL)
TRANS_AMO(umax, MO_UL)

static void gen_fetch_sub(TCGv old, TCGv address, TCGv value, TCGArg index,
                          MemOp op)
{
    TCGv negated = tcg_temp_new();

    tcg_gen_neg_tl(negated, value);
    tcg_gen_atomic_fetch_add_tl(old, address, negated, index, op);
}

TRANS(sb_add, gen_amo, MO_UB, tcg_gen_atomic_fetch_add_tl)
TRANS(sh_add, gen_amo, MO_UW, tcg_gen_atomic_fetch_add_tl)
TRANS(sb_sub, gen_amo, MO_UB, gen_fetch_sub)
TRANS(sh_sub, gen_amo, MO_UW, gen_fetch_sub)
TRANS(sw_sub, gen_amo, MO_SL, gen_fetch_sub)
TRANS(sd_sub, gen_amo, MO_UQ, gen_fetch_sub)

static void gen_dma(DisasContext *ctx, arg_rr *a)
{
    TCGv from = source(ctx, a->rl), to = source(ctx, a->rr);
    TCGv size = tcg_constant_tl(PTO_DMA_BYTES);

    gen_check_range(ctx, "DMA", from, size, PTO_TOUCH_BLOCK_LOAD);
    gen_check_range(ctx, "DMA", to, size, PTO_TOUCH_BLOCK_STORE);
    gen_helper_dma(tcg_env, from, to);
}

TRANS(dma, gen_dma)
