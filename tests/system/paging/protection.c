/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preemption, and what a task cannot do
 */
#include "kernel.h"

extern Code churn, spin_in_bundle, keep_reservation, empty_queue, raise_ring,
    sleep, call_firmware, call_host, call_other, leave, flush, pop_queue,
    push_queue, make_queue, set_features, set_root, get_header, get_temporary,
    release, set_pointer, tile_in, tile_out, tile_from, matrix, load, fill;

static Page from, to, stack;

static unsigned attempt(Task *task, const char *code, uint64_t a0)
{
    start(task, 2, code, a0, 0, 32);
    return run(task);
}

static void begin_churn(Task *task)
{
    start(task, 2, churn, (uint64_t)to, (uint64_t)from, 32);
    task->a3 = 200;
    task->sp = (uint64_t)stack + PAGE;
}

/* With -icount, so that an interrupt comes after each instruction. */
void test_preemption(void)
{
    unsigned in_headers = 0, in_bodies = 0;
    Task plain, task, other;

    scramble(from, PAGE);
    begin_churn(&plain);
    EXPECT(run(&plain), ENDED);
    begin_churn(&task);
    while (run_for(&task, 1 + random_number() % 64) != ENDED) {
        EXPECT(task.trap, INTERRUPT);
        in_headers += !!(task.ebarg[CONTROL] & HAS_HEADER);
        in_bodies += task.ebarg[CONTROL] >> 6 & 1;
        EXPECT(attempt(&other, tile_in, AREA), DATA_PAGE_FAULT);
    }
    EXPECT(memcmp(&task, &plain, offsetof(Task, header)), 0);
    EXPECT(in_headers > 20 && in_bodies > 20, true);

    start(&task, 2, spin_in_bundle, (uint64_t)from, 0, 32);
    EXPECT(run_for(&task, 1000), INTERRUPT);

    EXPECT(attempt(&task, keep_reservation, (uint64_t)from), SCALL);
    EXPECT(run(&task), ENDED);
    EXPECT(task.a3, 1);

    start(&task, 2, empty_queue, 0, 0, 0);
    task.ebarg[CONTROL] |= 4 << 19;
    EXPECT(run(&task), ILLEGAL_INST);
}

/* Whatever a task makes of its context, the next trap comes from ring 2. */
void test_forgery(void)
{
    static Page code;
    unsigned refused = 0, went_on = 0;
    Task real, task;

    /* It runs from a copy, and can touch nothing of ours. */
    memcpy(code, tile_in, tile_out - tile_in);
    map(AREA, code, X | U | A);
    EXPECT(attempt(&real, (char *)AREA, AREA + PAGE), DATA_PAGE_FAULT);
    map(AREA + PAGE, from, R | W | U | A);
    uint64_t *root = (void *)(pto_sysreg_read(PTO_SR_TTBR0_ACR1) << 16 >> 16);
    *(uint64_t *)(root[0] & -PAGE) &= ~U;
    TLB("tlb.iall", 0);

    for (unsigned n = 0; n < 20000; n++) {
        task = real;
        for (unsigned changes = 1 + n % 3; changes; changes--) {
            uint32_t dice = random_number(), where = random_number();

            if (dice % 4 == 0) {
                task.ebarg[where % 2 ? CONTROL : where / 2 % EBARGS] ^=
                    1UL << dice / 4 % 27;
            } else {
                ((uint8_t *)task.header)[where % (dice % 4 == 1 ? 512 : 64)] ^=
                    1 << dice / 4 % 8;
            }
        }
        task.ebarg[CONTROL] = (task.ebarg[CONTROL] & ~0x1f) | 0x12;
        run_for(&task, 1000);
        EXPECT(task.ecstate & 15, 2);
        refused += task.trap == EXEC_STATE_CHECK;
        went_on += task.trap == ENDED;
        pto_sysreg_write(TILE_RELEASE, 2);
    }
    EXPECT(refused > 1000 && went_on > 1000, true);
}

void test_limits(void)
{
    static const char *const illegal[] = {
        flush, pop_queue, push_queue, make_queue, set_features, set_root,
        get_header, get_temporary, release,
    };
    static const char *const calls[] = { call_firmware, call_host, call_other };
    Task task;

    EXPECT(pto_sysreg_read(PTO_SR_CORE_FEATURE), 1UL << 32);
    for (unsigned n = 0; n < COUNT(illegal); n++) {
        describe("illegal[%u]", n);
        EXPECT(attempt(&task, illegal[n], 1), ILLEGAL_INST);
        EXPECT(task.cause, 0);
    }
    for (unsigned n = 0; n < COUNT(calls); n++) {
        describe("acrc %u", n);
        EXPECT(attempt(&task, calls[n], 0), SCALL);
        EXPECT(task.cause, n);
        task.ebarg[TPC] -= 4;
        task.ebarg[CONTROL] &= ~(1 << 18);
        EXPECT(run(&task), SCALL);
        EXPECT(run(&task), ENDED);
    }
    describe("the rest");
    EXPECT(attempt(&task, raise_ring, 0), ENDED);
    EXPECT(task.ecstate & 15, 2);
    EXPECT(attempt(&task, leave, 0), EXEC_STATE_CHECK);
    EXPECT(attempt(&task, sleep, 0), ENDED);
    EXPECT(attempt(&task, set_pointer, pto_sysreg_read(PTO_SR_THREAD_PTR)),
           ENDED);

    /* More often than the emulator lets a handler do that without an MMU. */
    EXPECT(attempt(&task, load, AREA), DATA_PAGE_FAULT);
    for (unsigned n = 0; n < 1 << 18; n++) {
        run(&task);
    }
    EXPECT(task.trap, DATA_PAGE_FAULT);
}

static void expect_denial(Task *task, const char *code, uint64_t which)
{
    EXPECT(attempt(task, code, (uint64_t)from), ILLEGAL_INST);
    EXPECT(task->cause, 4);
    EXPECT(task->argument, which);
}

void test_tiles(void)
{
    Task task, other;

    scramble(from, PAGE);
    pto_sysreg_write(RING_1(ECONFIG), NO_TILES | NO_MATRICES);
    expect_denial(&other, matrix, 1);
    expect_denial(&task, tile_in, 0);
    pto_sysreg_write(RING_1(ECONFIG), NO_MATRICES);
    expect_denial(&other, matrix, 1);
    EXPECT(run(&task), ENDED);

    pto_sysreg_write(RING_1(ECONFIG), NO_TILES);
    expect_denial(&other, tile_out, 0);
    EXPECT(attempt(&other, matrix, 0), BUNDLE_TRAP); /* it has no operands */
    start(&task, 1, tile_out, (uint64_t)to, 0, 32);
    EXPECT(run(&task), ENDED);
    EXPECT(memcmp(to, from, 128), 0);

    pto_sysreg_write(RING_1(ECONFIG), 0);
    for (unsigned which = 1; which <= 2; which++) {
        EXPECT(attempt(&task, tile_in, (uint64_t)from), ENDED);
        pto_sysreg_write(TILE_RELEASE, which);
        EXPECT(attempt(&task, tile_out, (uint64_t)to), BUNDLE_TRAP);
    }
    start(&task, 1, release, 3, 0, 0);
    EXPECT(run(&task), ILLEGAL_INST);
}
