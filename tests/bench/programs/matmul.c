/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: matmul FILE TURNS
 *
 * What matmul.S does: in FP32 by OpenBLAS, or with -DBYTES by oneDNN.
 */
#include <stdio.h>
#include <stdlib.h>

#ifdef BYTES
#include <oneapi/dnnl/dnnl.h>

static _Alignas(64) int8_t factors[2][SIZE * SIZE];
static _Alignas(64) int32_t product[SIZE][SIZE];

/* An unsigned left factor is its fastest case, and ours is never negative. */
static void multiply(void)
{
    const int32_t no_offset = 0;

    dnnl_gemm_u8s8s32('N', 'N', 'F', SIZE, SIZE, SIZE, 1,
                      (const uint8_t *)factors[0], SIZE, 0, factors[1], SIZE, 0,
                      0, product[0], SIZE, &no_offset);
}
#else
#include <cblas.h>

static _Alignas(64) float factors[2][SIZE * SIZE], product[SIZE][SIZE];

static void multiply(void)
{
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIZE, SIZE, SIZE, 1,
                factors[0], SIZE, factors[1], SIZE, 0, product[0], SIZE);
}
#endif

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;

    if (!file || fread(factors, sizeof(factors), 1, file) != 1) {
        return EXIT_FAILURE;
    }
    for (long turn = atol(argv[2]); turn > 0; turn--) {
        multiply();
    }
    return fwrite(product[SIZE - PRINTED_ROWS], sizeof(*product), PRINTED_ROWS,
                  stdout) != PRINTED_ROWS;
}
