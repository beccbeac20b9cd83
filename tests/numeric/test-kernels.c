/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every kernel of every path that the host can run gives the bits and the
 * flags of the softfloat path.  An argument gives another seed.
 */
#include "qemu/osdep.h"
#include "numeric/internal.h"
#include "expect.h"
#include "hostile-fpu.h"
#include "random-elements.h"

#define TRIALS 48

typedef struct Subject {
    PTOKernelOp op;
    PTODataType type, to;
} Subject;

static const PTOKernels *reference, *paths[PTO_PATH_COUNT];
static unsigned path_count;

static const PTOKernel *look_up(const PTOKernels *kernels, Subject s)
{
    return s.op == PTO_K_CONVERT ? pto_convert_kernel(kernels, s.to, s.type)
                                 : pto_kernel(kernels, s.op, s.type);
}

/* Whether the widest path does more than call the reference. */
static bool has_vector_code(Subject s)
{
    const PTOKernel *k = look_up(pto_kernels_get(PTO_PATH_AUTO), s);

    return k->bodies[0] || k->driver != pto_drive_map;
}

static unsigned result_bits(Subject s)
{
    bool is_index = s.op == PTO_K_ROW_ARGMIN || s.op == PTO_K_ROW_ARGMAX ||
                    s.op >= PTO_K_COL_ARGMIN;

    return is_index ? 32 : pto_operand_bits(s.op, s.type, s.to).dst;
}

static size_t bytes_for(size_t elements, unsigned bits)
{
    return MAX(DIV_ROUND_UP(elements * bits, 8), 1);
}

static const char *describe(Subject s, const PTOKernels *path,
                            const PTOKernelArgs *args)
{
    static char text[200];

    snprintf(text, sizeof(text), "%s: operation %d, %s to %s, %u x %u, "
             "rounding %d, saturate %d",
             pto_kernel_path_names[pto_kernels_path(path)], s.op,
             pto_type_name(s.type), pto_type_name(s.to), args->rows,
             args->columns, args->rounding, args->saturate);
    return text;
}

static size_t first_difference(const void *a, const void *b, unsigned bits)
{
    size_t i = 0;

    while (pto_load_element(a, bits, i) == pto_load_element(b, bits, i)) {
        i++;
    }
    return i;
}

/* What other code on the same thread may have left behind. */
static void raise_host_flags(void)
{
    static const float factors[] = { 1, 0.1f, 0x1p-149f, 0x1p127f };

    /* Without volatile the product would be left out. */
    volatile float x = factors[random_below(ARRAY_SIZE(factors))];

    x = x * x;
}

/* As the first turn of a loop does, or as a later one. */
static unsigned run_somehow(const PTOKernel *kernel, PTOKernelOp op,
                            PTOKernelArgs *args, bool may_prepare)
{
    PTOKernelFn *prepared;

    if (!may_prepare || random_below(2)) {
        return pto_kernel_run(kernel, args);
    }
    args->b = op >= PTO_K_ROW_SUM ? NULL : args->b;
    prepared = pto_kernel_prepare(kernel, args, random_below(2));
    args->b = args->b ?: args->a;
    return prepared(kernel, args);
}

/* Runs on all paths, at random in place and under a hostile FPU. */
static void check(Subject s, const PTOKernelArgs *args, size_t dst_elements)
{
    unsigned bits = result_bits(s);
    size_t size = bytes_for(dst_elements, bits);
    bool in_place = s.op < PTO_K_TRANSPOSE && random_below(4) == 0 &&
                    pto_operand_bits(s.op, s.type, s.to).a == bits &&
                    args->a_stride == args->dst_stride;
    uint8_t *expected = malloc(size), *got = malloc(size);
    unsigned expected_flags = 0;

    for (int i = -1; i < (int)path_count; i++) {
        const PTOKernels *path = i < 0 ? reference : paths[i];
        uint64_t control = random_below(2) ? HOSTILE_CONTROL : 0, left_control;
        PTOKernelArgs run = *args;
        size_t at;
        unsigned flags;

        run.dst = i < 0 ? expected : got;
        run.want_flags = i < 0 || random_below(4);
        run.known_flags = i < 0 || random_below(2) ? 0 : random_word();
        memset(run.dst, 0xa5, size);
        if (in_place) {
            run.a = memcpy(run.dst, args->a, size);
        }

        host_fpu_set_control(control);
        if (!control) {
            raise_host_flags();
        }
        flags = run_somehow(look_up(path, s), s.op, &run, i >= 0);
        left_control = host_fpu_control();
        host_fpu_set_control(0);
        EXPECT(left_control == control, "%s: the FPU's mode is not restored",
               describe(s, path, args));

        if (i < 0) {
            expected_flags = flags;
            continue;
        }
        at = memcmp(got, expected, size) ? first_difference(got, expected, bits)
                                         : SIZE_MAX;
        EXPECT(at == SIZE_MAX,
               "%s: element %zu is 0x%" PRIx64 ", not 0x%" PRIx64,
               describe(s, path, args), at, pto_load_element(got, bits, at),
               pto_load_element(expected, bits, at));
        EXPECT(!run.want_flags ||
               !((flags ^ expected_flags) & ~run.known_flags),
               "%s: the flags are 0x%x, not 0x%x", describe(s, path, args),
               flags, expected_flags);
    }
    free(expected);
    free(got);
}

/*
 * Flags are ORed, so in most operands one element is awkward, and the others
 * raise nothing or only NX.
 */
static void *make_operand(PTODataType type, unsigned bits, size_t elements,
                          ElementStyle style, size_t awkward)
{
    void *operand = calloc(bytes_for(elements, bits), 1);

    for (size_t i = 0; bits && i < elements; i++) {
        pto_store_element(operand, bits, i,
                          bits == 1 ? random_word() :
                          random_element(type, i == awkward ? STYLE_AWKWARD
                                                            : style));
    }
    return operand;
}

static size_t random_extent(void)
{
    static const uint16_t limits[] = { 1, 1, 4, 20, 70, 300 };
    size_t extent = 1 + random_below(limits[random_below(ARRAY_SIZE(limits))]);

    return random_below(2) ? pow2ceil(extent) : extent;
}

static size_t span(size_t rows, size_t columns, size_t stride)
{
    return (rows - 1) * stride + columns;
}

static void check_rectangle(Subject s, size_t rows, size_t columns)
{
    PTOOperandBits bits = pto_operand_bits(s.op, s.type, s.to);
    size_t strides[] = { columns, pow2ceil(columns), columns + 3 };
    size_t stride = strides[random_below(ARRAY_SIZE(strides))];
    size_t elements = span(rows, columns, stride), dst_elements = elements;
    size_t awkward = random_below(rows) * stride + random_below(columns);
    ElementStyle style = random_below(STYLE_COUNT);
    PTOKernelArgs args = {
        .dst_stride = stride, .a_stride = stride, .c_stride = stride,
        .rows = rows, .columns = columns,
        .b_is_scalar = random_below(4) == 0,
        .saturate = random_below(3) == 0,
        .rounding = random_below(3) ? random_below(PTO_ROUND_COUNT) : 0,
        .scale = random_element(PTO_FP32, random_below(STYLE_COUNT)) &
                 INT32_MAX,
        .zero_point = random_below(128) - (s.type == PTO_S8 ? 64 : 0),
    };
    void *a, *b, *c;

    args.scale = MIN(MAX(args.scale, 1), pto_type_max(PTO_FP32));
    args.b_stride = random_below(4) == 0 ? 0 : args.b_is_scalar ? 1 : stride;
    if (s.op == PTO_K_TRANSPOSE) {
        args.dst_stride = rows + random_below(3);
        dst_elements = span(columns, rows, args.dst_stride);
    } else if (pto_kernel_reduces_rows(s.op)) {
        args.dst_stride = 1 + random_below(2);
        dst_elements = span(rows, 1, args.dst_stride);
    }

    args.a = a = make_operand(s.op == PTO_K_QUANTIZE ? PTO_FP32 : s.type,
                              bits.a, elements, style, awkward);
    args.b = b = make_operand(s.type, bits.b,
                              span(rows, args.b_is_scalar ? 1 : columns,
                                   args.b_stride), style, awkward);
    args.c = c = make_operand(s.type, bits.c, elements, style, awkward);
    check(s, &args, dst_elements);
    free(a);
    free(b);
    free(c);
}

static void check_random_shapes(Subject s)
{
    for (int i = has_vector_code(s) ? TRIALS : 2; i; i--) {
        size_t columns = random_extent();
        size_t rows = random_extent();

        check_rectangle(s, MIN(rows, MAX(600 / MAX(columns, 1), 3)), columns);
    }

    /* So large that a prepared kernel takes it in halves. */
    if (has_vector_code(s) &&
        (s.op == PTO_K_ADD || s.op == PTO_K_FMA || s.op == PTO_K_SELECT)) {
        for (int i = 0; i < 4; i++) {
            check_rectangle(s, 1, 16384 * 8 / pto_type_bits(s.type));
        }
    }

    /* Past the size of the buffers that some drivers work in. */
    if (has_vector_code(s) && s.op >= PTO_K_CONVERT) {
        check_rectangle(s, 2, 2100);
        check_rectangle(s, s.op == PTO_K_CONVERT ? 70 : 270, 37);
    }
}

/* All values of a, or all pairs of a and b, a few at a time for the flags. */
static void check_all_values(Subject s, PTORounding rounding, bool saturate)
{
    enum { RUN = 128 };
    PTOOperandBits bits = pto_operand_bits(s.op, s.type, s.to);
    uint16_t a[RUN] = {}, b[RUN] = {};
    PTOKernelArgs args = {
        .a = a, .b = b, .rows = 1, .columns = RUN,
        .rounding = rounding, .saturate = saturate,
    };

    assert(bits.a <= 16);
    for (unsigned first = 0; first < 1u << (bits.a + bits.b); first += RUN) {
        for (unsigned i = 0; i < RUN; i++) {
            pto_store_element(a, bits.a, i, first + i);
            pto_store_element(b, bits.a, i, (first + i) >> bits.a);
        }
        check(s, &args, RUN);
    }
}

/* TF32 and HF32 are few enough to try them all as well. */
static void check_all_padded_values(Subject s)
{
    enum { RUN = 128 };
    uint32_t a[RUN], unit = pto_reserved_bits(s.type) + 1;
    PTOKernelArgs args = { .a = a, .rows = 1, .columns = RUN };

    for (uint64_t first = 0; first <= UINT32_MAX; first += RUN * unit) {
        for (unsigned i = 0; i < RUN; i++) {
            a[i] = first + i * unit;
        }
        check(s, &args, RUN);
    }
}

/*
 * Hosts with FMA first try an exponential in FP32, whose margin rests on this.
 * SSE2 has only the estimate in FP64. Lesser arguments give 1, with room.
 */
static void check_all_exponentials(void)
{
    enum { RUN = 4096, LEAST = 0x32000000, LIMIT = 0x42b00000 };
    const PTOKernels *sse2 = pto_kernels_get(PTO_PATH_SSE2);
    static uint32_t a[RUN], results[2][RUN];

    for (uint32_t first = LEAST; sse2 && first < LIMIT; first += RUN / 2) {
        for (unsigned i = 0; i < RUN; i++) {
            a[i] = (first + i / 2) | i << 31;
        }
        for (unsigned n = 0; n < path_count; n++) {
            pto_kernel_run(pto_kernel(paths[n], PTO_K_EXP, PTO_FP32),
                           &(PTOKernelArgs) { .dst = results[paths[n] != sse2],
                                              .a = a, .rows = 1,
                                              .columns = RUN });
            EXPECT(paths[n] == sse2 ||
                   !memcmp(results[0], results[1], sizeof(results[0])),
                   "the exponential of 0x%x is wrong",
                   a[first_difference(results[0], results[1], 32)]);
        }
    }
}

/* Several vectors share one test for what is special, so each edge is alone. */
static void check_edges_of_fp32(Subject s, PTORounding rounding)
{
    enum { RUN = 128, ONE = 0x3f800000 };
    static const uint16_t highs[] = {
        0, 1, 0x7f, 0x80,                       /* tiny */
        0x3eff, 0x3f00, 0x3f7f, 0x3f80, 0x3f81, /* a half, and one */
        0x42fe, 0x42ff, 0x4300, 0x4301, 0x437f, 0x4380, /* a byte's ends */
        0x4700, 0x4780, 0x4f00,                 /* wider integers' ends */
        0x7f7e, 0x7f7f, 0x7f80, 0x7fc0, 0x7fff,
    };
    static const uint16_t lows[] = { 0, 1, 0x7fff, 0x8000, 0x8001, 0xffff };
    uint32_t a[RUN];
    PTOKernelArgs args = {
        .a = a, .rows = 1, .columns = RUN, .rounding = rounding,
    };

    for (unsigned n = 0; n < 2 * ARRAY_SIZE(highs) * ARRAY_SIZE(lows); n++) {
        uint32_t others = random_below(2) ? ONE : 0;

        for (unsigned i = 0; i < RUN; i++) {
            a[i] = others;
        }
        a[random_below(RUN)] = n << 31 | highs[n / 2 / ARRAY_SIZE(lows)] << 16 |
                               lows[n / 2 % ARRAY_SIZE(lows)];
        check(s, &args, RUN);
    }
}

static void check_subject(Subject s)
{
    PTOOperandBits bits = pto_operand_bits(s.op, s.type, s.to);
    bool is_integer = pto_type_kind(s.type) != PTO_KIND_FLOAT;
    bool rounds = pto_type_kind(s.to) == PTO_KIND_FLOAT || !is_integer;

    check_random_shapes(s);

    if ((s.type == PTO_TF32 || s.type == PTO_HF32) && s.op >= PTO_K_RSQRT &&
        s.op <= PTO_K_LOG) {
        check_all_padded_values(s);
    }
    if (s.op == PTO_K_CONVERT && s.type == PTO_FP32) {
        check_edges_of_fp32(s, PTO_ROUND_RNE);
        check_edges_of_fp32(s, PTO_ROUND_RTZ);
    }
    if (!has_vector_code(s) || bits.a + bits.b > 16 || bits.c || !bits.a) {
        return;
    }
    if (s.op < PTO_K_SELECT) {
        check_all_values(s, PTO_ROUND_RNE, false);
    } else if (s.op == PTO_K_CONVERT || s.op == PTO_K_WHOLE) {
        for (int mode = 0; mode < (rounds ? PTO_ROUND_COUNT : 1); mode++) {
            check_all_values(s, mode, mode % 2);
        }
        check_all_values(s, PTO_ROUND_RNE, true);
    }
}

static void check_scans(PTODataType type)
{
    unsigned bits = pto_type_bits(type);

    for (int trial = 0; trial < TRIALS; trial++) {
        size_t rows = 1 + random_below(4), columns = random_extent();
        size_t stride = columns + random_below(3), elements = rows * stride;
        size_t odd_one = random_below(elements);
        uint64_t reserved = pto_reserved_bits(type);
        bool inside = odd_one % stride < columns;
        void *p = calloc(bytes_for(elements, bits), 1);

        for (size_t i = 0; i < elements; i++) {
            uint64_t value = extract64(random_word(), 0, bits) & ~reserved;

            pto_store_element(p, bits, i, i == odd_one ? reserved & -reserved
                                                       : MAX(value, 1));
        }
        EXPECT(pto_type_kind(type) == PTO_KIND_FLOAT
               ? pto_any_invalid_encoding(type, p, stride, rows, columns) ==
                 (inside && reserved)
               : pto_any_zero_integer(type, p, stride, rows, columns) == inside,
               "the scan of %zu x %zu %s is wrong", rows, columns,
               pto_type_name(type));
        free(p);
    }
}

static void check_bounds(const PTOKernels *kernels)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        size_t rows = 1 + random_below(4), columns = random_extent();
        size_t stride = columns + random_below(3);
        int32_t *words = calloc(rows * stride, sizeof(*words));
        PTOBounds wanted = { INT32_MAX, INT32_MIN }, got;

        for (size_t i = 0; i < rows * stride; i++) {
            words[i] = (1U << random_below(32)) + (i % stride >= columns);
            if (i % stride < columns) {
                wanted.least = MIN(wanted.least, words[i]);
                wanted.greatest = MAX(wanted.greatest, words[i]);
                wanted.bits |= words[i];
            }
        }
        got = pto_bounds_of_words(kernels, words, stride, rows, columns);
        EXPECT(!memcmp(&got, &wanted, sizeof(got)),
               "the bounds of %zu x %zu words are wrong", rows, columns);
        free(words);
    }
}

int main(int argc, char **argv)
{
    random_seed(argc > 1 ? atoi(argv[1]) : 1);
    reference = pto_kernels_get(PTO_PATH_SOFTFLOAT);
    for (int path = PTO_PATH_SOFTFLOAT + 1; path < PTO_PATH_COUNT; path++) {
        paths[path_count] = pto_kernels_get(path);
        if (paths[path_count]) {
            printf("path %s\n", pto_kernel_path_names[path]);
            check_bounds(paths[path_count++]);
        }
    }
    check_bounds(reference);

    for (int type = 0; type < PTO_DTYPE_CODES; type++) {
        if (!pto_type_valid(type)) {
            continue;
        }
        check_scans(type);
        for (int op = 0; op < PTO_K_COUNT; op++) {
            if (op != PTO_K_CONVERT) {
                check_subject((Subject) { op, type, type });
            }
        }
        for (int to = 0; to < PTO_DTYPE_CODES; to++) {
            if (pto_type_valid(to)) {
                check_subject((Subject) { PTO_K_CONVERT, type, to });
            }
        }
    }
    check_all_exponentials();
    return test_status();
}
