/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The cells of a map of tags, for the files that make one up
 */
#ifndef PTO_OBSERVE_CHECK_CELLS_H
#define PTO_OBSERVE_CHECK_CELLS_H

#include "qemu/units.h"
#include "observe/check/tags.h"

#define WIDEST 32
#define NUMBER_BITS 24
#define MOST_LAYERS 2
#define PLENTY_OF_LANES 8 /* for each element */
#define LAYER_ALIGNMENT (128 * MiB) /* a huge page of the densest cells */
#define HINTED_PLACES 1024
#define NEVER_SEEN UINT64_MAX /* the stamp of a vague tag */

/* Makes @body for each width, which is then a constant. */
#define WITH_WIDTH(tags, body, ...)                 \
    ((tags).width == 1 ? body(1, __VA_ARGS__) :     \
     (tags).width == 2 ? body(2, __VA_ARGS__) :     \
     (tags).width == 4 ? body(4, __VA_ARGS__) :     \
     WITH_WHOLE_WIDTH(tags, body, __VA_ARGS__))

/* For a common map, whose tags are whole bytes. */
#define WITH_WHOLE_WIDTH(tags, body, ...)           \
    ((tags).width == 8 ? body(8, __VA_ARGS__) :     \
     (tags).width == 16 ? body(16, __VA_ARGS__) : body(WIDEST, __VA_ARGS__))

#define FOR_WIDTH \
    static inline QEMU_ALWAYS_INLINE

static inline uint32_t greatest_tag(unsigned width)
{
    return MAKE_64BIT_MASK(0, width);
}

/*
 * A tag is the number of a record. The widest also count the ticks since, so
 * that a loop with an atomic instruction seldom needs another record.
 */

static inline uint32_t number_in(uint32_t tag)
{
    return extract32(tag, 0, NUMBER_BITS);
}

static inline Stamp delay_in(uint32_t tag)
{
    return (tag >> NUMBER_BITS) * CHECKED_PES;
}

#define MOST_DELAY delay_in(UINT32_MAX)

static inline const Record *record_of_tag(const Tags *tags, uint32_t tag)
{
    return tags->records[number_in(tag)];
}

static inline Stamp stamp_of_tag(const Tags *tags, uint32_t tag)
{
    return qatomic_load_acquire(&tags->stamps[number_in(tag)]) + delay_in(tag);
}

/* Whoever polls for a store should learn what its PE knew at that very tick. */
static inline bool may_last(const Tags *tags, uint32_t tag)
{
    return tag && !qatomic_read(&record_of_tag(tags, tag)->place->raises_flags);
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

/* The cells of the second layer are those of addresses so far above. */
static inline uint64_t layer_size(void)
{
    return ROUND_UP(pto_checker.machine.ram_size, LAYER_ALIGNMENT);
}

/* Counted in each layer. */
static inline unsigned listed_pages(const TagMap *map)
{
    return map->pages->len * map->layers;
}

static inline uint64_t listed_page(const TagMap *map, unsigned n)
{
    return g_array_index(map->pages, uint64_t, n / map->layers) * CHECKED_PAGE +
           n % map->layers * layer_size();
}

static inline uint64_t listed_elements(const TagMap *map)
{
    return listed_pages(map) * (uint64_t)CHECKED_PAGE >> map->tags.shift;
}

/* Then to visit all its elements is not felt. */
static inline bool has_had_plenty(const TagMap *map)
{
    return map->lanes_offered >= listed_elements(map) * PLENTY_OF_LANES;
}

static inline bool has_memory_for_pages(const TagMap *map)
{
    return map->ready_pages == map->pages->len;
}

/* The one that the PE last took for @place, or 0. */
static inline uint32_t last_tag(const TagMap *map, const CheckedPE *pe,
                                const PTOPlace *place)
{
    const Hint *hints = map->by_place[pe->number];
    const Hint *hint = hints ? &hints[place->number % HINTED_PLACES] : NULL;

    return hint && hint->numbering == map->numbering &&
           record_of_tag(&map->tags, hint->tag)->place == place ? hint->tag : 0;
}

/* The same, if that was since its last tick. */
static inline uint32_t tag_in_use(const TagMap *map, const CheckedPE *pe,
                                  const PTOPlace *place)
{
    uint32_t tag = last_tag(map, pe, place);

    return stamp_of_tag(&map->tags, tag) == pe->now ? tag : 0;
}

/* cells.c */

/* All are 0. The earlier ones are the caller's to free. */
void pto_cells_make(TagMap *map, unsigned width);
void pto_cells_free(const Tags *tags);
/* What the map takes in tags @times as wide, with room for one more. */
uint64_t pto_cells_memory(const TagMap *map, unsigned times);
/* Whether there is room for twice that, and for the pages that it expects. */
bool pto_cells_may_double(const TagMap *map);
/* Gets the memory to mark the listed pages, in tags @times as wide. */
bool pto_cells_claim(TagMap *map, unsigned times);
/* False if the allowance has no room for it. */
bool pto_cells_add_layer(TagMap *map);

/* common.c */

/* The first @count lanes, which no other PE may be marking. Fetches the next. */
Marking pto_common_mark(TagMap *map, CheckedPE *pe, const Lanes *lanes,
                        size_t count, uint32_t tag);

/* stripes.c */

/* As pto_tags_mark() for a common map, once there is a @tag. */
Marking pto_stripes_mark(TagMap *map, CheckedPE *pe, const Lanes *lanes,
                         uint32_t tag, QemuSpin *lock);

/* numbering.c */

uint32_t pto_tag_add(TagMap *map, const Record *record, Stamp stamp);
/* The tag in use, or else a new one. 0 if the allowance has no room. */
uint32_t pto_tag_for(TagMap *map, CheckedPE *pe, PTOPlace *place,
                     PTOTouch touch);

/* merging.c */

/* While renumbering: gives a new tag to each group of the @count old ones. */
void pto_tags_merge(TagMap *map, const Tags *old, uint32_t count,
                    uint32_t *new_tags);
/* Lets a tag stand for all ticks until now, if it is the PE's and it can. */
bool pto_tag_stretch(TagMap *map, const CheckedPE *pe, uint32_t tag);
/* The same for the newest of @place. Gives it, or 0. */
uint32_t pto_tag_stretch_newest(TagMap *map, const CheckedPE *pe,
                                const PTOPlace *place, bool has_room);

#endif
