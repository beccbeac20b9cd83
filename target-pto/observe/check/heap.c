/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The blocks that the program's allocator has given out
 *
 * A freed block stays, as far as no other takes its place. Blocks are listed by
 * the page that they start in: a tree's nodes would be larger than most blocks.
 */
#include "qemu/osdep.h"
#include "qemu/bitmap.h"
#include "qemu/units.h"
#include "observe/check/internal.h"

#define PAGE (4 * KiB)

typedef struct Block {
    uint64_t start, size, made, freed;
} Block;

static GArray **lists; /* for each page, ascending */
static unsigned long *listed;
/* No block lies outside these. They are read without the lock. */
static uint64_t lowest, highest;

/* A place among all the blocks. */
typedef struct Cursor {
    uint64_t page;
    unsigned index;
} Cursor;

static uint64_t page_count(void)
{
    return DIV_ROUND_UP(pto_checker.machine.ram_size, PAGE);
}

static void note_change(void)
{
    qatomic_set(&pto_checker.heap_version, pto_checker.heap_version + 1);
}

void pto_heap_blocks_reset(void)
{
    uint64_t pages = page_count();

    if (!lists) {
        lists = g_new0(GArray *, pages);
        listed = bitmap_new((long)pages);
    }
    for (uint64_t page = find_first_bit(listed, pages); page < pages;
         page = find_next_bit(listed, pages, page + 1)) {
        g_clear_pointer(&lists[page], g_array_unref);
        clear_bit((long)page, listed);
    }
    lowest = UINT64_MAX;
    highest = 0;
    note_change();
}

static Block *block_of(Cursor cursor)
{
    return &g_array_index(lists[cursor.page], Block, cursor.index);
}

/* How many blocks of its page start at or below @address. */
static unsigned count_up_to(uint64_t address)
{
    const GArray *list = lists[address / PAGE];
    unsigned low = 0, high = list ? list->len : 0;

    while (low < high) {
        unsigned middle = (low + high) / 2;

        if (g_array_index(list, Block, middle).start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Finds the lowest block that overlaps the range. */
static bool find(uint64_t start, uint64_t end, Cursor *found)
{
    uint64_t page = start / PAGE, pages = DIV_ROUND_UP(end, PAGE);
    unsigned count = count_up_to(start);

    *found = (Cursor) { page, count - 1 };
    if (!count) {
        found->page = find_last_bit(listed, page);
        found->index = found->page < page ? lists[found->page]->len - 1 : -1;
    }
    if (found->index != -1U &&
        start - block_of(*found)->start < block_of(*found)->size) {
        return true;
    }
    *found = (Cursor) { page, count };
    if (!lists[page] || count == lists[page]->len) {
        *found = (Cursor) { find_next_bit(listed, pages, page + 1), 0 };
    }
    return found->page < pages && block_of(*found)->start < end;
}

static Region region_of(const Block *block)
{
    return (Region) {
        REGION_HEAP, block->start, block->size, NULL, block->made, block->freed,
    };
}

static Region first_block(uint64_t address, uint64_t size, bool only_freed)
{
    uint64_t start = MAX(address, qatomic_read(&lowest));
    uint64_t end = MIN(address + size, qatomic_read(&highest));
    Cursor cursor;

    if (start >= end) {
        return (Region) { };
    }
    QEMU_LOCK_GUARD(&pto_checker_lock);
    while (start < end && find(start, end, &cursor)) {
        const Block *block = block_of(cursor);

        if (block->freed || !only_freed) {
            return region_of(block);
        }
        start = block->start + block->size;
    }
    return (Region) { };
}

Region pto_block_at(uint64_t address)
{
    return first_block(address, 1, false);
}

Region pto_freed_block_in(uint64_t address, uint64_t size)
{
    return first_block(address, size, true);
}

static void insert(Block block)
{
    uint64_t page = block.start / PAGE;

    if (!lists[page]) {
        lists[page] = g_array_new(false, false, sizeof(Block));
    }
    set_bit((long)page, listed);
    g_array_insert_val(lists[page], count_up_to(block.start), block);
    qatomic_set(&lowest, MIN(lowest, block.start));
    qatomic_set(&highest, MAX(highest, block.start + block.size));
}

static Block take_out(Cursor cursor)
{
    Block block = *block_of(cursor);

    if (!g_array_remove_index(lists[cursor.page], cursor.index)->len) {
        g_clear_pointer(&lists[cursor.page], g_array_unref);
        clear_bit((long)cursor.page, listed);
    }
    return block;
}

void pto_block_put(uint64_t address, uint64_t size, uint64_t made)
{
    uint64_t end = address + size;
    Cursor cursor;

    if (end <= address || end > pto_checker.machine.ram_size) {
        return;
    }
    QEMU_LOCK_GUARD(&pto_checker_lock);
    note_change();
    while (find(address, end, &cursor)) {
        Block *same = block_of(cursor), old;

        if (made && same->start == address && same->size == size) {
            *same = (Block) { address, size, made };
            return;
        }
        old = take_out(cursor);
        if (old.freed && old.start < address) {
            insert((Block) {
                old.start, address - old.start, old.made, old.freed,
            });
        }
        if (old.freed && old.start + old.size > end) {
            insert((Block) {
                end, old.start + old.size - end, old.made, old.freed,
            });
        }
    }
    if (made) {
        insert((Block) { address, size, made });
    }
}

Region pto_block_free(uint64_t address, uint64_t freed)
{
    Region region = { };
    Cursor cursor;

    QEMU_LOCK_GUARD(&pto_checker_lock);
    if (address < highest && find(address, address + 1, &cursor) &&
        block_of(cursor)->start == address && !block_of(cursor)->freed) {
        region = region_of(block_of(cursor));
        block_of(cursor)->freed = freed;
        note_change();
    }
    return region;
}
