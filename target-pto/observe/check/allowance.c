/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How much of the host's memory tags may take
 *
 * It grows with the RAM that gathers and scatters range over, so that checking
 * a program takes at most three times what the program does.
 */
#include "qemu/osdep.h"
#include "observe/check/items.h"

#define BYTES_PER_PAGE (CHECKED_PAGE + CHECKED_PAGE / 4)

static unsigned long *counted; /* a bit for each page */
static uint64_t counted_pages, taken;

void pto_allowance_init(void)
{
    counted = bitmap_new(checked_pages());
}

void pto_allowance_count_page(uint64_t page)
{
    unsigned long *word = &counted[BIT_WORD(page)];

    if (!(qatomic_read(word) & BIT_MASK(page)) &&
        !(qatomic_fetch_or(word, BIT_MASK(page)) & BIT_MASK(page))) {
        qatomic_inc(&counted_pages);
    }
}

bool pto_allowance_has(uint64_t bytes)
{
    int64_t excess = qatomic_read(&taken) + bytes -
                     qatomic_read(&counted_pages) * BYTES_PER_PAGE;

    return excess <= 0 || excess <= pto_checker.machine.spare_memory;
}

void pto_allowance_change(uint64_t *share, uint64_t bytes)
{
    qatomic_add(&taken, bytes - *share);
    *share = bytes;
}
