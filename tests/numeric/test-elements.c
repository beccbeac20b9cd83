/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The reference that kernels are compared with is itself compared with the
 * host's IEEE 754 arithmetic, and with the definition of each rounding mode.
 */
#include "qemu/osdep.h"
#include <fenv.h>
#include <math.h>
#include "numeric/formats.h"
#include "numeric/host-fpu.h"
#include "expect.h"
#include "random-elements.h"

#define TRIALS 10000

typedef union Number {
    double fp64;
    float fp32;
    uint64_t bits64;
    uint32_t bits32;
} Number;

static Number number(PTODataType type, uint64_t bits)
{
    return type == PTO_FP64 ? (Number) { .bits64 = bits }
                            : (Number) { .bits32 = bits };
}

static uint64_t bits_of(PTODataType type, Number x)
{
    if (type == PTO_FP64 ? isnan(x.fp64) : isnan(x.fp32)) {
        return pto_canonical_nan(type);
    }
    return type == PTO_FP64 ? x.bits64 : x.bits32;
}

static uint64_t any_element(PTODataType type)
{
    return random_element(type, STYLE_SMALL + random_below(3));
}

#define HOST_OPERATION(op, a, b, c, sqrt, fma)    \
    ((op) == PTO_ADD ? (a) + (b) :                \
     (op) == PTO_SUB ? (a) - (b) :                \
     (op) == PTO_MUL ? (a) * (b) :                \
     (op) == PTO_DIV ? (a) / (b) :                \
     (op) == PTO_RECIP ? 1 / (a) :                \
     (op) == PTO_SQRT ? sqrt(a) : fma(a, b, c))

static void check_arithmetic(PTODataType type, PTOArithmetic op,
                             PTORounding rounding)
{
    static const int host_modes[] = {
        [PTO_ROUND_RNE] = FE_TONEAREST, [PTO_ROUND_RDN] = FE_DOWNWARD,
        [PTO_ROUND_RUP] = FE_UPWARD, [PTO_ROUND_RTZ] = FE_TOWARDZERO,
    };
    uint64_t a = any_element(type), b = any_element(type);
    uint64_t c = any_element(type), got, expected;
    unsigned flags = 0, host_flags, compared = PTO_FLAG_ALL;

    /* Being volatile keeps the work between the calls around it. */
    volatile Number x = number(type, a), y = number(type, b),
                    z = number(type, c), result = {};

    host_fpu_set_control(0);
    fesetround(host_modes[rounding]);
    if (type == PTO_FP64) {
        result.fp64 = HOST_OPERATION(op, x.fp64, y.fp64, z.fp64, sqrt, fma);
    } else {
        result.fp32 = HOST_OPERATION(op, x.fp32, y.fp32, z.fp32, sqrtf, fmaf);
    }
    host_flags = host_fpu_flags();
    fesetround(FE_TONEAREST);
    expected = bits_of(type, result);

    /* IEEE 754 leaves these two to the host. */
    if (HOST_FPU_TINY_BEFORE_ROUNDING) {
        compared &= ~PTO_FLAG_UF;
    }
    if (op == PTO_FMA && pto_is_nan(type, expected)) {
        compared &= ~PTO_FLAG_NV;
    }
    got = pto_compute(op, type, a, b, c, rounding, &flags);
    EXPECT(got == expected && !((flags ^ host_flags) & compared),
           "%s operation %d, rounding %d, of 0x%" PRIx64 ", 0x%" PRIx64
           ", 0x%" PRIx64 " is 0x%" PRIx64 " with flags 0x%x, not 0x%" PRIx64
           " with 0x%x",
           pto_type_name(type), op, rounding, a, b, c, got, flags, expected,
           host_flags);
}

static long double value_of(PTODataType type, uint64_t bits)
{
    unsigned ignored = 0;

    return number(PTO_FP64, pto_convert(PTO_FP64, type, bits, PTO_ROUND_RNE,
                                        false, &ignored)).fp64;
}

static uint64_t rounded_by_host(PTODataType type, long double x)
{
    return bits_of(type, type == PTO_FP64 ? (Number) { .fp64 = x }
                                          : (Number) { .fp32 = x });
}

/* The C library's long double is precise enough to judge FP64 within 1 ulp. */
static void check_function(PTODataType type, PTOArithmetic op)
{
    uint64_t a = any_element(type);
    long double x = value_of(type, a);
    long double real = op == PTO_EXP ? expl(x) :
                       op == PTO_LOG ? logl(x) : 1 / sqrtl(x);
    unsigned ignored = 0;
    uint64_t got = pto_compute(op, type, a, 0, 0, PTO_ROUND_RNE, &ignored);
    const long double slack = 0x1p-57L;

    EXPECT(got == rounded_by_host(type, real * (1 - slack)) ||
           got == rounded_by_host(type, real * (1 + slack)),
           "%s operation %d of %La is 0x%" PRIx64 ", not %La",
           pto_type_name(type), op, x, got, real);
}

static void check_modulo(PTODataType type)
{
    uint64_t a = any_element(type), b = any_element(type), got;
    double y = value_of(type, b), rest = fmod(value_of(type, a), y);
    unsigned ignored = 0;

    got = pto_compute(PTO_FMOD, type, a, b, 0, PTO_ROUND_RNE, &ignored);
    EXPECT(got == rounded_by_host(type, rest),
           "%s fmod(0x%" PRIx64 ", 0x%" PRIx64 ") is 0x%" PRIx64 ", not %a",
           pto_type_name(type), a, b, got, rest);

    if (rest == 0) {
        rest = copysign(0, y);
    } else if ((rest < 0) != (y < 0)) {
        rest += y;
    }
    got = pto_compute(PTO_REM, type, a, b, 0, PTO_ROUND_RNE, &ignored);
    EXPECT(got == rounded_by_host(type, rest),
           "%s 0x%" PRIx64 " mod 0x%" PRIx64 " is 0x%" PRIx64 ", not %a",
           pto_type_name(type), a, b, got, rest);
}

/* Whether a magnitude @quarters of the way to the next one rounds to that. */
static bool rounds_away(PTORounding rounding, int quarters, bool negative,
                        bool odd)
{
    switch (rounding) {
    case PTO_ROUND_RNE:
        return quarters > 2 || (quarters == 2 && odd);
    case PTO_ROUND_RNA:
        return quarters >= 2;
    case PTO_ROUND_RHB:
        return quarters > 2 || (quarters == 2 && !negative);
    case PTO_ROUND_RDN:
        return quarters && negative;
    case PTO_ROUND_RUP:
        return quarters && !negative;
    case PTO_ROUND_RTO:
        return quarters && !odd;
    default:
        return false;
    }
}

static void check_gap(PTODataType type, uint64_t code, double low, double high)
{
    for (int i = 0; i < 8 * PTO_ROUND_COUNT; i++) {
        int quarters = i % 4, sign = i & 4 ? -1 : 1;
        PTORounding rounding = i / 8;
        Number x = { .fp64 = sign * (low + (high - low) * quarters / 4) };
        bool away = rounds_away(rounding, quarters, sign < 0, code & 1);
        unsigned flags = 0;
        double got;

        if (sign < 0 && pto_type_kind(type) == PTO_KIND_UNSIGNED) {
            continue;
        }
        got = value_of(type, pto_convert(type, PTO_FP64, x.bits64, rounding,
                                         false, &flags));
        EXPECT(got == sign * (away ? high : low) &&
               (flags & ~PTO_FLAG_UF) == (quarters ? PTO_FLAG_NX : 0),
               "%a to %s, rounding %d, is %a with flags 0x%x", x.fp64,
               pto_type_name(type), rounding, got, flags);
    }
}

typedef struct Point {
    double value;
    uint16_t code;
} Point;

static int by_value(const void *a, const void *b)
{
    double x = ((const Point *)a)->value, y = ((const Point *)b)->value;

    return (x > y) - (x < y);
}

/* Between every two neighbours of a short format, in every mode. */
static void check_rounding(PTODataType type)
{
    static Point points[1 << 16];
    size_t count = 0;

    for (unsigned code = 0; code < 1u << pto_type_bits(type); code++) {
        double value = value_of(type, code);

        if (pto_classify(type, code) <= PTO_CLASS_NORMAL && !signbit(value)) {
            points[count++] = (Point) { value, code };
        }
    }
    qsort(points, count, sizeof(Point), by_value);
    for (size_t i = 0; i + 1 < count; i++) {
        /* Every gap of the 8-bit formats, and a tenth of the others. */
        if (count <= 256 || random_below(10) == 0) {
            check_gap(type, points[i].code, points[i].value,
                      points[i + 1].value);
        }
    }
}

int main(void)
{
    static const PTOArithmetic exact[] = {
        PTO_ADD, PTO_SUB, PTO_MUL, PTO_DIV, PTO_RECIP, PTO_SQRT, PTO_FMA,
    };

    random_seed(1);
    for (int i = 0; i < 2 * TRIALS; i++) {
        PTODataType type = i % 2 ? PTO_FP32 : PTO_FP64;

        for (size_t op = 0; op < ARRAY_SIZE(exact); op++) {
            check_arithmetic(type, exact[op], random_below(PTO_ROUND_RTZ + 1));
        }
        check_function(type, PTO_EXP);
        check_function(type, PTO_LOG);
        check_function(type, PTO_RSQRT);
        check_modulo(type);
    }
    for (int type = 0; type < PTO_DTYPE_CODES; type++) {
        if (pto_type_valid(type) && pto_type_bits(type) <= 16 &&
            pto_format(type).family != PTO_FORMAT_SCALE) {
            check_rounding(type);
        }
    }
    return test_status();
}
