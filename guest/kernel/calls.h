/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * System calls: "acrc 1" with the number in a7 and arguments from a0. The
 * result, or a negative errno, comes in a0; other registers are kept.
 */
#ifndef CALLS_H
#define CALLS_H

#define SECTOR_SIZE 512

enum Call {
    CALL_EXIT,        /* status */
    CALL_SPAWN,       /* function, argument, PE: gives the task's number */
    CALL_WAIT,        /* task: gives its status */
    CALL_SLEEP_UNTIL, /* a value of TIME */
    CALL_PE_COUNT,
    CALL_PREEMPTIONS, /* gives how often this task was preempted */
    CALL_CLAIM_TILES, /* this PE's, until the task ends */
    CALL_READ,        /* buffer, size: gives the bytes read from the console */
    CALL_WRITE,       /* text, size */
    CALL_READ_DISK,   /* buffer, sector */
    CALL_WRITE_DISK,  /* buffer, sector */
    CALL_RANDOM,      /* buffer, size: gives the bytes filled */
    CALL_POWER_OFF,   /* status */
    CALL_REBOOT,
};

/* The status of a task that faulted is this plus the trap's number. */
#define STATUS_FAULTED 128

static inline long call(enum Call number, long first, long second, long third)
{
    register long a7 __asm__("a7") = number;
    register long a0 __asm__("a0") = first;
    register long a1 __asm__("a1") = second;
    register long a2 __asm__("a2") = third;

    __asm__ volatile("acrc 1"
                     : "+r"(a0)
                     : "r"(a1), "r"(a2), "r"(a7)
                     : "memory");
    return a0;
}

/* The first task. Its argument is the text of -append. */
int shell(long commands);

#endif
