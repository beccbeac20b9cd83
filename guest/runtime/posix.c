/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * POSIX functions that portable programs link with, and the host has no call
 * for. Each is made from what there is, or fails.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>
#include "runtime.h"

#define UNSUPPORTED(type, name, ...) \
    REPLACEABLE type name(__VA_ARGS__) { return __pto_fail(ENOSYS); }

UNSUPPORTED(int, _execve, const char *path, char **argv, char **envp)
UNSUPPORTED(int, _fcntl, int fd, int command, int argument)
UNSUPPORTED(int, _fork, void)
UNSUPPORTED(int, _link, const char *old, const char *new)
UNSUPPORTED(int, _wait, int *status)
UNSUPPORTED(int, chdir, const char *path)
UNSUPPORTED(int, chmod, const char *path, mode_t mode)
UNSUPPORTED(int, fchmod, int fd, mode_t mode)
UNSUPPORTED(int, fchown, int fd, uid_t user, gid_t group)
UNSUPPORTED(int, mkdir, const char *path, mode_t mode)
UNSUPPORTED(int, utimes, const char *path, const struct timeval times[2])
UNSUPPORTED(ssize_t, readlink, const char *path, char *target, size_t size)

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

/* The host follows every link, so the guest sees none. */
REPLACEABLE int lstat(const char *path, struct stat *result)
{
    return stat(path, result);
}

REPLACEABLE int access(const char *path, int mode)
{
    int fd = open(path, !(mode & W_OK) ? O_RDONLY :
                        mode & R_OK ? O_RDWR : O_WRONLY);
    struct stat file;

    /* A directory cannot be opened for writing, so its mode must tell. */
    if ((fd < 0 ? errno != EISDIR : close(fd)) || stat(path, &file)) {
        return -1;
    }
    if ((mode & W_OK && !(file.st_mode & 0222)) ||
        (mode & X_OK && !(file.st_mode & 0111))) {
        return __pto_fail(EACCES);
    }
    return 0;
}

/* The host tells no path, but Linux has this name for the emulator's. */
REPLACEABLE char *getcwd(char *path, size_t size)
{
    static const char name[] = "/proc/self/cwd";

    if (!path) {
        return strdup(name);
    }
    if (size < sizeof(name)) {
        errno = ERANGE;
        return NULL;
    }
    return strcpy(path, name);
}
