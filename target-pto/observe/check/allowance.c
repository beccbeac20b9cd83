/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How much of the host's memory tags may take
 *
 * It grows with the RAM that gathers and scatters range over, so that checking
 * a program takes at most three times what the program does. Lookups leave
 * half of what is spare, and the part that written pages bring: vague reads of
 * a table do no harm, but vague writes soon meet each other. Nor do they get
 * that of a page whose shadow is broken up, and has taken as much already.
 */
#include "qemu/osdep.h"
#include "observe/check/allowance.h"
#include "observe/check/shadow.h"

typedef struct Pages {
    unsigned long *bits;
    uint64_t count;
} Pages;

static Pages all_pages, reserved_pages;
static uint64_t taken, taken_by_lookups;

void pto_allowance_init(void)
{
    all_pages.bits = bitmap_new(checked_pages());
    reserved_pages.bits = bitmap_new(checked_pages());
}

static void count(Pages *pages, uint64_t page)
{
    unsigned long *word = &pages->bits[BIT_WORD(page)];

    if (!(qatomic_read(word) & BIT_MASK(page)) &&
        !(qatomic_fetch_or(word, BIT_MASK(page)) & BIT_MASK(page))) {
        qatomic_inc(&pages->count);
    }
}

void pto_allowance_count_page(const Portion *portion, uint64_t page)
{
    count(&all_pages, page);
    if (!portion->is_for_lookups || pto_shadow.has_homes[page]) {
        count(&reserved_pages, page);
    }
}

static bool fits(uint64_t bytes, int64_t pages, uint64_t spare)
{
    int64_t excess = bytes - pages * ALLOWANCE_PER_PAGE;

    return excess <= 0 || excess <= spare;
}

bool pto_allowance_has(const Portion *portion, uint64_t more)
{
    uint64_t pages = qatomic_read(&all_pages.count);
    uint64_t spare = pto_checker.machine.spare_memory;

    return fits(qatomic_read(&taken) + more, pages, spare) &&
           (!portion->is_for_lookups ||
            fits(qatomic_read(&taken_by_lookups) + more,
                 pages - qatomic_read(&reserved_pages.count), spare / 2));
}

bool pto_allowance_lets(const Portion *portion, uint64_t bytes)
{
    return bytes <= portion->bytes ||
           pto_allowance_has(portion, bytes - portion->bytes);
}

void pto_allowance_change(Portion *portion, uint64_t bytes)
{
    qatomic_add(&taken, bytes - portion->bytes);
    if (portion->is_for_lookups) {
        qatomic_add(&taken_by_lookups, bytes - portion->bytes);
    }
    portion->bytes = bytes;
}
