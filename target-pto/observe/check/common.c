/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Marking a map of tags that all PEs share
 *
 * An element has the tag of its last access, which came after all before it.
 * If that is a read, the last write is kept beneath it in a second layer, until
 * all have heard of it. Whoever comes after the read need not look there.
 */
#include "qemu/osdep.h"
#include "observe/check/searches.h"

#define COVERED_PER_LOOK 1024

/* Makes @body for each width, and for tags that read or write. */
#define WITH_KIND(tags, tag, body, ...)                            \
    ((tags).writes[number_in(tag)]                                 \
     ? WITH_WHOLE_WIDTH(tags, body, tags, tag, false, __VA_ARGS__) \
     : WITH_WHOLE_WIDTH(tags, body, tags, tag, true, __VA_ARGS__))

/* A read also adds nothing to a write that the PE has made since its tick. */
FOR_WIDTH size_t sift(unsigned width, Tags tags, uint32_t tag, bool reads,
                      Lanes lanes, uint32_t *others)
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
    if (tag && !has_stretched(map) && stat64_get(&pe->overheard) != pe->now) {
        uint32_t *others = room_in(pe->sifted_offsets, lanes->count);

        lanes->count = WITH_KIND(map->tags, tag, sift, *lanes, others);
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

/* That reads the clocks of other host cores, so it is seldom asked in vain. */
static inline bool proves_past(TagMap *map, CheckedPE *pe, Stamp stamp)
{
    Stamp *past = &map->past[stamp % CHECKED_PES];

    if (likely(map->layers == MOST_LAYERS) &&
        likely(++pe->covered_writes % COVERED_PER_LOOK)) {
        return false;
    }
    if (stamp > *past) {
        *past = last_seen_by_all(stamp % CHECKED_PES);
    }
    return stamp <= *past;
}

/* Marks reads of elements that have the tags of writes. */
FOR_WIDTH Marking cover(unsigned width, Tags tags, uint32_t tag, TagMap *map,
                        CheckedPE *pe, Lanes lanes)
{
    FOR_EACH_ADDRESS(address, &lanes) {
        uint32_t old = tag_at(width, &tags, address);
        Stamp stamp = stamp_of_tag(&tags, old);

        if (stamp == pe->now) {
            continue;
        }
        if (proves_past(map, pe, stamp)) {
            put_tag(width, &tags, address, tag);
        } else if (map->layers == MOST_LAYERS || pto_cells_add_layer(map)) {
            pto_fetch_line(cell_at(width, &tags, address + layer_size()), true);
            put_tag(width, &tags, address + layer_size(), old);
            smp_wmb(); /* pairs with meet_news() */
            put_tag(width, &tags, address, tag);
        } else if (!pto_tag_stretch(map, pe, old)) {
            return OCCUPIED;
        }
    }
    return MARKED;
}

/* The host could not foresee which lanes cover a write, so those are listed. */
FOR_WIDTH Marking mark(unsigned width, Tags tags, uint32_t tag, bool reads,
                       TagMap *map, CheckedPE *pe, Lanes lanes)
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
        covers = reads &&
                 tags.writes[number_in(old)] &
                     (stamp > map->past[stamp % CHECKED_PES]);
        put_tag(width, &tags, address, tag ^ ((tag ^ old) & -covers));
        if (reads) {
            covering[count] = *OFFSET_OF_ADDRESS;
            count += covers;
        }
    }
    lanes.offsets = covering;
    lanes.count = count;
    return cover(width, tags, tag, map, pe, lanes);
}

Marking pto_tags_mark_common(TagMap *map, CheckedPE *pe, const Lanes *lanes,
                             uint32_t tag)
{
    return WITH_KIND(map->tags, tag, mark, map, pe, *lanes);
}
