/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Matrix products, post-processing and maxima: every path that the host can
 * run gives the bits and flags of the softfloat path, and writes nothing else.
 * The softfloat product is held to the C library's fma in its turn.
 */
#include "qemu/osdep.h"
#include <math.h>
#include "numeric/internal.h"
#include "numeric/matrix/matrix.h"
#include "hostile-fpu.h"
#include "random-elements.h"

#define MAX_FAILURES 20
#define MAX_EXTENT 150
#define MAX_STRIDE (MAX_EXTENT + 4)
#define MAX_ELEMENTS (MAX_STRIDE * MAX_STRIDE)
#define MAX_SUMS (PTO_MATRIX_MAX_ROWS * MAX_STRIDE)

#define RANDOM_OF(array) (array)[random_below(ARRAY_SIZE(array))]

/* Runs the work in hand on one path, into @result.  Returns its flags. */
typedef unsigned Work(const PTOKernels *kernels, uint32_t *result);

static const PTODataType floats[] = {
    PTO_FP32, PTO_TF32, PTO_HF32, PTO_FP16, PTO_BF16, PTO_HIF8, PTO_E4M3,
    PTO_E5M2, PTO_E3M2, PTO_E2M3, PTO_E2M1X2, PTO_E1M2X2,
};
static const PTODataType signed_integers[] = { PTO_S16, PTO_S8, PTO_S4X2 };
static const PTODataType unsigned_integers[] = { PTO_U16, PTO_U8, PTO_U4X2 };
static const PTODataType mx_floats[] = {
    PTO_FP16, PTO_BF16, PTO_E4M3, PTO_E5M2, PTO_E2M1X2, PTO_E1M2X2,
    PTO_HIF4X2,
};
static const PTODataType sum_types[] = { PTO_FP32, PTO_S32, PTO_U32 };

static PTOProduct product;
static PTOSums sums;
static PTOPostProcess post;
static PTOMaxima maxima;
static size_t result_stride;

static uint32_t expected[MAX_SUMS];
static unsigned failures, trial;

static void fail(const char *what, const char *path, size_t word,
                 uint32_t found, uint32_t wanted)
{
    printf("%s, trial %u, %s: word %zu is %08x, not %08x\n", what, trial, path,
           word, found, wanted);
    if (++failures == MAX_FAILURES) {
        exit(EXIT_FAILURE);
    }
}

static unsigned run_on(const PTOKernels *kernels, Work *work, uint32_t *result)
{
    unsigned flags;

    memset(result, 0xa5, sizeof(expected));
    host_fpu_set_control(trial % 2 ? HOSTILE_CONTROL : 0);
    flags = work(kernels, result);
    host_fpu_set_control(0);
    return flags;
}

static void compare_paths(const char *what, Work *work)
{
    static uint32_t found[MAX_SUMS];
    unsigned wanted = run_on(pto_kernels_get(PTO_PATH_SOFTFLOAT), work,
                             expected);

    for (int path = PTO_PATH_SOFTFLOAT + 1; path < PTO_PATH_COUNT; path++) {
        const PTOKernels *kernels = pto_kernels_get(path);
        const char *name = pto_kernel_path_names[path];
        unsigned flags;

        if (!kernels) {
            continue;
        }
        flags = run_on(kernels, work, found);
        if (flags != wanted) {
            fail(what, name, MAX_SUMS, flags, wanted);
        }
        for (size_t i = 0; i < MAX_SUMS; i++) {
            if (found[i] != expected[i]) {
                fail(what, name, i, found[i], expected[i]);
                break;
            }
        }
    }
}

/* Often at the edge of a vector or a panel. */
static size_t random_extent(void)
{
    static const uint8_t edges[] = { 1, 16, 32, 48, 63, 64, 65, 127, 128, 129 };

    return random_below(2) ? RANDOM_OF(edges) : 1 + random_below(MAX_EXTENT);
}

/* Awkward elements are few in most matrices, or every sum would be a NaN. */
static size_t fill(void *data, PTODataType type, size_t rows, size_t columns)
{
    static const int rarities[] = { 1, 50, 2000, INT_MAX };
    size_t stride = columns + random_below(2) * random_below(5);
    ElementStyle style = STYLE_SMALL + random_below(2);
    int rarity = RANDOM_OF(rarities);

    for (size_t i = 0; i < rows * stride; i++) {
        pto_store_element(data, pto_type_bits(type), i,
                          random_element(type, random_below(rarity)
                                               ? style : STYLE_AWKWARD));
    }
    return stride;
}

static PTOFactor random_factor(void *data, PTODataType type, size_t rows,
                               size_t columns)
{
    bool transposed = !random_below(4);

    return (PTOFactor) {
        .data = data,
        .stride = transposed ? fill(data, type, columns, rows)
                             : fill(data, type, rows, columns),
        .type = type,
        .transposed = transposed,
    };
}

/* Around 1, or where scaled elements underflow or overflow FP32. */
static void add_scales(PTOFactor *factor, uint8_t *scales, size_t height,
                       size_t width)
{
    static const uint8_t lowest[] = { 0, 120, 120, 120, 224, 240 };
    unsigned first = RANDOM_OF(lowest);
    bool transposed = random_below(2);
    size_t rows = transposed ? width : height;
    size_t columns = transposed ? height : width;

    if (pto_type_bits(factor->type) <= 8) {
        size_t bytes = pto_type_bits(pto_scale_type(factor->type)) / 8;

        factor->scales = scales;
        factor->scales_transposed = transposed;
        factor->scale_stride = columns + random_below(3);
        for (size_t i = 0; i < rows * factor->scale_stride * bytes; i++) {
            scales[i] = random_below(200) ? first + random_below(16) : 0xff;
        }
    }
}

static void make_product(PTODataType left, PTODataType right, bool mx)
{
    static uint32_t a[MAX_ELEMENTS], b[MAX_ELEMENTS], c[MAX_SUMS];
    static uint8_t a_scales[4 * MAX_SUMS], b_scales[4 * MAX_SUMS];
    size_t m = 1 + trial % PTO_MATRIX_MAX_ROWS, n = random_extent();
    size_t k = random_below(2) ? random_extent() : 1 + random_below(3);
    size_t blocks;

    /* The softfloat path sets the pace. */
    while (m * n * k > 30000) {
        *(random_below(2) ? &n : &k) /= 2;
    }
    blocks = DIV_ROUND_UP(k, PTO_MX_BLOCK);
    product = (PTOProduct) { .m = m, .n = n, .k = k };
    product.left = random_factor(a, left, m, k);
    product.right = random_factor(b, right, k, n);
    product.sum_stride = n + random_below(3);
    if (random_below(2)) {
        product.start = c;
        product.start_stride = fill(c, pto_sum_type(left), m, n);
    }
    if (mx) {
        add_scales(&product.left, a_scales, m, blocks);
        add_scales(&product.right, b_scales, blocks, n);
    }
}

static unsigned multiply(const PTOKernels *kernels, uint32_t *result)
{
    product.sums = result;
    pto_matrix_multiply(kernels, &product);
    return 0;
}

typedef union Word {
    uint32_t bits;
    float value;
} Word;

static Word factor_word(const PTOFactor *f, size_t row, size_t column)
{
    size_t index = f->transposed ? column * f->stride + row
                                 : row * f->stride + column;
    unsigned ignored = 0;

    return (Word) {
        pto_convert(pto_sum_type(f->type), f->type,
                    pto_load_element(f->data, pto_type_bits(f->type), index),
                    PTO_ROUND_RNE, false, &ignored)
    };
}

/* One sum of an unscaled product, by the host's own arithmetic. */
static void check_sum(size_t m, size_t n)
{
    bool is_float = pto_sum_type(product.left.type) == PTO_FP32;
    size_t index = m * product.sum_stride + n;
    Word sum = { product.start ? product.start[m * product.start_stride + n]
                               : 0 };

    for (size_t k = 0; k < product.k; k++) {
        Word a = factor_word(&product.left, m, k);
        Word b = factor_word(&product.right, k, n);

        if (is_float) {
            sum.value = fmaf(a.value, b.value, sum.value);
        } else {
            sum.bits += a.bits * b.bits;
        }
    }
    if (is_float && isnan(sum.value)) {
        sum.bits = pto_canonical_nan(PTO_FP32);
    }
    if (expected[index] != sum.bits) {
        fail("product", "softfloat", index, expected[index], sum.bits);
    }
}

static void test_products(const PTODataType *types, size_t count, bool mx,
                          unsigned trials)
{
    for (unsigned i = 0; i < count * count * trials; i++, trial++) {
        make_product(types[i % count], types[i / count % count], mx);
        compare_paths("product", multiply);
        for (int probe = 0; probe < 16 && !mx; probe++) {
            check_sum(random_below(product.m), random_below(product.n));
        }
    }
}

/* Bytes go four to a lane, but on most hosts only if they are small enough. */
static void test_ranges_of_bytes(void)
{
    static const struct {
        PTODataType type;
        int least, greatest;
    } ranges[] = {
        { PTO_S8, -128, 127 }, { PTO_S8, -64, 64 }, { PTO_S8, -65, 63 },
        { PTO_S8, 0, 127 }, { PTO_S8, -128, -1 }, { PTO_U8, 0, 64 },
        { PTO_U8, 0, 127 }, { PTO_U8, 0, 128 }, { PTO_U8, 255, 255 },
    };
    static uint8_t data[2][MAX_ELEMENTS];
    const size_t count = ARRAY_SIZE(ranges);

    for (size_t i = 0; i < 2 * count * count; i++, trial++) {
        const size_t chosen[] = { i / 2 % count, i / 2 / count };
        /* In whole vectors the left is read where it is. */
        const size_t n = 128, k = i % 2 ? 64 * (1 + random_below(2))
                                        : 16 * (1 + random_below(9));

        if (ranges[chosen[0]].type != ranges[chosen[1]].type) {
            continue;
        }
        for (size_t at = 0; at < 2 * n * k; at++) {
            typeof(&ranges[0]) range = &ranges[chosen[at % 2]];

            data[at % 2][at / 2] = random_below(2) ? range->least
                                                   : range->greatest;
        }
        product = (PTOProduct) {
            .m = 1 + trial % 13, .n = n, .k = k, .sum_stride = n,
            .left = { data[0], k, ranges[chosen[0]].type },
            .right = { data[1], n, ranges[chosen[1]].type },
        };
        compare_paths("product of bytes", multiply);
    }
}

/* The softfloat path has other code for these.  Their rows overlap. */
static void test_long_products(void)
{
    static const PTODataType types[] = { PTO_E2M1X2, PTO_E4M3, PTO_FP32 };
    static uint32_t a[MAX_ELEMENTS], b[MAX_ELEMENTS];
    const size_t m = PTO_MATRIX_MAX_ROWS, n = 80, k = 1024;

    for (size_t i = 0; i < 2 * ARRAY_SIZE(types); i++, trial++) {
        product = (PTOProduct) {
            .m = m, .n = n, .k = k, .sum_stride = n,
            .left = { a, 2, types[i / 2] },
            .right = { b, 2, types[i % 2] },
        };
        fill(a, product.left.type, 1, 2 * m + k);
        fill(b, product.right.type, 1, 2 * k + n);
        compare_paths("long product", multiply);
    }
}

/* Few sums, so that one flag does not hide the lack of another. */
static void make_sums(PTODataType type)
{
    static uint32_t data[MAX_SUMS];
    bool few = random_below(8);

    sums = (PTOSums) {
        .data = data,
        .rows = few ? 1 : 1 + random_below(PTO_MATRIX_MAX_ROWS),
        .columns = few ? 16 : random_extent(),
        .type = type,
    };
    sums.stride = fill(data, type, sums.rows, sums.columns);
    if (few) {
        data[random_below(sums.columns)] = random_element(type, STYLE_AWKWARD);
    }
    result_stride = sums.columns + random_below(3);
}

/* Positive and normal; in a calm trial, one that keeps most results exact. */
static uint64_t random_fp19(bool calm)
{
    unsigned exponent = calm ? 126 + random_below(4) :
                        random_below(8) ? 100 + random_below(40)
                                        : 1 + random_below(254);

    return exponent << 10 | (calm ? 0 : random_below(1 << 10));
}

static void make_post_process(unsigned code)
{
    static uint64_t quant[MAX_EXTENT], slopes[MAX_EXTENT];
    const PTOQuantMode *mode = pto_quant_mode(code);
    bool calm = random_below(2);

    make_sums(code ? mode->from : RANDOM_OF(sum_types));
    for (size_t n = 0; n < sums.columns; n++) {
        quant[n] = mode->shifts ? (uint64_t)random_below(16) << 32 :
                   random_fp19(calm) << 13 |
                   (uint64_t)random_below(calm ? MIN(mode->offset_bits + 1, 3)
                                               : 1 << mode->offset_bits) << 37;
        slopes[n] = random_below(8) ? random_fp19(calm) : 0;
    }
    post = (PTOPostProcess) { .mode = code, .quant = quant, .slopes = slopes };
    post.relu = random_below(4);
    post.rmode = random_below(2) ? 0 : random_below(8);
    post.saturate = random_below(2);
}

static unsigned post_process(const PTOKernels *kernels, uint32_t *result)
{
    return pto_post_process(kernels, &post, &sums, result, result_stride);
}

static void test_post_processing(void)
{
    for (unsigned code = 0; code < 64; code++) {
        for (int i = 0; i < 400 && pto_quant_mode(code); i++, trial++) {
            make_post_process(code);
            compare_paths(pto_quant_mode(code)->name, post_process);
        }
    }
}

static unsigned find_maxima(const PTOKernels *kernels, uint32_t *result)
{
    maxima.dst = result;
    return pto_matrix_maxima(kernels, &maxima, &sums);
}

static void test_maxima(void)
{
    static uint32_t seeds[MAX_SUMS];

    for (int i = 0; i < 600; i++, trial++) {
        make_sums(RANDOM_OF(sum_types));
        maxima = (PTOMaxima) { .dst_stride = result_stride };
        maxima.group = 8 << random_below(6);
        maxima.absolute = random_below(2);
        if (maxima.group >= sums.columns) {
            maxima.seed = seeds;
            maxima.seed_stride = fill(seeds, sums.type, sums.rows, 1);
        }
        compare_paths("maxima", find_maxima);
    }
}

int main(void)
{
    random_seed(1);
    test_products(floats, ARRAY_SIZE(floats), false, 2);
    test_products(floats, 1, false, 128);
    test_products(signed_integers, ARRAY_SIZE(signed_integers), false, 8);
    test_products(unsigned_integers, ARRAY_SIZE(unsigned_integers), false, 8);
    test_products(mx_floats, ARRAY_SIZE(mx_floats), true, 5);
    test_ranges_of_bytes();
    test_long_products();
    test_post_processing();
    test_maxima();
    printf("%u trials, %u failures\n", trial, failures);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
