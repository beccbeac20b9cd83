/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Marking and searching the maps of tags
 */
#include "qemu/osdep.h"
#include "observe/check/cells.h"

#define LANES_AHEAD 64
#define COVERED_PER_LOOK 1024

FOR_WIDTH void fetch_ahead(unsigned width, const Tags *tags, const Lanes *lanes,
                           const uint32_t *offset)
{
    if (likely(lanes->offsets + lanes->count - offset > LANES_AHEAD)) {
        pto_fetch_line(cell_at(width, tags, lanes->base + offset[LANES_AHEAD]),
                       false);
    }
}

FOR_WIDTH void fetch_first(unsigned width, Tags tags, Lanes lanes, size_t count,
                           bool to_write)
{
    tags.cells = cell_at(width, &tags, lanes.base);
#pragma GCC unroll 4
    for (size_t n = 0; n < MIN(count, lanes.count); n++) {
        pto_fetch_line(cell_at(width, &tags, lanes.offsets[n]), to_write);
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
    for (unsigned n = 0; n < map->layers; n++) {
        FOR_EACH_TAGGED(at, map->tags.width, &map->tags,
                        start + n * layer_size(), end + n * layer_size()) {
            put_tag(map->tags.width, &map->tags, at, 0);
        }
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

/* A read also adds nothing to a write that the PE has made since its tick. */
FOR_WIDTH size_t sift(unsigned width, Tags tags, Lanes lanes, uint32_t tag,
                      uint32_t *others, bool reads)
{
    Stamp now = stamp_of_tag(&tags, tag);
    size_t count = 0;

    fetch_first(width, tags, lanes, LANES_AHEAD, false);
    FOR_EACH_ADDRESS(address, &lanes) {
        uint32_t old = tag_at(width, &tags, address);

        fetch_ahead(width, &tags, &lanes, OFFSET_OF_ADDRESS);
        others[count] = *OFFSET_OF_ADDRESS;
        count += (old != tag) & !(reads && tags.writes[number_in(old)] &
                                           (stamp_of_tag(&tags, old) == now));
    }
    return count;
}

static inline void fetch_to_mark(const Tags *tags, Lanes lanes)
{
    WITH_WHOLE_WIDTH(*tags, fetch_first, *tags, lanes, lanes.count, true);
}

void pto_tags_sift(TagMap *map, CheckedPE *pe, const PTOPlace *place,
                   Lanes *lanes)
{
    uint32_t tag;

    begin_search(pe, map);
    tag = tag_in_use(map, pe, place);
    /* Else others may have heard of it, and come in between in good order. */
    if (tag && !has_stretched(map) &&
        stat64_get(&pe->overheard) != pe->now) {
        uint32_t *others = room_in(pe->sifted_offsets, lanes->count);

        lanes->count = map->tags.writes[number_in(tag)]
            ? WITH_WHOLE_WIDTH(map->tags, sift, map->tags, *lanes, tag, others, false)
            : WITH_WHOLE_WIDTH(map->tags, sift, map->tags, *lanes, tag, others, true);
        lanes->offsets = others;
    }
    fetch_to_mark(&map->tags, *lanes);
    end_search(pe);
}

bool pto_tags_fetch(TagMap *map, CheckedPE *pe, PTOTouch touch,
                    const Lanes *lanes)
{
    Lanes layer = *lanes;

    if (lanes->count > LANES_AHEAD) {
        return false;
    }
    begin_search(pe, map);
    for (int n = touch_writes(touch) ? 1 : qatomic_read(&map->layers); n--;) {
        fetch_to_mark(&map->tags, layer);
        layer.base += layer_size();
    }
    end_search(pe);
    return true;
}

/* Writes that not all have seen are kept beneath the reads that cover them. */
FOR_WIDTH Marking cover(unsigned width, Tags tags, TagMap *map,
                        CheckedPE *pe, Lanes lanes, uint32_t tag)
{
    FOR_EACH_ADDRESS(address, &lanes) {
        uint32_t old = tag_at(width, &tags, address);
        Stamp stamp = stamp_of_tag(&tags, old);

        if (stamp == pe->now) {
            continue;
        }
        /* That reads the clocks of other host cores, so it is seldom asked. */
        if (unlikely(map->layers < MOST_LAYERS ||
                     ++pe->covered_writes % COVERED_PER_LOOK == 0)) {
            Stamp *past = &map->past[stamp % CHECKED_PES];

            if (stamp > *past) {
                *past = last_seen_by_all(stamp % CHECKED_PES);
            }
            if (stamp <= *past) {
                put_tag(width, &tags, address, tag);
                continue;
            }
            if (map->layers < MOST_LAYERS && !pto_cells_add_layer(map)) {
                if (pto_tag_stretch(map, pe, old)) {
                    continue;
                }
                return OCCUPIED;
            }
        }
        pto_fetch_line(cell_at(width, &tags, address + layer_size()), true);
        put_tag(width, &tags, address + layer_size(), old);
        smp_wmb(); /* pairs with meet_news() */
        put_tag(width, &tags, address, tag);
    }
    return MARKED;
}

/* The host could not foresee which lanes cover a write, so those are listed. */
FOR_WIDTH Marking mark_common(unsigned width, Tags tags, TagMap *map,
                              CheckedPE *pe, Lanes lanes, uint32_t tag,
                              bool replaces_all)
{
    uint32_t *covering = room_in(pe->covering_offsets, lanes.count);
    size_t count = 0;

    tags.cells = cell_at(width, &tags, lanes.base);
    lanes.base = 0;
    FOR_EACH_ADDRESS(address, &lanes) {
        uint32_t old = tag_at(width, &tags, address);
        Stamp stamp = stamp_of_tag(&tags, old);
        bool covers;

        if (unlikely(!comes_before(pe, stamp))) {
            return OCCUPIED;
        }
        covers = !replaces_all &&
                 tags.writes[number_in(old)] &
                     (stamp > map->past[stamp % CHECKED_PES]);
        put_tag(width, &tags, address, tag ^ ((tag ^ old) & -covers));
        if (!replaces_all) {
            covering[count] = *OFFSET_OF_ADDRESS;
            count += covers;
        }
    }
    lanes.offsets = covering;
    lanes.count = count;
    return cover(width, tags, map, pe, lanes, tag);
}

Marking pto_tags_mark(TagMap *map, CheckedPE *pe, PTOPlace *place,
                      PTOTouch touch, const Lanes *lanes)
{
    uint32_t tag;

    if (!has_had_plenty(map)) {
        map->lanes_offered += lanes->count;
    }
    tag = pto_tag_for(map, pe, place, touch);
    if (!tag) {
        return NO_MEMORY;
    }
    if (map->kind != TAGS_COMMON) {
        return WITH_WIDTH(map->tags, mark_own, map->tags, lanes, tag);
    }
    return touch_writes(touch)
        ? WITH_WHOLE_WIDTH(map->tags, mark_common, map->tags, map, pe, *lanes, tag, 1)
        : WITH_WHOLE_WIDTH(map->tags, mark_common, map->tags, map, pe, *lanes, tag, 0);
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
        smp_rmb(); /* pairs with cover() */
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
    fetch_first(width, tags, lanes, LANES_AHEAD, false);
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
