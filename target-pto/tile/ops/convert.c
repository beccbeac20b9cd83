/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From one data type or layout to another: TCVT, TQUANT and TDEQUANT
 */
#include "qemu/osdep.h"
#include "ops.h"

#define TYPES_QUANTIZED (PTO_TYPE(S8) | PTO_TYPE(U8))
#define TYPES_TO_SCALE (PTO_TYPE(FP32) | PTO_TYPE(FP16) | PTO_TYPE(BF16))
#define FP32_ONE 0x3f800000

static bool decode_convert(PTOBundle *bundle, const PTOConfig *config,
                           PTOFault *fault)
{
    /* Its source would be a row-major result of a matrix operation. */
    if (bundle->header.data.canonicalize) {
        return pto_refuse(fault, PTO_RULE_UNREACHABLE,
                          "Canonicalize needs a row-major tile that belongs to "
                          "the matrix unit");
    }
    return bundle->second_type != PTO_E8M0 ||
           TYPES_TO_SCALE & BIT(bundle->type) ||
           pto_refuse_type_pair(bundle, fault);
}

static bool check_convert(PTORun *run)
{
    const PTOShape *source = &run->src[0]->shape;

    if (source->layout != run->bundle->source_layout) {
        return pto_refuse(&run->fault, PTO_RULE_LAYOUT,
                          "%s is %s but B.DATR converts from %s",
                          pto_source_name(run, 0), pto_shape_text(source).text,
                          pto_layout_name(run->bundle->source_layout));
    }
    return pto_check_same_extent(run, 0);
}

static PTOKernelArgs conversion_args(const PTORun *run, PTORounding by_default)
{
    const PTODataAttributes *data = &run->bundle->header.data;
    PTOKernelArgs args = pto_result_args(run);

    args.a = run->src[0]->data;
    args.rounding = pto_rounding_decode(data->rmode, by_default);
    args.saturate = data->sat;
    return args;
}

static void run_convert(PTORun *run)
{
    PTODataType from = run->bundle->type, to = run->bundle->second_type;
    bool truncates = pto_type_kind(from) == PTO_KIND_FLOAT &&
                     pto_type_kind(to) != PTO_KIND_FLOAT;
    PTOKernelArgs args = conversion_args(run, truncates ? PTO_ROUND_RTZ
                                                        : PTO_ROUND_RNE);

    pto_run_raising(run, pto_convert_kernel(run->config->kernels, to, from),
                    &args);
}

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
    PTOKernelArgs args = conversion_args(run, PTO_ROUND_RNE);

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

const PTOSchema pto_convert_schemas[] = {
    { .op = PTO_OP_TCVT, .types = PTO_TYPES_ALL, .sources = 1, .results = 1,
      .attributes = PTO_ATTR_TYPE | PTO_ATTR_LAYOUT | PTO_ATTR_PAD |
                    PTO_ATTR_ROUND | PTO_ATTR_SATURATE | PTO_ATTR_CANONICALIZE,
      .flags = PTO_NO_IOR,
      .source = { PTO_SRC_TYPE | PTO_SRC_ENCODINGS | PTO_SRC_OR_BYTES },
      .decode = decode_convert, .check = check_convert, .run = run_convert },
    { AFFINE(TQUANT, QUANTIZE), .types = PTO_TYPE(FP32),
      .attributes = PTO_ATTR_TYPE | PTO_ATTR_ROUND | PTO_ATTR_SATURATE },
    { AFFINE(TDEQUANT, DEQUANTIZE), .types = TYPES_QUANTIZED,
      .attributes = PTO_ATTR_TYPE | PTO_ATTR_ROUND },
    { }
};
