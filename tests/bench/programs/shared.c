/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: shared TURNS
 *
 * Four PEs load each part of B together, as a Shared tile, and each multiplies
 * its own rows of A by it. Print the sum of the product's elements.
 */
#include <pto/sys.h>
#include <pto/tile.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 512, M = 32, N = 64, K = 64, STRIDE = SIZE * sizeof(float) };

static _Alignas(64) float a[SIZE][SIZE], b[SIZE][SIZE], c[SIZE][SIZE];

static void multiply(void *unused)
{
    for (long row = pto_pe_id() * M; row < SIZE; row += 4 * M) {
        for (long column = 0; column < SIZE; column += N) {
            PTO_TILE(FP32, M, K, PTO_M32) left;
            PTO_SHARED(0, FP32, K, N) right;
            PTO_TILE(FP32, M, N, PTO_M32) sums;

            TLOAD(left, a[row], STRIDE);
            TLOAD(right, &b[0][column], STRIDE);
            TMATMUL(sums, left, right);
            for (long k = K; k < SIZE; k += K) {
                TLOAD(left, &a[row][k], STRIDE);
                TLOAD(right, &b[k][column], STRIDE);
                TMATMUL_ACC(sums, sums, left, right);
            }
            TSTORE(&c[row][column], STRIDE, sums);
        }
    }
}

int main(int argc, char **argv)
{
    double total = 0;

    for (int i = 0; i < SIZE * SIZE; i++) {
        a[i / SIZE][i % SIZE] = i % 7;
        b[i / SIZE][i % SIZE] = i % 11;
    }
    for (long turn = atol(argv[1]); turn > 0; turn--) {
        pto_run_on_all_pes(multiply, NULL);
    }
    for (int i = 0; i < SIZE * SIZE; i++) {
        total += c[i / SIZE][i % SIZE];
    }
    printf("%.0f\n", total);
    return 0;
}
