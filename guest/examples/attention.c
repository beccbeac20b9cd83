/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Flash attention: output = softmax(queries * keys' / sqrt(HEAD)) * values.
 *
 *     pto-run --pes=4 attention.elf
 *
 * The keys go by in blocks, and the sums so far are scaled down whenever a
 * row's maximum grows, so the whole matrix of scores never exists.
 *
 * -DOVERRUN and -DRACE each plant a mistake, which docs/walk.md then finds.
 */
#include <math.h>
#include <pto/sys.h>
#include <pto/tile.h>
#include <stdio.h>

enum { QUERIES = 126, KEYS = 256, HEAD = 64 };
enum { BAND = 16, BLOCK = HEAD }; /* the queries and the keys of one step */

_Alignas(1024) float output[QUERIES][HEAD];
_Alignas(1024) float queries[QUERIES][HEAD], keys[KEYS][HEAD];
_Alignas(1024) float values[KEYS][HEAD], transposed_keys[HEAD][KEYS];
int inputs_are_given; /* by Python or a debugger */

typedef PTO_TILE(FP32, BAND, HEAD) Rows;
typedef PTO_TILE(FP32, BAND, 1) PerRow;
typedef float Buffer[BAND][HEAD];

/* The matrix unit has layouts of its own, so the way there is by memory. */
PTO_INLINE Rows multiply(Rows a, const float *b, long stride)
{
    PTO_TILE(FP32, BAND, HEAD, PTO_M16) left, product;
    PTO_TILE(FP32, HEAD, HEAD, PTO_N8) right;
    Buffer buffer;

    TSTORE(buffer, sizeof(buffer[0]), a);
    TLOAD(left, buffer, sizeof(buffer[0]));
    TLOAD(right, b, stride);
    TMATMUL(product, left, right);
    TSTORE(buffer, sizeof(buffer[0]), product);
    TLOAD(a, buffer, sizeof(buffer[0]));
    return a;
}

/* The last band has fewer rows than a tile. */
static void attend(long first, long rows)
{
    Buffer band = { };
    Rows query, scores, sums;
    PerRow maximum, total, before, part, shrink;

    PTO_VALID(rows, HEAD, TLOAD(query, queries[first], sizeof(queries[0]));
                          TSTORE(band, sizeof(band[0]), query));
    TLOAD(query, band, sizeof(band[0]));
    TMULS(query, query, 1 / sqrtf(HEAD));
    TEXPANDS(maximum, -INFINITY);
    TEXPANDS(total, 0);
    TEXPANDS(sums, 0);

    for (long key = 0; key < KEYS; key += BLOCK) {
        scores = multiply(query, &transposed_keys[0][key],
                          sizeof(transposed_keys[0]));
        before = maximum;
        TROWMAX(part, scores);
        TMAX(maximum, maximum, part);
        TROWEXPANDEXPDIF(scores, scores, maximum);
        TSUB(shrink, before, maximum);
        TEXP(shrink, shrink);

        TROWSUM(part, scores);
        TFMA(total, total, shrink, part);
        TROWEXPANDMUL(sums, sums, shrink);
        scores = multiply(scores, values[key], sizeof(values[0]));
        TADD(sums, sums, scores);
    }
    TROWEXPANDDIV(sums, sums, total);
#ifdef OVERRUN
    rows = BAND;
#endif
    PTO_VALID(rows, HEAD, TSTORE(output[first], sizeof(output[0]), sums));
}

static void transpose_keys(long first, long count)
{
    for (long key = first; key < first + count; key++) {
        for (long n = 0; n < HEAD; n++) {
            transposed_keys[n][key] = keys[key][n];
        }
    }
}

static void attention(void *unused)
{
    long pe = pto_pe_id(), pes = pto_pe_count();

    transpose_keys(KEYS * pe / pes, KEYS * (pe + 1) / pes - KEYS * pe / pes);
#ifndef RACE
    pto_barrier();
#endif
    for (long first = pe * BAND; first < QUERIES; first += pes * BAND) {
        attend(first, QUERIES - first < BAND ? QUERIES - first : BAND);
    }
}

static void fill(float matrix[][HEAD], int rows, int period)
{
    for (int row = 0; row < rows; row++) {
        for (int n = 0; n < HEAD; n++) {
            matrix[row][n] = (row + 1) * (n + 1) % period / 8.0f - 1;
        }
    }
}

int main(void)
{
    const float *last = output[QUERIES - 1];

    if (!inputs_are_given) {
        fill(queries, QUERIES, 17);
        fill(keys, KEYS, 19);
        fill(values, KEYS, 23);
    }
    pto_run_on_all_pes(attention, NULL);
    printf("%.4f %.4f %.4f\n", last[0], last[1], last[2]);
    return 0;
}
