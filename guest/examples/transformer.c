/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A transformer block on four PEs:
 *
 *     h = x + attention(layer_norm(x))
 *     y = h + mlp(layer_norm(h))
 *
 *     qemu-system-pto -nographic -smp 4 -semihosting -kernel transformer.elf \
 *         -append "MODEL OUTPUT [TIMES]"
 *
 * transformer.py writes a MODEL, and compares the OUTPUT with NumPy's. Factors
 * are FP16; sums, and all that is computed between two products, are FP32.
 *
 * The PEs share the tokens out in batches. Only attention looks at the tokens
 * of others, so they meet just once, when all keys and values are known.
 */
#include <pto/sys.h>
#include <pto/tile.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    TOKENS = 256,
    WIDTH = 256,
    HEAD = 64, /* the width of each of the four heads */
    HIDDEN = 1024,

    /*
     * A tile of all four PEs is charged four times, which leaves 64 KiB for
     * those that are live together.
     */
    BATCH = 32,   /* the tokens in a product */
    COLUMNS = 64, /* the results of one bundle, for each token */
    TERMS = 128,  /* and the terms that it adds to each */
    STRIP = 16,   /* the tokens in an elementwise operation */
};

_Static_assert(TOKENS == WIDTH, "a Strip also holds a token's scores");

typedef _Float16 half;

typedef PTO_TILE(FP32, STRIP, WIDTH) Strip;
typedef PTO_TILE(FP16, STRIP, WIDTH) HalfStrip;
typedef PTO_TILE(FP32, STRIP, 1) PerToken;
typedef PTO_TILE(FP32, 1, WIDTH) PerColumn;

typedef struct Norm {
    float gain[WIDTH], bias[WIDTH];
} Norm;

#define LINEAR(inputs, outputs) \
    struct { half weights[inputs][outputs]; float bias[outputs]; }

/* As in the file. */
static _Alignas(64) struct {
    half input[TOKENS][WIDTH];
    Norm attention_norm, mlp_norm;
    LINEAR(WIDTH, WIDTH) query, key, value, projection;
    LINEAR(WIDTH, HIDDEN) up;
    LINEAR(HIDDEN, WIDTH) down;
} model;

static _Alignas(64) half queries[TOKENS][WIDTH], values[TOKENS][WIDTH];
static _Alignas(64) half transposed_keys[WIDTH][TOKENS], output[TOKENS][WIDTH];

/* Rows in memory, the stride in bytes. */
typedef struct Matrix {
    void *base;
    long stride;
} Matrix;

#define MATRIX(array, row, column) \
    ((Matrix) { &(array)[row][column], sizeof((array)[0]) })

#define AT(type, matrix, row, column) \
    ((type *)((char *)(matrix).base + (row) * (matrix).stride) + (column))

typedef enum Result { AS_FLOAT, AS_HALF } Result;

/* out = a * b + bias, for a batch. It takes at least two steps of TERMS. */
static void multiply(Result result, Matrix out, Matrix a, Matrix b,
                     const float *bias, long columns, long terms)
{
    for (long n = 0; n < columns; n += COLUMNS) {
        PTO_TILE(FP16, BATCH, TERMS, PTO_M32) left;
        PTO_TILE(FP16, TERMS, COLUMNS, PTO_N8) right;
        PTO_TILE(FP32, BATCH, COLUMNS, PTO_M32) sums;
        PTO_TILE(FP16, BATCH, COLUMNS, PTO_M32) rounded;
        PTO_TILE(FP32, 1, COLUMNS) biases;

        TLOAD(biases, bias + n, 0);
        TLOAD(left, a.base, a.stride);
        TLOAD(right, AT(half, b, 0, n), b.stride);
        TMATMUL_BIAS(sums, left, right, biases);
        for (long k = TERMS;; k += TERMS) {
            TLOAD(left, AT(half, a, 0, k), a.stride);
            TLOAD(right, AT(half, b, k, n), b.stride);
            if (k + TERMS == terms) {
                break;
            }
            TMATMUL_ACC(sums, sums, left, right);
        }

        /* The matrix unit can round its last sums on their way out. */
        if (result == AS_HALF) {
            TMATMUL_ACC(rounded, sums, left, right);
            TSTORE(AT(half, out, 0, n), out.stride, rounded);
        } else {
            TMATMUL_ACC(sums, sums, left, right);
            TSTORE(AT(float, out, 0, n), out.stride, sums);
        }
    }
}

#define APPLY(layer, result, out, in)                                    \
    multiply(result, MATRIX(out, 0, 0), MATRIX(in, 0, 0),                \
             MATRIX((layer).weights, 0, 0), (layer).bias,                \
             sizeof((layer).bias) / sizeof(float),                       \
             sizeof((layer).weights) / sizeof((layer).weights[0]))

PTO_INLINE Strip load_input(long token)
{
    HalfStrip narrow;
    Strip x;

    TLOAD(narrow, model.input[token], sizeof(model.input[0]));
    TCVT(x, narrow);
    return x;
}

PTO_INLINE void store_as_half(Matrix out, Strip x)
{
    HalfStrip narrow;

    TCVT(narrow, x);
    TSTORE(out.base, out.stride, narrow);
}

PTO_INLINE Strip layer_norm(Strip x, const Norm *norm)
{
    Strip squares;
    PerToken mean, variance, factor;
    PerColumn gain, bias;

    TROWSUM(mean, x);
    TMULS(mean, mean, 1.0f / WIDTH);
    TROWEXPANDSUB(x, x, mean);

    TMUL(squares, x, x);
    TROWSUM(variance, squares);
    TMULS(variance, variance, 1.0f / WIDTH);
    TADDS(variance, variance, 0.00001f);
    TRSQRT(factor, variance);
    TROWEXPANDMUL(x, x, factor);

    TLOAD(gain, norm->gain, 0);
    TLOAD(bias, norm->bias, 0);
    TCOLEXPANDMUL(x, x, gain);
    TCOLEXPANDADD(x, x, bias);
    return x;
}

PTO_INLINE Strip softmax(Strip x)
{
    PerToken greatest, total, factor;

    TROWMAX(greatest, x);
    TROWEXPANDEXPDIF(x, x, greatest);
    TROWSUM(total, x);
    TRECIP(factor, total);
    TROWEXPANDMUL(x, x, factor);
    return x;
}

/* GELU in its tanh form, which is x / (1 + exp(-2c (x + 0.044715 x^3))). */
PTO_INLINE Strip gelu(Strip x)
{
    const float c = 0.7978845608f; /* the square root of 2 / pi */
    Strip t;

    TMUL(t, x, x);
    TMULS(t, t, -2 * c * 0.044715f);
    TADDS(t, t, -2 * c);
    TMUL(t, t, x);
    TEXP(t, t);
    TADDS(t, t, 1);
    TDIV(t, x, t);
    return t;
}

/* Writes the rows of a batch as the columns from @first on. */
static void transpose_keys(half keys[BATCH][WIDTH], long first)
{
    const long stride = sizeof(transposed_keys[0]);
#if __PTO_RELEASE__ < 5901
    PTO_TILE(FP16, BATCH, WIDTH) upright;
    PTO_TILE(FP16, WIDTH, BATCH) transposed;

    TLOAD(upright, keys, sizeof(keys[0]));
    TTRANS(transposed, upright);
    TSTORE(&transposed_keys[0][first], stride, transposed);
#else
    /* This release has no TTRANS, but a row in memory can load as a column. */
    for (long i = 0; i < BATCH; i++) {
        PTO_TILE(FP16, WIDTH, 1) column;

        TLOAD(column, keys[i], sizeof(half));
        TSTORE(&transposed_keys[0][first + i], stride, column);
    }
#endif
}

/* What attention needs to know of the batch that starts at @first. */
static void project(long first)
{
    _Alignas(64) half normed[BATCH][WIDTH], keys[BATCH][WIDTH];

    for (long i = 0; i < BATCH; i += STRIP) {
        store_as_half(MATRIX(normed, i, 0),
                      layer_norm(load_input(first + i), &model.attention_norm));
    }
    APPLY(model.query, AS_HALF, queries + first, normed);
    APPLY(model.value, AS_HALF, values + first, normed);
    APPLY(model.key, AS_HALF, keys, normed);
    transpose_keys(keys, first);
}

/* One head, which has HEAD columns from @column on. */
static void attend(half context[BATCH][WIDTH], long first, long column)
{
    static const float no_bias[HEAD];
    _Alignas(64) float scores[BATCH][TOKENS];
    _Alignas(64) half weights[BATCH][TOKENS];
    PTO_TILE(FP16, BATCH, HEAD, PTO_M32) query;

    TLOAD(query, &queries[first][column], sizeof(queries[0]));
    for (long n = 0; n < TOKENS; n += TOKENS / 2) {
        PTO_TILE(FP16, HEAD, TOKENS / 2, PTO_N8) key;
        PTO_TILE(FP32, BATCH, TOKENS / 2, PTO_M32) products;

        TLOAD(key, &transposed_keys[column][n], sizeof(transposed_keys[0]));
        TMATMUL(products, query, key);
        TSTORE(&scores[0][n], sizeof(scores[0]), products);
    }
    for (long i = 0; i < BATCH; i += STRIP) {
        Strip x;

        TLOAD(x, scores[i], sizeof(scores[0]));
        TMULS(x, x, 0.125f); /* over the square root of HEAD */
        store_as_half(MATRIX(weights, i, 0), softmax(x));
    }
    multiply(AS_HALF, MATRIX(context, 0, column), MATRIX(weights, 0, 0),
             MATRIX(values, 0, column), no_bias, HEAD, TOKENS);
}

/* The second half of the block: out = h + mlp(normed). */
static void feed_forward(half out[BATCH][WIDTH], float h[BATCH][WIDTH],
                         half normed[BATCH][WIDTH])
{
    _Alignas(64) float hidden[BATCH][HIDDEN], update[BATCH][WIDTH];
    _Alignas(64) half activated[BATCH][HIDDEN];
    Strip x, residual;

    APPLY(model.up, AS_FLOAT, hidden, normed);
    for (long i = 0; i < BATCH; i += STRIP) {
        for (long n = 0; n < HIDDEN; n += WIDTH) {
            TLOAD(x, &hidden[i][n], sizeof(hidden[0]));
            store_as_half(MATRIX(activated, i, n), gelu(x));
        }
    }
    APPLY(model.down, AS_FLOAT, update, activated);
    for (long i = 0; i < BATCH; i += STRIP) {
        TLOAD(x, update[i], sizeof(update[0]));
        TLOAD(residual, h[i], sizeof(h[0]));
        TADD(x, x, residual);
        store_as_half(MATRIX(out, i, 0), x);
    }
}

static void finish(long first)
{
    _Alignas(64) half context[BATCH][WIDTH], normed[BATCH][WIDTH];
    _Alignas(64) float h[BATCH][WIDTH];

    for (long column = 0; column < WIDTH; column += HEAD) {
        attend(context, first, column);
    }
    APPLY(model.projection, AS_FLOAT, h, context);
    for (long i = 0; i < BATCH; i += STRIP) {
        Strip x, residual = load_input(first + i);

        TLOAD(x, h[i], sizeof(h[0]));
        TADD(x, x, residual);
        TSTORE(h[i], sizeof(h[0]), x);
        store_as_half(MATRIX(normed, i, 0), layer_norm(x, &model.mlp_norm));
    }
    feed_forward(output + first, h, normed);
}

static void run_block(void *unused)
{
    const long own = pto_pe_id() * BATCH, step = pto_pe_count() * BATCH;

    for (long first = own; first < TOKENS; first += step) {
        project(first);
    }
    pto_barrier();
    for (long first = own; first < TOKENS; first += step) {
        finish(first);
    }
}

static FILE *open_or_exit(const char *name, const char *mode)
{
    FILE *file = fopen(name, mode);

    if (!file) {
        perror(name);
        exit(EXIT_FAILURE);
    }
    return file;
}

int main(int argc, char **argv)
{
    long times = argc == 4 ? atol(argv[3]) : argc == 3;
    FILE *file;

    if (times < 1) {
        fprintf(stderr, "usage: transformer MODEL OUTPUT [TIMES]\n");
        return EXIT_FAILURE;
    }
    file = open_or_exit(argv[1], "rb");
    if (fread(&model, sizeof(model), 1, file) != 1 || getc(file) != EOF) {
        fprintf(stderr, "%s: a model has %lu bytes\n", argv[1], sizeof(model));
        return EXIT_FAILURE;
    }
    fclose(file);

    while (times--) {
        pto_run_on_all_pes(run_block, NULL);
    }

    file = open_or_exit(argv[2], "wb");
    if (fwrite(output, sizeof(output), 1, file) != 1 || fclose(file)) {
        perror(argv[2]);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
