/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a kernel is made of.
 *
 * Its driver cuts the rectangle into pieces for its bodies.  A body is the
 * vector code of one path, and takes only rows of whole vectors.  What is left
 * over goes to a narrower path's body, or is made up to a whole vector.
 */
#ifndef PTO_NUMERIC_INTERNAL_H
#define PTO_NUMERIC_INTERNAL_H

#include "kernels.h"
#include "paths.h"

typedef enum PTOFPUUse {
    PTO_FPU_UNUSED,
    PTO_FPU_ROUNDS, /* the body works out its own flags */
    PTO_FPU_RAISES, /* the host's flags count, with the body's */
} PTOFPUUse;

/* The body of a reduction starts each result from b's element for it. */
typedef struct PTOKernelBody {
    PTOKernelFn *run; /* NULL ends a table */
    uint8_t op;       /* PTOKernelOp */
    uint8_t type, to; /* PTODataType; they differ only in a conversion */
    uint8_t lanes;    /* elements at a step, a power of two */
    uint8_t fpu;      /* PTOFPUUse */
} PTOKernelBody;

/* Bits in an element of each operand; 0 if the kernel does not take it. */
typedef struct PTOOperandBits {
    uint8_t dst, a, b, c;
} PTOOperandBits;

struct PTOKernel {
    PTOKernelFn *driver;
    const PTOKernels *kernels;
    const PTOKernelBody *bodies[PTO_MAX_VECTOR_PATHS + 1]; /* NULL ends them */
    PTOOperandBits bits;
    uint8_t op, type, to;
};

static inline bool pto_kernel_reduces_rows(PTOKernelOp op)
{
    return op >= PTO_K_ROW_SUM && op <= PTO_K_ROW_ARGMAX;
}

/* The operation of one step of a reduction. */
static inline PTOArithmetic pto_reduction_step(PTOKernelOp op)
{
    static const uint8_t steps[] = {
        PTO_ADD, PTO_MUL, PTO_MIN, PTO_MAX, PTO_MIN, PTO_MAX,
    };

    return steps[(op - PTO_K_ROW_SUM) % ARRAY_SIZE(steps)];
}

static inline QEMU_ALWAYS_INLINE PTOOperandBits
pto_operand_bits(PTOKernelOp op, PTODataType type, PTODataType to)
{
    uint8_t bits = pto_type_bits(type);

    switch (op) {
    case PTO_K_FMA:
        return (PTOOperandBits) { bits, bits, bits, bits };
    case PTO_K_ABS ... PTO_K_LOG:
    case PTO_K_WHOLE:
    case PTO_K_CONVERT:
    case PTO_K_TRANSPOSE:
        return (PTOOperandBits) { pto_type_bits(to), bits };
    case PTO_K_EQ ... PTO_K_GE:
        return (PTOOperandBits) { 1, bits, bits };
    case PTO_K_SELECT:
        return (PTOOperandBits) { bits, bits, bits, 1 };
    case PTO_K_BROADCAST:
        return (PTOOperandBits) { bits, 0, bits };
    case PTO_K_SUB_FP32:
    case PTO_K_EXPDIF_FP32:
        return (PTOOperandBits) { 32, bits, bits };
    case PTO_K_QUANTIZE:
        return (PTOOperandBits) { bits, 32 };
    case PTO_K_DEQUANTIZE:
        return (PTOOperandBits) { 32, bits };
    default:
        return (PTOOperandBits) { bits, bits, bits };
    }
}

static inline QEMU_ALWAYS_INLINE void
copy_element(void *to, size_t to_index, const void *from, size_t from_index,
             unsigned bits)
{
    if (bits) {
        pto_store_element(to, bits, to_index,
                          pto_load_element(from, bits, from_index));
    }
}

/* reference.c */
unsigned pto_reference_map(const PTOKernel *kernel, const PTOKernelArgs *args);
unsigned pto_reference_fold(const PTOKernel *kernel, const PTOKernelArgs *args);

/* drivers.c */
unsigned pto_run_body(const PTOKernel *kernel, const PTOKernelBody *body,
                      const PTOKernelArgs *args);
PTOKernelFn pto_drive_map, pto_drive_expdif, pto_drive_two_conversions;
PTOKernelFn pto_drive_transpose;

/* The type that holds every value of @from on the way to @to. */
static inline PTODataType pto_intermediate_type(PTODataType to,
                                                PTODataType from)
{
    return pto_type_kind(to) == PTO_KIND_FLOAT ||
           pto_type_kind(from) == PTO_KIND_FLOAT ? PTO_FP32 : PTO_S32;
}

/* reduce.c */
PTOKernelFn pto_drive_reduction, pto_drive_arg_reduction;
/* If the widest body can do it all, makes @args what that needs. */
bool pto_start_reduction(const PTOKernel *kernel, PTOKernelArgs *args);

/* vector/bounds.c: takes in the columns that fill vectors, and counts them. */
typedef size_t PTOBoundsFn(PTOBounds *bounds, const int32_t *words,
                           size_t stride, size_t rows, size_t columns);

/* The tables of bodies that the files in vector/ export. */
#define PTO_BODY_TABLES(X, path)                                   \
    X(pto_arithmetic_bodies_##path) X(pto_convert_bodies_##path)   \
    X(pto_elementary_bodies_##path) X(pto_integer_bodies_##path)   \
    X(pto_move_bodies_##path) X(pto_order_bodies_##path)

#define PTO_DECLARE_TABLE(name) \
    extern const PTOKernelBody name[];
#define PTO_DECLARE_PATH(name, path)         \
    PTO_BODY_TABLES(PTO_DECLARE_TABLE, name) \
    PTOBoundsFn pto_bounds_of_vectors_##name;
PTO_VECTOR_PATHS(PTO_DECLARE_PATH)

#endif
