/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: attention TURNS
 *
 * Repeat a flash attention on the file DATA, and print the output. It is that
 * of the examples, tuned as its profile suggests: the bands are taller, and
 * the keys are transposed in tiles.
 */
#include <math.h>
#include <pto/tile.h>
#include <stdlib.h>
#include <unistd.h>

enum { BAND = 32, BLOCK = 128, SIDE = 32 };

/* With one PE in the mask, a tile is charged once. */
#define TILE(type, rows, columns, ...) \
    PTO_TILE(type, rows, columns, PTO_MASK(8) | (__VA_ARGS__ + 0))

typedef TILE(FP32, BAND, BLOCK) Scores;
typedef TILE(FP32, BAND, HEAD) Sums;
typedef TILE(FP32, BAND, 1) PerRow;

static _Alignas(64) const union {
    char bytes[(QUERIES + 2 * KEYS) * HEAD * sizeof(float)];
    struct {
        float queries[QUERIES][HEAD], keys[KEYS][HEAD], values[KEYS][HEAD];
    };
} in = { {
#embed DATA
} };

static _Alignas(64) float transposed_keys[HEAD][KEYS], output[QUERIES][HEAD];
static _Alignas(64) float scores_buffer[BAND][BLOCK], sums_buffer[BAND][HEAD];
static unsigned down_columns[HEAD][SIDE];

#define LOAD(tile, matrix, row, column) \
    TLOAD(tile, &(matrix)[row][column], sizeof((matrix)[0]))

/* The matrix unit has layouts of its own, so the way there is by memory. */
#define MOVE(to, from, buffer)                         \
    do {                                               \
        TSTORE(buffer, sizeof((buffer)[0]), from);     \
        LOAD(to, buffer, 0, 0);                        \
    } while (0)

static void transpose_keys(long first)
{
    TILE(FP32, HEAD, SIDE) columns;
#if __PTO_RELEASE__ < 5901
    TILE(FP32, SIDE, HEAD) rows;

    LOAD(rows, in.keys, first, 0);
    TTRANS(columns, rows);
#else
    TILE(U32, HEAD, SIDE) offsets;

    LOAD(offsets, down_columns, 0, 0);
    MGATHER(columns, in.keys[first], offsets);
#endif
    TSTORE(&transposed_keys[0][first], sizeof(transposed_keys[0]), columns);
}

static void attend(long first)
{
    TILE(FP32, BAND, HEAD, PTO_M32) query, weighted;
    TILE(FP32, BAND, BLOCK, PTO_M32) products;
    TILE(FP32, HEAD, BLOCK, PTO_N8) keys;
    TILE(FP32, BLOCK, HEAD, PTO_N8) values;
    PerRow maximum, total, before, part, shrink;
    Scores scores;
    Sums sums, more;

    LOAD(more, in.queries, first, 0);
    TMULS(more, more, 1 / sqrtf(HEAD));
    MOVE(query, more, sums_buffer);
    TEXPANDS(maximum, -INFINITY);
    TEXPANDS(total, 0);
    TEXPANDS(sums, 0);

    for (long key = 0; key < KEYS; key += BLOCK) {
        LOAD(keys, transposed_keys, 0, key);
        TMATMUL(products, query, keys);
        MOVE(scores, products, scores_buffer);

        before = maximum;
        TROWMAX(part, scores);
        TMAX(maximum, maximum, part);
        TROWEXPANDEXPDIF(scores, scores, maximum);
        TSUB(shrink, before, maximum);
        TEXP(shrink, shrink);
        TROWSUM(part, scores);
        TFMA(total, total, shrink, part);

        MOVE(products, scores, scores_buffer);
        LOAD(values, in.values, key, 0);
        TMATMUL(weighted, products, values);
        MOVE(more, weighted, sums_buffer);
        TROWEXPANDMUL(sums, sums, shrink);
        TADD(sums, sums, more);
    }
    TROWEXPANDDIV(sums, sums, total);
    TSTORE(output[first], sizeof(output[0]), sums);
}

int main(int argc, char **argv)
{
    for (int n = 0; n < HEAD * SIDE; n++) {
        down_columns[n / SIDE][n % SIDE] =
            (n % SIDE * HEAD + n / SIDE) * sizeof(float);
    }
    for (long turn = atol(argv[1]); turn > 0; turn--) {
        for (long first = 0; first < KEYS; first += SIDE) {
            transpose_keys(first);
        }

        /* The last band goes over some rows of the one before. */
        for (long first = 0; first < QUERIES; first += BAND) {
            attend(first + BAND > QUERIES ? QUERIES - BAND : first);
        }
    }
    return write(STDOUT_FILENO, output, sizeof(output)) < 0;
}
