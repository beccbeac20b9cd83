/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * newlib's calls on descriptors, as calls to the host
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include "runtime.h"

static int error_from_host(int error)
{
#define FROM_HOST(name, number) [number] = (name),
    static const uint8_t names[] = { PTO_HOST_ERRORS(FROM_HOST) };

    return error < ARRAY_SIZE(names) && names[error] ? names[error] : EIO;
}

long __pto_call(long number, long a0, long a1, long a2, long a3)
{
    long result = pto_host_call(number, a0, a1, a2, a3);

    return result < 0 ? __pto_fail(error_from_host(-result)) : result;
}

REPLACEABLE int _close(int fd)
{
    return __pto_call(PTO_HOST_CLOSE, fd, 0, 0, 0);
}

REPLACEABLE int dup(int fd)
{
    return __pto_call(PTO_HOST_DUP, fd, 0, 0, 0);
}

REPLACEABLE int dup2(int fd, int to)
{
    struct stat unused;

    return fd == to ? fstat(fd, &unused) ?: to
                    : __pto_call(PTO_HOST_DUP3, fd, to, 0, 0);
}

REPLACEABLE int pipe2(int ends[2], int flags)
{
    if (flags & ~(O_NONBLOCK | O_CLOEXEC)) {
        return __pto_fail(EINVAL);
    }
    return __pto_call(PTO_HOST_PIPE2, (long)ends,
                      flags & O_NONBLOCK ? PTO_HOST_O_NONBLOCK : 0, 0, 0);
}

REPLACEABLE int pipe(int ends[2])
{
    return pipe2(ends, 0);
}

REPLACEABLE off_t _lseek(int fd, off_t offset, int whence)
{
    return __pto_call(PTO_HOST_LSEEK, fd, offset, whence, 0);
}

static struct timespec from_host(PTOHostTime time)
{
    return (struct timespec) { time.seconds, time.nanoseconds };
}

int __pto_stat(int fd, const char *path, struct stat *result, int flags)
{
    PTOHostStat file;

    if (__pto_call(PTO_HOST_NEWFSTATAT, fd, (long)path, (long)&file, flags)) {
        return -1;
    }
    *result = (struct stat) {
        .st_dev = file.device, .st_ino = file.inode, .st_mode = file.mode,
        .st_nlink = file.links, .st_uid = file.user, .st_gid = file.group,
        .st_rdev = file.special_device, .st_size = file.size,
        .st_blksize = file.block_size, .st_blocks = file.blocks,
        .st_atim = from_host(file.accessed),
        .st_mtim = from_host(file.modified),
        .st_ctim = from_host(file.changed),
    };
    return 0;
}

REPLACEABLE int _fstat(int fd, struct stat *result)
{
    return fd < 0 ? __pto_fail(EBADF)
                  : __pto_stat(fd, "", result, PTO_HOST_AT_EMPTY_PATH);
}

REPLACEABLE int _isatty(int fd)
{
    PTOHostTermios modes;

    return !__pto_call(PTO_HOST_IOCTL, fd, PTO_HOST_TCGETS, (long)&modes, 0);
}

/* What stdio has read ahead is for the command that has the file next. */
static void give_back_input(void)
{
    fflush(stdin);
}

REPLACEABLE ssize_t _read(int fd, void *data, size_t size)
{
    static atomic_flag will_give_back;
    PTOHostStat file;

    if (fd == STDIN_FILENO &&
        !pto_host_call(PTO_HOST_FSTAT, fd, (long)&file, 0, 0)) {
        if (S_ISCHR(file.mode)) {
            return __pto_read_terminal(data, size);
        }
        if (S_ISREG(file.mode) && !atomic_flag_test_and_set(&will_give_back)) {
            atexit(give_back_input);
        }
    }
    return __pto_call(PTO_HOST_READ, fd, (long)data, size, 0);
}

/*
 * stdout is sent a line at a time, so that a fault loses none. A line that
 * fails goes back to the buffer, or fflush() and fclose() would report success.
 */
static void keep_unsent(const unsigned char *data, size_t size)
{
    FILE *file = stdout;
    unsigned char *buffer = file->_bf._base;

    if ((uintptr_t)data - (uintptr_t)buffer < (size_t)file->_bf._size &&
        file->_flags & __SLBF) {
        file->_p = memmove(buffer, data, size) + size;
        file->_w = -size;
    }
}

REPLACEABLE ssize_t _write(int fd, const void *data, size_t size)
{
    long result = __pto_call(PTO_HOST_WRITE, fd, (long)data, size, 0);

    if (result < 0 && fd == STDOUT_FILENO) {
        keep_unsent(data, size);
    }
    return result;
}

REPLACEABLE ssize_t pread(int fd, void *data, size_t size, off_t position)
{
    return __pto_call(PTO_HOST_PREAD64, fd, (long)data, size, position);
}

REPLACEABLE ssize_t pwrite(int fd, const void *data, size_t size,
                           off_t position)
{
    return __pto_call(PTO_HOST_PWRITE64, fd, (long)data, size, position);
}

REPLACEABLE int ftruncate(int fd, off_t size)
{
    return __pto_call(PTO_HOST_FTRUNCATE, fd, size, 0, 0);
}

REPLACEABLE int fsync(int fd)
{
    return __pto_call(PTO_HOST_FSYNC, fd, 0, 0, 0);
}

REPLACEABLE int fdatasync(int fd)
{
    return fsync(fd);
}
