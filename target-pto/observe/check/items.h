/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Numbered items of one size, which a collection frees by not marking them
 */
#ifndef PTO_OBSERVE_CHECK_ITEMS_H
#define PTO_OBSERVE_CHECK_ITEMS_H

#include "qemu/bitmap.h"
#include "observe/check/internal.h"

typedef struct Items {
    uint32_t capacity;
    uint32_t handed_out; /* all below are some PE's to take, unless marked */
    uint32_t marked_count;
    uint32_t marked_end;
    uint32_t taken, budget; /* since the last collection, and until the next */
    unsigned long *marks;
} Items;

/* Zeros, which cost the host nothing until they are written. */
void *pto_reserve_zeros(uint64_t size);
/* The same, in place of @old ones of that size, unless that is NULL. */
void *pto_renew_zeros(void *old, uint64_t size);

/* Forgets all marks. Each PE's share must be emptied too. */
void pto_items_unmark(Items *items);
/* False if it was marked already. */
bool pto_items_mark(Items *items, uint32_t number);
/* A collection that had to look at so many @roots is over. */
void pto_items_set_budget(Items *items, uint64_t roots, uint32_t extra);

/* True if the budget has now run out. */
bool pto_items_refill(Items *items, Share *share);

#endif
