/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Compress two megabytes of made-up words, and expand them again
 */
#include <stdio.h>
#include <string.h>
#include "words.h"
#include "zlib.h"

#define SIZE (2 << 20)
#define EXPANSIONS 4

static Bytef text[SIZE], packed[SIZE], unpacked[SIZE];

int main(void)
{
    uLongf packed_size = SIZE, size = SIZE;
    int error;

    make_text(text, SIZE);
    error = compress(packed, &packed_size, text, SIZE);
    for (int i = 0; i < EXPANSIONS && !error; i++) {
        error = uncompress(unpacked, &size, packed, packed_size);
    }
    printf("%lu %08lx %08lx\n", packed_size, crc32(0, packed, packed_size),
           crc32(0, unpacked, size));
    return error || memcmp(text, unpacked, SIZE);
}
