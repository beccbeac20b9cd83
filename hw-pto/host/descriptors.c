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
        if (files[fd].open && !files[fd].standard) {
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

int pto_file_open(int directory, const char *path, int host_flags, mode_t mode)
{
    bool nonblocking = host_flags & O_NONBLOCK;
    int fd = 0;
    int opened;

    while (pto_is_console(fd) || pto_file(fd)) {
        fd++;
    }
    if (fd == MAX_FILES) {
        return -EMFILE;
    }
    opened = open_on_host(directory, path, host_flags, mode);
    if (opened == -ENXIO && !nonblocking && is_fifo(directory, path)) {
        return pto_host_retry_when(-1, 0); /* nothing tells of a reader */
    }
    if (opened < 0) {
        return opened;
    }
    files[fd] = (PTOFile) { pto_stream_new(opened, false), .open = true,
                            .nonblocking = nonblocking };
    return fd;
}

int pto_file_close(int fd)
{
    if (!pto_file(fd)) {
        return -EBADF;
    }
    files[fd].open = false;
    unblock_migration_if_idle();
    if (files[fd].stream.may_block) {
        pto_host_changed();
    }
    return files[fd].standard ? 0 : pto_host_result(close(files[fd].stream.fd));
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
            files[fd] = (PTOFile) { *stream, .open = true, .standard = true };
        }
    }
}

void pto_descriptors_init(bool host_stdio)
{
    standard_is_console = !host_stdio;
    descriptors_reset(NULL);
    qemu_register_reset(descriptors_reset, NULL);
}
