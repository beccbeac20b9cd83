/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Text of made-up words, for the compressors
 */
#include <stddef.h>
#include <stdint.h>

#define WORDS 4096

static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 16;
}

/* A word's letters follow from its number, and low numbers are common. */
static void make_text(uint8_t *text, size_t size)
{
    uint32_t state = 1, word = 0;
    unsigned letters = 0;

    for (size_t i = 0; i < size; i++) {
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
