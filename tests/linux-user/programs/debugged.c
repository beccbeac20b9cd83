/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Something to run and to debug. With no argument it faults.
 */
#include <pthread.h>
#include <pto/sys.h>
#include <pto/tile.h>
#include <signal.h>
#include <stdio.h>

static volatile int total;

static __attribute__((noinline)) void report(int *words)
{
    total += words[total];
}

static void *worker(void *unused)
{
    PTO_TILE(S32, 4, 8) sevens;
    int words[4][8];

    TEXPANDS(sevens, 7);
    TSTORE(words, sizeof(words[0]), sevens);
    report(words[0]);
    return NULL;
}

static void handler(int signal)
{
    total *= 2;
}

static __attribute__((noinline)) int length(const volatile char *text)
{
    return *text ? 1 : 0;
}

int main(int argc, char **argv, char **environment)
{
    pthread_t thread;

    length(argv[1]);
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    printf("%s %s %u\n", argv[1], environment[1] ? "..." : environment[0],
           pto_pe_count());
    return total;
}
