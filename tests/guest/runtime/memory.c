/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * memcpy, memmove and memset, at each alignment and around each threshold
 */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define MARGIN 32

static _Alignas(16) unsigned char area[2 * 5000 + 4 * MARGIN];

static void fill(size_t size)
{
    for (size_t i = 0; i < size; i++) {
        area[i] = i * 7 + i / 251;
    }
}

static uint64_t hash(uint64_t sum, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        sum = sum * 1000003 + area[i];
    }
    return sum;
}

static void try_size(size_t size)
{
    size_t used = 2 * size + 4 * MARGIN;
    uint64_t copied = 0, moved = 0, set = 0;

    for (int a = 0; a < 10; a++) {
        for (int b = 0; b < 10; b++) {
            unsigned char *to = area + MARGIN + a, *from = area + MARGIN + b;

            fill(used);
            assert(memmove(to, from, size) == to);
            assert(memmove(to + size - size / 8, from, size));
            assert(memmove(to, from + size - size / 8, size));
            moved = hash(moved, used);
            assert(memcpy(to, from + size + MARGIN, size) == to);
            copied = hash(copied, used);
            assert(memset(to, -b * 31, size) == to);
            set = hash(set, used);
        }
    }
    printf("%zu: %lx %lx %lx\n", size, copied, moved, set);
}

int main(void)
{
    static const size_t large[] = { 1023, 1024, 1025, 2048, 5000 };

    for (size_t size = 0; size < 270; size += size < 70 ? 1 : 3) {
        try_size(size);
    }
    for (size_t i = 0; i < sizeof(large) / sizeof(large[0]); i++) {
        try_size(large[i]);
    }
}
