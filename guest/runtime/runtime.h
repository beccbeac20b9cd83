/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the parts of the runtime share
 */
#ifndef RUNTIME_H
#define RUNTIME_H

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <pto/sys.h>
#include "../../target-pto/isa/host-abi.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Of CORE_STATE. */
#define RING_MASK 0xf

/* A program may have a function of its own by this name. */
#define REPLACEABLE __attribute__((weak))

typedef struct Range {
    uintptr_t start, end;
} Range;

#define MAX_RAM_RANGES 8

/* What the device tree says. */
typedef struct Board {
    const void *tree;
    const char *program;
    const char *arguments;
    unsigned pes;
    Range ram[MAX_RAM_RANGES]; /* ascending; those left over are empty */
    Range stacks, initrd;
} Board;

static inline int __pto_fail(int error)
{
    errno = error;
    return -1;
}

/* board.c */
extern Board __pto_board;
void __pto_read_board(const void *tree);

/* files.c: a host call that fails as a POSIX function does. */
long __pto_call(long number, long a0, long a1, long a2, long a3);
struct stat;
int __pto_stat(int fd, const char *path, struct stat *result, int flags);

/* process.c */
_Noreturn void __pto_die(const char *line);

/* terminal.c */
long __pto_read_terminal(char *data, size_t size);

/* A word that PEs can wait on without using the host's processor. */
typedef struct Event {
    atomic_uint value;
    _Atomic uint64_t sleepers; /* a bit for each PE */
} Event;

/* tls.c */
size_t __pto_tls_stack_room(void);
void __pto_set_up_small_tls(char *stack_room);
void __pto_set_up_large_tls(void);

/* wait.c */
void __pto_wait_while(Event *event, unsigned value);
void __pto_wake(Event *event);
void __pto_sleep_until(uint64_t time);

/* pes.c: whether PEs other than PE0 are running the program's code. */
extern bool __pto_parallel;
void __pto_meet_at_start(void);
_Noreturn void __pto_serve(void);

#endif
