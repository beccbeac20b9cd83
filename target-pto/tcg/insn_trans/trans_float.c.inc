/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Scalar floating point
 */

typedef void GenFloatUnary(TCGv, TCGv_env, TCGv);
typedef void GenFloatBinary(TCGv, TCGv_env, TCGv, TCGv);
typedef void GenFloatFused(TCGv, TCGv_env, TCGv, TCGv, TCGv, TCGv_i32);
typedef void GenFloatToInteger(TCGv, TCGv_env, TCGv, TCGv_i32, TCGv_i32,
                               TCGv_i32);

/* The type field. Each step halves the width. */
typedef enum { DOUBLE, SINGLE, HALF, PRECISIONS } Precision;

#define BY_PRECISION(Type, name)                                           \
    ((Type *const[PRECISIONS]) {                                           \
        gen_helper_##name##_d, gen_helper_##name##_s, gen_helper_##name##_h, \
    })

static const PTODataType float_types[PRECISIONS] = {
    PTO_FP64, PTO_FP32, PTO_FP16,
};

static Precision precision(DisasContext *ctx, unsigned type)
{
    Precision last = DEPARTS(ctx, NARROW_TYPES) ? HALF : SINGLE; /* D11 */

    require(ctx, type <= last, PTO_REFUSE_RESERVED_FIELD);
    return MIN(type, last);
}

static void gen_float1(DisasContext *ctx, arg_float *a,
                       GenFloatUnary *const *operations)
{
    GenFloatUnary *operation = operations[precision(ctx, a->type)];
    TCGv result = tcg_temp_new();

    operation(result, tcg_env, source(ctx, a->rl));
    set_dest(ctx, a->rd, result);
}

static void gen_float2(DisasContext *ctx, arg_float *a,
                       GenFloatBinary *const *operations)
{
    GenFloatBinary *operation = operations[precision(ctx, a->type)];
    TCGv result = tcg_temp_new();

    operation(result, tcg_env, source(ctx, a->rl), source(ctx, a->rr));
    set_dest(ctx, a->rd, result);
}

#define TRANS_FLOAT1(NAME) \
    TRANS(NAME, gen_float1, BY_PRECISION(GenFloatUnary, NAME))
#define TRANS_FLOAT2(NAME) \
    TRANS(NAME, gen_float2, BY_PRECISION(GenFloatBinary, NAME))

TRANS_FLOAT1(fsqrt)
TRANS_FLOAT1(frecip)
TRANS_FLOAT1(fexp)
TRANS_FLOAT2(fadd)
TRANS_FLOAT2(fsub)
TRANS_FLOAT2(fmul)
TRANS_FLOAT2(fdiv)
TRANS_FLOAT2(fmin)
TRANS_FLOAT2(fmax)
TRANS_FLOAT2(feq)
TRANS_FLOAT2(fne)
TRANS_FLOAT2(flt)
TRANS_FLOAT2(fge)
TRANS_FLOAT2(feqs)
TRANS_FLOAT2(fnes)
TRANS_FLOAT2(flts)
TRANS_FLOAT2(fges)

static void gen_fabs(DisasContext *ctx, arg_float *a)
{
    uint64_t magnitude =
        MAKE_64BIT_MASK(0, (64 >> precision(ctx, a->type)) - 1);

    gen_binary(ctx, a->rd, source(ctx, a->rl), tcg_constant_tl(magnitude), FULL,
               tcg_gen_and_tl);
}

TRANS(fabs, gen_fabs)

static void gen_fused(DisasContext *ctx, arg_float *a, int negate)
{
    GenFloatFused *operation =
        BY_PRECISION(GenFloatFused, fmadd)[precision(ctx, a->type)];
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

/* Its source, or with the same codes its result. */
static PTODataType sized_float(DisasContext *ctx, unsigned code)
{
    if (HAS(ctx, SIZED_CONVERSIONS)) {
        require(ctx, code <= PRECISIONS, PTO_REFUSE_RESERVED_TYPE);
        return code < PRECISIONS ? float_types[code] : PTO_E4M3;
    }
    /* In a dialect the last is an 8-bit format, and nothing says which. */
    return float_types[precision(ctx, code)];
}

static PTODataType float_result(DisasContext *ctx, unsigned code)
{
    if (HAS(ctx, SIZED_CONVERSIONS) ||
        (DEPARTS(ctx, NARROW_TYPES) && code <= PRECISIONS)) {
        return sized_float(ctx, code);
    }
    require(ctx, pto_type_exists(RELEASE(ctx), code) &&
                 pto_type_kind(code) == PTO_KIND_FLOAT,
            PTO_REFUSE_RESERVED_TYPE);
    return code;
}

static bool has_narrow_integers(DisasContext *ctx)
{
    return HAS(ctx, SIZED_CONVERSIONS) || DEPARTS(ctx, NARROW_TYPES);
}

static void gen_to_float(DisasContext *ctx, arg_convert *a, PTODataType from,
                         MemOp sign)
{
    PTODataType to = float_result(ctx, a->to);
    TCGv value = extended(source(ctx, a->rl), (MO_64 - a->type) | sign);

    gen_helper_fcvt(value, tcg_env, value, tcg_constant_i32(to),
                    tcg_constant_i32(from));
    set_dest(ctx, a->rd, value);
}

static void gen_from_float(DisasContext *ctx, arg_convert *a)
{
    gen_to_float(ctx, a, sized_float(ctx, a->type), 0);
}

static void gen_from_integer(DisasContext *ctx, arg_convert *a, MemOp sign)
{
    /* D10 */
    require(ctx, a->type <= SINGLE || has_narrow_integers(ctx),
            PTO_REFUSE_RESERVED_FIELD);
    gen_to_float(ctx, a, sign ? PTO_S64 : PTO_U64, sign);
}

TRANS(fcvt, gen_from_float)
TRANS(scvtf, gen_from_integer, MO_SIGN)
TRANS(ucvtf, gen_from_integer, 0)

/* Codes 0 to 7 are unsigned and 8 to 14 signed; each step halves the width. */
FIELD(INTEGER_CODE, HALVINGS, 0, 3)
FIELD(INTEGER_CODE, SIGNED, 3, 1)
#define LAST_INTEGER_CODE 14

/* With sized conversions, and by D9, 4 to 7 stand for 8 to 11. */
static unsigned integer_code(DisasContext *ctx, unsigned code)
{
    require(ctx, code < 8 || !HAS(ctx, SIZED_CONVERSIONS),
            PTO_REFUSE_RESERVED_TYPE);
    return has_narrow_integers(ctx) && code / 4 == 1 ? code + 4 : code;
}

static void gen_to_integer(DisasContext *ctx, arg_convert *a,
                           PTORounding rounding)
{
    PTODataType from = sized_float(ctx, a->type);
    GenFloatToInteger *operation =
        BY_PRECISION(GenFloatToInteger, ftoi)[MIN(a->type, HALF)];
    unsigned code = integer_code(ctx, a->to);
    unsigned width = MAX(64 >> FIELD_EX32(code, INTEGER_CODE, HALVINGS), 1);
    TCGv result = tcg_temp_new();

    require(ctx, code <= LAST_INTEGER_CODE, PTO_REFUSE_RESERVED_TYPE);
    tcg_gen_mov_tl(result, source(ctx, a->rl));
    if (from == PTO_E4M3) {
        /* FP16 has each of its values. */
        tcg_gen_ext8u_tl(result, result);
        gen_helper_fcvt(result, tcg_env, result, tcg_constant_i32(PTO_FP16),
                        tcg_constant_i32(from));
    }
    operation(result, tcg_env, result, tcg_constant_i32(width),
              tcg_constant_i32(FIELD_EX32(code, INTEGER_CODE, SIGNED)),
              tcg_constant_i32(rounding));
    set_dest(ctx, a->rd, result);
}

TRANS(fcvta, gen_to_integer, PTO_ROUND_RNA)
TRANS(fcvtm, gen_to_integer, PTO_ROUND_RDN)
TRANS(fcvtn, gen_to_integer, PTO_ROUND_RNE)
TRANS(fcvtp, gen_to_integer, PTO_ROUND_RUP)
TRANS(fcvtz, gen_to_integer, PTO_ROUND_RTZ)
