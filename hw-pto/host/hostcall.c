/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Calls from the guest to the host: finding, recording and replaying them
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "system/replay.h"
#include "descriptors.h"
#include "exit.h"
#include "pe/memory.h"
#include "hostcall.h"
#include "system/trap.h"
#include "wait.h"

#define NUMBERS 512

/* In a recording, this comes before the bytes. */
typedef struct RecordedWrite {
    uint64_t address, size;
} RecordedWrite;

static const PTOHostRow *calls[NUMBERS];
static unsigned number_register;

void pto_host_add_calls(const PTOHostRow *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert(rows[i].number < NUMBERS);
        calls[rows[i].number] = &rows[i];
    }
}

int pto_host_put(PTOHostCall *call, uint64_t address, const void *data,
                 size_t size)
{
    RecordedWrite header = { cpu_to_le64(address), cpu_to_le64(size) };
    int result = pto_memory_put(call->env, address, data, size);

    if (!result && call->recording) {
        g_byte_array_append(call->recording, (void *)&header, sizeof(header));
        g_byte_array_append(call->recording, data, size);
    }
    return result;
}

/* Of the log's events, that of random numbers holds any bytes. */
static void record_or_replay(void *data, size_t size)
{
    if (replay_mode == REPLAY_MODE_RECORD) {
        replay_save_random(0, data, size);
    } else if (replay_mode == REPLAY_MODE_PLAY) {
        replay_read_random(data, size);
    }
}

int64_t pto_host_recorded(int64_t value)
{
    uint64_t bytes = cpu_to_le64(value);

    record_or_replay(&bytes, sizeof(bytes));
    return le64_to_cpu(bytes);
}

static void replay_writes(CPUPTOState *env, const GByteArray *writes)
{
    RecordedWrite header;

    for (size_t at = 0; at < writes->len; at += header.size) {
        memcpy(&header, writes->data + at, sizeof(header));
        le64_to_cpus(&header.size);
        at += sizeof(header);
        pto_memory_put(env, le64_to_cpu(header.address), writes->data + at,
                       header.size);
    }
}

/* A replay touches no file, so it may go back, and the files may be gone. */
static int64_t run_recorded(const PTOHostRow *row, PTOHostCall *call)
{
    g_autoptr(GByteArray) writes = g_byte_array_new();
    bool playing = replay_mode == REPLAY_MODE_PLAY;
    int64_t result;

    call->recording = writes;
    result = pto_host_recorded(playing ? 0 : row->run(call));
    g_byte_array_set_size(writes, pto_host_recorded(writes->len));
    if (writes->len) {
        record_or_replay(writes->data, writes->len);
    }
    if (playing) {
        replay_writes(call->env, writes);
    }
    return result;
}

static bool is_recorded(const PTOHostRow *row, const PTOHostCall *call)
{
    return replay_mode != REPLAY_MODE_NONE &&
           row->replay != PTO_HOST_REPEATED &&
           (row->replay == PTO_HOST_RECORDED || !pto_is_console(call->arg[0]));
}

static int guest_errno(int error)
{
#define ERROR_NUMBER(name, number) [name] = (number),
    static const uint8_t numbers[] = { PTO_HOST_ERRORS(ERROR_NUMBER) };

    return numbers[error < ARRAY_SIZE(numbers) && numbers[error] ? error : EIO];
}

static int64_t dispatch(CPUPTOState *env)
{
    uint64_t number = env->gpr[number_register];
    const PTOHostRow *row = number < NUMBERS ? calls[number] : NULL;
    PTOHostCall call = { .env = env };
    bool recorded;
    int64_t result;

    if (!row) {
        return -ENOSYS;
    }
    memcpy(call.arg, &env->gpr[PTO_REG_A0], sizeof(call.arg));
    recorded = is_recorded(row, &call);
    result = recorded ? run_recorded(row, &call) : row->run(&call);
    if (result == PTO_HOST_BLOCKED) {
        pto_host_wait(env, recorded);
    }
    if (result == -EPIPE) {
        pto_note_broken_pipe(call.arg[0]);
    }
    return result;
}

static void host_call(CPUPTOState *env)
{
    bool locked = bql_locked();
    int64_t result;

    /* A call that sleeps does not return; cpu_exec() then drops the lock. */
    if (!locked) {
        bql_lock();
    }
    result = dispatch(env);
    env->gpr[PTO_REG_A0] = result < 0 ? -guest_errno(-result) : result;
    if (!locked) {
        bql_unlock();
    }
}

void pto_host_take_calls(unsigned gpr)
{
    number_register = gpr;
    pto_set_host_call(host_call);
}
