/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PE's address space on a board
 *
 * Every virtual address becomes a physical one in translate(). QEMU's TLB keeps
 * the answer for a page. A window keeps the host's address of a whole run of
 * physical RAM, so that a tile is checked by its two ends. Unlike the TLB, it
 * is free for another thread to use while the PE waits.
 */
#include "qemu/osdep.h"
#include "qemu/bitmap.h"
#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "exec/cputlb.h"
#include "exec/exec-all.h"
#include "exec/memory.h"
#include "pe/space.h"
#include "system/memory.h"
#include "system/mmu.h"
#include "tcg/memory.h"
#include "trace.h"

/* More than the runs that the board's devices cut its RAM into. */
#define WINDOWS 8

#define MAX_TLB_ENTRIES 16384
#define FILLS_PER_ENTRY 8

typedef struct Window {
    uint64_t start, size;
    MemoryRegionCache cache;
} Window;

struct PTOWindows {
    Window window[WINDOWS];
    unsigned count;
    unsigned tlb_fills; /* since the TLB was last let grow */
};

/* The physical pages that any PE has ever fetched from, modulo their count. */
#define FETCHED_PAGES (1UL << 20)
static DECLARE_BITMAP(fetched, FETCHED_PAGES);

/* QEMU's bitmap searches would race with a PE that sets a bit. */
static inline bool any_fetched(uint64_t page, uint64_t end)
{
    for (; page < end; page = ROUND_UP(page + 1, BITS_PER_LONG)) {
        uint64_t rest = qatomic_read(&fetched[BIT_WORD(page)]) >>
                        (page % BITS_PER_LONG);

        if (rest) {
            return page + ctz64(rest) < end;
        }
    }
    return false;
}

static inline PTOMapping translate(CPUPTOState *env, uint64_t address,
                                   uint64_t length)
{
    return pto_is_paged(env) ? pto_mmu_translate(env, address, length)
                             : (PTOMapping) { address, length, PAGE_RWX };
}

static Window *known_window(CPUPTOState *env, hwaddr physical)
{
    Window *window = env->windows->window;

    do {
        if (likely(physical - window->start < window->size)) {
            return window;
        }
    } while (++window < env->windows->window + WINDOWS);
    return NULL;
}

static uint64_t rest_of_window(const Window *window, hwaddr physical)
{
    return window->size - (physical - window->start);
}

static uint8_t *in_window(const Window *window, hwaddr physical,
                          uint64_t length)
{
    return window && length <= rest_of_window(window, physical)
               ? window->cache.ptr + (physical - window->start) : NULL;
}

inline void *pto_physical_ram(CPUPTOState *env, hwaddr physical,
                              uint64_t length)
{
    return in_window(known_window(env, physical), physical, length);
}

/* The caller holds the RCU lock. */
static MemoryRegion *find_region(CPUPTOState *env, hwaddr physical,
                                 hwaddr *offset, hwaddr *length)
{
    return address_space_translate(env_cpu(env)->as, physical, offset, length,
                                   false, MEMTXATTRS_UNSPECIFIED);
}

static PTOExtent find_physical(CPUPTOState *env, hwaddr physical,
                               uint64_t length)
{
    PTOExtent extent = { .length = MIN(length - 1, ~physical) + 1 };
    const Window *window = known_window(env, physical);
    MemoryRegion *mr;
    hwaddr offset;

    if (likely(window)) {
        return (PTOExtent) {
            .length = MIN(length, rest_of_window(window, physical)),
            .prot = PAGE_RWX, .host = in_window(window, physical, 1),
        };
    }
    RCU_READ_LOCK_GUARD();
    mr = find_region(env, physical, &offset, &extent.length);
    if (memory_region_is_ram(mr)) {
        extent.prot = PAGE_READ | PAGE_EXEC | (mr->readonly ? 0 : PAGE_WRITE);
        extent.host = (uint8_t *)memory_region_get_ram_ptr(mr) + offset;
    } else if (memory_region_is_mapped(mr)) { /* else it stands for nothing */
        extent.prot = PAGE_READ | PAGE_WRITE;
        extent.length = MIN(extent.length, memory_region_size(mr) - offset);
    }
    return extent;
}

static PTOExtent extent_of(CPUPTOState *env, const PTOMapping *mapping)
{
    PTOExtent extent = { .length = mapping->length };

    if (mapping->prot) {
        extent = find_physical(env, mapping->physical, mapping->length);
        extent.prot &= mapping->prot;
    }
    extent.page = mapping->page;
    return extent;
}

PTOExtent pto_space_find(CPUPTOState *env, uint64_t address, uint64_t length)
{
    PTOMapping mapping = translate(env, address, length);

    return extent_of(env, &mapping);
}

bool pto_space_device_accepts(CPUPTOState *env, uint64_t address, unsigned size,
                              MMUAccessType type)
{
    hwaddr offset, length = size;
    MemoryRegion *mr;

    RCU_READ_LOCK_GUARD();
    mr = find_region(env, translate(env, address, 1).physical, &offset,
                     &length);
    return memory_region_access_valid(mr, offset, size, type == MMU_DATA_STORE,
                                      MEMTXATTRS_UNSPECIFIED);
}

void pto_space_device_access(CPUPTOState *env, uint64_t address, void *data,
                             unsigned size, MMUAccessType type)
{
    PTOMapping mapping = translate(env, address, size);

    /* Another PE may just have changed the tables. */
    if (mapping.length == size && pto_prot_allows(mapping.prot, type)) {
        address_space_rw(env_cpu(env)->as, mapping.physical,
                         MEMTXATTRS_UNSPECIFIED, data, size,
                         type == MMU_DATA_STORE);
    }
}

/* A range may be plain across the end of a table, too. */
static __attribute__((noinline)) uint8_t *
plain_pages(CPUPTOState *env, uint64_t address, uint64_t length)
{
    hwaddr physical = 0;

    for (uint64_t done = 0; done < length;) {
        PTOMapping mapping = translate(env, address + done, length - done);

        physical = done ? physical : mapping.physical;
        if (~mapping.prot & (PAGE_READ | PAGE_WRITE) ||
            mapping.physical != physical + done) {
            return NULL;
        }
        done += mapping.length;
    }
    return pto_physical_ram(env, physical, length);
}

uint8_t *pto_memory_plain(CPUPTOState *env, uint64_t address, uint64_t length)
{
    if (unlikely(!QTAILQ_EMPTY(&env_cpu(env)->watchpoints) ||
                 pto_is_traced(env))) {
        return NULL;
    }
    return pto_is_paged(env) ? plain_pages(env, address, length)
                             : pto_physical_ram(env, address, length);
}

/* Stores */

/* The TLB is quicker than a walk, and than QEMU's bitmaps. */
static bool tlb_covers(CPUPTOState *env, uint64_t address, uint64_t length)
{
    return length <= TARGET_PAGE_SIZE - address % TARGET_PAGE_SIZE &&
           pto_is_current(env);
}

static void dirty_all(CPUPTOState *env)
{
    for (unsigned n = 0; n < env->windows->count; n++) {
        Window *window = &env->windows->window[n];

        address_space_cache_invalidate(&window->cache, 0, window->size);
    }
}

void pto_space_dirty(CPUPTOState *env, uint64_t address, uint64_t length)
{
    while (length) {
        PTOMapping mapping = translate(env, address, length);
        Window *window = known_window(env, mapping.physical);
        uint64_t part;

        if (unlikely(mapping.page.absent)) {
            /* Another PE has unmapped what was written. */
            dirty_all(env);
            return;
        }
        if (!window) {
            return;
        }
        part = MIN(mapping.length, rest_of_window(window, mapping.physical));
        address_space_cache_invalidate(&window->cache,
                                       mapping.physical - window->start, part);
        address += part;
        length -= part;
    }
}

/* Whether stores there may have code to drop, or a migration to tell. */
static inline bool needs_notice(hwaddr physical, uint64_t length)
{
    uint64_t start = physical % (FETCHED_PAGES * TARGET_PAGE_SIZE);
    uint64_t first = start / TARGET_PAGE_SIZE;
    uint64_t end = DIV_ROUND_UP(start + length, TARGET_PAGE_SIZE);

    return qatomic_read(&global_dirty_tracking) || end > FETCHED_PAGES ||
           any_fetched(first, end);
}

static void __attribute__((noinline))
note_written(CPUPTOState *env, uint64_t address, uint64_t length)
{
    if (!tlb_covers(env, address, length) ||
        probe_access_full_mmu(env, address, (int)length, MMU_DATA_STORE,
                              (int)env->mmu_index, NULL,
                              NULL) & ~TLB_WATCHPOINT) {
        pto_space_dirty(env, address, length);
    }
}

void pto_memory_written(CPUPTOState *env, uint64_t address, uint64_t length)
{
    pto_note_store(env, address, length);
    if (pto_is_paged(env) || needs_notice(address, length)) {
        note_written(env, address, length);
    }
}

bool pto_memory_tracked(CPUPTOState *env, uint64_t address, uint64_t length)
{
    PTOMapping mapping;

    if (pto_is_reserved(env, address, length)) {
        return true;
    }
    if (tlb_covers(env, address, length) &&
        tlb_vaddr_to_host(env, address, MMU_DATA_STORE, (int)env->mmu_index)) {
        return false;
    }
    mapping = translate(env, address, length);
    return mapping.page.absent || mapping.length < length ||
           needs_notice(mapping.physical, length);
}

/* Life cycle */

static void close_windows(PTOWindows *windows)
{
    while (windows->count) {
        Window *window = &windows->window[--windows->count];

        address_space_cache_destroy(&window->cache);
        window->size = 0;
    }
}

static void open_window(CPUPTOState *env, hwaddr start, uint64_t size)
{
    Window *window;

    g_assert(env->windows->count < WINDOWS);
    window = &env->windows->window[env->windows->count++];
    window->start = start;
    window->size = address_space_cache_init(&window->cache, env_cpu(env)->as,
                                            start, size, true);
    trace_pto_window(env_cpu(env)->cpu_index, window->start, window->size);
}

/* RAM begins at 0, and has no holes but for the devices that lie over it. */
void pto_space_flush(CPUPTOState *env)
{
    PTOExtent extent;

    close_windows(env->windows);
    for (hwaddr at = 0; (extent = find_physical(env, at, INT64_MAX)).prot;
         at += extent.length) {
        if (extent.prot == PAGE_RWX) {
            open_window(env, at, extent.length);
        }
    }
    env->ram_end = pto_config(env)->mmu ? 0 : env->windows->window[0].size;
}

void pto_space_init(CPUPTOState *env)
{
    env->windows = g_new0(PTOWindows, 1);
}

void pto_space_finalize(CPUPTOState *env)
{
    close_windows(env->windows);
    g_free(env->windows);
}

/* QEMU's hooks */

hwaddr pto_cpu_get_phys_page_debug(CPUState *cs, vaddr address)
{
    PTOMapping mapping = translate(cpu_env(cs), address, 1);

    return mapping.page.absent ? (hwaddr)-1 : mapping.physical;
}

/* QEMU resizes a TLB only at a flush, which no program without tables makes. */
static void let_tlb_grow(CPUPTOState *env, int mmu_idx)
{
    CPUState *cs = env_cpu(env);
    uint64_t entries = (cs->neg.tlb.f[mmu_idx].mask >> CPU_TLB_ENTRY_BITS) + 1;

    if (mmu_idx == PTO_MMU_PHYSICAL && entries < MAX_TLB_ENTRIES &&
        ++env->windows->tlb_fills > entries * FILLS_PER_ENTRY) {
        env->windows->tlb_fills = 0;
        tlb_flush_by_mmuidx(cs, BIT(mmu_idx));
    }
}

bool pto_cpu_tlb_fill(CPUState *cs, vaddr address, int size,
                      MMUAccessType type, int mmu_idx, bool probe,
                      uintptr_t ra)
{
    PTOMapping mapping = translate(cpu_env(cs), address, 1);
    int prot = extent_of(cpu_env(cs), &mapping).prot;
    long page = (mapping.physical >> TARGET_PAGE_BITS) % FETCHED_PAGES;

    if (pto_prot_allows(prot, type)) {
        if (type == MMU_INST_FETCH) {
            set_bit_atomic(page, fetched);
        } else if (!any_fetched(page, page + 1)) {
            prot &= ~PAGE_EXEC; /* so that its first fetch comes here */
        }
        let_tlb_grow(cpu_env(cs), mmu_idx);
        tlb_set_page(cs, ROUND_DOWN(address, TARGET_PAGE_SIZE),
                     ROUND_DOWN(mapping.physical, TARGET_PAGE_SIZE), prot,
                     mmu_idx, TARGET_PAGE_SIZE);
        return true;
    }
    if (probe) {
        return false;
    }
    pto_raise_inaccessible(cpu_env(cs), address, address, type, ra);
}

void pto_cpu_do_unaligned_access(CPUState *cs, vaddr address,
                                 MMUAccessType type, int mmu_idx, uintptr_t ra)
{
    pto_raise_misaligned(cpu_env(cs), address, type, ra);
}

void pto_cpu_do_transaction_failed(CPUState *cs, hwaddr physaddr, vaddr address,
                                   unsigned size, MMUAccessType type,
                                   int mmu_idx, MemTxAttrs attrs,
                                   MemTxResult response, uintptr_t ra)
{
    pto_raise_inaccessible(cpu_env(cs), address, address, type, ra);
}
