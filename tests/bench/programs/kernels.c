/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: kernels TURNS
 *
 * What kernels.S does, in plain loops of a fixed size. They give the same bits
 * for ordinary numbers, but keep no flags and make no NaN canonical. The
 * results go to KEPT buffers in turn. The inner loop takes BAND rows at once.
 * With 2 or 4 SQUARES, a transposition is by hand in AVX2 or AVX-512, if the
 * host has that.
 */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

#if (SQUARES == 2 && defined(__AVX2__)) || \
    (SQUARES == 4 && defined(__AVX512BW__))

#include <immintrin.h>

#define SIDE (16 / FROM_SIZE)
#define TWO_SIDES(top, left)                              \
    _mm256_loadu2_m128i((void *)&data[0][(top) + SIDE][left], \
                        (void *)&data[0][top][left])

#if SQUARES == 2
#define X86(name) _mm256_##name
#define SIDES TWO_SIDES
#else
#define X86(name) _mm512_##name
#define SIDES(top, left)                                            \
    _mm512_inserti64x4(_mm512_castsi256_si512(TWO_SIDES(top, left)), \
                       TWO_SIDES((top) + 2 * SIDE, left), 1)
#endif

#define ZIP(half, a, b)                                 \
    (FROM_SIZE == 1 ? X86(unpack##half##_epi8)(a, b) :  \
     FROM_SIZE == 2 ? X86(unpack##half##_epi16)(a, b) : \
                      X86(unpack##half##_epi32)(a, b))

/* Squares, one below the other, go side by side in the vectors. */
static inline void turn_squares(Result *result, int top, int left)
{
    typeof(SIDES(0, 0)) v[2][SIDE];
    int now = 0;

#pragma GCC unroll 16
    for (int i = 0; i < SIDE; i++) {
        v[0][i] = SIDES(top + i, left);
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
        memcpy(&result[(left + j) * ROWS + top], &v[now][j], sizeof(v[0][0]));
    }
}

static __attribute__((noinline)) void work(Result *restrict result)
{
    for (int left = 0; left < COLUMNS; left += SIDE) {
        for (int top = 0; top < ROWS; top += SQUARES * SIDE) {
            turn_squares(result, top, left);
        }
    }
}

#else

static __attribute__((noinline)) void work(Result *restrict result)
{
    /* A reduction starts from zero. */
    if (TO_ROWS * TO_COLUMNS < ROWS * COLUMNS) {
        for (int i = 0; i < TO_ROWS * TO_COLUMNS; i++) {
            result[i] = 0;
        }
    }
    for (int top = 0; top < ROWS; top += BAND) {
        for (int j = 0; j < COLUMNS; j++) {
            for (int i = top; i < top + BAND; i++) {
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
