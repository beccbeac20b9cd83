/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The devices of the virt board, for the firmware and the kernel
 */
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef volatile struct Console {
    uint32_t data, status, control;
} Console;

enum { CONSOLE_CAN_SEND = 1, CONSOLE_HAS_INPUT = 2 };
enum { CONSOLE_INPUT_INTERRUPT = 1 };

typedef struct Board {
    const void *tree;
    unsigned pes;
    Console *console;
    volatile uint32_t *finisher;
    volatile uint32_t *doorbells;
} Board;

extern Board board;

/* Fill in board. */
void board_probe(const void *tree);

/*
 * The number in the first 1 or 2 @cells of a property, in the @index-th node of
 * that name; 0 if there is none.
 */
uint64_t board_number(const char *node, unsigned index, const char *property,
                      unsigned cells);

void board_write(const char *text, size_t size);

#endif
