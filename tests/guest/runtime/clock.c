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
    uint64_t readings[4];
    struct timespec fine;
    struct timeval coarse;

    sleep(1);
    usleep(1000000 - 1);
    assert(!nanosleep(&(struct timespec) { 0, 2000 }, NULL));
    assert(nanosleep(&(struct timespec) { 0, -1 }, NULL) && errno == EINVAL);

    assert(!clock_gettime(CLOCK_MONOTONIC, &fine));
    assert(!gettimeofday(&coarse, NULL));
    readings[0] = fine.tv_sec * 1000000000 + fine.tv_nsec;
    readings[1] = coarse.tv_sec * 1000000000 + coarse.tv_usec * 1000;
    readings[2] = clock() * (1000000000 / CLOCKS_PER_SEC);
    readings[3] = time(NULL);
    end = pto_time_ns();

    for (int i = 0; i < 3; i++) {
        assert(start + 2000000000 <= readings[i] && readings[i] <= end);
    }
    assert(2 <= readings[3] && readings[3] <= end / 1000000000);
    puts("slept");
}
