/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * System registers, requests, fences and maintenance
 */

/* The class of access in FENCE.D's masks that is instruction fetch. */
#define FENCE_FETCH 8

enum { LSR_BPC, LSR_BPCN, LSR_CONTROL };

FIELD(LSR_CONTROL, KIND, 0, 4)
FIELD(LSR_CONTROL, TRANSFER, 4, 3)
FIELD(LSR_CONTROL, TAKEN, 7, 1)
FIELD(LSR_CONTROL, ATTRIBUTES, 8, 5)

static void begin_system(DisasContext *ctx)
{
    begin_scalar(ctx);
    require(ctx, in_block(ctx, PTO_BLOCK_SYS), PTO_REFUSE_NOT_SYSTEM_BLOCK);
}

/* C1 */
static void begin_relaxed_system(DisasContext *ctx)
{
    if (ctx->cfg->compat && in_block(ctx, PTO_BLOCK_STD)) {
        begin_scalar(ctx);
    } else {
        begin_system(ctx);
    }
}

/* D15 */
static void begin_register_access(DisasContext *ctx)
{
    if (DEPARTS(ctx, LOOSE_SYSTEM) && in_block(ctx, PTO_BLOCK_FP)) {
        begin_scalar(ctx);
    } else {
        begin_relaxed_system(ctx);
    }
}

#define TRANS_SYSTEM(...) TRANS_AFTER(begin_system, __VA_ARGS__)
#define TRANS_SYSREG(...) TRANS_AFTER(begin_register_access, __VA_ARGS__)

/* Those of the block's attributes that keep it from the message buffer. */
static TCGv_i32 message_attributes(DisasContext *ctx)
{
    TCGv_i32 attributes = tcg_temp_new_i32();

    tcg_gen_ld8u_i32(attributes, ENV(block.header.control));
    tcg_gen_andi_i32(attributes, attributes,
                     STATE(ctx, HEADER) ? PTO_CATR_ATOMIC | PTO_CATR_FAR : 0);
    return attributes;
}

static void gen_check_message_block(DisasContext *ctx)
{
    TCGLabel *plain = gen_new_label();

    tcg_gen_brcondi_i32(TCG_COND_EQ, message_attributes(ctx), 0, plain);
    gen_refusal(ctx, PTO_REFUSE_MESSAGE_BLOCK, tcg_constant_tl(ctx->pc));
    gen_set_label(plain);
}

static TCGv_i32 begin_sysreg(DisasContext *ctx, unsigned address, bool write)
{
    if (HAS(ctx, MESSAGES) && STATE(ctx, HEADER) &&
        pto_is_message_register(address) &&
        (write || address < PTO_SR_MSGBCFGSEL)) {
        gen_check_message_block(ctx);
    }
    switch (extract32(address, 0, PTO_RING_SHIFT)) {
    case PTO_SR_TIME:
    case PTO_SR_CYCLE:
    case PTO_SR_TIMER_TIME:
    case PTO_SR_IPENDING:
    case PTO_SR_TOPEI:
        translator_io_start(&ctx->base);
        break;
    case PTO_SR_CORE_STATE:
    case PTO_SR_ECONFIG:
    case PTO_SR_EBARG0:
    case PTO_SR_TIMER_TIMECMP:
        if (write) {
            /* An interrupt may now be due. */
            translator_io_start(&ctx->base);
            ctx->base.is_jmp = DISAS_EXIT;
        }
        break;
    default:
        break;
    }
    if (write && ctx->cfg->mmu && address >= PTO_SR_TTBR0_ACR1 &&
        address <= PTO_SR_TILE_RELEASE) {
        /* The next instruction may now lie elsewhere. */
        ctx->base.is_jmp = DISAS_EXIT;
    }
    return tcg_constant_i32(address);
}

static void gen_ssrget(DisasContext *ctx, arg_d_i *a)
{
    TCGv value = tcg_temp_new();

    if (!gen_kernel_read(ctx, value, a->imm)) {
        gen_helper_ssrget(value, tcg_env, begin_sysreg(ctx, a->imm, false));
    }
    set_dest(ctx, a->rd, value);
}

static void gen_c_ssrget(DisasContext *ctx, arg_d_i *a)
{
    require(ctx, a->imm == PTO_SR_THREAD_PTR || a->imm == PTO_SR_GLOBAL_PTR ||
                 a->imm == PTO_SR_TIME, PTO_REFUSE_RESERVED_FIELD);
    gen_ssrget(ctx, a);
}

static void gen_ssrset(DisasContext *ctx, arg_ri *a)
{
    TCGv value = source(ctx, a->rl);

    if (!gen_kernel_write(ctx, value, a->imm)) {
        gen_helper_ssrset(tcg_env, begin_sysreg(ctx, a->imm, true), value);
    }
}

static void gen_ssrswap(DisasContext *ctx, arg_d_ri *a)
{
    TCGv old = tcg_temp_new();

    gen_helper_ssrswap(old, tcg_env, begin_sysreg(ctx, a->imm, true),
                       source(ctx, a->rl));
    set_dest(ctx, a->rd, old);
}

TRANS_SYSREG(ssrget, gen_ssrget)
TRANS_SYSREG(hl_ssrget, gen_ssrget)
TRANS_SYSREG(c_ssrget, gen_c_ssrget)
TRANS_SYSREG(ssrset, gen_ssrset)
TRANS_SYSREG(hl_ssrset, gen_ssrset)
TRANS_SYSREG(ssrswap, gen_ssrswap)

static TCGv block_target(DisasContext *ctx)
{
    TCGv target = tcg_temp_new();

    if (!STATE(ctx, ADDRESSES)) {
        tcg_gen_movi_tl(target, 0);
    } else if (STATE(ctx, FIXED_TARGET)) {
        tcg_gen_movi_tl(target, ctx->target);
    } else {
        tcg_gen_mov_tl(target, cpu_bpcn);
    }
    return target;
}

static TCGv block_control_word(DisasContext *ctx)
{
    uint64_t known = FIELD_DP64(0, LSR_CONTROL, KIND, STATE(ctx, KIND));
    TCGv word = tcg_temp_new(), attributes = tcg_temp_new();

    if (has_target(ctx)) {
        known = FIELD_DP64(known, LSR_CONTROL, TRANSFER, STATE(ctx, TRANSFER));
        tcg_gen_deposit_tl(word, tcg_constant_tl(known),
                           STATE(ctx, CONDITION_SET)
                               ? cpu_taken
                               : tcg_constant_tl(STATE(ctx, TAKEN)),
                           R_LSR_CONTROL_TAKEN_SHIFT, 1);
    } else {
        tcg_gen_movi_tl(word, known);
    }
    if (STATE(ctx, HEADER)) {
        tcg_gen_ld8u_tl(attributes, ENV(block.header.control));
        tcg_gen_deposit_tl(word, word, attributes,
                           R_LSR_CONTROL_ATTRIBUTES_SHIFT,
                           R_LSR_CONTROL_ATTRIBUTES_LENGTH);
    }
    return word;
}

static void gen_lsrget(DisasContext *ctx, arg_d_i *a)
{
    TCGv value = tcg_temp_new();

    require(ctx, STATE(ctx, OPEN), PTO_REFUSE_NO_BLOCK);
    switch (a->imm) {
    case LSR_BPC:
        sync_state(ctx);
        tcg_gen_ld_tl(value, ENV(block.bpc));
        break;
    case LSR_BPCN:
        require(ctx, has_target(ctx), PTO_REFUSE_NO_TARGET);
        value = block_target(ctx);
        break;
    case LSR_CONTROL:
        value = block_control_word(ctx);
        break;
    default:
        refuse(ctx, PTO_REFUSE_LOCAL_REGISTER);
        return;
    }
    set_dest(ctx, a->rd, value);
}

TRANS(lsrget, gen_lsrget)

/* The helpers of these two set TPC. */
static void begin_request(DisasContext *ctx)
{
    translator_io_start(&ctx->base);
    sync_state(ctx);
    ctx->base.is_jmp = DISAS_NORETURN;
}

static void gen_acrc(DisasContext *ctx, arg_i *a)
{
    begin_request(ctx);
    gen_helper_acrc(tcg_env, tcg_constant_i32(a->imm));
    tcg_gen_exit_tb(NULL, 0);
}

static void gen_acre(DisasContext *ctx, arg_i *a)
{
    require(ctx, a->imm <= 1, PTO_REFUSE_RESERVED_FIELD);
    gen_take_turn(ctx, true);
    begin_request(ctx);
    gen_helper_acre(tcg_env);
    tcg_gen_exit_tb(NULL, 0);
}

static void gen_ebreak(DisasContext *ctx, arg_i *a)
{
    sync_state(ctx);
    gen_helper_ebreak(tcg_env, tcg_constant_i32(a->imm));
    ctx->base.is_jmp = DISAS_NORETURN;
}

static void gen_assert(DisasContext *ctx, arg_r *a)
{
    TCGLabel *holds = gen_new_label();

    tcg_gen_brcondi_tl(TCG_COND_NE, source(ctx, a->rl), 0, holds);
    gen_refusal(ctx, PTO_REFUSE_ASSERTION, tcg_constant_tl(ctx->pc));
    gen_set_label(holds);
}

TRANS_AFTER(begin_relaxed_system, acrc, gen_acrc)
TRANS_SYSTEM(acre, gen_acre)
TRANS_SYSTEM(ebreak, gen_ebreak)
TRANS_SYSTEM(c_ebreak, gen_ebreak)
TRANS_SYSTEM(assert, gen_assert)

/* There are no caches, and events are only hints. */
static void gen_nothing(DisasContext *ctx, void *a)
{
}

static void gen_hint(DisasContext *ctx, arg_r *a)
{
    source(ctx, a->rl);
}

static void gen_bse(DisasContext *ctx, arg_r *a)
{
    TCGv control = source(ctx, a->rl);

    if (HAS(ctx, MESSAGES)) {
        gen_helper_bse(tcg_env, control, message_attributes(ctx));
    }
}

/* C7 */
static void gen_bwi(DisasContext *ctx, arg_r *a)
{
    gen_hint(ctx, a);
    if (ctx->cfg->mmu ? TB_FLAG(ctx, MMU_INDEX) != PTO_MMU_TASK
                      : ctx->cfg->compat) {
        begin_request(ctx);
        tcg_gen_movi_tl(cpu_pc, ctx->base.pc_next);
        gen_helper_bwi(tcg_env);
        tcg_gen_exit_tb(NULL, 0);
    }
}

/* Not by a chain: code that has overwritten itself keeps its stale links. */
static void gen_refetch(DisasContext *ctx, void *a, unsigned rl)
{
    source(ctx, rl);
    ctx->base.is_jmp = DISAS_EXIT;
}

static void gen_fence(DisasContext *ctx, void *a, bool orders_fetch)
{
    tcg_gen_mb(TCG_MO_ALL | TCG_BAR_SC);
    drop_reservation(ctx);
    if (orders_fetch) {
        gen_refetch(ctx, a, PTO_REG_ZERO);
    } else {
        ctx->base.is_jmp = DISAS_TOO_MANY;
    }
}

static void gen_tlb(DisasContext *ctx, void *a, unsigned rl,
                    void (*forget)(TCGv_env, TCGv))
{
    forget(tcg_env, source(ctx, rl));
    if (ctx->cfg->mmu) {
        ctx->base.is_jmp = DISAS_EXIT;
    }
}

TRANS_SYSTEM(bse, gen_bse)
TRANS_SYSTEM(bwe, gen_hint)
TRANS_SYSTEM(bwt, gen_hint)
TRANS_SYSTEM(bwi, gen_bwi)
TRANS_SYSTEM(fence_d, gen_fence, (a->pred | a->succ) & FENCE_FETCH)
TRANS_SYSTEM(fence_i, gen_fence, true)
TRANS_SYSTEM(bc_iall, gen_refetch, PTO_REG_ZERO)
TRANS_SYSTEM(bc_iva, gen_refetch, a->rl)
TRANS_SYSTEM(ic_iall, gen_refetch, PTO_REG_ZERO)
TRANS_SYSTEM(ic_iva, gen_refetch, a->rl)
TRANS_SYSTEM(dc_iall, gen_nothing)
TRANS_SYSTEM(dc_iva, gen_hint)
TRANS_SYSTEM(dc_isw, gen_hint)
TRANS_SYSTEM(dc_zva, gen_hint)
TRANS_SYSTEM(dc_cva, gen_hint)
TRANS_SYSTEM(dc_civa, gen_hint)
TRANS_SYSTEM(dc_csw, gen_hint)
TRANS_SYSTEM(dc_cisw, gen_hint)
TRANS_SYSTEM(tlb_iall, gen_tlb, PTO_REG_ZERO, gen_helper_tlb_all)
TRANS_SYSTEM(tlb_ia, gen_tlb, a->rl, gen_helper_tlb_asid)
TRANS_SYSTEM(tlb_iv, gen_tlb, a->rl, gen_helper_tlb_address)
TRANS_SYSTEM(tlb_iav, gen_tlb, a->rl, gen_helper_tlb_address)

static bool trans_sync_core(DisasContext *ctx, arg_sync_core *a)
{
    sync_state(ctx);
    gen_helper_sync_core(tcg_env);
    begin_scalar(ctx);
    drop_reservation(ctx);
    return true;
}
