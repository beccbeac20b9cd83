/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Host calls that need no file: exit, time and random numbers
 */
#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include "qemu/guest-random.h"
#include "qemu/timer.h"
#include "qemu/units.h"
#include "system/rtc.h"
#include "system/system.h"
#include "pe/memory.h"
#include "exit.h"
#include "hostcall.h"
#include "system/interrupt.h"
#include "system/shutdown.h"
#include "tile/bundle.h"

#define MAX_RANDOM_BYTES (1 * MiB)
#define RANDOM_FLAGS 7 /* about blocking and sources, of which there is one */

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

void pto_host_exit(CPUPTOState *env, int status, bool group)
{
    qatomic_set(&env->wait, PTO_WAIT_RESET);
    pto_note_pe_status(status);
    if (group || all_exited()) {
        pto_end_machine(status);
    } else {
        pto_tiles_retire(env->tiles);
    }
    pto_cpu_sleep(env, 0);
}

static int64_t call_exit(PTOHostCall *call)
{
    pto_host_exit(call->env, call->arg[0], false);
}

static int64_t call_exit_group(PTOHostCall *call)
{
    pto_host_exit(call->env, call->arg[0], true);
}

/* No PE can be joined, so the address is of no use. */
static int64_t call_set_tid_address(PTOHostCall *call)
{
    return env_cpu(call->env)->cpu_index + 1;
}

/* QEMU gives the date in seconds, which turn with those of its clock. */
static PTOHostTime real_time(void)
{
    int64_t before, after;
    struct tm date;

    do {
        before = qemu_clock_get_ns(rtc_clock);
        qemu_get_timedate(&date, 0);
        after = qemu_clock_get_ns(rtc_clock);
    } while (before / NANOSECONDS_PER_SECOND != after / NANOSECONDS_PER_SECOND);
    return (PTOHostTime) { pto_host_recorded(mktimegm(&date)),
                           after % NANOSECONDS_PER_SECOND };
}

static int64_t call_clock_gettime(PTOHostCall *call)
{
    uint32_t clock = call->arg[0];
    PTOHostTime time;

    if (clock >= PTO_HOST_CLOCKS) {
        return -EINVAL;
    }
    if (clock == PTO_HOST_CLOCK_REALTIME ||
        clock == PTO_HOST_CLOCK_REALTIME_COARSE) {
        time = real_time();
    } else {
        int64_t now = pto_time(call->env);

        time = (PTOHostTime) { now / NANOSECONDS_PER_SECOND,
                               now % NANOSECONDS_PER_SECOND };
    }
    time.seconds = cpu_to_le64(time.seconds);
    time.nanoseconds = cpu_to_le64(time.nanoseconds);
    return pto_host_put(call, call->arg[1], &time, sizeof(time));
}

static int64_t call_getrandom(PTOHostCall *call)
{
    int64_t size = MIN(call->arg[1], MAX_RANDOM_BYTES);
    g_autofree void *bytes = g_malloc(size);

    if ((uint32_t)call->arg[2] & ~RANDOM_FLAGS) {
        return -EINVAL;
    }
    if (!pto_memory_is_ram(call->env, call->arg[0], call->arg[1],
                           MMU_DATA_STORE)) {
        return -EFAULT;
    }
    if (size && qemu_guest_getrandom(bytes, size, NULL)) {
        return -EIO;
    }
    return pto_host_put(call, call->arg[0], bytes, size) ?: size;
}

void pto_service_calls_init(void)
{
    /* QEMU records its clocks and its random numbers. */
    static const PTOHostRow rows[] = {
        { PTO_HOST_EXIT, call_exit },
        { PTO_HOST_EXIT_GROUP, call_exit_group },
        { PTO_HOST_SET_TID_ADDRESS, call_set_tid_address },
        { PTO_HOST_CLOCK_GETTIME, call_clock_gettime },
        { PTO_HOST_GETRANDOM, call_getrandom },
    };

    pto_host_add_calls(rows, ARRAY_SIZE(rows));
}
