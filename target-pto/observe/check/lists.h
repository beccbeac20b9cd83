/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From one list of records to the next, which each PE remembers
 */
#ifndef PTO_OBSERVE_CHECK_LISTS_H
#define PTO_OBSERVE_CHECK_LISTS_H

#include "observe/check/shadow.h"

#define HASH_FACTOR 0x9e3779b1U

typedef struct Access {
    CheckedPE *pe;
    PTOPlace *place; /* NULL to forget */
    PTOTouch touch;
    uint64_t start, end; /* within one page */
    Cell before, after;  /* the last step, which neighbours mostly repeat */
    uint64_t version;    /* of the page, when it was read without the lock */
} Access;

/* Lists the conflicts too, as at @address. */
Cell pto_list_with(const Access *access, Cell list, uint64_t address);
/* As pto_shadow_is_clear(). */
bool pto_list_is_clear(const Access *access, Cell list, Examination *found);

static inline uint32_t take(Items *items, Share *share)
{
    if (unlikely(share->next == share->end) && pto_items_refill(items, share)) {
        pto_shadow_collect_soon();
    }
    return share->next++;
}

/* Whether about so many PEs have read, or more, and none has written. */
static inline bool has_readers(Cell list, unsigned count)
{
    uint64_t readers = record_at(list)->readers;

    if (record_at(list)->has_write) {
        return false;
    }
    while (--count) {
        readers &= readers - 1;
    }
    return readers;
}

static inline bool is_plain_store(PTOTouch touch)
{
    return touch_writes(touch) && !touch_is_atomic(touch);
}

static inline uintptr_t key_of(const Access *access)
{
    return (uintptr_t)access->place * 8 + access->touch;
}

static inline Memo *memo_for(const Access *access, Cell list)
{
    uint32_t hash = (key_of(access) + list * 0x10001U) * HASH_FACTOR;

    return &access->pe->memos[hash >> (32 - MEMO_BITS) & access->pe->memo_mask];
}

static inline bool is_step_from(const Memo *memo, const Access *access,
                                Cell before)
{
    return memo->stamp == access->pe->now && memo->key == key_of(access) &&
           memo->before == before;
}

static inline bool recall(const Access *access, Cell list, Cell *after)
{
    const Memo *memo = memo_for(access, list);

    *after = memo->after;
    return is_step_from(memo, access, list);
}

static inline void remember(const Access *access, Cell list, Cell after)
{
    if (++access->pe->memos_made == 2 * FEW_MEMOS) {
        access->pe->memo_mask = MEMOS - 1;
    }
    *memo_for(access, list) =
        (Memo) { access->pe->now, key_of(access), list, after };
}

/* Whether the PE has made this access, or a stronger, since its last tick. */
static inline bool repeats(const Access *access, const Record *record)
{
    return record->stamp == access->pe->now &&
           (record->touch == access->touch || is_plain_store(record->touch));
}

static inline bool is_repeat_of(const Access *access, Cell list)
{
    return !record_at(list)->next && repeats(access, record_at(list));
}

static inline void observe(CheckedPE *pe, Cell list)
{
    for (; list; list = record_at(list)->next) {
        if (touch_writes(record_at(list)->touch)) {
            pto_learn_from(pe, record_at(list));
        }
    }
}

static inline Cell step(Access *access, Cell list, uint64_t address)
{
    if (list == access->before) {
        return access->after;
    }
    access->before = list;
    if (!access->place) {
        access->after = 0;
    } else if (access->touch == PTO_TOUCH_OBSERVE) {
        observe(access->pe, list);
        access->after = list;
    } else if (!recall(access, list, &access->after)) {
        access->after =
            pto_list_with(access, list, MAX(address, access->start));
    }
    return access->after;
}

#endif
