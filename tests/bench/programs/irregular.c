/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: irregular TURNS
 *
 * Repeat the operation of the function WORK on the file DATA, and print its
 * result. Loading the sources and storing the result are outside the loop.
 */
#include <pto/tile.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

enum { SIDE = 64, COUNT = SIDE * SIDE, STRIDE = 4 * SIDE, BINS = 256 };

typedef PTO_TILE(FP32, SIDE, SIDE, PTO_MASK(8)) Values;
typedef PTO_TILE(U32, SIDE, SIDE, PTO_MASK(8)) Indices;

static _Alignas(64) const char data[] = {
#embed DATA
};
static const char *const second = data + 4 * COUNT;
static _Alignas(64) uint32_t result[2][COUNT];

#define REPEAT(operation) \
    do {                  \
        operation;        \
    } while (--turns)

#if __PTO_RELEASE__ < 5901
static size_t sort(long turns)
{
    Values values, sorted;
    Indices places;

    TLOAD(values, data, STRIDE);
    REPEAT(TSORT(sorted, places, values, 0));
    TSTORE(result[0], STRIDE, sorted);
    TSTORE(result[1], STRIDE, places);
    return sizeof(result);
}

static size_t merge(long turns)
{
    PTO_TILE(FP32, 1, COUNT, PTO_MASK(8)) left, right;
    PTO_TILE(FP32, 1, 2 * COUNT, PTO_MASK(8)) merged;

    TLOAD(left, data, 0);
    TLOAD(right, second, 0);
    REPEAT(TMRGSORT(merged, left, right, 0));
    TSTORE(result, 0, merged);
    return sizeof(result);
}

static size_t histogram(long turns)
{
    PTO_TILE(U32, 1, COUNT, PTO_MASK(8)) keys;
    PTO_TILE(U8, 4, 32, PTO_MASK(8)) filter;
    PTO_TILE(U32, 1, BINS, PTO_MASK(8)) counts;

    TLOAD(keys, data, 0);
    TEXPANDS(filter, 0);
    REPEAT(THISTOGRAM(counts, keys, filter, Byte3));
    TSTORE(result, 0, counts);
    return 4 * BINS;
}
#endif

#define INDEXED(name, operation, ...)         \
    static size_t name(long turns)            \
    {                                         \
        Values values, moved;                 \
        Indices indices;                      \
                                              \
        TLOAD(values, data, STRIDE);          \
        TLOAD(indices, second, STRIDE);       \
        REPEAT(operation);                    \
        __VA_ARGS__;                          \
        return sizeof(result[0]);             \
    }
#define STORE_MOVED TSTORE(result, STRIDE, moved)

INDEXED(gather, TGATHER(moved, values, indices), STORE_MOVED)
INDEXED(scatter, TSCATTER(moved, values, indices), STORE_MOVED)
INDEXED(gather_memory, MGATHER(moved, data, indices), STORE_MOVED)
INDEXED(scatter_memory, MSCATTER(result, indices, values))

int main(int argc, char **argv)
{
    return argc != 2 || write(STDOUT_FILENO, result, WORK(atol(argv[1]))) < 0;
}
