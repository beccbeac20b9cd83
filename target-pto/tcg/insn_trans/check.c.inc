/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Calling the checker, if the machine has one
 */

static TCGv_ptr checked_place(DisasContext *ctx, const char *name)
{
    uint64_t block = ctx->opened_here ? ctx->bpc :
                     STATE(ctx, OPEN) ? cpu_env(current_cpu)->block.bpc :
                     ctx->pc;

    /* A trap's handler may have made up the block. */
    if (ctx->pc - block > TARGET_PAGE_SIZE) {
        block = ctx->pc;
    }
    return tcg_constant_ptr(pto_checker_place(ctx->pc, block, name));
}

static void gen_check_range(DisasContext *ctx, const char *name, TCGv address,
                            TCGv size, PTOTouch touch)
{
    if (pto_checking) {
        gen_helper_checker_access(tcg_env, checked_place(ctx, name), address,
                                  size, tcg_constant_i32(touch));
    }
}

static void gen_check_access(DisasContext *ctx, TCGv address, MemOp op,
                             PTOTouch touch)
{
    if (pto_checking) {
        gen_check_range(ctx, NULL, address, tcg_constant_tl(memop_size(op)),
                        touch);
    }
}

static void gen_check_load(DisasContext *ctx, TCGv address, MemOp op, TCGv value)
{
    if (pto_checking) {
        gen_helper_checker_load(tcg_env, checked_place(ctx, NULL), address,
                                tcg_constant_tl(memop_size(op)), value);
    }
}

/* An atomic access would do this itself, but while other PEs wait for it. */
static void gen_settle_reads(void)
{
    if (pto_checking) {
        gen_helper_checker_settle(tcg_env);
    }
}

static void gen_check_sp(DisasContext *ctx, TCGv sp)
{
    if (pto_checking) {
        gen_helper_checker_stack(tcg_env, checked_place(ctx, NULL), sp);
    }
}

static void gen_check_jump(TCGv target)
{
    if (pto_checking) {
        gen_helper_checker_jump(tcg_env, target);
    }
}

/* A function's first instruction may be reached only for a commit. */
static void gen_check_call(DisasContext *ctx)
{
    const void *function = pto_checking ? pto_checker_function(ctx->pc) : NULL;

    if (function &&
        (!STATE(ctx, OPEN) ||
         (STATE(ctx, TRANSFER) != PTO_TRANSFER_COND &&
          STATE(ctx, FIXED_TARGET) && ctx->target == ctx->pc))) {
        gen_helper_checker_call(tcg_env, tcg_constant_ptr(function),
                                tcg_constant_tl(ctx->pc));
    }
}
