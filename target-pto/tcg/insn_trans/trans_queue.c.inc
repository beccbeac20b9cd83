/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The general queues. Their lock orders more than any form asks for, and an
 * event wakes nobody, since BWE does not sleep.
 */

static void gen_qmt(DisasContext *ctx, arg_hl_qmt *a)
{
    unsigned actions = a->init * PTO_QMT_INIT | a->suspend * PTO_QMT_SUSPEND |
                       a->restore * PTO_QMT_RESTORE;
    TCGv result = tcg_temp_new();

    require(ctx, !(a->suspend && a->restore), PTO_REFUSE_RESERVED_FIELD);
    set_unwind_point(ctx, PTO_UNWIND_PLAIN);
    gen_helper_qmt(result, tcg_env, source(ctx, a->rl),
                   source(ctx, a->init ? a->rr : PTO_REG_ZERO),
                   tcg_constant_i32(actions));
    set_dest(ctx, a->rd, result);
}

static void gen_qpush(DisasContext *ctx, arg_hl_qpush *a)
{
    TCGv result = tcg_temp_new();

    gen_helper_qpush(result, source(ctx, a->rl), source(ctx, a->rr),
                     tcg_constant_i32(a->head));
    set_dest(ctx, a->rd, result);
}

static void gen_qpop(DisasContext *ctx, arg_hl_qpop *a)
{
    TCGv_i128 both = tcg_temp_new_i128();
    TCGv value = tcg_temp_new(), result = tcg_temp_new();

    gen_helper_qpop(both, source(ctx, a->rl));
    tcg_gen_extr_i128_i64(value, result, both);
    set_dest_pair(ctx, a->rd, a->rd2, value, result, FULL);
}

static void begin_queue(DisasContext *ctx)
{
    begin_command(ctx);
    require(ctx, TB_FLAG(ctx, MMU_INDEX) != PTO_MMU_TASK,
            PTO_REFUSE_TASK_QUEUES);
}

TRANS_AFTER(begin_queue, hl_qmt, gen_qmt)
TRANS_AFTER(begin_queue, hl_qpush, gen_qpush)
TRANS_AFTER(begin_queue, hl_qpop, gen_qpop)
