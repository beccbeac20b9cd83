/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For cases that have several processes
 */
#include "../../linux-user/programs/cases.h"
#include <sched.h>

#define KILLED_BY(signal) (-(signal))

static pid_t spawn(void (*function)(void))
{
    pid_t child = fork();

    CHECK(child >= 0);
    if (!child) {
        function();
        exit(0);
    }
    return child;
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
