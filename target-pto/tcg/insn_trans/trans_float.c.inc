/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Scalar floating point
 */

typedef void GenFloatUnary(TCGv, TCGv_env, TCGv);
typedef void GenFloatBinary(TCGv, TCGv_env, TCGv, TCGv);

/* The type field: 0 is 64 bits wide and 1 is 32. */
static bool is_single(DisasContext *ctx, unsigned type)
{
    require(ctx, type <= 1, PTO_REFUSE_RESERVED_FIELD);
    return type;
}

static void gen_float1(DisasContext *ctx, arg_float *a, GenFloatUnary *fp64,
                       GenFloatUnary *fp32)
{
    GenFloatUnary *operation = is_single(ctx, a->type) ? fp32 : fp64;
    TCGv result = tcg_temp_new();

    operation(result, tcg_env, source(ctx, a->rl));
    set_dest(ctx, a->rd, result);
}

static void gen_float2(DisasContext *ctx, arg_float *a, GenFloatBinary *fp64,
                       GenFloatBinary *fp32)
{
    GenFloatBinary *operation = is_single(ctx, a->type) ? fp32 : fp64;
    TCGv result = tcg_temp_new();

    operation(result, tcg_env, source(ctx, a->rl), source(ctx, a->rr));
    set_dest(ctx, a->rd, result);
}

#define TRANS_FLOAT(NAME, FUNC) \
    TRANS(NAME, FUNC, gen_helper_##NAME##_d, gen_helper_##NAME##_s)

TRANS_FLOAT(fsqrt, gen_float1)
TRANS_FLOAT(frecip, gen_float1)
TRANS_FLOAT(fexp, gen_float1)
TRANS_FLOAT(fadd, gen_float2)
TRANS_FLOAT(fsub, gen_float2)
TRANS_FLOAT(fmul, gen_float2)
TRANS_FLOAT(fdiv, gen_float2)
TRANS_FLOAT(fmin, gen_float2)
TRANS_FLOAT(fmax, gen_float2)
TRANS_FLOAT(feq, gen_float2)
TRANS_FLOAT(fne, gen_float2)
TRANS_FLOAT(flt, gen_float2)
TRANS_FLOAT(fge, gen_float2)
TRANS_FLOAT(feqs, gen_float2)
TRANS_FLOAT(fnes, gen_float2)
TRANS_FLOAT(flts, gen_float2)
TRANS_FLOAT(fges, gen_float2)

static void gen_fabs(DisasContext *ctx, arg_float *a)
{
    uint64_t magnitude = is_single(ctx, a->type) ? INT32_MAX : INT64_MAX;

    gen_binary(ctx, a->rd, source(ctx, a->rl), tcg_constant_tl(magnitude), FULL,
               tcg_gen_and_tl);
}

TRANS(fabs, gen_fabs)

static void gen_fused(DisasContext *ctx, arg_float *a, int negate)
{
    typeof(gen_helper_fmadd_d) *operation =
        is_single(ctx, a->type) ? gen_helper_fmadd_s : gen_helper_fmadd_d;
    TCGv result = tcg_temp_new();

    operation(result, tcg_env, source(ctx, a->rl), source(ctx, a->rr),
              source(ctx, a->rs), tcg_constant_i32(negate));
    set_dest(ctx, a->rd, result);
}

TRANS(fmadd, gen_fused, 0)
TRANS(fmsub, gen_fused, float_muladd_negate_c)
TRANS(fnmadd, gen_fused, float_muladd_negate_product | float_muladd_negate_c)
TRANS(fnmsub, gen_fused, float_muladd_negate_product)

/* Conversions */

static void gen_to_float(DisasContext *ctx, arg_convert *a, PTODataType from)
{
    bool single = is_single(ctx, a->type);
    TCGv value = tcg_temp_new();

    require(ctx, pto_type_kind(a->to) == PTO_KIND_FLOAT,
            PTO_REFUSE_RESERVED_TYPE);
    tcg_gen_ext_tl(value, source(ctx, a->rl),
                   !single ? MO_64 : from == PTO_S64 ? MO_SL : MO_UL);
    if (single && from == PTO_FP64) {
        from = PTO_FP32;
    }
    gen_helper_fcvt(value, tcg_env, value, tcg_constant_i32(a->to),
                    tcg_constant_i32(from));
    set_dest(ctx, a->rd, value);
}

TRANS(fcvt, gen_to_float, PTO_FP64)
TRANS(scvtf, gen_to_float, PTO_S64)
TRANS(ucvtf, gen_to_float, PTO_U64)

/* Codes 0 to 7 are unsigned and 8 to 14 signed; each step halves the width. */
FIELD(INTEGER_CODE, HALVINGS, 0, 3)
FIELD(INTEGER_CODE, SIGNED, 3, 1)
#define LAST_INTEGER_CODE 14

static void gen_to_integer(DisasContext *ctx, arg_convert *a,
                           PTORounding rounding)
{
    typeof(gen_helper_ftoi_d) *operation =
        is_single(ctx, a->type) ? gen_helper_ftoi_s : gen_helper_ftoi_d;
    unsigned width = MAX(64 >> FIELD_EX32(a->to, INTEGER_CODE, HALVINGS), 1);
    TCGv result = tcg_temp_new();

    require(ctx, a->to <= LAST_INTEGER_CODE, PTO_REFUSE_RESERVED_TYPE);
    operation(result, tcg_env, source(ctx, a->rl), tcg_constant_i32(width),
              tcg_constant_i32(FIELD_EX32(a->to, INTEGER_CODE, SIGNED)),
              tcg_constant_i32(rounding));
    set_dest(ctx, a->rd, result);
}

TRANS(fcvta, gen_to_integer, PTO_ROUND_RNA)
TRANS(fcvtm, gen_to_integer, PTO_ROUND_RDN)
TRANS(fcvtn, gen_to_integer, PTO_ROUND_RNE)
TRANS(fcvtp, gen_to_integer, PTO_ROUND_RUP)
TRANS(fcvtz, gen_to_integer, PTO_ROUND_RTZ)
