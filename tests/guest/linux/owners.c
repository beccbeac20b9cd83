/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Processes that use tiles, beside each other and one after the other
 */
#include "children.h"
#include <pto/sys.h>
#include <pto/tile.h>

enum { ROWS = 16, COLUMNS = PAGE / sizeof(int), SECRET = 0x5ec2e7 };

static int cores;
static struct {
    atomic_int holders;
    int seen[32];
} *shared;

static __attribute__((constructor)) void prepare(void)
{
    cores = pto_cores();
    shared = map(PAGE, MAP_SHARED);
}

static void hold_local_tile(void)
{
    PTO_TILE(S32, 4, 8) secret;

    TEXPANDS(secret, SECRET);
    __asm__ volatile("" : : : "memory");
    TSTORE(shared->seen, 32, secret);
    CHECK(shared->seen[31] == SECRET);
    memset(shared->seen, 0, sizeof(shared->seen));
}

/* Whatever the newest Local tile may be. */
static void look_at_local_tile(void)
{
    __asm__ volatile("BSTART.TSTORE S32\n B.IOT t#1, mask=1111, last\n"
                     "B.IOR [%0, %1]\n C.BSTOP"
                     : : "r"(shared->seen), "r"(32) : "memory");
}

static void hold_shared_tile(void)
{
    int secrets[4][8];
    PTO_SHARED(0, S32, 4, 8, PTO_MASK(8)) secret;

    for (int i = 0; i < 32; i++) {
        secrets[i / 8][i % 8] = SECRET;
    }
    TLOAD(secret, secrets, 32);
}

static void look_at_shared_tile(void)
{
    __asm__ volatile("BSTART.TSTORE.SPART S32\n B.IOS S0, mask=1000\n"
                     "B.IOR [%0, %1]\n C.BSTOP"
                     : : "r"(shared->seen), "r"(32) : "memory");
}

/* A process does see its own, so the looks are good ones. */
static void see_own_tiles(void)
{
    hold_local_tile();
    usleep(1000);
    look_at_local_tile();
    CHECK(shared->seen[0] == SECRET);
    if (cores) {
        shared->seen[0] = 0;
        hold_shared_tile();
        usleep(1000);
        look_at_shared_tile();
        CHECK(shared->seen[0] == SECRET);
    }
    memset(shared->seen, 0, sizeof(shared->seen));
}

CASE(none_are_left_behind)
{
    CHECK(run(see_own_tiles) == 0);
    CHECK(run(look_at_local_tile) == KILLED_BY(SIGILL));
    if (cores) {
        run(look_at_shared_tile);
    }
    CHECK(shared->seen[0] != SECRET);
}

static void hold_for_ever(void)
{
    hold_local_tile();
    shared->holders++;
    pause();
}

static void look_from_pe0(void)
{
    stay_on(0);
    look_at_local_tile();
}

CASE(others_wait)
{
    pid_t holders[16], looker;
    int count = cores ?: 1;

    for (int i = 0; i < count; i++) {
        holders[i] = spawn(hold_for_ever);
        while (shared->holders <= i) {
            usleep(1000);
        }
    }
    looker = spawn(look_from_pe0);
    usleep(100000);
    CHECK(waitpid(looker, NULL, WNOHANG) == 0);
    kill(looker, SIGTERM);
    CHECK(status_of(looker) == KILLED_BY(SIGTERM));

    looker = spawn(look_from_pe0);
    for (int i = 0; i < count; i++) {
        kill(holders[i], SIGKILL);
    }
    CHECK(status_of(looker) == KILLED_BY(SIGILL) && shared->seen[0] != SECRET);
}

static int allowed_cpus(void)
{
    cpu_set_t set;

    CHECK(!sched_getaffinity(0, sizeof(set), &set));
    return CPU_COUNT(&set);
}

static void count_cpus(void)
{
    exit(allowed_cpus());
}

CASE(affinity)
{
    int cpus = allowed_cpus();

    hold_local_tile();
    CHECK(allowed_cpus() == 1 && run(count_cpus) == cpus);
    pto_leave();
    CHECK(allowed_cpus() == cpus);

    hold_local_tile();
    stay_on(cpus - 1);
    look_at_local_tile();
    CHECK(shared->seen[0] == SECRET);
}

static void wait_for_three_more(void)
{
    static int matrix[16][8];
    PTO_SHARED(1, S32, 16, 8) whole;

    CHECK(pto_join(0, 0) == 0);
    shared->holders++;
    TLOAD(whole, matrix, 32);
}

/* PE0 also has all the devices' interrupts. */
CASE(lonely_collective)
{
    pid_t waiter;

    if (!cores) {
        CHECK(pto_join(0, 0) == -1 && errno == EINVAL);
        return;
    }
    waiter = spawn(wait_for_three_more);
    while (!shared->holders) {
        usleep(1000);
    }
    stay_on(0);
    usleep(50000);
    CHECK(waitpid(waiter, NULL, WNOHANG) == 0);
    kill(waiter, SIGTERM);
    CHECK(status_of(waiter) == KILLED_BY(SIGTERM));
}

static int (*from)[COLUMNS], (*to)[COLUMNS];

static void copy_together(void *unused)
{
    PTO_SHARED(2, S32, ROWS, 64) whole;

    if (pto_core_id() == 0) {
        TLOAD(whole, from, PAGE);
        TSTORE(to, PAGE, whole);
    }
}

/* Each row is in a page that is yet to be mapped, and signals keep coming. */
CASE(collectives_fault)
{
    start_alarms(1000, SA_RESTART);
    for (int round = 0; cores && round < 5; round++) {
        from = map(ROWS * PAGE, MAP_PRIVATE);
        to = map(ROWS * PAGE, MAP_PRIVATE);
        for (int row = 0; row < ROWS; row += 2) {
            from[row][63] = row + round;
        }
        pto_run_on_all_pes(copy_together, NULL);
        for (int row = 0; row < ROWS; row++) {
            CHECK(to[row][63] == (row % 2 ? 0 : row + round));
        }
    }
}
