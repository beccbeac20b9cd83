/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What C's own constructs need of the runtime
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <wchar.h>

typedef struct Pair {
    long first, second;
} Pair;

static jmp_buf landing;

__attribute__((constructor(200))) static void second(void)
{
    puts("second constructor");
}

__attribute__((constructor(150))) static void first(void)
{
    puts("first constructor");
}

__attribute__((destructor)) static void destructor(void)
{
    printf("destructor, with no newline");
}

static void at_exit(void)
{
    puts("atexit");
}

/* Fills the registers that a callee must keep, and then jumps out. */
__attribute__((noinline)) static long descend(int depth, int value)
{
    long a = rand(), b = rand(), c = rand(), d = rand(), e = rand();
    long f = rand(), g = rand(), h = rand(), i = rand();

    if (depth == 0) {
        longjmp(landing, value);
    }
    return depth < 0 ? 0 : (((descend(depth - 1, value) ^ a) * b ^ c) * d ^ e) *
                           f % g % h % i;
}

__attribute__((noinline)) static int jump(int value)
{
    switch (setjmp(landing)) {
    case 0:
        return descend(5, value);
    case 1:
        return 1;
    case -9:
        return -9;
    default:
        return 0;
    }
}

static void jumps(void)
{
    long a = jump(0), b = jump(-9), c = jump(1), d = jump(2), e = jump(-9);
    long f = jump(0), g = jump(-9), h = jump(1), i = jump(2), j = jump(-9);

    printf("%ld %ld %ld %ld %ld %ld %ld %ld %ld %ld\n",
           a, b, c, d, e, f, g, h, i, j);
}

static double add(int count, ...)
{
    double sum = 0;
    va_list list;

    va_start(list, count);
    while (count--) {
        sum += va_arg(list, int);
        sum += va_arg(list, long double);
        sum += va_arg(list, Pair).second;
        sum += va_arg(list, double);
    }
    va_end(list);
    return sum;
}

#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Watomic-alignment"
static void wide_atomics(void)
{
    static _Atomic Pair pair;
    Pair seen = { 1, 1 };

    pair = (Pair) { 3, 4 };
    while (!atomic_compare_exchange_strong(&pair, &seen, ((Pair) { 5, 6 }))) {
        printf("saw %ld %ld\n", seen.first, seen.second);
    }
    seen = pair;
    printf("now %ld %ld\n", seen.first, seen.second);
}

int main(void)
{
    struct tm day = *gmtime(&(time_t) { 4107542400 });
    Pair pair = { 1, 20 };
    wchar_t wide[20];
    char text[40];

    atexit(at_exit);
    jumps();
    printf("%g\n", add(2, 1, 0.5L, pair, 300.0, 4000, 0.25L, pair, 5e4f));
    wide_atomics();

    strftime(text, sizeof(text), "%F %a", &day);
    swprintf(wide, 20, L"%d %ls", 5, L"wide");
    printf("%2$s %1$ls\n", wide, text);
    for (size_t alignment = 16; alignment <= 4096; alignment *= 16) {
        void *block = NULL;

        printf("%d ", posix_memalign(&block, alignment, 3));
        printf("%zu %zu %zu\n", (uintptr_t)block % alignment,
               (uintptr_t)aligned_alloc(alignment, alignment) % alignment,
               (uintptr_t)malloc(alignment + 1) % 16);
    }
}
