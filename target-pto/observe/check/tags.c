/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Marking and searching the maps of tags
 */
#include "qemu/osdep.h"
#include "observe/check/cells.h"

#define LANES_AHEAD 64

static inline bool is_before(const CheckedPE *pe, const Tags *tags, uint32_t tag)
{
    return comes_before(pe, qatomic_load_acquire(&tags->stamps[tag]));
}

/* For the lane that comes @distance after @offset. */
FOR_WIDTH void fetch(unsigned width, const Tags *tags, const Lanes *lanes,
                     const uint32_t *offset, int distance, bool to_write)
{
    if (likely(lanes->offsets + lanes->count - offset > distance)) {
        fetch_line(cell_at(width, tags, lanes->base + offset[distance]),
                   to_write);
    }
}

FOR_WIDTH void fetch_first(unsigned width, const Tags *tags, const Lanes *lanes,
                           size_t count, bool to_write)
{
    for (int n = 0; n < MIN(count, lanes->count); n++) {
        fetch(width, tags, lanes, lanes->offsets, n, to_write);
    }
}

/* The readers of a GRWLock would take its line from each other's host cores. */

static struct {
    const TagMap *map;
} QEMU_ALIGNED(64) searched[CHECKED_PES];

static inline void end_search(const CheckedPE *pe)
{
    qatomic_store_release(&searched[pe->number].map, NULL);
}

static inline void begin_search(const CheckedPE *pe, const TagMap *map)
{
    for (unsigned spins = 0;;) {
        qatomic_set_mb(&searched[pe->number].map, map);
        if (likely(!qatomic_load_acquire(&map->is_shut))) {
            return;
        }
        end_search(pe);
        while (qatomic_read(&map->is_shut)) {
            pto_lock_pause(spins++);
        }
    }
}

void pto_tags_shut(TagMap *map)
{
    qatomic_set_mb(&map->is_shut, true);
    for (unsigned n = 0, spins = 0; n < pto_checker.pe_count; n++) {
        while (qatomic_load_acquire(&searched[n].map) == map) {
            pto_lock_pause(spins++);
        }
    }
}

/* Marking */

void pto_tags_forget(TagMap *map, uint64_t start, uint64_t end)
{
    FOR_EACH_TAGGED(at, map->tags.width, &map->tags, start, end) {
        put_tag(map->tags.width, &map->tags, at, 0);
    }
}

FOR_WIDTH Marking mark_own(unsigned width, Tags tags, const Lanes *lanes,
                           uint32_t tag)
{
    FOR_EACH_ADDRESS(address, lanes) {
        put_tag(width, &tags, address, width == 1 ? 1 : tag);
    }
    return MARKED;
}

FOR_WIDTH size_t sift(unsigned width, Tags tags, Lanes lanes, uint32_t tag,
                      uint32_t *others)
{
    size_t count = 0;

    fetch_first(width, &tags, &lanes, LANES_AHEAD, false);
    FOR_EACH_ADDRESS(address, &lanes) {
        fetch(width, &tags, &lanes, OFFSET_OF_ADDRESS, LANES_AHEAD, false);
        others[count] = *OFFSET_OF_ADDRESS;
        count += tag_at(width, &tags, address) != tag;
    }
    return count;
}

void pto_tags_sift(TagMap *map, CheckedPE *pe, const PTOPlace *place,
                   Lanes *lanes)
{
    uint32_t tag;

    begin_search(pe, map);
    tag = tag_in_use(map, pe, place);
    /* Once overheard, others may have come in between, in good order. */
    if (tag && stat64_get(&pe->overheard) != pe->now) {
        uint32_t *others = room_in(pe->sifted_offsets, lanes->count);

        lanes->count =
            WITH_WIDTH(map->tags, sift, map->tags, *lanes, tag, others);
        lanes->offsets = others;
    } else {
        WITH_WIDTH(map->tags, fetch_first, &map->tags, lanes, lanes->count,
                   true);
    }
    end_search(pe);
}

/* As all_have_seen(), which reads the clocks of other host cores. */
static inline bool is_past(TagMap *map, Stamp stamp)
{
    Stamp *past = &map->past[stamp % CHECKED_PES];

    if (unlikely(stamp > *past) && all_have_seen(stamp)) {
        *past = stamp;
    }
    return stamp <= *past;
}

FOR_WIDTH Marking mark_common(unsigned width, Tags tags, TagMap *map,
                              const CheckedPE *pe, Lanes lanes, uint32_t tag,
                              bool replaces_all)
{
    fetch_first(width, &tags, &lanes, LANES_AHEAD, true);
    FOR_EACH_ADDRESS(address, &lanes) {
        uint32_t old = tag_at(width, &tags, address);
        Stamp stamp = tags.stamps[old];

        fetch(width, &tags, &lanes, OFFSET_OF_ADDRESS, LANES_AHEAD, true);
        if (unlikely(!comes_before(pe, stamp))) {
            return OCCUPIED;
        }
        if (replaces_all || stamp <= map->past[stamp % CHECKED_PES] ||
            !touch_writes(tags.records[old]->touch) ||
            (stamp != pe->now && is_past(map, stamp))) {
            put_tag(width, &tags, address, tag);
        } else if (stamp != pe->now) {
            return OCCUPIED;
        }
    }
    return MARKED;
}

Marking pto_tags_mark(TagMap *map, CheckedPE *pe, PTOPlace *place,
                      PTOTouch touch, const Lanes *lanes)
{
    uint32_t tag;

    map->lanes_offered += lanes->count;
    tag = pto_tag_for(map, pe, place, touch);
    if (!tag) {
        return NO_MEMORY;
    }
    if (map->kind != TAGS_COMMON) {
        return WITH_WIDTH(map->tags, mark_own, map->tags, lanes, tag);
    }
    map->has_writes |= touch_writes(touch);
    return WITH_WIDTH(map->tags, mark_common, map->tags, map, pe, *lanes, tag,
                      touch_writes(touch) || !map->has_writes);
}

/* Searching */

/* Two places make one finding, but a poll learns from each of its stores. */
static void __attribute__((noinline))
list_conflict(CheckedPE *pe, PTOTouch touch, const Tags *tags, uint32_t tag,
              uint64_t address)
{
    const Record *record = tags->records[tag];
    Stamp last = qatomic_read(&tags->stamps[tag]);
    Conflict conflict = {
        *record, address, last == NEVER_SEEN || comes_before(pe, record->stamp),
    };

    if (!may_race(touch, record->touch)) {
        return;
    }
    if (!conflict.is_vague) {
        conflict.earlier.stamp = last; /* a poll may have read that one */
    }
    for (unsigned n = 0; n < pe->conflicts->len; n++) {
        const Conflict *listed = &g_array_index(pe->conflicts, Conflict, n);

        if (listed->earlier.place == record->place &&
            listed->is_vague == conflict.is_vague &&
            (listed->earlier.stamp == conflict.earlier.stamp ||
             address - listed->address >= FLAG_BYTES)) {
            return;
        }
    }
    g_array_append_val(pe->conflicts, conflict);
}

FOR_WIDTH void meet(unsigned width, const Tags *tags, CheckedPE *pe,
                    PTOTouch touch, uint64_t address)
{
    uint32_t tag = tag_at(width, tags, address);

    if (unlikely(!is_before(pe, tags, tag))) {
        list_conflict(pe, touch, tags, tag, address);
    }
}

FOR_WIDTH void meet_lanes(unsigned width, Tags tags, CheckedPE *pe,
                          PTOTouch touch, Lanes lanes)
{
    fetch_first(width, &tags, &lanes, LANES_AHEAD, false);
    for (uint64_t end = lanes.base + lanes.size; lanes.base != end;
         lanes.base += MIN(BIT(tags.shift), lanes.size)) {
        FOR_EACH_ADDRESS(address, &lanes) {
            fetch(width, &tags, &lanes, OFFSET_OF_ADDRESS, LANES_AHEAD, false);
            meet(width, &tags, pe, touch, address);
        }
    }
}

FOR_WIDTH void meet_range(unsigned width, Tags tags, CheckedPE *pe,
                          PTOTouch touch, uint64_t start, uint64_t end)
{
    FOR_EACH_TAGGED(at, width, &tags, start, end) {
        meet(width, &tags, pe, touch, at);
    }
}

void pto_tags_meet_lanes(TagMap *map, CheckedPE *pe, PTOTouch touch,
                         const Lanes *lanes)
{
    begin_search(pe, map);
    WITH_WIDTH(map->tags, meet_lanes, map->tags, pe, touch, *lanes);
    end_search(pe);
}

void pto_tags_meet_range(TagMap *map, CheckedPE *pe, PTOTouch touch,
                         uint64_t start, uint64_t end)
{
    begin_search(pe, map);
    WITH_WIDTH(map->tags, meet_range, map->tags, pe, touch, start, end);
    end_search(pe);
}
