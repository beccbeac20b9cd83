/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The guest's descriptors and directory
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "migration/blocker.h"
#include "system/reset.h"
#include "descriptors.h"
#include "hostcall.h"
#include "wait.h"

#define MAX_FILES 256
#define STANDARD_FILES 3

static PTOFile files[MAX_FILES];
static bool standard_is_console;

/* The emulator stays where it is, for the sake of its own files. */
static int directory_fd = AT_FDCWD;

static Error *migration_blocker;

bool pto_is_console(int fd)
{
    return standard_is_console && fd >= 0 && fd < STANDARD_FILES;
}

const PTOFile *pto_file(int fd)
{
    return fd >= 0 && fd < MAX_FILES && files[fd].open ? &files[fd] : NULL;
}

int pto_host_fd(int fd)
{
    return pto_file(fd) ? files[fd].stream.fd : -1;
}

int pto_host_directory(int fd)
{
    return fd == PTO_HOST_AT_FDCWD ? directory_fd : pto_host_fd(fd);
}

static bool block_migration(void)
{
    if (migration_blocker) {
        return true;
    }
    error_setg(&migration_blocker, "the guest has a file of the host open");
    return !migrate_add_blocker(&migration_blocker, NULL);
}

static void unblock_migration_if_idle(void)
{
    for (int fd = 0; fd < MAX_FILES; fd++) {
        if (files[fd].open && !files[fd].from_reset) {
            return;
        }
    }
    if (directory_fd == AT_FDCWD) {
        migrate_del_blocker(&migration_blocker);
    }
}

/* Nothing that is opened can hold up the emulator, or be saved. */
static int open_on_host(int directory, const char *path, int flags, mode_t mode)
{
    int result;

    if (!block_migration()) {
        return -EBUSY;
    }
    result = pto_host_result(openat(pto_host_directory(directory), path,
                                    flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
                                    mode));
    if (result < 0) {
        unblock_migration_if_idle();
    }
    return result;
}

static bool is_fifo(int directory, const char *path)
{
    struct stat st;

    return !fstatat(pto_host_directory(directory), path, &st, 0) &&
           S_ISFIFO(st.st_mode);
}

/* MAX_FILES or more, if there is none. */
static int first_free(int fd)
{
    while (pto_is_console(fd) || pto_file(fd)) {
        fd++;
    }
    return fd;
}

static PTOFile own_file(int host_fd, bool nonblocking)
{
    return (PTOFile) { pto_stream_new(host_fd, false), .open = true,
                       .nonblocking = nonblocking };
}

static int release(int fd)
{
    if (!pto_file(fd)) {
        return -EBADF;
    }
    files[fd].open = false;
    if (files[fd].stream.may_block) {
        pto_host_changed();
    }
    return files[fd].standard ? 0 : pto_host_result(close(files[fd].stream.fd));
}

int pto_file_open(int directory, const char *path, int host_flags, mode_t mode)
{
    bool nonblocking = host_flags & O_NONBLOCK;
    int fd = first_free(0);
    int opened;

    if (fd >= MAX_FILES) {
        return -EMFILE;
    }
    opened = open_on_host(directory, path, host_flags, mode);
    if (opened == -ENXIO && !nonblocking && is_fifo(directory, path)) {
        return pto_host_retry_when(-1, 0); /* nothing tells of a reader */
    }
    if (opened < 0) {
        return opened;
    }
    files[fd] = own_file(opened, nonblocking);
    return fd;
}

int pto_file_pipe(int ends[2], bool nonblocking)
{
    int opened[2], result;

    ends[0] = first_free(0);
    ends[1] = first_free(ends[0] + 1);
    if (ends[1] >= MAX_FILES) {
        return -EMFILE;
    }
    if (!block_migration()) {
        return -EBUSY;
    }
    result = pto_host_result(pipe2(opened, O_NONBLOCK | O_CLOEXEC));
    for (int n = 0; n < 2 && !result; n++) {
        files[ends[n]] = own_file(opened[n], nonblocking);
    }
    unblock_migration_if_idle();
    return result;
}

int pto_file_duplicate(int fd, int to)
{
    PTOFile copy;

    if (pto_is_console(fd) || pto_is_console(to)) {
        return -EINVAL;
    }
    if (!pto_file(fd) || to >= MAX_FILES) {
        return -EBADF;
    }
    to = to < 0 ? first_free(0) : to;
    if (to >= MAX_FILES) {
        return -EMFILE;
    }
    if (!block_migration()) {
        return -EBUSY;
    }
    copy = files[fd];
    copy.from_reset = false;
    if (!copy.standard) {
        copy.stream.fd = pto_host_result(qemu_dup(copy.stream.fd));
        if (copy.stream.fd < 0) {
            return copy.stream.fd;
        }
    }
    release(to);
    files[to] = copy;
    return to;
}

int pto_file_close(int fd)
{
    int result = release(fd);

    unblock_migration_if_idle();
    return result;
}

static void set_directory(int fd)
{
    if (directory_fd != AT_FDCWD) {
        close(directory_fd);
    }
    directory_fd = fd;
    unblock_migration_if_idle();
}

int pto_change_directory(const char *path)
{
    /* To look up its "." takes the right to search it. */
    g_autofree char *inside = g_build_filename(path, ".", NULL);
    int opened = *path ? open_on_host(PTO_HOST_AT_FDCWD, inside, O_PATH, 0)
                       : -ENOENT;

    if (opened < 0) {
        return opened;
    }
    set_directory(opened);
    return 0;
}

char *pto_current_directory(void)
{
    char name[32] = ".";

    if (directory_fd != AT_FDCWD) {
        snprintf(name, sizeof(name), "/proc/self/fd/%d", directory_fd);
    }
    return realpath(name, NULL);
}

static void descriptors_reset(void *opaque)
{
    for (int fd = 0; fd < MAX_FILES; fd++) {
        pto_file_close(fd);
    }
    set_directory(AT_FDCWD);
    for (int fd = 0; fd < STANDARD_FILES && !standard_is_console; fd++) {
        const PTOStream *stream = pto_standard_stream(fd);

        if (stream) {
            files[fd] = (PTOFile) { *stream, .open = true, .standard = true,
                                    .from_reset = true };
        }
    }
}

void pto_descriptors_init(bool host_stdio)
{
    standard_is_console = !host_stdio;
    descriptors_reset(NULL);
    qemu_register_reset(descriptors_reset, NULL);
}
