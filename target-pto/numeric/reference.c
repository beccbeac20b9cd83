/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Kernels that go one element at a time: the softfloat path, and what the
 * other paths leave their hard cases to.
 */
#include "qemu/osdep.h"
#include "internal.h"

static bool relation_holds(PTOKernelOp op, PTORelation relation)
{
    static const uint8_t accepted[PTO_K_COUNT] = {
        [PTO_K_EQ] = BIT(PTO_EQUAL),
        [PTO_K_NE] = BIT(PTO_LESS) | BIT(PTO_GREATER) | BIT(PTO_UNORDERED),
        [PTO_K_LT] = BIT(PTO_LESS),
        [PTO_K_GT] = BIT(PTO_GREATER),
        [PTO_K_LE] = BIT(PTO_LESS) | BIT(PTO_EQUAL),
        [PTO_K_GE] = BIT(PTO_GREATER) | BIT(PTO_EQUAL),
    };

    return accepted[op] & BIT(relation);
}

static uint64_t widen(PTODataType type, uint64_t bits, unsigned *flags)
{
    unsigned ignored = 0;

    /* The ISA's widening of FP16 makes a signaling NaN quiet in silence. */
    return pto_convert(PTO_FP32, type, bits, PTO_ROUND_RNE, false,
                       type == PTO_FP16 ? &ignored : flags);
}

static uint64_t map_element(const PTOKernel *k, const PTOKernelArgs *args,
                            uint64_t a, uint64_t b, uint64_t c, unsigned *flags)
{
    switch (k->op) {
    case PTO_K_EQ ... PTO_K_GE:
        return relation_holds(k->op, pto_compare(k->type, a, b, flags));
    case PTO_K_SELECT:
        return c ? a : b;
    case PTO_K_BROADCAST:
        return b;
    case PTO_K_SUB_FP32:
    case PTO_K_EXPDIF_FP32:
        return pto_compute(k->op == PTO_K_SUB_FP32 ? PTO_SUB : PTO_EXPDIF,
                           PTO_FP32, widen(k->type, a, flags),
                           widen(k->type, b, flags), 0, PTO_ROUND_RNE, flags);
    case PTO_K_QUANTIZE:
        return pto_quantize(k->type, a, args->scale, args->zero_point,
                            args->rounding, args->saturate, flags);
    case PTO_K_DEQUANTIZE:
        return pto_dequantize(k->type, a, args->scale, args->zero_point,
                              args->rounding, flags);
    case PTO_K_WHOLE:
        return pto_round_to_whole(k->type, a, args->rounding, args->saturate,
                                  flags);
    case PTO_K_CONVERT:
        return pto_convert(k->to, k->type, a, args->rounding, args->saturate,
                           flags);
    default:
        return pto_compute(k->op, k->type, a, b, c, PTO_ROUND_RNE, flags);
    }
}

unsigned pto_reference_map(const PTOKernel *k, const PTOKernelArgs *args)
{
    unsigned flags = 0;

    for (size_t row = 0; row < args->rows; row++) {
        for (size_t i = 0; i < args->columns; i++) {
            uint64_t a = pto_load_element(args->a, k->bits.a,
                                          row * args->a_stride + i);
            uint64_t b = pto_load_element(args->b, k->bits.b,
                                          row * args->b_stride +
                                          (args->b_is_scalar ? 0 : i));
            uint64_t c = pto_load_element(args->c, k->bits.c,
                                          row * args->c_stride + i);

            pto_store_element(args->dst, k->bits.dst,
                              row * args->dst_stride + i,
                              map_element(k, args, a, b, c, &flags));
        }
    }
    return flags;
}

unsigned pto_reference_fold(const PTOKernel *k, const PTOKernelArgs *args)
{
    bool by_rows = pto_kernel_reduces_rows(k->op);
    size_t results = by_rows ? args->rows : args->columns;
    size_t terms = by_rows ? args->columns : args->rows;
    size_t result_step = by_rows ? args->a_stride : 1;
    size_t term_step = by_rows ? 1 : args->a_stride;
    size_t b_step = by_rows ? args->b_stride : !args->b_is_scalar;
    size_t dst_step = by_rows ? args->dst_stride : 1;
    PTOArithmetic op = pto_reduction_step(k->op);
    unsigned bits = k->bits.a;
    unsigned flags = 0;

    for (size_t i = 0; i < results; i++) {
        uint64_t result = pto_load_element(args->b, bits, i * b_step);

        for (size_t j = 0; j < terms; j++) {
            uint64_t term = pto_load_element(args->a, bits,
                                             i * result_step + j * term_step);

            result = pto_compute(op, k->type, result, term, 0, PTO_ROUND_RNE,
                                 &flags);
        }
        pto_store_element(args->dst, bits, i * dst_step, result);
    }
    return flags;
}
