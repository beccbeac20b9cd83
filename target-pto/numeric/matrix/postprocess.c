/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * B.FPATR's scaling, activation and conversion of sums.
 *
 * The ISA spells these out, and departs from an IEEE conversion at the ends of
 * a type's range: see encode_float() and encode_special().
 */
#include "qemu/osdep.h"
#include "qemu/host-utils.h"
#include "../formats.h"
#include "../host-fpu.h"
#include "../internal.h"
#include "../real.h"
#include "panel.h"

/* The fields of a parameter word.  A slope is an FP19 at bit 0. */
enum {
    FP19_BITS = 19,
    FP19_TO_FP32 = 32 - FP19_BITS, /* it is the top of an FP32 */
    SCALE_AT = FP19_TO_FP32,
    SHIFT_AT = 32,
    SHIFT_BITS = 4,
    OFFSET_AT = 37,
};

enum { RMODE_RNE = 1, RMODE_RHB = 7 };

#define FP32_ONE 0x3f800000
#define OVERFLOW_FLAGS (PTO_FLAG_OF | PTO_FLAG_NX)

#define MODE(name, from, to, parameter, ...) \
    { #name, PTO_##from, PTO_##to, PTO_PARAMETER_##parameter, __VA_ARGS__ }

static const PTOQuantMode quant_modes[64] = {
    [0]  = { "NoQuant" },
    [1]  = MODE(F322F16,        FP32, FP16, NONE,   .rmode = RMODE_RNE),
    [2]  = MODE(VREQ8,          S32,  S8,   VECTOR, .offset_bits = 9),
    [3]  = MODE(REQ8,           S32,  S8,   SCALAR, .offset_bits = 9),
    [4]  = MODE(VDEQF16,        S32,  FP16, VECTOR),
    [5]  = MODE(DEQF16,         S32,  FP16, SCALAR),
    [12] = MODE(VSHIFTS322S16,  S32,  S16,  VECTOR, .shifts = true),
    [13] = MODE(SHIFTS322S16,   S32,  S16,  SCALAR, .shifts = true),
    [16] = MODE(F322BF16,       FP32, BF16, NONE,   .rmode = RMODE_RNE),
    [17] = MODE(REQ4,           S32,  S4X2, SCALAR, .offset_bits = 5),
    [18] = MODE(VREQ4,          S32,  S4X2, VECTOR, .offset_bits = 5),
    [19] = MODE(DEQS16,         S32,  S16,  SCALAR, .offset_bits = 17),
    [20] = MODE(VDEQS16,        S32,  S16,  VECTOR, .offset_bits = 17),
    [23] = MODE(VQF322B8_PRE,   FP32, S8,   VECTOR, .offset_bits = 9),
    [24] = MODE(QF322B8_PRE,    FP32, S8,   SCALAR, .offset_bits = 9),
    [25] = MODE(QF322HIF8_PRE,  FP32, HIF8, SCALAR, .rmode = RMODE_RHB),
    [26] = MODE(QF322FP8_PRE,   FP32, E4M3, SCALAR, .rmode = RMODE_RNE),
    [27] = MODE(QF322F32_PRE,   FP32, FP32, SCALAR),
    [28] = MODE(VQF322HIF8_PRE, FP32, HIF8, VECTOR, .rmode = RMODE_RHB),
    [32] = MODE(QF322F16_PRE,   FP32, FP16, SCALAR, .rmode = RMODE_RNE),
    [33] = MODE(VQF322F16_PRE,  FP32, FP16, VECTOR, .rmode = RMODE_RNE),
    [34] = MODE(QF322BF16_PRE,  FP32, BF16, SCALAR, .rmode = RMODE_RNE),
    [35] = MODE(QS322BF16_PRE,  S32,  BF16, SCALAR),
    [36] = MODE(VQF322BF16_PRE, FP32, BF16, VECTOR, .rmode = RMODE_RNE),
    [37] = MODE(VQF322FP8_PRE,  FP32, E4M3, VECTOR, .rmode = RMODE_RNE),
    [38] = MODE(VQF322F32_PRE,  FP32, FP32, VECTOR),
    [39] = MODE(VQS322BF16_PRE, S32,  BF16, VECTOR),
};

/* One post-processing, with what follows from its mode. */
typedef struct Job {
    const PTOPostProcess *post;
    const PTOQuantMode *mode;
    const PTOSums *sums;
    PTODataType to;
    PTORounding rounding;
    void *dst;
    size_t dst_stride;
} Job;

/* What the parameters say of one column. */
typedef struct Column {
    uint32_t scale, slope; /* FP32 */
    int offset, shift;
} Column;

const PTOQuantMode *pto_quant_mode(unsigned code)
{
    return quant_modes[code].name ? &quant_modes[code] : NULL;
}

static bool is_positive_normal(uint32_t fp32)
{
    unsigned sign_and_exponent = fp32 >> pto_format(PTO_FP32).fraction_bits;

    return sign_and_exponent > 0 && sign_and_exponent < UINT8_MAX;
}

const char *pto_quant_word_refusal(const PTOQuantMode *mode, uint64_t word)
{
    uint64_t fields = mode->shifts
                      ? MAKE_64BIT_MASK(SHIFT_AT, SHIFT_BITS)
                      : MAKE_64BIT_MASK(SCALE_AT, FP19_BITS) |
                        (BIT_ULL(mode->offset_bits) - 1) << OFFSET_AT;

    if (word & ~fields) {
        return "a bit outside the mode's fields is set";
    }
    return mode->shifts || is_positive_normal(word)
           ? NULL : "the FP19 scale in bits 31:13 is not positive and normal";
}

const char *pto_slope_word_refusal(uint64_t word)
{
    if (word >> FP19_BITS) {
        return "a bit above its FP19 is set";
    }
    return !word || is_positive_normal(word << FP19_TO_FP32)
           ? NULL : "it is neither +0 nor a positive normal FP19";
}

static Column column_parameters(const Job *job, size_t n)
{
    const PTOPostProcess *post = job->post;
    const PTOQuantMode *mode = job->mode;
    Column column = { .scale = FP32_ONE };

    if (mode->parameter) {
        uint64_t word = post->quant[mode->parameter == PTO_PARAMETER_VECTOR
                                    ? n : 0];

        column.scale = word;
        column.shift = extract64(word, SHIFT_AT, SHIFT_BITS) + 1;
        if (mode->offset_bits) {
            column.offset = sextract64(word, OFFSET_AT, mode->offset_bits);
        }
    }
    if (post->relu >= PTO_RELU_SCALAR) {
        column.slope = post->slopes[post->relu == PTO_RELU_VECTOR ? n : 0]
                       << FP19_TO_FP32;
    }
    if (post->relu == PTO_RELU_NONE || job->sums->type == PTO_U32) {
        column.slope = column.scale;
    }
    return column;
}

/* Outside the signed range of @bits, @value overflows. */
static int64_t fit_integer(int64_t value, unsigned bits, bool saturate,
                           unsigned *flags)
{
    int64_t greatest = MAKE_64BIT_MASK(0, bits - 1);

    if (value >= ~greatest && value <= greatest) {
        return value;
    }
    *flags |= OVERFLOW_FLAGS;
    return !saturate ? value : value < 0 ? ~greatest : greatest;
}

static uint64_t encode_integer(const Job *job, PTOReal x, int offset,
                               unsigned *flags)
{
    /* Beyond every type, only the low word still matters. */
    const int huge = 40;
    int64_t value = extract64(pto_real_round(x, 0, job->rounding, flags), 0,
                              huge + 1);

    if (x.exponent >= huge) {
        value |= BIT_ULL(huge);
    }
    value = x.negative ? -value : value;
    if (job->mode->offset_bits) {
        value = fit_integer(value, job->mode->offset_bits, true, flags);
        value += offset;
    }
    return job->to == PTO_U32 ? value
                              : fit_integer(value, pto_type_bits(job->to),
                                            job->post->saturate, flags);
}

static int least_normal_exponent(PTODataType type)
{
    return type == PTO_HIF8 ? HIF8_MIN_EXPONENT : 1 - pto_format(type).bias;
}

/* An infinity where the type has one and Sat is off, with flags otherwise. */
static uint64_t encode_infinity(const Job *job, bool negative, unsigned *flags)
{
    return pto_pack(job->to, pto_real_special(PTO_CLASS_INFINITY, negative),
                    PTO_ROUND_RNE, job->post->saturate, flags);
}

/*
 * Tininess is judged before rounding, and so is overflow in the 8-bit types,
 * where underflow also loses the sign.  No rounding mode stops an overflow.
 */
static uint64_t encode_float(const Job *job, PTOReal x, unsigned *flags)
{
    bool is_byte = pto_type_bits(job->to) == 8;
    PTOReal magnitude = x;
    unsigned raised = 0;
    uint64_t bits = pto_pack(job->to, x, job->rounding, false, &raised);

    magnitude.negative = false;
    if (raised & PTO_FLAG_OF ||
        (is_byte && pto_real_compare(magnitude,
                                     pto_unpack(job->to, pto_type_max(job->to)))
                    == PTO_GREATER)) {
        *flags |= OVERFLOW_FLAGS;
        return encode_infinity(job, x.negative, flags);
    }
    if (!(raised & PTO_FLAG_NX)) {
        return bits;
    }
    *flags |= PTO_FLAG_NX;
    if (x.exponent < least_normal_exponent(job->to)) {
        *flags |= PTO_FLAG_UF;
    }
    return is_byte && pto_unpack(job->to, bits).kind == PTO_CLASS_ZERO ? 0
                                                                       : bits;
}

/* NaNs and infinities ignore the scale.  With Sat, any NaN becomes zero. */
static uint64_t encode_special(const Job *job, PTOReal x, unsigned *flags)
{
    bool saturate = job->post->saturate;
    bool to_integer = pto_type_kind(job->to) != PTO_KIND_FLOAT;

    if (pto_real_is_nan(x) || (to_integer && !saturate)) {
        if (to_integer || x.kind == PTO_CLASS_SIGNALING_NAN) {
            *flags |= PTO_FLAG_NV;
        }
        return saturate ? 0 : to_integer ? pto_type_min(job->to)
                                         : pto_canonical_nan(job->to);
    }
    if (to_integer) {
        *flags |= OVERFLOW_FLAGS;
        return x.negative ? pto_type_min(job->to) : pto_type_max(job->to);
    }
    return encode_infinity(job, x.negative, flags);
}

static uint64_t process_sum(const Job *job, uint32_t sum, Column column,
                            unsigned *flags)
{
    PTOReal x, multiplier;

    if (job->mode->shifts) {
        return fit_integer((int32_t)sum >> column.shift, pto_type_bits(job->to),
                           true, flags);
    }
    x = pto_unpack(job->sums->type, sum);
    multiplier = pto_unpack(PTO_FP32, x.negative ? column.slope : column.scale);
    if (pto_real_is_nan(x) ||
        (x.kind == PTO_CLASS_INFINITY &&
         (!x.negative || multiplier.kind != PTO_CLASS_ZERO))) {
        return encode_special(job, x, flags);
    }
    x = multiplier.kind == PTO_CLASS_ZERO ? multiplier
                                          : pto_real_mul(x, multiplier, flags);
    return pto_type_kind(job->to) == PTO_KIND_FLOAT
           ? encode_float(job, x, flags)
           : encode_integer(job, x, column.offset, flags);
}

static unsigned process_exactly(const Job *job, size_t m, size_t n)
{
    uint32_t sum = job->sums->data[m * job->sums->stride + n];
    unsigned flags = 0;

    pto_store_element(job->dst, pto_type_bits(job->to), m * job->dst_stride + n,
                      process_sum(job, sum, column_parameters(job, n), &flags));
    return flags;
}

/* Vector code rounds to nearest even, or to odd for a conversion to finish. */
static bool has_vector_code(const Job *job)
{
    bool converts = pto_type_kind(job->to) == PTO_KIND_FLOAT &&
                    job->to != PTO_FP32;

    return !job->mode->shifts && job->to != PTO_U32 &&
           (converts || job->rounding == PTO_ROUND_RNE);
}

static void describe_scaling(const Job *job, PTOScaling *s)
{
    /* Below this, FP32 might not hold the error of a rounding. */
    const int least_exponent = -100;
    unsigned ignored = 0;

    s->sums = *job->sums;
    s->to = job->to;
    s->exact = job->sums->type == PTO_FP32 && !job->mode->parameter &&
               job->post->relu <= PTO_RELU_ZERO;
    s->offset_bits = job->mode->offset_bits;
    s->saturate = job->post->saturate;
    s->least = FP32_ONE + MAX(least_normal_exponent(job->to), least_exponent) *
                          (1 << pto_format(PTO_FP32).fraction_bits);
    s->greatest = pto_convert(PTO_FP32, job->to, pto_type_max(job->to),
                              PTO_ROUND_RNE, false, &ignored);
}

static unsigned process_panel(const PTOKernels *kernels, const Job *job,
                              PTOScaling *s, size_t first)
{
    PTOKernelArgs finish = {
        .dst = pto_element_address(job->dst, pto_type_bits(job->to), first),
        .dst_stride = job->dst_stride,
        .a = s->words,
        .a_stride = PANEL_COLUMNS,
        .rows = s->sums.rows,
        .columns = s->sums.columns,
        .rounding = job->rounding,
        .want_flags = true,
    };
    PTODataType words = pto_sum_type(job->to);
    uint64_t control;
    unsigned flags;

    s->sums.data = job->sums->data + first;
    for (size_t n = 0; n < s->sums.columns; n++) {
        Column column = column_parameters(job, first + n);

        s->scales[n] = column.scale;
        s->slopes[n] = column.slope;
        s->offsets[n] = column.offset;
    }
    control = host_fpu_enter(0);
    flags = pto_panel_code(kernels)->scale(s);
    host_fpu_leave(control);

    /* The words are in range, or meant to wrap. */
    flags |= pto_kernel_run(pto_convert_kernel(kernels, job->to, words),
                            &finish) & (words == PTO_FP32 ? PTO_FLAG_NX : 0);
    for (size_t m = 0; m < s->sums.rows; m++) {
        for (uint64_t left = s->unusual[m]; left; left &= left - 1) {
            flags |= process_exactly(job, m, first + ctz64(left));
        }
    }
    return flags;
}

static unsigned process_panels(const PTOKernels *kernels, const Job *job,
                               size_t columns)
{
    PANEL_BUFFER(words, PTO_MATRIX_MAX_ROWS * PANEL_COLUMNS);
    PTO_UNINITIALIZED PTOScaling scaling;
    unsigned flags = 0;

    describe_scaling(job, &scaling);
    scaling.words = words;
    for (size_t n = 0; n < columns; n += PANEL_COLUMNS) {
        scaling.sums.columns = MIN(PANEL_COLUMNS, columns - n);
        flags |= process_panel(kernels, job, &scaling, n);
    }
    return flags;
}

unsigned pto_post_process(const PTOKernels *kernels, const PTOPostProcess *post,
                          const PTOSums *sums, void *dst, size_t dst_stride)
{
    const PTOQuantMode *mode = pto_quant_mode(post->mode);
    const Job job = {
        .post = post,
        .mode = mode,
        .sums = sums,
        .to = pto_post_process_type(post->mode, sums->type),
        .rounding = pto_rounding_decode(mode->rmode ?: post->rmode,
                                        PTO_ROUND_RNE),
        .dst = dst,
        .dst_stride = dst_stride,
    };
    size_t done = pto_panel_code(kernels) && has_vector_code(&job)
                  ? ROUND_DOWN(sums->columns, PANEL_LANES) : 0;
    unsigned flags = done ? process_panels(kernels, &job, done) : 0;

    for (size_t m = 0; m < sums->rows; m++) {
        for (size_t n = done; n < sums->columns; n++) {
            flags |= process_exactly(&job, m, n);
        }
    }
    return flags;
}
