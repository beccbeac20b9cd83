/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Making the list of records that follows an access
 */
#include "qemu/osdep.h"
#include "observe/check/lists.h"

#define FEWEST_SKIPPED 4

/* Whether all that would race with @record would race with @touch after it. */
static bool replaces(PTOTouch touch, const Record *record)
{
    return touch == record->touch || is_plain_store(touch);
}

static uint32_t reader_bit(Stamp stamp)
{
    return BIT(stamp % 32);
}

static Cell add_record(CheckedPE *pe, Record record, Cell next)
{
    Cell cell = take(&pto_all_records, &pe->records);

    record.next = next;
    record.readers = touch_writes(record.touch)
                         ? UINT32_MAX
                         : reader_bit(record.stamp) | record_at(next)->readers;
    *record_at(cell) = record;
    return cell;
}

static Record record_of(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                        bool informs)
{
    return (Record) {
        .stamp = pe->now, .place = place, .touch = touch,
        .knowledge = informs ? pto_knowledge_of(pe) : 0,
    };
}

/* Records of scatters last long, and hardly any is ever polled. */
const Record *pto_shadow_record(CheckedPE *pe, PTOPlace *place, PTOTouch touch)
{
    bool informs = touch == PTO_TOUCH_ATOMIC ||
                   (touch_writes(touch) && may_raise_flags(place));

    return record_at(add_record(pe, record_of(pe, place, touch, informs), 0));
}

/*
 * Also without what all have seen, so that bytes are alike again that an
 * unrolled loop once wrote from different places.
 */
static Cell without_replaced(const Access *access, Cell list)
{
    const Record *record = record_at(list);
    Cell rest;

    if (!list) {
        return 0;
    }
    rest = without_replaced(access, record->next);
    if (comes_before(access->pe, record->stamp) &&
        (replaces(access->touch, record) || all_have_seen(record->stamp))) {
        return rest;
    }
    return rest == record->next ? list : add_record(access->pe, *record, rest);
}

/* A read then only joins them, and need not go through a list that is long. */
static bool has_only_other_readers(const Access *access, Cell list)
{
    uint32_t readers = record_at(list)->readers;

    return !touch_writes(access->touch) &&
           !(readers & reader_bit(access->pe->now)) &&
           ctpop32(readers) >= FEWEST_SKIPPED;
}

Cell pto_list_with(const Access *access, Cell list, uint64_t address)
{
    CheckedPE *pe = access->pe;
    bool is_clean = true, is_repeat = false;
    Cell rest, after = list;

    pe->misses++;
    if (has_only_other_readers(access, list)) {
        after = add_record(pe, record_of(pe, access->place, access->touch, false),
                           list);
        remember(access, list, after);
        return after;
    }
    for (Cell cell = list; cell; cell = record_at(cell)->next) {
        const Record *record = record_at(cell);

        is_repeat |= repeats(access, record);
        if (!comes_before(pe, record->stamp) &&
            may_race(access->touch, record->touch)) {
            g_array_append_vals(pe->conflicts,
                                &(Conflict) { *record, address }, 1);
            is_clean = false;
        }
    }
    if (!is_repeat) {
        /* Bytes that differed only in what is replaced are now alike. */
        rest = without_replaced(access, list);
        if (!recall(access, rest, &after)) {
            after = add_record(pe, record_of(pe, access->place, access->touch,
                                             touch_writes(access->touch)), rest);
        }
        if (is_clean) {
            remember(access, rest, after);
        }
    }
    /* A tile's conflicts are the same wherever it meets this list again. */
    if (is_clean || access->touch >= PTO_TOUCH_BLOCK_LOAD) {
        remember(access, list, after);
    }
    return after;
}
