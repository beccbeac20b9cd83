/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: vector-add TURNS
 *
 * What vector-add.S does, in a plain loop.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static _Alignas(4096) float data[2][BYTES / sizeof(float)];
static _Alignas(4096) union {
    float sums[BYTES / sizeof(float)];
    uint64_t doublewords[BYTES / sizeof(uint64_t)];
} result;

int main(int argc, char **argv)
{
    FILE *file = fopen(DATA, "rb");
    uint64_t total = 0;

    if (argc != 2 || !file || fread(data, sizeof(data), 1, file) != 1) {
        return EXIT_FAILURE;
    }
    for (long turn = strtol(argv[1], NULL, 0); turn > 0; turn--) {
        for (size_t i = 0; i < BYTES / sizeof(float); i++) {
            result.sums[i] = data[0][i] + data[1][i];
        }
        asm volatile("" : : "r"(data), "r"(&result) : "memory");
    }
    for (size_t i = 0; i < BYTES / sizeof(uint64_t); i++) {
        total += result.doublewords[i];
    }
    return fwrite(&total, sizeof(total), 1, stdout) != 1;
}
