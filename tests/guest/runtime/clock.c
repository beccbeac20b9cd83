/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <pto/sys.h>

int main(void)
{
    uint64_t start = pto_time_ns(), end;
    uint64_t readings[2];
    struct timespec fine, date;
    struct timeval coarse;

    sleep(1);
    usleep(1000000 - 1);
    assert(!nanosleep(&(struct timespec) { 0, 2000 }, NULL));
    assert(nanosleep(&(struct timespec) { 0, -1 }, NULL) && errno == EINVAL);

    assert(!clock_gettime(CLOCK_MONOTONIC, &fine));
    readings[0] = fine.tv_sec * 1000000000 + fine.tv_nsec;
    readings[1] = clock() * (1000000000 / CLOCKS_PER_SEC);
    end = pto_time_ns();
    for (int i = 0; i < 2; i++) {
        assert(start + 2000000000 <= readings[i] && readings[i] <= end);
    }

    assert(!clock_gettime(CLOCK_REALTIME, &date));
    assert(!gettimeofday(&coarse, NULL));
    assert(1700000000 < date.tv_sec && date.tv_sec <= coarse.tv_sec &&
           coarse.tv_sec <= time(NULL));
    puts("slept");
}
