/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The cells of a map of tags, for the files that make one up
 */
#ifndef PTO_OBSERVE_CHECK_CELLS_H
#define PTO_OBSERVE_CHECK_CELLS_H

#include "observe/check/tags.h"

#define WIDEST 32
#define HINTED_PLACES 1024
#define NEVER_SEEN UINT64_MAX /* the stamp of a vague tag */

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

static inline uint64_t bytes_for(const Tags *tags, uint64_t pages)
{
    return (pages * CHECKED_PAGE >> tags->shift) * tags->width / BITS_PER_BYTE;
}

static inline uint64_t listed_page(const TagMap *map, unsigned n)
{
    return g_array_index(map->pages, uint64_t, n) * CHECKED_PAGE;
}

static inline uint64_t listed_elements(const TagMap *map)
{
    return map->pages->len * (uint64_t)CHECKED_PAGE >> map->tags.shift;
}

static inline bool has_memory_for_pages(const TagMap *map)
{
    return map->ready_pages == map->pages->len;
}

/* The one that @place has had since the PE's last tick, or 0. */
static inline uint32_t tag_in_use(const TagMap *map, const CheckedPE *pe,
                                  const PTOPlace *place)
{
    const uint32_t *hints = map->by_place[pe->number];
    uint32_t tag = hints ? hints[place->number % HINTED_PLACES] : 0;

    return tag <= qatomic_load_acquire(&map->tags.count) &&
           map->tags.stamps[tag] == pe->now &&
           map->tags.records[tag]->place == place ? tag : 0;
}

/* cells.c */

/* All are 0. The earlier ones are the caller's to free. */
void pto_cells_make(TagMap *map, unsigned width);
void pto_cells_free(const Tags *tags);
/* What the map takes, with room for one more tag. */
uint64_t pto_cells_memory(const TagMap *map);
/* Gets the memory to mark the listed pages, in tags @times as wide. */
bool pto_cells_claim(TagMap *map, unsigned times);

/* tags.c */

/* Waits for those who search it. Others wait until it is opened again. */
void pto_tags_shut(TagMap *map);

static inline void open_tags(TagMap *map)
{
    qatomic_store_release(&map->is_shut, false);
}

/* numbering.c */

/* The tag in use, or else a new one. 0 if the allowance has no room. */
uint32_t pto_tag_for(TagMap *map, CheckedPE *pe, PTOPlace *place,
                     PTOTouch touch);

#endif
