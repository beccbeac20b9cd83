/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Threads as PEs
 */
#include "cases.h"
#include <pto/sys.h>
#include <pto/tile.h>

enum { ROWS = 16, COLUMNS = 8, STRIDE = COLUMNS * sizeof(int) };

static int input[ROWS][COLUMNS], output[ROWS][COLUMNS];
static atomic_int signals;

static void count_signal(int signal, siginfo_t *info, void *user)
{
    signals++;
}

/* The tile lives through the calls, in which other threads run. */
static void *accumulate(void *step)
{
    PTO_TILE(S32, 4, COLUMNS) sum;
    int words[4][COLUMNS];

    TEXPANDS(sum, 0);
    for (int n = 0; n < 2000; n++) {
        TADDS(sum, sum, (int)(long)step);
        asm volatile("C.BSTART.SYS\n li 124, ->a7\n acrc 1" /* sched_yield */
                     : : : "a0", "a7");
    }
    TSTORE(words, STRIDE, sum);
    return (void *)(long)words[3][COLUMNS - 1];
}

CASE(own_tiles)
{
    pthread_t all[6];

    for (long n = 0; n < 6; n++) {
        all[n] = start(accumulate, (void *)n);
    }
    for (long n = 0; n < 6; n++) {
        CHECK(result_of(all[n]) == (void *)(2000 * n));
    }
}

static __attribute__((noinline)) void copy_together(void *to, const void *from)
{
    PTO_SHARED(0, S32, ROWS, COLUMNS) tile;

    TLOAD(tile, from, STRIDE);
    TSTORE(to, STRIDE, tile);
}

static void *join_and_copy(void *pe)
{
    CHECK(!pto_join(0, (long)pe) && pto_thread_id() == (long)pe);
    copy_together(output, input);
    return NULL;
}

static void fill_input(int first)
{
    for (int n = 0; n < ROWS * COLUMNS; n++) {
        input[n / COLUMNS][n % COLUMNS] = first + n;
    }
}

/* Three wait, through signals, for a PE that no thread is yet. */
CASE(late_arrival)
{
    pthread_t others[3];

    fill_input(1);
    handle(SIGUSR1, count_signal, 0);
    for (long n = 0; n < 3; n++) {
        others[n] = start(join_and_copy, (void *)n);
    }
    for (int n = 0; n < 9; n++) {
        usleep(10000);
        pthread_kill(others[n % 3], SIGUSR1);
        while (signals <= n) {
            sched_yield();
        }
    }
    CHECK(!output[0][0]);
    CHECK(pto_join(0, 1) == -1 && errno == EBUSY);
    join_and_copy((void *)3);
    for (int n = 0; n < 3; n++) {
        result_of(others[n]);
    }
    CHECK(!memcmp(input, output, sizeof(input)));
    /* Their places are free again. */
    CHECK(!pto_join(0, 1) && pto_pe_id() == 1);
    CHECK(pto_join(0, 4) == -1 && errno == EINVAL);
    CHECK(pto_join(pto_cores(), 0) == -1 && errno == EINVAL);
    pto_leave();
    CHECK(pto_thread_id() == 0);
}

/* A collective that ran twice, or not at all, would leave PEs out of step. */
static void rounds(void *unused)
{
    int (*mine)[COLUMNS] = &input[4 * pto_pe_id()];
    int (*result)[COLUMNS] = &output[4 * pto_pe_id()];
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1,
        .sigev_notify_thread_id = gettid(),
    };
    timer_t timer;

    CHECK(!timer_create(CLOCK_MONOTONIC, &event, &timer));
    timer_settime(timer, 0, &(struct itimerspec) { { 0, 300000 }, { 0, 1 } },
                  NULL);
    for (int n = 1; n <= 1000; n++) {
        mine[3][7] = n;
        copy_together(output, input);
        CHECK(result[3][7] == n);
    }
    timer_delete(timer);
}

CASE(collectives_under_signals)
{
    handle(SIGUSR1, count_signal, SA_RESTART);
    pto_run_on_all_pes(rounds, NULL);
    CHECK(signals >= 4);
}

static void allow(int signal, siginfo_t *info, void *user)
{
    CHECK(pto_pe_id() == 2 && !output[0][0]);
    signals++;
    mprotect((void *)((long)info->si_addr & -PAGE), PAGE, PROT_WRITE);
}

static void store_apart(void *forbidden)
{
    copy_together(pto_pe_id() == 2 ? forbidden : output, input);
}

CASE(one_pe_faults)
{
    int (*other)[COLUMNS] = (void *)pages(1, PROT_READ);

    fill_input(1);
    handle(SIGSEGV, allow, 0);
    pto_run_on_all_pes(store_apart, other);
    CHECK(signals == 1 && output[0][0] == 1 && !output[8][0]);
    CHECK(other[8][0] == input[8][0]);
}

static void note_place(void *places)
{
    *(_Atomic uint64_t *)places |= 1UL << pto_pe_id();
    pto_barrier();
    CHECK(*(_Atomic uint64_t *)places == -1UL >> (64 - pto_pe_count()));
}

CASE(count_pes)
{
    for (int n = 0; n < 3; n++) {
        pto_run_on_all_pes(note_place, &(uint64_t) { 0 });
    }
    printf("%u %u %lu\n", pto_cores(), pto_pe_count(),
           pto_sysreg_read(PTO_SR_TILE_CAPACITY));
}

static void copy_all(void *unused)
{
    copy_together(output, input);
}

static __attribute__((noinline)) void pop(void)
{
    PTO_TILE(S32, 4, COLUMNS) tile;

    TPOP(tile, 0);
    TSTORE(output, STRIDE, tile);
}

static void leave_quietly(int signal, siginfo_t *info, void *user)
{
    _exit(signal);
}

CASE(children_have_no_tiles)
{
    PTO_TILE(S32, 4, COLUMNS) tile;
    pid_t child;

    handle(SIGILL, leave_quietly, 0);
    pto_run_on_all_pes(copy_all, NULL);
    TEXPANDS(tile, 7);
    TPUSH(0, tile);
    child = fork();
    if (!child) {
        fill_input(5);
        pto_run_on_all_pes(copy_all, NULL);
        CHECK(!memcmp(input, output, sizeof(input)));
        pop();
        _exit(0);
    }
    CHECK(status_of(child) == SIGILL);
    pop();
    CHECK(output[3][7] == 7);
}
