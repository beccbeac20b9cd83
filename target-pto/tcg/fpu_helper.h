/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Scalar floating-point helpers: NAME_d for FP64, _s for FP32 and _h for FP16
 */

#define DEF_FPU_HELPER(args, name, ...)                                      \
    DEF_HELPER_FLAGS_##args(name##_d, TCG_CALL_NO_RWG, i64, env, __VA_ARGS__) \
    DEF_HELPER_FLAGS_##args(name##_s, TCG_CALL_NO_RWG, i64, env, __VA_ARGS__) \
    DEF_HELPER_FLAGS_##args(name##_h, TCG_CALL_NO_RWG, i64, env, __VA_ARGS__)

DEF_FPU_HELPER(2, fsqrt, i64)
DEF_FPU_HELPER(2, frecip, i64)
DEF_FPU_HELPER(2, fexp, i64)

DEF_FPU_HELPER(3, fadd, i64, i64)
DEF_FPU_HELPER(3, fsub, i64, i64)
DEF_FPU_HELPER(3, fmul, i64, i64)
DEF_FPU_HELPER(3, fdiv, i64, i64)
DEF_FPU_HELPER(3, fmin, i64, i64)
DEF_FPU_HELPER(3, fmax, i64, i64)

DEF_FPU_HELPER(3, feq, i64, i64)
DEF_FPU_HELPER(3, fne, i64, i64)
DEF_FPU_HELPER(3, flt, i64, i64)
DEF_FPU_HELPER(3, fge, i64, i64)
DEF_FPU_HELPER(3, feqs, i64, i64)
DEF_FPU_HELPER(3, fnes, i64, i64)
DEF_FPU_HELPER(3, flts, i64, i64)
DEF_FPU_HELPER(3, fges, i64, i64)

/* The last argument is softfloat's float_muladd_negate_*. */
DEF_FPU_HELPER(5, fmadd, i64, i64, i64, i32)

/* To an integer: its width, whether it is signed, and the PTORounding. */
DEF_FPU_HELPER(5, ftoi, i64, i32, i32, i32)

#undef DEF_FPU_HELPER

/* To a floating type: the result's PTODataType, then the source's. */
DEF_HELPER_FLAGS_4(fcvt, TCG_CALL_NO_RWG, i64, env, i64, i32, i32)
