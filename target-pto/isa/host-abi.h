/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The numbers and structures of host calls, which are Linux's generic ones.
 * The emulator and the guest's C library both read this.
 */
#ifndef PTO_HOST_ABI_H
#define PTO_HOST_ABI_H

typedef enum PTOHostNumber {
#define HOST_CALL(name, number) PTO_HOST_##name = (number),
#include "host-calls.def"
#undef HOST_CALL
} PTOHostNumber;

/* Each side has the names, and numbers of its own. Any other error is EIO. */
#define PTO_HOST_ERRORS(X)                                                    \
    X(EPERM, 1) X(ENOENT, 2) X(EINTR, 4) X(EIO, 5) X(ENXIO, 6) X(EBADF, 9)    \
    X(EAGAIN, 11) X(ENOMEM, 12) X(EACCES, 13) X(EFAULT, 14) X(EBUSY, 16)      \
    X(EEXIST, 17) X(EXDEV, 18) X(ENODEV, 19) X(ENOTDIR, 20) X(EISDIR, 21)     \
    X(EINVAL, 22) X(ENFILE, 23) X(EMFILE, 24) X(ENOTTY, 25) X(ETXTBSY, 26)    \
    X(EFBIG, 27) X(ENOSPC, 28) X(ESPIPE, 29) X(EROFS, 30) X(EMLINK, 31)       \
    X(EPIPE, 32) X(ERANGE, 34) X(ENAMETOOLONG, 36) X(ENOSYS, 38)              \
    X(ENOTEMPTY, 39) X(ELOOP, 40) X(EOVERFLOW, 75) X(EOPNOTSUPP, 95)          \
    X(ECONNRESET, 104) X(ESTALE, 116) X(EDQUOT, 122)

#define PTO_HOST_OPEN_FLAGS(X)                                                \
    X(O_CREAT, 0100) X(O_EXCL, 0200) X(O_TRUNC, 01000) X(O_APPEND, 02000)     \
    X(O_NONBLOCK, PTO_HOST_O_NONBLOCK) X(O_SYNC, 04010000)                    \
    X(O_DIRECTORY, 0200000) X(O_NOFOLLOW, 0400000)

enum {
    PTO_HOST_O_ACCMODE = 3,
    PTO_HOST_O_NONBLOCK = 04000,
    PTO_HOST_O_CLOEXEC = 02000000,
    PTO_HOST_AT_FDCWD = -100,
    PTO_HOST_AT_SYMLINK_NOFOLLOW = 0x100,
    PTO_HOST_AT_REMOVEDIR = 0x200,
    PTO_HOST_AT_EMPTY_PATH = 0x1000,
    PTO_HOST_RENAME_NOREPLACE = 1,
    PTO_HOST_TCGETS = 0x5401,
    PTO_HOST_TIOCGWINSZ = 0x5413,
    PTO_HOST_CLOCK_REALTIME = 0,
    PTO_HOST_CLOCK_REALTIME_COARSE = 5,
    PTO_HOST_CLOCKS = 12,
    PTO_HOST_PATH_MAX = 4096,
    PTO_HOST_IOV_MAX = 1024,
};

typedef struct PTOHostTime {
    int64_t seconds, nanoseconds;
} PTOHostTime;

typedef struct PTOHostStat {
    uint64_t device, inode;
    uint32_t mode, links, user, group;
    uint64_t special_device, padding;
    int64_t size;
    int32_t block_size, more_padding;
    int64_t blocks;
    PTOHostTime accessed, modified, changed;
    uint64_t unused;
} PTOHostStat;

typedef struct PTOHostTermios {
    uint32_t input, output, control, local;
    uint8_t line, characters[19];
} PTOHostTermios;

typedef struct PTOHostDirent {
    uint64_t inode;
    int64_t next;
    uint16_t size;
    uint8_t type;
    char name[];
} PTOHostDirent;

#endif
