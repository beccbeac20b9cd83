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

/* All PEs share the code, and each has a counter of its own. */
static void gen_add_to_profile(uint64_t address, int count)
{
    TCGv_i32 pe = tcg_temp_new_i32();
    TCGv_ptr counter = tcg_temp_new_ptr();
    TCGv value = tcg_temp_new();

    tcg_gen_ld_i32(pe, tcg_env, offsetof(PTOCPU, parent_obj.cpu_index) -
                                offsetof(PTOCPU, env));
    tcg_gen_muli_i32(pe, pe, sizeof(int64_t));
    tcg_gen_ext_i32_ptr(counter, pe);
    tcg_gen_addi_ptr(counter, counter, (intptr_t)pto_profile_counters(address));
    tcg_gen_ld_tl(value, counter, 0);
    tcg_gen_addi_tl(value, value, count);
    tcg_gen_st_tl(value, counter, 0);
    tcg_gen_st_ptr(counter, ENV(counts.in_profile));
}

/* An instruction that only sends a block on its way counts for that block. */
static void gen_count_passing(DisasContext *ctx)
{
    if (pto_profiling && ctx->commits) {
        gen_add_to_profile(ctx->pc, -1);
        gen_add_to_profile(ctx->pc - 1, 1);
    }
}

static void gen_count_instruction(DisasContext *ctx)
{
    if (ctx->counts->limit && ctx->base.num_insns == 1) {
        gen_check_limit(ctx);
    }
    if (ctx->counts->on && !ctx->resumed) {
        tcg_gen_addi_tl(cpu_instructions, cpu_instructions, 1);
    }
    if (pto_profiling) {
        gen_add_to_profile(ctx->pc, !ctx->resumed);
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
