/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: matmul FILE TURNS
 *
 * What matmul.S does in FP32, by OpenBLAS.
 */
#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>

static _Alignas(64) float factors[2][SIZE * SIZE], product[SIZE][SIZE];

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;

    if (!file || fread(factors, sizeof(factors), 1, file) != 1) {
        return EXIT_FAILURE;
    }
    for (long turn = atol(argv[2]); turn > 0; turn--) {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIZE, SIZE, SIZE,
                    1, factors[0], SIZE, factors[1], SIZE, 0, product[0], SIZE);
    }
    return fwrite(product[SIZE - PRINTED_ROWS], sizeof(*product), PRINTED_ROWS,
                  stdout) != PRINTED_ROWS;
}
