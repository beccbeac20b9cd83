/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For each element of RAM, a tag that names the last lane to touch it
 *
 * A tag stands for a record: a place, between two ticks of a PE. Tags are as
 * narrow as their number allows, so a loop with one gather makes a bitmap.
 */
#include "qemu/osdep.h"
#include "qemu/madvise.h"
#include "qemu/units.h"
#include "observe/check/items.h"
#include "observe/check/tags.h"

#define WIDEST 32
#define NOT_YET UINT32_MAX
#define SPARE_TAGS UINT16_MAX
#define HINTED_PLACES 1024
#define LANES_AHEAD 24
#define HUGE_PAGE (2 * MiB)

/* Makes @body for each width, which is then a constant. */
#define WITH_WIDTH(tags, body, ...)                 \
    ((tags).width == 1 ? body(1, __VA_ARGS__) :     \
     (tags).width == 2 ? body(2, __VA_ARGS__) :     \
     (tags).width == 4 ? body(4, __VA_ARGS__) :     \
     (tags).width == 8 ? body(8, __VA_ARGS__) :     \
     (tags).width == 16 ? body(16, __VA_ARGS__) : body(WIDEST, __VA_ARGS__))

#define FOR_WIDTH \
    static inline QEMU_ALWAYS_INLINE

static inline uint32_t greatest_tag(unsigned width)
{
    return MAKE_64BIT_MASK(0, width);
}

FOR_WIDTH void *cell_at(unsigned width, const Tags *tags, uint64_t address)
{
    uint64_t element = address >> tags->shift;

    return tags->cells + (width < BITS_PER_BYTE
                              ? element / (BITS_PER_BYTE / width)
                              : element * (width / BITS_PER_BYTE));
}

FOR_WIDTH unsigned bit_at(unsigned width, const Tags *tags, uint64_t address)
{
    return (address >> tags->shift) * width % BITS_PER_BYTE;
}

FOR_WIDTH uint32_t tag_at(unsigned width, const Tags *tags, uint64_t address)
{
    const void *cell = cell_at(width, tags, address);

    return width == 32 ? qatomic_read((const uint32_t *)cell) :
           width == 16 ? qatomic_read((const uint16_t *)cell) :
           qatomic_read((const uint8_t *)cell) >> bit_at(width, tags, address) &
           greatest_tag(width);
}

FOR_WIDTH void put_tag(unsigned width, const Tags *tags, uint64_t address,
                       uint32_t tag)
{
    void *cell = cell_at(width, tags, address);

    if (width == 32) {
        qatomic_set((uint32_t *)cell, tag);
    } else if (width == 16) {
        qatomic_set((uint16_t *)cell, tag);
    } else if (width == 8) {
        qatomic_set((uint8_t *)cell, tag);
    } else {
        unsigned old = qatomic_read((uint8_t *)cell);
        unsigned everywhere = tag * (UINT8_MAX / greatest_tag(width));
        unsigned mask = greatest_tag(width) << bit_at(width, tags, address);

        qatomic_set((uint8_t *)cell, old ^ ((old ^ everywhere) & mask));
    }
}

static inline bool is_before(const CheckedPE *pe, const Tags *tags, uint32_t tag)
{
    return comes_before(pe, qatomic_load_acquire(&tags->stamps[tag]));
}

/*
 * For the lane that comes @distance after @offset. A load would get another
 * core's line to share it, and a store would then have to ask again.
 */
FOR_WIDTH void fetch(unsigned width, const Tags *tags, const Lanes *lanes,
                     const uint32_t *offset, int distance, bool to_write)
{
    const uint32_t *end = lanes->offsets + lanes->rows * lanes->stride;
    const void *cell;

    if (unlikely(end - offset <= distance)) {
        return;
    }
    cell = cell_at(width, tags, lanes->base + offset[distance]);
    if (!to_write) {
        __builtin_prefetch(cell);
        return;
    }
#ifdef __x86_64__
    asm("prefetchw %a0" : : "p"(cell)); /* GCC does not count on having it */
#else
    __builtin_prefetch(cell, 1);
#endif
}

/* The first address from @at on whose word of cells is not all zeros. */
FOR_WIDTH uint64_t skip_empty(unsigned width, const Tags *tags, uint64_t at,
                              uint64_t end)
{
    uint64_t per_word = (WIDEST / width) << tags->shift;

    while (at < end && !qatomic_read((const uint32_t *)cell_at(
                           width, tags, ROUND_DOWN(at, per_word)))) {
        at = ROUND_UP(at + 1, per_word);
    }
    return at;
}

/* An address in each element that has a tag, and in some that have none. */
#define FOR_EACH_TAGGED(at, width, tags, start, end)      \
    for (uint64_t at = (start);                           \
         (at = skip_empty(width, tags, at, end)) < (end); \
         at = ROUND_UP(at + 1, BIT((tags)->shift)))

static uint64_t bytes_for(const Tags *tags, uint64_t pages)
{
    return (pages * CHECKED_PAGE >> tags->shift) * tags->width / BITS_PER_BYTE;
}

static uint64_t element_size(const TagMap *map)
{
    return BIT(map->tags.shift);
}

static uint64_t listed_page(const TagMap *map, unsigned n)
{
    return g_array_index(map->pages, uint64_t, n) * CHECKED_PAGE;
}

/* Numbering */

static uint32_t *newest_tag(TagMap *map, unsigned pe, const PTOPlace *place)
{
    if (!map->by_place[pe]) {
        map->by_place[pe] = g_new0(uint32_t, HINTED_PLACES);
    }
    return &map->by_place[pe][place->number % HINTED_PLACES];
}

/* Random lanes miss the host's TLB, so a map that is mostly full asks this. */
static void use_huge_pages(const TagMap *map, const Tags *tags)
{
    uint64_t first = UINT64_MAX, end = 0;

    for (unsigned n = 0; n < map->pages->len; n++) {
        first = MIN(first, listed_page(map, n));
        end = MAX(end, listed_page(map, n) + CHECKED_PAGE);
    }
    if (bytes_for(tags, map->pages->len) >= HUGE_PAGE &&
        (end - first) / CHECKED_PAGE <= 2 * map->pages->len) {
        qemu_madvise(tags->cells,
                     MIN(bytes_for(tags, end / CHECKED_PAGE) + HUGE_PAGE,
                         bytes_for(tags, checked_pages())), QEMU_MADV_HUGEPAGE);
    }
}

static Tags empty_tags(const TagMap *map, unsigned width)
{
    Tags tags = { width, map->tags.shift };

    tags.limit = MIN(greatest_tag(width), map->tags.count + SPARE_TAGS);
    tags.cells = pto_reserve_zeros(bytes_for(&tags, checked_pages()));
    use_huge_pages(map, &tags);
    tags.records = g_new(const Record *, tags.limit + 1);
    tags.stamps = g_new(Stamp, tags.limit + 1);
    tags.stamps[0] = 0;
    return tags;
}

static uint32_t add_tag(TagMap *map, const Record *record)
{
    uint32_t tag = ++map->tags.count;

    map->tags.records[tag] = record;
    qatomic_store_release(&map->tags.stamps[tag], record->stamp);
    smp_wmb(); /* before any element has the tag */
    return tag;
}

FOR_WIDTH void copy_page(unsigned width, Tags old, TagMap *map, uint64_t start,
                         uint32_t *new_tags)
{
    FOR_EACH_TAGGED(at, width, &old, start, start + CHECKED_PAGE) {
        uint32_t tag = tag_at(width, &old, at);

        if (new_tags[tag] == NOT_YET) {
            new_tags[tag] = add_tag(map, old.records[tag]);
        }
        if (new_tags[tag]) {
            put_tag(map->tags.width, &map->tags, at, new_tags[tag]);
        }
    }
}

/* Without what no element has any longer, or what all PEs have seen. */
static void renumber(TagMap *map, unsigned width)
{
    Tags old = map->tags;
    g_autofree uint32_t *tags = g_new0(uint32_t, old.count + 1);
    g_autoptr(GRWLockWriterLocker) locker G_GNUC_UNUSED =
        g_rw_lock_writer_locker_new(&map->renumbering);

    map->tags = empty_tags(map, width);
    for (uint32_t tag = 1; tag <= old.count; tag++) {
        tags[tag] = all_have_seen(old.stamps[tag]) ? 0 : NOT_YET;
    }
    for (unsigned n = 0; n < map->pages->len; n++) {
        WITH_WIDTH(old, copy_page, old, map, listed_page(map, n), tags);
    }
    munmap(old.cells, bytes_for(&old, checked_pages()));
    g_free(old.records);
    g_free(old.stamps);
    map->lanes_marked = 0;
}

/* Wider tags are taken if renumbering would cost more than marking has. */
static void make_room(TagMap *map)
{
    uint64_t elements = map->pages->len * (CHECKED_PAGE / element_size(map));

    if (map->lanes_marked >= elements || map->tags.width == WIDEST) {
        renumber(map, map->tags.width);
    }
    if (map->tags.count > greatest_tag(map->tags.width) / 2) {
        renumber(map, map->tags.width * 2);
    }
}

static uint32_t tag_for(TagMap *map, CheckedPE *pe, PTOPlace *place,
                        PTOTouch touch)
{
    uint32_t *tag = newest_tag(map, pe->number, place);

    if (*tag <= map->tags.count && map->tags.stamps[*tag] == pe->now &&
        map->tags.records[*tag]->place == place) {
        return *tag;
    }
    if (map->tags.count == map->tags.limit) {
        make_room(map);
    }
    *tag = add_tag(map, pto_shadow_record(pe, place, touch));
    return *tag;
}

/* Whole bytes are quicker, and there is only one common map to pay for. */
void pto_tags_init(TagMap *map, unsigned element_size, bool is_common)
{
    map->is_common = is_common;
    map->tags.shift = ctz32(element_size);
    map->pages = g_array_new(false, false, sizeof(uint64_t));
    map->tags = empty_tags(map, is_common ? BITS_PER_BYTE : 1);
}

void pto_tags_clear(TagMap *map)
{
    g_autoptr(GRWLockWriterLocker) locker G_GNUC_UNUSED =
        g_rw_lock_writer_locker_new(&map->renumbering);

    for (unsigned n = 0; n < map->pages->len; n++) {
        memset(cell_at(map->tags.width, &map->tags, listed_page(map, n)), 0,
               bytes_for(&map->tags, 1));
    }
    g_array_set_size(map->pages, 0);
    map->tags.count = map->lanes_marked = 0;
}

void pto_tags_keep_records(const TagMap *map)
{
    for (uint32_t tag = 1; tag <= map->tags.count; tag++) {
        pto_shadow_keep(map->tags.records[tag]);
    }
}

/* Marking */

void pto_tags_forget(TagMap *map, uint64_t start, uint64_t end)
{
    FOR_EACH_TAGGED(at, map->tags.width, &map->tags, start, end) {
        put_tag(map->tags.width, &map->tags, at, 0);
    }
}

FOR_WIDTH bool mark_own(unsigned width, Tags tags, const Lanes *lanes,
                        uint32_t tag)
{
    FOR_EACH_ADDRESS(address, lanes) {
        put_tag(width, &tags, address, tag);
    }
    return true;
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

FOR_WIDTH bool mark_common(unsigned width, Tags tags, TagMap *map,
                           const CheckedPE *pe, Lanes lanes, uint32_t tag,
                           bool replaces_all)
{
    FOR_EACH_ADDRESS(address, &lanes) {
        uint32_t old = tag_at(width, &tags, address);
        Stamp stamp = tags.stamps[old];

        fetch(width, &tags, &lanes, OFFSET_OF_ADDRESS, LANES_AHEAD, true);
        if (unlikely(!comes_before(pe, stamp))) {
            return false;
        }
        if (replaces_all || stamp <= map->past[stamp % CHECKED_PES] ||
            !touch_writes(tags.records[old]->touch) ||
            (stamp != pe->now && is_past(map, stamp))) {
            put_tag(width, &tags, address, tag);
        } else if (stamp != pe->now) {
            return false;
        }
    }
    return true;
}

FOR_WIDTH void fetch_first(unsigned width, Tags tags, Lanes lanes)
{
    for (int n = 0; n < LANES_AHEAD; n++) {
        fetch(width, &tags, &lanes, lanes.offsets, n, true);
    }
}

bool pto_tags_mark(TagMap *map, CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                   const Lanes *lanes)
{
    uint32_t tag;

    WITH_WIDTH(map->tags, fetch_first, map->tags, *lanes);
    tag = tag_for(map, pe, place, touch);
    map->lanes_marked += lanes->rows * lanes->columns;
    if (!map->is_common) {
        return WITH_WIDTH(map->tags, mark_own, map->tags, lanes, tag);
    }
    map->has_writes |= touch_writes(touch);
    return WITH_WIDTH(map->tags, mark_common, map->tags, map, pe, *lanes, tag,
                      touch_writes(touch) || !map->has_writes);
}

/* Searching */

/* Two places make one finding, but a poll learns from each of its stores. */
static void __attribute__((noinline))
list_conflict(CheckedPE *pe, PTOTouch touch, const Record *record,
              uint64_t address)
{
    if (!may_race(touch, record->touch)) {
        return;
    }
    for (unsigned n = 0; n < pe->conflicts->len; n++) {
        const Conflict *listed = &g_array_index(pe->conflicts, Conflict, n);

        if (listed->earlier.place == record->place &&
            (listed->earlier.stamp == record->stamp ||
             address - listed->address >= FLAG_BYTES)) {
            return;
        }
    }
    g_array_append_vals(pe->conflicts, &(Conflict) { *record, address }, 1);
}

FOR_WIDTH void meet(unsigned width, const Tags *tags, CheckedPE *pe,
                    PTOTouch touch, uint64_t address)
{
    uint32_t tag = tag_at(width, tags, address);

    if (unlikely(!is_before(pe, tags, tag))) {
        list_conflict(pe, touch, tags->records[tag], address);
    }
}

FOR_WIDTH void meet_lanes(unsigned width, Tags tags, CheckedPE *pe,
                          PTOTouch touch, Lanes lanes)
{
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
    g_rw_lock_reader_lock(&map->renumbering);
    WITH_WIDTH(map->tags, meet_lanes, map->tags, pe, touch, *lanes);
    g_rw_lock_reader_unlock(&map->renumbering);
}

void pto_tags_meet_range(TagMap *map, CheckedPE *pe, PTOTouch touch,
                         uint64_t start, uint64_t end)
{
    g_rw_lock_reader_lock(&map->renumbering);
    WITH_WIDTH(map->tags, meet_range, map->tags, pe, touch, start, end);
    g_rw_lock_reader_unlock(&map->renumbering);
}
