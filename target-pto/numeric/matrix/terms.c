/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Matrix products term by term, in integer arithmetic: the softfloat path.
 */
#include "qemu/osdep.h"
#include "qemu/host-utils.h"
#include "../internal.h"
#include "../real.h"
#include "panel.h"

enum {
    FRACTION_BITS = 23,
    BIAS = 127,
    FP32_INFINITY = 0x7f800000,
    FP32_NAN = 0x7fc00000,
};

static PTOReal exact_element(const PTOFactor *factor, bool is_left, size_t line,
                             size_t k)
{
    uint64_t bits = pto_factor_element(factor, is_left, line, k);
    PTOReal x = pto_unpack(factor->type, bits);
    unsigned ignored = 0;

    if (!factor->scales) {
        return x;
    }
    bits = pto_factor_scale(factor, is_left, line, k);
    return pto_real_mul(x, pto_unpack(PTO_FP32, bits), &ignored);
}

/* No factor has more significant bits than FP32. */
static uint64_t top_bits(PTOReal x)
{
    return x.significand >> (PTO_REAL_POINT - FRACTION_BITS);
}

static uint64_t shift_right_sticky(uint64_t value, int count)
{
    count = MIN(count, 63);
    return value >> count | (value >> count << count != value);
}

/* @magnitude * 2^@scale, to nearest even. */
static uint32_t round_to_fp32(uint64_t magnitude, int scale)
{
    const int dropped = 62 - FRACTION_BITS, zeros = clz64(magnitude);
    int biased = MIN(scale + 63 - zeros + BIAS, UINT8_MAX);

    magnitude = shift_right_sticky(magnitude << (zeros - 1), MAX(1 - biased, 0));
    magnitude += BIT_ULL(dropped - 1) - 1 + extract64(magnitude, dropped, 1);

    /* The leading one, and any carry, add themselves to the exponent. */
    return MIN((MAX(biased - 1, 0) << FRACTION_BITS) + (magnitude >> dropped),
               FP32_INFINITY);
}

/*
 * The fused sum of a finite @sum and the product of two numbers other than
 * zero.  It is several times as fast as real.h.
 */
static uint32_t add_finite_term(uint32_t sum, PTOReal left, PTOReal right)
{
    /* Both get their binary points near the top of 64 bits. */
    const int term_point = 59, sum_point = 60;
    int biased = MAX(extract32(sum, FRACTION_BITS, 8), 1);
    int sum_scale = biased - BIAS - sum_point;
    int term_scale = left.exponent + right.exponent - term_point;
    int scale = MAX(sum_scale, term_scale);
    uint64_t significand = (sum & INT32_MAX) - ((biased - 1) << FRACTION_BITS);
    int64_t a = shift_right_sticky(significand << (sum_point - FRACTION_BITS),
                                   scale - sum_scale);
    int64_t b = shift_right_sticky(top_bits(left) * top_bits(right) <<
                                   (term_point - 2 * FRACTION_BITS),
                                   scale - term_scale);
    int64_t total = (sum > INT32_MAX ? -a : a) +
                    (left.negative != right.negative ? -b : b);

    return total ? deposit32(round_to_fp32(llabs(total), scale), 31, 1,
                             total < 0) : 0;
}

static uint32_t add_float_term(uint32_t sum, PTOReal left, PTOReal right)
{
    uint32_t magnitude = sum & INT32_MAX;
    unsigned ignored = 0;
    PTOReal exact;

    if (MAX(left.kind, right.kind) <= PTO_CLASS_NORMAL) {
        bool is_zero = MIN(left.kind, right.kind) == PTO_CLASS_ZERO;

        if (magnitude >= FP32_INFINITY) {
            return magnitude == FP32_INFINITY ? sum : FP32_NAN;
        }
        if (!is_zero) {
            return add_finite_term(sum, left, right);
        }
        return magnitude || left.negative != right.negative ? sum : 0;
    }
    if (magnitude > FP32_INFINITY) {
        return FP32_NAN;
    }
    exact = pto_real_add(pto_real_mul(left, right, &ignored),
                         pto_unpack(PTO_FP32, sum), PTO_ROUND_RNE, &ignored);
    return pto_pack(PTO_FP32, exact, PTO_ROUND_RNE, false, &ignored);
}

static uint32_t to_integer(PTOReal x)
{
    uint32_t magnitude = top_bits(x) >> (FRACTION_BITS - x.exponent);

    return x.negative ? -magnitude : magnitude;
}

void pto_multiply_by_terms(const PTOProduct *p)
{
    bool is_float = pto_sum_type(p->left.type) == PTO_FP32;
    PTOReal left[PTO_MATRIX_MAX_ROWS];

    for (size_t k = 0; k < p->k; k++) {
        for (size_t m = 0; m < p->m; m++) {
            left[m] = exact_element(&p->left, true, m, k);
        }
        for (size_t n = 0; n < p->n; n++) {
            PTOReal right = exact_element(&p->right, false, n, k);

            for (size_t m = 0; m < p->m; m++) {
                uint32_t *sum = &p->sums[m * p->sum_stride + n];

                if (k == 0) {
                    *sum = p->start ? p->start[m * p->start_stride + n] : 0;
                }
                *sum = is_float ? add_float_term(*sum, left[m], right)
                                : *sum + to_integer(left[m]) * to_integer(right);
            }
        }
    }
}
