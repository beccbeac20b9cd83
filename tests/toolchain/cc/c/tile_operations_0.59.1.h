/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of tile_operations.c for the operations that came with 0.59.1. */

typedef PTO_TILE(U32, R, C) Words;
typedef PTO_TILE(S32, R, C, PTO_M16) Cells;
typedef PTO_TILE(U32, R, C, PTO_M16) WordCells;
typedef PTO_TILE(U8, R, C, PTO_M16) CellPredicate;

#define WORDS(operation, value) CHECK(Words, unsigned, operation, value)
#define CELLS(operation, value) CHECK(Cells, int, operation, value)

static void (*volatile opaque)(void) = sorting;

static NOINLINE void atomics(void)
{
    unsigned values[R][C];
    Words a, b, at;

    FILL(a, int, A(r, c) + 4);
    FILL(b, int, B(r, c));
    FILL(at, int, (r * C + c) * sizeof(int));
#define UPDATED(operation, expression)                                  \
    WORDS(TSTORE(values, sizeof(values[0]), a); operation;              \
          TLOAD(d, values, sizeof(values[0])),                          \
          ({ int x = A(r, c) + 4, y = B(r, c); expression; }))
#define ATOMIC(name, expression)                                        \
    UPDATED(MGATHER_##name(d, values, at, b), expression);              \
    UPDATED(MSCATTER_##name(values, at, b), expression);                \
    UPDATED(TSTORE_##name(values, sizeof(values[0]), b), expression)
    ATOMIC(ADD, x + y);
    ATOMIC(MAX, MAX(x, y));
    ATOMIC(MIN, MIN(x, y));
    ATOMIC(AND, x & y);
    ATOMIC(OR, x | y);
    ATOMIC(XOR, x ^ y);
    ATOMIC(INC, x >= y ? 0 : x + 1);
    ATOMIC(DEC, !x || x > y ? y : x - 1);
    UPDATED(MGATHER_EXCH(d, values, at, b), y);
    UPDATED(MSCATTER_POPC(values, at), x + 1);
    WORDS(MGATHER_EXCH(d, values, at, b), A(r, c) + 5);
}

static NOINLINE void later_arithmetic(void)
{
    typedef PTO_TILE(S64, R, C) Offsets;
    PTO_TILE(FP16, R, C) x, y;
    Floats a, b, t;
    Ints indices;

    FILL(a, float, A(r, c));
    FILL(b, float, B(r, c));
    FILL(indices, int, A(r, c));
    TCVT(x, a);
    TCVT(y, b);
    FLOATS(TEXPDIF(t, x, y); TLOG(d, t), A(r, c) - B(r, c));
    FLOATS(TFMOD(d, a, b), A(r, c) % B(r, c));
    FLOATS(TFMODS(d, a, 3), A(r, c) % 3);
    FLOATS(TMULS(t, b, 0.5); TROUND(d, t, RTP), (B(r, c) + 1) / 2);
    CHECK(Offsets, long, TLEA(d, indices, 16), 2 * A(r, c));
}

static NOINLINE void in_cells(void)
{
    typedef PTO_TILE(S32, R, 1, PTO_M16) Column;
    typedef PTO_TILE(FP32, R, C, PTO_M16) FloatCells;
    CellPredicate p, numbers;
    Cells a, b;
    Column most;
    int kept[R][C];

    FILL(a, int, A(r, c));
    FILL(b, int, B(r, c));
    FILL(numbers, char, c % 3);
    CELLS(TMUL(d, a, b), A(r, c) * B(r, c));
    CELLS(TMOV(d, a), A(r, c));
    CELLS(TCI_GRID(d, 5, 1, -1), 5 + r - c);
    CELLS(TROWMAX(most, b); TROWEXPANDSUB(d, a, most), A(r, c) - 5);
    CHECK(FloatCells, float, TCVT(d, a), A(r, c));

    TCMP(p, a, b, LT);
    CELLS(TSEL(d, p, b, a), MAX(A(r, c), B(r, c)));
    CELLS(TSELS(d, numbers, a, 50), c % 3 ? A(r, c) : 50);
    CELLS(PTO_WHERE(p, TADDS(d, a, 9)), A(r, c) < B(r, c) ? A(r, c) + 9 : 0);
    opaque();
    CELLS(PTO_UNLESS(p, TNEG(d, b)), A(r, c) < B(r, c) ? 0 : -B(r, c));
    CELLS(PTO_WHERE_ELSE(numbers, b, TADD(d, a, a); TADD(d, d, a)),
          c % 3 ? 3 * A(r, c) : B(r, c));
    CELLS(TSTORE(kept, sizeof(kept[0]), b);
          PTO_WHERE(numbers, TSTORE(kept, sizeof(kept[0]), a));
          TLOAD(d, kept, sizeof(kept[0])), c % 3 ? A(r, c) : B(r, c));
}

static NOINLINE void bytes_and_words(void)
{
    typedef PTO_TILE(U8, 32, 4, PTO_M32) Cell;
    PTO_TILE(U8, R, 4 * C, PTO_M16) indices;
    WordCells a, b, ones;

    FILL(a, int, A(r, c) + 4);
    FILL(b, int, B(r, c));
    TEXPANDS(ones, 1);
    /* The first word of each pair from a's second, and that from b's first. */
    FILL(indices, char, c % 8 + 4);
    CHECK(WordCells, int, TPERMUTE(d, a, b, indices),
          c % 2 ? B(r, c - 1) : A(r, c + 1) + 4);
    CHECK(WordCells, int, TSHUF(d, b, ones, PTO_SHUFFLE_UP | PTO_SHUFFLE_ZERO, 4),
          r % 4 ? B(r - 1, c) : 0);
    CHECK(WordCells, int, TPACK(d, a, b, 1, 1), A(r, c) + 4 + 256 * B(r, c));
    CHECK(WordCells, int, TPACK(d, a, b, 2, 1); TUNPACK(d, d, 2, 1), B(r, c));
    CHECK(Cell, char, TGPR2T(d, -1, -1, -1, -1), c ? 0 : 255);
}

static NOINLINE void ranges(void)
{
    typedef PTO_TILE(S32, R, 4, PTO_M16) Strip;
    typedef PTO_TILE(S32, 4, C) Half;
    Cells a;
    Strip left, right, either;
    Half top, bottom;

    FILL(a, int, A(r, c));
    TSUBVIEW(left, a, 0);
    TSUBVIEW(right, a, 2 + pe() % 2 * 2);
    CHECK(Strip, int, TSUB(d, left, right),
          A(r, c) - A(r, c + 4 + pe() % 2 * 4));
    TSUBVIEW(either, a, 4);
    if (pe() < 2) {
        TEXPANDS(either, 1);
    }
    CELLS(TSUBVIEW(left, a, 2); TASSEMBLE(d, either, left, either),
          c / 4 == 1 ? A(r, c) : pe() < 2 ? 1 : A(r, c % 4 + 8));
    FILL(top, int, A(r, c));
    FILL(bottom, int, B(r, c));
    INTS(TASSEMBLE(d, top, bottom), r < 4 ? A(r, c) : B(r - 4, c));
}

static NOINLINE void later_products(void)
{
    typedef PTO_TILE(FP32, R, C, PTO_M16) Sums;
    typedef PTO_TILE(FP32, R, 1, PTO_M16) Maxima;
    PTO_TILE(FP32, R, 20, PTO_M16) a;
    PTO_TILE(FP32, 20, C, PTO_N8) b;
    PTO_TILE(U8, R, 1) halvings;
    Sums sums;

    FILL(a, float, -A(r, c));
    FILL(b, float, B(r, c));
    FILL(halvings, char, r % 3);
    TMATMUL(sums, a, b);
    CHECK(Sums, float,
          PTO_BUNDLE(TMATMUL_ACC, (d), (sums, a, b, halvings), (), c_scale),
          -PRODUCT(20) * (1 + 1.0f / (1 << r % 3)));
    CHECK(Maxima, float,
          PTO_BUNDLE(TMATMUL, (sums, d), (a, b), (), row_max, relu=ReLU,
                     max_after),
          ({ float most = 0; for (int c = 0; c < C; c++) {
              most = MAX(most, -PRODUCT(20)); } most; }));
}

static NOINLINE void later_sharing(void)
{
    typedef PTO_TILE(FP32, 64, 16) Tall;
    typedef PTO_TILE(FP32, 16, 16) Quarter;
    typedef PTO_TILE(FP32, 16, 16, PTO_M16) Sums;
    PTO_SHARED(20, FP32, 64, 16) a;
    PTO_SHARED(21, FP32, 16, 16) b;
    Quarter own;

    EACH(a) {
        GRID(float)[r][c] = A(r, c) + pe();
    }
    TLOAD_WHOLE(a, GRID(float), PITCH * sizeof(float), mask=0010);
    CHECK(Tall, float, TMOV(d, a), A(r, c) + 2);
    FILL(own, float, A(r + 16 * pe(), c));
    TMOV_INTO(a, own, 8 * pe(), only);
    CHECK(Quarter, float, TSUBVIEW(d, a, 8 * (3 - pe())),
          A(r + 16 * (3 - pe()), c));
    FILL(own, float, B(r, c) + pe());
    TMOV(b, own);
    CHECK(Sums, float, TMATMUL(d, a, b, split),
          OVER(16, 0, v + A(r + 16 * pe(), i) * B(i, c)));
    CHECK(Quarter, float,
          TSTORE_WHOLE(GRID(float), PITCH * sizeof(float), b, consume);
          TLOAD(d, GRID(float), PITCH * sizeof(float)), B(r, c));
}

static NOINLINE void unfolding(void)
{
    enum { SIDE = 9, CHANNELS = 8, PLACES = SIDE - 1 };
    typedef PTO_TILE(FP32, 16, 4 * CHANNELS, PTO_M16) Rows;
    typedef PTO_TILE(FP32, 64, 4 * CHANNELS) All;
    static float image[SIDE][SIDE][CHANNELS];
    const pto_window window = { SIDE, SIDE, CHANNELS, 2, 2 };
    PTO_SHARED(22, FP32, 64, 4 * CHANNELS) shared;

    for (int i = 0; !pe() && i < SIDE * SIDE * CHANNELS; i++) {
        ((float *)image)[i] = i;
    }
    __asm__ volatile("BSTART.SYS\n sync.core\n BSTOP" : : : "memory");
#define TERM(place) \
    image[(place) / PLACES + c / 16][(place) % PLACES + c / 8 % 2][c % 8]
    CHECK(Rows, float, TIMG2COL_GM(d, image, window), TERM(16 * pe() + r));
    CHECK(All, float, TIMG2COL_GM(shared, image, window); TMOV(d, shared),
          TERM(r));
}

static void later_operations(void)
{
    atomics();
    later_arithmetic();
    in_cells();
    bytes_and_words();
    ranges();
    later_products();
    later_sharing();
    unfolding();
}
