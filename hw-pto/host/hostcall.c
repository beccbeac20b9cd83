/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Calls from the guest to the host, by Linux's generic numbers
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "qemu/units.h"
#include "exec/address-spaces.h"
#include "system/reset.h"
#include "cpu.h"
#include "hostcall.h"
#include "hostfile.h"
#include "system/shutdown.h"
#include "system/trap.h"

enum {
    CALL_UNLINKAT = 35,
    CALL_FTRUNCATE = 46,
    CALL_OPENAT = 56,
    CALL_CLOSE = 57,
    CALL_LSEEK = 62,
    CALL_READ = 63,
    CALL_WRITE = 64,
    CALL_WRITEV = 66,
    CALL_FSTAT = 80,
    CALL_FSYNC = 82,
    CALL_EXIT = 93,
    CALL_EXIT_GROUP = 94,
    CALL_CLOCK_GETTIME = 113,
};

#define GUEST_PATH_MAX 4096
#define GUEST_IOV_MAX 1024
#define GUEST_CLOCKS 12
#define GUEST_STAT_SIZE 128

/* A call holds the BQL, so it moves no more than this and comes up short. */
#define MAX_CONSOLE_TRANSFER (1 * MiB)
#define MAX_FILE_TRANSFER (64 * MiB)

typedef struct GuestIovec {
    uint64_t base, size;
} GuestIovec;

static struct {
    const PTOHostConsoleOps *console;
    void *opaque;
    unsigned number_register;
} host;

static bool is_console(int fd)
{
    return fd >= 0 && fd < PTO_FIRST_FILE;
}

/* Whether a buffer of the guest is all memory, and no device. */
static bool buffer_valid(uint64_t address, uint64_t size, bool is_write)
{
    MemoryRegionSection section;
    bool valid;

    if (!size) {
        return true;
    }
    section = memory_region_find(get_system_memory(), address, size);
    if (!section.mr) {
        return false;
    }
    valid = int128_eq(section.size, int128_make64(size)) &&
            memory_access_is_direct(section.mr, is_write,
                                    MEMTXATTRS_UNSPECIFIED);
    memory_region_unref(section.mr);
    return valid;
}

static int copy_buffer(uint64_t address, void *data, size_t size, bool is_write)
{
    if (!buffer_valid(address, size, is_write)) {
        return -EFAULT;
    }
    address_space_rw(&address_space_memory, address, MEMTXATTRS_UNSPECIFIED,
                     data, size, is_write);
    return 0;
}

static int read_path(uint64_t address, char path[GUEST_PATH_MAX])
{
    for (int i = 0; i < GUEST_PATH_MAX; i++) {
        if (copy_buffer(address + i, &path[i], 1, false)) {
            return -EFAULT;
        }
        if (!path[i]) {
            return 0;
        }
    }
    return -ENAMETOOLONG;
}

static uint64_t transfer_limit(int fd)
{
    return is_console(fd) ? MAX_CONSOLE_TRANSFER : MAX_FILE_TRANSFER;
}

/* Between a descriptor and the guest's memory. */
static int64_t transfer(int fd, uint64_t address, uint64_t size, bool to_guest)
{
    hwaddr length = MIN(size, transfer_limit(fd));
    int64_t result = length;
    uint8_t *data;

    if (!buffer_valid(address, size, to_guest)) {
        return -EFAULT;
    }
    if (!size) {
        return is_console(fd) ? 0 : to_guest ? pto_file_read(fd, NULL, 0)
                                             : pto_file_write(fd, NULL, 0);
    }

    data = address_space_map(&address_space_memory, address, &length, to_guest,
                             MEMTXATTRS_UNSPECIFIED);
    if (!is_console(fd)) {
        result = to_guest ? pto_file_read(fd, data, length)
                          : pto_file_write(fd, data, length);
    } else if (to_guest) {
        result = host.console->read(host.opaque, data, length);
    } else {
        host.console->write(host.opaque, data, length);
    }
    address_space_unmap(&address_space_memory, data, length, to_guest,
                        MAX(result, 0));
    return result;
}

static G_NORETURN void wait_for_console(CPUPTOState *env)
{
    qatomic_set(&env->wait, PTO_WAIT_HOST);
    pto_cpu_sleep(env, 0);
}

static int64_t call_read(CPUPTOState *env, int fd, uint64_t address,
                         uint64_t size)
{
    int64_t result = transfer(fd, address, size, true);

    if (result == -EAGAIN && is_console(fd)) {
        wait_for_console(env);
    }
    return result;
}

static int64_t call_writev(int fd, uint64_t address, uint64_t count)
{
    g_autofree GuestIovec *parts = NULL;
    int64_t total = 0;

    if (count > GUEST_IOV_MAX) {
        return -EINVAL;
    }
    parts = g_new(GuestIovec, count);
    if (copy_buffer(address, parts, count * sizeof(*parts), false)) {
        return -EFAULT;
    }
    for (unsigned i = 0; i < count; i++) {
        le64_to_cpus(&parts[i].base);
        le64_to_cpus(&parts[i].size);
        if (!buffer_valid(parts[i].base, parts[i].size, false)) {
            return -EFAULT;
        }
    }
    for (unsigned i = 0; i < count && total < transfer_limit(fd); i++) {
        int64_t written = transfer(fd, parts[i].base, parts[i].size, false);

        if (written < 0) {
            return total ? total : written;
        }
        total += written;
        if (written < parts[i].size) {
            break;
        }
    }
    return total;
}

static int copy_stat(uint64_t address, const struct stat *st)
{
    uint8_t result[GUEST_STAT_SIZE] = {};

    stq_le_p(result + 0, st->st_dev);
    stq_le_p(result + 8, st->st_ino);
    stl_le_p(result + 16, st->st_mode);
    stl_le_p(result + 20, st->st_nlink);
    stl_le_p(result + 24, st->st_uid);
    stl_le_p(result + 28, st->st_gid);
    stq_le_p(result + 32, st->st_rdev);
    stq_le_p(result + 48, st->st_size);
    stl_le_p(result + 56, st->st_blksize);
    stq_le_p(result + 64, st->st_blocks);
    stq_le_p(result + 72, st->st_atime);
    stq_le_p(result + 88, st->st_mtime);
    stq_le_p(result + 104, st->st_ctime);
    return copy_buffer(address, result, sizeof(result), true);
}

static int64_t call_fstat(int fd, uint64_t address)
{
    struct stat st = { .st_mode = 0620, .st_nlink = 1, .st_blksize = 1024 };

    if (!is_console(fd)) {
        return pto_file_stat(fd, &st) ?: copy_stat(address, &st);
    }
    st.st_mode |= fd == STDIN_FILENO && !host.console->is_terminal(host.opaque)
                      ? S_IFIFO : S_IFCHR;
    return copy_stat(address, &st);
}

/* Every clock is the one that TIME reads. */
static int64_t call_clock_gettime(CPUPTOState *env, uint32_t clock,
                                  uint64_t address)
{
    uint64_t now = pto_time(env);
    uint64_t timespec[] = {
        cpu_to_le64(now / NANOSECONDS_PER_SECOND),
        cpu_to_le64(now % NANOSECONDS_PER_SECOND),
    };

    if (clock >= GUEST_CLOCKS) {
        return -EINVAL;
    }
    return copy_buffer(address, timespec, sizeof(timespec), true);
}

static bool all_exited(void)
{
    CPUState *cs;

    CPU_FOREACH(cs) {
        if (qatomic_read(&cpu_env(cs)->wait) != PTO_WAIT_RESET) {
            return false;
        }
    }
    return true;
}

static G_NORETURN void call_exit(CPUPTOState *env, uint8_t status, bool group)
{
    qatomic_set(&env->wait, PTO_WAIT_RESET);
    if (group || all_exited()) {
        pto_end_machine(status);
    }
    pto_cpu_sleep(env, 0);
}

static int64_t dispatch(CPUPTOState *env, uint64_t number, const uint64_t *arg)
{
    char path[GUEST_PATH_MAX];
    int fd = arg[0];

    if ((number == CALL_WRITE || number == CALL_WRITEV) && is_console(fd) &&
        !host.console->can_write(host.opaque)) {
        wait_for_console(env);
    }

    switch (number) {
    case CALL_UNLINKAT:
        return read_path(arg[1], path) ?: pto_file_unlink(fd, path, arg[2]);
    case CALL_FTRUNCATE:
        return is_console(fd) ? -EINVAL : pto_file_truncate(fd, arg[1]);
    case CALL_OPENAT:
        return read_path(arg[1], path) ?:
               pto_file_open(fd, path, arg[2], arg[3]);
    case CALL_CLOSE:
        return is_console(fd) ? 0 : pto_file_close(fd);
    case CALL_LSEEK:
        return is_console(fd) ? -ESPIPE : pto_file_seek(fd, arg[1], arg[2]);
    case CALL_READ:
        return call_read(env, fd, arg[1], arg[2]);
    case CALL_WRITE:
        return transfer(fd, arg[1], arg[2], false);
    case CALL_WRITEV:
        return call_writev(fd, arg[1], arg[2]);
    case CALL_FSTAT:
        return call_fstat(fd, arg[1]);
    case CALL_FSYNC:
        return is_console(fd) ? -EINVAL : pto_file_sync(fd);
    case CALL_EXIT:
    case CALL_EXIT_GROUP:
        call_exit(env, arg[0], number == CALL_EXIT_GROUP);
    case CALL_CLOCK_GETTIME:
        return call_clock_gettime(env, arg[0], arg[1]);
    default:
        return -ENOSYS;
    }
}

static void host_call(CPUPTOState *env)
{
    uint64_t number = env->gpr[host.number_register];
    const uint64_t *arg = &env->gpr[PTO_REG_A0];
    bool locked = bql_locked();
    int64_t result;

    /* A call that sleeps does not return; cpu_exec() then drops the lock. */
    if (!locked) {
        bql_lock();
    }
    result = dispatch(env, number, arg);
    env->gpr[PTO_REG_A0] = result < 0 ? -pto_guest_errno(-result) : result;
    if (!locked) {
        bql_unlock();
    }
}

void pto_host_console_changed(void)
{
    CPUState *cs;

    CPU_FOREACH(cs) {
        if (qatomic_read(&cpu_env(cs)->wait) == PTO_WAIT_HOST) {
            pto_cpu_wake(cpu_env(cs));
        }
    }
}

void pto_host_console_overrun(void)
{
    if (current_cpu) {
        qatomic_cmpxchg(&cpu_env(current_cpu)->wait, PTO_WAIT_NONE,
                        PTO_WAIT_HOST);
        cpu_interrupt(current_cpu, CPU_INTERRUPT_HALT);
    }
}

static void host_reset(void *opaque)
{
    pto_file_close_all();
}

void pto_host_init(const PTOHostConsoleOps *console, void *opaque,
                   unsigned number_register)
{
    host.console = console;
    host.opaque = opaque;
    host.number_register = number_register;
    pto_set_host_call(host_call);
    qemu_register_reset(host_reset, NULL);
}
