/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Making the list of records that follows an access
 */
#include "qemu/osdep.h"
#include "observe/check/lists.h"

#define FEWEST_SKIPPED 3
#define RECORDS_AHEAD 8

/* Whether all that would race with @record would race with @touch after it. */
static bool replaces(PTOTouch touch, const Record *record)
{
    return touch == record->touch || is_plain_store(touch);
}

static uint64_t bit_of_reader(Stamp stamp)
{
    return BIT_ULL(stamp % CHECKED_PES % READER_BITS);
}

/* A copy of a whole Record would wait for the stores of its fields. */
static inline QEMU_ALWAYS_INLINE Cell
add_record(CheckedPE *pe, Stamp stamp, PTOPlace *place, PTOTouch touch,
           Knowledge knowledge, Cell next)
{
    Cell cell = take(&pto_all_records, &pe->records);
    Record *record = record_at(cell);

    pto_fetch_line(record + RECORDS_AHEAD, true);
    *record = (Record) {
        stamp, place, knowledge, next, touch,
        .has_write = record_at(next)->has_write || touch_writes(touch),
        .readers = record_at(next)->readers | bit_of_reader(stamp),
    };
    return cell;
}

static Cell add_own_record(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                           bool informs, Cell next)
{
    return add_record(pe, pe->now, place, touch,
                      informs ? pto_knowledge_of(pe) : 0, next);
}

/* Records of scatters last long, and hardly any is ever polled. */
const Record *pto_shadow_record(CheckedPE *pe, PTOPlace *place, PTOTouch touch)
{
    bool informs = touch_is_atomic(touch) ||
                   (touch_writes(touch) && may_raise_flags(place));

    return record_at(add_own_record(pe, place, touch, informs, 0));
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
    return rest == record->next
               ? list : add_record(access->pe, record->stamp, record->place,
                                   record->touch, record->knowledge, rest);
}

/* True if the access repeats one of the list. */
static bool meet_list(const Access *access, Cell list, uint64_t address)
{
    bool is_repeat = false;

    for (; list; list = record_at(list)->next) {
        const Record *record = record_at(list);

        is_repeat |= repeats(access, record);
        if (!comes_before(access->pe, record->stamp) &&
            may_race(access->touch, record->touch)) {
            g_array_append_vals(access->pe->conflicts,
                                &(Conflict) { *record, address }, 1);
        }
    }
    return is_repeat;
}

Cell pto_list_with(const Access *access, Cell list, uint64_t address)
{
    CheckedPE *pe = access->pe;
    unsigned conflicts = pe->conflicts->len;
    /* A new reader need not go through a long list of others. */
    bool only_joins = !touch_writes(access->touch) &&
                      has_readers(list, FEWEST_SKIPPED) &&
                      !(record_at(list)->readers & bit_of_reader(pe->now));
    bool is_clean, is_repeat = false;
    Cell rest, after = list;

    pe->misses++;
    if (!only_joins) {
        is_repeat = meet_list(access, list, address);
    } else if (access->touch == PTO_TOUCH_BLOCK_LOAD) {
        note_crowding(access->place);
    }
    is_clean = pe->conflicts->len == conflicts;
    if (!is_repeat) {
        /* Bytes that differed only in what is replaced are now alike. */
        rest = only_joins ? list : without_replaced(access, list);
        if (!recall(access, rest, &after)) {
            after = add_own_record(pe, access->place, access->touch,
                                   touch_writes(access->touch), rest);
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

bool pto_list_is_clear(const Access *access, Cell list, Examination *found)
{
    bool has_others = false;

    for (; list && (record_at(list)->has_write || touch_writes(access->touch));
         list = record_at(list)->next) {
        Stamp stamp = record_at(list)->stamp;

        if (!may_race(access->touch, record_at(list)->touch)) {
            has_others = true;
        } else if (!comes_before(access->pe, stamp)) {
            return false;
        } else if (found && stamp > found->latest[stamp % CHECKED_PES]) {
            found->latest[stamp % CHECKED_PES] = stamp;
        }
    }
    if (found) {
        found->is_partial |= has_others || list;
    }
    return true;
}
