/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counting instructions and bundles, if the machine is asked to
 */

static void gen_check_limit(DisasContext *ctx)
{
    int to_count = ctx->base.max_insns - ctx->resumed;
    TCGLabel *far = gen_new_label();

    tcg_gen_brcondi_tl(TCG_COND_LE, cpu_instructions,
                       ctx->counts->limit - to_count, far);
    gen_helper_near_limit(tcg_env, tcg_constant_i32(ctx->base.max_insns == 1));
    gen_set_label(far);
}

static void gen_count_instruction(DisasContext *ctx)
{
    if (ctx->counts->limit && ctx->base.num_insns == 1) {
        gen_check_limit(ctx);
    }
    if (ctx->counts->on && !ctx->resumed) {
        tcg_gen_addi_tl(cpu_instructions, cpu_instructions, 1);
    }
}

static void gen_count_bundle(DisasContext *ctx)
{
    if (ctx->counts->on) {
        TCGv count = tcg_temp_new();

        tcg_gen_ld_tl(count, ENV(counts.bundles));
        tcg_gen_addi_tl(count, count, 1);
        tcg_gen_st_tl(count, ENV(counts.bundles));
    }
}
