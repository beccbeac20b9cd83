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
#define MERGED_PER_LANE 4
#define UNMERGED_TICKS 4

static uint32_t greatest_number(unsigned width)
{
    return number_in(greatest_tag(width));
}

/* Leaves room for the numbers that there are, and for a good many more. */
static void resize_numbering(TagMap *map)
{
    Tags *tags = &map->tags;
    uint64_t spare = LEAST_SPARE_TAGS + map->count +
                     listed_elements(map) / ELEMENTS_PER_SPARE_TAG;

    map->limit = MIN(greatest_number(tags->width), map->count + spare);
    tags->records = g_renew(const Record *, tags->records, map->limit + 1);
    tags->stamps = g_renew(Stamp, tags->stamps, map->limit + 1);
    tags->writes = g_renew(bool, tags->writes, map->limit + 1);
    tags->stamps[0] = tags->writes[0] = 0;
}

static uint32_t add_tag(TagMap *map, const Record *record, Stamp stamp)
{
    uint32_t tag = ++map->count;

    map->tags.records[tag] = record;
    map->tags.writes[tag] = touch_writes(record->touch);
    qatomic_store_release(&map->tags.stamps[tag], stamp);
    smp_wmb(); /* before any element has the tag */
    return tag;
}

/* The latest that any element with this number can have. */
static Stamp last_stamp(const Tags *tags, uint32_t number)
{
    Stamp stamp = tags->stamps[number];
    unsigned pe = stamp % CHECKED_PES;

    return tags->width < WIDEST
               ? stamp : MIN(stamp + MOST_DELAY,
                             qatomic_read(&pto_checker.pes[pe]->seen[pe]));
}

FOR_WIDTH void copy_page(unsigned width, Tags old, TagMap *map, uint64_t start,
                         uint32_t *numbers)
{
    for (uint64_t at = start; at < start + CHECKED_PAGE; at += BIT(old.shift)) {
        uint32_t tag, number;

        /* Few wide cells fit a word, and the host would often guess wrong. */
        if (width < BITS_PER_BYTE) {
            at = skip_empty(width, &old, at, start + CHECKED_PAGE);
            if (at == start + CHECKED_PAGE) {
                return;
            }
        }
        tag = tag_at(width, &old, at);
        number = number_in(tag);
        if (unlikely(numbers[number] == NOT_YET)) {
            numbers[number] =
                add_tag(map, old.records[number], old.stamps[number]);
        }
        tag = numbers[number] ? tag - number + numbers[number] : 0;
        if (map->tags.width == width) {
            put_tag(width, &old, at, tag);
        } else {
            put_tag(MIN(2 * width, WIDEST), &map->tags, at, tag);
        }
    }
}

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

/*
 * A merged tag has the first's record and the last's stamp. A PE that comes to
 * hear of the one and not of the other is left in doubt.
 */
static void merge(TagMap *map, const Tags *old, uint32_t count,
                  uint32_t *new_tags)
{
    g_autoptr(GHashTable) merged = g_hash_table_new(NULL, NULL);
    Tags *tags = &map->tags;

    for (uint32_t n = 1; n <= count; n++) {
        const Record *record = old->records[n];
        void *key =
            new_tags[n] ? (void *)merging_key(map, record, old->stamps[n]) : NULL;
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

static void forget_numbers(TagMap *map)
{
    map->numbering++;
    map->count = map->lanes_offered = 0;
}

/* Without what no element has any longer, or what all PEs have seen. */
static void renumber(TagMap *map, unsigned width, bool merges)
{
    Tags old = map->tags;
    uint32_t count = map->count;
    g_autofree uint32_t *tags = g_new0(uint32_t, count + 1);

    pto_tags_shut(map);
    if (width != old.width) {
        pto_cells_make(map, width);
    }
    forget_numbers(map);
    map->tags.records = g_new(const Record *, count + 1);
    map->tags.stamps = g_new(Stamp, count + 1);
    for (uint32_t n = 1; n <= count; n++) {
        tags[n] = all_have_seen(last_stamp(&old, n)) ? 0 : NOT_YET;
    }
    if (merges) {
        merge(map, &old, count, tags);
    }
    for (unsigned n = 0; n < listed_pages(map); n++) {
        WITH_WIDTH(old, copy_page, old, map, listed_page(map, n), tags);
    }
    if (width != old.width) {
        pto_cells_free(&old);
    }
    g_free(old.records);
    g_free(old.stamps);
    resize_numbering(map);
    open_tags(map);
    if (!merges) {
        pto_allowance_change(&map->portion, pto_cells_memory(map, 1));
    }
}

static bool may_widen(const TagMap *map)
{
    uint64_t bytes = pto_cells_memory(map, 2);

    return bytes <= map->portion.bytes ||
           pto_allowance_has(&map->portion, bytes - map->portion.bytes);
}

/* In the widest tags, its numbers last so long that renumbering is rare. */
static bool is_better_widest(const TagMap *map)
{
    return map->kind == TAGS_COMMON && 2 * map->tags.width == WIDEST &&
           !has_had_plenty(map) && may_widen(map);
}

/* Wider tags are taken if renumbering would cost more than marking has. */
static bool __attribute__((noinline)) make_room(TagMap *map)
{
    unsigned width = map->tags.width;
    uint32_t greatest = greatest_number(width);
    bool widens = is_better_widest(map);

    if (!widens &&
        (map->lanes_offered >= listed_elements(map) || map->limit < greatest)) {
        renumber(map, width, false);
    }
    if ((widens || map->count > greatest / 2) && width < WIDEST &&
        pto_cells_claim(map, 2)) {
        renumber(map, 2 * width, false);
    }
    return map->count < map->limit;
}

static bool has_room(TagMap *map)
{
    return pto_cells_claim(map, 1) &&
           (map->count < map->limit || make_room(map));
}

/* The last numbers are for PEs and places that have no tag to stretch. */
static bool has_room_to_spare(TagMap *map)
{
    return has_room(map) &&
           (map->kind != TAGS_COMMON ||
            map->count <= greatest_number(map->tags.width) / 2 ||
            may_widen(map));
}

static bool __attribute__((noinline)) makes_room_by_merging(TagMap *map)
{
    if (map->tags.width < BITS_PER_BYTE || map->tags.width == WIDEST ||
        map->lanes_offered * MERGED_PER_LANE < listed_elements(map)) {
        return false;
    }
    renumber(map, map->tags.width, true);
    return has_room_to_spare(map);
}

/* Whoever polls for a store should learn what its PE knew at that very tick. */
static bool may_last(const Tags *tags, uint32_t tag)
{
    return tag && !qatomic_read(&record_of_tag(tags, tag)->place->raises_flags);
}

/* Gives a tag for @now with the number of @tag, or 0. */
static uint32_t delayed(const Tags *tags, uint32_t tag, Stamp now)
{
    Stamp delay = now - tags->stamps[number_in(tag)];

    return tags->width == WIDEST && delay <= MOST_DELAY &&
           may_last(tags, tag) && !record_of_tag(tags, tag)->knowledge
               ? number_in(tag) | delay / CHECKED_PES << NUMBER_BITS : 0;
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

/* As last_tag(), but it outlasts a renumbering. */
static uint32_t newest_number(const TagMap *map, const CheckedPE *pe,
                              const PTOPlace *place)
{
    const Tags *tags = &map->tags;
    uint32_t newest = number_in(last_tag(map, pe, place));

    for (uint32_t n = newest ? 0 : map->count; n; n--) {
        if (tags->stamps[n] % CHECKED_PES == pe->number &&
            tags->stamps[n] > tags->stamps[newest] &&
            tags->records[n]->place == place) {
            newest = n;
        }
    }
    return newest;
}

/* A new phase gets a new tag, unless that would be one of the last few. */
static uint32_t stretched(TagMap *map, CheckedPE *pe, const PTOPlace *place)
{
    uint32_t tag = map->tags.width < WIDEST ? newest_number(map, pe, place) : 0;

    if (map->count < map->limit - map->limit / 8 &&
        is_of_earlier_phase(map, map->tags.stamps[tag]) && has_room(map)) {
        return 0;
    }
    return pto_tag_stretch(map, pe, tag) ? tag : 0;
}

static uint32_t next_tag(TagMap *map, CheckedPE *pe, PTOPlace *place,
                         PTOTouch touch)
{
    uint32_t tag = delayed(&map->tags, last_tag(map, pe, place), pe->now);

    /* Vague lookups do no harm, but lanes that may be written soon meet. */
    if (!tag && !has_room_to_spare(map) && !map->portion.is_for_lookups &&
        !makes_room_by_merging(map)) {
        tag = stretched(map, pe, place);
    }
    if (!tag && has_room(map)) {
        tag = add_tag(map, pto_shadow_record(pe, place, touch), pe->now);
    }
    return tag;
}

uint32_t pto_tag_for(TagMap *map, CheckedPE *pe, PTOPlace *place,
                     PTOTouch touch)
{
    Hint **hints = &map->by_place[pe->number];
    uint32_t tag;

    if (!has_memory_for_pages(map) && !pto_cells_claim(map, 1)) {
        return 0;
    }
    if (map->kind == TAGS_VAGUE) {
        /* The first lanes stand for all. */
        return map->count
               ?: add_tag(map, pto_shadow_record(pe, place, touch), NEVER_SEEN);
    }
    tag = tag_in_use(map, pe, place);
    if (!tag && (tag = next_tag(map, pe, place, touch))) {
        *hints = *hints ?: g_new0(Hint, HINTED_PLACES);
        (*hints)[place->number % HINTED_PLACES] = (Hint) { map->numbering, tag };
    }
    return tag;
}

/* Whole bytes are quicker, and there is only one common map to pay for. */
static void begin_narrow(TagMap *map)
{
    map->layers = 1;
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
    forget_numbers(map);
    begin_narrow(map);
}

bool pto_tags_last(const TagMap *map)
{
    return map->tags.width == WIDEST;
}

/* Old tags do no harm, but that they take room. */
bool pto_tags_are_worth_clearing(const TagMap *map)
{
    return map->lanes_offered * CLEARED_PER_LANE + CHECKED_PAGE >=
           bytes_for(&map->tags, listed_pages(map));
}

/* Where memory is short, a map gives its own back once it has paid its way. */
void pto_tags_clear(TagMap *map)
{
    bool keeps_cells = map->kind == TAGS_VAGUE ||
                       (pto_cells_memory(map, 1) <= map->portion.bytes &&
                        (pto_allowance_has(&map->portion, map->portion.bytes) ||
                         map->lanes_offered < map->portion.bytes));

    pto_tags_shut(map);
    for (unsigned n = 0; keeps_cells && n < listed_pages(map); n++) {
        memset(cell_at(map->tags.width, &map->tags, listed_page(map, n)), 0,
               bytes_for(&map->tags, 1));
    }
    g_array_set_size(map->pages, 0);
    map->first_page = UINT64_MAX;
    map->end_page = 0;
    map->ready_pages = 0;
    map->has_stretched = false;
    forget_numbers(map);
    if (!keeps_cells) {
        pto_cells_free(&map->tags);
        begin_narrow(map);
    }
    open_tags(map);
}

void pto_tags_keep_records(const TagMap *map)
{
    for (uint32_t tag = 1; tag <= map->count; tag++) {
        pto_shadow_keep(map->tags.records[tag]);
    }
}
