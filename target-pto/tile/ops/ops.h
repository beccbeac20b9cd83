/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the classes of operations have in common
 */
#ifndef PTO_TILE_OPS_OPS_H
#define PTO_TILE_OPS_OPS_H

#include "../op.h"

/* The integers up to 32 bits, FP32, FP16 and BF16. */
#define PTO_TYPES_COMMON                                                   \
    ((PTO_TYPES_INTEGER & ~PTO_TYPES_WIDE_INTEGER) | PTO_TYPE(FP32) |      \
     PTO_TYPE(FP16) | PTO_TYPE(BF16))

/* A row-major source just as the block start and LB0 to LB2 describe it. */
#define PTO_SRC_AS_HEADER \
    (PTO_SRC_TYPE | PTO_SRC_ROW_MAJOR | PTO_SRC_VALID | PTO_SRC_COLUMNS)

/* For rows whose variant is a PTOKernelOp. */
static inline const PTOKernel *pto_row_kernel(const PTORun *run)
{
    return pto_kernel(run->config->kernels, run->bundle->schema->variant,
                      run->bundle->type);
}

/* Over the result's valid region, with every stride the result's. */
static inline PTOKernelArgs pto_result_args(const PTORun *run)
{
    const PTOShape *shape = &run->dst[0].shape;

    return (PTOKernelArgs) {
        .dst = run->dst[0].data,
        .dst_stride = shape->columns,
        .a_stride = shape->columns,
        .b_stride = shape->columns,
        .c_stride = shape->columns,
        .rows = shape->valid_rows,
        .columns = shape->valid_columns,
    };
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

/* Runs a kernel whose exceptions go to the sticky flags. */
static inline void pto_run_raising(PTORun *run, const PTOKernel *kernel,
                                   PTOKernelArgs *args)
{
    args->want_flags = true;
    args->known_flags = *run->registers.fp_flags;
    pto_run_set_flags(run, pto_kernel_run(kernel, args));
}

/* Sets @rect of the result, whose elements are whole bytes, to @value. */
void pto_fill(PTORun *run, PTORect rect, uint64_t value);

/* The first register must hold a valid encoding of the block start's type. */
bool pto_check_scalar_encoding(PTORun *run);

/* Register @n, which says @what, must hold 0 or 1. */
bool pto_check_switch(PTORun *run, unsigned n, const char *what);

/* If source @n is of integers, none may be zero. */
bool pto_check_divisors(PTORun *run, unsigned n);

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

#endif
