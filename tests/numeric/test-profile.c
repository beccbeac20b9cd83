/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The boundary cases of the numeric profile, and those that docs/numerics.md
 * adds, on every path that the host can run.
 */
#include "qemu/osdep.h"
#include <math.h>
#include "numeric/kernels.h"
#include "expect.h"

/* Enough copies of a case to reach the widest vector code. */
#define LANES 64

enum {
    NV = PTO_FLAG_NV, DZ = PTO_FLAG_DZ, NX = PTO_FLAG_NX,
    OF = PTO_FLAG_OF | NX, UF = PTO_FLAG_UF | NX,
};

/* An encoding, and the number that it stands for. */
static const struct {
    PTODataType type;
    uint32_t bits;
    double value;
} encodings[] = {
    { PTO_FP32, 0x00000001, 0x1p-149 }, { PTO_FP32, 0x00800000, 0x1p-126 },
    { PTO_FP32, 0x007fffff, 0x1p-126 - 0x1p-149 },
    { PTO_FP32, 0x7fc00000, NAN }, { PTO_TF32, 0x7fc00000, NAN },
    { PTO_HF32, 0x7fc00000, NAN }, { PTO_FP16, 0x7e00, NAN },
    { PTO_BF16, 0x7fc0, NAN },
    { PTO_HIF8, 0x00, 0 }, { PTO_HIF8, 0x01, 0x1p-22 },
    { PTO_HIF8, 0x07, 0x1p-16 }, { PTO_HIF8, 0x08, 1 }, { PTO_HIF8, 0x0c, 1.5 },
    { PTO_HIF8, 0x6e, 32768 }, { PTO_HIF8, 0x6f, INFINITY },
    { PTO_HIF8, 0x80, NAN }, { PTO_HIF8, 0xef, -INFINITY },
    { PTO_E4M3, 0x01, 0x1p-9 }, { PTO_E4M3, 0x3c, 1.5 },
    { PTO_E4M3, 0x7e, 448 }, { PTO_E4M3, 0x7f, NAN },
    { PTO_E5M2, 0x01, 0x1p-16 }, { PTO_E5M2, 0x7b, 57344 },
    { PTO_E5M2, 0x7c, INFINITY }, { PTO_E5M2, 0x7e, NAN },
    { PTO_E3M2, 0x01, 0.0625 }, { PTO_E3M2, 0x1f, 28 },
    { PTO_E2M3, 0x01, 0.125 }, { PTO_E2M3, 0x1f, 7.5 },
    { PTO_E8M0, 0x00, 0x1p-127 }, { PTO_E8M0, 0x7f, 1 }, { PTO_E8M0, 0x80, 2 },
    { PTO_E8M0, 0xfe, 0x1p127 }, { PTO_E8M0, 0xff, NAN },
    { PTO_E6M2, 0x00, 0x1p-48 }, { PTO_E6M2, 0xc1, 1.25 },
    { PTO_E6M2, 0xfe, 49152 }, { PTO_E6M2, 0xff, NAN },
    { PTO_RCPE6M2, 0xc4, 0.5 }, { PTO_RCPE6M2, 0xff, NAN },
    { PTO_E2M1X2, 0x1, 0.5 }, { PTO_E2M1X2, 0x9, -0.5 }, { PTO_E2M1X2, 0x7, 6 },
    { PTO_E1M2X2, 0x1, 0.25 }, { PTO_E1M2X2, 0x9, -0.25 },
    { PTO_HIF4X2, 0x1, 0.25 }, { PTO_HIF4X2, 0xf, -1.75 },
};

/* A rounding mode, and whether to saturate. */
#define WRAP(mode) { PTO_ROUND_##mode, false }
#define SAT(mode) { PTO_ROUND_##mode, true }

/* From FP32. */
static const struct {
    float value;
    PTODataType to;
    struct {
        PTORounding rounding;
        bool saturate;
    } how;
    int64_t bits;
    unsigned flags;
} conversions[] = {
    { 2.5, PTO_S32, WRAP(RNE), 2, NX }, { 3.5, PTO_S32, WRAP(RNE), 4, NX },
    { -1.9, PTO_S32, WRAP(RTZ), -1, NX }, { -1.1, PTO_S32, WRAP(RDN), -2, NX },
    { 1.1, PTO_S32, WRAP(RUP), 2, NX },
    { 2.1, PTO_S32, WRAP(RNA), 2, NX }, { -2.1, PTO_S32, WRAP(RNA), -2, NX },
    { 2.5, PTO_S32, WRAP(RNA), 3, NX }, { -2.5, PTO_S32, WRAP(RNA), -3, NX },
    { 2, PTO_S32, WRAP(RTO), 2, 0 }, { 2.25, PTO_S32, WRAP(RTO), 3, NX },
    { -2.25, PTO_S32, WRAP(RTO), -3, NX },
    { 2.5, PTO_S32, WRAP(RHB), 3, NX }, { -2.5, PTO_S32, WRAP(RHB), -2, NX },

    { NAN, PTO_S64, WRAP(RNE), INT64_MIN, NV },
    { INFINITY, PTO_S32, WRAP(RNE), INT32_MIN, NV },
    { NAN, PTO_S4X2, WRAP(RNE), 0x8, NV }, { NAN, PTO_U64, WRAP(RNE), -1, NV },
    { -INFINITY, PTO_U8, WRAP(RNE), 0xff, NV },
    { NAN, PTO_U4X2, WRAP(RNE), 0xf, NV },

    { 127.5, PTO_S8, SAT(RNA), 127, NV },
    { -128.5, PTO_S8, SAT(RNA), -128, NV },
    { 130, PTO_S8, SAT(RNE), 127, NV }, { -129, PTO_S8, SAT(RNE), -128, NV },
    { -1, PTO_U8, SAT(RNE), 0, NV }, { NAN, PTO_S32, SAT(RNE), 0, NV },
    { INFINITY, PTO_FP16, SAT(RNE), 0x7bff, OF },
    { 500, PTO_E4M3, WRAP(RNE), 0x7f, OF },
    { 500, PTO_E4M3, SAT(RNE), 0x7e, OF },
    { NAN, PTO_E4M3, SAT(RNE), 0x7f, 0 },

    /* Tininess is detected after rounding. */
    { 0x1p-14 - 0x1p-26, PTO_FP16, WRAP(RNE), 0x0400, NX },
    { 0x1p-14 - 0x1p-25, PTO_FP16, WRAP(RNE), 0x0400, UF },

    { 1, PTO_E8M0, WRAP(RNE), 0x7f, 0 }, { 1.5, PTO_E8M0, WRAP(RNE), 0x80, NX },
    { 1.5, PTO_E8M0, WRAP(RDN), 0x7f, NX },
    { 0x1p-127, PTO_E8M0, WRAP(RNE), 0x00, 0 },
    { 0x1p-128, PTO_E8M0, WRAP(RNE), 0xff, UF },
    { 0x1p-128, PTO_E8M0, SAT(RNE), 0x00, UF },
    { 0x1p127, PTO_E8M0, WRAP(RNE), 0xfe, 0 },
    { 0x1.fffffep127, PTO_E8M0, WRAP(RNE), 0xff, OF },
    { 0, PTO_E8M0, WRAP(RNE), 0xff, NV },
    { INFINITY, PTO_E8M0, SAT(RNE), 0xfe, OF },
    { 1.125, PTO_E6M2, WRAP(RNE), 0xc0, NX },
    { 1.125, PTO_E6M2, WRAP(RNA), 0xc1, NX },
    { 1.9, PTO_E6M2, WRAP(RNE), 0xc4, NX }, { 0, PTO_E6M2, WRAP(RNE), 0, UF },
    { 49153, PTO_E6M2, WRAP(RNE), 0xff, OF },
    { INFINITY, PTO_E6M2, SAT(RNE), 0xfe, OF },
    { -1, PTO_E6M2, SAT(RNE), 0xff, NV },
};

enum { ONE = 0x3f800000, TWO = 0x40000000, QNAN = 0x7fc00000 };
#define MINUS(bits) (0x80000000u | (bits))

static const struct {
    PTOKernelOp op;
    PTODataType type;
    uint32_t a, b;
    unsigned result_bits;
    uint32_t result;
    unsigned flags;
} operations[] = {
    { PTO_K_EQ, PTO_FP32, 0, MINUS(0), 1, true, 0 },
    { PTO_K_LT, PTO_FP32, MINUS(0), 0, 1, false, 0 },
    { PTO_K_NE, PTO_FP32, QNAN, ONE, 1, true, 0 },
    { PTO_K_GE, PTO_FP32, QNAN, ONE, 1, false, 0 },
    { PTO_K_MUL, PTO_FP32, MINUS(0), TWO, 32, MINUS(0), 0 },
    { PTO_K_ADD, PTO_FP32, ONE, MINUS(ONE), 32, 0, 0 },
    { PTO_K_MIN, PTO_FP32, 0, MINUS(0), 32, MINUS(0), 0 },
    { PTO_K_MAX, PTO_FP32, 0, MINUS(0), 32, 0, 0 },
    { PTO_K_NEG, PTO_FP32, QNAN + 5, 0, 32, MINUS(QNAN + 5), 0 },
    { PTO_K_REM, PTO_FP32, MINUS(ONE), TWO, 32, ONE, 0 },
    { PTO_K_REM, PTO_FP32, ONE, 0, 32, QNAN, NV },
    { PTO_K_FMOD, PTO_FP32, MINUS(ONE), TWO, 32, MINUS(ONE), 0 },
    { PTO_K_FMOD, PTO_FP32, MINUS(TWO), ONE, 32, MINUS(0), 0 },
    { PTO_K_FMOD, PTO_S8, 0xff, 2, 8, 1, 0 },
    { PTO_K_ADD, PTO_FP32, MINUS(0), MINUS(0), 32, MINUS(0), 0 },
    { PTO_K_SUB, PTO_FP32, MINUS(0), 0, 32, MINUS(0), 0 },
    { PTO_K_DIV, PTO_E4M3, 0x38, 0, 8, 0x7f, DZ },
    { PTO_K_SUB_FP32, PTO_FP16, 0x2000, 0x0001, 32, 0x3bffff80, 0 },
    { PTO_K_EXPDIF_FP32, PTO_FP16, 0x2000, 0x0001, 32, 0x3f810100, NX },
    { PTO_K_SUB_FP32, PTO_BF16, 0x3f80, 0x3b00, 32, 0x3f7f8000, 0 },
    { PTO_K_EXPDIF_FP32, PTO_BF16, 0x3f80, 0x3b00, 32, 0x402da16e, NX },
};

/* Of a column of FP32. */
static const struct {
    PTOKernelOp op;
    unsigned count;
    float terms[4];
    uint32_t result;
} reductions[] = {
    { PTO_K_COL_ARGMAX, 4, { 5, 7, 7, 3 }, 1 },
    { PTO_K_COL_ARGMIN, 2, { NAN, NAN }, 0 },
    { PTO_K_COL_MIN, 3, { NAN, 4, -2 }, MINUS(TWO) },
    { PTO_K_COL_SUM, 3, { 1, -NAN, 2 }, QNAN },
    { PTO_K_COL_MAX, 2, { -0.f, 0 }, 0 },
    { PTO_K_COL_SUM, 4, { 0x1p24, 1, 1, -0x1p24 }, 0 },
};

static const char *path_name;

static uint32_t float_bits(float value)
{
    return ldl_he_p(&value);
}

static void *repeat(uint64_t *lanes, PTODataType type, uint64_t element)
{
    for (int i = 0; i < LANES; i++) {
        pto_store_element(lanes, pto_type_bits(type), i, element);
    }
    return lanes;
}

/* Returns the flags. */
static unsigned expect_lanes(const char *table, size_t index,
                             const PTOKernel *kernel, PTOKernelArgs args,
                             unsigned bits, uint64_t expected)
{
    uint64_t results[LANES] = {};
    unsigned flags;

    args.dst = results;
    args.rows = MAX(args.rows, 1);
    args.columns = LANES;
    args.want_flags = true;
    flags = pto_kernel_run(kernel, &args);
    for (int i = 0; i < LANES; i++) {
        uint64_t got = pto_load_element(results, bits, i);

        EXPECT(got == extract64(expected, 0, bits),
               "%s: %s[%zu] gives 0x%" PRIx64, path_name, table, index, got);
    }
    return flags;
}

static void check_path(const PTOKernels *kernels)
{
    uint64_t a[LANES] = {}, b[LANES] = {};
    unsigned flags;

    for (size_t i = 0; i < ARRAY_SIZE(encodings); i++) {
        PTODataType type = encodings[i].type;
        uint32_t wide = float_bits(encodings[i].value);
        PTOKernelArgs decode = { .a = repeat(a, type, encodings[i].bits) };
        PTOKernelArgs encode = { .a = repeat(b, PTO_FP32, wide) };

        expect_lanes("encodings", i,
                     pto_convert_kernel(kernels, PTO_FP32, type), decode, 32,
                     wide);
        expect_lanes("encodings", i,
                     pto_convert_kernel(kernels, type, PTO_FP32), encode,
                     pto_type_bits(type), encodings[i].bits);
    }
    for (size_t i = 0; i < ARRAY_SIZE(conversions); i++) {
        PTODataType to = conversions[i].to;
        PTOKernelArgs args = {
            .a = repeat(a, PTO_FP32, float_bits(conversions[i].value)),
            .rounding = conversions[i].how.rounding,
            .saturate = conversions[i].how.saturate,
        };

        flags = expect_lanes("conversions", i,
                             pto_convert_kernel(kernels, to, PTO_FP32), args,
                             pto_type_bits(to), conversions[i].bits);
        EXPECT(flags == conversions[i].flags,
               "%s: conversions[%zu] raises 0x%x", path_name, i, flags);
    }
    for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
        PTODataType type = operations[i].type;
        PTOKernelArgs args = {
            .a = repeat(a, type, operations[i].a),
            .b = repeat(b, type, operations[i].b),
        };

        flags = expect_lanes("operations", i,
                             pto_kernel(kernels, operations[i].op, type), args,
                             operations[i].result_bits, operations[i].result);
        EXPECT(flags == operations[i].flags,
               "%s: operations[%zu] raises 0x%x", path_name, i, flags);
    }
    for (size_t i = 0; i < ARRAY_SIZE(reductions); i++) {
        float terms[ARRAY_SIZE(reductions[i].terms) * LANES];
        PTOKernelArgs args = {
            .a = terms, .a_stride = LANES, .rows = reductions[i].count,
        };

        for (size_t j = 0; j < ARRAY_SIZE(terms); j++) {
            terms[j] = reductions[i].terms[j / LANES];
        }
        expect_lanes("reductions", i,
                     pto_kernel(kernels, reductions[i].op, PTO_FP32), args, 32,
                     reductions[i].result);
    }
}

int main(void)
{
    for (int path = PTO_PATH_SOFTFLOAT; path < PTO_PATH_COUNT; path++) {
        const PTOKernels *kernels = pto_kernels_get(path);

        path_name = pto_kernel_path_names[path];
        if (kernels) {
            check_path(kernels);
        }
    }
    return test_status();
}
