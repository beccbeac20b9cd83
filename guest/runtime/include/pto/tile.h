/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tile operations for C. docs/c.md is the guide, and docs/operations.md says
 * what each operation computes and which types it takes.
 *
 *     typedef PTO_TILE(FP32, 16, 32) Block;
 *     Block a, b;
 *
 *     TLOAD(a, matrix, sizeof(matrix[0]));
 *     TMULS(b, a, 0.5);
 *     TADD(a, a, b);
 *     TSTORE(matrix, sizeof(matrix[0]), a);
 *
 * The destination comes first. Strides are in bytes. Options may follow the
 * operands, as bare words:
 *
 *     Zero Max Min Null            what lies outside the valid region
 *     RNE RTZ RTM RTP RNA RTO RHB  rounding, and "sat" to saturate
 *     mask=1100                    other PEs than the destination's
 *     atomic aq rl aqrl            ordering of memory accesses
 *
 * An operation means the same for every release, or is an error where the
 * release lacks it. tile-0.59.1.h has those that came with that one.
 */
#ifndef PTO_TILE_H
#define PTO_TILE_H

#include "tile-bundle.h"

/*
 * The type of a Local tile. Such a variable belongs to one function: it may be
 * assigned, and passed to a PTO_INLINE function, but not kept elsewhere.
 */
#define PTO_TILE(type, rows, columns, ...) \
    PTO__DESCRIBED(PTO_##type, rows, columns, __VA_ARGS__ + 0)

/* What TCMP makes of a tile of this shape. */
#define PTO_PREDICATE(rows, columns, ...) \
    PTO_TILE(U8, rows, columns, PTO__PREDICATE | (__VA_ARGS__ + 0))

/* The core's Shared tile with this number. Any such variable names it. */
#define PTO_SHARED(number, type, rows, columns, ...)                           \
    PTO_TILE(type, rows, columns,                                              \
             PTO__FIELD(SHARED, (number) + 1) | (__VA_ARGS__ + 0) |            \
             PTO__ONLY_IF((number) >= 0 && (number) < 256,                     \
                          "Shared tiles are numbered 0 to 255"))

/* The last argument of those three: any of the following, joined by |. */

/* A layout: PTO_DN, PTO_ZN or PTO_NZ; for products PTO_M16, PTO_M32, PTO_N8. */

/* The PEs that hold it, with PE0 as 8. By default it is all four. */
#define PTO_MASK(mask) PTO__FIELD(ABSENT, ~(mask) & 15)

/* More physical columns, or more bytes, than the least power of two. */
#define PTO_COLUMNS(n) PTO__FIELD(PHYSICAL, PTO__LOGARITHM(n, 1, 32768))
#define PTO_BYTES(n) PTO__FIELD(SIZE, PTO__LOGARITHM(n, 128, 262144) - 6)

/* Constants: PTO_FP32 and so on, and the valid rows and columns. */
#define PTO_TYPE_OF(tile) ((int)PTO__GET(tile, TYPE, LAYOUT))
#define PTO_ROWS_OF(tile) ((int)PTO__GET(tile, ROWS, COLUMNS))
#define PTO_COLUMNS_OF(tile) ((int)PTO__GET(tile, COLUMNS, TYPE))

/* For a function that takes or returns tiles, or pointers to them. */
#define PTO_INLINE \
    static __inline__ __attribute__((always_inline))

/*
 * The operations written in these statements, but not those of a function that
 * they call, work on fewer rows and columns, which are known only at run time.
 * If there are none, the statements are skipped.
 */
#define PTO_VALID(rows, columns, ...)                                     \
    do {                                                                  \
        PTO__HIDDEN long pto__valid_rows = (rows);                        \
        PTO__HIDDEN long pto__valid_columns = (columns);                  \
        PTO__UNLESS_EMPTY(pto__valid_rows > 0 && pto__valid_columns > 0,  \
                          __VA_ARGS__);                                   \
    } while (0)

/* The same for matrix operations, whose factors are m x k and k x n. */
#define PTO_VALID_PRODUCT(m, n, k, ...)                                    \
    do {                                                                   \
        PTO__HIDDEN long pto__valid_rows = (m);                            \
        PTO__HIDDEN long pto__valid_columns = (n);                         \
        PTO__HIDDEN long pto__valid_depth = (k);                           \
        PTO__UNLESS_EMPTY(pto__valid_rows > 0 && pto__valid_columns > 0 && \
                          pto__valid_depth > 0, __VA_ARGS__);              \
    } while (0)

/*
 * Like PTO_VALID, but the tiles that are made carry their region with them.
 * Wherever an operation reads such a tile, it works on that region, and its
 * result carries one too. With an empty one it does nothing, and its result is
 * empty.
 */
#define PTO_RAGGED(rows, columns, ...)                                      \
    do {                                                                    \
        PTO__HIDDEN long pto__valid_rows =                                  \
            __builtin_elementwise_max((long)(rows), 0L);                    \
        PTO__HIDDEN long pto__valid_columns =                               \
            __builtin_elementwise_max((long)(columns), 0L);                 \
        PTO__WITHIN(1, __VA_ARGS__)                                         \
    } while (0)

/* The region that a Local tile was made with. Both are 0 if it is empty. */
#define PTO_VALID_ROWS(tile) PTO__ASK("VALID_ROWS", tile)
#define PTO_VALID_COLUMNS(tile) PTO__ASK("VALID_COLUMNS", tile)

/*
 * Any operation, with its operands as lists in the order of the ISA:
 *
 *     PTO_BUNDLE(TMATMUL, (d, maxima), (a, b), (), row_max)
 */
#define PTO_BUNDLE(operation, results, sources, scalars, ...) \
    PTO__BUNDLE(#operation, results, sources, scalars, #__VA_ARGS__)

#define PTO__1_TILE(op, d, a, ...) PTO_BUNDLE(op, (d), (a), (), __VA_ARGS__)
#define PTO__2_TILES(op, d, a, b, ...) \
    PTO_BUNDLE(op, (d), (a, b), (), __VA_ARGS__)
#define PTO__WITH_NUMBER(op, d, a, x, ...) \
    PTO_BUNDLE(op, (d), (a), (PTO__ELEMENT(a, x)), __VA_ARGS__)


/* Memory. The tile may be Shared: then each PE moves its quarter. */
#define TLOAD(d, base, stride, ...) \
    PTO_BUNDLE(TLOAD, (d), (), (base, stride), __VA_ARGS__)
#define TSTORE(base, stride, a, ...) \
    PTO_BUNDLE(TSTORE, (), (a), (base, stride), __VA_ARGS__)
#define TSTORE_SPART(base, stride, a, ...) \
    PTO_BUNDLE(TSTORE_SPART, (), (a), (base, stride), __VA_ARGS__)

/* Only the type of the tile matters. */
#define TPREFETCH(tile, base, stride)                \
    PTO_BUNDLE(TPREFETCH, (), ((__typeof__(tile))0), \
               (base, (stride) * 8 / pto__bits_of(PTO_TYPE_OF(tile))))

/* Memory at a tile of offsets in bytes, where a predicate p is true. */
#define MGATHER(d, base, offsets, ...) \
    PTO_BUNDLE(MGATHER, (d), (offsets), (base), __VA_ARGS__)
#define MGATHER_MASK(d, base, offsets, p, ...) \
    PTO_BUNDLE(MGATHER_MASK, (d), (offsets, p), (base), __VA_ARGS__)
#define MGATHER_CAS(d, base, offsets, old, new, ...) \
    PTO_BUNDLE(MGATHER_CAS, (d), (offsets, old, new), (base), __VA_ARGS__)
#define MSCATTER(base, offsets, a, ...) \
    PTO_BUNDLE(MSCATTER, (), (a, offsets), (base), __VA_ARGS__)
#define MSCATTER_MASK(base, offsets, a, p, ...) \
    PTO_BUNDLE(MSCATTER_MASK, (), (a, offsets, p), (base), __VA_ARGS__)

/* (d, a, b): element by element. */
#define TADD(...) PTO__2_TILES(TADD, __VA_ARGS__)
#define TSUB(...) PTO__2_TILES(TSUB, __VA_ARGS__)
#define TMUL(...) PTO__2_TILES(TMUL, __VA_ARGS__)
#define TDIV(...) PTO__2_TILES(TDIV, __VA_ARGS__)
#define TREM(...) PTO__2_TILES(TREM, __VA_ARGS__)
#define TMAX(...) PTO__2_TILES(TMAX, __VA_ARGS__)
#define TMIN(...) PTO__2_TILES(TMIN, __VA_ARGS__)
#define TAND(...) PTO__2_TILES(TAND, __VA_ARGS__)
#define TOR(...) PTO__2_TILES(TOR, __VA_ARGS__)
#define TXOR(...) PTO__2_TILES(TXOR, __VA_ARGS__)
#define TSHL(...) PTO__2_TILES(TSHL, __VA_ARGS__)
#define TSHR(...) PTO__2_TILES(TSHR, __VA_ARGS__)

/* (d, a, b): the same, where one source may be smaller. */
#define TPARTADD(...) PTO__2_TILES(TPARTADD, __VA_ARGS__)
#define TPARTMUL(...) PTO__2_TILES(TPARTMUL, __VA_ARGS__)
#define TPARTMAX(...) PTO__2_TILES(TPARTMAX, __VA_ARGS__)
#define TPARTMIN(...) PTO__2_TILES(TPARTMIN, __VA_ARGS__)

/* (d, a, x): the same, with a C number that is converted to a's type. */
#define TADDS(...) PTO__WITH_NUMBER(TADDS, __VA_ARGS__)
#define TSUBS(...) PTO__WITH_NUMBER(TSUBS, __VA_ARGS__)
#define TMULS(...) PTO__WITH_NUMBER(TMULS, __VA_ARGS__)
#define TDIVS(...) PTO__WITH_NUMBER(TDIVS, __VA_ARGS__)
#define TREMS(...) PTO__WITH_NUMBER(TREMS, __VA_ARGS__)
#define TMAXS(...) PTO__WITH_NUMBER(TMAXS, __VA_ARGS__)
#define TMINS(...) PTO__WITH_NUMBER(TMINS, __VA_ARGS__)
#define TANDS(...) PTO__WITH_NUMBER(TANDS, __VA_ARGS__)
#define TORS(...) PTO__WITH_NUMBER(TORS, __VA_ARGS__)
#define TXORS(...) PTO__WITH_NUMBER(TXORS, __VA_ARGS__)
#define TSHLS(...) PTO__WITH_NUMBER(TSHLS, __VA_ARGS__)
#define TSHRS(...) PTO__WITH_NUMBER(TSHRS, __VA_ARGS__)

/* (d, a): element by element. */
#define TABS(...) PTO__1_TILE(TABS, __VA_ARGS__)
#define TNEG(...) PTO__1_TILE(TNEG, __VA_ARGS__)
#define TNOT(...) PTO__1_TILE(TNOT, __VA_ARGS__)
#define TRELU(...) PTO__1_TILE(TRELU, __VA_ARGS__)
#define TEXP(...) PTO__1_TILE(TEXP, __VA_ARGS__)
#define TLOG(...) PTO__1_TILE(TLOG, __VA_ARGS__)
#define TRECIP(...) PTO__1_TILE(TRECIP, __VA_ARGS__)
#define TSQRT(...) PTO__1_TILE(TSQRT, __VA_ARGS__)
#define TRSQRT(...) PTO__1_TILE(TRSQRT, __VA_ARGS__)

/* a * b + c */
#define TFMA(d, a, b, c, ...) PTO_BUNDLE(TFMA, (d), (a, b, c), (), __VA_ARGS__)

/* (p, a, b or x, relation): the relation is EQ, NE, LT, GT, LE or GE. */
#define TCMP(...) PTO__2_TILES(TCMP, __VA_ARGS__)
#define TCMPS(...) PTO__WITH_NUMBER(TCMPS, __VA_ARGS__)

/* a where p is true, and elsewhere b or x. */
#define TSEL(d, p, a, b, ...) PTO_BUNDLE(TSEL, (d), (p, a, b), (), __VA_ARGS__)
#define TSELS(d, p, a, x, ...) \
    PTO_BUNDLE(TSELS, (d), (p, a), (PTO__ELEMENT(d, x)), __VA_ARGS__)

/* (d, a): d is a single column, with an element for each row of a. */
#define TROWSUM(...) PTO__1_TILE(TROWSUM, __VA_ARGS__)
#define TROWPROD(...) PTO__1_TILE(TROWPROD, __VA_ARGS__)
#define TROWMAX(...) PTO__1_TILE(TROWMAX, __VA_ARGS__)
#define TROWMIN(...) PTO__1_TILE(TROWMIN, __VA_ARGS__)
#define TROWARGMAX(...) PTO__1_TILE(TROWARGMAX, __VA_ARGS__)
#define TROWARGMIN(...) PTO__1_TILE(TROWARGMIN, __VA_ARGS__)

/* (d, v) or (d, a, v): such a column v is repeated to the shape of d. */
#define TROWEXPAND(...) PTO__1_TILE(TROWEXPAND, __VA_ARGS__)
#define TROWEXPANDADD(...) PTO__2_TILES(TROWEXPANDADD, __VA_ARGS__)
#define TROWEXPANDSUB(...) PTO__2_TILES(TROWEXPANDSUB, __VA_ARGS__)
#define TROWEXPANDMUL(...) PTO__2_TILES(TROWEXPANDMUL, __VA_ARGS__)
#define TROWEXPANDDIV(...) PTO__2_TILES(TROWEXPANDDIV, __VA_ARGS__)
#define TROWEXPANDMAX(...) PTO__2_TILES(TROWEXPANDMAX, __VA_ARGS__)
#define TROWEXPANDMIN(...) PTO__2_TILES(TROWEXPANDMIN, __VA_ARGS__)
#define TROWEXPANDEXPDIF(...) PTO__2_TILES(TROWEXPANDEXPDIF, __VA_ARGS__)

/* (d, a): d is a single row, with an element for each column of a. */
#define TCOLSUM(...) PTO__1_TILE(TCOLSUM, __VA_ARGS__)
#define TCOLPROD(...) PTO__1_TILE(TCOLPROD, __VA_ARGS__)
#define TCOLMAX(...) PTO__1_TILE(TCOLMAX, __VA_ARGS__)
#define TCOLMIN(...) PTO__1_TILE(TCOLMIN, __VA_ARGS__)
#define TCOLARGMAX(...) PTO__1_TILE(TCOLARGMAX, __VA_ARGS__)
#define TCOLARGMIN(...) PTO__1_TILE(TCOLARGMIN, __VA_ARGS__)

/* (d, v) or (d, a, v): such a row v is repeated to the shape of d. */
#define TCOLEXPAND(...) PTO__1_TILE(TCOLEXPAND, __VA_ARGS__)
#define TCOLEXPANDADD(...) PTO__2_TILES(TCOLEXPANDADD, __VA_ARGS__)
#define TCOLEXPANDSUB(...) PTO__2_TILES(TCOLEXPANDSUB, __VA_ARGS__)
#define TCOLEXPANDMUL(...) PTO__2_TILES(TCOLEXPANDMUL, __VA_ARGS__)
#define TCOLEXPANDDIV(...) PTO__2_TILES(TCOLEXPANDDIV, __VA_ARGS__)
#define TCOLEXPANDMAX(...) PTO__2_TILES(TCOLEXPANDMAX, __VA_ARGS__)
#define TCOLEXPANDMIN(...) PTO__2_TILES(TCOLEXPANDMIN, __VA_ARGS__)
#define TCOLEXPANDEXPDIF(...) PTO__2_TILES(TCOLEXPANDEXPDIF, __VA_ARGS__)

/* Filled with x; a row that counts; a triangle of ones. */
#define TEXPANDS(d, x, ...) \
    PTO_BUNDLE(TEXPANDS, (d), (), (PTO__ELEMENT(d, x)), __VA_ARGS__)
#define TCI(d, start, descending, ...) \
    PTO_BUNDLE(TCI, (d), (), (start, descending), __VA_ARGS__)
#define TTRI(d, diagonal, upper, ...) \
    PTO_BUNDLE(TTRI, (d), (), (diagonal, upper), __VA_ARGS__)

/* (d, a): to the type and layout of d; transposed; copied. */
#define TCVT(...) PTO__1_TILE(TCVT, __VA_ARGS__)
#define TTRANS(...) PTO__1_TILE(TTRANS, __VA_ARGS__)
#define TMOV(...) PTO__1_TILE(TMOV, __VA_ARGS__)

/* Between FP32 and 8-bit integers. The scale is a float. */
#define TQUANT(d, a, scale, zero, ...) \
    PTO_BUNDLE(TQUANT, (d), (a), (pto__single(scale, 0), zero), __VA_ARGS__)
#define TDEQUANT(d, a, scale, zero, ...) \
    PTO_BUNDLE(TDEQUANT, (d), (a), (pto__single(scale, 0), zero), __VA_ARGS__)

/* (d, a, b): side by side. */
#define TCONCAT(...) PTO__2_TILES(TCONCAT, __VA_ARGS__)

/* A part of a; a with a part replaced; a in a larger tile of x. */
#define TEXTRACT(d, a, row, column, ...) \
    PTO_BUNDLE(TEXTRACT, (d), (a), (row, column), __VA_ARGS__)
#define TINSERT(d, a, part, row, column, ...) \
    PTO_BUNDLE(TINSERT, (d), (a, part), (row, column), __VA_ARGS__)
#define TFILLPAD(d, a, x, ...) \
    PTO_BUNDLE(TFILLPAD, (d), (a), (PTO__ELEMENT(d, x)), __VA_ARGS__)

/* (d, a, rows): each element from, or to, another row of its column. */
#define TGATHER(...) PTO__2_TILES(TGATHER, __VA_ARGS__)
#define TSCATTER(...) PTO__2_TILES(TSCATTER, __VA_ARGS__)

/* Sorts each 32 columns, or group=N; merges two sorted rows. */
#define TSORT(d, indices, a, descending, ...) \
    PTO_BUNDLE(TSORT, (d, indices), (a), (descending), __VA_ARGS__)
#define TMRGSORT(d, a, b, descending, ...) \
    PTO_BUNDLE(TMRGSORT, (d), (a, b), (descending), __VA_ARGS__)

/* (d, a, filter, byte): the byte is Byte0 to Byte3. */
#define THISTOGRAM(...) PTO__2_TILES(THISTOGRAM, __VA_ARGS__)

/* (d, a): always traps, since no instruction describes its image. */
#define TIMG2COL(...) PTO__1_TILE(TIMG2COL, __VA_ARGS__)

/* (d, a): from Local to Shared, and back. */
#define TMOV_L2S_INSERT(...) PTO__1_TILE(TMOV_L2S_INSERT, __VA_ARGS__)
#define TMOV_L2S_PUBLISH(...) PTO__1_TILE(TMOV_L2S_PUBLISH, __VA_ARGS__)
#define TMOV_S2L_BROADCAST(...) PTO__1_TILE(TMOV_S2L_BROADCAST, __VA_ARGS__)
#define TMOV_S2L_EXTRACT(...) PTO__1_TILE(TMOV_S2L_EXTRACT, __VA_ARGS__)

/* Another PE's a. All four PEs take part. */
#define GMOV(d, a, peer, ...) PTO_BUNDLE(GMOV, (d), (a), (peer), __VA_ARGS__)

/*
 * d = c + a * b + bias. Local, d, c and a are PTO_M16 or PTO_M32, and b is
 * PTO_N8; b, or both a and b, may be Shared. Sums are FP32 or 32-bit integers,
 * and a d of FP16 or BF16 gets them rounded. sa and sb are E8M0 scales.
 *
 * Further options are B.FPATR's: trans_a, trans_b, relu=ReLU, pre_quant=N,
 * row_max, row_max_init, group_max, group_n=N and max_abs. Those that bring
 * operands of their own need PTO_BUNDLE.
 *
 * Release 0.59.1 has four more. With trans_sb, which it demands, sb has a row
 * for each column of b. With split, which a Shared a needs, each PE takes a
 * quarter of its rows. With max_after the maxima are those of the converted d.
 * c_scale brings a U8 column that scales c, as the source after b and sb.
 */
#define TMATMUL(d, a, b, ...) PTO_BUNDLE(TMATMUL, (d), (a, b), (), __VA_ARGS__)
#define TMATMUL_ACC(d, c, a, b, ...) \
    PTO_BUNDLE(TMATMUL_ACC, (d), (c, a, b), (), __VA_ARGS__)
#define TMATMUL_BIAS(d, a, b, bias, ...) \
    PTO_BUNDLE(TMATMUL_BIAS, (d), (a, b, bias), (), __VA_ARGS__)
#define TMATMUL_MX(d, a, sa, b, sb, ...) \
    PTO_BUNDLE(TMATMUL_MX, (d), (a, sa, b, sb), (), __VA_ARGS__)
#define TMATMUL_MX_ACC(d, c, a, sa, b, sb, ...) \
    PTO_BUNDLE(TMATMUL_MX_ACC, (d), (c, a, sa, b, sb), (), __VA_ARGS__)
#define TMATMUL_MX_BIAS(d, a, sa, b, sb, bias, ...) \
    PTO_BUNDLE(TMATMUL_MX_BIAS, (d), (a, sa, b, sb, bias), (), __VA_ARGS__)
#define TGEMV(d, a, b, ...) PTO_BUNDLE(TGEMV, (d), (a, b), (), __VA_ARGS__)
#define TGEMV_ACC(d, c, a, b, ...) \
    PTO_BUNDLE(TGEMV_ACC, (d), (c, a, b), (), __VA_ARGS__)
#define TGEMV_BIAS(d, a, b, bias, ...) \
    PTO_BUNDLE(TGEMV_BIAS, (d), (a, b, bias), (), __VA_ARGS__)
#define TGEMV_MX(d, a, sa, b, sb, ...) \
    PTO_BUNDLE(TGEMV_MX, (d), (a, sa, b, sb), (), __VA_ARGS__)
#define TGEMV_MX_ACC(d, c, a, sa, b, sb, ...) \
    PTO_BUNDLE(TGEMV_MX_ACC, (d), (c, a, sa, b, sb), (), __VA_ARGS__)
#define TGEMV_MX_BIAS(d, a, sa, b, sb, bias, ...) \
    PTO_BUNDLE(TGEMV_MX_BIAS, (d), (a, sa, b, sb, bias), (), __VA_ARGS__)

/*
 * Handoff. Each PE has 16 slots, numbered from 0, which are the N hand. They
 * keep their tiles across calls, so this is how a tile goes from one function
 * to another. TPUSH fills an empty slot; TPOP and TFREE_SLOT empty a full one.
 */
#define TPUSH(slot, a) PTO__AT_SLOT(slot, "TPUSH", (), (a))
#define TPOP(d, slot) PTO__AT_SLOT(slot, "TPOP", (d), ())
#define TFREE_SLOT(slot) PTO__AT_SLOT(slot, "TFREE", (), ())

/* Gives a tile's capacity back, which 0.58.3's strict model needs. */
#define TFREE(a) PTO_BUNDLE(TFREE, (), (a), ())

#include "tile-0.59.1.h"

#endif
