/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finding the board's devices in its device tree
 */
#include <pto/fdt.h>
#include "board.h"

Board board;

uint64_t board_number(const char *node, unsigned index, const char *property,
                      unsigned cells)
{
    const void *value = pto_fdt_property(board.tree, node, index, property,
                                         NULL);

    if (!value) {
        return 0;
    }
    return cells == 2 ? pto_fdt_u64(value, 0) : pto_fdt_cell(value, 0);
}

void board_probe(const void *tree)
{
    board.tree = tree;
    board.console = (void *)board_number("serial", 0, "reg", 2);
    board.finisher = (void *)board_number("test", 0, "reg", 2);
    board.doorbells = (void *)board_number("doorbell", 0, "reg", 2);
    while (board_number("cpu", board.pes, "phandle", 1)) {
        board.pes++;
    }
}

void board_write(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        while (!(board.console->status & CONSOLE_CAN_SEND)) {
            continue;
        }
        board.console->data = text[i];
    }
}
