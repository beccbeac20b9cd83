/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sizes that the compiler works out, empty and ragged regions, and tiles that
 * outlive calls, on four PEs. Prints the line of each check that fails.
 */
#include <pto/sys.h>
#include <pto/tile.h>
#include <setjmp.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))
#define EXPECT(test) if (!(test)) printf("line %d\n", __LINE__)

typedef PTO_TILE(S32, 4, 8) Tile;

static volatile int none, two = 2, three = 3;
static int in[8][8], out[8][8];

static NOINLINE void shift_hands(void)
{
    Tile a;

    for (int i = 0; i < 16; i++) {
        TEXPANDS(a, -1);
    }
}

static int total(void)
{
    int sum = 0;

    for (int i = 0; i < 64; i++) {
        sum += out[i / 8][i % 8];
        out[i / 8][i % 8] = 0;
    }
    return sum;
}

static void small_tiles(void)
{
    PTO_TILE(S32, 1, 8) ints;
    PTO_TILE(S8, 1, 8) bytes;
    PTO_TILE(FP64, 1, 8) doubles;
    PTO_TILE(FP16, 1, 8) halves;
    PTO_TILE(FP16, 1, 1) most;
    PTO_TILE(FP32, 1, 8) singles;
    PTO_TILE(S32, 1, 8, PTO_COLUMNS(64) | PTO_BYTES(1024)) roomy;
    PTO_TILE(S32, 1, 8, PTO_NZ) fractal;
    PTO_PREDICATE(1, 8) p;

    TLOAD(ints, in, 0);
    TCVT(bytes, ints);
    TCVT(doubles, bytes);
    TCMPS(p, doubles, 5, GE);
    TCVT(halves, doubles);
    TSELS(bytes, p, bytes, 100);
    TCVT(ints, bytes);
    TSTORE(out, 0, ints);
    EXPECT(total() == 500 + 5 + 6 + 7);

    TROWMAX(most, halves);
    TROWEXPANDEXPDIF(singles, halves, most);
    TCVT(ints, singles);
    TSTORE(out, 0, ints);
    EXPECT(out[0][7] == 1 && total() == 1);

#if __PTO_RELEASE__ < 5901
    PTO_TILE(U32, 1, 8) places;
    PTO_TILE(S32, 1, 32) wide;
    int row[32];

    TSORT(halves, places, halves, 1);
    TSTORE(out, 0, places);
    EXPECT(out[0][0] == 7 && total() == 28);
    TFILLPAD(wide, ints, 2);
    TSTORE(row, 0, wide);
    EXPECT(row[0] == 0 && row[7] == 1 && row[31] == 2);
#endif

    TEXPANDS(roomy, 3);
    TADD(roomy, roomy, ints);
    TCVT(fractal, roomy);
    TSTORE(out, 0, fractal);
    EXPECT(total() == 25);
}

static void empty_regions(void)
{
    PTO_TILE(FP32, 4, 4, PTO_M16) left, sums;
    PTO_TILE(FP32, 4, 4, PTO_N8) right;
    Tile a;

    TEXPANDS(a, 1);
    PTO_VALID(none, 8, TEXPANDS(a, 7));
    PTO_VALID(4, none - 1, TLOAD(a, 1, 1));
    PTO_VALID(0, 0, TSTORE(1, 1, a));
    PTO_VALID_PRODUCT(4, 4, none, TLOAD(left, 1, 1); TLOAD(right, 1, 1);
                      TMATMUL(sums, left, right));
    TSTORE(out, 32, a);
    EXPECT(total() == 32);
}

PTO_INLINE Tile plus_its_like(Tile a, const int *from)
{
    Tile b;

    PTO_RAGGED(PTO_VALID_ROWS(a), PTO_VALID_COLUMNS(a), TLOAD(b, from, 32));
    TADD(a, a, b);
    return a;
}

static void ragged_tiles(int rows, int columns)
{
    PTO_TILE(S32, 1, 8) row;
    PTO_TILE(S8, 4, 8) bytes;
    PTO_TILE(S8, 4, 8, PTO_M16) left;
    PTO_TILE(S8, 8, 4, PTO_N8) right;
    PTO_TILE(S32, 4, 4, PTO_M16) sums;
    static const signed char ones[8] = { 1, 1, 1, 1, 1, 1, 1, 1 };
    int sum = 0, count = rows > 0 ? rows * columns : 0;
    Tile a;

    for (int i = 0; i < count; i++) {
        sum += in[i / columns][i % columns];
    }
    PTO_RAGGED(rows, columns, TLOAD(a, in, 32));
    EXPECT(PTO_VALID_ROWS(a) * PTO_VALID_COLUMNS(a) == count);
    TCVT(bytes, a);
    shift_hands();
    TCVT(a, bytes);
    a = plus_its_like(a, in[0]);
#if __PTO_RELEASE__ < 5901
    PTO_TILE(S32, 8, 4) turned;

    TTRANS(turned, a);
    TSTORE(out, 32, turned);
    EXPECT(!count || out[columns - 1][0] == 2 * in[0][columns - 1]);
    EXPECT(total() == 2 * sum);
#endif
    TCOLSUM(row, a);
    TSTORE(out, 32, row);
    EXPECT(total() == 2 * sum);

    PTO_RAGGED(rows, columns, TLOAD(left, ones, 0));
    PTO_RAGGED(columns, 3, TLOAD(right, ones, 0));
    shift_hands();
    TMATMUL(sums, left, right);
    TSTORE(out, 32, sums);
    EXPECT(total() == 3 * count);
}

static void jumping_back(void)
{
    static jmp_buf back;
    Tile kept, other;

    TEXPANDS(kept, 2);
    if (setjmp(back)) {
        TSTORE(out, 32, kept);
        EXPECT(total() == 64);
        return;
    }
    TEXPANDS(other, 5);
    shift_hands();
    TSTORE(out, 32, other);
    longjmp(back, 1);
}

/* A PE must not try to save a tile that it does not have. */
static void masks(void *unused __attribute__((unused)))
{
    PTO_TILE(S32, 1, 8, PTO_MASK(8)) first;
    PTO_TILE(S32, 1, 8) a;
    PTO_PREDICATE(1, 8) p;
    int pe = pto_pe_id();

    if (pe < three) {
        TEXPANDS(a, pe, mask=1110);
    } else {
        TEXPANDS(a, 7, mask=0001);
    }
    TCMPS(p, a, 1, EQ, mask=1100);
    TEXPANDS(first, 0, mask=0000);
    TEXPANDS(first, 9);
    shift_hands();
    TSTORE(out[pe], 0, a);
    TSELS(a, p, a, 50, mask=1100);
    shift_hands();
    TSTORE(out[5 + pe % 2], 0, a, mask=1100);
    TSTORE(out[4], 0, first);
}

int main(void)
{
    for (int i = 0; i < 64; i++) {
        in[i / 8][i % 8] = i;
    }
    small_tiles();
    empty_regions();
    ragged_tiles(three, 5);
    ragged_tiles(4, 8);
    ragged_tiles(none, 5);
    ragged_tiles(-two, 5);
    ragged_tiles(two, none);
    jumping_back();
    total();
    pto_run_on_all_pes(masks, NULL);
    EXPECT(total() == 8 * (1 + 2 + 7 + 9 + 50 + 1));
    puts("checked");
}
