/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Firmware for ring 0. PE0 enters the kernel, and the other PEs stay parked
 * until the kernel asks for them.
 */
#include <stdatomic.h>
#include <string.h>
#include <pto/sys.h>
#include "board.h"
#include "firmware.h"

#define DEVICE_TREE ((const void *)0x10100000)

enum { FINISH_FAIL = 0x3333, FINISH_PASS = 0x5555, FINISH_RESET = 0x7777 };

enum { STARTING, PARKED, CLAIMED, RELEASED };

static struct {
    atomic_int state;
    uintptr_t entry, argument;
} mailboxes[MAX_PES];

/* start.S */
_Noreturn void enter_kernel(unsigned pe, uintptr_t argument, uintptr_t entry);
_Noreturn void boot(void);
long serve(long request, uintptr_t first, uintptr_t second, uintptr_t third);

static void print(const char *text)
{
    board_write(text, strlen(text));
}

/* As a terminal wants them, for a kernel that has no driver yet. */
static void print_lines(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\n') {
            print("\r");
        }
        board_write(&text[i], 1);
    }
}

static void print_number(uint64_t number, unsigned base)
{
    if (number >= base) {
        print_number(number / base, base);
    }
    board_write(&"0123456789abcdef"[number % base], 1);
}

static _Noreturn void finish(uint32_t command)
{
    *board.finisher = command;
    for (;;) {
        pto_wait_for_interrupt();
    }
}

static _Noreturn void power_off(uint8_t status)
{
    finish(status ? status << 16 | FINISH_FAIL : FINISH_PASS);
}

static _Noreturn void park(unsigned pe)
{
    mailboxes[pe].state = PARKED;
    /* No interrupt comes before PE0 has probed the board. */
    do {
        pto_wait_for_interrupt();
        board.doorbells[pe] = 0;
    } while (mailboxes[pe].state == PARKED);

    /* Something else may have woken this PE, before release() rang. */
    while (mailboxes[pe].state != RELEASED) {
        continue;
    }
    board.doorbells[pe] = 0;
    enter_kernel(pe, mailboxes[pe].argument, mailboxes[pe].entry);
}

static long release(uintptr_t pe, uintptr_t entry, uintptr_t argument)
{
    int expected = PARKED;

    if (pe >= board.pes || entry % 2) {
        return FIRMWARE_INVALID;
    }
    if (!atomic_compare_exchange_strong(&mailboxes[pe].state, &expected,
                                        CLAIMED)) {
        return FIRMWARE_BUSY;
    }
    mailboxes[pe].entry = entry;
    mailboxes[pe].argument = argument;
    board.doorbells[pe] = 1;
    mailboxes[pe].state = RELEASED;
    return FIRMWARE_OK;
}

void boot(void)
{
    uintptr_t entry;

    if (pto_pe_id() != 0) {
        park(pto_pe_id());
    }
    mailboxes[0].state = RELEASED;
    board_probe(DEVICE_TREE);

    /* A PE must have masked its interrupts before its bell may ring. */
    for (unsigned pe = 1; pe < board.pes; pe++) {
        while (mailboxes[pe].state == STARTING) {
            continue;
        }
    }

    entry = board_number("chosen", 0, "pto,kernel-entry", 2);
    if (!entry) {
        print("firmware: there is no kernel; give one with -kernel\n");
        power_off(1);
    }
    print("firmware: entering 0x");
    print_number(entry, 16);
    print(" in ring 1, with ");
    print_number(board.pes - 1, 10);
    print(" PEs parked\n");
    enter_kernel(0, (uintptr_t)board.tree, entry);
}

/* Faults of the lower rings go to ring 1, so all that comes is requests. */
long serve(long request, uintptr_t first, uintptr_t second, uintptr_t third)
{
    unsigned ring = pto_sysreg_read(PTO_SR_ECSTATE) & RING_MASK;

    if (ring == 0) {
        print("firmware: fault at 0x");
        print_number(pto_sysreg_read(PTO_SR_EBARG_TPC), 16);
        print("\n");
        power_off(1);
    }
    if (ring != KERNEL_RING) {
        return FIRMWARE_DENIED;
    }

    switch (request) {
    case FIRMWARE_START_PE:
        return release(first, second, third);
    case FIRMWARE_PARK:
        park(pto_pe_id());
    case FIRMWARE_POWER_OFF:
        power_off(first);
    case FIRMWARE_REBOOT:
        finish(FINISH_RESET);
    case FIRMWARE_PRINT:
        print_lines((const char *)first, second);
        return FIRMWARE_OK;
    default:
        return FIRMWARE_INVALID;
    }
}
