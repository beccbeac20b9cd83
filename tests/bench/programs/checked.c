/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Work that all PEs share, to time the checker. WORK names the function.
 */
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <pto/sys.h>
#include <pto/tile.h>

#define SIDE 512
#define STEP 32

float a[SIDE][SIDE], b[SIDE][SIDE], c[SIDE][SIDE];
static unsigned offsets[STEP][STEP];
/* The offset of each element of c, once. */
static unsigned shuffled[SIDE / 2][STEP * STEP];
static float table[1 << 23];
static atomic_int tickets;
static int pes;

static void product(void *unused)
{
    for (int row = pto_pe_id() * STEP; row < SIDE; row += pes * STEP) {
        for (int column = 0; column < SIDE; column += STEP) {
            PTO_TILE(FP32, STEP, STEP) left, right, sum;

            TEXPANDS(sum, 0);
            for (int k = 0; k < SIDE; k += STEP) {
                TLOAD(left, &a[row][k], sizeof(a[0]));
                TLOAD(right, &b[k][column], sizeof(b[0]));
                TMUL(left, left, right);
                TADD(sum, sum, left);
            }
            TSTORE(&c[row][column], sizeof(c[0]), sum);
        }
    }
}

static void copy(void *unused)
{
    for (int turn = 0; turn < 16; turn++) {
        for (int row = pto_pe_id() * 8; row < SIDE; row += pes * 8) {
            PTO_TILE(FP32, 8, SIDE) rows;

            TLOAD(rows, a[row], sizeof(a[0]));
            TSTORE(c[row], sizeof(c[0]), rows);
        }
        pto_barrier();
    }
}

/* Each tile is loaded five times, one element apart, so no row is aligned. */
static void halo(void *unused)
{
    for (int row = 1 + pto_pe_id() * STEP; row < SIDE - STEP;
         row += pes * STEP) {
        for (int column = 1; column < SIDE - STEP; column += STEP) {
            PTO_TILE(FP32, STEP, STEP) sum, next;

            TLOAD(sum, &a[row][column], sizeof(a[0]));
            for (int side = -1; side <= 1; side += 2) {
                TLOAD(next, &a[row + side][column], sizeof(a[0]));
                TADD(sum, sum, next);
                TLOAD(next, &a[row][column + side], sizeof(a[0]));
                TADD(sum, sum, next);
            }
            TSTORE(&c[row][column], sizeof(c[0]), sum);
        }
    }
}

/* At this pitch each row starts somewhere else in a line of the host's. */
#define PITCH (SIDE - 11)
#define ODD(array, row, column) ((float *)(array) + (row) * PITCH + (column))

static bool draw_tile(int *row, int *column)
{
    int across = PITCH / STEP, ticket = atomic_fetch_add(&tickets, 1);

    *row = ticket / across * STEP;
    *column = ticket % across * STEP;
    return ticket < across * across;
}

static void scale(void *unused)
{
    PTO_TILE(FP32, STEP, STEP) tile;

    for (int row, column; draw_tile(&row, &column);) {
        TLOAD(tile, ODD(a, row, column), sizeof(float[PITCH]));
        TMULS(tile, tile, 3);
        TSTORE(ODD(c, row, column), sizeof(float[PITCH]), tile);
    }
}

static void window(void *unused)
{
    PTO_TILE(FP32, STEP, STEP) sum, next;

    for (int row, column; draw_tile(&row, &column);) {
        TEXPANDS(sum, 0);
        for (int n = 0; n < 5 * 5; n++) {
            TLOAD(next, ODD(a, row + n / 5, column + n % 5),
                  sizeof(float[PITCH]));
            TADD(sum, sum, next);
        }
        TSTORE(ODD(c, row, column), sizeof(float[PITCH]), sum);
    }
}

/* Motion search: a block of bytes is held to each of 33 x 33 positions. */
static void match(void *unused)
{
    PTO_TILE(U8, 16, 16) block, next, sum;

    for (int row, column; draw_tile(&row, &column);) {
        TLOAD(block, ODD(b, row, column), sizeof(float[PITCH]));
        TEXPANDS(sum, 0);
        for (int y = 0; y < 33; y++) {
            for (int x = 0; x < 33; x++) {
                TLOAD(next, (char *)ODD(a, row + y, column) + x,
                      sizeof(float[PITCH]));
                TXOR(next, next, block);
                TADD(sum, sum, next);
            }
        }
        TSTORE(ODD(c, row, column), sizeof(float[PITCH]), sum);
    }
}

/* A wavelet's step in place: even and odd rows become sums and differences. */
static void wavelet(void *unused)
{
    PTO_TILE(FP32, STEP / 2, STEP) even, odd, sum;

    for (int row, column; draw_tile(&row, &column);) {
        TLOAD(even, ODD(c, row, column), 2 * sizeof(float[PITCH]));
        TLOAD(odd, ODD(c, row + 1, column), 2 * sizeof(float[PITCH]));
        TADD(sum, even, odd);
        TSUB(odd, even, odd);
        TSTORE(ODD(c, row, column), sizeof(float[PITCH]), sum);
        TSTORE(ODD(c, row + STEP / 2, column), sizeof(float[PITCH]), odd);
    }
}

static void gather(void *unused)
{
    PTO_TILE(U32, STEP, STEP) at;
    PTO_TILE(FP32, STEP, STEP) found;

    TLOAD(at, offsets, sizeof(offsets[0]));
    for (int row = pto_pe_id() * 2; row < SIDE; row += pes * 2) {
        MGATHER(found, a[row / 2], at);
        TSTORE(c[row], sizeof(offsets[0]), found);
    }
}

static void gather_bytes(void *unused)
{
    PTO_TILE(U32, STEP, STEP) at;
    PTO_TILE(U8, STEP, STEP) found;

    TLOAD(at, offsets, sizeof(offsets[0]));
    for (int row = pto_pe_id() * 2; row < SIDE; row += pes * 2) {
        MGATHER(found, (char *)a + row * 999, at);
        TSTORE(c[row], STEP, found);
    }
}

/* The PEs' elements lie side by side, all over one array. */
static void scatter(void *unused)
{
    PTO_TILE(U32, STEP, STEP) at;
    PTO_TILE(FP32, STEP, STEP) values;

    TLOAD(at, offsets, sizeof(offsets[0]));
    TANDS(at, at, -pes * 4);
    for (int row = pto_pe_id() * 2; row < SIDE; row += pes * 2) {
        TLOAD(values, a[row], sizeof(offsets[0]));
        MSCATTER(&c[row / 2][pto_pe_id()], at, values);
    }
}

/* Each of its 32 copies of the scatter is a place of its own. */
static void unrolled(void *unused)
{
    PTO_TILE(U32, STEP, STEP) at;
    PTO_TILE(FP32, STEP, STEP) values;

    for (int row = pto_pe_id() * 32; row < SIDE / 2; row += pes * 32) {
#pragma clang loop unroll(full)
        for (int n = 0; n < 32; n++) {
            TLOAD(at, shuffled[row + n], sizeof(offsets[0]));
            TLOAD(values, a[2 * (row + n)], sizeof(offsets[0]));
            MSCATTER(c, at, values);
        }
    }
}

/* The PEs draw tickets for their work, and update elements all over c. */
static void update(void *unused)
{
    PTO_TILE(U32, STEP, STEP) at;
    PTO_TILE(FP32, STEP, STEP) values, steps;

    for (int row; (row = atomic_fetch_add(&tickets, 1)) < SIDE / 2;) {
        TLOAD(at, shuffled[row], sizeof(offsets[0]));
        TLOAD(steps, a[2 * row], sizeof(offsets[0]));
        MGATHER(values, c, at);
        TADD(values, values, steps);
        MSCATTER(c, at, values);
    }
}

/* The same with the smallest tiles, where a bundle's fixed cost counts. */
static void small_update(void *unused)
{
    PTO_TILE(U32, 1, STEP) at;
    PTO_TILE(FP32, 1, STEP) values;

    for (int n = pto_pe_id() * STEP; n < SIDE * SIDE; n += pes * STEP) {
        TLOAD(at, shuffled[0] + n, sizeof(offsets[0]));
        MGATHER(values, c, at);
        TADDS(values, values, 1);
        MSCATTER(c, at, values);
    }
}

/* A ticket for each small tile, which goes to other lanes. */
static void small_move(void *unused)
{
    PTO_TILE(U32, 1, STEP) from, to;
    PTO_TILE(FP32, 1, STEP) values;

    for (int n; (n = atomic_fetch_add(&tickets, 2 * STEP)) < SIDE * SIDE;) {
        TLOAD(from, shuffled[0] + n, sizeof(offsets[0]));
        TLOAD(to, shuffled[0] + n + STEP, sizeof(offsets[0]));
        MGATHER(values, c, from);
        MSCATTER(c, to, values);
    }
}

/* The worst case: the same in large tiles, all over a quarter of the table. */
static void large_move(void *unused)
{
    PTO_TILE(U32, STEP, STEP) random, at;
    PTO_TILE(FP32, STEP, STEP) values;

    TLOAD(random, offsets, sizeof(offsets[0]));
    while (atomic_fetch_add(&tickets, 1) < 4096) {
        TMULS(random, random, 69069);
        TADDS(random, random, 1 + 2 * pto_pe_id());
        TSHRS(at, random, 6);
        TANDS(at, at, (sizeof(table) / 4 - 1) & -4 * pes);
        TADDS(at, at, 4 * pto_pe_id());
        MGATHER(values, table, at);
        TXORS(at, at, 4096);
        MSCATTER(table, at, values);
    }
}

/* Sums of random rows of a table, as for embeddings. */
static void embed(void *unused)
{
    static unsigned seeds[64];
    unsigned at = seeds[pto_pe_id()] + pto_pe_id() * 7777;
    PTO_TILE(FP32, 1, 2 * STEP) row, sum;

    TEXPANDS(sum, 0);
    for (int n = 0; n < SIDE * SIDE; n += pes) {
        at = at * 69069 + 1;
        TLOAD(row, &table[(at >> 15) * 2 * STEP], 0);
        TADD(sum, sum, row);
    }
    TSTORE(c[pto_pe_id()], 0, sum);
    seeds[pto_pe_id()] = at;
}

/* For each ticket, random elements of a table that no cache holds. */
static void look_up(void *unused)
{
    PTO_TILE(U32, STEP, STEP) at;
    PTO_TILE(FP32, STEP, STEP) found;

    TLOAD(at, offsets, sizeof(offsets[0]));
    while (atomic_fetch_add(&tickets, 1) < 4096) {
        TMULS(at, at, 69069);
        TADDS(at, at, 4 + 8 * pto_pe_id());
        TANDS(at, at, sizeof(table) - 1);
        MGATHER(found, table, at);
    }
}

#if __PTO_RELEASE__ >= 5901
static void count(void *unused)
{
    PTO_TILE(U32, STEP, STEP) at, ones;

    TEXPANDS(ones, 1);
    for (int row = pto_pe_id() * 2; row < SIDE; row += pes * 2) {
        TLOAD(at, offsets, sizeof(offsets[0]));
        TANDS(at, at, 0xffc);
        MSCATTER_ADD(c, at, ones);
    }
}

/* The same with a bin in each element of c. */
static void histogram(void *unused)
{
    PTO_TILE(U32, STEP, STEP) at, ones;

    TEXPANDS(ones, 1);
    for (int row = pto_pe_id(); row < SIDE / 2; row += pes) {
        TLOAD(at, shuffled[row], sizeof(offsets[0]));
        MSCATTER_ADD(c, at, ones);
    }
}
#else
#define histogram NULL
#endif

static void stencil(void *unused)
{
    for (int row = pto_pe_id(); row < SIDE; row += pes) {
        for (int column = 1; column < SIDE - 1; column++) {
            ((int *)c[row ^ 8])[column] =
                ((int *)a[row])[column - 1] + ((int *)a[row])[column + 1];
        }
    }
}

/* Random words of one table, which all PEs read. */
static void scalar_look_up(void *unused)
{
    unsigned at = pto_pe_id(), sum = 0;

    for (int n = 0; n < SIDE * SIDE; n++) {
        at = at * 69069 + 1;
        sum += ((unsigned *)a)[at / (UINT_MAX / (SIDE * SIDE) + 1)];
    }
    c[pto_pe_id()][0] = sum;
}

static void fill(void *unused)
{
    size_t count = (128 << 20) / sizeof(int) / pes;
    int *volatile words = malloc(sizeof(int[count]));

    for (int *word = words, *end = word + count; word < end; word++) {
        *word = end - word;
    }
}

/* Each PE has a text and a copy of it, for the C library to work on. */
#define TEXT_BYTES (64 << 10)

static char *own_text(void)
{
    return (char *)table + pto_pe_id() * 2 * TEXT_BYTES;
}

static void blocks(void *unused)
{
    char *text = own_text();

    memset(text, 'a', TEXT_BYTES - 1);
    memcpy(text + TEXT_BYTES, text, TEXT_BYTES);
}

static void strings(void *unused)
{
    char *volatile text = own_text();

    if (!*text) {
        blocks(NULL);
    }
    strcpy(text + TEXT_BYTES, text);
    c[pto_pe_id()][0] = strcmp(text + TEXT_BYTES, text) + strlen(text);
}

static void shuffle(unsigned *all, unsigned count)
{
    for (unsigned n = 0; n < count; n++) {
        unsigned other = rand() % (n + 1);

        all[n] = all[other];
        all[other] = n * sizeof(float);
    }
}

/* In tiles, since memset() is scalar code in one release. */
static void fill_table(void)
{
    PTO_TILE(FP32, STEP, STEP) ones;

    TEXPANDS(ones, 1);
    for (size_t n = 0; n < sizeof(table) / sizeof(float); n += STEP * STEP) {
        TSTORE(&table[n], sizeof(offsets[0]), ones);
    }
}

int main(int argc, char **argv)
{
    pes = pto_pe_count();
    for (int n = 0; n < STEP * STEP; n++) {
        offsets[n / STEP][n % STEP] = rand() % (SIDE * SIDE / 2) * 4;
    }
    if (WORK == unrolled || WORK == update || WORK == small_update ||
        WORK == small_move || WORK == histogram) {
        shuffle(shuffled[0], SIDE * SIDE);
    }
    if (WORK == look_up || WORK == embed) {
        fill_table();
    }
    for (int turn = atoi(argv[1]); turn > 0; turn--) {
        tickets = 0;
        pto_run_on_all_pes(WORK, NULL);
    }
    printf("%g\n", c[1][1]);
    return 0;
}
