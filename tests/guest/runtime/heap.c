/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Take all the memory there is, and print how much that was
 */
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <pto/fdt.h>
#include <pto/sys.h>

#define BLOCK (64 << 10)
#define PAGE 4096

static const char *stacks[PTO_MAX_PES];

static void note_stack(void *unused)
{
    stacks[pto_pe_id()] = __builtin_frame_address(0);
}

static void check_outside(const char *block, const char *start, size_t size)
{
    assert(block + BLOCK <= start || start + size <= block);
}

static void check_block(const char *block)
{
    const void *tree = pto_device_tree();
    const void *initrd =
        pto_fdt_property(tree, "chosen", 0, "linux,initrd-start", NULL);

    /* The console, the finisher and the doorbells; the tree; virtio. */
    check_outside(block, (char *)0x10000000, 1);
    check_outside(block, (char *)0x10009000, 2 * PAGE);
    check_outside(block, tree, PAGE);
    check_outside(block, (char *)0x30001000, PAGE);
    if (initrd) {
        check_outside(block, (char *)pto_fdt_u64(initrd, 0), 1 << 20);
    }
    for (unsigned pe = 0; pe < pto_pe_count(); pe++) {
        check_outside(block, stacks[pe] - (1 << 20), 1 << 20);
    }
}

static size_t take_all_and_free(void)
{
    void **newest = NULL, **block;
    size_t total = 0;

    while ((block = malloc(BLOCK))) {
        check_block((char *)block);
        *block = newest;
        newest = block;
        total += BLOCK;
    }
    assert(errno == ENOMEM);
    while ((block = newest)) {
        newest = *block;
        free(block);
    }
    return total;
}

int main(void)
{
    size_t total;

    pto_run_on_all_pes(note_stack, NULL);
    assert(!malloc(1L << 40) && !malloc(-1) && !calloc(1L << 33, 1L << 31));
    total = take_all_and_free();
    assert(take_all_and_free() >= total - BLOCK);
    printf("%zu\n", total);
}
