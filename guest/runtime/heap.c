/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The heap: the RAM above the program that nothing else has
 */
#include <errno.h>
#include "runtime.h"

extern char _end[];

/* The free range that the heap is growing into, and how far it has. */
static Range range;
static uintptr_t top;

/* The first free range from an address on, or one that starts at 0. */
static Range next_free_range(uintptr_t from)
{
    const Range taken[] = { __pto_board.stacks, __pto_board.initrd };

    for (size_t i = 0; i < MAX_RAM_RANGES; i++) {
        Range free = __pto_board.ram[i];

        if (free.end <= from) {
            continue;
        }
        free.start = free.start < from ? from : free.start;
        for (size_t j = 0; j < ARRAY_SIZE(taken); j++) {
            if (taken[j].start <= free.start && free.start < taken[j].end) {
                return next_free_range(taken[j].end);
            }
            if (free.start < taken[j].start && taken[j].start < free.end) {
                free.end = taken[j].start;
            }
        }
        return free;
    }
    return (Range) { 0, 0 };
}

static void *no_memory(void)
{
    errno = ENOMEM;
    return (void *)-1;
}

/* malloc() copes with a top that jumps over a gap, but not with one back. */
REPLACEABLE void *_sbrk(ptrdiff_t change)
{
    if (!top) {
        range = next_free_range((uintptr_t)_end);
        top = range.start;
    }
    if (change < (ptrdiff_t)(range.start - top)) {
        return no_memory();
    }
    if (change > (ptrdiff_t)(range.end - top)) {
        Range higher = range;

        do {
            if (!higher.start) {
                return no_memory();
            }
            higher = next_free_range(higher.end);
        } while (change > (ptrdiff_t)(higher.end - higher.start));
        range = higher;
        top = range.start;
    }
    top += change;
    return (void *)(top - change);
}
