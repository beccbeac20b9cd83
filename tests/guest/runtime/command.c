/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Small commands, of which the first argument names one. The status of a call
 * that fails says which error it had.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/random.h>
#include <pto/sys.h>

#define IS(name) (!strcmp(argv[1], name))
#define CONSOLE ((volatile unsigned *)0x10000000)
#define FINISHER ((volatile unsigned *)0x10009000)

static unsigned char data[3 << 20];

static long check(long result)
{
    if (result < 0) {
        _exit(errno == EPIPE ? 10 : errno == ENOSPC ? 11 :
              errno == EBADF ? 12 : 13);
    }
    return result;
}

/* A number is a descriptor. */
static int file(const char *name, int flags)
{
    return name[1] ? check(open(name, flags, 0666)) : atoi(name);
}

static void put_all(char **strings)
{
    for (; *strings; strings++) {
        fwrite(*strings, 1, strlen(*strings) + 1, stdout);
    }
}

int main(int argc, char **argv, char **envp)
{
    if (IS("arguments")) {
        put_all(argv);
    } else if (IS("environment")) {
        put_all(envp);
    } else if (IS("exit")) {
        return atoi(argv[2]);
    } else if (IS("copy")) {
        int from = file(argv[2], O_RDONLY);
        int to = file(argv[3], O_WRONLY | O_CREAT);
        long size;

        while ((size = check(read(from, data, sizeof(data))))) {
            for (long at = 0; at < size;) {
                at += check(write(to, data + at, size - at));
            }
        }
    } else if (IS("burst")) {
        for (size_t i = 0; i < sizeof(data); i++) {
            data[i] = i % 251;
        }
        return check(write(file(argv[2], O_WRONLY), data, sizeof(data))) !=
               sizeof(data);
    } else if (IS("take")) {
        write(1, data, read(0, data, atoi(argv[2])));
    } else if (IS("line")) {
        fputs(fgets((char *)data, 100, stdin), stdout);
    } else if (IS("terminals")) {
        return isatty(0) | isatty(1) << 1 | isatty(2) << 2;
    } else if (IS("yes")) {
        for (;;) {
            puts("y");
        }
    } else if (IS("flush")) {
        for (int i = atoi(argv[2]); i; i--) {
            printf("line %d\n", i);
        }
        errno = 0;
        check(fflush(stdout));
    } else if (IS("spin")) {
        puts("ready");
        for (;;) {
            __asm__ volatile("");
        }
    } else if (IS("date")) {
        printf("%lld\n", (long long)time(NULL));
    } else if (IS("random")) {
        check(write(1, data, check(getrandom(data, 32, 0))));
    } else if (IS("console")) {
        for (int left = atoi(argv[2]); left; left--) {
            while (!(CONSOLE[1] & 2)) {
            }
            CONSOLE[0] = CONSOLE[0];
        }
        write(1, ".", 1);
    } else if (IS("interrupt")) {
        pto_sysreg_write(PTO_SR_ECONFIG, 0);
        CONSOLE[2] = 1;
        puts("ready");
        pto_wait_for_interrupt();
        return CONSOLE[0];
    } else if (IS("finish")) {
        *FINISHER = strtoul(argv[2], NULL, 0);
        for (;;) {
            pto_wait_for_interrupt();
        }
    } else {
        abort();
    }
}
