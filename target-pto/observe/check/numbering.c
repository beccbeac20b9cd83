/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Giving out tags, and taking them back
 *
 * A tag stands for a record: a place, between two ticks of a PE. Tags are as
 * narrow as their number allows, so a loop with one gather makes a bitmap.
 */
#include "qemu/osdep.h"
#include "observe/check/cells.h"

#define NOT_YET UINT32_MAX
#define LEAST_SPARE_TAGS 1024
/* Renumbering is then a small part of what each tag costs. */
#define ELEMENTS_PER_SPARE_TAG 32
/* To clear so many bytes of cells costs as much as to mark a lane. */
#define CLEARED_PER_LANE 64
/* A merge visits at most so many elements for each lane since the last. */
#define MERGED_PER_LANE 8
#define UNMERGED_TICKS 4

static uint32_t *newest_tag(TagMap *map, unsigned pe, const PTOPlace *place)
{
    if (!map->by_place[pe]) {
        map->by_place[pe] = g_new0(uint32_t, HINTED_PLACES);
    }
    return &map->by_place[pe][place->number % HINTED_PLACES];
}

/* Leaves room for the tags that there are, and for a good many more. */
static void resize_numbering(TagMap *map)
{
    Tags *tags = &map->tags;
    uint64_t spare = LEAST_SPARE_TAGS + tags->count +
                     listed_elements(map) / ELEMENTS_PER_SPARE_TAG;

    tags->limit = MIN(greatest_tag(tags->width), tags->count + spare);
    tags->records = g_renew(const Record *, tags->records, tags->limit + 1ULL);
    tags->stamps = g_renew(Stamp, tags->stamps, tags->limit + 1ULL);
    tags->stamps[0] = 0;
}

static uint32_t add_tag(TagMap *map, const Record *record, Stamp stamp)
{
    uint32_t tag = map->tags.count + 1;

    map->tags.records[tag] = record;
    qatomic_store_release(&map->tags.stamps[tag], stamp);
    qatomic_store_release(&map->tags.count, tag);
    smp_wmb(); /* before any element has the tag */
    return tag;
}

FOR_WIDTH void copy_page(unsigned width, Tags old, TagMap *map, uint64_t start,
                         uint32_t *new_tags)
{
    FOR_EACH_TAGGED(at, width, &old, start, start + CHECKED_PAGE) {
        uint32_t tag = tag_at(width, &old, at);

        if (new_tags[tag] == NOT_YET) {
            new_tags[tag] = add_tag(map, old.records[tag], old.stamps[tag]);
        }
        if (map->tags.width == width) {
            put_tag(width, &old, at, new_tags[tag]);
        } else if (new_tags[tag]) {
            put_tag(MIN(2 * width, WIDEST), &map->tags, at, new_tags[tag]);
        }
    }
}

/* Tags with one key differ only in ticks that no PE now tells apart. */
static uint64_t merging_key(const Record *record, Stamp stamp)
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
    return ((uint64_t)record->place->number * CHECKED_PES + pe) *
           (CHECKED_PES + 1) + hearers;
}

/*
 * A merged tag has the first's record and the last's stamp. A PE that comes to
 * hear of the one and not of the other is left in doubt.
 */
static void merge(TagMap *map, const Tags *old, uint32_t *new_tags)
{
    g_autoptr(GHashTable) merged = g_hash_table_new(NULL, NULL);
    Tags *tags = &map->tags;

    for (uint32_t n = 1; n <= old->count; n++) {
        const Record *record = old->records[n];
        void *key = new_tags[n] ? (void *)merging_key(record, old->stamps[n])
                                : NULL;
        uint32_t tag;

        if (!key) {
            continue;
        }
        tag = GPOINTER_TO_UINT(g_hash_table_lookup(merged, key));
        if (!tag) {
            tag = add_tag(map, record, old->stamps[n]);
            g_hash_table_insert(merged, key, GUINT_TO_POINTER(tag));
        }
        if (record->stamp < tags->records[tag]->stamp) {
            tags->records[tag] = record;
        }
        tags->stamps[tag] = MAX(tags->stamps[tag], old->stamps[n]);
        new_tags[n] = tag;
    }
}

/* Without what no element has any longer, or what all PEs have seen. */
static void renumber(TagMap *map, unsigned width, bool merges)
{
    Tags old = map->tags;
    g_autofree uint32_t *tags = g_new0(uint32_t, old.count + 1);

    pto_tags_shut(map);
    if (width != old.width) {
        pto_cells_make(map, width);
    }
    map->tags.count = 0;
    map->tags.records = g_new(const Record *, old.count + 1);
    map->tags.stamps = g_new(Stamp, old.count + 1);
    for (uint32_t tag = 1; tag <= old.count; tag++) {
        tags[tag] = all_have_seen(old.stamps[tag]) ? 0 : NOT_YET;
    }
    if (merges) {
        merge(map, &old, tags);
    }
    for (unsigned n = 0; n < map->pages->len; n++) {
        WITH_WIDTH(old, copy_page, old, map, listed_page(map, n), tags);
    }
    if (width != old.width) {
        pto_cells_free(&old);
    }
    g_free(old.records);
    g_free(old.stamps);
    resize_numbering(map);
    open_tags(map);
    map->lanes_offered = 0;
    if (!merges) {
        pto_allowance_change(&map->portion, pto_cells_memory(map));
    }
}

/* Wider tags are taken if renumbering would cost more than marking has. */
static bool __attribute__((noinline)) make_room(TagMap *map)
{
    const Tags *tags = &map->tags;
    uint32_t greatest = greatest_tag(tags->width);

    if (map->lanes_offered >= listed_elements(map) || tags->limit < greatest) {
        renumber(map, tags->width, false);
    }
    if (tags->count > greatest / 2 && pto_cells_claim(map, 2)) {
        renumber(map, tags->width * 2, false);
    }
    return tags->count < tags->limit;
}

static bool has_room(TagMap *map)
{
    return pto_cells_claim(map, 1) &&
           (map->tags.count < map->tags.limit || make_room(map));
}

/* The last thing to try before lanes that may be written become vague. */
static bool __attribute__((noinline)) makes_room_by_merging(TagMap *map)
{
    if (map->portion.is_for_lookups || !has_memory_for_pages(map) ||
        map->tags.width < BITS_PER_BYTE ||
        map->lanes_offered * MERGED_PER_LANE < listed_elements(map)) {
        return false;
    }
    renumber(map, map->tags.width, true);
    return has_room(map);
}

uint32_t pto_tag_for(TagMap *map, CheckedPE *pe, PTOPlace *place,
                     PTOTouch touch)
{
    uint32_t *tag = newest_tag(map, pe->number, place);

    if (map->kind == TAGS_VAGUE) {
        pto_cells_claim(map, 1);
        /* The first lanes stand for all. */
        return map->tags.count
               ?: add_tag(map, pto_shadow_record(pe, place, touch), NEVER_SEEN);
    }
    if (tag_in_use(map, pe, place) &&
        (has_memory_for_pages(map) || pto_cells_claim(map, 1))) {
        return *tag;
    }
    if (!has_room(map) && !makes_room_by_merging(map)) {
        return 0;
    }
    *tag = add_tag(map, pto_shadow_record(pe, place, touch), pe->now);
    return *tag;
}

/* Whole bytes are quicker, and there is only one common map to pay for. */
static void begin_narrow(TagMap *map)
{
    pto_cells_make(map, map->kind == TAGS_COMMON ? BITS_PER_BYTE : 1);
    resize_numbering(map);
    pto_allowance_change(&map->portion, 0);
}

void pto_tags_init(TagMap *map, unsigned element_size, TagKind kind, bool way)
{
    map->kind = kind;
    map->portion.is_for_lookups = !way && kind != TAGS_COMMON;
    map->tags.shift = ctz32(element_size);
    map->pages = g_array_new(false, false, sizeof(uint64_t));
    map->first_page = UINT64_MAX;
    map->resident = bitmap_new(checked_pages());
    begin_narrow(map);
}

/* Old tags do no harm, but that they take room. */
bool pto_tags_are_worth_clearing(const TagMap *map)
{
    return map->lanes_offered * CLEARED_PER_LANE + CHECKED_PAGE >=
           bytes_for(&map->tags, map->pages->len);
}

/* Where memory is short, a map gives its own back once it has paid its way. */
void pto_tags_clear(TagMap *map)
{
    bool keeps_cells = map->kind == TAGS_VAGUE ||
                       (pto_cells_memory(map) <= map->portion.bytes &&
                        (pto_allowance_has(&map->portion, map->portion.bytes) ||
                         map->lanes_offered < map->portion.bytes));

    pto_tags_shut(map);
    for (unsigned n = 0; keeps_cells && n < map->pages->len; n++) {
        memset(cell_at(map->tags.width, &map->tags, listed_page(map, n)), 0,
               bytes_for(&map->tags, 1));
    }
    g_array_set_size(map->pages, 0);
    map->first_page = UINT64_MAX;
    map->end_page = 0;
    map->tags.count = map->lanes_offered = map->ready_pages = 0;
    if (!keeps_cells) {
        pto_cells_free(&map->tags);
        begin_narrow(map);
    }
    open_tags(map);
}

void pto_tags_keep_records(const TagMap *map)
{
    for (uint32_t tag = 1; tag <= map->tags.count; tag++) {
        pto_shadow_keep(map->tags.records[tag]);
    }
}
