/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A tiled product of matrices of any size.
 *
 *     qemu-system-pto -nographic -kernel matmul.elf -append "M N K"
 *
 * prints the product of an M x K and a K x N matrix, each 33 x 33 by default.
 */
#include <pto/tile.h>
#include <stdio.h>
#include <stdlib.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))

/* One bundle's share of the work. The layout M32 has no more rows. */
enum { TILE_M = 32, TILE_N = 32, TILE_K = 32 };

/* The matrix unit wants layouts of its own, which TLOAD and TSTORE convert. */
typedef PTO_TILE(FP32, TILE_M, TILE_K, PTO_M32) Left;
typedef PTO_TILE(FP32, TILE_K, TILE_N, PTO_N8) Right;
typedef PTO_TILE(FP32, TILE_M, TILE_N, PTO_M32) Sums;

/*
 * c = a * b, all row-major.
 *
 * At a ragged edge a tile keeps its size in bytes, and only its valid region
 * shrinks. Nothing outside that is loaded, added or stored, so the matrices
 * need no padding.
 */
static void multiply(float *c, const float *a, const float *b, long m, long n,
                     long k)
{
    const long a_stride = k * sizeof(*a), stride = n * sizeof(*b);

    for (long row = 0; row < m; row += TILE_M) {
        for (long column = 0; column < n; column += TILE_N) {
            long rows = MIN(TILE_M, m - row), columns = MIN(TILE_N, n - column);
            long done = 0;
            Sums sums;

            /* The sums stay in a tile while the terms go by. */
            do {
                long terms = MIN(TILE_K, k - done);
                Left left;
                Right right;

                PTO_VALID(rows, terms,
                          TLOAD(left, &a[row * k + done], a_stride));
                PTO_VALID(terms, columns,
                          TLOAD(right, &b[done * n + column], stride));
                if (done == 0) {
                    PTO_VALID_PRODUCT(rows, columns, terms,
                                      TMATMUL(sums, left, right));
                } else {
                    PTO_VALID_PRODUCT(rows, columns, terms,
                                      TMATMUL_ACC(sums, sums, left, right));
                }
                done += terms;
            } while (done < k);

            PTO_VALID(rows, columns,
                      TSTORE(&c[row * n + column], stride, sums));
        }
    }
}

/* Element i is (i * i mod period - period / 2) / 8. */
static void fill(float *matrix, long count, long period)
{
    for (long i = 0; i < count; i++) {
        matrix[i] = (i * i % period - period / 2) / 8.0f;
    }
}

/* Zero unless @text is a number from 1 to 4096. */
static long parse_extent(const char *text)
{
    char *end;
    long extent = strtol(text, &end, 10);

    return !*end && extent > 0 && extent <= 4096 ? extent : 0;
}

int main(int argc, char **argv)
{
    long m = 33, n = 33, k = 33;
    float *a, *b, *c;

    if (argc == 4) {
        m = parse_extent(argv[1]);
        n = parse_extent(argv[2]);
        k = parse_extent(argv[3]);
    }
    if ((argc > 1 && argc != 4) || !m || !n || !k) {
        fprintf(stderr, "usage: matmul [M N K], each from 1 to 4096\n");
        return EXIT_FAILURE;
    }
    a = malloc((m * k + k * n + m * n) * sizeof(*a));
    if (!a) {
        perror("matmul");
        return EXIT_FAILURE;
    }
    b = a + m * k;
    c = b + k * n;
    fill(a, m * k, 37);
    fill(b, k * n, 43);

    multiply(c, a, b, m, n, k);

    for (long i = 0; i < m * n; i++) {
        printf("%.9g%c", c[i], (i + 1) % n ? ' ' : '\n');
    }
    free(a);
    return EXIT_SUCCESS;
}
