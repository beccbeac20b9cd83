/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host's memory behind a map of tags
 */
#include "qemu/osdep.h"
#include "qemu/madvise.h"
#include "observe/check/cells.h"
#include "observe/check/items.h"

#define HUGE_PAGE (2 * MiB)
#define TAGS_PER_CHARGE 64
#define MARGIN 4 /* one part in so many */

/* Notes that @pages of RAM from @first on may come to have cells. */
static void note_resident(TagMap *map, uint64_t first, uint64_t pages)
{
    /* The host gives memory in pages, and one may have the cells of many. */
    int shift = MAX(ctz64(CHECKED_PAGE) - ctz64(bytes_for(&map->tags, 1)), 0);

    for (uint64_t n = first >> shift; n << shift < first + pages; n++) {
        map->resident_count += !test_and_set_bit(n, map->resident) << shift;
    }
}

void pto_tags_list_page(TagMap *map, uint64_t page)
{
    g_array_append_val(map->pages, page);
    map->first_page = MIN(map->first_page, page);
    map->end_page = MAX(map->end_page, page + 1);
    note_resident(map, page, 1);
    pto_allowance_count_page(&map->portion, page);
}

/* Random lanes miss the host's TLB, and small pages are slow to come by. */
static void use_huge_pages(TagMap *map)
{
    uint64_t per_huge_page = HUGE_PAGE / bytes_for(&map->tags, 1);
    uint64_t start = ROUND_UP(map->first_page, per_huge_page);
    uint64_t end = ROUND_DOWN(map->end_page, per_huge_page);

    if (start < end && map->end_page - map->first_page <= 2 * map->pages->len &&
        map->pages->len > map->pages_when_advised * 2) {
        for (unsigned n = 0; n < map->layers; n++) {
            qemu_madvise(cell_at(map->tags.width, &map->tags,
                                 start * CHECKED_PAGE + n * layer_size()),
                         bytes_for(&map->tags, end - start), QEMU_MADV_HUGEPAGE);
        }
        note_resident(map, start, end - start);
        map->pages_when_advised = map->pages->len;
    }
}

/*
 * Cells are read before they are written. The host would map its page of zeros
 * for that, and then interrupt all its cores to take it away again.
 */
static void populate(TagMap *map)
{
    for (unsigned n = map->ready_pages * map->layers; n < listed_pages(map);
         n++) {
        uint8_t *cells =
            cell_at(map->tags.width, &map->tags, listed_page(map, n));

        for (size_t at = 0; at < bytes_for(&map->tags, 1); at += CHECKED_PAGE) {
            qatomic_or(cells + at, 0);
        }
    }
    map->ready_pages = map->pages->len;
}

static uint64_t reserved_bytes(const Tags *tags)
{
    return bytes_for(tags, MOST_LAYERS * layer_size() / CHECKED_PAGE);
}

void pto_cells_make(TagMap *map, unsigned width)
{
    map->tags.width = width;
    map->tags.cells = pto_reserve_zeros(reserved_bytes(&map->tags));
    bitmap_zero(map->resident, checked_pages());
    map->resident_count = map->pages_when_advised = map->ready_pages = 0;
    for (unsigned n = 0; n < map->pages->len; n++) {
        note_resident(map, g_array_index(map->pages, uint64_t, n), 1);
    }
    use_huge_pages(map);
    populate(map);
}

void pto_cells_free(const Tags *tags)
{
    munmap(tags->cells, reserved_bytes(tags));
}

uint64_t pto_cells_memory(const TagMap *map, unsigned times)
{
    size_t per_tag = sizeof(Record) + sizeof(Record *) + sizeof(Stamp) +
                     sizeof(bool);
    /* Its numbers are few, and are not to take the room of its later pages. */
    bool is_exempt = map->kind == TAGS_COMMON && map->tags.width * times < WIDEST;

    return bytes_for(&map->tags, map->resident_count) * map->layers * times +
           map->pages->len * sizeof(uint64_t) +
           (is_exempt ? 0 : ROUND_UP(map->count + 1, TAGS_PER_CHARGE) * per_tag);
}

/*
 * Tags never narrow again, and pages that then found no room would be vague.
 * Other maps may have grown by the time that they come.
 */
bool pto_cells_may_double(const TagMap *map)
{
    uint64_t per_page = 2 * map->layers * bytes_for(&map->tags, 1);
    uint64_t later = MAX(map->expected_pages, map->pages->len) - map->pages->len;
    uint64_t unearned =
        later * (MAX(per_page, ALLOWANCE_PER_PAGE) - ALLOWANCE_PER_PAGE);

    return pto_allowance_lets(&map->portion, pto_cells_memory(map, 2) +
                                                 unearned + unearned / MARGIN);
}

bool pto_cells_claim(TagMap *map, unsigned times)
{
    bool has_new_pages = !has_memory_for_pages(map);
    uint64_t bytes;

    if (unlikely(has_new_pages)) {
        use_huge_pages(map);
    }
    bytes = pto_cells_memory(map, times);
    if (unlikely(bytes > map->portion.bytes) && map->kind != TAGS_VAGUE) {
        if (!pto_allowance_lets(&map->portion, bytes)) {
            return false;
        }
        pto_allowance_change(&map->portion, bytes);
    }
    if (unlikely(has_new_pages)) {
        populate(map);
    }
    return true;
}

bool pto_cells_add_layer(TagMap *map)
{
    if (!pto_cells_may_double(map) || !pto_cells_claim(map, MOST_LAYERS)) {
        return false;
    }
    qatomic_set(&map->layers, MOST_LAYERS);
    map->pages_when_advised = map->ready_pages = 0;
    use_huge_pages(map);
    populate(map);
    return true;
}
