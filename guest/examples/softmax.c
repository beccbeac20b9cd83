/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The softmax of each row of a matrix of any size.
 *
 *     qemu-system-pto -nographic -kernel softmax.elf -append "ROWS COLUMNS"
 *
 * prints it for the scores that score() gives, 3 x 6 of them by default.
 */
#include <math.h>
#include <pto/tile.h>
#include <stdio.h>
#include <stdlib.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))

enum { TILE_ROWS = 16, TILE_COLUMNS = 256, MAX_EXTENT = 4096 };

typedef PTO_TILE(FP32, TILE_ROWS, TILE_COLUMNS) Block;

/* One number for each row: what TROW* makes, and TROWEXPAND* spreads. */
typedef PTO_TILE(FP32, TILE_ROWS, 1) PerRow;

/*
 * Replaces each x in up to TILE_ROWS rows by exp(x - max) / sum(exp(x - max)).
 * Taking the row's maximum off changes nothing in exact arithmetic, but keeps
 * exp() from overflowing.
 *
 * A row may be longer than a tile, so each of the three steps walks along it.
 * PTO_VALID shrinks the tiles' valid region to what is left at the edges.
 */
static void softmax_of_band(float *band, long rows, long columns)
{
    const long stride = columns * sizeof(*band); /* in bytes */
    PerRow maximum, sum, part;
    Block x;

    PTO_VALID(rows, 1, TEXPANDS(maximum, -INFINITY); TEXPANDS(sum, 0));

    for (long left = 0; left < columns; left += TILE_COLUMNS) {
        PTO_VALID(rows, MIN(TILE_COLUMNS, columns - left),
                  TLOAD(x, band + left, stride);
                  TROWMAX(part, x));
        PTO_VALID(rows, 1, TMAX(maximum, maximum, part));
    }

    /* One operation both subtracts and takes the exponential. */
    for (long left = 0; left < columns; left += TILE_COLUMNS) {
        PTO_VALID(rows, MIN(TILE_COLUMNS, columns - left),
                  TLOAD(x, band + left, stride);
                  TROWEXPANDEXPDIF(x, x, maximum);
                  TSTORE(band + left, stride, x);
                  TROWSUM(part, x));
        PTO_VALID(rows, 1, TADD(sum, sum, part));
    }

    for (long left = 0; left < columns; left += TILE_COLUMNS) {
        PTO_VALID(rows, MIN(TILE_COLUMNS, columns - left),
                  TLOAD(x, band + left, stride);
                  TROWEXPANDDIV(x, x, sum);
                  TSTORE(band + left, stride, x));
    }
}

/* In every row but the first, a plain exp() would give infinity or zero. */
static float score(long row, long column)
{
    return (row % 2 ? 200 : -200) * row + (row + column) * column % 61 / 8.0f;
}

int main(int argc, char **argv)
{
    long rows = 3, columns = 6;
    char *end[2] = { "", "" };
    float *matrix;

    if (argc == 3) {
        rows = strtol(argv[1], &end[0], 10);
        columns = strtol(argv[2], &end[1], 10);
    }
    if ((argc > 1 && argc != 3) || *end[0] || *end[1] || rows < 1 ||
        columns < 1 || rows > MAX_EXTENT || columns > MAX_EXTENT) {
        fprintf(stderr, "usage: softmax [ROWS COLUMNS], each from 1 to %d\n",
                MAX_EXTENT);
        return EXIT_FAILURE;
    }
    matrix = malloc(rows * columns * sizeof(*matrix));
    if (!matrix) {
        perror("softmax");
        return EXIT_FAILURE;
    }
    for (long i = 0; i < rows * columns; i++) {
        matrix[i] = score(i / columns, i % columns);
    }

    for (long top = 0; top < rows; top += TILE_ROWS) {
        softmax_of_band(&matrix[top * columns], MIN(TILE_ROWS, rows - top),
                        columns);
    }

    for (long i = 0; i < rows * columns; i++) {
        printf("%.7g%c", matrix[i], (i + 1) % columns ? ' ' : '\n');
    }
    free(matrix);
    return EXIT_SUCCESS;
}
