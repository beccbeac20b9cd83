/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Arithmetic on the like elements of tiles of one shape, or of a tile and a
 * scalar
 */
#include "qemu/osdep.h"
#include "ops.h"

/* Of all the arithmetic, only that on two tiles leaves the flags alone. */
static void run_binary(PTORun *run)
{
    PTOKernelArgs args = pto_result_args(run);

    args.a = run->src[0]->data;
    args.b = run->src[1]->data;
    pto_kernel_run(pto_row_kernel(run), &args);
}

static void run_unary(PTORun *run)
{
    PTOKernelArgs args = pto_result_args(run);

    args.a = run->src[0]->data;
    pto_run_raising(run, pto_row_kernel(run), &args);
}

static void run_fused(PTORun *run)
{
    PTOKernelArgs args = pto_result_args(run);

    args.a = run->src[0]->data;
    args.b = run->src[1]->data;
    args.c = run->src[2]->data;
    pto_run_raising(run, pto_row_kernel(run), &args);
}

static void run_scalar(PTORun *run)
{
    PTOKernelArgs args = pto_result_args(run);
    uint64_t element;

    args.a = run->src[0]->data;
    pto_args_scalar(&args, &element, run->scalar[0]);
    pto_run_raising(run, pto_row_kernel(run), &args);
}

static bool check_divisors(PTORun *run)
{
    return pto_check_divisors(run, 1);
}

static bool check_scalar_divisor(PTORun *run)
{
    PTODataType type = run->bundle->type;

    if (pto_type_kind(type) == PTO_KIND_FLOAT) {
        return pto_check_scalar_encoding(run);
    }
    return extract64(run->scalar[0], 0, pto_type_bits(type)) ||
           pto_refuse(&run->fault, PTO_RULE_DIVISOR,
                      "the scalar 0x%" PRIx64 " is zero as %s", run->scalar[0],
                      pto_type_name(type));
}

#define MAP(name, kernel, type_set)                                       \
    .op = PTO_OP_##name, .variant = PTO_K_##kernel,                       \
    .types = PTO_TYPES_##type_set, .attributes = PTO_ATTR_PAD, .results = 1
#define BINARY(name, kernel, type_set)                                    \
    MAP(name, kernel, type_set), .sources = 2, .run = run_binary,         \
    .source = { PTO_SRC_LIKE_RESULT, PTO_SRC_LIKE_FIRST }
#define UNARY(name, kernel, type_set)                                     \
    MAP(name, kernel, type_set), .sources = 1, .run = run_unary,          \
    .source = { PTO_SRC_LIKE_RESULT | PTO_SRC_ENCODINGS }
#define SCALAR(name, kernel, type_set, check_scalar)                      \
    MAP(name, kernel, type_set), .sources = 1, .scalars = 1,              \
    .source = { PTO_SRC_LIKE_RESULT | PTO_SRC_ENCODINGS },                \
    .check = check_scalar, .run = run_scalar

/* The ISA asks less of the headers of some operations than of their kin. */
#define LENIENT .dimensions = PTO_DIMS_INHERIT, .flags = PTO_ANY_GROUPING

const PTOSchema pto_elementwise_schemas[] = {
    { BINARY(TADD, ADD, ARITHMETIC) },
    { BINARY(TSUB, SUB, ARITHMETIC) },
    { BINARY(TMUL, MUL, ARITHMETIC) },
    { BINARY(TDIV, DIV, ARITHMETIC), .check = check_divisors },
    { BINARY(TREM, REM, ARITHMETIC), .check = check_divisors },
    { BINARY(TMAX, MAX, ARITHMETIC), .every_source = PTO_SRC_ENCODINGS },
    { BINARY(TMIN, MIN, ARITHMETIC), .every_source = PTO_SRC_ENCODINGS },
    { BINARY(TAND, AND, INTEGER), LENIENT },
    { BINARY(TOR, OR, INTEGER), LENIENT },
    { BINARY(TXOR, XOR, INTEGER), LENIENT },
    { BINARY(TSHL, SHL, INTEGER), LENIENT },
    { BINARY(TSHR, SHR, INTEGER), LENIENT },

    { UNARY(TABS, ABS, ARITHMETIC) },
    { UNARY(TNEG, NEG, ARITHMETIC) },
    { UNARY(TRELU, RELU, ARITHMETIC) },
    { UNARY(TNOT, NOT, INTEGER) },
    { UNARY(TEXP, EXP, FLOAT), LENIENT },
    { UNARY(TLOG, LOG, FLOAT), LENIENT },
    { UNARY(TRECIP, RECIP, FLOAT), LENIENT },
    { UNARY(TSQRT, SQRT, FLOAT), LENIENT },
    { UNARY(TRSQRT, RSQRT, FLOAT), LENIENT },

    { MAP(TFMA, FMA, ARITHMETIC), .sources = 3, .flags = PTO_NO_IOR,
      .every_source = PTO_SRC_ENCODINGS | PTO_SRC_OR_BYTES,
      .source = { PTO_SRC_LIKE_RESULT, PTO_SRC_LIKE_FIRST, PTO_SRC_LIKE_FIRST },
      .run = run_fused },

    { SCALAR(TADDS, ADD, ARITHMETIC, pto_check_scalar_encoding) },
    { SCALAR(TSUBS, SUB, ARITHMETIC, pto_check_scalar_encoding) },
    { SCALAR(TMULS, MUL, ARITHMETIC, pto_check_scalar_encoding) },
    { SCALAR(TDIVS, DIV, ARITHMETIC, check_scalar_divisor) },
    { SCALAR(TREMS, REM, ARITHMETIC, check_scalar_divisor) },
    { SCALAR(TMAXS, MAX, ARITHMETIC, pto_check_scalar_encoding) },
    { SCALAR(TMINS, MIN, ARITHMETIC, pto_check_scalar_encoding) },
    { SCALAR(TANDS, AND, INTEGER, NULL) },
    { SCALAR(TORS, OR, INTEGER, NULL) },
    { SCALAR(TXORS, XOR, INTEGER, NULL) },
    { SCALAR(TSHLS, SHL, INTEGER, NULL) },
    { SCALAR(TSHRS, SHR, INTEGER, NULL) },
    { }
};
