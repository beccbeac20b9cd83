/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a kernel can ask of the firmware
 */
#ifndef FIRMWARE_H
#define FIRMWARE_H

#define MAX_PES 64

#define KERNEL_RING 1
#define TASK_RING 2
#define RING_MASK 0xf      /* in ECSTATE */
#define CONTEXT_VALID 0x10 /* in EBARG0, above the ring */

#ifndef __ASSEMBLER__

/*
 * A request is "acrc 0" from ring 1, with its number and arguments where a
 * function would have them. It changes the registers that a function may.
 */
enum FirmwareRequest {
    FIRMWARE_START_PE, /* PE, entry, argument: entry(PE, argument) in ring 1 */
    FIRMWARE_PARK,     /* until this PE is started again */
    FIRMWARE_POWER_OFF, /* exit status */
    FIRMWARE_REBOOT,
    FIRMWARE_PRINT, /* physical address of a text, its size */
};

enum FirmwareResult {
    FIRMWARE_OK = 0,
    FIRMWARE_DENIED = -1,  /* the request came from ring 2 */
    FIRMWARE_INVALID = -2, /* no such request or PE */
    FIRMWARE_BUSY = -3,    /* that PE is not parked */
};

static inline long firmware_request(long request, long first, long second,
                                    long third)
{
    register long a0 __asm__("a0") = request;
    register long a1 __asm__("a1") = first;
    register long a2 __asm__("a2") = second;
    register long a3 __asm__("a3") = third;

    __asm__ volatile("acrc 0"
                     : "+r"(a0), "+r"(a1), "+r"(a2), "+r"(a3)
                     :
                     : "a4", "a5", "a6", "a7", "t0", "t1", "t2", "t3",
                       "memory");
    return a0;
}

#endif
#endif
