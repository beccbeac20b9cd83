/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Console input, by interrupt
 */
#include "kernel.h"

static struct {
    char bytes[256];
    unsigned received, taken;
} input;

static unsigned interrupt;

void console_init(void)
{
    interrupt = board_number("serial", 0, "interrupts", 1);
    board.console->control = CONSOLE_INPUT_INTERRUPT;
}

void console_interrupt(uint64_t pending)
{
    if (!(pending >> interrupt & 1)) {
        return;
    }
    while (board.console->status & CONSOLE_HAS_INPUT) {
        if (input.received - input.taken == sizeof(input.bytes)) {
            /* The rest waits in the device until a task has read some. */
            board.console->control = 0;
            break;
        }
        input.bytes[input.received++ % sizeof(input.bytes)] =
            board.console->data;
    }
    task_wake_all(&input);
}

long console_read(char *buffer, size_t size)
{
    size_t count = 0;

    if (size && input.taken == input.received) {
        return task_block(&input);
    }
    while (count < size && input.taken != input.received) {
        buffer[count++] = input.bytes[input.taken++ % sizeof(input.bytes)];
    }
    board.console->control = CONSOLE_INPUT_INTERRUPT;
    return count;
}
