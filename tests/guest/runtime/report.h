/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For programs whose lines are compared with those that glibc gives
 */
#include <errno.h>
#include <fenv.h>
#include <stdint.h>
#include <stdio.h>

static const int rounding_modes[] = {
    FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO,
};

static uint64_t random64(void)
{
    static uint64_t state = 1;

    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

/* A space, and the bytes as one hexadecimal number. */
static void put(const void *data, size_t size)
{
    char text[2 + 2 * size], *next = text;

    *next++ = ' ';
    while (size--) {
        *next++ = "0123456789abcdef"[((const uint8_t *)data)[size] >> 4];
        *next++ = "0123456789abcdef"[((const uint8_t *)data)[size] & 15];
    }
    fwrite(text, 1, next - text, stdout);
}

static void put_error(void)
{
    fputs(errno == EDOM ? " EDOM" : errno == ERANGE ? " ERANGE" :
          errno ? " other" : " -", stdout);
}
