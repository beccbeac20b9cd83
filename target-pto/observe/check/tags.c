/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Marking and searching the maps of tags
 */
#include "qemu/osdep.h"
#include "observe/check/searches.h"

#define NEAR_CELLS (128 * KiB) /* so many stay in the host's nearer caches */

Search pto_searches[CHECKED_PES];

void pto_tags_shut(TagMap *map)
{
    qatomic_set_mb(&map->is_shut, true);
    for (unsigned n = 0, spins = 0; n < pto_checker.pe_count; n++) {
        while (qatomic_load_acquire(&pto_searches[n].map) == map) {
            pto_lock_pause(spins++);
        }
    }
}

/* Marking */

void pto_tags_forget(TagMap *map, uint64_t start, uint64_t end)
{
    for (unsigned n = 0; n < map->layers; n++) {
        FOR_EACH_TAGGED(at, map->tags.width, &map->tags,
                        start + n * layer_size(), end + n * layer_size()) {
            put_tag(map->tags.width, &map->tags, at, 0);
        }
    }
}

FOR_WIDTH void mark_own(unsigned width, Tags tags, Lanes lanes, uint32_t tag)
{
    bool is_far = bytes_for(&tags, (lanes.end - lanes.start) / CHECKED_PAGE) >
                  NEAR_CELLS;

    if (is_far) {
        fetch_first(width, tags, lanes, false);
    }
    FOR_EACH_ADDRESS(address, &lanes) {
        if (is_far) {
            fetch_ahead(width, &tags, &lanes, OFFSET_OF_ADDRESS);
        }
        put_tag(width, &tags, address, width == 1 ? 1 : tag);
    }
}

Marking pto_tags_mark(TagMap *map, CheckedPE *pe, PTOPlace *place,
                      PTOTouch touch, const Lanes *lanes, QemuSpin *lock)
{
    uint32_t tag;

    if (!has_had_plenty(map)) {
        map->lanes_offered += lanes->count;
    }
    if (!map->portion.is_for_lookups &&
        lanes->object_size / CHECKED_PAGE > map->expected_pages) {
        map->expected_pages = lanes->object_size / CHECKED_PAGE;
    }
    tag = pto_tag_for(map, pe, place, touch);
    if (tag && map->kind == TAGS_COMMON) {
        return pto_stripes_mark(map, pe, lanes, tag, lock);
    }
    if (tag) {
        WITH_WIDTH(map->tags, mark_own, map->tags, *lanes, tag);
    }
    qemu_spin_unlock(lock);
    return tag ? MARKED : NO_MEMORY;
}

/* Searching */

/* Two places make one finding, but a poll learns from each of its stores. */
static void list_conflict(CheckedPE *pe, PTOTouch touch, const Tags *tags,
                          uint32_t tag, uint64_t address)
{
    const Record *record = record_of_tag(tags, tag);
    Stamp first = record->stamp + delay_in(tag), last = stamp_of_tag(tags, tag);
    Conflict conflict = {
        *record, address, last == NEVER_SEEN || comes_before(pe, first),
    };

    if (!may_race(touch, record->touch)) {
        return;
    }
    if (!conflict.is_vague && last != record->stamp) {
        conflict.earlier.stamp = last; /* a poll may have read that one */
        conflict.earlier.knowledge = 0;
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

static void __attribute__((noinline))
meet_news(CheckedPE *pe, PTOTouch touch, const Tags *tags, uint32_t tag,
          uint64_t address)
{
    list_conflict(pe, touch, tags, tag, address);
    if (!tags->writes[number_in(tag)]) {
        smp_rmb(); /* pairs with mark() in common.c */
        tag = WITH_WIDTH(*tags, tag_at, tags, address + layer_size());
        if (!comes_before(pe, stamp_of_tag(tags, tag))) {
            list_conflict(pe, touch, tags, tag, address);
        }
    }
}

FOR_WIDTH void meet(unsigned width, const Tags *tags, CheckedPE *pe,
                    PTOTouch touch, uint64_t address)
{
    uint32_t tag = tag_at(width, tags, address);

    if (unlikely(!comes_before(pe, stamp_of_tag(tags, tag)))) {
        meet_news(pe, touch, tags, tag, address);
    }
}

FOR_WIDTH void meet_lanes(unsigned width, Tags tags, CheckedPE *pe,
                          PTOTouch touch, Lanes lanes)
{
    fetch_first(width, tags, lanes, false);
    for (uint64_t end = lanes.base + lanes.size; lanes.base != end;
         lanes.base += MIN(BIT(tags.shift), lanes.size)) {
        FOR_EACH_ADDRESS(address, &lanes) {
            fetch_ahead(width, &tags, &lanes, OFFSET_OF_ADDRESS);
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
