/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * TQUANT and TDEQUANT
 */
#include "qemu/osdep.h"
#include "ops.h"

#define TYPES_QUANTIZED (PTO_TYPE(S8) | PTO_TYPE(U8))
#define FP32_ONE 0x3f800000

static bool decode_affine(PTOBundle *bundle, const PTOConfig *config,
                          PTOFault *fault)
{
    uint32_t results = bundle->op == PTO_OP_TQUANT ? TYPES_QUANTIZED
                                                   : PTO_TYPE(FP32);

    return results & BIT(bundle->second_type) ||
           pto_refuse_type_pair(bundle, fault);
}

static PTODataType quantized_type(const PTOBundle *bundle)
{
    return bundle->op == PTO_OP_TQUANT ? bundle->second_type : bundle->type;
}

static uint32_t scale_of(const PTORun *run)
{
    return run->bundle->has_scalars ? run->scalar[0] : FP32_ONE;
}

static bool check_affine(PTORun *run)
{
    PTODataType type = quantized_type(run->bundle);
    int least = type == PTO_S8 ? INT8_MIN : 0;
    int64_t zero_point = run->scalar[1];
    uint32_t scale = scale_of(run);

    if (!scale || scale > pto_type_max(PTO_FP32)) {
        return pto_refuse(&run->fault, PTO_RULE_SCALAR,
                          "the scale 0x%08x is no positive, finite FP32", scale);
    }
    return (zero_point >= least && zero_point <= least + UINT8_MAX) ||
           pto_refuse(&run->fault, PTO_RULE_SCALAR,
                      "the zero point %" PRId64 " is no %s", zero_point,
                      pto_type_name(type));
}

static void run_affine(PTORun *run)
{
    PTOKernelArgs args = pto_conversion_args(run, PTO_ROUND_RNE);

    args.scale = scale_of(run);
    args.zero_point = run->scalar[1];
    pto_run_raising(run, pto_kernel(run->config->kernels,
                                    run->bundle->schema->variant,
                                    quantized_type(run->bundle)), &args);
}

#define AFFINE(name, kernel)                                              \
    .op = PTO_OP_##name, .variant = PTO_K_##kernel, .sources = 1,         \
    .results = 1, .scalars = 2, .source = { PTO_SRC_AS_HEADER },          \
    .decode = decode_affine, .check = check_affine, .run = run_affine

const PTOSchema pto_quantize_schemas[] = {
    { AFFINE(TQUANT, QUANTIZE), .types = PTO_TYPE(FP32),
      .attributes = PTO_ATTR_TYPE | PTO_ATTR_ROUND | PTO_ATTR_SATURATE },
    { AFFINE(TDEQUANT, DEQUANTIZE), .types = TYPES_QUANTIZED,
      .attributes = PTO_ATTR_TYPE | PTO_ATTR_ROUND },
    { }
};
