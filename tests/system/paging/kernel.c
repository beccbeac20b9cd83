/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Page tables and task switches, and the choice of a test by its name
 */
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include "kernel.h"

enum { LEAF = 1, BLOCK = 2, TABLE = 3 };

static struct { Page root, low, upper, middle, leaves; } spaces[4];
static char description[200];
static atomic_uint checks;

/* tasks.S */
void switch_to(Task *task);
void save_context(uint64_t *ecstate), load_context(const uint64_t *ecstate);
extern Code vector;

void enter_ring_1(void)
{
    __auto_type space = &spaces[pto_pe_id()];

    space->root[0] = (uint64_t)space->low | TABLE;
    space->low[0] = ALL | BLOCK;
    space->root[AREA >> 39] = (uint64_t)space->upper | TABLE;
    space->upper[AREA >> 30 & 511] = (uint64_t)space->middle | TABLE;
    space->middle[0] = (uint64_t)space->leaves | TABLE;
    pto_sysreg_write(RING_1(EVBASE), vector);
    pto_sysreg_write(PTO_SR_CORE_STATE, 1);
    pto_sysreg_write(PTO_SR_TTBR0_ACR1, (uint64_t)space->root | 7UL << 48);
    pto_sysreg_write(PTO_SR_TCR_ACR1, 0x821);
}

void set_entry(uint64_t address, const void *page, unsigned flags)
{
    spaces[pto_pe_id()].leaves[(address - AREA) / PAGE] =
        page ? (uint64_t)page | flags | LEAF : 0;
}

void map(uint64_t address, const void *page, unsigned flags)
{
    set_entry(address, page, flags);
    TLB("tlb.iav %0", address);
}

void unmap(uint64_t address)
{
    map(address, NULL, 0);
}

void start(Task *task, unsigned ring, const void *code, uint64_t a0,
           uint64_t a1, uint64_t a2)
{
    *task = (Task) {
        .a0 = a0, .a1 = a1, .a2 = a2, .ecstate = ring,
        .ebarg = { [CONTROL] = 0x10 + ring, [TPC] = (uint64_t)code },
    };
}

unsigned run_for(Task *task, uint64_t ns)
{
    uint64_t status;

    load_context(&task->ecstate);
    if (ns) {
        pto_sysreg_write(RING_1(TIMER_TIMECMP), pto_time_ns() + ns);
    }
    switch_to(task);
    if (ns) {
        pto_sysreg_write(RING_1(TIMER_TIMECMP), 0);
    }
    save_context(&task->ecstate);
    status = pto_sysreg_read(RING_1(TRAPNO));
    task->cause = status >> 24 & 0xffffff;
    task->argument = pto_sysreg_read(RING_1(TRAPARG0));
    return task->trap = status & 63;
}

unsigned run(Task *task)
{
    return run_for(task, 0);
}

uint32_t random_number(void)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return state >> 32;
}

void scramble(void *data, size_t size)
{
    for (size_t n = 0; n < size / sizeof(uint32_t); n++) {
        ((uint32_t *)data)[n] = random_number() & ~1; /* may be an address */
    }
}

void describe(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(description, sizeof(description), format, args);
    va_end(args);
}

void expect(uint64_t value, uint64_t wanted, const char *text, const char *file,
            int line)
{
    checks++;
    if (value != wanted) {
        printf("%s:%d: PE%u: %s: %s is 0x%lx, not 0x%lx\n", file, line,
               pto_pe_id(), description, text, value, wanted);
        exit(1);
    }
}

#define TEST(name) { #name, test_##name }
static const struct Test {
    const char *name;
    void (*run)(void);
} tests[] = {
    TEST(rights), TEST(tlb), TEST(tables), TEST(resuming), TEST(fetching),
    TEST(preemption), TEST(forgery), TEST(limits), TEST(tiles),
    TEST(collective), TEST(waiting), TEST(barrier), TEST(showing),
};

static void run_test(void *test)
{
    static atomic_uint finished;

    enter_ring_1();
    ((const struct Test *)test)->run();
    if (++finished == pto_pe_count()) {
        printf("passed %u checks\n", checks);
        exit(0);
    }
    for (;;) {
        pto_wait_for_interrupt();
    }
}

int main(int argc, char **argv)
{
    for (const struct Test *test = tests; test < tests + COUNT(tests); test++) {
        if (!strcmp(test->name, argv[1])) {
            pto_run_on_all_pes(run_test, (void *)test);
        }
    }
    return 2;
}
