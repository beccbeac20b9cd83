/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Fill and copy four kilobytes, again and again
 */
#include <stdio.h>
#include <string.h>

#define SIZE 4096
#define TURNS 200000

static _Alignas(64) char from[SIZE], to[SIZE];

int main(void)
{
    unsigned total = 0;

    for (int turn = 0; turn < TURNS; turn++) {
        memset(from, turn, SIZE);
        memcpy(to, from, SIZE);
        total += to[turn % SIZE];
    }
    printf("%u\n", total);
    return 0;
}
