/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the classes of operations have in common
 */
#ifndef PTO_TILE_OPS_OPS_H
#define PTO_TILE_OPS_OPS_H

#include "mask.h"

/* Most operations have a row for each release, and one macro makes both. */
#define PTO_ROW(...) { __VA_ARGS__ },
#define PTO_UNTIL_0_58_3 .releases = PTO_IN_UNTIL_0_58_3
#define PTO_SINCE_0_59_1 .releases = PTO_IN_SINCE_0_59_1

/* The integers up to 32 bits, FP32, FP16 and BF16. */
#define PTO_TYPES_COMMON                                                  \
    ((PTO_TYPES_INTEGER & ~PTO_TYPES_WIDE_INTEGER) | PTO_TYPE(FP32) |     \
     PTO_TYPE(FP16) | PTO_TYPE(BF16))
#define PTO_TYPES_E6M2 (PTO_TYPE(E6M2) | PTO_TYPE(RCPE6M2))
#define PTO_TYPES_EXPDIF (PTO_TYPE(FP32) | PTO_TYPE(FP16) | PTO_TYPE(BF16))

/* A row-major source just as the block start and LB0 to LB2 describe it. */
#define PTO_SRC_AS_HEADER \
    (PTO_SRC_TYPE | PTO_SRC_ROW_MAJOR | PTO_SRC_VALID | PTO_SRC_COLUMNS)

/* For rows whose variant is a PTOKernelOp. */
static inline const PTOKernel *pto_row_kernel(const PTORun *run)
{
    return pto_kernel(run->config->kernels, run->bundle->schema->variant,
                      run->bundle->type);
}

/* The same, or what takes exp(a - b) in FP32 if B.DATR names that type. */
static inline const PTOKernel *pto_widening_kernel(const PTORun *run)
{
    const PTOBundle *bundle = run->bundle;

    return bundle->second_type == bundle->type
               ? pto_row_kernel(run)
               : pto_kernel(run->config->kernels, PTO_K_EXPDIF_FP32,
                            bundle->type);
}

/* Over the result's valid region, with source @n as operand a. */
static inline PTOKernelArgs pto_result_args(const PTORun *run, unsigned n)
{
    const PTOShape *shape = &run->dst[0].shape;

    return (PTOKernelArgs) {
        .dst = run->dst[0].data,
        .a = run->src[n]->data,
        .dst_stride = shape->columns,
        .a_stride = run->src[n]->shape.columns,
        .rows = shape->valid_rows,
        .columns = shape->valid_columns,
    };
}

/* The same for source 0, rounded and saturated as B.DATR says. */
static inline PTOKernelArgs pto_conversion_args(const PTORun *run,
                                                PTORounding by_default)
{
    const PTODataAttributes *data = &run->bundle->header.data;
    PTOKernelArgs args = pto_result_args(run, 0);

    args.rounding = pto_rounding_decode(data->rmode, by_default);
    args.saturate = data->sat;
    return args;
}

/* Over the valid region of source 0, for a result of another shape. */
static inline PTOKernelArgs pto_source_args(const PTORun *run)
{
    const PTOTile *source = run->src[0];

    return (PTOKernelArgs) {
        .dst = run->dst[0].data,
        .a = source->data,
        .dst_stride = run->dst[0].shape.columns,
        .a_stride = source->shape.columns,
        .rows = source->shape.valid_rows,
        .columns = source->shape.valid_columns,
    };
}

/* Makes the low bits of @value operand b everywhere, kept in @element. */
static inline void pto_args_scalar(PTOKernelArgs *args, uint64_t *element,
                                   uint64_t value)
{
    *element = value; /* the host is little-endian */
    args->b = element;
    args->b_stride = 0;
    args->b_is_scalar = true;
}

/* The elements from one row to the next, if they are taken to be of @type. */
static inline unsigned pto_stride_as(const PTOTile *tile, PTODataType type)
{
    return tile->shape.columns * pto_type_bits(tile->shape.type) /
           pto_type_bits(type);
}

/*
 * Runs a kernel that starts at @column of the operation.  The exceptions of
 * active elements go to the sticky flags.
 */
static inline void pto_run_raising_from(PTORun *run, const PTOKernel *kernel,
                                        PTOKernelArgs *args, unsigned column)
{
    unsigned flags;

    args->want_flags = true;
    args->known_flags = *run->registers.fp_flags;
    flags = pto_kernel_run(kernel, args);
    if (unlikely(run->active) && flags & ~args->known_flags) {
        flags = pto_kernel_flags_where(kernel, args, run->active + column,
                                       run->active_columns);
    }
    pto_run_set_flags(run, flags);
}

static inline void pto_run_raising(PTORun *run, const PTOKernel *kernel,
                                   PTOKernelArgs *args)
{
    pto_run_raising_from(run, kernel, args, 0);
}

static inline PTOCall pto_raising_call(const PTOKernel *kernel,
                                       PTOKernelArgs args)
{
    args.want_flags = true;
    return (PTOCall) { kernel, args };
}

void pto_run_call(PTORun *run);

#define PTO_CALLS(function) .call = function, .run = pto_run_call

static inline bool pto_has_reserved_bits(PTODataType type)
{
    return BIT(type) & (PTO_TYPE(TF32) | PTO_TYPE(HF32) | PTO_TYPE(E3M2) |
                        PTO_TYPE(E2M3));
}

/* Sets @rect of the result, whose elements are whole bytes, to @value. */
void pto_fill(PTORun *run, PTORect rect, uint64_t value);

/* The first register must hold a valid encoding of the block start's type. */
bool pto_check_scalar_encoding(PTORun *run);

/* Register @n, which says @what, must hold 0 or 1. */
bool pto_check_switch(PTORun *run, unsigned n, const char *what);

/* Result @result must have the physical shape and valid region of source 0. */
bool pto_check_same_extent(PTORun *run, unsigned result);

/* Source @n, put at @row and @column, must lie in the result's valid region. */
bool pto_check_fits(PTORun *run, unsigned n, unsigned row, unsigned column);

/* Refuses two sources and the result, and gives the shape of each. */
bool pto_refuse_operands(PTORun *run, PTORule rule);

/* Refuses source @n: "t#1 is FP32 4x8 but @other is FP32 8x8". */
bool pto_refuse_shapes(PTORun *run, PTORule rule, unsigned n, const char *other,
                       const PTOShape *shape);

/* Refuses to make B.DATR's type from the block start's. */
bool pto_refuse_type_pair(const PTOBundle *bundle, PTOFault *fault);

/* B.DATR's type must be the block start's, or FP32. */
bool pto_decode_widening(PTOBundle *bundle, const PTOConfig *config,
                         PTOFault *fault);

/* operands.c: the descriptor of source @n */

/* It is no predicate of either kind. */
bool pto_check_numbers(PTORun *run, unsigned n);

/* Its type has the width of the block start's, as which it is read. */
bool pto_check_width(PTORun *run, unsigned n);

/* It has run->shape's layout. */
bool pto_check_layout(PTORun *run, unsigned n);

/* It has run->shape's valid region and, if row-major, its physical columns. */
bool pto_check_as_header(PTORun *run, unsigned n);

/* Those four together. */
bool pto_check_operand(PTORun *run, unsigned n);

/* If row-major, it has the result's physical rows. */
bool pto_check_same_rows(PTORun *run, unsigned n);

/* If it is in M16 or M32, so is run->shape from now on. */
void pto_follow_layout(PTORun *run, unsigned n);

/* operands.c: elements, read as the block start's type.  Only active ones. */

/* What is read of a source.  A single row or column stands for all. */
typedef struct PTOOperand {
    unsigned source;
    PTORect rect;
} PTOOperand;

PTOOperand pto_whole_operand(const PTORun *run, unsigned n);

/* No integer may be zero. */
bool pto_check_divisors(PTORun *run, PTOOperand operand);

/* Each must be a valid encoding: in one operand, or in the row's sources. */
bool pto_check_encodings(PTORun *run, PTOOperand operand);
bool pto_check_all_encodings(PTORun *run);

#endif
