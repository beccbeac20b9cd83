/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: kernels TURNS
 *
 * What kernels.S does, in plain loops of a fixed size. They give the same bits
 * for ordinary numbers, but keep no flags and make no NaN canonical. The
 * results go to KEPT buffers in turn. The inner loop takes BAND rows at once.
 * With a BAND of 0, a transposition is by hand in AVX2, if the host has that.
 */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef float FP32;
typedef _Float16 FP16;
typedef uint16_t BF16;
typedef int32_t S32;
typedef int8_t S8;

typedef union Word {
    float value;
    uint32_t bits;
} Word;

static inline float from_bfloat(BF16 x)
{
    Word word = { .bits = (uint32_t)x << 16 };

    return word.value;
}

static inline BF16 to_bfloat(float x)
{
    Word word = { .value = x };

    return (word.bits + 0x7fff + (word.bits >> 16 & 1)) >> 16;
}

#define IS_BFLOAT(type) __builtin_types_compatible_p(type, BF16)
#define VALUE(x) __builtin_choose_expr(IS_BFLOAT(typeof(x)), from_bfloat(x), x)
#define RESULT(x) __builtin_choose_expr(IS_BFLOAT(TO), to_bfloat(x), (TO)(x))

typedef TO Result;

static _Alignas(64) FROM data[2][ROWS][COLUMNS];
static _Alignas(64) Result results[KEPT][TO_ROWS * TO_COLUMNS];

#define TADD(i, j) \
    result[i * COLUMNS + j] = RESULT(VALUE(data[0][i][j]) + \
                                     VALUE(data[1][i][j]))
#define TEXP(i, j) \
    result[i * COLUMNS + j] = RESULT(expf(VALUE(data[0][i][j])))
#define TCVT(i, j) result[i * COLUMNS + j] = RESULT(VALUE(data[0][i][j]))
#define TTRANS(i, j) result[j * ROWS + i] = data[0][i][j]
#define TROWSUM(i, j) \
    result[i] = RESULT(VALUE(result[i]) + VALUE(data[0][i][j]))
#define TCOLSUM(i, j) \
    result[j] = RESULT(VALUE(result[j]) + VALUE(data[0][i][j]))

#if !BAND && defined(__AVX2__)

#include <immintrin.h>

#define SIDE (16 / FROM_SIZE)
#define ZIP(half, a, b)                                   \
    (FROM_SIZE == 1 ? _mm256_unpack##half##_epi8(a, b) :  \
     FROM_SIZE == 2 ? _mm256_unpack##half##_epi16(a, b) : \
                      _mm256_unpack##half##_epi32(a, b))

/* Two squares, one below the other, go in the halves of the vectors. */
static inline void turn_squares(Result *result, int top, int left)
{
    __m256i v[2][SIDE];
    int now = 0;

#pragma GCC unroll 16
    for (int i = 0; i < SIDE; i++) {
        v[0][i] = _mm256_loadu2_m128i((void *)&data[0][top + SIDE + i][left],
                                      (void *)&data[0][top + i][left]);
    }
#pragma GCC unroll 4
    for (int width = 1; width < SIDE; width *= 2, now ^= 1) {
#pragma GCC unroll 8
        for (int i = 0; i < SIDE / 2; i++) {
            v[!now][2 * i] = ZIP(lo, v[now][i], v[now][i + SIDE / 2]);
            v[!now][2 * i + 1] = ZIP(hi, v[now][i], v[now][i + SIDE / 2]);
        }
    }
#pragma GCC unroll 16
    for (int j = 0; j < SIDE; j++) {
        _mm256_storeu_si256((void *)&result[(left + j) * ROWS + top],
                            v[now][j]);
    }
}

static __attribute__((noinline)) void work(Result *restrict result)
{
    for (int left = 0; left < COLUMNS; left += SIDE) {
        for (int top = 0; top < ROWS; top += 2 * SIDE) {
            turn_squares(result, top, left);
        }
    }
}

#else

static __attribute__((noinline)) void work(Result *restrict result)
{
    const int band = BAND ?: 1;

    /* A reduction starts from zero. */
    if (TO_ROWS * TO_COLUMNS < ROWS * COLUMNS) {
        for (int i = 0; i < TO_ROWS * TO_COLUMNS; i++) {
            result[i] = 0;
        }
    }
    for (int top = 0; top < ROWS; top += band) {
        for (int j = 0; j < COLUMNS; j++) {
            for (int i = top; i < top + band; i++) {
                OPERATION(i, j);
            }
        }
    }
}

#endif

int main(int argc, char **argv)
{
    FILE *file = fopen(DATA, "rb");

    if (argc != 2 || !file || fread(data, sizeof(data), 1, file) != 1) {
        return EXIT_FAILURE;
    }
    for (long turn = strtol(argv[1], NULL, 0); turn > 0; turn--) {
        work(results[(turn - 1) % KEPT]);
        asm volatile("" : : "r"(data), "r"(results) : "memory");
    }
    return fwrite(results, sizeof(results[0]), 1, stdout) != 1;
}
