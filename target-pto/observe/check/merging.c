/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Letting one tag stand for many ticks, where memory is short
 *
 * Such a tag has the first tick's record and the last one's stamp. It still
 * tells whose an access is. Only a PE that has heard of the first and not of
 * the last is left in doubt.
 */
#include "qemu/osdep.h"
#include "observe/check/cells.h"

#define UNMERGED_TICKS 4
#define LAST_FEW 8 /* one in so many numbers */

static bool is_of_earlier_phase(const TagMap *map, Stamp stamp)
{
    return stamp <= map->phase[stamp % CHECKED_PES];
}

/* Tags with one key differ only in ticks that no PE now tells apart. */
static uint64_t merging_key(const TagMap *map, const Record *record, Stamp stamp)
{
    unsigned pe = stamp % CHECKED_PES, hearers = 0;
    Stamp now = qatomic_read(&pto_checker.pes[pe]->seen[pe]);

    /* The others are about to hear of the last, or may poll for any. */
    if (now - stamp < UNMERGED_TICKS * CHECKED_PES ||
        qatomic_read(&record->place->raises_flags)) {
        return 0;
    }
    for (unsigned n = 0; n < pto_checker.pe_count; n++) {
        hearers += qatomic_read(&pto_checker.pes[n]->seen[pe]) >= stamp;
    }
    return (((uint64_t)record->place->number * CHECKED_PES + pe) *
            (CHECKED_PES + 1) + hearers) * 2 + is_of_earlier_phase(map, stamp);
}

void pto_tags_merge(TagMap *map, const Tags *old, uint32_t count,
                    uint32_t *new_tags)
{
    g_autoptr(GHashTable) merged = g_hash_table_new(NULL, NULL);
    Tags *tags = &map->tags;

    for (uint32_t n = 1; n <= count; n++) {
        const Record *record = old->records[n];
        void *key = (void *)(new_tags[n]
                             ? merging_key(map, record, old->stamps[n]) : 0);
        uint32_t tag;

        if (!key) {
            continue;
        }
        tag = GPOINTER_TO_UINT(g_hash_table_lookup(merged, key));
        if (!tag) {
            tag = pto_tag_add(map, record, old->stamps[n]);
            g_hash_table_insert(merged, key, GUINT_TO_POINTER(tag));
        }
        if (record->stamp < tags->records[tag]->stamp) {
            tags->records[tag] = record;
        }
        tags->stamps[tag] = MAX(tags->stamps[tag], old->stamps[n]);
        new_tags[n] = tag;
    }
}

bool pto_tag_stretch(TagMap *map, const CheckedPE *pe, uint32_t tag)
{
    Tags *tags = &map->tags;

    if (tags->width == WIDEST || !may_last(tags, tag) ||
        tags->stamps[tag] % CHECKED_PES != pe->number) {
        return false;
    }
    qatomic_set(&map->has_stretched, true);
    qatomic_set(&tags->stamps[tag], pe->now);
    smp_wmb(); /* before any further element has the tag */
    return true;
}

/* A new phase gets a new number, unless that would be one of the last few. */
uint32_t pto_tag_stretch_newest(TagMap *map, const CheckedPE *pe,
                                const PTOPlace *place, bool has_room)
{
    uint32_t tag = map->tags.width < WIDEST ? last_tag(map, pe, place) : 0;

    if (has_room && map->count < map->limit - map->limit / LAST_FEW &&
        is_of_earlier_phase(map, map->tags.stamps[tag])) {
        return 0;
    }
    return pto_tag_stretch(map, pe, tag) ? tag : 0;
}
