/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the port gives a process: time, memory, signals, and no more than that
 */
#include "children.h"
#include <elf.h>
#include <fenv.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <pto/sys.h>

#define KERNEL_TEXT 0xffff800000100000

/* Words of a struct sigcontext, and their number. */
enum { A0 = 2, A7 = 9, ECSTATE = 24, EBARG0, WORDS = 128 };

static atomic_int *turn;
static __thread long own;

/* Neither task ever calls the kernel, so only the timer can change turns. */
static void take_turns(int first)
{
    own = first;
    fesetround(first ? FE_UPWARD : FE_DOWNWARD);
    pto_sysreg_write(PTO_SR_GLOBAL_PTR, first + 5);
    for (int mine = first; mine < 6; mine += 2) {
        while (*turn != mine) {
            continue;
        }
        ++*turn;
    }
    CHECK(own == first && pto_sysreg_read(PTO_SR_GLOBAL_PTR) == first + 5);
    CHECK(fegetround() == (first ? FE_UPWARD : FE_DOWNWARD));
}

static void *second_player(void *unused)
{
    take_turns(1);
    return NULL;
}

CASE(preemption)
{
    pthread_t other;

    stay_on(0);
    turn = map(PAGE, MAP_PRIVATE);
    CHECK(!pthread_create(&other, NULL, second_player, NULL));
    take_turns(0);
    pthread_join(other, NULL);
}

CASE(every_pe)
{
    for (int cpu = sysconf(_SC_NPROCESSORS_ONLN); cpu--;) {
        stay_on(cpu);
        CHECK(pto_sysreg_read(PTO_SR_CORE_ID) == cpu / 4);
        CHECK(pto_thread_id() == cpu % 4);
    }
}

CASE(demand_paging)
{
    unsigned char resident[64];
    char *memory = map(sizeof(resident) * PAGE, MAP_PRIVATE);

    for (int page = 0; page < sizeof(resident); page += 3) {
        memory[page * PAGE] = 1;
    }
    CHECK(!mincore(memory, sizeof(resident) * PAGE, resident));
    for (int page = 0; page < sizeof(resident); page++) {
        CHECK(resident[page] == (page % 3 == 0));
    }
}

/* Each frame has its own pages, so FENTRY is what grows the stack. */
static long descend(long depth)
{
    volatile char frame[2 * PAGE];

    frame[0] = depth;
    return depth ? descend(depth - 1) + frame[0] : 0;
}

CASE(stack_growth)
{
    CHECK(descend(100) == 100 * 101 / 2);
}

static char *page;

static void overwrite(void)
{
    int pipes[2];

    CHECK(page[0] == 'p' && page[PAGE] == 'p');
    page[0] = 'c';

    /* The kernel's own store has to copy the page too. */
    CHECK(!pipe(pipes) && write(pipes[1], "child's", 7) == 7);
    CHECK(read(pipes[0], page + PAGE, 7) == 7 && page[PAGE] == 'c');
}

CASE(copy_on_write)
{
    page = memset(map(2 * PAGE, MAP_PRIVATE), 'p', 2 * PAGE);
    CHECK(run(overwrite) == 0 && page[0] == 'p' && page[PAGE] == 'p');
    page = memset(map(2 * PAGE, MAP_SHARED), 'p', 2 * PAGE);
    CHECK(run(overwrite) == 0 && page[0] == 'c' && page[PAGE] == 'c');
}

static void read_page(void)
{
    *(volatile char *)page;
}

static void write_page(void)
{
    *(volatile char *)page = 0;
}

static void call_page(void)
{
    ((void (*)(void))page)();
}

CASE(rights)
{
    page = map(PAGE, MAP_PRIVATE);
    write_page();
    CHECK(run(call_page) == KILLED_BY(SIGSEGV));
    mprotect(page, PAGE, PROT_READ);
    CHECK(run(read_page) == 0 && run(write_page) == KILLED_BY(SIGSEGV));
    mprotect(page, PAGE, PROT_NONE);
    CHECK(run(read_page) == KILLED_BY(SIGSEGV));
    CHECK(pipe((int *)page) == -1 && errno == EFAULT);

    page = (char *)KERNEL_TEXT;
    CHECK(run(read_page) == KILLED_BY(SIGSEGV));
    CHECK(run(call_page) == KILLED_BY(SIGSEGV));
    CHECK(write(STDOUT_FILENO, page, 1) == -1 && errno == EFAULT);
}

static void keep_a_secret(void)
{
    CHECK(mmap(page, PAGE, PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS,
               -1, 0) == page);
    page[0] = 's';
    raise(SIGSTOP);
}

CASE(separate_spaces)
{
    pid_t keeper;

    stay_on(0);
    page = (char *)0x123456789000;
    keeper = spawn(keep_a_secret);
    waitpid(keeper, NULL, WUNTRACED);
    CHECK(run(read_page) == KILLED_BY(SIGSEGV));
    kill(keeper, SIGKILL);
}

static atomic_long reads;

static void leave_quietly(int signal, siginfo_t *info, void *context)
{
    _exit(info->si_addr != page || info->si_code != SEGV_MAPERR);
}

static void *keep_reading(void *unused)
{
    for (;; reads++) {
        read_page();
    }
}

/* Another PE has the page in its TLB. */
CASE(unmapping)
{
    pthread_t reader;

    page = map(PAGE, MAP_PRIVATE);
    handle(SIGSEGV, leave_quietly, 0);
    CHECK(!pthread_create(&reader, NULL, keep_reading, NULL));
    while (reads < 1000) {
        continue;
    }
    munmap(page, PAGE);
    for (long before = reads; ;) {
        CHECK(reads <= before + 1);
    }
}

static void allow_page(int signal, siginfo_t *info, void *context)
{
    char scratch[300];

    /* Another copy, while the first is half done. */
    __asm__ volatile("MCOPY [%0, %1, %2]" : : "r"(scratch), "r"(context),
                     "r"(sizeof(scratch)) : "memory");
    mprotect((void *)((uintptr_t)info->si_addr & -PAGE), PAGE, PROT_WRITE);
    alarms++;
}

CASE(signal_in_a_copy)
{
    enum { SIZE = 5 * PAGE };
    char *from = map(SIZE, MAP_PRIVATE), *to = map(SIZE, MAP_PRIVATE);

    for (int i = 0; i < SIZE; i++) {
        from[i] = i % 251;
    }
    mprotect(to, SIZE, PROT_NONE);
    handle(SIGSEGV, allow_page, 0);
    __asm__ volatile("MCOPY [%0, %1, %2]"
                     : : "r"(to + 3), "r"(from), "r"(SIZE - 3) : "memory");
    CHECK(alarms == 5 && !memcmp(to + 3, from, SIZE - 3));
}

static __attribute__((noinline)) uint64_t scramble(volatile uint64_t value)
{
    for (int i = 0; i < 20000; i++) {
        value = value & 8 ? value * 0x9e3779b9 + i : (value >> 3) ^ (value + 9);
    }
    return value;
}

CASE(signals_anywhere)
{
    uint64_t expected = scramble(1);

    start_alarms(500, 0);
    while (alarms < 100) {
        CHECK(scramble(1) == expected);
    }
}

static int pipes[2];

static void answer_late(void)
{
    usleep(50000);
    CHECK(write(pipes[1], "x", 1) == 1);
}

CASE(restarted_calls)
{
    char byte;

    CHECK(!pipe(pipes));
    start_alarms(5000, 0);
    CHECK(read(pipes[0], &byte, 1) == -1 && errno == EINTR);
    start_alarms(5000, SA_RESTART);
    spawn(answer_late);
    CHECK(read(pipes[0], &byte, 1) == 1 && byte == 'x');
}

static uint64_t ring_bits, other_bits;

static void change_context(int signal, siginfo_t *info, void *context)
{
    uint64_t *words = (void *)&((ucontext_t *)context)->uc_mcontext;

    words[ECSTATE] = ring_bits;
    words[EBARG0] = (words[EBARG0] & ~0x1f) | ring_bits | other_bits;
}

static void return_to_changed_context(void)
{
    handle(SIGUSR1, change_context, 0);
    raise(SIGUSR1);
    exit(pto_sysreg_read(PTO_SR_CORE_STATE) & 0xf);
}

CASE(changed_contexts)
{
    for (ring_bits = 0; ring_bits < 4; ring_bits++) {
        CHECK(run(return_to_changed_context) == 2);
    }
    other_bits = 1ul << 40;
    CHECK(run(return_to_changed_context) == KILLED_BY(SIGILL));
}

static void ask_firmware(void)
{
    __asm__ volatile("li 2, ->a0\n acrc 0" : : : "a0");
}

static void set_page_table(void)
{
    __asm__ volatile("hl.ssrset zero, TTBR0_ACR1");
}

static void load_misaligned(void)
{
    __asm__ volatile("lwi.u [sp, 1], ->t");
}

static void break_here(void)
{
    __builtin_trap();
}

CASE(traps_are_signals)
{
    CHECK(run(ask_firmware) == KILLED_BY(SIGILL));
    CHECK(run(set_page_table) == KILLED_BY(SIGILL));
    CHECK(run(load_misaligned) == KILLED_BY(SIGBUS));
    CHECK(run(break_here) == KILLED_BY(SIGTRAP));
    CHECK(syscall(-1) == -1 && errno == ENOSYS);
    CHECK(syscall(250) == -1 && errno == ENOSYS);
}

CASE(futex_operations)
{
    static const int results[] = {
        [FUTEX_OP_SET] = 6, [FUTEX_OP_ADD] = 18, [FUTEX_OP_OR] = 14,
        [FUTEX_OP_ANDN] = 8, [FUTEX_OP_XOR] = 10,
    };
    int waiters = 0, word;

    for (int op = FUTEX_OP_SET; op <= FUTEX_OP_XOR; op++) {
        word = 12;
        CHECK(!syscall(SYS_futex, &waiters, FUTEX_WAKE_OP, 1, 1, &word,
                       FUTEX_OP(op, 6, FUTEX_OP_CMP_EQ, 0)));
        CHECK(word == results[op]);
    }
    CHECK(syscall(SYS_futex, &waiters, FUTEX_WAKE_OP | FUTEX_PRIVATE_FLAG, 1, 1,
                  PAGE, 0) == -1 && errno == EFAULT);
}

static void be_traced(void)
{
    ptrace(PTRACE_TRACEME, 0, NULL, NULL);
    kill(getpid(), SIGSTOP);
    syscall(SYS_exit, 1);
}

CASE(tracing)
{
    uint64_t words[WORDS];
    struct iovec registers = { words, sizeof(words) };
    pid_t child = spawn(be_traced);

    waitpid(child, NULL, 0);
    CHECK(!ptrace(PTRACE_SYSCALL, child, NULL, NULL));
    waitpid(child, NULL, 0);
    CHECK(!ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &registers));
    CHECK(words[A7] == SYS_exit && words[A0] == 1);
    words[A0] = 42;
    CHECK(!ptrace(PTRACE_SETREGSET, child, NT_PRSTATUS, &registers));
    ptrace(PTRACE_CONT, child, NULL, NULL);
    CHECK(status_of(child) == 42);
}
