/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Threads, processes, and the structures that cross into the kernel
 */
#include "cases.h"
#include <fcntl.h>
#include <fenv.h>
#include <linux/fs.h>
#include <linux/version.h>
#include <math.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

_Static_assert(LINUX_VERSION_CODE >> 8 == 0x060c, "Linux 6.12");

static _Thread_local int initialised = 7;
static _Thread_local _Alignas(256) char zeroed[1000];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long guarded;
static atomic_long counted;

static void *count(void *number)
{
    volatile double one = 1;

    CHECK(initialised == 7 && !zeroed[999] && (uintptr_t)zeroed % 256 == 0);
    CHECK(fegetround() == FE_UPWARD && one + 0x1p-60 > 1);
    fesetround(FE_DOWNWARD);
    initialised = zeroed[999] = errno = (long)number;
    for (int n = 0; n < 20000; n++) {
        pthread_mutex_lock(&mutex);
        guarded++;
        pthread_mutex_unlock(&mutex);
        counted++;
    }
    return (void *)(long)(initialised + zeroed[999] + errno);
}

CASE(threads)
{
    pthread_t all[8];

    fesetround(FE_UPWARD);
    for (long n = 0; n < 8; n++) {
        all[n] = start(count, (void *)n);
    }
    for (long n = 0; n < 8; n++) {
        CHECK(result_of(all[n]) == (void *)(3 * n));
    }
    CHECK(guarded == 160000 && counted == 160000);
    CHECK(initialised == 7 && fegetround() == FE_UPWARD);
}

static void *tick(void *unused)
{
    counted++;
    return NULL;
}

CASE(detached_threads)
{
    for (int n = 1; n <= 200; n++) {
        CHECK(!pthread_detach(start(tick, NULL)));
        while (counted < n) {
            sched_yield();
        }
    }
}

static void *block_in_read(void *pipe)
{
    char byte;

    pthread_cleanup_push((void (*)(void *))tick, NULL);
    for (;;) {
        read(*(int *)pipe, &byte, 1);
    }
    pthread_cleanup_pop(0);
}

/* Both in a call that blocks, and anywhere in one that does not. */
CASE(cancellation)
{
    int ends[2], endless = open("/dev/zero", O_RDONLY);

    CHECK(!pipe(ends));
    for (int n = 0; n < 60; n++) {
        pthread_t thread = start(block_in_read, n % 2 ? ends : &endless);

        usleep(n * 20);
        CHECK(!pthread_cancel(thread));
        CHECK(result_of(thread) == PTHREAD_CANCELED && counted == n + 1);
    }
}

CASE(show)
{
    char name[16];

    prctl(PR_GET_NAME, name);
    printf("%s", name);
    for (char **word = arguments; *word; word++) {
        printf("|%s", *word);
    }
    printf("|%s\n", getenv("WORD"));
    exit(5);
}

CASE(children)
{
    char *words[] = { "first name", "show", "-x", NULL };
    char *environment[] = { "WORD=a b", NULL };
    pid_t child;

    CHECK(!posix_spawn(&child, arguments[0], NULL, NULL, words, environment));
    CHECK(status_of(child) == 5);
    child = vfork();
    if (!child) {
        execve("/proc/self/exe", words, environment);
        _exit(1);
    }
    CHECK(status_of(child) == 5);
    child = fork();
    if (!child) {
        fexecve(open(arguments[0], O_RDONLY | O_CLOEXEC), words, environment);
        _exit(1);
    }
    CHECK(status_of(child) == 5);
    CHECK(system("exit 3") == 3 << 8);
}

CASE(execute)
{
    execv(arguments[2], arguments + 2);
    puts(strerror(errno));
}

CASE(structures)
{
    struct epoll_event event = { EPOLLIN, { .u64 = 0x123456789abc } };
    int file = open("file", O_RDWR | O_CREAT | O_EXCL, 0600), ends[2], unread;
    int poller = epoll_create(1);
    struct statvfs disk;
    struct utsname name;
    struct stat status;

    CHECK(file == 3 && pwrite(file, "x", 1, 5L << 30) == 1);
    CHECK(!futimens(file, (struct timespec[]) { { 1, 2 }, { 1L << 32, 4 } }));
    CHECK(!rename("file", "other") && !stat("other", &status));
    CHECK(status.st_size == (5L << 30) + 1 && status.st_mode == 0100600);
    CHECK(status.st_nlink == 1 && status.st_mtim.tv_sec == 1L << 32);
    CHECK(!fstatvfs(file, &disk) && disk.f_namemax == 255 && !unlink("other"));

    CHECK(!pipe(ends) && write(ends[1], "abc", 3) == 3);
    CHECK(!ioctl(ends[0], FIONREAD, &unread) && unread == 3);
    CHECK(!epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event));
    event.data.u64 = 0;
    CHECK(epoll_wait(poller, &event, 1, 0) == 1);
    CHECK(event.data.u64 == 0x123456789abc);

    CHECK(!uname(&name) && !strcmp(name.machine, "pto"));
    CHECK(getauxval(AT_PAGESZ) == PAGE && !getauxval(AT_HWCAP));
    CHECK(syscall(255) == -1 && errno == ENOSYS);
    CHECK(syscall(SYS_getpid + (1L << 32)) == -1 && errno == ENOSYS);
    CHECK(write(ends[1], (void *)8, 1) == -1 && errno == EFAULT);
}

CASE(numbers)
{
    volatile double two = 2, tiny = 0x1p-30;
    char text[80];

    CHECK(fma(1 + tiny, 1 - tiny, -1) == -0x1p-60);
    snprintf(text, sizeof(text), "%.17g %.33Lg", sqrt(two), sqrtl(two));
    CHECK(!strcmp(text,
                  "1.4142135623730951 1.4142135623730950488016887242097"));
    feclearexcept(FE_ALL_EXCEPT);
    CHECK(isnan(sqrt(-two)) && fetestexcept(FE_ALL_EXCEPT) == FE_INVALID);
}

extern const char seven[], seven_end[];
asm(".pushsection .rodata\n .balign 2\n"
    "seven: C.BSTART.STD RET\n c.movi 7, ->a0\n C.BSTOP\n seven_end:\n"
    "C.BSTART.STD RET\n c.movi 8, ->a0\n C.BSTOP\n .popsection");

CASE(new_code)
{
    char *code = pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
    size_t size = seven_end - seven;

    for (int n = 0; n < 10; n++) {
        memcpy(code, seven + n % 2 * size, size);
        __builtin___clear_cache(code, code + size);
        CHECK(((int (*)(void))code)() == 7 + n % 2);
    }
}
