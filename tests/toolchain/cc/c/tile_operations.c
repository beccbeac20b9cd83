/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every operation of <pto/tile.h> against scalar code, on four PEs.
 * Prints the line of each that is wrong.
 */
#include <pto/tile.h>
#include "check.h"

enum { R = 8, C = 12, PITCH = 64 };

typedef PTO_TILE(S32, R, C) Ints;
typedef PTO_TILE(FP32, R, C) Floats;

#define A(r, c) (((r) * 7 + (c) * 5) % 13 - 4)
#define B(r, c) (((r) + (c) * 3) % 5 + 1)
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define EACH(tile) \
    for (int r = 0; r < PTO_ROWS_OF(tile); r++) \
        for (int c = 0; c < PTO_COLUMNS_OF(tile); c++)
#define OVER(n, start, step) \
    ({ float v = start; for (int i = 0; i < n; i++) { v = step; } v; })

static int pe(void)
{
    long number;

    asm("ssrget THREAD_ID, ->%0" : "=r"(number));
    return number;
}

static uint64_t memory[4][PITCH * PITCH];
#define GRID(T) ((T (*)[PITCH])memory[pe()])

#define FILL(tile, T, value)                      \
    do {                                          \
        EACH(tile) GRID(T)[r][c] = (value);       \
        TLOAD(tile, GRID(T), PITCH * sizeof(T));  \
    } while (0)

#define EXPECT(T, value)                                         \
    EACH(d) {                                                    \
        float error = GRID(T)[r][c] - (float)(value);            \
        if (!(error < 1e-3f && error > -1e-3f)) {                \
            show("line", __LINE__);                              \
            r = c = PITCH;                                       \
        }                                                        \
    }

/* Runs an operation into a new tile d, whose elements are read as T. */
#define CHECK(Tile, T, operation, value)          \
    do {                                          \
        Tile d;                                   \
        operation;                                \
        TSTORE(GRID(T), PITCH * sizeof(T), d);    \
        EXPECT(T, value)                          \
    } while (0)
#define INTS(operation, value) CHECK(Ints, int, operation, value)
#define FLOATS(operation, value) CHECK(Floats, float, operation, value)

static NOINLINE void elementwise(void)
{
    PTO_PREDICATE(R, C) p;
    Ints a, b;

    FILL(a, int, A(r, c));
    FILL(b, int, B(r, c));
#define BOTH(op, expression)                                     \
    INTS(op(d, a, b), ({ int x = A(r, c), y = B(r, c); expression; })); \
    INTS(op##S(d, a, 3), ({ int x = A(r, c), y = 3; expression; }))
    BOTH(TADD, x + y);
    BOTH(TSUB, x - y);
    BOTH(TMUL, x * y);
    BOTH(TDIV, x / y);
    BOTH(TREM, (x % y + y) % y);
    BOTH(TMAX, MAX(x, y));
    BOTH(TMIN, MIN(x, y));
    BOTH(TAND, x & y);
    BOTH(TOR, x | y);
    BOTH(TXOR, x ^ y);
    BOTH(TSHL, x * (1 << y));
    BOTH(TSHR, x >> y);
    INTS(TABS(d, a), MAX(A(r, c), -A(r, c)));
    INTS(TNEG(d, a), -A(r, c));
    INTS(TNOT(d, a), ~A(r, c));
    INTS(TRELU(d, a, Zero), MAX(A(r, c), 0));
    INTS(TFMA(d, a, b, a), A(r, c) * (B(r, c) + 1));
    TCMP(p, a, b, LT);
    INTS(TSEL(d, p, b, a), MAX(A(r, c), B(r, c)));
    TCMPS(p, a, 2, GE);
    INTS(TSELS(d, p, a, -9), A(r, c) >= 2 ? A(r, c) : -9);

#if __PTO_RELEASE__ < 5901
    PTO_TILE(S32, 2, 3) corner;

    TEXPANDS(corner, 2);
#define PART(op, value) INTS(op(d, a, corner), r < 2 && c < 3 ? value : A(r, c))
    PART(TPARTADD, A(r, c) + 2);
    PART(TPARTMUL, A(r, c) * 2);
    PART(TPARTMAX, MAX(A(r, c), 2));
    PART(TPARTMIN, MIN(A(r, c), 2));
#endif
}

static NOINLINE void floating(void)
{
    static const float logs[] = { 0, 0, 0.693147, 1.098612, 1.386294, 1.609438 };
    Floats b, t;

    FILL(b, float, B(r, c));
    FLOATS(TLOG(d, b), logs[B(r, c)]);
    FLOATS(TLOG(t, b); TEXP(d, t), B(r, c));
    FLOATS(TRECIP(d, b), 1.0f / B(r, c));
    FLOATS(TMUL(t, b, b); TSQRT(d, t), B(r, c));
    FLOATS(TRSQRT(d, t), 1.0f / B(r, c));
    TMULS(t, b, 0.5);
    INTS(TCVT(d, t), B(r, c) / 2);
    INTS(TCVT(d, t, RTP), (B(r, c) + 1) / 2);
    FLOATS(TCVT(d, t, RTP), B(r, c) * 0.5f);
#if __PTO_RELEASE__ < 5901
    PTO_TILE(S8, R, C) q;

    TQUANT(q, b, 50, 3, sat);
    FLOATS(TDEQUANT(d, q, 0.5, 1), (MIN(B(r, c) * 50 + 3, 127) - 1) * 0.5f);
#endif
#define SCALAR(type)                                                        \
    FLOATS(PTO_TILE(type, R, C) x; TCVT(x, b); TMULS(x, x, -0.5); TCVT(d, x), \
           B(r, c) * -0.5f)
    SCALAR(FP64);
    SCALAR(TF32);
    SCALAR(HF32);
    SCALAR(FP16);
    SCALAR(BF16);
    SCALAR(E4M3);
}

/* AT(i) is element i of the row or the column that is reduced. */
#define AXIS(axis, n, rows, columns, own)                                     \
    do {                                                                      \
        typedef PTO_TILE(FP32, rows, columns) Line;                           \
        typedef PTO_TILE(U32, rows, columns) Places;                          \
        Floats a, b, t;                                                       \
        Line v;                                                               \
                                                                              \
        FILL(a, float, A(r, c));                                              \
        FILL(b, float, B(r, c));                                              \
        FILL(v, float, own + 1);                                              \
        CHECK(Line, float, T##axis##SUM(d, a), OVER(n, 0, v + AT(A, i)));     \
        CHECK(Line, float, T##axis##PROD(d, b), OVER(n, 1, v * AT(B, i)));    \
        CHECK(Line, float, T##axis##MAX(d, a), OVER(n, -9, MAX(v, AT(A, i)))); \
        CHECK(Line, float, T##axis##MIN(d, a), OVER(n, 9, MIN(v, AT(A, i)))); \
        CHECK(Places, int, T##axis##ARGMAX(d, a),                             \
              OVER(n, 0, AT(A, i) > AT(A, (int)v) ? i : v));                  \
        CHECK(Places, int, T##axis##ARGMIN(d, a),                             \
              OVER(n, 0, AT(A, i) < AT(A, (int)v) ? i : v));                  \
        FLOATS(T##axis##EXPAND(d, v), own + 1);                               \
        FLOATS(T##axis##EXPANDADD(d, a, v), A(r, c) + own + 1);               \
        FLOATS(T##axis##EXPANDSUB(d, a, v), A(r, c) - own - 1);               \
        FLOATS(T##axis##EXPANDMUL(d, a, v), A(r, c) * (own + 1));             \
        FLOATS(T##axis##EXPANDDIV(d, a, v), A(r, c) / (own + 1.0f));          \
        FLOATS(T##axis##EXPANDMAX(d, a, v), MAX(A(r, c), own + 1));           \
        FLOATS(T##axis##EXPANDMIN(d, a, v), MIN(A(r, c), own + 1));           \
        FLOATS(T##axis##EXPANDEXPDIF(t, a, v); TLOG(d, t), A(r, c) - own - 1); \
    } while (0)

static NOINLINE void axes(void)
{
#define AT(M, i) M(r, i)
    AXIS(ROW, C, R, 1, r);
#undef AT
#define AT(M, i) M(i, c)
    AXIS(COL, R, 1, C, c);
}

static NOINLINE void rearranging(void)
{
    typedef PTO_TILE(S32, C, R) Turned;
    typedef PTO_TILE(S32, R, 2 * C) Wide;
    typedef PTO_TILE(S32, 2, 3) Corner;
    typedef PTO_TILE(S32, 1, C) Row;
    typedef PTO_TILE(S32, R, C, PTO_DN) ByColumn;
    Ints a, b, rows;
    Corner corner;

    FILL(a, int, A(r, c));
    FILL(b, int, B(r, c));
    FILL(rows, int, (r + c) % R);
    INTS(TMOV(d, a), A(r, c));
    CHECK(ByColumn, int, TCVT(d, a), A(r, c));
#if __PTO_RELEASE__ < 5901
    CHECK(Turned, int, TTRANS(d, a), A(c, r));
    CHECK(Wide, int, TCONCAT(d, a, b), c < C ? A(r, c) : B(r, c - C));
    CHECK(Corner, int, TEXTRACT(d, a, 5, 1), A(r + 5, c + 1));
    TEXPANDS(corner, 77);
    INTS(TINSERT(d, a, corner, 6, 9), r >= 6 && c >= 9 ? 77 : A(r, c));
    CHECK(Wide, int, TFILLPAD(d, a, 5), c < C ? A(r, c) : 5);
#endif
    INTS(TGATHER(d, a, rows), A((r + c) % R, c));
    INTS(TSCATTER(d, a, rows), A((r - c + 2 * R) % R, c));
    CHECK(Row, int, TCI(d, 20, 1), 20 - c);
    INTS(TTRI(d, 1, 0), c <= r + 1);
}

static NOINLINE void sorting(void)
{
#if __PTO_RELEASE__ < 5901
    typedef PTO_TILE(FP32, 1, 32) Row;
    typedef PTO_TILE(U32, 1, 32) Places;
    typedef PTO_TILE(FP32, 1, 64) Merged;
    typedef PTO_TILE(U32, 1, 256) Counts;
    PTO_TILE(U8, 1, 1) filter;
    PTO_TILE(U16, 1, 32) keys;
    Row a, sorted;
    Places places;

    FILL(a, float, c ^ 5);
    CHECK(Row, float, TSORT(d, places, a, 1, group=8), c ^ 7);
    CHECK(Places, int, TSORT(sorted, d, a, 0), c ^ 5);
    CHECK(Merged, float, TMRGSORT(d, sorted, sorted, 0), c / 2);
    FILL(keys, short, c << 8);
    FILL(filter, char, 0);
    CHECK(Counts, int, THISTOGRAM(d, keys, filter, Byte1), MIN(c + 1, 32));
#endif
}

static NOINLINE void indexed(int valid_rows)
{
    int values[R * C];
    PTO_PREDICATE(R, C) p;
    Ints a, b, at;

    FILL(a, int, A(r, c));
    FILL(b, int, B(r, c));
    FILL(at, int, (c * R + r) * sizeof(int));
    TCMPS(p, a, 0, GT);
    MSCATTER(values, at, a);
    TPREFETCH(a, values, C * sizeof(int));
    INTS(MGATHER(d, values, at), A(r, c));
    INTS(MGATHER_MASK(d, values, at, p, Zero), MAX(A(r, c), 0));
    MSCATTER_MASK(values, at, b, p, rl);
    INTS(MGATHER_CAS(d, values, at, b, a), A(r, c) > 0 ? B(r, c) : A(r, c));
    INTS(MGATHER(d, values, at), A(r, c));
    INTS(TSTORE(values, C * sizeof(int), a);
         PTO_VALID(valid_rows, 5, Ints x; TLOAD(x, values, C * sizeof(int));
                   TNEG(x, x); TSTORE(values, C * sizeof(int), x));
         TLOAD(d, values, C * sizeof(int)),
         r < valid_rows && c < 5 ? -A(r, c) : A(r, c));
}

#if __PTO_RELEASE__ < 5901
#define RIGHT_SCALES PTO_TILE(E8M0, 1, 16)
#define AS_GIVEN
#else
#define RIGHT_SCALES PTO_TILE(E8M0, 16, 1)
#define AS_GIVEN trans_sb
#endif

#define PRODUCT(K) OVER(K, 0, v + A(r, i) * B(i, c))
#define MATRIX(op, M)                                                          \
    do {                                                                       \
        typedef PTO_TILE(FP32, M, C, PTO_M16) Sums;                            \
        PTO_TILE(FP32, M, 20, PTO_M16) a;                                      \
        PTO_TILE(FP32, 20, C, PTO_N8) b;                                       \
        PTO_TILE(E4M3, M, 32, PTO_M16) ones;                                   \
        PTO_TILE(E5M2, 32, 16, PTO_N8) twos;                                   \
        PTO_TILE(E8M0, M, 1) times4;                                           \
        RIGHT_SCALES halve;                                                    \
        PTO_TILE(FP32, 1, C) bias;                                             \
        PTO_TILE(FP32, 1, 16) wide_bias;                                       \
        typedef PTO_TILE(FP32, M, 16, PTO_M16) Scaled;                         \
                                                                               \
        FILL(a, float, A(r, c));                                               \
        FILL(b, float, B(r, c));                                               \
        FILL(bias, float, c);                                                  \
        CHECK(Sums, float, op(d, a, b, relu=ReLU), MAX(PRODUCT(20), 0));       \
        CHECK(Sums, float, op##_BIAS(d, a, b, bias), PRODUCT(20) + c);         \
        CHECK(Sums, float, op(d, a, b); op##_ACC(d, d, a, b), 2 * PRODUCT(20)); \
        FILL(ones, char, 0x38);                                                \
        FILL(twos, char, 0x40);                                                \
        FILL(times4, char, 129);                                               \
        FILL(halve, char, 126);                                                \
        FILL(wide_bias, float, c);                                             \
        CHECK(Scaled, float, op##_MX(d, ones, times4, twos, halve, AS_GIVEN);  \
              op##_MX_ACC(d, d, ones, times4, twos, halve, AS_GIVEN), 256);    \
        CHECK(Scaled, float,                                                   \
              op##_MX_BIAS(d, ones, times4, twos, halve, wide_bias, AS_GIVEN), \
              128 + c);                                                        \
    } while (0)

static NOINLINE void matrices(void)
{
    typedef PTO_TILE(FP32, 32, 1) Maxima;
    typedef PTO_TILE(BF16, 32, 16, PTO_M32) Rounded;
    PTO_TILE(FP32, 32, 16, PTO_M32) a, sums;
    PTO_SHARED(9, FP32, 16, 16) b;

    MATRIX(TMATMUL, R);
    MATRIX(TGEMV, 1);

    FILL(a, float, A(r, c));
    FILL(b, float, B(c, r));
    CHECK(Maxima, float,
          PTO_BUNDLE(TMATMUL, (sums, d), (a, b), (), row_max, trans_b),
          ({ float most = -999; for (int c = 0; c < 16; c++) {
              most = MAX(most, PRODUCT(16)); } most; }));
    CHECK(Rounded, uint16_t, TMATMUL(d, a, b, trans_b),
          (union { float x; uint32_t n; }){ PRODUCT(16) }.n >> 16);
}

static NOINLINE void sharing(void)
{
    typedef PTO_TILE(S32, R, 16) Block;
    Block own;

    TEXPANDS(own, pe());
    CHECK(Block, int, GMOV(d, own, pe() ^ 1), pe() ^ 1);
    PTO_SHARED(2, S32, R, 16) quarters;
    static int parts[4][R][16];

    EACH(own) {
        parts[pe()][r][c] = 100 * pe() + r;
    }
    TLOAD(quarters, parts[pe()], sizeof(parts[0][0]));
    CHECK(Block, int, TEXPANDS(d, 0); TSTORE(GRID(int), PITCH * 4, d);
          TSTORE(GRID(int), PITCH * 4, quarters); TLOAD(d, GRID(int), PITCH * 4),
          r / 2 == pe() ? 100 * pe() + r : 0);
#if __PTO_RELEASE__ < 5901
    static int whole[R][16];
    PTO_SHARED(1, S32, R, 16) shared;

    TMOV_L2S_INSERT(shared, own);
    CHECK(Block, int, TMOV_S2L_EXTRACT(d, shared), r / 2);
    TADDS(own, own, 10);
    TMOV_L2S_PUBLISH(shared, own);
    CHECK(Block, int, TMOV_S2L_BROADCAST(d, shared), r / 2 + 10);
    TSTORE_SPART(whole, sizeof(whole[0]), shared, mask=1100);
    CHECK(Block, int, GMOV(d, own, 0); TLOAD(d, whole, sizeof(whole[0]));
          GMOV(own, own, 0), r < 4 ? r / 2 + 10 : 0);
    TSTORE(whole, sizeof(whole[0]), shared);
    CHECK(Block, int, TLOAD(d, whole, sizeof(whole[0])), r / 2 + 10);
#endif
}

typedef PTO_TILE(FP32, R, C, PTO_M16) Operand;

static NOINLINE void produce(int slot)
{
    Operand operand;
    Ints a;

    FILL(a, int, A(r, c) + slot);
    FILL(operand, float, B(r, c) + slot);
    TPUSH(slot, a);
    TPUSH(slot + 8, operand);
    TFREE(a);
}

static NOINLINE void handoff(void)
{
    for (int slot = 0; slot < 8; slot++) {
        produce(slot);
    }
    TFREE_SLOT(0);
    TFREE_SLOT(8);
    produce(0);
    for (int slot = 0; slot < 8; slot++) {
        INTS(TPOP(d, slot), A(r, c) + slot);
        CHECK(Operand, float, TPOP(d, slot + 8), B(r, c) + slot);
    }
}

#if __PTO_RELEASE__ < 5901
void always_traps(void)
{
    Ints a;

    TEXPANDS(a, 0);
    TIMG2COL(a, a);
}

static void later_operations(void)
{
}
#else
#include "tile_operations_0.59.1.h"
#endif

int main(void)
{
    elementwise();
    floating();
    axes();
    rearranging();
    sorting();
    indexed(3);
    matrices();
    sharing();
    handoff();
    later_operations();
    if (!pe()) {
        put("checked\n", 8);
    }
    return 0;
}
