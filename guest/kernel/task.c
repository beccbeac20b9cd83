/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tasks. Each stays on its PE, where they take turns.
 */
#include "kernel.h"

#define MAX_TASKS (2 * MAX_PES + 8)
#define STACK_SIZE 16384
#define SLICE_NS 2000000
#define ECONFIG_ALL 3 /* the lines and the timer */

typedef struct PE {
    bool has_started; /* before that, it could not take an interrupt */
    Task *current;
    uint64_t slice_end;
    /* The ISA cannot save tiles, so they never change hands at a switch. */
    Task *tile_owner;
} PE;

static Task tasks[MAX_TASKS];
static _Alignas(16) char stacks[MAX_TASKS][STACK_SIZE];
static PE pes[MAX_PES];

Task *current_task(void)
{
    return pes[pto_pe_id()].current;
}

static long task_number(const Task *task)
{
    return task - tasks;
}

static void make_ready(Task *task)
{
    task->state = TASK_READY;
    task->alarm = 0;
    if (task->pe != pto_pe_id() && pes[task->pe].has_started) {
        board.doorbells[task->pe] = 1;
    }
}

long task_spawn(long function, long argument, unsigned long pe)
{
    if (pe >= board.pes || function % 2) {
        return -EINVAL;
    }
    for (long n = 0; n < MAX_TASKS; n++) {
        if (tasks[n].state == TASK_FREE) {
            tasks[n] = (Task) {
                .pe = pe,
                .context.a0 = argument,
                .context.ra = (long)task_exit,
                .context.sp = (long)&stacks[n][STACK_SIZE],
                .context.ECSTATE = TASK_RING,
                .context.EBARG0 = CONTEXT_VALID | TASK_RING,
                .context.EBARG_TPC = function,
            };
            make_ready(&tasks[n]);
            return n;
        }
    }
    return -EAGAIN;
}

void task_end(Task *task, uint8_t status)
{
    if (task == &tasks[0]) {
        firmware_request(FIRMWARE_POWER_OFF, status, 0, 0);
    }
    if (pes[task->pe].tile_owner == task) {
        pes[task->pe].tile_owner = NULL;
    }
    task->state = TASK_ENDED;
    task->status = status;
    task_wake_all(task);
}

long task_wait(unsigned long number)
{
    if (number >= MAX_TASKS || tasks[number].state == TASK_FREE ||
        &tasks[number] == current_task()) {
        return -ECHILD;
    }
    if (tasks[number].state != TASK_ENDED) {
        return task_block(&tasks[number]);
    }
    tasks[number].state = TASK_FREE;
    return tasks[number].status;
}

long task_sleep_until(uint64_t time)
{
    if (pto_time_ns() >= time) {
        return 0;
    }
    current_task()->alarm = time;
    return task_block(NULL);
}

long task_claim_tiles(void)
{
    PE *pe = &pes[pto_pe_id()];

    if (!pe->tile_owner) {
        pe->tile_owner = pe->current;
    }
    return pe->tile_owner == pe->current ? 0 : -EBUSY;
}

long task_block(const void *awaited)
{
    current_task()->state = TASK_BLOCKED;
    current_task()->awaited = awaited;
    return BLOCKED;
}

void task_wake_all(const void *awaited)
{
    for (Task *task = tasks; task < tasks + MAX_TASKS; task++) {
        if (task->state == TASK_BLOCKED && task->awaited == awaited) {
            make_ready(task);
        }
    }
}

/* Wake this PE's sleepers that are due. Gives the next one's time, or 0. */
static uint64_t ring_alarms(unsigned pe, uint64_t now)
{
    uint64_t next = 0;

    for (Task *task = tasks; task < tasks + MAX_TASKS; task++) {
        if (task->pe != pe || !task->alarm) {
            continue;
        }
        if (task->alarm <= now) {
            make_ready(task);
        } else if (!next || task->alarm < next) {
            next = task->alarm;
        }
    }
    return next;
}

/* The first ready task of this PE after @last, which comes last itself. */
static Task *next_ready(unsigned pe, const Task *last)
{
    long start = last ? task_number(last) : 0;

    for (long step = 1; step <= MAX_TASKS; step++) {
        Task *task = &tasks[(start + step) % MAX_TASKS];

        if (task->state == TASK_READY && task->pe == pe) {
            return task;
        }
    }
    return NULL;
}

static Task *wait_for_ready(unsigned pe, const Task *last)
{
    for (;;) {
        uint64_t alarm = ring_alarms(pe, pto_time_ns());
        Task *task = next_ready(pe, last);

        if (task) {
            return task;
        }
        sysreg_write(TIMER_TIMECMP, alarm);
        kernel_unlock();
        pto_wait_for_interrupt();
        kernel_lock();
        handle_interrupts();
    }
}

void schedule(void)
{
    PE *pe = &pes[pto_pe_id()];
    Task *task = pe->current;
    bool can_go_on = task && task->state == TASK_READY;

    pe->has_started = true;
    if (!can_go_on || pto_time_ns() >= pe->slice_end) {
        pe->current = wait_for_ready(pto_pe_id(), task);
        if (can_go_on && pe->current != task) {
            task->preemptions++;
        }
        task = pe->current;
        pe->slice_end = pto_time_ns() + SLICE_NS;
        sysreg_write(TIMER_TIMECMP, pe->slice_end);
    }

    /* A valid EBARG0 holds interrupts off until the ACRE. */
#define RESTORE(name) sysreg_write(name, task->context.name);
    CONTEXT_REGISTERS(RESTORE)
    sysreg_write(ECONFIG, ECONFIG_ALL);
    kernel_unlock();
    resume(&task->context);
}
