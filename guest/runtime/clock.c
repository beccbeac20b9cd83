/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The clocks. The date is the host's to give; the others count from reset.
 */
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>
#include "runtime.h"

#define NS_PER_SECOND 1000000000L

static int check_clock(clockid_t clock)
{
    switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_MONOTONIC:
    case CLOCK_PROCESS_CPUTIME_ID:
        return 0;
    default:
        return __pto_fail(EINVAL);
    }
}

static struct timespec from_nanoseconds(uint64_t time)
{
    return (struct timespec) { time / NS_PER_SECOND, time % NS_PER_SECOND };
}

static int read_date(struct timespec *time)
{
    _Static_assert(sizeof(*time) == sizeof(PTOHostTime), "they are the same");

    return __pto_call(PTO_HOST_CLOCK_GETTIME, PTO_HOST_CLOCK_REALTIME,
                      (long)time, 0, 0);
}

REPLACEABLE int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock == CLOCK_REALTIME) {
        return read_date(time);
    }
    *time = from_nanoseconds(pto_time_ns());
    return check_clock(clock);
}

REPLACEABLE int clock_getres(clockid_t clock, struct timespec *resolution)
{
    if (resolution) {
        *resolution = from_nanoseconds(1);
    }
    return check_clock(clock);
}

REPLACEABLE int _gettimeofday(struct timeval *time, void *zone)
{
    struct timespec now;

    if (read_date(&now)) {
        return -1;
    }
    if (time) {
        TIMESPEC_TO_TIMEVAL(time, &now);
    }
    return 0;
}

REPLACEABLE clock_t _times(struct tms *times)
{
    *times = (struct tms) {
        .tms_utime = pto_time_ns() / (NS_PER_SECOND / CLOCKS_PER_SEC),
    };
    return times->tms_utime;
}

REPLACEABLE int nanosleep(const struct timespec *time, struct timespec *left)
{
    /* Over a century, and far from overflow. */
    uint64_t seconds = time->tv_sec < UINT32_MAX ? time->tv_sec : UINT32_MAX;

    if (time->tv_sec < 0 || time->tv_nsec < 0 ||
        time->tv_nsec >= NS_PER_SECOND) {
        return __pto_fail(EINVAL);
    }
    __pto_sleep_until(pto_time_ns() + seconds * NS_PER_SECOND + time->tv_nsec);
    return 0;
}
