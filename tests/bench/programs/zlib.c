/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Compress four megabytes of made-up words, and expand them again
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include "zlib.h"

#define SIZE (4 << 20)
#define WORDS 4096
#define EXPANSIONS 4

static Bytef text[SIZE], packed[SIZE], unpacked[SIZE];

static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 16;
}

/* A word's letters follow from its number, and low numbers are common. */
static void make_text(void)
{
    uint32_t state = 1, word = 0;
    unsigned letters = 0;

    for (size_t i = 0; i < SIZE; i++) {
        if (letters) {
            text[i] = 'a' + next_random(&word) % 26;
            letters--;
        } else {
            text[i] = ' ';
            word = next_random(&state) % WORDS;
            word = word * (next_random(&state) % WORDS) / WORDS;
            letters = 2 + word % 8;
        }
    }
}

int main(void)
{
    uLongf packed_size = SIZE, size = SIZE;
    int error;

    make_text();
    error = compress(packed, &packed_size, text, SIZE);
    for (int i = 0; i < EXPANSIONS && !error; i++) {
        error = uncompress(unpacked, &size, packed, packed_size);
    }
    printf("%lu %08lx %08lx\n", packed_size, crc32(0, packed, packed_size),
           crc32(0, unpacked, size));
    return error || memcmp(text, unpacked, SIZE);
}
