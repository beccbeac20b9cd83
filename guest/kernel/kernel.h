/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A small kernel for ring 1
 *
 * It runs only in answer to a trap, on its PE's own stack and under one lock,
 * and is never interrupted. A system call that cannot finish blocks its task,
 * which makes the same call again once it is woken.
 */
#ifndef KERNEL_H
#define KERNEL_H

#include <errno.h>
#include <limits.h>
#include <pto/sys.h>
#include "board.h"
#include "calls.h"
#include "firmware.h"

#define sysreg_read(name) \
    pto_sysreg_read(PTO_SR_OF_RING(PTO_SR_##name, KERNEL_RING))
#define sysreg_write(name, value) \
    pto_sysreg_write(PTO_SR_OF_RING(PTO_SR_##name, KERNEL_RING), value)

/* What a trap leaves in system registers, and ACRE takes from there. */
#define CONTEXT_REGISTERS(X)                                               \
    X(ECSTATE) X(EBARG0) X(EBARG_BPC_CUR) X(EBARG_BPC_TGT) X(EBARG_TPC)    \
    X(EBARG_TQ0) X(EBARG_TQ1) X(EBARG_TQ2) X(EBARG_TQ3)                    \
    X(EBARG_UQ0) X(EBARG_UQ1) X(EBARG_UQ2) X(EBARG_UQ3)

typedef struct Context {
    /* As entry.S's FENTRY stores them: from the top down. */
    long x[4], s[9], ra, a7, a6, a5, a4, a3, a2, a1, a0;
    long sp;
#define DECLARE(name) uint64_t name;
    CONTEXT_REGISTERS(DECLARE)
#undef DECLARE
} Context;

typedef enum { TASK_FREE, TASK_READY, TASK_BLOCKED, TASK_ENDED } TaskState;

typedef struct Task {
    Context context;
    TaskState state;
    unsigned pe;
    const void *awaited; /* what a blocked task waits for */
    uint64_t alarm;      /* or the time, if not 0 */
    unsigned preemptions;
    uint8_t status;
} Task;

/* The result of a system call that has blocked its task. */
#define BLOCKED LONG_MIN

/* entry.S */
void _start(void);
void task_exit(void);
_Noreturn void resume(Context *context);

/* main.c */
_Noreturn void kernel_main(unsigned pe, const void *tree);
__attribute__((format(printf, 1, 2))) void report(const char *format, ...);
void kernel_lock(void);
void kernel_unlock(void);

/* trap.c */
_Noreturn void handle_trap(void);
void handle_interrupts(void);

/* task.c */
Task *current_task(void);
long task_spawn(long function, long argument, unsigned long pe);
void task_end(Task *task, uint8_t status);
long task_wait(unsigned long number);
long task_sleep_until(uint64_t time);
long task_claim_tiles(void);
long task_block(const void *awaited);
void task_wake_all(const void *awaited);
/* Unlock the kernel, and run the task whose turn it is. */
_Noreturn void schedule(void);

/* console.c */
void console_init(void);
void console_interrupt(uint64_t pending);
long console_read(char *buffer, size_t size);

/* virtio.c */
void virtio_init(void);
void virtio_interrupt(uint64_t pending);
long disk_transfer(void *buffer, uint64_t sector, bool write);
long random_fill(void *buffer, size_t size);

#endif
