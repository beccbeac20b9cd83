/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Host calls that read and write
 */
#include "qemu/osdep.h"
#include "qemu/units.h"
#include "migration/vmstate.h"
#include "system/reset.h"
#include "descriptors.h"
#include "pe/memory.h"
#include "host.h"
#include "hostcall.h"
#include "wait.h"
#include "../virt.h"

/* A call holds the BQL, so it moves no more than this and comes up short. */
#define MAX_CONSOLE_TRANSFER (1 * MiB)
#define MAX_FILE_TRANSFER (64 * MiB)
#define PIECE_SIZE (1 * MiB)

typedef struct Part {
    uint64_t address, size;
} Part;

typedef struct Transfer {
    PTOHostCall *call;
    int fd;
    bool to_guest;
    const Part *parts;
    size_t count;
    int64_t position; /* or -1 for the descriptor's own */
} Transfer;

/* How far a write had come when its PE had to wait. */
typedef struct Progress {
    uint64_t arg[3];
    uint64_t done;
} Progress;

static Progress progress[VIRT_MAX_CPUS];

/* Between @data and the parts, as if they were one buffer, from @offset on. */
static int copy_parts(const Transfer *t, uint64_t offset, uint8_t *data,
                      uint64_t size)
{
    int result = 0;

    for (size_t i = 0; i < t->count && size && !result; i++) {
        const Part *part = &t->parts[i];
        uint64_t skipped = MIN(offset, part->size);
        uint64_t address = part->address + skipped;
        uint64_t length = MIN(part->size - skipped, size);

        result = t->to_guest
            ? pto_host_put(t->call, address, data, length)
            : pto_memory_get(t->call->env, address, data, length);
        offset -= skipped;
        data += length;
        size -= length;
    }
    return result;
}

static int64_t file_result(const PTOFile *file, ssize_t result,
                           GIOCondition condition)
{
    if (result < 0 && errno == EAGAIN && !file->nonblocking) {
        return pto_host_retry_when(file->stream.fd, condition);
    }
    return pto_host_result(result);
}

static int64_t read_host(const Transfer *t, uint8_t *data, size_t size)
{
    const PTOFile *file = pto_file(t->fd);

    if (!file) {
        return pto_console_read(pto_host_console, data, size);
    }
    return file_result(file, t->position < 0
                           ? pto_stream_read(&file->stream, data, size)
                           : pread(file->stream.fd, data, size, t->position),
                       G_IO_IN);
}

static int64_t write_host(const Transfer *t, uint64_t done, const uint8_t *data,
                          size_t size)
{
    const PTOFile *file = pto_file(t->fd);
    ssize_t result;

    if (!file) {
        return pto_console_write(pto_host_console, data, size);
    }
    if (t->position >= 0) {
        return pto_host_result(pwrite(file->stream.fd, data, size,
                                      t->position + done));
    }
    if (file->standard && pto_console_is_behind(pto_host_console)) {
        return PTO_HOST_BLOCKED;
    }
    while ((result = pto_stream_write(&file->stream, data, size)) < 0 &&
           errno == EAGAIN && file->standard && pto_runs_repeat() &&
           !pto_user_wants_to_quit()) {
        pto_host_stall(file->stream.fd, G_IO_OUT);
    }
    return file_result(file, result, G_IO_OUT);
}

static int64_t read_parts(const Transfer *t, uint64_t size)
{
    g_autofree uint8_t *data = g_malloc(size);
    int64_t result = read_host(t, data, size);

    return result < 0 ? result : copy_parts(t, 0, data, result) ?: result;
}

/* As on Linux, a write to a slow reader is not short: it waits and goes on. */
static int64_t write_parts(const Transfer *t, uint64_t size)
{
    Progress *kept = &progress[env_cpu(t->call->env)->cpu_index];
    bool resumed = !memcmp(kept->arg, t->call->arg, sizeof(kept->arg));
    uint64_t done = resumed ? MIN(kept->done, size) : 0;
    g_autofree uint8_t *data = g_malloc(MIN(size, PIECE_SIZE));
    int64_t result;

    do {
        size_t length = MIN(size - done, PIECE_SIZE);

        result = copy_parts(t, done, data, length) ?:
                 write_host(t, done, data, length);
        done += MAX(result, 0);
    } while (result > 0 && done < size);

    memcpy(kept->arg, t->call->arg, sizeof(kept->arg));
    kept->done = result == PTO_HOST_BLOCKED ? done : 0;
    return done && result != PTO_HOST_BLOCKED ? done : result;
}

static int64_t transfer(const Transfer *t)
{
    bool console = pto_is_console(t->fd);
    uint64_t limit = console ? MAX_CONSOLE_TRANSFER : MAX_FILE_TRANSFER;
    uint64_t size = 0;

    for (const Part *part = t->parts; part < t->parts + t->count; part++) {
        if (!pto_memory_is_ram(t->call->env, part->address, part->size,
                               t->to_guest ? MMU_DATA_STORE : MMU_DATA_LOAD)) {
            return -EFAULT;
        }
        size = MIN(size + part->size, limit);
    }
    if (!console && !pto_file(t->fd)) {
        return -EBADF;
    }
    if (console && t->position >= 0) {
        return -ESPIPE;
    }
    if (console && !size) {
        return 0;
    }
    return t->to_guest ? read_parts(t, size) : write_parts(t, size);
}

static int64_t transfer_one(PTOHostCall *call, bool to_guest, int64_t position)
{
    Part part = { call->arg[1], call->arg[2] };

    return transfer(&(Transfer) { call, call->arg[0], to_guest, &part, 1,
                                  position });
}

static int64_t transfer_at(PTOHostCall *call, bool to_guest)
{
    int64_t position = call->arg[3];

    return position < 0 ? -EINVAL : transfer_one(call, to_guest, position);
}

static int64_t transfer_vector(PTOHostCall *call, bool to_guest)
{
    uint64_t count = call->arg[2];
    g_autofree Part *parts = NULL;

    if (count > PTO_HOST_IOV_MAX) {
        return -EINVAL;
    }
    parts = g_new(Part, count);
    if (pto_memory_get(call->env, call->arg[1], parts, count * sizeof(Part))) {
        return -EFAULT;
    }
    for (unsigned i = 0; i < count; i++) {
        le64_to_cpus(&parts[i].address);
        le64_to_cpus(&parts[i].size);
    }
    return transfer(&(Transfer) { call, call->arg[0], to_guest, parts, count,
                                  -1 });
}

#define TRANSFER_CALL(name, how, ...)             \
    static int64_t call_##name(PTOHostCall *call) \
    {                                             \
        return how(call, __VA_ARGS__);            \
    }

TRANSFER_CALL(read, transfer_one, true, -1)
TRANSFER_CALL(write, transfer_one, false, -1)
TRANSFER_CALL(readv, transfer_vector, true)
TRANSFER_CALL(writev, transfer_vector, false)
TRANSFER_CALL(pread64, transfer_at, true)
TRANSFER_CALL(pwrite64, transfer_at, false)

static bool is_under_way(void *opaque)
{
    return ((Progress *)opaque)->done;
}

static const VMStateDescription vmstate_progress = {
    .name = "pto-host-write",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = is_under_way,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_ARRAY(arg, Progress, 3),
        VMSTATE_UINT64(done, Progress),
        VMSTATE_END_OF_LIST()
    },
};

static void forget_progress(void *opaque)
{
    memset(progress, 0, sizeof(progress));
}

void pto_io_calls_init(void)
{
    static const PTOHostRow rows[] = {
        { PTO_HOST_READ, call_read, PTO_HOST_BY_DESCRIPTOR },
        { PTO_HOST_WRITE, call_write, PTO_HOST_BY_DESCRIPTOR },
        { PTO_HOST_READV, call_readv, PTO_HOST_BY_DESCRIPTOR },
        { PTO_HOST_WRITEV, call_writev, PTO_HOST_BY_DESCRIPTOR },
        { PTO_HOST_PREAD64, call_pread64, PTO_HOST_RECORDED },
        { PTO_HOST_PWRITE64, call_pwrite64, PTO_HOST_RECORDED },
    };
    CPUState *cs;

    pto_host_add_calls(rows, ARRAY_SIZE(rows));
    CPU_FOREACH(cs) {
        vmstate_register(NULL, cs->cpu_index, &vmstate_progress,
                         &progress[cs->cpu_index]);
    }
    qemu_register_reset(forget_progress, NULL);
}
