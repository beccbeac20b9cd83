/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: bundles FILE TURNS
 *
 * Copy the BYTES bytes of FILE TURNS times 8, and print the copy. With THREADS
 * above 1, each copies its part and then waits for the others.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PART (BYTES / THREADS)

static _Alignas(4096) char data[BYTES], result[BYTES];
static pthread_barrier_t barrier;
static long turns;

static __attribute__((noipa)) void copy(size_t offset, size_t size)
{
    memcpy(result + offset, data + offset, size);
}

static void *work(void *number)
{
    for (long turn = 0; turn < turns * 8; turn++) {
        copy((uintptr_t)number * PART, PART);
        if (THREADS > 1) {
            pthread_barrier_wait(&barrier);
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    pthread_t thread;

    if (!file || fread(data, BYTES, 1, file) != 1) {
        return EXIT_FAILURE;
    }
    turns = strtol(argv[2], NULL, 0);
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (uintptr_t number = 1; number < THREADS; number++) {
        if (pthread_create(&thread, NULL, work, (void *)number)) {
            return EXIT_FAILURE;
        }
    }
    work(NULL);
    return fwrite(result, BYTES, 1, stdout) != 1;
}
