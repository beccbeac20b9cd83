/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host's files, with Linux's generic flags
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qapi/error.h"
#include "migration/blocker.h"
#include "semihosting/semihost.h"
#include "system/replay.h"
#include "hostfile.h"

#define MAX_FILES 256

#define GUEST_AT_FDCWD (-100)
#define GUEST_AT_REMOVEDIR 0x200
#define GUEST_O_ACCMODE 3
#define GUEST_EIO 5

static struct {
    bool open;
    int host_fd;
} files[MAX_FILES];

static unsigned open_files;
static Error *migration_blocker;

int pto_guest_errno(int error)
{
    static const uint8_t numbers[] = {
        [EPERM] = 1, [ENOENT] = 2, [EINTR] = 4, [ENXIO] = 6, [EBADF] = 9,
        [EAGAIN] = 11, [ENOMEM] = 12, [EACCES] = 13, [EFAULT] = 14,
        [EBUSY] = 16, [EEXIST] = 17, [ENODEV] = 19, [ENOTDIR] = 20,
        [EISDIR] = 21, [EINVAL] = 22, [ENFILE] = 23, [EMFILE] = 24,
        [ETXTBSY] = 26, [EFBIG] = 27, [ENOSPC] = 28, [ESPIPE] = 29,
        [EROFS] = 30, [EPIPE] = 32, [ENAMETOOLONG] = 36, [ENOSYS] = 38,
        [ENOTEMPTY] = 39, [ELOOP] = 40, [EOVERFLOW] = 75, [EDQUOT] = 122,
    };

    return error < ARRAY_SIZE(numbers) && numbers[error] ? numbers[error]
                                                         : GUEST_EIO;
}

static int64_t result_of(int64_t result)
{
    return result < 0 ? -errno : result;
}

/* -1, which every call of the host refuses, if the guest has no such file. */
static int host_fd(int fd)
{
    return fd >= 0 && fd < MAX_FILES && files[fd].open ? files[fd].host_fd : -1;
}

static int host_directory(int fd)
{
    return fd == GUEST_AT_FDCWD ? AT_FDCWD : host_fd(fd);
}

/* Only open and unlink ask, as the rest need a file that was opened. */
static bool files_allowed(void)
{
    if (!semihosting_enabled(false)) {
        warn_report_once("the guest asked for a file of the host, "
                         "which needs -semihosting");
        return false;
    }
    if (replay_mode != REPLAY_MODE_NONE) {
        warn_report_once("the guest asked for a file of the host, "
                         "which cannot be recorded or replayed");
        return false;
    }
    return true;
}

static int host_open_flags(uint32_t flags)
{
    static const int access[] = { O_RDONLY, O_WRONLY, O_RDWR, O_RDWR };
    static const struct {
        uint32_t guest;
        int host;
    } bits[] = {
        { 0100, O_CREAT }, { 0200, O_EXCL }, { 01000, O_TRUNC },
        { 02000, O_APPEND }, { 010000, O_DSYNC }, { 0200000, O_DIRECTORY },
        { 0400000, O_NOFOLLOW }, { 04000000, O_SYNC },
    };
    /* A FIFO or a terminal must not be able to hold up the emulator. */
    int result = access[flags & GUEST_O_ACCMODE] |
                 O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

    for (int i = 0; i < ARRAY_SIZE(bits); i++) {
        result |= flags & bits[i].guest ? bits[i].host : 0;
    }
    return result;
}

static void unblock_migration_if_idle(void)
{
    if (!open_files) {
        migrate_del_blocker(&migration_blocker);
    }
}

int64_t pto_file_open(int directory, const char *path, uint32_t flags,
                      uint32_t mode)
{
    int fd = PTO_FIRST_FILE;
    int opened;

    if (!files_allowed()) {
        return -EACCES;
    }
    while (fd < MAX_FILES && files[fd].open) {
        fd++;
    }
    if (fd == MAX_FILES) {
        return -EMFILE;
    }
    if (!migration_blocker) {
        error_setg(&migration_blocker, "the guest has a file of the host open");
        if (migrate_add_blocker(&migration_blocker, NULL)) {
            return -EBUSY;
        }
    }

    opened = result_of(openat(host_directory(directory), path,
                              host_open_flags(flags), mode & 0777));
    if (opened < 0) {
        unblock_migration_if_idle();
        return opened;
    }
    files[fd].open = true;
    files[fd].host_fd = opened;
    open_files++;
    return fd;
}

int64_t pto_file_unlink(int directory, const char *path, uint32_t flags)
{
    if (!files_allowed()) {
        return -EACCES;
    }
    if (flags & ~GUEST_AT_REMOVEDIR) {
        return -EINVAL;
    }
    return result_of(unlinkat(host_directory(directory), path,
                              flags ? AT_REMOVEDIR : 0));
}

int64_t pto_file_close(int fd)
{
    int closing = host_fd(fd);

    if (closing < 0) {
        return -EBADF;
    }
    files[fd].open = false;
    open_files--;
    unblock_migration_if_idle();
    return result_of(close(closing));
}

void pto_file_close_all(void)
{
    for (int fd = PTO_FIRST_FILE; fd < MAX_FILES; fd++) {
        pto_file_close(fd);
    }
}

int64_t pto_file_read(int fd, void *data, size_t size)
{
    return result_of(RETRY_ON_EINTR(read(host_fd(fd), data, size)));
}

int64_t pto_file_write(int fd, const void *data, size_t size)
{
    return result_of(RETRY_ON_EINTR(write(host_fd(fd), data, size)));
}

int64_t pto_file_seek(int fd, int64_t offset, uint32_t whence)
{
    static const int origins[] = { SEEK_SET, SEEK_CUR, SEEK_END };

    if (whence >= ARRAY_SIZE(origins)) {
        return -EINVAL;
    }
    return result_of(lseek(host_fd(fd), offset, origins[whence]));
}

int64_t pto_file_stat(int fd, struct stat *st)
{
    return result_of(fstat(host_fd(fd), st));
}

int64_t pto_file_truncate(int fd, int64_t size)
{
    return result_of(ftruncate(host_fd(fd), size));
}

int64_t pto_file_sync(int fd)
{
    return result_of(fsync(host_fd(fd)));
}
