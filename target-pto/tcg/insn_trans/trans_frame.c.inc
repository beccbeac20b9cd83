/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * FENTRY, FEXIT, FRET.*, MCOPY and MSET
 */

/* C3. Returns whether control stays. */
static bool begin_standalone(DisasContext *ctx)
{
    if (ctx->cfg->compat) {
        return gen_commit(ctx, BY_COMMAND, NULL);
    }
    begin_command(ctx);
    return true;
}

static TCGv slot_address(TCGv top, unsigned slot)
{
    return sum(top, tcg_constant_tl(-PTO_FRAME_SLOT * ((int64_t)slot + 1)));
}

/*
 * The inline forms change sp and ra last, so they can be run again. A fault
 * does just that, through helper_frame(), which stops half done as the ISA
 * says.
 */
static void gen_save_registers(DisasContext *ctx, arg_frame *a, unsigned count)
{
    TCGv sp = cpu_gpr[PTO_REG_SP];

    for (unsigned slot = 0; slot < count; slot++) {
        store(ctx, slot_address(sp, slot),
              cpu_gpr[pto_frame_register(a->first, slot)], MO_64);
    }
    tcg_gen_subi_tl(sp, sp, (int64_t)a->size * PTO_FRAME_SLOT);
}

/* Returns the value restored to ra, if any. */
static TCGv gen_restore_registers(DisasContext *ctx, arg_frame *a,
                                  unsigned count, PTOFrameKind kind)
{
    TCGv top = sum(cpu_gpr[PTO_REG_SP],
                   tcg_constant_tl((int64_t)a->size * PTO_FRAME_SLOT));
    TCGv ra = NULL;

    for (unsigned slot = 0; slot < count; slot++) {
        unsigned reg = pto_frame_register(a->first, slot);
        TCGv value = load(slot_address(top, slot), MO_64);

        if (reg != PTO_REG_RA) {
            tcg_gen_mov_tl(cpu_gpr[reg], value);
            continue;
        }
        ra = value;
        if (kind == PTO_FRET_STK) {
            TCGLabel *even = gen_new_label();

            tcg_gen_brcondi_tl(TCG_COND_TSTEQ, ra, 1, even);
            gen_helper_frame_stepwise(tcg_env);
            gen_set_label(even);
        }
    }
    tcg_gen_mov_tl(cpu_gpr[PTO_REG_SP], top);
    if (ra) {
        set_return_address(ra);
    }
    return ra;
}

/* Returns where a FRET goes. */
static TCGv gen_inline_frame(DisasContext *ctx, arg_frame *a, unsigned count,
                             PTOFrameKind kind)
{
    TCGv target = NULL, restored;

    if (kind == PTO_FRET_RA) {
        target = return_address(ctx);
        gen_require_even(ctx, target);
    }
    set_unwind_point(ctx, PTO_UNWIND_FRAME);
    if (kind == PTO_FENTRY) {
        gen_save_registers(ctx, a, count);
        return NULL;
    }
    restored = gen_restore_registers(ctx, a, count, kind);
    return target ? target : restored;
}

static void gen_frame(DisasContext *ctx, arg_frame *a, PTOFrameKind kind)
{
    unsigned count = pto_frame_count(a->first, a->last);
    TCGv target;

    if (!begin_standalone(ctx)) {
        return;
    }
    require(ctx, MIN(a->first, a->last) >= PTO_REG_A0 &&
                 MAX(a->first, a->last) < PTO_GPRS &&
                 (kind != PTO_FRET_STK || a->first == PTO_REG_RA),
            PTO_REFUSE_FRAME_RANGE);
    if (ctx->refused) {
        return;
    }

    if (pto_checking && kind == PTO_FENTRY && a->size &&
        !STATE(ctx, STEPWISE_FRAME)) {
        gen_check_sp(ctx, slot_address(cpu_gpr[PTO_REG_SP], a->size - 1));
    }
    if (STATE(ctx, STEPWISE_FRAME) || a->size < count) {
        target = tcg_temp_new();
        SET_STATE(ctx, STEPWISE_FRAME, 1);
        sync_state(ctx);
        gen_helper_frame(target, tcg_env, tcg_constant_i32(kind),
                         tcg_constant_i32(a->first), tcg_constant_i32(count),
                         tcg_constant_i32(a->size * PTO_FRAME_SLOT));
        SET_STATE(ctx, STEPWISE_FRAME, 0);
        ctx->base.is_jmp = DISAS_TOO_MANY;
    } else {
        target = gen_inline_frame(ctx, a, count, kind);
    }

    if (kind == PTO_FRET_RA || kind == PTO_FRET_STK) {
        gen_take_turn(ctx, true);
        gen_jump_indirect(ctx, ctx->base.pc_next, target);
        ctx->base.is_jmp = DISAS_NORETURN;
    }
}

TRANS_BOUNDARY(fentry, gen_frame, PTO_FENTRY)
TRANS_BOUNDARY(fexit, gen_frame, PTO_FEXIT)
TRANS_BOUNDARY(fret_ra, gen_frame, PTO_FRET_RA)
TRANS_BOUNDARY(fret_stk, gen_frame, PTO_FRET_STK)

static void gen_bulk(DisasContext *ctx, arg_command *a, bool copies)
{
    const char *name = copies ? "MCOPY" : "MSET";
    TCGv to, from, length;

    if (!begin_standalone(ctx)) {
        return;
    }
    set_unwind_point(ctx, PTO_UNWIND_PLAIN);
    tcg_gen_movi_tl(cpu_pc, ctx->pc);
    to = gpr_source(ctx, a->rs0);
    from = gpr_source(ctx, a->rs1);
    length = gpr_source(ctx, a->rs2);
    if (copies) {
        gen_check_range(ctx, name, from, length, PTO_TOUCH_BLOCK_LOAD);
    }
    gen_check_range(ctx, name, to, length, PTO_TOUCH_BLOCK_STORE);
    (copies ? gen_helper_mcopy : gen_helper_mset)(tcg_env, to, from, length);
}

TRANS_BOUNDARY(mcopy, gen_bulk, true)
TRANS_BOUNDARY(mset, gen_bulk, false)
