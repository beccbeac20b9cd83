/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A program whose first argument names one of its cases
 */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096L
#define EBARG0_HEADER (1 << 15)

#define CHECK(condition)                                              \
    ((condition) ? (void)0                                            \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, \
                            #condition), _exit(99)))

static struct {
    const char *name;
    void (*run)(void);
} cases[32], *last_case = cases;

#define CASE(id)                                             \
    static void id(void);                                    \
    __attribute__((constructor)) static void add_##id(void)  \
    {                                                        \
        *last_case++ = (__typeof__(cases[0])) { #id, id };   \
    }                                                        \
    static void id(void)

static char **arguments;

static void handle(int signal, void (*handler)(int, siginfo_t *, void *),
                   int flags)
{
    struct sigaction action = {
        .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags,
    };

    CHECK(!sigaction(signal, &action, NULL));
}

static char *pages(int count, int rights)
{
    char *start = mmap(NULL, count * PAGE, rights, MAP_PRIVATE | MAP_ANONYMOUS,
                       -1, 0);

    CHECK(start != MAP_FAILED);
    return start;
}

static pthread_t start(void *(*function)(void *), void *argument)
{
    pthread_t thread;

    CHECK(!pthread_create(&thread, NULL, function, argument));
    return thread;
}

static void *result_of(pthread_t thread)
{
    void *result;

    CHECK(!pthread_join(thread, &result));
    return result;
}

static int status_of(pid_t child)
{
    int status;

    CHECK(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

int main(int argc, char **argv)
{
    arguments = argv;
    while (argc > 1 && last_case-- != cases) {
        if (!strcmp(last_case->name, argv[1])) {
            last_case->run();
            return 0;
        }
    }
    return 98;
}
