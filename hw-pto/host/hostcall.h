/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Calls from the guest to the host: their table, and what a row can use
 */
#ifndef PTO_HOSTCALL_H
#define PTO_HOSTCALL_H

#include "cpu.h"
#include "isa/host-abi.h"

#define PTO_HOST_MAX_ARGUMENTS 6

/* A result: the PE waits, and then makes the call again. */
#define PTO_HOST_BLOCKED (-4096)

typedef struct PTOHostCall {
    CPUPTOState *env;
    uint64_t arg[PTO_HOST_MAX_ARGUMENTS];
    GByteArray *recording; /* what the call wrote to memory */
} PTOHostCall;

/* What a replay does. */
typedef enum PTOHostReplay {
    PTO_HOST_REPEATED,      /* the call again */
    PTO_HOST_RECORDED,      /* what the recording says that the call did */
    PTO_HOST_BY_DESCRIPTOR, /* the first on the console, else the second */
} PTOHostReplay;

typedef struct PTOHostRow {
    uint64_t number; /* PTOHostNumber */
    /* Holds the BQL. Gives a result, or the negative of a host's errno. */
    int64_t (*run)(PTOHostCall *call);
    PTOHostReplay replay;
} PTOHostRow;

/* The rows must last. Each takes the place of any other with its number. */
void pto_host_add_calls(const PTOHostRow *rows, size_t count);

/* From now on the PEs' calls come here, with their number in this GPR. */
void pto_host_take_calls(unsigned gpr);

/* Write the guest's memory, in a way that is recorded. Gives 0 or -EFAULT. */
int pto_host_put(PTOHostCall *call, uint64_t address, const void *data,
                 size_t size);

/* Stop this PE. The last one, or any with @group, ends the machine. */
G_NORETURN void pto_host_exit(CPUPTOState *env, int status, bool group);

/* @value, or in a replay what it was. Not for use in a recorded call. */
int64_t pto_host_recorded(int64_t value);

static inline int64_t pto_host_result(int64_t result)
{
    return result < 0 ? -errno : result;
}

/* files.c, io.c and services.c add their rows. */
void pto_file_calls_init(void);
void pto_io_calls_init(void);
void pto_service_calls_init(void);

#endif
