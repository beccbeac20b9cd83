/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A program of cases. It runs each in a process of its own, and prints a line
 * for it.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096
#define KILLED_BY(signal) (128 + (signal))

#define CHECK(condition)                                      \
    do {                                                      \
        if (!(condition)) {                                   \
            printf("line %d: %s\n", __LINE__, #condition);    \
            exit(1);                                          \
        }                                                     \
    } while (0)

typedef struct Case {
    const char *name;
    void (*function)(void);
} Case;

#define CASE(name) { #name, name }

static pid_t spawn(void (*function)(void))
{
    pid_t child;

    fflush(stdout);
    child = fork();
    CHECK(child >= 0);
    if (!child) {
        function();
        exit(0);
    }
    return child;
}

/* As a shell gives it. */
static int status_of(pid_t child)
{
    int status;

    CHECK(waitpid(child, &status, 0) == child);
    return WIFSIGNALED(status) ? KILLED_BY(WTERMSIG(status))
                               : WEXITSTATUS(status);
}

static int run(void (*function)(void))
{
    return status_of(spawn(function));
}

static void *map(size_t size, int kind)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        kind | MAP_ANONYMOUS, -1, 0);

    CHECK(memory != MAP_FAILED);
    return memory;
}

static void stay_on(int cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    CHECK(!sched_setaffinity(0, sizeof(set), &set));
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *),
                   int flags)
{
    struct sigaction action = {
        .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags,
    };

    CHECK(!sigaction(signal, &action, NULL));
}

static atomic_int alarms;

static void count_alarm(int signal, siginfo_t *info, void *context)
{
    alarms++;
}

static void start_alarms(int microseconds, int flags)
{
    struct itimerval timer = { { 0, microseconds }, { 0, microseconds } };

    handle(SIGALRM, count_alarm, flags);
    CHECK(!setitimer(ITIMER_REAL, &timer, NULL));
}

static int run_cases(const Case *cases, size_t count)
{
    int failures = 0;

    for (size_t i = 0; i < count; i++) {
        int status = run(cases[i].function);

        printf("%s: %s\n", cases[i].name, status ? "FAILED" : "ok");
        failures += status != 0;
    }
    return failures;
}
