/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * TCVT: from one data type or layout to another
 */
#include "qemu/osdep.h"
#include "ops.h"

#define TYPES_HALF (PTO_TYPE(FP16) | PTO_TYPE(BF16))
#define TYPES_USUAL (TYPES_HALF | PTO_TYPE(FP32))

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
           TYPES_USUAL & BIT(bundle->type) ||
           pto_refuse_type_pair(bundle, fault);
}

/* The types that 0.59.1 converts @type to and from. */
static uint32_t partners(PTODataType type)
{
    switch (type) {
    case PTO_HIF4X2:
        return 0;
    case PTO_E6M2:
    case PTO_RCPE6M2:
        return TYPES_HALF;
    case PTO_E8M0:
    case PTO_E2M1X2:
    case PTO_E1M2X2:
        return TYPES_USUAL;
    default:
        return UINT32_MAX;
    }
}

/* A rounding mode with no change of type asks for whole numbers. */
static bool rounds_to_whole(const PTOBundle *bundle)
{
    return bundle->header.data.rmode && bundle->second_type == bundle->type &&
           (TYPES_USUAL | PTO_TYPE(FP64)) & BIT(bundle->type);
}

static bool decode_pair(PTOBundle *bundle, const PTOConfig *config,
                        PTOFault *fault)
{
    PTODataType from = bundle->type, to = bundle->second_type;
    unsigned rmode = bundle->header.data.rmode;
    PTORounding rounding = pto_rounding_decode(rmode, PTO_ROUND_RNE);

    if (!(partners(from) & BIT(to)) || !(partners(to) & BIT(from)) ||
        to == PTO_RCPE6M2) {
        return pto_refuse_type_pair(bundle, fault);
    }
    if (PTO_TYPES_E6M2 & (BIT(from) | BIT(to))
            ? rounding != PTO_ROUND_RNE && rounding != PTO_ROUND_RNA
            : rounding == PTO_ROUND_RTO && rounds_to_whole(bundle)) {
        return pto_refuse(fault, PTO_RULE_ROUNDING, "RMode is %u from %s to %s",
                          rmode, pto_type_name(from), pto_type_name(to));
    }
    return true;
}

static bool check_source_layout(PTORun *run)
{
    const PTOShape *source = &run->src[0]->shape;

    return source->layout == run->bundle->source_layout ||
           pto_refuse(&run->fault, PTO_RULE_LAYOUT,
                      "%s is %s but B.DATR converts from %s",
                      pto_source_name(run, 0), pto_shape_text(source).text,
                      pto_layout_name(run->bundle->source_layout));
}

static bool check_convert(PTORun *run)
{
    return check_source_layout(run) && pto_check_same_extent(run, 0);
}

/* The result is in the source's layout, with its own type's cells. */
static bool check_cells(PTORun *run)
{
    const PTOHeader *header = &run->bundle->header;

    if (header->data.layout) {
        return check_source_layout(run);
    }
    if (header->dimensions & BIT(2) && run->registers.dimension[2] != 1) {
        return pto_refuse(&run->fault, PTO_RULE_DIMENSIONS,
                          "%s is in cells, but LB2 is given",
                          pto_source_name(run, 0));
    }
    pto_follow_layout(run, 0);
    run->shape.columns = run->shape.valid_columns;
    return pto_check_operand(run, 0) && pto_result(run, 0, run->shape);
}

static bool check_viewed(PTORun *run)
{
    const PTOShape *source = &run->src[0]->shape, *result = &run->dst[0].shape;

    if (pto_layout_has_cell_columns(source->layout)) {
        return check_cells(run);
    }
    if (!check_source_layout(run) || !pto_check_width(run, 0) ||
        !pto_result(run, 0, run->shape)) {
        return false;
    }

    /* Rows of an odd width seldom fill a size, so there may be more room. */
    return (!is_power_of_2(source->columns) && source->rows <= result->rows &&
            source->columns == result->columns &&
            pto_same_valid_region(source, result)) ||
           pto_check_same_extent(run, 0);
}

static PTOCall convert(const PTORun *run)
{
    PTODataType from = run->bundle->type, to = run->bundle->second_type;
    bool truncates = pto_type_kind(from) == PTO_KIND_FLOAT &&
                     pto_type_kind(to) != PTO_KIND_FLOAT;
    PTOKernelArgs args = pto_conversion_args(run, truncates ? PTO_ROUND_RTZ
                                                            : PTO_ROUND_RNE);

    return pto_raising_call(pto_convert_kernel(run->config->kernels, to, from),
                            args);
}

static PTOCall convert_or_round(const PTORun *run)
{
    if (!rounds_to_whole(run->bundle)) {
        return convert(run);
    }
    return pto_raising_call(pto_kernel(run->config->kernels, PTO_K_WHOLE,
                                       run->bundle->type),
                            pto_conversion_args(run, PTO_ROUND_RNE));
}

#define CONVERT(more)                                                     \
    .op = PTO_OP_TCVT, .sources = 1, .results = 1,                        \
    .attributes = PTO_ATTR_TYPE | PTO_ATTR_LAYOUT | PTO_ATTR_PAD |        \
                  PTO_ATTR_ROUND | PTO_ATTR_SATURATE | (more)

const PTOSchema pto_convert_schemas[] = {
    { CONVERT(PTO_ATTR_CANONICALIZE), PTO_UNTIL_0_58_3, .types = PTO_TYPES_ALL,
      .flags = PTO_NO_IOR,
      .source = { PTO_SRC_TYPE | PTO_SRC_ENCODINGS | PTO_SRC_OR_BYTES },
      .decode = decode_convert, .check_shapes = check_convert,
      PTO_CALLS(convert) },
    { CONVERT(0), PTO_SINCE_0_59_1,
      .types = (PTO_TYPES_ALL | PTO_TYPES_E6M2) & ~PTO_TYPE(HIF4X2),
      .flags = PTO_NO_IOR | PTO_MASKABLE | PTO_OWN_RESULT,
      .source = { PTO_SRC_OR_MATRIX }, .decode = decode_pair,
      .check_shapes = check_viewed, .check = pto_check_all_encodings,
      PTO_CALLS(convert_or_round) },
    { }
};
