/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Header commands. They generate no code, unless the header's first part was
 * in another translation block.
 */

static const uint8_t mask_of_pe_mode[] = {
    0b0000, 0b1000, 0b0100, 0b0010, 0b0001, 0b1100, 0b1110, 0b1111,
};

static void add_command(DisasContext *ctx, const PTOCommand *command)
{
    const PTOTileRelease *release = pto_tile_release(ctx->cfg);
    bool binds = command->kind == PTO_COMMAND_IOS ||
                 command->kind == PTO_COMMAND_IOT;

    require(ctx, pto_command_valid(release, command),
            PTO_REFUSE_RESERVED_FIELD);
    if (binds && !command->mask && (!STATE(ctx, OPEN) || STATE(ctx, BODY))) {
        return; /* with no PE it may stand anywhere */
    }
    require(ctx, STATE(ctx, OPEN), PTO_REFUSE_NO_BLOCK);
    require(ctx, !STATE(ctx, BODY), PTO_REFUSE_IN_BODY);
    if (ctx->refused) {
        return;
    }

    if (STATE(ctx, HEADER)) {
        gen_helper_header_command(tcg_env, tcg_constant_i64(command->words[0]),
                                  tcg_constant_i64(command->words[1]));
    } else {
        PTORefusal refusal = pto_header_add(release, &ctx->header, command);

        require(ctx, !refusal, refusal);
        ctx->header_pending = true;
    }
}

#define ADD_COMMAND(ctx, KIND, ...) \
    add_command(ctx, &(PTOCommand) { .kind = PTO_COMMAND_##KIND, __VA_ARGS__ })

static void gen_catr(DisasContext *ctx, arg_b_catr *a)
{
    ADD_COMMAND(ctx, CATR,
                .control = a->atomic * PTO_CATR_ATOMIC |
                           a->aq * PTO_CATR_ACQUIRE |
                           a->rel * PTO_CATR_RELEASE | a->far * PTO_CATR_FAR |
                           a->dr * PTO_CATR_DR | a->trap * PTO_CATR_TRAP);
}

static void gen_datr(DisasContext *ctx, arg_datr *a)
{
    ADD_COMMAND(ctx, DATR, .data = {
        .dtype = a->dtype, .layout = a->layout, .pad = a->pad,
        .cmode = a->cmode, .rmode = a->rmode, .sat = a->sat,
        .canonicalize = a->canonicalize,
        .pred_inv = a->pred_inv, .zero = a->zero,
    });
}

static void gen_fpatr(DisasContext *ctx, arg_fpatr *a)
{
    ADD_COMMAND(ctx, FPATR, .fixed_point = {
        .pre_quant = a->pre_quant, .relu = a->relu, .group_n = a->group_n,
        .row_max = a->row_max, .group_max = a->group_max,
        .row_max_init = a->row_max_init, .max_abs = a->max_abs,
        .trans_a = a->trans_a, .trans_b = a->trans_b, .c_scale = a->c_scale,
    });
}

static void gen_dim(DisasContext *ctx, arg_dim *a)
{
    TCGv value = sum(gpr_source(ctx, a->rl), tcg_constant_tl(a->imm));

    ADD_COMMAND(ctx, DIM, .dimension = a->lb);
    if (!ctx->refused) {
        bool is_constant = a->rl == PTO_REG_ZERO;

        tcg_gen_st16_tl(value, ENV(block.dimension[a->lb]));
        ctx->constants.known = deposit32(ctx->constants.known, a->lb, 1,
                                         is_constant);
        ctx->constants.value[a->lb] = is_constant ? a->imm : 0;
    }
}

static void gen_block_hint(DisasContext *ctx, arg_b_hint *a)
{
    ADD_COMMAND(ctx, HINT);
}

static void gen_ior(DisasContext *ctx, arg_ior *a)
{
    ADD_COMMAND(ctx, IOR, .scalars = {
        .source = { a->rs0, a->rs1, a->rs2 }, .destination = a->rd,
        .mask_present = a->exec_mask,
    });
}

static void gen_ios(DisasContext *ctx, arg_ios *a)
{
    ADD_COMMAND(ctx, IOS, .mask = mask_of_pe_mode[a->pe_mode],
                .shared = {
                    .id = a->id, .size = a->size, .last_use = a->last_use,
                });
}

static void gen_iot(DisasContext *ctx, arg_iot *a)
{
    require(ctx, !a->has_dest || a->size, PTO_REFUSE_RESERVED_FIELD);
    ADD_COMMAND(ctx, IOT, .mask = mask_of_pe_mode[a->pe_mode], .last = a->last,
                .tile = {
                    .sources = a->sources, .source = { a->src0, a->src1 },
                    .size = a->size, .hand = a->hand,
                    .last_use = a->last_use0 | a->last_use1 << 1,
                });
}

static void gen_range(DisasContext *ctx, unsigned flags, unsigned size,
                      unsigned reg, unsigned imm)
{
    TCGv offset = sum(gpr_source(ctx, reg), tcg_constant_tl(imm));
    unsigned n = ctx->header.range_count;

    ADD_COMMAND(ctx, RANGE, .range = {
        .flags = flags, .size = size, .reg = reg,
        .immediate = { imm, imm >> 8 },
    });
    /* A header that grows at run time has its helper do the same. */
    if (ctx->header.range_count > n) {
        TCGv cells = tcg_temp_new();

        tcg_gen_umin_tl(cells, offset, tcg_constant_tl(UINT16_MAX));
        tcg_gen_st16_tl(cells, ENV(block.offset[n]));
    }
}

static void gen_subview(DisasContext *ctx, arg_b_subview *a)
{
    gen_range(ctx, a->second * PTO_RANGE_SECOND, a->size, a->rl, a->imm);
}

static void gen_assemble(DisasContext *ctx, arg_b_assemble *a)
{
    gen_range(ctx, PTO_RANGE_ASSEMBLE | a->init * PTO_RANGE_INIT |
                   a->last * PTO_RANGE_LAST, a->size, a->rl, a->imm);
}

TRANS_COMMAND(b_catr, gen_catr)
TRANS_COMMAND(b_datr, gen_datr)
TRANS_COMMAND(b_fpatr, gen_fpatr)
TRANS_COMMAND(b_dim_lb0, gen_dim)
TRANS_COMMAND(b_dim_lb1, gen_dim)
TRANS_COMMAND(b_dim_lb2, gen_dim)
TRANS_COMMAND(c_b_dimi, gen_dim)
TRANS_COMMAND(b_hint, gen_block_hint)
TRANS_COMMAND(b_ior, gen_ior)
TRANS_COMMAND(b_ios, gen_ios)
TRANS_COMMAND(b_ios_l0, gen_ios)
TRANS_COMMAND(b_iot_d, gen_iot)

#define TRANS_IOT(SOURCES, LAST_USES)                   \
    TRANS_COMMAND(b_iot_##SOURCES##LAST_USES, gen_iot)  \
    TRANS_COMMAND(b_iot_##SOURCES##d##LAST_USES, gen_iot)

TRANS_COMMAND(b_iot_1, gen_iot)
TRANS_COMMAND(b_iot_1d, gen_iot)
TRANS_COMMAND(b_iot_2, gen_iot)
TRANS_COMMAND(b_iot_2d, gen_iot)
TRANS_IOT(1, _l0)
TRANS_IOT(2, _l0)
TRANS_IOT(2, _l1)
TRANS_IOT(2, _l01)
TRANS_COMMAND(b_subview, gen_subview)
TRANS_COMMAND(b_assemble, gen_assemble)

static void gen_unsupported(DisasContext *ctx, void *a)
{
    refuse(ctx, PTO_REFUSE_UNSUPPORTED);
}

TRANS_COMMAND(esave, gen_unsupported)
TRANS_COMMAND(ercov, gen_unsupported)
TRANS_COMMAND(xb, gen_unsupported)
