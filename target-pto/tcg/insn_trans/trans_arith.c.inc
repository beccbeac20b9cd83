/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Integer arithmetic, logic, shifts and moves
 */

/* A word operation sign-extends the low half of its result. */
typedef enum { FULL, WORD } Width;

static void gen_binary(DisasContext *ctx, unsigned rd, TCGv left, TCGv right,
                       Width width, GenBinary *operation)
{
    TCGv result = tcg_temp_new();

    operation(result, left, right);
    if (width == WORD) {
        tcg_gen_ext32s_tl(result, result);
    }
    set_dest(ctx, rd, result);
}

static void gen_rr(DisasContext *ctx, arg_d_rr *a, Width width,
                   GenBinary *operation)
{
    gen_binary(ctx, a->rd, source(ctx, a->rl), source(ctx, a->rr), width,
               operation);
}

static void gen_ri(DisasContext *ctx, arg_d_ri *a, Width width,
                   GenBinary *operation)
{
    gen_binary(ctx, a->rd, source(ctx, a->rl), tcg_constant_tl(a->imm), width,
               operation);
}

static void gen_rrm(DisasContext *ctx, arg_d_rrm *a, Width width,
                    GenBinary *operation, GenUnary *invert)
{
    /* Here alone, the code for no modifier comes last. */
    static const Modifier order[] = { MOD_SW, MOD_UW, MOD_INVERT, MOD_NONE };
    Modifier mod = DEPARTS(ctx, OLD_ALU) ? a->mod : order[a->mod];
    TCGv right = modified_source(ctx, a->rr, mod, invert, a->shamt);

    gen_binary(ctx, a->rd, source(ctx, a->rl), right, width, operation);
}

#define TRANS_ALU(NAME, INVERT)                                       \
    TRANS(NAME, gen_rrm, FULL, tcg_gen_##NAME##_tl, INVERT)           \
    TRANS(NAME##w, gen_rrm, WORD, tcg_gen_##NAME##_tl, INVERT)        \
    TRANS(NAME##i, gen_ri, FULL, tcg_gen_##NAME##_tl)                 \
    TRANS(NAME##iw, gen_ri, WORD, tcg_gen_##NAME##_tl)                \
    TRANS(hl_##NAME##i, gen_ri, FULL, tcg_gen_##NAME##_tl)            \
    TRANS(hl_##NAME##iw, gen_ri, WORD, tcg_gen_##NAME##_tl)

TRANS_ALU(add, tcg_gen_neg_tl)
TRANS_ALU(sub, tcg_gen_neg_tl)
TRANS_ALU(and, tcg_gen_not_tl)
TRANS_ALU(or, tcg_gen_not_tl)
TRANS_ALU(xor, tcg_gen_not_tl)

TRANS(c_add, gen_rr, FULL, tcg_gen_add_tl)
TRANS(c_sub, gen_rr, FULL, tcg_gen_sub_tl)
TRANS(c_and, gen_rr, FULL, tcg_gen_and_tl)
TRANS(c_or, gen_rr, FULL, tcg_gen_or_tl)
TRANS(c_addi, gen_ri, FULL, tcg_gen_add_tl)

TRANS(min, gen_rr, FULL, tcg_gen_smin_tl)
TRANS(max, gen_rr, FULL, tcg_gen_smax_tl)
TRANS(minu, gen_rr, FULL, tcg_gen_umin_tl)
TRANS(maxu, gen_rr, FULL, tcg_gen_umax_tl)

/* Shifts. @operand says how much of a source counts, and with which sign. */

static TCGv extended(TCGv value, MemOp operand)
{
    TCGv result = tcg_temp_new();

    tcg_gen_ext_tl(result, value, operand);
    return result;
}

static Width width_of(MemOp operand)
{
    return (operand & MO_SIZE) == MO_32 ? WORD : FULL;
}

static void gen_shift(DisasContext *ctx, arg_d_rr *a, MemOp operand,
                      GenBinary *shift)
{
    TCGv amount = tcg_temp_new();

    tcg_gen_andi_tl(amount, source(ctx, a->rr),
                    memop_size(operand) * BITS_PER_BYTE - 1);
    gen_binary(ctx, a->rd, extended(source(ctx, a->rl), operand), amount,
               width_of(operand), shift);
}

static void gen_shifti(DisasContext *ctx, arg_d_ri *a, MemOp operand,
                       GenBinary *shift)
{
    gen_binary(ctx, a->rd, extended(source(ctx, a->rl), operand),
               tcg_constant_tl(a->imm), width_of(operand), shift);
}

#define TRANS_SHIFT(NAME, WORD_OPERAND, SHIFT)     \
    TRANS(NAME, gen_shift, MO_64, SHIFT)           \
    TRANS(NAME##w, gen_shift, WORD_OPERAND, SHIFT) \
    TRANS(NAME##i, gen_shifti, MO_64, SHIFT)       \
    TRANS(NAME##iw, gen_shifti, WORD_OPERAND, SHIFT)

TRANS_SHIFT(sll, MO_UL, tcg_gen_shl_tl)
TRANS_SHIFT(srl, MO_UL, tcg_gen_shr_tl)
TRANS_SHIFT(sra, MO_SL, tcg_gen_sar_tl)
TRANS(c_slli, gen_shifti, MO_64, tcg_gen_shl_tl)
TRANS(c_srli, gen_shifti, MO_64, tcg_gen_shr_tl)

/* Multiplication */

static void set_dest_pair(DisasContext *ctx, unsigned rd, unsigned rd2,
                          TCGv first, TCGv second, Width width)
{
    if (width == WORD) {
        tcg_gen_ext32s_tl(first, first);
        tcg_gen_ext32s_tl(second, second);
    }
    set_dest(ctx, rd, first);
    set_dest(ctx, rd2, second);
}

static TCGv product(TCGv left, TCGv right)
{
    TCGv result = tcg_temp_new();

    tcg_gen_mul_tl(result, left, right);
    return result;
}

static void gen_madd(DisasContext *ctx, arg_d_rrr *a, Width width)
{
    gen_binary(ctx, a->rd, source(ctx, a->rs),
               product(source(ctx, a->rl), source(ctx, a->rr)), width,
               tcg_gen_add_tl);
}

static void gen_miadd(DisasContext *ctx, arg_d_rri *a, GenBinary *operation)
{
    gen_binary(ctx, a->rd, source(ctx, a->rl),
               product(source(ctx, a->rr), tcg_constant_tl(a->imm)), FULL,
               operation);
}

static void gen_mul_pair(DisasContext *ctx, arg_dd_rr *a,
                         void (*multiply)(TCGv, TCGv, TCGv, TCGv))
{
    TCGv low = tcg_temp_new(), high = tcg_temp_new();

    multiply(low, high, source(ctx, a->rl), source(ctx, a->rr));
    set_dest_pair(ctx, a->rd, a->rd2, low, high, FULL);
}

static void gen_madd_pair(DisasContext *ctx, arg_dd_rrr *a, MemOp operand)
{
    TCGv addend = extended(source(ctx, a->rs), operand), sign = tcg_temp_new();
    TCGv low = tcg_temp_new(), high = tcg_temp_new();

    tcg_gen_muls2_tl(low, high, extended(source(ctx, a->rl), operand),
                     extended(source(ctx, a->rr), operand));
    tcg_gen_sari_tl(sign, addend, 63);
    tcg_gen_add2_tl(low, high, low, high, addend, sign);
    if (width_of(operand) == WORD) {
        tcg_gen_sari_tl(high, low, 32);
    }
    set_dest_pair(ctx, a->rd, a->rd2, low, high, width_of(operand));
}

TRANS(mul, gen_rr, FULL, tcg_gen_mul_tl)
TRANS(mulu, gen_rr, FULL, tcg_gen_mul_tl)
TRANS(mulw, gen_rr, WORD, tcg_gen_mul_tl)
TRANS(muluw, gen_rr, WORD, tcg_gen_mul_tl)
TRANS(madd, gen_madd, FULL)
TRANS(maddw, gen_madd, WORD)
TRANS(hl_miadd, gen_miadd, tcg_gen_add_tl)
TRANS(hl_misub, gen_miadd, tcg_gen_sub_tl)
TRANS(hl_mul, gen_mul_pair, tcg_gen_muls2_tl)
TRANS(hl_mulu, gen_mul_pair, tcg_gen_mulu2_tl)
TRANS(hl_madd, gen_madd_pair, MO_SQ)
TRANS(hl_maddw, gen_madd_pair, MO_SL)

/* Division. By zero, the quotient is zero and the remainder the dividend. */

enum { QUOTIENT, REMAINDER };

static void gen_divide(TCGv result[2], TCGv left, TCGv right, MemOp operand)
{
    TCGv dividend = extended(left, operand), divisor = extended(right, operand);
    TCGv zero = tcg_constant_tl(0), one = tcg_constant_tl(1);
    TCGv safe = tcg_temp_new(), quotient = tcg_temp_new();

    /* The host traps on these two; dividing by one serves for both. */
    tcg_gen_movcond_tl(TCG_COND_EQ, safe, divisor, zero, one, divisor);
    if (operand == MO_SQ) {
        TCGv not_min = tcg_temp_new(), no_overflow = tcg_temp_new();

        tcg_gen_xori_tl(not_min, dividend, INT64_MIN);
        tcg_gen_orc_tl(no_overflow, not_min, divisor);
        tcg_gen_movcond_tl(TCG_COND_EQ, safe, no_overflow, zero, one, safe);
    }
    if (operand & MO_SIGN) {
        tcg_gen_div_tl(quotient, dividend, safe);
    } else {
        tcg_gen_divu_tl(quotient, dividend, safe);
    }
    tcg_gen_movcond_tl(TCG_COND_EQ, quotient, divisor, zero, zero, quotient);

    result[QUOTIENT] = quotient;
    result[REMAINDER] = tcg_temp_new();
    tcg_gen_sub_tl(result[REMAINDER], dividend, product(quotient, divisor));
}

static void gen_div(DisasContext *ctx, arg_d_rr *a, MemOp operand, int wanted)
{
    TCGv result[2];

    gen_divide(result, source(ctx, a->rl), source(ctx, a->rr), operand);
    set_dest(ctx, a->rd, extended(result[wanted], operand | MO_SIGN));
}

static void gen_div_pair(DisasContext *ctx, arg_dd_rr *a, MemOp operand,
                         int first)
{
    TCGv result[2];

    gen_divide(result, source(ctx, a->rl), source(ctx, a->rr), operand);
    set_dest_pair(ctx, a->rd, a->rd2, result[first], result[!first],
                  width_of(operand));
}

#define TRANS_DIVIDE(SUFFIX, OPERAND)                       \
    TRANS(div##SUFFIX, gen_div, OPERAND, QUOTIENT)          \
    TRANS(rem##SUFFIX, gen_div, OPERAND, REMAINDER)         \
    TRANS(hl_div##SUFFIX, gen_div_pair, OPERAND, QUOTIENT)  \
    TRANS(hl_rem##SUFFIX, gen_div_pair, OPERAND, REMAINDER)

TRANS_DIVIDE(, MO_SQ)
TRANS_DIVIDE(u, MO_UQ)
TRANS_DIVIDE(w, MO_SL)
TRANS_DIVIDE(uw, MO_UL)

/* Moves */

static void gen_constant(DisasContext *ctx, arg_d_i *a, uint64_t value)
{
    set_dest(ctx, a->rd, tcg_constant_tl(value));
}

static void gen_move(DisasContext *ctx, arg_d_r *a, MemOp operand)
{
    set_dest(ctx, a->rd, extended(source(ctx, a->rl), operand));
}

static void gen_csel(DisasContext *ctx, arg_csel *a)
{
    bool negates = a->mod == MOD_INVERT && !DEPARTS(ctx, PLAIN_SELECT);
    TCGv result = modified_source(ctx, a->rr, negates ? MOD_INVERT : MOD_NONE,
                                  tcg_gen_neg_tl, 0);

    tcg_gen_movcond_tl(DEPARTS(ctx, OLD_SELECT) ? TCG_COND_EQ : TCG_COND_NE,
                       result, source(ctx, a->rs), tcg_constant_tl(0),
                       source(ctx, a->rl), result);
    set_dest(ctx, a->rd, result);
}

static void gen_addtpc(DisasContext *ctx, arg_d_i *a)
{
    uint64_t base = DEPARTS(ctx, PAGE_ADDTPC) ? deposit64(ctx->pc, 0, 12, 0)
                                              : ctx->pc;

    gen_constant(ctx, a, base + ((uint64_t)a->imm << 12));
}

TRANS(c_movi, gen_constant, a->imm)
TRANS(lui, gen_constant, (uint64_t)a->imm << 12)
TRANS(hl_lis, gen_constant, a->imm)
TRANS(hl_liu, gen_constant, (uint32_t)a->imm)
TRANS(hl_lui, gen_constant,
      DEPARTS(ctx, LOW_LUI) ? a->imm : (uint64_t)a->imm << 32)
TRANS(addtpc, gen_addtpc)
TRANS(hl_addtpc, gen_addtpc)
TRANS(c_movr, gen_move, MO_64)
TRANS(c_sext_b, gen_move, MO_SB)
TRANS(c_sext_h, gen_move, MO_SW)
TRANS(c_sext_w, gen_move, MO_SL)
TRANS(c_zext_b, gen_move, MO_UB)
TRANS(c_zext_h, gen_move, MO_UW)
TRANS(c_zext_w, gen_move, MO_UL)
TRANS(csel, gen_csel)
