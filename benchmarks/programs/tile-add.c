/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: tile-add FILE TURNS
 *
 * What tile-add.S does: each sum goes to a buffer other than its sources.
 */
#include <stdio.h>
#include <stdlib.h>

#define ELEMENTS 4096

static _Alignas(64) float addend[ELEMENTS], sums[2][ELEMENTS];

static __attribute__((noipa)) void add(float *restrict sum, const float *a,
                                       const float *b)
{
    for (int i = 0; i < ELEMENTS; i++) {
        sum[i] = a[i] + b[i];
    }
}

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    const float *latest = addend;

    if (!file || fread(addend, sizeof(addend), 1, file) != 1) {
        return EXIT_FAILURE;
    }
    for (long turn = strtol(argv[2], NULL, 0); turn > 0; turn--) {
        add(sums[turn & 1], latest, addend);
        latest = sums[turn & 1];
    }
    return fwrite(latest, sizeof(addend), 1, stdout) != 1;
}
