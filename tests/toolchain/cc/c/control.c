/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls, frames and jumps of every kind. */
#include <stdarg.h>
#include "check.h"

#define TIMES4(x) x x x x
#define TIMES256(x) TIMES4(TIMES4(TIMES4(TIMES4(x))))
#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) \
    X(12) X(13) X(14) X(15) X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23)

static volatile uint64_t seed = 7;

static NOINLINE uint64_t fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static NOINLINE uint64_t variadic(int count, ...)
{
    uint64_t hash = 0;
    va_list list;

    va_start(list, count);
    while (count--) {
        hash = mix(hash, va_arg(list, long) + fibonacci(count));
        hash = mix(hash, va_arg(list, int));
    }
    va_end(list);
    return hash;
}

static NOINLINE uint64_t sum(const volatile uint64_t *values, int count)
{
    uint64_t hash = 0;

    while (count--) {
        hash = mix(hash, *values++);
    }
    return hash;
}

static NOINLINE uint64_t frames(int count)
{
    volatile uint64_t large[9000], variable[count];
    _Alignas(256) volatile uint64_t aligned[2];
    volatile uint64_t *allocated = __builtin_alloca(count * 8);

    for (int i = 0; i < 9000; i++) {
        large[i] = variable[i % count] = allocated[i * 7 % count] = i;
        aligned[i & 1] = i;
    }
    return sum(large, 9000) + sum(variable, count) + sum(allocated, count) +
           sum(aligned, 2) + (uintptr_t)aligned % 256;
}

static NOINLINE uint64_t table(unsigned n)
{
    switch (n) {
    case 0:
        return fibonacci(5);
    case 1:
        seed++;
        /* fall through */
    case 2:
        return seed * 3;
    case 4:
        return frames(3);
    case 5:
        return seed << 9;
    case 6:
        seed ^= 5;
    }
    return 1;
}

static NOINLINE uint64_t interpret(const unsigned char *program)
{
    static const void *const steps[] = { &&add, &&twice, &&call, &&stop };
    uint64_t value = 1;

    goto *steps[*program++];
add:
    value += *program++;
    goto *steps[*program++];
twice:
    value *= 2;
    goto *steps[*program++];
call:
    value += fibonacci(value % 9);
    goto *steps[*program++];
stop:
    return value;
}

static uint64_t (*volatile chosen)(int) = fibonacci;

static NOINLINE uint64_t tail_calls(int n)
{
    return n & 1 ? chosen(n + 1) : fibonacci(n + fibonacci(3));
}

/* So many odd values that ra holds one, with an early return among them. */
static NOINLINE uint64_t crowded(int rounds)
{
#define DECLARE(n) uint64_t v##n = seed * (2 * n + 1) | 1;
#define STEP(n) v##n = (v##n * 5 + hash) | 1; hash ^= v##n >> 3;
#define ADD(n) + v##n
    uint64_t hash = 0;

    if (!rounds) {
        return 0;
    }
    EACH(DECLARE)
    while (rounds--) {
        EACH(STEP)
    }
    return hash EACH(ADD);
}

/* Its branches are too far for the short block starts. */
static NOINLINE uint64_t distant(int rounds)
{
    for (int i = 0; i < rounds; i++) {
        if (i & 1) {
            TIMES256(seed = seed * 3 + i; seed ^= i;)
        }
    }
    return seed;
}

typedef struct { long first, second; } Pair;

static NOINLINE Pair many(long a, long b, long c, long d, long e, long f,
                          long g, Pair split, char h, long i)
{
    return (Pair){ a + b * c - d + split.first, e * f + g - h + i * split.second };
}

/* Only this file calls it, which lets clang choose its own convention. */
static NOINLINE long twelve(long a, long b, long c, long d, long e, long f,
                            long g, long h, long i, long j, long k, long l)
{
    return a - b * c + d * e - f + g * h + i - j * k + (l << 7);
}

int main(void)
{
    SHOW(fibonacci(20));
    SHOW(variadic(6, 1L, -2, 3L, 4, 5L, 6, 7L, -8, 9L, 10, 11L, 12));
    SHOW(frames(5));
    for (unsigned n = 0; n < 9; n++) {
        SHOW(table(n));
        SHOW(tail_calls(n));
        SHOW(crowded(n));
    }
    SHOW(interpret((const unsigned char *)"\0\5\1\2\1\0\3\2\3"));
    SHOW(distant(seed % 2 + 4));
    SHOW(many(seed, 2, 3, 4, 5, 6, 7, (Pair){ 8, 9 }, 10, 11).second);
    SHOW(twelve(seed, seed, seed, seed, seed, seed, seed, seed, seed, seed,
                seed, seed));
    return 0;
}
