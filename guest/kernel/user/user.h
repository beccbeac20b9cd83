/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What runs in ring 2: a shell and its commands
 */
#ifndef USER_H
#define USER_H

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <pto/sys.h>
#include "../calls.h"
#include "firmware.h"

/* shell.c. A line is written in one call, so tasks do not mix theirs. */
__attribute__((format(printf, 1, 2))) void print(const char *format, ...);

static inline long spawn(int (*function)(long), long argument, unsigned pe)
{
    return call(CALL_SPAWN, (long)function, argument, pe);
}

static inline long wait_for(long task)
{
    return call(CALL_WAIT, task, 0, 0);
}

/* A command gives 0, or a negative errno. */
typedef long Command(unsigned long number, const char *text);

/* tasks.c */
Command take_turns, count_primes, make_faults, use_tiles;

#endif
