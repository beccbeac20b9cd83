/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For std::filesystem::space(), which the host has no call for
 */
#ifndef SYS_STATVFS_H
#define SYS_STATVFS_H

#include <errno.h>

struct statvfs {
    unsigned long f_frsize, f_blocks, f_bfree, f_bavail;
};

static inline int statvfs(const char *path, struct statvfs *result)
{
    errno = ENOSYS;
    return -1;
}

#endif
