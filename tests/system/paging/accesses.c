/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Rights, the TLB, and going on after a fault
 */
#include <errno.h>
#include <stdio.h>
#include "kernel.h"

extern Code load, store, load_pair, store_pair, reserve, swap, dma_from, dma_to,
    copy_from, copy_to, fill, jump, save_frame, load_frame, return_frame,
    tile_from, tile_to, gather, scatter, tile_swap, ended, ended_end, disturb,
    disturb_header, medley, medley_end;

#define WHOLE_STORES (__PTO_RELEASE__ < 5901)

#define ACCESS(code, ...) { #code, code, __VA_ARGS__ }
static const struct Access {
    const char *name, *code;
    unsigned needs, bytes, a2;
    bool whole; /* a fault leaves memory as it was */
} accesses[] = {
    ACCESS(load, R, 8), ACCESS(store, W, 8), ACCESS(reserve, R, 8),
    ACCESS(swap, R | W, 8), ACCESS(jump, X, 8),
    ACCESS(load_pair, R, 16), ACCESS(store_pair, W, 16, 5, true),
    ACCESS(dma_from, R, 64, 0, true), ACCESS(dma_to, W, 64, 0, true),
    ACCESS(copy_from, R, 100, 100), ACCESS(copy_to, W, 100, 100),
    ACCESS(fill, W, 60, 60), ACCESS(save_frame, W, 176),
    ACCESS(load_frame, R, 176), ACCESS(return_frame, R, 176),
    ACCESS(tile_from, R, 128, 32, true),
    ACCESS(tile_to, W, 128, 32, WHOLE_STORES),
    ACCESS(tile_from, R, 152, 40, true),
    ACCESS(tile_to, W, 152, 40, WHOLE_STORES),
    ACCESS(tile_swap, R | W, 128, 32, true),
    ACCESS(gather, R, 128, 32, true), ACCESS(scatter, W, 128, 32, true),
};
#define EACH_ACCESS(access) \
    for (const struct Access *access = accesses; \
         access < accesses + COUNT(accesses); access++)

/* The two pages of AREA lie apart, and in the other order. */
static struct Memory { Page second, other, first; } memory, before, wanted;

static void begin(Task *task, unsigned ring, const struct Access *access,
                  uint64_t address)
{
    start(task, ring, access->code, address, (uint64_t)memory.other,
          access->a2);
}

static unsigned expected_cause(unsigned ring, unsigned flags, unsigned needs)
{
    if (~flags & (needs | (ring == 2 ? U : 0))) {
        return FORBIDDEN;
    }
    return flags & A ? 0 : UNACCESSED;
}

static void try_access(unsigned ring, const struct Access *access,
                       unsigned flags)
{
    bool absent = flags > ALL;
    unsigned cause = absent ? ABSENT
                            : expected_cause(ring, flags, access->needs);
    Task task;

    describe("%s in ring %u with flags 0x%x", access->name, ring, flags);
    memcpy(memory.first, before.first, 256);
    map(AREA, absent ? NULL : memory.first, flags);
    begin(&task, ring, access, AREA);
    if (!cause) {
        EXPECT(run(&task), ENDED);
        EXPECT(!!memcmp(memory.first, before.first, 256),
               !!(access->needs & W));
        return;
    }
    EXPECT(run(&task), access->needs == X ? INST_PAGE_FAULT : DATA_PAGE_FAULT);
    EXPECT(task.argument - AREA < access->bytes, true);
    EXPECT(memcmp(memory.first, before.first, 256), 0);
    if (access->needs == (R | W)) {
        /* It may fault as either access. */
        unsigned needs = task.cause & WRITE ? W : R;

        cause = absent ? ABSENT : expected_cause(ring, flags, needs);
        EXPECT(task.cause & ~WRITE, cause ?: ~0U);
    } else {
        EXPECT(task.cause, cause | (access->needs == W));
    }
}

static void try_host_calls(unsigned flags)
{
    enum { CALL_WRITE = 64, CALL_CLOCK = 113 };
    bool writable = !expected_cause(1, flags, W);
    bool readable = !expected_cause(1, flags, R);

    describe("host calls with flags 0x%x", flags);
    map(AREA, memory.first, flags);
    memory.first[0] = '.';
    EXPECT(pto_host_call(CALL_WRITE, 1, AREA, 1, 0), readable ? 1 : -EFAULT);
    EXPECT(pto_host_call(CALL_CLOCK, 1, AREA, 0, 0), writable ? 0 : -EFAULT);
    EXPECT(memory.first[0] != '.', writable);
}

void test_rights(void)
{
    Task task;

    scramble(&before, sizeof(before));
    memcpy(before.first, ended, ended_end - ended);
    for (unsigned flags = 0; flags <= ALL + R; flags += R) {
        EACH_ACCESS(access) {
            scramble(memory.other, 256);
            try_access(1, access, flags);
            try_access(2, access, flags);
        }
        try_host_calls(flags & ALL);
    }

    describe("a page with nothing behind it");
    map(AREA, (void *)0x70000000, ALL);
    start(&task, 2, store, AREA, 0, 0);
    EXPECT(run(&task), DATA_PAGE_FAULT);
    EXPECT(task.cause, WRITE);
}

static uint64_t loaded(unsigned ring)
{
    Task task;

    start(&task, ring, load, AREA, 0, 0);
    EXPECT(run(&task), ENDED);
    return task.a3;
}

static void forget(unsigned way)
{
    uint64_t root = pto_sysreg_read(PTO_SR_TTBR0_ACR1);

    switch (way) {
    case 0:
        TLB("tlb.iv %0", AREA + 100);
        break;
    case 1:
        TLB("tlb.iav %0", AREA);
        break;
    case 2:
        TLB("tlb.ia %0", root >> 48);
        break;
    case 3:
        TLB("tlb.iall", 0);
        break;
    default:
        pto_sysreg_write(PTO_SR_TTBR0_ACR1, root ^ 1UL << 48);
    }
}

/* A jump from a page that stays to one that changes. */
__asm__(".globl hop, land_1, land_2, land_end\n"
        "hop: BSTART DIRECT, hop + 4096; C.BSTOP\n"
        "land_1: C.BSTART.SYS; li 1, ->a0; ebreak 0\n"
        "land_2: C.BSTART.SYS; li 2, ->a0; ebreak 0; land_end:");
extern Code hop, land_1, land_2, land_end;

static uint64_t landed(void)
{
    Task task;

    for (unsigned again = 0; again < 3; again++) {
        start(&task, 2, (void *)AREA + PAGE, 0, 0, 0);
        EXPECT(run(&task), ENDED);
    }
    return task.a0;
}

void test_tlb(void)
{
    Task task;

    memory.first[0] = 1;
    memory.second[0] = 2;
    for (unsigned way = 0; way < 5; way++) {
        describe("way %u", way);
        map(AREA, memory.first, ALL);
        EXPECT(loaded(1) + loaded(2), 2);
        set_entry(AREA, memory.second, ALL);
        forget(way);
        EXPECT(loaded(1) + loaded(2), 4);
    }

    describe("more rights need no flush");
    map(AREA, memory.first, ALL & ~W);
    EXPECT(loaded(2), 1);
    set_entry(AREA, memory.first, ALL);
    start(&task, 2, store, AREA, 0, 0);
    EXPECT(run(&task), ENDED);

    describe("code");
    memcpy(memory.other, hop, land_1 - hop);
    memcpy(memory.first, land_1, land_2 - land_1);
    memcpy(memory.second, land_2, land_end - land_2);
    map(AREA + PAGE, memory.other, ALL);
    map(AREA + 2 * PAGE, memory.first, ALL);
    EXPECT(landed(), 1);
    map(AREA + 2 * PAGE, memory.second, ALL);
    EXPECT(landed(), 2);

    describe("code that a tile overwrites through another mapping");
    map(AREA, memory.second, ALL);
    start(&task, 2, tile_to, AREA, (uint64_t)memory.first, 32);
    EXPECT(run(&task), ENDED);
    EXPECT(landed(), 1);

    describe("code that is no longer executable");
    map(AREA + 2 * PAGE, memory.second, ALL & ~X);
    start(&task, 2, (void *)AREA + PAGE, 0, 0, 0);
    EXPECT(run(&task), INST_PAGE_FAULT);
}

/* Other tasks, which stop in the middle of a copy and of a bundle. */
static void run_others(void)
{
    static Page scratch;
    Task task;

    map(AREA + 8 * PAGE, scratch, ALL);
    start(&task, 2, disturb, AREA + 9 * PAGE - 24, (uint64_t)scratch, 64);
    EXPECT(run(&task), DATA_PAGE_FAULT);
    EXPECT(task.ebarg[LC], 24);
    start(&task, 2, disturb_header, AREA + 9 * PAGE, 0, 0);
    EXPECT(run(&task), DATA_PAGE_FAULT);
}

static void map_both(void)
{
    map(AREA, memory.first, ALL);
    map(AREA + PAGE, memory.second, ALL);
}

/* A task that gets each page at its fault must end as one that had both. */
static void compare_with_paging(const Task *begun, bool whole)
{
    Task plain = *begun, paged = *begun;
    unsigned faults = 0;

    memory = before;
    map_both();
    EXPECT(run(&plain), ENDED);
    wanted = memory;

    memory = before;
    unmap(AREA);
    unmap(AREA + PAGE);
    while (run(&paged) != ENDED) {
        bool second = paged.argument >= AREA + PAGE;

        EXPECT(paged.cause & ~WRITE, ABSENT);
        EXPECT(++faults <= 2, true);
        EXPECT(whole && memcmp(&memory, &before, sizeof(memory)), false);
        run_others();
        set_entry(AREA + second * PAGE, second ? memory.second : memory.first,
                  ALL);
    }
    EXPECT(faults, 2);
    EXPECT(memcmp(&memory, &wanted, sizeof(memory)), 0);
    EXPECT(memcmp(&paged, &plain, offsetof(Task, header)), 0);
}

/* A copy that started again would need its first page again. */
static void copy_with_one_page(const char *code)
{
    unsigned faults = 0;
    Task task;

    describe("a long copy");
    unmap(AREA);
    unmap(AREA + PAGE);
    start(&task, 2, code, AREA, (uint64_t)&before, 3 * PAGE);
    for (; run(&task) != ENDED; faults++) {
        EXPECT(task.argument, AREA + faults * PAGE);
        EXPECT(task.ebarg[LC], faults * PAGE);
        unmap(AREA + (faults - !!faults) * PAGE);
        run_others();
        map(task.argument, (char *)&memory + faults * PAGE, ALL);
    }
    EXPECT(faults, 3);
    unmap(AREA + 2 * PAGE);
}

void test_resuming(void)
{
    Task task;

    scramble(&before, sizeof(before));
    EACH_ACCESS(access) {
        unsigned step = access->a2 == access->bytes ? 3 : 8;

        for (unsigned split = step; split < access->bytes && access->bytes > 8;
             split += step) {
            describe("%s with %u bytes in the first page", access->name, split);
            begin(&task, 1 + split / step % 2, access, AREA + PAGE - split);
            scramble(task.others, sizeof(task.others));
            compare_with_paging(&task, access->whole);
        }
    }
    copy_with_one_page(copy_to);
    EXPECT(memcmp(&memory, &before, sizeof(memory)), 0);
    copy_with_one_page(fill);
    EXPECT(memory.second[0] | memory.other[0] | memory.first[511], 0);
}

void test_fetching(void)
{
    size_t size = medley_end - medley - 2; /* its last stop is never reached */
    const uint32_t *data = (uint32_t *)before.other;
    Task task;

    scramble(before.other, PAGE);
    for (unsigned split = 2; split < size; split += 2) {
        describe("with %u bytes of code in the first page", split);
        memcpy((char *)before.first + PAGE - split, medley, split);
        memcpy(before.second, medley + split, size - split);
        start(&task, 2, (void *)AREA + PAGE - split,
              (uint64_t)memory.other + 128, (uint64_t)memory.other, 32);
        compare_with_paging(&task, false);
        EXPECT(((uint32_t *)memory.other)[127], (uint32_t)(2 * data[31]));
        EXPECT(((uint32_t *)memory.other)[128],
               data[__PTO_RELEASE__ >= 5901 ? 2 : 128]);
    }
}

/* test_mmu.py makes the tables and the accesses, and judges what is printed. */
void test_tables(void)
{
    struct { uint64_t root, tables, size, data, data_size; } head;
    struct { uint64_t ring, stores, address, value; } probe;
    FILE *file = fopen("tables", "rb");
    Task task;

    while (fread(&head, sizeof(head), 1, file)) {
        EXPECT(fread((void *)head.tables, head.size, 1, file), 1);
        for (uint64_t at = 0; at < head.data_size; at += 8) {
            *(uint64_t *)(head.data + at) = head.data + at;
        }
        pto_sysreg_write(PTO_SR_TTBR1_ACR1, head.root);
        TLB("tlb.iall", 0);
        while (fread(&probe, sizeof(probe), 1, file) && probe.ring) {
            start(&task, probe.ring, probe.stores ? store : load, probe.address,
                  probe.value, 0);
            run(&task);
            printf("%lu %lu %lu\n", task.trap, task.cause,
                   task.trap == ENDED ? task.a3 : task.argument);
        }
    }
}
