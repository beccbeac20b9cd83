/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Functions of a path, as calls to the host
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include "runtime.h"

static long call_on_path(long number, const char *path, long a2, long a3)
{
    return __pto_call(number, PTO_HOST_AT_FDCWD, (long)path, a2, a3);
}

REPLACEABLE int _open(const char *path, int flags, int mode)
{
    int theirs = flags & O_ACCMODE;

#define TO_HOST(name, bits) theirs |= flags & (name) ? (bits) : 0;
    PTO_HOST_OPEN_FLAGS(TO_HOST)
    return call_on_path(PTO_HOST_OPENAT, path, theirs, mode);
}

REPLACEABLE int _stat(const char *path, struct stat *result)
{
    return __pto_stat(PTO_HOST_AT_FDCWD, path, result, 0);
}

REPLACEABLE int lstat(const char *path, struct stat *result)
{
    return __pto_stat(PTO_HOST_AT_FDCWD, path, result,
                      PTO_HOST_AT_SYMLINK_NOFOLLOW);
}

REPLACEABLE int access(const char *path, int mode)
{
    return call_on_path(PTO_HOST_FACCESSAT, path, mode, 0);
}

REPLACEABLE ssize_t readlink(const char *path, char *target, size_t size)
{
    return call_on_path(PTO_HOST_READLINKAT, path, (long)target, size);
}

REPLACEABLE int truncate(const char *path, off_t size)
{
    int fd = open(path, O_WRONLY);

    return fd < 0 ? -1 : ftruncate(fd, size) | close(fd);
}

REPLACEABLE int _unlink(const char *path)
{
    return call_on_path(PTO_HOST_UNLINKAT, path, 0, 0);
}

REPLACEABLE int _rename(const char *from, const char *to)
{
    return call_on_path(PTO_HOST_RENAMEAT, from, PTO_HOST_AT_FDCWD, (long)to);
}

REPLACEABLE int mkdir(const char *path, mode_t mode)
{
    return call_on_path(PTO_HOST_MKDIRAT, path, mode, 0);
}

REPLACEABLE int rmdir(const char *path)
{
    return call_on_path(PTO_HOST_UNLINKAT, path, PTO_HOST_AT_REMOVEDIR, 0);
}

/* newlib's takes only files. */
REPLACEABLE int _remove_r(struct _reent *state, const char *path)
{
    return unlink(path) == 0 ? 0 : errno == EISDIR ? rmdir(path) : -1;
}

REPLACEABLE int remove(const char *path)
{
    return _remove_r(_REENT, path);
}

REPLACEABLE int chdir(const char *path)
{
    return __pto_call(PTO_HOST_CHDIR, (long)path, 0, 0, 0);
}

static char *get_directory(char *path, size_t size)
{
    return __pto_call(PTO_HOST_GETCWD, (long)path, size, 0, 0) < 0 ? NULL
                                                                   : path;
}

REPLACEABLE char *getcwd(char *path, size_t size)
{
    char room[PTO_HOST_PATH_MAX];

    if (path) {
        return get_directory(path, size);
    }
    return get_directory(room, sizeof(room)) ? strdup(room) : NULL;
}
