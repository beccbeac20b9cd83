/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Kernels: an operation on rows of elements, in the host's vector code.
 *
 * Look a kernel up once, then run it.  Every code path has every kernel and
 * gives the bits and flags of element.h, whatever state the host's FPU is in.
 */
#ifndef PTO_NUMERIC_KERNELS_H
#define PTO_NUMERIC_KERNELS_H

#include "qemu/bitops.h"
#include "qemu/bswap.h"
#include "element.h"

typedef enum PTOKernelPath {
    PTO_PATH_AUTO, /* the widest that the host can run */
    PTO_PATH_SOFTFLOAT,
    PTO_PATH_SSE2,
    PTO_PATH_AVX2,
    PTO_PATH_AVX512,
    PTO_PATH_NEON,
    PTO_PATH_COUNT
} PTOKernelPath;

typedef enum PTOKernelOp {
    /* dst = op(a, b, c), for each PTOArithmetic. */
    PTO_K_ADD = PTO_ADD,
    PTO_K_SUB = PTO_SUB,
    PTO_K_MUL = PTO_MUL,
    PTO_K_DIV = PTO_DIV,
    PTO_K_REM = PTO_REM,
    PTO_K_FMOD = PTO_FMOD,
    PTO_K_MIN = PTO_MIN,
    PTO_K_MAX = PTO_MAX,
    PTO_K_AND = PTO_AND,
    PTO_K_OR = PTO_OR,
    PTO_K_XOR = PTO_XOR,
    PTO_K_SHL = PTO_SHL,
    PTO_K_SHR = PTO_SHR,
    PTO_K_EXPDIF = PTO_EXPDIF,
    PTO_K_FMA = PTO_FMA,
    PTO_K_ABS = PTO_ABS,
    PTO_K_NEG = PTO_NEG,
    PTO_K_NOT = PTO_NOT,
    PTO_K_RELU = PTO_RELU,
    PTO_K_SQRT = PTO_SQRT,
    PTO_K_RECIP = PTO_RECIP,
    PTO_K_RSQRT = PTO_RSQRT,
    PTO_K_EXP = PTO_EXP,
    PTO_K_LOG = PTO_LOG,

    /* dst, a predicate, = a ? b; in the order of B.DATR's comparison modes. */
    PTO_K_EQ = PTO_ARITHMETIC_COUNT,
    PTO_K_NE,
    PTO_K_LT,
    PTO_K_GT,
    PTO_K_LE,
    PTO_K_GE,

    PTO_K_SELECT,      /* dst = c ? a : b, where c is a predicate */
    PTO_K_BROADCAST,   /* dst = b */
    PTO_K_SUB_FP32,    /* dst, FP32, = a - b after widening both */
    PTO_K_EXPDIF_FP32, /* dst, FP32, = exp(a - b) after widening both */
    PTO_K_QUANTIZE,    /* dst = a * scale + zero_point; a is FP32 */
    PTO_K_DEQUANTIZE,  /* dst, FP32, = (a - zero_point) * scale */
    PTO_K_WHOLE,       /* dst = a, rounded to a whole number */
    PTO_K_CONVERT,     /* see pto_convert_kernel() */

    /* From here on, rows and columns are those of a, and dst lies apart. */
    PTO_K_TRANSPOSE,

    /* One result a row, dst_stride apart.  Indices are 32 bits wide. */
    PTO_K_ROW_SUM,
    PTO_K_ROW_PROD,
    PTO_K_ROW_MIN,
    PTO_K_ROW_MAX,
    PTO_K_ROW_ARGMIN,
    PTO_K_ROW_ARGMAX,

    /* One row of results. */
    PTO_K_COL_SUM,
    PTO_K_COL_PROD,
    PTO_K_COL_MIN,
    PTO_K_COL_MAX,
    PTO_K_COL_ARGMIN,
    PTO_K_COL_ARGMAX,

    PTO_K_COUNT
} PTOKernelOp;

/*
 * A rectangle of at least one element for a kernel to work on.
 *
 * Elements are in host byte order.  Four-bit elements and the one-bit elements
 * of a predicate fill a byte from its low end.  Nothing outside the rectangle
 * is read or changed.  dst may be the very same elements as a source of its
 * width, and may not overlap one in any other way.
 *
 * Keep this within 80 bytes: GCC clears anything larger in a slow way.
 */
typedef struct PTOKernelArgs {
    void *dst;
    const void *a, *b, *c;

    /* Elements from one row to the next; in a source, 0 repeats the row. */
    uint32_t dst_stride, a_stride, b_stride, c_stride;
    uint32_t rows, columns;

    /* The first element of each row of b stands for the whole row. */
    bool b_is_scalar;

    /* Otherwise the kernel's result means nothing, and it may be faster. */
    bool want_flags;

    /* Flags that the caller has already, so the result may hold them or not. */
    uint8_t known_flags;

    /* For QUANTIZE to CONVERT.  All else is RNE and wraps. */
    bool saturate;
    PTORounding rounding;
    uint32_t scale;
    int zero_point;
} PTOKernelArgs;

typedef struct PTOKernels PTOKernels;
typedef struct PTOKernel PTOKernel;

typedef unsigned PTOKernelFn(const PTOKernel *kernel,
                             const PTOKernelArgs *args);

extern const char *const pto_kernel_path_names[PTO_PATH_COUNT];

/* NULL if the host cannot run @path.  Not thread-safe: call it at set-up. */
const PTOKernels *pto_kernels_get(PTOKernelPath path);

/* Never PTO_PATH_AUTO. */
PTOKernelPath pto_kernels_path(const PTOKernels *kernels);

/* Both look-ups are an array access, and succeed for all valid types. */
const PTOKernel *pto_kernel(const PTOKernels *kernels, PTOKernelOp op,
                            PTODataType type);
const PTOKernel *pto_convert_kernel(const PTOKernels *kernels, PTODataType to,
                                    PTODataType from);

/* Returns the PTO_FLAG_* that were raised. */
unsigned pto_kernel_run(const PTOKernel *kernel, const PTOKernelArgs *args);

/*
 * What does the same, with less to decide, for @args as this leaves them. Only
 * their pointers and their known_flags may change afterwards.  If this sets b,
 * that stays; or else a reduction must be given a for it.
 * @mode_stays promises that nothing will change the mode of this thread's FPU.
 */
PTOKernelFn *pto_kernel_prepare(const PTOKernel *kernel, PTOKernelArgs *args,
                                bool mode_stays);

/* Whether dst may be a. */
bool pto_kernel_suits_in_place(const PTOKernel *kernel,
                               const PTOKernelArgs *args);

/*
 * The flags that a kernel up to PTO_K_CONVERT raises on only those elements
 * whose byte in @active, of @stride bytes a row, is not zero.  Writes nothing.
 */
unsigned pto_kernel_flags_where(const PTOKernel *kernel,
                                const PTOKernelArgs *args,
                                const uint8_t *active, size_t stride);

/* The byte that element @index lies in. */
static inline void *pto_element_address(const void *base, unsigned bits,
                                        size_t index)
{
    return (uint8_t *)base + index * bits / 8;
}

static inline uint64_t pto_load_element(const void *base, unsigned bits,
                                        size_t index)
{
    const uint8_t *p = pto_element_address(base, bits, index);

    switch (bits) {
    case 0:
        return 0;
    case 8:
        return *p;
    case 16:
        return lduw_he_p(p);
    case 32:
        return (uint32_t)ldl_he_p(p);
    case 64:
        return ldq_he_p(p);
    default:
        return extract32(*p, index * bits % 8, bits);
    }
}

static inline void pto_store_element(void *base, unsigned bits, size_t index,
                                     uint64_t value)
{
    uint8_t *p = pto_element_address(base, bits, index);

    switch (bits) {
    case 8:
        *p = value;
        break;
    case 16:
        stw_he_p(p, value);
        break;
    case 32:
        stl_he_p(p, value);
        break;
    case 64:
        stq_he_p(p, value);
        break;
    default:
        *p = deposit32(*p, index * bits % 8, bits, value);
    }
}

/* Scans of a rectangle, for what must be refused before a kernel runs. */
bool pto_any_zero_integer(PTODataType type, const void *base, size_t stride,
                          size_t rows, size_t columns);
bool pto_any_invalid_encoding(PTODataType type, const void *base, size_t stride,
                              size_t rows, size_t columns);

typedef struct PTOBounds {
    int32_t least, greatest;
    uint32_t bits; /* those that any word has */
} PTOBounds;

PTOBounds pto_bounds_of_words(const PTOKernels *kernels, const int32_t *words,
                              size_t stride, size_t rows, size_t columns);

#endif
