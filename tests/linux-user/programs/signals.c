/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Faults as signals, and going on from wherever one arrives
 */
#include "cases.h"
#include <pto/tile.h>

static sigjmp_buf escape;
static siginfo_t caught;
static mcontext_t context;
static volatile int count, in_header;

static void leave(int signal, siginfo_t *info, void *user)
{
    caught = *info;
    context = ((ucontext_t *)user)->uc_mcontext;
    siglongjmp(escape, 1);
}

static void leave_at_faults(void)
{
    handle(SIGSEGV, leave, 0);
    handle(SIGBUS, leave, 0);
    handle(SIGILL, leave, 0);
    handle(SIGTRAP, leave, 0);
}

#define AT_TPC context.ebarg[REG_TPC]
#define FAULTS(statement, signal, code, address)                \
    do {                                                        \
        if (!sigsetjmp(escape, 1)) {                            \
            statement;                                          \
            CHECK(!"a fault");                                  \
        }                                                       \
        CHECK(caught.si_signo == (signal));                     \
        CHECK(caught.si_code == (code));                        \
        CHECK(caught.si_addr == (void *)(address));             \
    } while (0)
#define RUN(text) asm volatile("C.BSTART.SYS\n" text ::: "memory")

static __attribute__((noinline)) void copy_tile(void *to, const void *from)
{
    PTO_TILE(S32, 4, 8) tile;

    TLOAD(tile, from, PAGE);
    TSTORE(to, PAGE, tile);
}

static __attribute__((noinline)) void add_absent_tiles(void)
{
    asm volatile("BSTART.TADD S32\n C.B.DIMI 8, ->lb0\n"
                 "B.IOT n#16, n#15, mask=1111, last, ->t<128B>\n C.BSTOP");
}

CASE(traps)
{
    char *readable = pages(5, PROT_READ), *gone = readable + 4 * PAGE;

    munmap(gone, PAGE);
    leave_at_faults();
    FAULTS(*(volatile char *)gone, SIGSEGV, SEGV_MAPERR, gone);
    FAULTS(*(volatile char *)readable = 0, SIGSEGV, SEGV_ACCERR, readable);
    FAULTS(((void (*)(void))gone)(), SIGSEGV, SEGV_MAPERR, gone);
    FAULTS(((void (*)(void))readable)(), SIGSEGV, SEGV_ACCERR, readable);
    FAULTS(copy_tile(readable, readable), SIGSEGV, SEGV_ACCERR, readable);
    FAULTS(copy_tile(NULL, readable + PAGE), SIGSEGV, SEGV_MAPERR, gone);
    FAULTS(asm volatile("ldi [%0], ->t" : : "r"(readable + 4)), SIGBUS,
           BUS_ADRALN, readable + 4);
    FAULTS(((void (*)(void))(readable + 1))(), SIGBUS, BUS_ADRALN, readable + 1);
    FAULTS(RUN("ebreak 0"), SIGTRAP, TRAP_BRKPT, AT_TPC);
    FAULTS(RUN("assert zero"), SIGILL, ILL_ILLTRP, AT_TPC);
    FAULTS(RUN("acrc 0"), SIGILL, ILL_ILLTRP, AT_TPC);
    FAULTS(RUN("acre 0"), SIGILL, ILL_ILLTRP, AT_TPC);
    FAULTS(RUN("tlb.iall"), SIGILL, ILL_ILLOPC, AT_TPC);
    FAULTS(RUN("ssrget EVBASE, ->t"), SIGILL, ILL_ILLOPC, AT_TPC);
    FAULTS(add_absent_tiles(), SIGILL, ILL_ILLOPN, AT_TPC);
    CHECK((context.ecstate & 15) == 2 && (context.ebarg[0] & 31) == 0x12);
}

CASE(end_of_a_file)
{
    static char buffer[PAGE];
    char *mapped = mmap(NULL, PAGE, PROT_READ, MAP_SHARED,
                        memfd_create("empty", 0), 0);
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;

    leave_at_faults();
    FAULTS(*(volatile char *)mapped, SIGBUS, BUS_ADRERR, mapped);
    if (!sigsetjmp(escape, 1)) {
        copy(buffer, mapped, PAGE);
        CHECK(!"a fault");
    }
    CHECK(caught.si_signo == SIGBUS);
}

/* It leaves nothing as it was that a context holds. */
static void repair(int signal, siginfo_t *info, void *user)
{
    static char from[100], to[100];

    count++;
    in_header += !!(((ucontext_t *)user)->uc_mcontext.ebarg[0] & EBARG0_HEADER);
    asm volatile("C.BSTART.STD\n C.B.DIMI 1, ->lb0\n C.B.DIMI 1, ->lb1\n"
                 ".rept 4\n li 0, ->t\n li 0, ->u\n .endr\n"
                 "li 7, ->t\n slli t#1, 37, ->t\n ssrset t#1, CORE_STATE\n"
                 "MCOPY [%0, %1, %2]"
                 : : "r"(to), "r"(from), "r"(sizeof(to)) : "memory");
    mprotect((void *)((long)info->si_addr & -PAGE), PAGE,
             PROT_READ | PROT_WRITE | PROT_EXEC);
}

/* Doubles 32 words, and gives 3 + 2 + 1 and the rounding mode, from anywhere. */
extern const char doubling[], doubling_end[];
asm(".pushsection .rodata\n .balign 2\n"
    "doubling: FENTRY [ra ~ s0], sp!, 16\n"
    "C.BSTART.STD\n li 32, ->a1\n li 8, ->a2\n li 3, ->s0\n li 0, ->a3\n"
    "BSTART.TLOAD S32\n B.DIM a2, 0, ->lb0\n C.B.DIMI 4, ->lb1\n"
    "B.IOT mask=1111, last, ->t<128B>\n B.IOR [a0, a1]\n"
    "BSTART.TADD S32\n C.B.DIMI 8, ->lb0\n C.B.DIMI 4, ->lb1\n"
    "B.IOT t#1, t#1, mask=1111, last, ->t<128B>\n"
    "BSTART.TSTORE S32\n B.IOT t#1, mask=1111, last\n B.IOR [a0, a1]\n"
    "1: C.BSTART COND, 1b\n subi s0, 1, ->t\n setc.ne t#1, zero\n"
    "mov s0, ->u\n mov t#1, ->s0\n add a3, u#1, ->a3\n"
    "C.BSTART.SYS\n ssrget CORE_STATE, ->t\n srli t#1, 37, ->t\n"
    "add a3, t#1, ->a0\n"
    "FRET.STK [ra ~ s0], sp!, 16\n doubling_end:\n .popsection");

/* The code crosses into a page that it may not run, at each of its places. */
CASE(every_instruction)
{
    long size = doubling_end - doubling;
    char *second = pages(2, PROT_READ | PROT_WRITE | PROT_EXEC) + PAGE;

    handle(SIGSEGV, repair, 0);
    for (long before = 0; before < size; before += 2) {
        int words[32];

        for (int n = 0; n < 32; n++) {
            words[n] = n;
        }
        memcpy(second - before, doubling, size);
        mprotect(second, PAGE, PROT_READ);
        CHECK(((int (*)(int *))(second - before))(words) == 6);
        for (int n = 0; n < 32; n++) {
            CHECK(words[n] == 2 * n);
        }
    }
    CHECK(count == size / 2 && in_header >= 20);
}

static long descend(long depth)
{
    volatile long kept = depth;

    return depth ? descend(depth - 1) + kept : 0;
}

static void *descend_lazily(void *stack)
{
    stack_t other = { .ss_sp = pages(4, PROT_READ | PROT_WRITE),
                      .ss_size = 4 * PAGE };

    CHECK(!sigaltstack(&other, NULL));
    mprotect(stack, 24 * PAGE, PROT_NONE);
    return (void *)descend(3000);
}

CASE(lazy_memory)
{
    char *from = pages(4, PROT_READ | PROT_WRITE), *to = pages(4, PROT_NONE);
    char *stack = pages(32, PROT_READ | PROT_WRITE);
    pthread_attr_t attributes;
    pthread_t thread;

    handle(SIGSEGV, repair, SA_ONSTACK);
    for (int n = 0; n < 4 * PAGE; n++) {
        from[n] = n % 251;
    }
    mprotect(from, 4 * PAGE, PROT_NONE);
    memcpy(to + 8, from + 8, 4 * PAGE - 8);
    CHECK(count == 8 && !memcmp(to, from, 1) &&
          !memcmp(to + 8, from + 8, 4 * PAGE - 8));

    mprotect(to, 4 * PAGE, PROT_NONE);
    memset(to, 1, 4 * PAGE);
    CHECK(count == 12 && to[0] == 1 && !memcmp(to, to + 1, 4 * PAGE - 1));

    mprotect(from, 4 * PAGE, PROT_NONE);
    mprotect(to, 4 * PAGE, PROT_NONE);
    copy_tile(to, from);
    CHECK(count == 20 && !memcmp(to + 3 * PAGE, from + 3 * PAGE, 32));

    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, 32 * PAGE);
    CHECK(!pthread_create(&thread, &attributes, descend_lazily, stack));
    CHECK(result_of(thread) == (void *)(3000 * 3001 / 2) && count > 22);
}

static int ends[2];

static void feed(int signal, siginfo_t *info, void *user)
{
    if (++count % 3 == 0) {
        write(ends[1], "x", 1);
    }
}

CASE(interrupted_calls)
{
    struct itimerval often = { { 0, 2000 }, { 0, 2000 } };
    char byte;

    CHECK(!pipe(ends));
    handle(SIGALRM, feed, SA_RESTART);
    setitimer(ITIMER_REAL, &often, NULL);
    CHECK(read(ends[0], &byte, 1) == 1 && count >= 3);
    handle(SIGALRM, feed, 0);
    while (read(ends[0], &byte, 1) == 1) {
    }
    CHECK(errno == EINTR);
}

static void forge(int signal, siginfo_t *info, void *user)
{
    mcontext_t *forged = &((ucontext_t *)user)->uc_mcontext;

    handle(SIGSEGV, leave, 0);
    forged->ecstate ^= rand() % 16;
    if (rand() % 2) {
        forged->ebarg[0] ^= 1L << rand() % 26;
    }
    for (int n = rand() % 3; n; n--) {
        ((uint8_t *)forged->header)[rand() % 100] ^= 1 << rand() % 8;
    }
}

/* Whatever a handler makes of its context, the worst is another signal. */
CASE(forged_contexts)
{
    char *absent = pages(4, PROT_NONE);
    int refused = 0;

    leave_at_faults();
    while (count++ < 3000) {
        handle(SIGSEGV, forge, 0);
        caught.si_signo = 0;
        if (!sigsetjmp(escape, 1)) {
            copy_tile(absent, absent);
        }
        CHECK(!caught.si_signo || (context.ecstate & 15) == 2);
        refused += caught.si_signo == SIGILL && caught.si_code == ILL_ILLTRP;
    }
    CHECK(refused > 500);
}

CASE(unhandled_bundle)
{
    add_absent_tiles();
}

CASE(unhandled_store)
{
    copy_tile((void *)64, pages(4, PROT_READ));
}

CASE(stack_overflow)
{
    leave_at_faults();
    descend(-1);
}

static void fault_again(int signal, siginfo_t *info, void *user)
{
    *(volatile char *)info->si_addr = 0;
}

CASE(fault_in_a_handler)
{
    handle(SIGSEGV, fault_again, 0);
    copy_tile(NULL, NULL);
}

CASE(aborts)
{
    abort();
}
