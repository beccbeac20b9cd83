/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the runtime takes from the device tree
 */
#include <pto/fdt.h>
#include "layout.h"
#include "runtime.h"

#define RANGE_SIZE (2 * sizeof(uint64_t))

extern char _end[];

Board __pto_board;

static const void *chosen(const char *name)
{
    return pto_fdt_property(__pto_board.tree, "chosen", 0, name, NULL);
}

static Range read_range(const void *value)
{
    uintptr_t start = pto_fdt_u64(value, 0);

    return (Range) { start, start + pto_fdt_u64(value, 1) };
}

void __pto_read_board(const void *tree)
{
    Board *board = &__pto_board;
    size_t size = 0;
    const void *value = pto_fdt_property(tree, "memory", 0, "reg", &size);

    for (size_t i = 0; i < size / RANGE_SIZE && i < MAX_RAM_RANGES; i++) {
        board->ram[i] = read_range(value + i * RANGE_SIZE);
    }
    while (pto_fdt_property(tree, "cpu", board->pes, "reg", NULL)) {
        board->pes++;
    }

    board->tree = tree;
    board->program = chosen("pto,program") ?: "";
    board->arguments = chosen("bootargs") ?: "";

    value = chosen("pto,stacks");
    board->stacks = value ? read_range(value) : (Range) {
        (uintptr_t)_end, (uintptr_t)_end + board->pes * STACK_SIZE
    };
    value = chosen("linux,initrd-start");
    if (value) {
        board->initrd.start = pto_fdt_u64(value, 0);
        board->initrd.end = pto_fdt_u64(chosen("linux,initrd-end"), 0);
    }
}

const void *pto_device_tree(void)
{
    return __pto_board.tree;
}

unsigned pto_pe_count(void)
{
    return __pto_board.pes;
}
