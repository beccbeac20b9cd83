/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * B.FPATR's maxima of rows, and of groups of columns.
 */
#include "qemu/osdep.h"
#include "matrix.h"

/* The magnitude of the least S32 overflows, and saturates. */
static uint32_t absolute(PTODataType type, uint32_t sum, unsigned *flags)
{
    if (type == PTO_U32 || sum <= INT32_MAX) {
        return sum;
    }
    if (type == PTO_FP32) {
        return sum & INT32_MAX;
    }
    if (sum == (uint32_t)INT32_MIN) {
        *flags |= PTO_FLAG_OF;
        return INT32_MAX;
    }
    return -sum;
}

static unsigned reduce_rows(const PTOKernels *kernels, PTOKernelOp op,
                            const PTOSums *sums, uint32_t *dst)
{
    PTOKernelArgs args = {
        .dst = dst,
        .dst_stride = 1,
        .a = sums->data,
        .a_stride = sums->stride,
        .rows = sums->rows,
        .columns = sums->columns,
        .want_flags = true,
    };

    return pto_kernel_run(pto_kernel(kernels, op, sums->type), &args);
}

static unsigned reduce_group(const PTOKernels *kernels, const PTOMaxima *maxima,
                             const PTOSums *group, uint32_t *dst)
{
    uint32_t greatest[PTO_MATRIX_MAX_ROWS], least[PTO_MATRIX_MAX_ROWS];
    PTODataType type = group->type;
    unsigned flags = reduce_rows(kernels, PTO_K_ROW_MAX, group, greatest);

    /* The greatest magnitude is that of one of the two extremes. */
    if (maxima->absolute) {
        reduce_rows(kernels, PTO_K_ROW_MIN, group, least);
    }
    for (size_t m = 0; m < group->rows; m++) {
        uint32_t result = greatest[m];

        if (maxima->absolute) {
            result = pto_compute(PTO_MAX, type, absolute(type, result, &flags),
                                 absolute(type, least[m], &flags), 0,
                                 PTO_ROUND_RNE, &flags);
        }
        if (maxima->seed) {
            uint32_t seed = maxima->seed[m * maxima->seed_stride];

            seed = maxima->absolute ? absolute(type, seed, &flags) : seed;
            result = pto_compute(PTO_MAX, type, seed, result, 0, PTO_ROUND_RNE,
                                 &flags);
        }
        dst[m * maxima->dst_stride] = result;
    }
    return flags;
}

unsigned pto_matrix_maxima(const PTOKernels *kernels, const PTOMaxima *maxima,
                           const PTOSums *sums)
{
    PTOSums group = *sums;
    uint32_t *dst = maxima->dst;
    unsigned flags = 0;

    for (size_t n = 0; n < sums->columns; n += maxima->group) {
        group.data = sums->data + n;
        group.columns = MIN(maxima->group, sums->columns - n);
        flags |= reduce_group(kernels, maxima, &group, dst++);
    }
    return flags;
}
