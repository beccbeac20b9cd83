/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Marking a map of tags that all PEs share
 *
 * An element has the tag of its last access, which came after all before it.
 * If that is a read, the last write is kept beneath it in a second layer, which
 * is added once some PE has not heard of such a write. Whoever comes after the
 * read need not look there.
 */
#include "qemu/osdep.h"
#include "observe/check/searches.h"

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

    fetch_first(width, tags, lanes, false);
    FOR_EACH_ADDRESS(address, &lanes) {
        uint32_t old = tag_at(width, &tags, address);

        fetch_ahead(width, &tags, &lanes, OFFSET_OF_ADDRESS);
        others[count] = *OFFSET_OF_ADDRESS;
        count += (old != tag) & !(reads && tags.writes[number_in(old)] &
                                           (stamp_of_tag(&tags, old) == now));
    }
    return count;
}

void pto_tags_sift(TagMap *map, CheckedPE *pe, const PTOPlace *place,
                   Lanes *lanes)
{
    uint32_t tag;

    begin_search(pe, map);
    tag = tag_in_use(map, pe, place);
    if (tag && !qatomic_read(&map->has_stretched) && !is_overheard(pe)) {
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

typedef enum Covering { COVER, LEAVE, STOP } Covering;

/* For a read of what has the tag of a write, while there is only one layer. */
static Covering __attribute__((noinline))
first_covering(TagMap *map, const CheckedPE *pe, uint32_t write)
{
    Stamp stamp = stamp_of_tag(&map->tags, write);

    if (stamp == pe->now) {
        return LEAVE;
    }
    if (all_have_seen(stamp) || pto_cells_add_layer(map)) {
        return COVER;
    }
    return pto_tag_stretch(map, pe, write) ? LEAVE : STOP;
}

static inline uint64_t second_layer(const TagMap *map)
{
    return qatomic_read(&map->layers) == MOST_LAYERS ? layer_size() : 0;
}

/* The host could not foresee which lanes cover a write, so that is no branch. */
FOR_WIDTH Marking mark(unsigned width, Tags tags, uint32_t tag, bool reads,
                       TagMap *map, CheckedPE *pe, Lanes lanes, size_t count)
{
    uint64_t beneath = second_layer(map);

    tags.cells = cell_at(width, &tags, lanes.base);
    for (size_t n = 0; n < count; n++) {
        uint64_t address = lanes.offsets[n];
        uint32_t old = tag_at(width, &tags, address);
        Stamp stamp = stamp_of_tag(&tags, old);
        bool covers = reads && tags.writes[number_in(old)];

        if (likely(n + LANES_AHEAD < lanes.count)) {
            uint64_t ahead = lanes.offsets[n + LANES_AHEAD];

            pto_fetch_line(cell_at(width, &tags, ahead), true);
            if (reads) {
                pto_fetch_line(cell_at(width, &tags, ahead + beneath), true);
            }
        }
        if (lanes.host) {
            pto_fetch_line(lanes.host + address, !reads);
        }
        if (unlikely(!comes_before(pe, stamp))) {
            return OCCUPIED;
        }
        if (unlikely(!beneath) && unlikely(covers & !is_known_past(stamp))) {
            Covering covering = first_covering(map, pe, old);

            if (covering == STOP) {
                return OCCUPIED;
            } else if (covering == LEAVE) {
                continue;
            }
            beneath = second_layer(map);
        }
        if (reads) {
            uint32_t kept = tag_at(width, &tags, address + beneath);

            put_tag(width, &tags, address + beneath, covers ? old : kept);
            smp_wmb(); /* pairs with meet_news() */
        }
        put_tag(width, &tags, address, tag);
    }
    return MARKED;
}

Marking pto_common_mark(TagMap *map, CheckedPE *pe, const Lanes *lanes,
                        size_t count, uint32_t tag)
{
    return WITH_KIND(map->tags, tag, mark, map, pe, *lanes, count);
}
