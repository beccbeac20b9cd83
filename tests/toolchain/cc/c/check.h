/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The programs here print what they compute, and must print the same when the
 * host's compiler builds them. They need no C library on PTO.
 */
#include <stddef.h>
#include <stdint.h>

#define NOINLINE __attribute__((noinline))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#ifdef __pto__
static void put(const char *text, size_t length)
{
    register long number asm("a7") = 64, file asm("a0") = 1;
    register const char *from asm("a1") = text;
    register size_t count asm("a2") = length;

    asm volatile("acrc 1" : "+r"(file) : "r"(number), "r"(from), "r"(count)
                 : "memory");
}
#else
#include <stdio.h>
#define put(text, length) fwrite(text, 1, length, stdout)
#endif

static NOINLINE void show(const char *name, uint64_t value)
{
    char line[100];
    size_t length = 0;

    while (*name && length < 80) {
        line[length++] = *name++;
    }
    line[length++] = ' ';
    for (int shift = 60; shift >= 0; shift -= 4) {
        line[length++] = "0123456789abcdef"[value >> shift & 15];
    }
    line[length++] = '\n';
    put(line, length);
}

#define SHOW(expression) show(#expression, (uint64_t)(expression))

static inline uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x100000001b3;
    return hash ^ hash >> 29;
}
