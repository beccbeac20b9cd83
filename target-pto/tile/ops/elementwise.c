/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Arithmetic on the like elements of tiles of one shape, or of a tile and a
 * scalar
 */
#include "qemu/osdep.h"
#include "ops.h"

/* Of all the arithmetic, only that on two tiles leaves the flags alone. */
static PTOCall binary(const PTORun *run)
{
    PTOKernelArgs args = pto_result_args(run, 0);

    args.b_stride = run->src[1]->shape.columns;
    return (PTOCall) { pto_row_kernel(run), args };
}

static PTOCall unary(const PTORun *run)
{
    return pto_raising_call(pto_row_kernel(run), pto_result_args(run, 0));
}

static PTOCall fused(const PTORun *run)
{
    PTOKernelArgs args = binary(run).args;

    args.c_stride = run->src[2]->shape.columns;
    return pto_raising_call(pto_row_kernel(run), args);
}

static PTOCall by_scalar(const PTORun *run)
{
    PTOCall call = unary(run);

    call.args.b_is_scalar = call.b_is_register = true;
    return call;
}

static PTOCall expdif(const PTORun *run)
{
    return pto_raising_call(pto_widening_kernel(run), binary(run).args);
}

static bool check_divisors(PTORun *run)
{
    return pto_check_divisors(run, pto_whole_operand(run, 1));
}

static bool check_quotient(PTORun *run)
{
    return pto_check_all_encodings(run) && check_divisors(run);
}

static bool check_scalar(PTORun *run)
{
    return !pto_has_reserved_bits(run->bundle->type) ||
           (pto_check_all_encodings(run) && pto_check_scalar_encoding(run));
}

static bool any_active(const PTORun *run)
{
    for (unsigned row = 0; row < run->shape.valid_rows; row++) {
        for (unsigned column = 0; column < run->shape.valid_columns; column++) {
            if (pto_is_active(run, row, column)) {
                return true;
            }
        }
    }
    return false;
}

static bool check_scalar_divisor(PTORun *run)
{
    PTODataType type = run->bundle->type;

    if (pto_type_kind(type) == PTO_KIND_FLOAT) {
        return check_scalar(run);
    }
    return extract64(run->scalar[0], 0, pto_type_bits(type)) ||
           !any_active(run) ||
           pto_refuse(&run->fault, PTO_RULE_DIVISOR,
                      "the scalar 0x%" PRIx64 " is zero as %s", run->scalar[0],
                      pto_type_name(type));
}

static bool like_result(PTORun *run)
{
    for (unsigned n = 0; n < run->bundle->schema->sources; n++) {
        if (!pto_check_operand(run, n) || !pto_check_same_rows(run, n)) {
            return false;
        }
    }
    return true;
}

/* Logic also takes predicate cells, and makes one of two. */
static bool like_result_or_cells(PTORun *run)
{
    if (run->bundle->type != PTO_U8) {
        return like_result(run);
    }
    for (unsigned n = 0; n < 2; n++) {
        if (!pto_check_width(run, n) || !pto_check_layout(run, n) ||
            !pto_check_as_header(run, n) || !pto_check_same_rows(run, n)) {
            return false;
        }
    }
    run->dst[0].shape.predicate_cell = run->src[0]->shape.predicate_cell &&
                                       run->src[1]->shape.predicate_cell;
    return true;
}

static bool like_header(PTORun *run)
{
    return pto_check_operand(run, 0) && pto_check_operand(run, 1);
}

#define MAP(name, kernel, type_set, count, function)                      \
    .op = PTO_OP_##name, .variant = PTO_K_##kernel,                       \
    .types = PTO_TYPES_##type_set, .sources = count, .results = 1,        \
    PTO_CALLS(function)
#define BINARY(name, kernel, type_set) \
    MAP(name, kernel, type_set, 2, binary)
#define UNARY(name, kernel, type_set) MAP(name, kernel, type_set, 1, unary)
#define SCALAR(name, kernel, type_set) \
    MAP(name, kernel, type_set, 1, by_scalar), .scalars = 1

/* In 0.58.3 sources are just like the result. */
#define ALIKE(row_flags, each)                                            \
    PTO_UNTIL_0_58_3, .attributes = PTO_ATTR_PAD, .flags = row_flags,     \
    .every_source = each,                                                 \
    .source = { PTO_SRC_LIKE_RESULT, PTO_SRC_LIKE_FIRST, PTO_SRC_LIKE_FIRST }

/* It asks less of the headers of some operations than of their kin. */
#define LENIENT(each) \
    ALIKE(PTO_ANY_GROUPING, each), .dimensions = PTO_DIMS_INHERIT

/* In 0.59.1 they are read as the block start's type, in any of its layouts. */
#define VIEWED(row_flags, each, shapes)                                   \
    PTO_SINCE_0_59_1, .attributes = PTO_ATTR_PAD | PTO_ATTR_CELLS,        \
    .flags = PTO_MASKABLE | (row_flags), .every_source = each,            \
    .check_shapes = shapes
#define PLAIN VIEWED(0, 0, like_result)

/* A row for each release. */
#define ARITHMETIC(name, kernel, each)                                    \
    PTO_ROW(BINARY(name, kernel, ARITHMETIC), ALIKE(0, each))             \
    PTO_ROW(BINARY(name, kernel, ARITHMETIC), PLAIN,                      \
            .check = pto_check_all_encodings)
#define QUOTIENT(name, kernel, later_kernel)                              \
    PTO_ROW(BINARY(name, kernel, ARITHMETIC), ALIKE(0, 0),                \
            .check = check_divisors)                                      \
    PTO_ROW(BINARY(name, later_kernel, ARITHMETIC), PLAIN,                \
            .check = check_quotient)
#define LOGIC(name, kernel)                                               \
    PTO_ROW(BINARY(name, kernel, INTEGER), LENIENT(0))                    \
    PTO_ROW(BINARY(name, kernel, INTEGER), VIEWED(0, 0, like_result_or_cells))
#define SHIFT(name, kernel)                                               \
    PTO_ROW(BINARY(name, kernel, INTEGER), LENIENT(0))                    \
    PTO_ROW(BINARY(name, kernel, INTEGER), PLAIN, .source[1] = PTO_SRC_INTEGER)
#define SIGN(name, kernel)                                                \
    PTO_ROW(UNARY(name, kernel, ARITHMETIC), ALIKE(0, PTO_SRC_ENCODINGS)) \
    PTO_ROW(UNARY(name, kernel, ARITHMETIC), PLAIN,                       \
            .check = pto_check_all_encodings)
#define FUNCTION(name, kernel)                                            \
    PTO_ROW(UNARY(name, kernel, FLOAT), LENIENT(PTO_SRC_ENCODINGS))       \
    PTO_ROW(UNARY(name, kernel, FLOAT), PLAIN, .check = pto_check_all_encodings)
#define WITH_SCALAR(name, kernel, later_kernel, type_set, values)         \
    PTO_ROW(SCALAR(name, kernel, type_set), ALIKE(0, 0), .check = values) \
    PTO_ROW(SCALAR(name, later_kernel, type_set), PLAIN, .check = values)
#define BY_SCALAR(name, kernel) \
    WITH_SCALAR(name, kernel, kernel, ARITHMETIC, check_scalar)
#define LOGIC_BY_SCALAR(name, kernel) \
    WITH_SCALAR(name, kernel, kernel, INTEGER, NULL)

const PTOSchema pto_elementwise_schemas[] = {
    ARITHMETIC(TADD, ADD, 0)
    ARITHMETIC(TSUB, SUB, 0)
    ARITHMETIC(TMUL, MUL, 0)
    ARITHMETIC(TMAX, MAX, PTO_SRC_ENCODINGS)
    ARITHMETIC(TMIN, MIN, PTO_SRC_ENCODINGS)
    QUOTIENT(TDIV, DIV, DIV)
    QUOTIENT(TREM, REM, FMOD)
    LOGIC(TAND, AND)
    LOGIC(TOR, OR)
    LOGIC(TXOR, XOR)
    SHIFT(TSHL, SHL)
    SHIFT(TSHR, SHR)

    SIGN(TABS, ABS)
    SIGN(TNEG, NEG)
    SIGN(TRELU, RELU)
    FUNCTION(TEXP, EXP)
    FUNCTION(TLOG, LOG)
    FUNCTION(TRECIP, RECIP)
    FUNCTION(TSQRT, SQRT)
    FUNCTION(TRSQRT, RSQRT)
    { UNARY(TNOT, NOT, INTEGER), ALIKE(0, 0) },
    { UNARY(TNOT, NOT, INTEGER), VIEWED(0, PTO_SRC_TYPE, like_result) },

    { MAP(TFMA, FMA, ARITHMETIC, 3, fused),
      ALIKE(PTO_NO_IOR, PTO_SRC_ENCODINGS | PTO_SRC_OR_BYTES) },
    { MAP(TFMA, FMA, ARITHMETIC, 3, fused),
      VIEWED(PTO_NO_IOR, PTO_SRC_TYPE, like_result),
      .check = pto_check_all_encodings },
    { MAP(TEXPDIF, EXPDIF, EXPDIF, 2, expdif), PTO_SINCE_0_59_1,
      .attributes = PTO_ATTR_PAD | PTO_ATTR_CELLS | PTO_ATTR_TYPE,
      .flags = PTO_MASKABLE | PTO_NO_IOR, .decode = pto_decode_widening,
      .check_shapes = like_header },

    BY_SCALAR(TADDS, ADD)
    BY_SCALAR(TSUBS, SUB)
    BY_SCALAR(TMULS, MUL)
    BY_SCALAR(TMAXS, MAX)
    BY_SCALAR(TMINS, MIN)
    WITH_SCALAR(TDIVS, DIV, DIV, ARITHMETIC, check_scalar_divisor)
    WITH_SCALAR(TREMS, REM, FMOD, ARITHMETIC, check_scalar_divisor)
    LOGIC_BY_SCALAR(TANDS, AND)
    LOGIC_BY_SCALAR(TORS, OR)
    LOGIC_BY_SCALAR(TXORS, XOR)
    LOGIC_BY_SCALAR(TSHLS, SHL)
    LOGIC_BY_SCALAR(TSHRS, SHR)
    { }
};
