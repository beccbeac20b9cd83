/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * newlib's calls on files, as calls to the host
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include "runtime.h"

#define LINUX_AT_FDCWD (-100)
#define LINUX_AT_REMOVEDIR 0x200

/* Linux's generic struct stat. */
typedef struct LinuxStat {
    uint64_t device, inode;
    uint32_t mode, links, user, group;
    uint64_t special_device, padding;
    int64_t size;
    int32_t block_size;
    int64_t blocks;
    struct timespec accessed, modified, changed;
    uint64_t unused;
} LinuxStat;

static int error_from_linux(int error)
{
    switch (error) {
    case 1 ... ERANGE:
        return error;
    case 36:
        return ENAMETOOLONG;
    case 38:
        return ENOSYS;
    case 39:
        return ENOTEMPTY;
    case 40:
        return ELOOP;
    case 75:
        return EOVERFLOW;
    case 122:
        return EDQUOT;
    default:
        return EIO;
    }
}

static int flags_for_linux(int flags)
{
    static const struct {
        int ours, theirs;
    } bits[] = {
        { O_CREAT, 0100 }, { O_EXCL, 0200 }, { O_TRUNC, 01000 },
        { O_APPEND, 02000 }, { O_DIRECTORY, 0200000 }, { O_NOFOLLOW, 0400000 },
        { O_SYNC, 04010000 },
    };
    int result = flags & O_ACCMODE;

    for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
        result |= flags & bits[i].ours ? bits[i].theirs : 0;
    }
    return result;
}

long __pto_call(long number, long a0, long a1, long a2, long a3)
{
    long result = pto_host_call(number, a0, a1, a2, a3);

    return result < 0 ? __pto_fail(error_from_linux(-result)) : result;
}

REPLACEABLE int _open(const char *path, int flags, int mode)
{
    return __pto_call(HOST_OPENAT, LINUX_AT_FDCWD, (long)path,
                      flags_for_linux(flags), mode);
}

REPLACEABLE int _close(int fd)
{
    return __pto_call(HOST_CLOSE, fd, 0, 0, 0);
}

REPLACEABLE off_t _lseek(int fd, off_t offset, int whence)
{
    return __pto_call(HOST_LSEEK, fd, offset, whence, 0);
}

REPLACEABLE int _fstat(int fd, struct stat *result)
{
    LinuxStat file;

    if (__pto_call(HOST_FSTAT, fd, (long)&file, 0, 0)) {
        return -1;
    }
    *result = (struct stat) {
        .st_dev = file.device, .st_ino = file.inode, .st_mode = file.mode,
        .st_nlink = file.links, .st_uid = file.user, .st_gid = file.group,
        .st_rdev = file.special_device, .st_size = file.size,
        .st_blksize = file.block_size, .st_blocks = file.blocks,
        .st_atim = file.accessed, .st_mtim = file.modified,
        .st_ctim = file.changed,
    };
    return 0;
}

REPLACEABLE int _stat(const char *path, struct stat *result)
{
    int fd = _open(path, O_RDONLY, 0);

    return fd < 0 ? -1 : _fstat(fd, result) | _close(fd);
}

REPLACEABLE int _isatty(int fd)
{
    struct stat file;

    if (_fstat(fd, &file)) {
        return 0;
    }
    if (fd > STDERR_FILENO || !S_ISCHR(file.st_mode)) {
        errno = ENOTTY;
        return 0;
    }
    return 1;
}

REPLACEABLE ssize_t _read(int fd, void *data, size_t size)
{
    struct stat file;

    if (fd == STDIN_FILENO && !_fstat(fd, &file) && S_ISCHR(file.st_mode)) {
        return __pto_read_terminal(data, size);
    }
    return __pto_call(HOST_READ, fd, (long)data, size, 0);
}

REPLACEABLE ssize_t _write(int fd, const void *data, size_t size)
{
    return __pto_call(HOST_WRITE, fd, (long)data, size, 0);
}

REPLACEABLE int _unlink(const char *path)
{
    return __pto_call(HOST_UNLINKAT, LINUX_AT_FDCWD, (long)path, 0, 0);
}

REPLACEABLE int rmdir(const char *path)
{
    return __pto_call(HOST_UNLINKAT, LINUX_AT_FDCWD, (long)path,
                      LINUX_AT_REMOVEDIR, 0);
}

REPLACEABLE int ftruncate(int fd, off_t size)
{
    return __pto_call(HOST_FTRUNCATE, fd, size, 0, 0);
}

REPLACEABLE int fsync(int fd)
{
    return __pto_call(HOST_FSYNC, fd, 0, 0, 0);
}

REPLACEABLE int fdatasync(int fd)
{
    return fsync(fd);
}
