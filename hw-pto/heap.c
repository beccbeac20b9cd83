/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * brk, mmap and munmap for a process, from the RAM that is left (D18)
 */
#include "qemu/osdep.h"
#include "qemu/bitmap.h"
#include "migration/vmstate.h"
#include "system/reset.h"
#include "heap.h"
#include "host/hostcall.h"
#include "virt.h"

#define PAGE (4 * KiB)
/* Below this, a pointer is more likely null than not. */
#define LOWEST_ADDRESS (64 * KiB)

#define GUEST_MAP_FIXED 0x10
#define GUEST_MAP_ANONYMOUS 0x20

/*
 * A bit for each page of RAM, the highest first: mappings then go downwards,
 * and leave the break room to grow.
 */
typedef struct Heap {
    int32_t pages;
    unsigned long *foreign; /* to the heap: images, stacks and devices */
    unsigned long *taken;   /* those too */
    uint64_t first_break, current_break;
} Heap;

static Heap heap;

typedef struct Pages {
    long first, count;
} Pages;

/* False if they are not all in RAM. */
static bool find_pages(uint64_t address, uint64_t size, Pages *pages)
{
    uint64_t ram_size = heap.pages * PAGE;

    if (address > ram_size || size > ram_size - address) {
        return false;
    }
    pages->count = DIV_ROUND_UP(size, PAGE);
    pages->first = heap.pages - address / PAGE - pages->count;
    return true;
}

static bool any_set(const unsigned long *map, Pages pages)
{
    long end = pages.first + pages.count;

    return find_next_bit(map, end, pages.first) < end;
}

static uint64_t take(Pages pages)
{
    uint64_t address = (heap.pages - pages.first - pages.count) * PAGE;

    bitmap_set(heap.taken, pages.first, pages.count);
    pto_virt_clear_ram(address, pages.count * PAGE);
    return address;
}

static void release(Pages pages)
{
    for (long i = pages.first; i < pages.first + pages.count; i++) {
        if (!test_bit(i, heap.foreign)) {
            clear_bit(i, heap.taken);
        }
    }
}

/* It fails by giving the old break. */
static int64_t call_brk(PTOHostCall *call)
{
    uint64_t old = heap.current_break, new = call->arg[0];
    uint64_t old_end = ROUND_UP(old, PAGE), new_end = ROUND_UP(new, PAGE);
    Pages pages;

    if (new < heap.first_break || new_end < new ||
        !find_pages(MIN(old_end, new_end),
                    MAX(old_end, new_end) - MIN(old_end, new_end), &pages)) {
        return old;
    }
    if (new < old) {
        release(pages);
    } else if (any_set(heap.taken, pages)) {
        return old;
    } else {
        pto_virt_clear_ram(old, MIN(new, old_end) - old);
        take(pages);
    }
    heap.current_break = new;
    return new;
}

static int64_t call_mmap(PTOHostCall *call)
{
    uint64_t address = call->arg[0], size = call->arg[1], flags = call->arg[3];
    bool fixed = flags & GUEST_MAP_FIXED;
    Pages pages;

    if (!size || (fixed && address % PAGE)) {
        return -EINVAL;
    }
    if (!(flags & GUEST_MAP_ANONYMOUS)) {
        return -ENODEV;
    }
    if (!find_pages(fixed ? address : 0, size, &pages)) {
        return -ENOMEM;
    }
    if (fixed) {
        return any_set(heap.foreign, pages) ? -ENOMEM : take(pages);
    }
    pages.first = bitmap_find_next_zero_area(heap.taken, heap.pages, 0,
                                             pages.count, 0);
    return pages.first + pages.count > heap.pages ? -ENOMEM : take(pages);
}

static int64_t call_munmap(PTOHostCall *call)
{
    Pages pages;

    if (call->arg[0] % PAGE || !call->arg[1] ||
        !find_pages(call->arg[0], call->arg[1], &pages)) {
        return -EINVAL;
    }
    release(pages);
    return 0;
}

static void heap_reset(void *opaque)
{
    bitmap_copy(heap.taken, heap.foreign, heap.pages);
    heap.current_break = heap.first_break;
}

static bool break_valid(void *opaque, int version)
{
    return heap.current_break >= heap.first_break &&
           heap.current_break <= heap.pages * PAGE;
}

static const VMStateDescription vmstate_heap = {
    .name = "pto-heap",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_INT32_EQUAL(pages, Heap, "the size of RAM differs"),
        VMSTATE_BITMAP(taken, Heap, 1, pages),
        VMSTATE_UINT64(current_break, Heap),
        VMSTATE_VALIDATE("break", break_valid),
        VMSTATE_END_OF_LIST()
    },
};

void pto_heap_init(const GArray *free_ram, uint64_t image_end)
{
    static const PTOHostRow rows[] = {
        { PTO_HOST_BRK, call_brk },
        { PTO_HOST_MMAP, call_mmap },
        { PTO_HOST_MUNMAP, call_munmap },
    };

    heap.pages = MIN(current_machine->ram_size / PAGE, INT32_MAX);
    heap.foreign = bitmap_new(heap.pages);
    heap.taken = bitmap_new(heap.pages);
    heap.first_break = ROUND_UP(MAX(image_end, LOWEST_ADDRESS), PAGE);

    bitmap_fill(heap.foreign, heap.pages);
    for (int i = 0; i < free_ram->len; i++) {
        const MemMapEntry *range = &g_array_index(free_ram, MemMapEntry, i);
        uint64_t start = ROUND_UP(MAX(range->base, LOWEST_ADDRESS), PAGE);
        uint64_t end = ROUND_DOWN(range->base + range->size, PAGE);
        Pages pages;

        if (start < end && find_pages(start, end - start, &pages)) {
            bitmap_clear(heap.foreign, pages.first, pages.count);
        }
    }
    pto_host_add_calls(rows, ARRAY_SIZE(rows));
    qemu_register_reset(heap_reset, NULL);
    vmstate_register(NULL, 0, &vmstate_heap, &heap);
}
