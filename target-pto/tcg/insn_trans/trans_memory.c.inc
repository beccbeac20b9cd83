/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Loads, stores and prefetches
 */

#define PREFETCH_LEVELS 3

typedef enum { PLAIN, PAIR, PRE_INDEX, POST_INDEX } Addressing;

/* Whether an offset counts elements or bytes. */
typedef enum { UNSCALED, SCALED } Scaling;

static MemOp aligned(MemOp op)
{
    return op | MO_LE | MO_ALIGN;
}

static unsigned scale_of(Scaling scaling, MemOp op)
{
    return scaling == SCALED ? op & MO_SIZE : 0;
}

static TCGv sum(TCGv base, TCGv offset)
{
    TCGv result = tcg_temp_new();

    tcg_gen_add_tl(result, base, offset);
    return result;
}

static TCGv load(TCGv address, MemOp op)
{
    TCGv value = tcg_temp_new();

    tcg_gen_qemu_ld_tl(value, address, PTO_MMU_IDX, aligned(op));
    return value;
}

/* Zero if @address is in the reserved granule. */
static TCGv outside_reservation(TCGv address)
{
    TCGv difference = tcg_temp_new();

    tcg_gen_xor_tl(difference, address, cpu_reserved_address);
    tcg_gen_andi_tl(difference, difference, -PTO_RESERVATION_BYTES);
    return difference;
}

static void gen_note_store(DisasContext *ctx, TCGv address)
{
    if (STATE(ctx, RESERVED)) {
        tcg_gen_movcond_tl(TCG_COND_EQ, cpu_reserved_address,
                           outside_reservation(address), tcg_constant_tl(0),
                           tcg_constant_tl(PTO_NO_RESERVATION),
                           cpu_reserved_address);
    }
}

static bool meets_claims(DisasContext *ctx)
{
    return ctx->scope != PTO_SCOPE_PRIVATE && pto_claims_watched;
}

/* The lock also keeps the checker from seeing any later atomic instruction. */
static bool locks_granule(DisasContext *ctx, PTOTouch touch)
{
    return meets_claims(ctx) || (pto_checking && touch == PTO_TOUCH_ATOMIC);
}

static void gen_lock_granule(DisasContext *ctx, PTOTouch touch, TCGv address)
{
    if (locks_granule(ctx, touch)) {
        gen_helper_lock_granule(tcg_env, address);
    }
}

static void gen_unlock_granule(DisasContext *ctx, PTOTouch touch, TCGv written)
{
    if (locks_granule(ctx, touch)) {
        gen_helper_unlock_granule(tcg_env, tcg_constant_i32(ctx->scope),
                                  meets_claims(ctx) ? written
                                                    : tcg_constant_tl(false));
    }
}

static void store(DisasContext *ctx, TCGv address, TCGv value, MemOp op)
{
    gen_lock_granule(ctx, PTO_TOUCH_STORE, address);
    tcg_gen_qemu_st_tl(value, address, PTO_MMU_IDX, aligned(op));
    gen_unlock_granule(ctx, PTO_TOUCH_STORE, tcg_constant_tl(true));
    gen_note_store(ctx, address);
}

static TCGv checked_load(DisasContext *ctx, TCGv address, MemOp op)
{
    TCGv value = load(address, op);

    gen_check_load(ctx, address, op, value);
    return value;
}

static void checked_store(DisasContext *ctx, TCGv address, TCGv value, MemOp op)
{
    gen_check_access(ctx, address, op, PTO_TOUCH_STORE);
    store(ctx, address, value, op);
}

static TCGv second_of_pair(TCGv address, MemOp op)
{
    return sum(address, tcg_constant_tl(memop_size(op)));
}

/* Neither half is stored if the second faults, which in RAM it cannot. */
static void gen_check_store_pair(DisasContext *ctx, TCGv address, MemOp op)
{
    TCGLabel *in_ram = gen_new_label();

    if (ctx->cfg->mmu) {
        /* Nor can it in the page of the first. */
        tcg_gen_brcondi_tl(TCG_COND_TSTNE, second_of_pair(address, op),
                           TARGET_PAGE_SIZE - 1, in_ram);
    } else {
        tcg_gen_brcondi_tl(TCG_COND_LTU, address,
                           ctx->ram_end - MIN(ctx->ram_end, memop_size(op)),
                           in_ram);
    }
    gen_helper_check_store_pair(tcg_env, address,
                                tcg_constant_i32(memop_size(op)));
    gen_set_label(in_ram);
}

static void gen_load(DisasContext *ctx, unsigned rd, unsigned rd2, TCGv base,
                     TCGv offset, MemOp op, Addressing mode)
{
    TCGv indexed = sum(base, offset);
    TCGv value = checked_load(ctx, mode == POST_INDEX ? base : indexed, op);
    TCGv second = mode == PAIR
                      ? checked_load(ctx, second_of_pair(indexed, op), op)
                      : indexed;

    set_dest_pair(ctx, rd, rd2, value, second, FULL);
}

static void gen_store(DisasContext *ctx, unsigned rd, TCGv value, TCGv value2,
                      TCGv base, TCGv offset, MemOp op, Addressing mode)
{
    TCGv indexed = sum(base, offset);

    if (mode == PAIR) {
        gen_check_store_pair(ctx, indexed, op);
    }
    checked_store(ctx, mode == POST_INDEX ? base : indexed, value, op);
    if (mode == PAIR) {
        checked_store(ctx, second_of_pair(indexed, op), value2, op);
    }
    set_dest(ctx, rd, indexed);
}

static TCGv index_source(DisasContext *ctx, unsigned selector, Modifier mod,
                         unsigned shift)
{
    require(ctx, mod != MOD_INVERT || HAS(ctx, NEGATED_INDEX) ||
                 DEPARTS(ctx, PLAIN_INDEX), PTO_REFUSE_RESERVED_FIELD);
    return modified_source(
        ctx, selector, mod,
        DEPARTS(ctx, PLAIN_INDEX) ? tcg_gen_mov_tl : tcg_gen_neg_tl, shift);
}

static TCGv displacement(int64_t imm, Scaling scaling, MemOp op)
{
    return tcg_constant_tl((uint64_t)imm << scale_of(scaling, op));
}

static TCGv pc_relative(DisasContext *ctx, int64_t offset)
{
    return tcg_constant_tl(DEPARTS(ctx, BYTE_PCR)
                               ? ctx->pc + offset
                               : ROUND_DOWN(ctx->pc, 4) + offset * 4);
}

static void gen_load_r(DisasContext *ctx, arg_load_r *a, MemOp op,
                       Addressing mode)
{
    gen_load(ctx, a->rd, a->rd2, source(ctx, a->rl),
             index_source(ctx, a->rr, a->mod, a->shamt), op, mode);
}

static void gen_load_i(DisasContext *ctx, arg_load_i *a, MemOp op,
                       Addressing mode, Scaling scaling)
{
    gen_load(ctx, a->rd, a->rd2, source(ctx, a->rl),
             displacement(a->imm, scaling, op), op, mode);
}

static void gen_load_pcr(DisasContext *ctx, arg_d_i *a, MemOp op)
{
    set_dest(ctx, a->rd, checked_load(ctx, pc_relative(ctx, a->imm), op));
}

static void gen_store_r(DisasContext *ctx, arg_store_r *a, MemOp op,
                        Addressing mode, Scaling scaling)
{
    gen_store(ctx, a->rd, source(ctx, a->rs), source(ctx, a->rs2),
              source(ctx, a->rl),
              index_source(ctx, a->rr, a->mod, scale_of(scaling, op)), op,
              mode);
}

static void gen_store_i(DisasContext *ctx, arg_store_i *a, MemOp op,
                        Addressing mode, Scaling scaling)
{
    gen_store(ctx, a->rd, source(ctx, a->rs), source(ctx, a->rs2),
              source(ctx, a->rl), displacement(a->imm, scaling, op), op, mode);
}

static void gen_store_pcr(DisasContext *ctx, arg_store_pcr *a, MemOp op)
{
    checked_store(ctx, pc_relative(ctx, a->imm), source(ctx, a->rs), op);
}

/* The four addressing modes, and their twins whose offset is in bytes. */
#define TRANS_MODES(NAME, FUNC, OP, ...)                       \
    TRANS(NAME, FUNC, OP, PLAIN, ##__VA_ARGS__)                \
    TRANS(hl_##NAME##p, FUNC, OP, PAIR, ##__VA_ARGS__)         \
    TRANS(hl_##NAME##_pr, FUNC, OP, PRE_INDEX, ##__VA_ARGS__)  \
    TRANS(hl_##NAME##_po, FUNC, OP, POST_INDEX, ##__VA_ARGS__)
#define TRANS_UNSCALED_MODES(NAME, FUNC, OP)               \
    TRANS(NAME##_u, FUNC, OP, PLAIN, UNSCALED)             \
    TRANS(hl_##NAME##p_u, FUNC, OP, PAIR, UNSCALED)        \
    TRANS(hl_##NAME##_upr, FUNC, OP, PRE_INDEX, UNSCALED)  \
    TRANS(hl_##NAME##_upo, FUNC, OP, POST_INDEX, UNSCALED)

#define TRANS_LOAD(NAME, OP)                          \
    TRANS_MODES(NAME, gen_load_r, OP)                 \
    TRANS_MODES(NAME##i, gen_load_i, OP, SCALED)      \
    TRANS(hl_##NAME##i, gen_load_i, OP, PLAIN, SCALED) \
    TRANS(NAME##_pcr, gen_load_pcr, OP)               \
    TRANS(hl_##NAME##_pcr, gen_load_pcr, OP)
#define TRANS_WIDE_LOAD(NAME, OP)                 \
    TRANS_LOAD(NAME, OP)                          \
    TRANS_UNSCALED_MODES(NAME##i, gen_load_i, OP) \
    TRANS(hl_##NAME##i_u, gen_load_i, OP, PLAIN, UNSCALED)

#define TRANS_STORE(NAME, OP)                           \
    TRANS_MODES(NAME, gen_store_r, OP, SCALED)          \
    TRANS_MODES(NAME##i, gen_store_i, OP, SCALED)       \
    TRANS(hl_##NAME##i, gen_store_i, OP, PLAIN, SCALED) \
    TRANS(NAME##_pcr, gen_store_pcr, OP)                \
    TRANS(hl_##NAME##_pcr, gen_store_pcr, OP)
#define TRANS_WIDE_STORE(NAME, OP)                 \
    TRANS_STORE(NAME, OP)                          \
    TRANS_UNSCALED_MODES(NAME, gen_store_r, OP)    \
    TRANS_UNSCALED_MODES(NAME##i, gen_store_i, OP) \
    TRANS(hl_##NAME##i_u, gen_store_i, OP, PLAIN, UNSCALED)

TRANS_LOAD(lb, MO_SB)
TRANS_LOAD(lbu, MO_UB)
TRANS_WIDE_LOAD(lh, MO_SW)
TRANS_WIDE_LOAD(lhu, MO_UW)
TRANS_WIDE_LOAD(lw, MO_SL)
TRANS_WIDE_LOAD(lwu, MO_UL)
TRANS_WIDE_LOAD(ld, MO_UQ)
TRANS_STORE(sb, MO_8)
TRANS_WIDE_STORE(sh, MO_16)
TRANS_WIDE_STORE(sw, MO_32)
TRANS_WIDE_STORE(sd, MO_64)
TRANS(c_lwi, gen_load_i, MO_SL, PLAIN, SCALED)
TRANS(c_ldi, gen_load_i, MO_UQ, PLAIN, SCALED)
TRANS(c_swi, gen_store_i, MO_32, PLAIN, SCALED)
TRANS(c_sdi, gen_store_i, MO_64, PLAIN, SCALED)

/* A prefetch only forms its address. */
static void gen_prefetch(DisasContext *ctx, unsigned rd, unsigned rl,
                         TCGv offset, unsigned level)
{
    require(ctx, level < PREFETCH_LEVELS, PTO_REFUSE_RESERVED_FIELD);
    set_dest(ctx, rd, sum(source(ctx, rl), offset));
}

static void gen_prefetch_r(DisasContext *ctx, arg_prefetch_r *a)
{
    gen_prefetch(ctx, a->rd, a->rl, index_source(ctx, a->rr, a->mod, a->shamt),
                 a->level);
}

static void gen_prefetch_i(DisasContext *ctx, arg_prefetch_i *a)
{
    gen_prefetch(ctx, a->rd, a->rl, tcg_constant_tl(a->imm), a->level);
}

TRANS(prf, gen_prefetch_r)
TRANS(hl_prf, gen_prefetch_r)
TRANS(hl_prf_a, gen_prefetch_r)
TRANS(prfi_u, gen_prefetch_i)
TRANS(hl_prfi_u, gen_prefetch_i)
TRANS(hl_prfi_ua, gen_prefetch_i)
