/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Giving out tags, and taking them back
 *
 * A tag stands for a record: a place, between two ticks of a PE. Tags are as
 * narrow as their number allows, so a loop with one gather makes a bitmap.
 */
#include "qemu/osdep.h"
#include "observe/check/searches.h"

#define NOT_YET UINT32_MAX
#define LEAST_SPARE_TAGS 1024
#define MOST_LAST_NUMBERS 16384 /* more than the last few of merging.c */
/* Renumbering is then a small part of what each tag costs. */
#define ELEMENTS_PER_SPARE_TAG 32
/* To clear so many bytes of cells costs as much as to mark a lane. */
#define CLEARED_PER_LANE 64
/* A merge visits at most so many elements for each lane since the last. */
#define MERGED_PER_LANE 4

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

uint32_t pto_tag_add(TagMap *map, const Record *record, Stamp stamp)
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

static inline uint32_t new_number(TagMap *map, const Tags *old,
                                  uint32_t *numbers, uint32_t number)
{
    if (unlikely(numbers[number] == NOT_YET)) {
        numbers[number] =
            pto_tag_add(map, old->records[number], old->stamps[number]);
    }
    return numbers[number];
}

/* For tags that share bytes, where each would wait for the store of the last. */
FOR_WIDTH void renumber_words(unsigned width, Tags old, TagMap *map,
                              uint64_t start, uint32_t *numbers)
{
    uint32_t *word = cell_at(width, &old, start);
    uint32_t *end = cell_at(width, &old, start + CHECKED_PAGE);

    for (; word < end; word++) {
        uint32_t before = *word, after = 0;

        for (unsigned at = 0; before && at < WIDEST; at += width) {
            after |= new_number(map, &old, numbers, extract32(before, at, width))
                     << at;
        }
        if (after != before) {
            *word = after;
        }
    }
}

/* Goes by elements, as if each were a byte. */
FOR_WIDTH void copy_page(unsigned width, bool widens, Tags old, TagMap *map,
                         uint64_t start, uint32_t *numbers)
{
    Tags new = { .cells = map->tags.cells };
    uint64_t at = start >> old.shift, end = (start + CHECKED_PAGE) >> old.shift;

    old.shift = 0;
#pragma GCC unroll 4
    for (; at < end; at++) {
        uint32_t tag, number, renewed;

        /* Few wide cells fit a word, and the host would often guess wrong. */
        if (width < BITS_PER_BYTE) {
            at = skip_empty(width, &old, at, end);
            if (at == end) {
                return;
            }
        }
        tag = tag_at(width, &old, at);
        number = number_in(tag);
        renewed = new_number(map, &old, numbers, number);
        put_tag(MIN(width << widens, WIDEST), &new, at,
                renewed | (renewed ? tag - number : 0));
    }
}

static void forget_numbers(TagMap *map)
{
    map->numbering++;
    map->count = map->lanes_offered = 0;
}

static void give_hint(TagMap *map, const CheckedPE *pe, const PTOPlace *place,
                      uint32_t tag)
{
    Hint **hints = &map->by_place[pe->number];

    *hints = *hints ?: g_new0(Hint, HINTED_PLACES);
    (*hints)[place->number % HINTED_PLACES] = (Hint) { map->numbering, tag };
}

/* Or each PE would take a second number for the tick that it is in. */
static void renew_hints(TagMap *map)
{
    const Tags *tags = &map->tags;

    for (uint32_t n = 1; n <= map->count; n++) {
        const CheckedPE *pe = pto_checker.pes[tags->stamps[n] % CHECKED_PES];
        const PTOPlace *place = tags->records[n]->place;

        if (tags->stamps[n] > tags->stamps[last_tag(map, pe, place)]) {
            give_hint(map, pe, place, n);
        }
    }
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
    for (uint32_t n = count; n; n--) { /* one answer serves for all older ones */
        tags[n] = all_have_seen(last_stamp(&old, n)) ? 0 : NOT_YET;
    }
    if (merges) {
        pto_tags_merge(map, &old, count, tags);
    }
    for (unsigned n = 0; n < listed_pages(map); n++) {
        uint64_t start = listed_page(map, n);

        if (width == old.width && width < BITS_PER_BYTE) {
            WITH_WIDTH(old, renumber_words, old, map, start, tags);
        } else if (width == old.width) {
            WITH_WIDTH(old, copy_page, false, old, map, start, tags);
        } else {
            WITH_WIDTH(old, copy_page, true, old, map, start, tags);
        }
    }
    if (width != old.width) {
        pto_cells_free(&old);
    }
    g_free(old.records);
    g_free(old.stamps);
    resize_numbering(map);
    renew_hints(map);
    open_tags(map);
    if (!merges) {
        pto_allowance_change(&map->portion, pto_cells_memory(map, 1));
    }
}

/* Small bundles soon use up its numbers, which would then last for long. */
static bool is_better_widest(const TagMap *map)
{
    return map->kind == TAGS_COMMON && 2 * map->tags.width == WIDEST &&
           !has_had_plenty(map) && pto_cells_may_double(map);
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
        pto_cells_may_double(map) && pto_cells_claim(map, 2)) {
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
    bool has_any = has_room(map);
    uint32_t greatest = greatest_number(map->tags.width);

    return has_any &&
           (map->kind != TAGS_COMMON ||
            map->count <= greatest - MIN(greatest / 2 + 1, MOST_LAST_NUMBERS) ||
            pto_cells_may_double(map));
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

/* Gives a tag for @now with the number of @tag, or 0. */
static uint32_t delayed(const Tags *tags, uint32_t tag, Stamp now)
{
    Stamp delay = now - tags->stamps[number_in(tag)];

    return tags->width == WIDEST && delay <= MOST_DELAY &&
           may_last(tags, tag) && !record_of_tag(tags, tag)->knowledge
               ? number_in(tag) | delay / CHECKED_PES << NUMBER_BITS : 0;
}

static uint32_t next_tag(TagMap *map, CheckedPE *pe, PTOPlace *place,
                         PTOTouch touch)
{
    uint32_t tag = delayed(&map->tags, last_tag(map, pe, place), pe->now);
    bool is_free = true; /* a number */

    if (tag) {
        return tag;
    }
    /* Vague lookups do no harm, but lanes that may be written soon meet. */
    if (map->portion.is_for_lookups) {
        is_free = has_room(map);
    } else if (!has_room_to_spare(map) && !makes_room_by_merging(map)) {
        is_free = has_room(map);
        if (!touch_is_atomic(touch)) {
            tag = pto_tag_stretch_newest(map, pe, place, is_free);
        }
    }
    if (tag || !is_free) {
        return tag;
    }
    return pto_tag_add(map, pto_shadow_record(pe, place, touch), pe->now);
}

uint32_t pto_tag_for(TagMap *map, CheckedPE *pe, PTOPlace *place,
                     PTOTouch touch)
{
    uint32_t tag;

    if (!has_memory_for_pages(map) && !pto_cells_claim(map, 1)) {
        return 0;
    }
    if (map->kind == TAGS_VAGUE) {
        /* The first lanes stand for all. */
        return map->count
               ?: pto_tag_add(map, pto_shadow_record(pe, place, touch),
                              NEVER_SEEN);
    }
    tag = tag_in_use(map, pe, place);
    if (tag) {
        return tag;
    }
    tag = next_tag(map, pe, place, touch);
    if (tag) {
        give_hint(map, pe, place, tag);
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
    for (unsigned n = 0; n < STRIPES; n++) {
        qemu_spin_init(&map->stripes[n].lock);
    }
    forget_numbers(map);
    begin_narrow(map);
}

bool pto_tags_last(const TagMap *map)
{
    return map->tags.width == WIDEST;
}

/* Old tags only take room, but vague ones would be mistaken for new. */
bool pto_tags_are_worth_clearing(const TagMap *map)
{
    return map->kind == TAGS_VAGUE ||
           map->lanes_offered * CLEARED_PER_LANE + CHECKED_PAGE >=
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
    map->end_page = map->expected_pages = 0;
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
