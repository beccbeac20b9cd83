/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Host calls on paths, and on descriptors other than to read and write
 */
#include "qemu/osdep.h"
#include <dirent.h>
#include <sys/ioctl.h>
#include <termios.h>
#include "qemu/cutils.h"
#include "qemu/units.h"
#include "semihosting/semihost.h"
#include "descriptors.h"
#include "pe/memory.h"
#include "host.h"
#include "hostcall.h"
#include "pe/warning.h"

#define PERMISSIONS 0777
#define MAX_DIRECTORY_BYTES (64 * KiB)

typedef char Path[PTO_HOST_PATH_MAX];

static bool files_allowed(void)
{
    static bool warned;

    if (!semihosting_enabled(false)) {
        pto_warn_once(&warned, 0, "the guest asked for a file of the host, "
                      "which needs -semihosting");
        return false;
    }
    return true;
}

static int read_string(PTOHostCall *call, uint64_t address, Path path)
{
    for (int i = 0; i < sizeof(Path); i++) {
        if (pto_memory_get(call->env, address + i, &path[i], 1)) {
            return -EFAULT;
        }
        if (!path[i]) {
            return 0;
        }
    }
    return -ENAMETOOLONG;
}

/* Only a path needs permission, as the rest need a file that was opened. */
static int get_path(PTOHostCall *call, unsigned argument, Path path)
{
    return read_string(call, call->arg[argument], path) ?:
           files_allowed() ? 0 : -EACCES;
}

static int directory(PTOHostCall *call, unsigned argument)
{
    return pto_host_directory(call->arg[argument]);
}

static int host_open_flags(uint32_t flags)
{
    static const int access[] = { O_RDONLY, O_WRONLY, O_RDWR, O_RDWR };
    int result = access[flags & PTO_HOST_O_ACCMODE];

#define TO_HOST(name, bits) result |= flags & (bits) ? (name) : 0;
    PTO_HOST_OPEN_FLAGS(TO_HOST)
    return result;
}

static int64_t call_openat(PTOHostCall *call)
{
    Path path;

    return get_path(call, 1, path) ?:
           pto_file_open(call->arg[0], path, host_open_flags(call->arg[2]),
                         call->arg[3] & PERMISSIONS);
}

static int64_t call_mkdirat(PTOHostCall *call)
{
    Path path;

    return get_path(call, 1, path) ?:
           pto_host_result(mkdirat(directory(call, 0), path,
                                   call->arg[2] & PERMISSIONS));
}

static int64_t call_unlinkat(PTOHostCall *call)
{
    uint32_t flags = call->arg[2];
    Path path;

    if (flags & ~PTO_HOST_AT_REMOVEDIR) {
        return -EINVAL;
    }
    return get_path(call, 1, path) ?:
           pto_host_result(unlinkat(directory(call, 0), path,
                                    flags ? AT_REMOVEDIR : 0));
}

static int64_t call_renameat2(PTOHostCall *call)
{
    uint32_t flags = call->arg[4];
    Path from, to;

    if (flags & ~PTO_HOST_RENAME_NOREPLACE) {
        return -EINVAL;
    }
    return get_path(call, 1, from) ?: get_path(call, 3, to) ?:
           pto_host_result(renameat2(directory(call, 0), from,
                                     directory(call, 2), to,
                                     flags ? RENAME_NOREPLACE : 0));
}

static int64_t call_renameat(PTOHostCall *call)
{
    call->arg[4] = 0;
    return call_renameat2(call);
}

static int64_t call_faccessat(PTOHostCall *call)
{
    Path path;

    return get_path(call, 1, path) ?:
           pto_host_result(faccessat(directory(call, 0), path, call->arg[2],
                                     0));
}

static int64_t call_readlinkat(PTOHostCall *call)
{
    Path path, target;
    int64_t size = get_path(call, 1, path) ?:
                   pto_host_result(readlinkat(directory(call, 0), path, target,
                                       MIN(call->arg[3], sizeof(target))));

    return size < 0 ? size
                    : pto_host_put(call, call->arg[2], target, size) ?: size;
}

static int64_t call_chdir(PTOHostCall *call)
{
    Path path;

    return get_path(call, 0, path) ?: pto_change_directory(path);
}

static int64_t call_getcwd(PTOHostCall *call)
{
    g_autofree char *path = NULL;
    int64_t size;

    if (!files_allowed()) {
        return -EACCES;
    }
    path = pto_current_directory();
    if (!path) {
        return -errno;
    }
    size = strlen(path) + 1;
    if (size > call->arg[1]) {
        return -ERANGE;
    }
    return pto_host_put(call, call->arg[0], path, size) ?: size;
}

static PTOHostTime guest_time(struct timespec time)
{
    return (PTOHostTime) { cpu_to_le64(time.tv_sec),
                           cpu_to_le64(time.tv_nsec) };
}

static int put_stat(PTOHostCall *call, uint64_t address, const struct stat *st)
{
    PTOHostStat result = {
        .device = cpu_to_le64(st->st_dev),
        .inode = cpu_to_le64(st->st_ino),
        .mode = cpu_to_le32(st->st_mode),
        .links = cpu_to_le32(st->st_nlink),
        .user = cpu_to_le32(st->st_uid),
        .group = cpu_to_le32(st->st_gid),
        .special_device = cpu_to_le64(st->st_rdev),
        .size = cpu_to_le64(st->st_size),
        .block_size = cpu_to_le32(st->st_blksize),
        .blocks = cpu_to_le64(st->st_blocks),
        .accessed = guest_time(st->st_atim),
        .modified = guest_time(st->st_mtim),
        .changed = guest_time(st->st_ctim),
    };

    return pto_host_put(call, address, &result, sizeof(result));
}

static bool console_is_terminal(int fd)
{
    return fd != STDIN_FILENO || pto_console_is_terminal(pto_host_console);
}

static int stat_descriptor(int fd, struct stat *st)
{
    if (!pto_is_console(fd)) {
        return pto_host_result(fstat(pto_host_fd(fd), st));
    }
    *st = (struct stat) {
        .st_mode = 0620 | (console_is_terminal(fd) ? S_IFCHR : S_IFIFO),
        .st_nlink = 1,
        .st_blksize = 1024,
    };
    return 0;
}

static int64_t call_fstat(PTOHostCall *call)
{
    int fd = call->arg[0];
    struct stat st;
    int result = stat_descriptor(fd, &st);

    /* By this type the C library knows the console, whose input it edits. */
    if (!result && fd == STDIN_FILENO && !pto_is_console(fd) &&
        S_ISCHR(st.st_mode)) {
        st.st_mode = (st.st_mode & ~S_IFMT) | S_IFIFO;
    }
    return result ?: put_stat(call, call->arg[1], &st);
}

static int64_t call_newfstatat(PTOHostCall *call)
{
    uint32_t flags = call->arg[3];
    int fd = call->arg[0];
    struct stat st;
    Path path;
    int result = read_string(call, call->arg[1], path);

    if (result) {
        return result;
    }
    if (flags & ~(PTO_HOST_AT_SYMLINK_NOFOLLOW | PTO_HOST_AT_EMPTY_PATH)) {
        return -EINVAL;
    }
    if (!*path && flags & PTO_HOST_AT_EMPTY_PATH) {
        if (fd != PTO_HOST_AT_FDCWD) {
            return stat_descriptor(fd, &st) ?: put_stat(call, call->arg[2],
                                                        &st);
        }
        pstrcpy(path, sizeof(path), ".");
    }
    if (!files_allowed()) {
        return -EACCES;
    }
    return pto_host_result(fstatat(directory(call, 0), path, &st,
                                   flags & PTO_HOST_AT_SYMLINK_NOFOLLOW
                                       ? AT_SYMLINK_NOFOLLOW : 0)) ?:
           put_stat(call, call->arg[2], &st);
}

static int64_t call_getdents64(PTOHostCall *call)
{
    size_t room = MIN((uint32_t)call->arg[2], MAX_DIRECTORY_BYTES);
    g_autofree void *entries = g_malloc0(room);
    int64_t size;

    if (pto_is_console(call->arg[0])) {
        return -ENOTDIR;
    }
    if (!pto_memory_is_ram(call->env, call->arg[1], room, MMU_DATA_STORE)) {
        return -EFAULT;
    }
    size = pto_host_result(getdents64(pto_host_fd(call->arg[0]), entries,
                                      room));
    for (int64_t at = 0; at < size;) {
        PTOHostDirent *entry = entries + at;

        at += entry->size;
        entry->inode = cpu_to_le64(entry->inode);
        entry->next = cpu_to_le64(entry->next);
        entry->size = cpu_to_le16(entry->size);
    }
    return size < 0 ? size
                    : pto_host_put(call, call->arg[1], entries, size) ?: size;
}

/* A terminal can be looked at, but not changed. The console is a raw line. */
static int64_t call_ioctl(PTOHostCall *call)
{
    int fd = call->arg[0];
    struct termios modes = { .c_cflag = CS8 | CREAD, .c_cc[VMIN] = 1 };
    struct winsize window = {};

    if (pto_is_console(fd)) {
        if (!console_is_terminal(fd)) {
            return -ENOTTY;
        }
    } else if (tcgetattr(pto_host_fd(fd), &modes) ||
               ioctl(pto_host_fd(fd), TIOCGWINSZ, &window)) {
        return errno == EBADF ? -EBADF : -ENOTTY;
    }

    switch ((uint32_t)call->arg[1]) {
    case PTO_HOST_TCGETS: {
        PTOHostTermios result = {
            cpu_to_le32(modes.c_iflag), cpu_to_le32(modes.c_oflag),
            cpu_to_le32(modes.c_cflag), cpu_to_le32(modes.c_lflag),
        };

        memcpy(result.characters, modes.c_cc, sizeof(result.characters));
        return pto_host_put(call, call->arg[2], &result, sizeof(result));
    }
    case PTO_HOST_TIOCGWINSZ: {
        uint16_t result[4] = { cpu_to_le16(window.ws_row),
                               cpu_to_le16(window.ws_col) };

        return pto_host_put(call, call->arg[2], result, sizeof(result));
    }
    default:
        return -ENOTTY;
    }
}

static int64_t call_close(PTOHostCall *call)
{
    return pto_is_console(call->arg[0]) ? 0 : pto_file_close(call->arg[0]);
}

static int64_t call_dup(PTOHostCall *call)
{
    return pto_file_duplicate(call->arg[0], -1);
}

/* O_CLOEXEC changes nothing, as no other program is ever run. */
static int64_t call_dup3(PTOHostCall *call)
{
    int fd = call->arg[0], to = call->arg[1];

    if ((uint32_t)call->arg[2] & ~PTO_HOST_O_CLOEXEC || fd == to) {
        return -EINVAL;
    }
    return to < 0 ? -EBADF : pto_file_duplicate(fd, to);
}

static int64_t call_pipe2(PTOHostCall *call)
{
    uint32_t flags = call->arg[1] & ~PTO_HOST_O_CLOEXEC;
    int32_t ends[2];
    int result;

    if (flags && flags != PTO_HOST_O_NONBLOCK) {
        return -EINVAL;
    }
    if (!pto_memory_is_ram(call->env, call->arg[0], sizeof(ends),
                           MMU_DATA_STORE)) {
        return -EFAULT;
    }
    result = pto_file_pipe(ends, flags);
    stl_le_p(&ends[0], ends[0]);
    stl_le_p(&ends[1], ends[1]);
    return result ?: pto_host_put(call, call->arg[0], ends, sizeof(ends));
}

static int64_t call_lseek(PTOHostCall *call)
{
    static const int origins[] = { SEEK_SET, SEEK_CUR, SEEK_END };
    uint32_t whence = call->arg[2];

    if (pto_is_console(call->arg[0])) {
        return -ESPIPE;
    }
    if (whence >= ARRAY_SIZE(origins)) {
        return -EINVAL;
    }
    return pto_host_result(lseek(pto_host_fd(call->arg[0]), call->arg[1],
                                 origins[whence]));
}

static int64_t call_ftruncate(PTOHostCall *call)
{
    int fd = call->arg[0];

    return pto_is_console(fd) ? -EINVAL :
           pto_host_result(ftruncate(pto_host_fd(fd), call->arg[1]));
}

static int64_t call_fsync(PTOHostCall *call)
{
    int fd = call->arg[0];

    return pto_is_console(fd) ? -EINVAL :
           pto_host_result(fsync(pto_host_fd(fd)));
}

void pto_file_calls_init(void)
{
    static const PTOHostRow rows[] = {
        { PTO_HOST_CHDIR, call_chdir, PTO_HOST_RECORDED },
        { PTO_HOST_CLOSE, call_close, PTO_HOST_RECORDED },
        { PTO_HOST_DUP, call_dup, PTO_HOST_RECORDED },
        { PTO_HOST_DUP3, call_dup3, PTO_HOST_RECORDED },
        { PTO_HOST_FACCESSAT, call_faccessat, PTO_HOST_RECORDED },
        { PTO_HOST_FSTAT, call_fstat, PTO_HOST_RECORDED },
        { PTO_HOST_FSYNC, call_fsync, PTO_HOST_RECORDED },
        { PTO_HOST_FTRUNCATE, call_ftruncate, PTO_HOST_RECORDED },
        { PTO_HOST_GETCWD, call_getcwd, PTO_HOST_RECORDED },
        { PTO_HOST_GETDENTS64, call_getdents64, PTO_HOST_RECORDED },
        { PTO_HOST_IOCTL, call_ioctl, PTO_HOST_RECORDED },
        { PTO_HOST_LSEEK, call_lseek, PTO_HOST_RECORDED },
        { PTO_HOST_MKDIRAT, call_mkdirat, PTO_HOST_RECORDED },
        { PTO_HOST_NEWFSTATAT, call_newfstatat, PTO_HOST_RECORDED },
        { PTO_HOST_OPENAT, call_openat, PTO_HOST_RECORDED },
        { PTO_HOST_PIPE2, call_pipe2, PTO_HOST_RECORDED },
        { PTO_HOST_READLINKAT, call_readlinkat, PTO_HOST_RECORDED },
        { PTO_HOST_RENAMEAT, call_renameat, PTO_HOST_RECORDED },
        { PTO_HOST_RENAMEAT2, call_renameat2, PTO_HOST_RECORDED },
        { PTO_HOST_UNLINKAT, call_unlinkat, PTO_HOST_RECORDED },
    };

    pto_host_add_calls(rows, ARRAY_SIZE(rows));
}
