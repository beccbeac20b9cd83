/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Scalar floating point
 *
 * Softfloat does what it has a format and a rule for, and numeric/ the rest.
 * A narrow operand is the low bits of a register; a result is zero-extended.
 */
#include "qemu/osdep.h"
#include <math.h>
#include "cpu.h"
#include "tcg/fpu.h"
#include "exec/helper-proto.h"
#include "fpu/softfloat.h"
#include "numeric/host-fpu.h"
#include "numeric/real.h"

FIELD(FPU, FLAGS, 0, 5)
FIELD(FPU, FRM, 5, 3)

/* So the sticky flags are softfloat's own, and NX opens its fast path. */
#define SAME_FLAG(ours, theirs) \
    QEMU_BUILD_BUG_ON((int)PTO_FLAG_##ours != float_flag_##theirs)
SAME_FLAG(NV, invalid);
SAME_FLAG(DZ, divbyzero);
SAME_FLAG(OF, overflow);
SAME_FLAG(UF, underflow);
SAME_FLAG(NX, inexact);

/* The reserved modes round to nearest. */
static PTORounding active_rounding(CPUPTOState *env)
{
    return env->frm <= PTO_ROUND_RTZ ? env->frm : PTO_ROUND_RNE;
}

uint64_t pto_fpu_state(CPUPTOState *env)
{
    unsigned fpu = pto_fpu_flags(env) & PTO_FLAG_ALL;

    fpu = FIELD_DP32(fpu, FPU, FRM, env->frm);
    return FIELD_DP64(0, CORE_STATE, FPU, fpu);
}

void pto_fpu_set_state(CPUPTOState *env, uint64_t core_state)
{
    static const FloatRoundMode modes[] = {
        [PTO_ROUND_RNE] = float_round_nearest_even,
        [PTO_ROUND_RDN] = float_round_down,
        [PTO_ROUND_RUP] = float_round_up,
        [PTO_ROUND_RTZ] = float_round_to_zero,
    };
    unsigned fpu = FIELD_EX64(core_state, CORE_STATE, FPU);
    float_status *status = &env->fp_status;

    env->frm = FIELD_EX32(fpu, FPU, FRM);
    set_float_rounding_mode(modes[active_rounding(env)], status);
    set_float_exception_flags(FIELD_EX32(fpu, FPU, FLAGS), status);

    /* Every NaN that is produced is positive and quiet, with no payload. */
    set_default_nan_mode(true, status);
    set_float_default_nan_pattern(0b01000000, status);
}

/* Softfloat's fast path takes it on trust that the host is in IEEE mode. */
static inline float_status *arithmetic_status(CPUPTOState *env)
{
    host_fpu_enter(0);
    return &env->fp_status;
}

#define BINARY(name, suffix, Float, operation)                        \
    uint64_t helper_##name##_##suffix(CPUPTOState *env, uint64_t a,   \
                                      uint64_t b)                     \
    {                                                                 \
        return Float##_##operation(a, b, arithmetic_status(env));     \
    }

/* No relation holds with a NaN, not even FNE's. */
#define COMPARISON(name, suffix, Float, compare, one, other)          \
    uint64_t helper_##name##_##suffix(CPUPTOState *env, uint64_t a,   \
                                      uint64_t b)                     \
    {                                                                 \
        FloatRelation r = Float##_##compare(a, b, &env->fp_status);   \
                                                                      \
        return r == float_relation_##one || r == float_relation_##other; \
    }

#define COMPARISONS(name, suffix, Float, one, other)                  \
    COMPARISON(name, suffix, Float, compare_quiet, one, other)        \
    COMPARISON(name##s, suffix, Float, compare, one, other)

#define OPERATIONS(suffix, Float, type)                               \
    BINARY(fadd, suffix, Float, add)                                  \
    BINARY(fsub, suffix, Float, sub)                                  \
    BINARY(fmul, suffix, Float, mul)                                  \
    BINARY(fdiv, suffix, Float, div)                                  \
    BINARY(fmin, suffix, Float, minimum_number)                       \
    BINARY(fmax, suffix, Float, maximum_number)                       \
    COMPARISONS(feq, suffix, Float, equal, equal)                     \
    COMPARISONS(fne, suffix, Float, less, greater)                    \
    COMPARISONS(flt, suffix, Float, less, less)                       \
    COMPARISONS(fge, suffix, Float, greater, equal)                   \
                                                                      \
    uint64_t helper_fmadd_##suffix(CPUPTOState *env, uint64_t a,      \
                                   uint64_t b, uint64_t c,            \
                                   uint32_t negate)                   \
    {                                                                 \
        return Float##_muladd(a, b, c, negate, arithmetic_status(env)); \
    }                                                                 \
                                                                      \
    uint64_t helper_fsqrt_##suffix(CPUPTOState *env, uint64_t a)      \
    {                                                                 \
        return Float##_sqrt(a, arithmetic_status(env));               \
    }                                                                 \
                                                                      \
    uint64_t helper_frecip_##suffix(CPUPTOState *env, uint64_t a)     \
    {                                                                 \
        return Float##_div(Float##_one, a, arithmetic_status(env));   \
    }                                                                 \
                                                                      \
    uint64_t helper_fexp_##suffix(CPUPTOState *env, uint64_t a)       \
    {                                                                 \
        return exponential(env, type, a);                             \
    }

static uint64_t exponential(CPUPTOState *env, PTODataType type, uint64_t a)
{
    unsigned flags = 0;
    uint64_t result = pto_compute(PTO_EXP, type, a, 0, 0, active_rounding(env),
                                  &flags);

    pto_fpu_raise(env, flags);
    return result;
}

OPERATIONS(d, float64, PTO_FP64)
OPERATIONS(s, float32, PTO_FP32)
OPERATIONS(h, float16, PTO_FP16)

static uint64_t __attribute__((noinline))
round_to_integer(CPUPTOState *env, PTODataType type, uint64_t a, unsigned width,
                 bool is_signed, PTORounding rounding)
{
    unsigned flags = 0;
    uint64_t result = pto_pack_integer(width, is_signed, pto_unpack(type, a),
                                       rounding, false, &flags);

    pto_fpu_raise(env, flags);
    return is_signed ? sextract64(result, 0, width) : result;
}

/*
 * A cast in C, which has no fast path in softfloat.  With a normal number in
 * range, the host gives the same result in every mode.
 */
static inline bool truncate_on_host(CPUPTOState *env, double x, unsigned width,
                                    bool is_signed, uint64_t *result)
{
    double limit = INT64_MAX >> (64 - width);
    int64_t whole;

    if (!((is_signed ? fabs(x) : x) > 0 && fabs(x) < limit)) {
        return false;
    }
    whole = x;
    pto_fpu_raise(env, whole != x ? PTO_FLAG_NX : 0);
    *result = whole;
    return true;
}

#define TO_INTEGER(suffix, Float, Host, type)                                 \
    uint64_t helper_ftoi_##suffix(CPUPTOState *env, uint64_t a,               \
                                  uint32_t width, uint32_t is_signed,         \
                                  uint32_t rounding)                          \
    {                                                                         \
        union { Float bits; Host value; } x = { a };                          \
        uint64_t result = 0;                                                  \
                                                                              \
        if (Float##_is_zero(a) ||                                             \
            (rounding == PTO_ROUND_RTZ && Float##_is_normal(a) &&             \
             truncate_on_host(env, x.value, width, is_signed, &result))) {    \
            return result;                                                    \
        }                                                                     \
        return round_to_integer(env, type, a, width, is_signed, rounding);    \
    }

TO_INTEGER(d, float64, double, PTO_FP64)
TO_INTEGER(s, float32, float, PTO_FP32)

uint64_t helper_ftoi_h(CPUPTOState *env, uint64_t a, uint32_t width,
                       uint32_t is_signed, uint32_t rounding)
{
    return round_to_integer(env, PTO_FP16, a, width, is_signed, rounding);
}

static uint64_t __attribute__((noinline))
convert_any(CPUPTOState *env, uint64_t a, PTODataType to, PTODataType from)
{
    unsigned flags = 0;
    uint64_t result = pto_convert(to, from, a, active_rounding(env), false,
                                  &flags);

    pto_fpu_raise(env, flags);

    /* In a register TF32 has just its 19 bits. */
    return to == PTO_TF32 ? result >> ctz64(~pto_reserved_bits(to)) : result;
}

#define PAIR(to, from) ((to) * PTO_DTYPE_CODES + (from))

uint64_t helper_fcvt(CPUPTOState *env, uint64_t a, uint32_t to, uint32_t from)
{
    float_status *status = arithmetic_status(env);

    switch (PAIR(to, from)) {
    case PAIR(PTO_FP64, PTO_S64):
        return int64_to_float64(a, status);
    case PAIR(PTO_FP64, PTO_U64):
        return uint64_to_float64(a, status);
    case PAIR(PTO_FP64, PTO_FP32):
        return float32_to_float64(a, status);
    case PAIR(PTO_FP32, PTO_S64):
        return int64_to_float32(a, status);
    case PAIR(PTO_FP32, PTO_U64):
        return uint64_to_float32(a, status);
    case PAIR(PTO_FP32, PTO_FP64):
        return float64_to_float32(a, status);
    default:
        return convert_any(env, a, to, from);
    }
}
