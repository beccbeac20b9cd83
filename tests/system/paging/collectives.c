/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Four PEs, each with an address space of its own
 */
#include <stdatomic.h>
#include "kernel.h"

#define ROW 128
#define MILLISECOND 1000000

extern Code shared_in, shared_out, meet_often, count_in_step, tile_in, tile_out;

static Page sources[4], results[4], nothing;

static void nap(void)
{
    pto_sysreg_write(RING_1(EBARG0), 0x10);
    pto_sysreg_write(RING_1(TIMER_TIMECMP), pto_time_ns() + MILLISECOND / 4);
    pto_wait_for_interrupt();
    pto_sysreg_write(RING_1(TIMER_TIMECMP), 0);
}

static void meet(void)
{
    static atomic_uint arrivals;
    unsigned round = arrivals++ / 4;

    while (arrivals / 4 == round) {
        nap();
    }
}

static void fill_source(unsigned pe)
{
    for (unsigned n = 0; n < COUNT(sources[pe]); n++) {
        sources[pe][n] = pe << 16 | (n + 1);
    }
    map(AREA, sources[pe], ALL);
}

static void expect_own_row(unsigned pe)
{
    EXPECT(memcmp(&results[pe][pe * ROW / 8], &sources[pe][pe * ROW / 8], ROW),
           0);
    memset(&results[pe][pe * ROW / 8], 0, ROW);
    EXPECT(memcmp(results[pe], nothing, PAGE), 0);
}

void test_collective(void)
{
    unsigned pe = pto_pe_id();
    Task task;

    fill_source(pe);
    start(&task, 2, shared_in, AREA, 0, ROW);
    EXPECT(run(&task), ENDED);
    for (unsigned bad = 0; bad < 4; bad++) {
        map(AREA, results[pe], pe == bad ? ALL & ~W : ALL);
        start(&task, 2, shared_out, AREA, 0, ROW);
        EXPECT(run(&task), DATA_PAGE_FAULT);
        EXPECT(task.argument, AREA + bad * ROW);
        EXPECT(task.cause, pe == bad ? FORBIDDEN | WRITE : PEER);
        EXPECT(memcmp(results[pe], nothing, PAGE), 0);
        map(AREA, results[pe], ALL);
        EXPECT(run(&task), ENDED);
        expect_own_row(pe);
    }

    /* One PE releases the tiles of all. */
    start(&task, 2, tile_in, AREA, 0, 32);
    EXPECT(run(&task), ENDED);
    meet();
    if (pe == 2) {
        pto_sysreg_write(TILE_RELEASE, 2);
    }
    meet();
    start(&task, 2, tile_out, AREA, 0, 32);
    EXPECT(run(&task), BUNDLE_TRAP);
    start(&task, 2, shared_out, AREA, 0, ROW);
    run(&task);
    EXPECT(memcmp(&results[pe][pe * ROW / 8], &sources[pe][pe * ROW / 8],
                  ROW) != 0, true);
}

static void finish_in_slices(Task *task, uint64_t ns)
{
    while (run_for(task, ns) != ENDED) {
        EXPECT(task->trap, INTERRUPT);
    }
}

void test_waiting(void)
{
    enum { MEETINGS = 1001 };
    unsigned pe = pto_pe_id();
    Task task, other;

    /* Each waits alone, is interrupted, and has left by the next one's turn. */
    fill_source(pe);
    start(&task, 2, shared_in, AREA, 0, ROW);
    for (unsigned turn = 0; turn < 4; turn++) {
        while (turn == pe && !(task.ebarg[CONTROL] & HAS_HEADER)) {
            EXPECT(run_for(&task, 20 * MILLISECOND), INTERRUPT);
        }
        meet();
    }
    start(&other, 2, tile_in, AREA, 0, 32);
    EXPECT(run(&other), ENDED);
    EXPECT(run(&task), ENDED);
    map(AREA, results[pe], ALL);
    start(&task, 2, shared_out, AREA, 0, ROW);
    EXPECT(run(&task), ENDED);
    expect_own_row(pe);

    /* Tiles go round the PEs, while interrupts race with the meetings. */
    memcpy(results[pe], sources[pe], ROW);
    start(&task, 2, meet_often, AREA, (pe + 1) % 4, 32);
    task.a3 = MEETINGS;
    finish_in_slices(&task, 200000 + 37000 * pe);
    EXPECT(memcmp(results[pe], sources[(pe + MEETINGS) % 4], ROW), 0);
}

/* The waits of 0.59.1: for a Shared tile, and at a barrier. */
void test_barrier(void)
{
#if __PTO_RELEASE__ >= 5901
    enum { ROUNDS = 500 };
    static uint64_t count;
    unsigned pe = pto_pe_id();
    Task task, reader;

    /* PE0's load faults, so the others wait for its tile until interrupted. */
    fill_source(pe);
    map(AREA + PAGE, results[pe], ALL);
    start(&task, 2, shared_in, AREA + 2 * PAGE, 0, ROW);
    start(&reader, 2, shared_out, AREA + PAGE, 0, ROW);
    EXPECT(run(&task), pe ? ENDED : DATA_PAGE_FAULT);
    if (pe) {
        EXPECT(run_for(&reader, 20 * MILLISECOND), INTERRUPT);
    }
    meet();
    if (!pe) {
        map(task.argument, sources[0], ALL);
        EXPECT(run(&task), ENDED);
    }
    EXPECT(run(&reader), ENDED);
    EXPECT(memcmp(results[pe], sources[0], 4 * ROW), 0);

    start(&task, 2, count_in_step, (uint64_t)&count, 0, 0);
    task.a3 = ROUNDS;
    pto_sysreg_write(RING_1(ECONFIG), NO_TILES);
    EXPECT(run(&task), ILLEGAL_INST);
    EXPECT(task.cause, 4);
    pto_sysreg_write(RING_1(ECONFIG), 3);
    finish_in_slices(&task, 200000 + 37000 * pe);
    EXPECT(task.a1, 4 * ROUNDS * (ROUNDS + 1) / 2);
#endif
}

/* For the debugger and the monitor. PE0 is held back until `go` is set. */
volatile int go;

void test_showing(void)
{
    unsigned pe = pto_pe_id();
    Task task;

    fill_source(pe);
    map(AREA + PAGE, sources[pe] + PAGE / 8, ALL);
    map(AREA + 3 * PAGE, nothing, R);
    meet();
    while (!pe && !go) {
        nap();
    }
    start(&task, 2, shared_in, AREA, 0, ROW);
    finish_in_slices(&task, 50 * MILLISECOND);
    map(AREA, results[pe], ALL);
    start(&task, 2, shared_out, AREA, 0, ROW);
    EXPECT(run(&task), ENDED);
    expect_own_row(pe);
}
