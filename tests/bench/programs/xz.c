/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Compress a third of a megabyte of made-up words, and expand them again
 */
#include <stdio.h>
#include <string.h>
#include "lzma.h"
#include "words.h"

#define SIZE (340 << 10)
#define PRESET 4
#define EXPANSIONS 4

static uint8_t text[SIZE], packed[SIZE], unpacked[SIZE];

int main(void)
{
    size_t packed_size = 0;
    lzma_ret error;

    make_text(text, SIZE);
    error = lzma_easy_buffer_encode(PRESET, LZMA_CHECK_CRC64, NULL, text, SIZE,
                                    packed, &packed_size, SIZE);
    for (int i = 0; i < EXPANSIONS && !error; i++) {
        uint64_t memory_limit = UINT64_MAX;
        size_t taken = 0, given = 0;

        error = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed,
                                          &taken, packed_size, unpacked, &given,
                                          SIZE);
    }
    printf("%lu %08x\n", packed_size, lzma_crc32(packed, packed_size, 0));
    return error || memcmp(text, unpacked, SIZE);
}
