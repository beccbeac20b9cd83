/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * POSIX functions that portable programs link with, and newlib lacks
 */
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>
#include "runtime.h"

#define MAX_ENTROPY 256

#define UNSUPPORTED(type, name, ...) \
    REPLACEABLE type name(__VA_ARGS__) { return __pto_fail(ENOSYS); }

UNSUPPORTED(int, _execve, const char *path, char **argv, char **envp)
UNSUPPORTED(int, _fcntl, int fd, int command, int argument)
UNSUPPORTED(int, _fork, void)
UNSUPPORTED(int, _link, const char *old, const char *new)
UNSUPPORTED(int, _wait, int *status)
UNSUPPORTED(int, chmod, const char *path, mode_t mode)
UNSUPPORTED(int, fchmod, int fd, mode_t mode)
UNSUPPORTED(int, fchmodat, int fd, const char *path, mode_t mode, int flags)
UNSUPPORTED(int, fchown, int fd, uid_t user, gid_t group)
UNSUPPORTED(int, symlink, const char *target, const char *path)
UNSUPPORTED(int, utimes, const char *path, const struct timeval times[2])

REPLACEABLE int ioctl(int fd, unsigned long request, ...)
{
    return __pto_fail(ENOTTY);
}

/* Nobody: not root, and no file's owner. */
REPLACEABLE uid_t geteuid(void)
{
    return 65534;
}

REPLACEABLE uid_t getuid(void)
{
    return geteuid();
}

REPLACEABLE ssize_t getrandom(void *data, size_t size, unsigned flags)
{
    return __pto_call(PTO_HOST_GETRANDOM, (long)data, size, flags, 0);
}

REPLACEABLE int getentropy(void *data, size_t size)
{
    return size > MAX_ENTROPY ? __pto_fail(EIO)
                              : -(getrandom(data, size, 0) < 0);
}

REPLACEABLE ssize_t getdelim(char **text, size_t *size, int end,
                             struct __sFILE *file)
{
    return __getdelim(text, size, end, file);
}

REPLACEABLE ssize_t getline(char **text, size_t *size, struct __sFILE *file)
{
    return __getline(text, size, file);
}
