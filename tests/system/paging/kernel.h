/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The least kernel that tests of the MMU need. A test runs in ring 1, and calls
 * run() to let a task go on until its next trap.
 */
#ifndef KERNEL_H
#define KERNEL_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <pto/sys.h>

#define PAGE 4096UL
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

/* The first GiB is mapped to itself, with all rights. Tests map pages here. */
#define AREA 0x123440000000UL

#define RING_1(name) PTO_SR_OF_RING(PTO_SR_##name, 1)
#define TILE_RELEASE 0x1f17
#define NO_TILES (1UL << 32)
#define NO_MATRICES (1UL << 33)
#define HAS_HEADER (1 << 15)

enum { R = 4, W = 8, X = 16, U = 32, A = 64, ALL = R | W | X | U | A };
enum { WRITE = 1, ABSENT = 2, FORBIDDEN = 4, UNACCESSED = 6, PEER = 8 };
enum {
    EXEC_STATE_CHECK = 0, ILLEGAL_INST = 4, BUNDLE_TRAP = 5, SCALL = 6,
    INST_PAGE_FAULT = 33, DATA_PAGE_FAULT = 35, INTERRUPT = 44,
    ENDED = 50, /* by ebreak */
};
enum { CONTROL, BPC, TARGET, TPC, LC = 14, EBARGS };

typedef struct Task {
    uint64_t others[18], a3, a2, a1, a0, sp; /* as FENTRY lays them out */
    uint64_t ecstate, ebarg[EBARGS], header[64];
    uint64_t trap, cause, argument;
} Task;

typedef uint64_t Page[PAGE / 8] __attribute__((aligned(PAGE)));
typedef const char Code[];

void enter_ring_1(void);
void start(Task *task, unsigned ring, const void *code, uint64_t a0,
           uint64_t a1, uint64_t a2);
/* These return the trap. The second interrupts the task after a while. */
unsigned run(Task *task);
unsigned run_for(Task *task, uint64_t ns);

/* For this PE. set_entry() leaves the TLB as it is. */
void set_entry(uint64_t address, const void *page, unsigned flags);
void map(uint64_t address, const void *page, unsigned flags);
void unmap(uint64_t address);

#define TLB(text, operand) \
    __asm__ volatile("C.BSTART.SYS; " text : : "r"(operand) : "memory")

uint32_t random_number(void);
void scramble(void *data, size_t size);

/* What a failure says of the case in hand. */
void describe(const char *format, ...) __attribute__((format(printf, 1, 2)));
void expect(uint64_t value, uint64_t wanted, const char *text, const char *file,
            int line);
#define EXPECT(value, wanted) expect(value, wanted, #value, __FILE__, __LINE__)

void test_rights(void), test_tlb(void), test_tables(void);
void test_resuming(void), test_fetching(void), test_preemption(void);
void test_forgery(void), test_limits(void), test_tiles(void);
void test_collective(void), test_waiting(void), test_barrier(void);
void test_showing(void);

#endif
