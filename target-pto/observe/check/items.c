/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Numbered items of one size, which a collection frees by not marking them
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "observe/check/items.h"

#define SHARE_ITEMS 256
#define LEAST_BUDGET (1 << 16)
/* Looking at so many roots may cost as much as making an item. */
#define ROOTS_PER_ITEM 16

static G_NORETURN void give_up(const char *why)
{
    error_report("check: %s", why);
    exit(EXIT_FAILURE);
}

void *pto_reserve_zeros(uint64_t size)
{
    void *zeros = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (zeros == MAP_FAILED) {
        give_up("the host has too little memory to look for races");
    }
    return zeros;
}

void *pto_renew_zeros(void *old, uint64_t size)
{
    if (old) {
        munmap(old, size);
    }
    return pto_reserve_zeros(size);
}

void pto_items_unmark(Items *items)
{
    if (!items->marks) {
        items->marks = pto_reserve_zeros(items->capacity / BITS_PER_BYTE + 1);
    }
    bitmap_zero(items->marks, items->marked_end + 1);
    items->handed_out = 1; /* 0 is none */
    items->marked_count = items->marked_end = items->taken = 0;
}

bool pto_items_mark(Items *items, uint32_t number)
{
    if (test_bit(number, items->marks)) {
        return false;
    }
    set_bit(number, items->marks);
    items->marked_count++;
    items->marked_end = MAX(items->marked_end, number);
    return true;
}

void pto_items_set_budget(Items *items, uint64_t roots, uint32_t extra)
{
    items->budget = LEAST_BUDGET + items->marked_count / 2 +
                    roots / ROOTS_PER_ITEM + extra;
}

bool pto_items_refill(Items *items, Share *share)
{
    bool had_budget;

    QEMU_LOCK_GUARD(&pto_checker_lock);
    had_budget = items->taken < items->budget;
    share->next = find_next_zero_bit(items->marks, items->capacity,
                                     items->handed_out);
    if (share->next >= items->capacity - SHARE_ITEMS) {
        give_up("the program has more accesses than can be remembered");
    }
    share->end = find_next_bit(items->marks, share->next + SHARE_ITEMS,
                               share->next);
    items->handed_out = share->end;
    items->taken += share->end - share->next;
    return had_budget && items->taken >= items->budget;
}
