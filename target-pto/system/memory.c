/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PE's address space on a board
 *
 * Every virtual address becomes a physical one in translate(). QEMU's TLB keeps
 * the answer for a page. A window keeps it for a whole run of RAM, so that a
 * tile is checked by its two ends. Unlike the TLB, it is free for another
 * thread to use while the PE waits.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "exec/cputlb.h"
#include "exec/exec-all.h"
#include "exec/memory.h"
#include "exec/ram_addr.h"
#include "pe/space.h"
#include "system/memory.h"
#include "tcg/memory.h"
#include "trace.h"

/* More than the runs that the board's devices cut its RAM into. */
#define WINDOWS 8

/* A virtual address, and those around it that are translated with it. */
typedef struct Mapping {
    hwaddr physical;
    uint64_t before, after; /* how many bytes */
    int prot;
} Mapping;

typedef struct Window {
    uint64_t start, size;
    MemoryRegionCache cache;
} Window;

struct PTOWindows {
    Window window[WINDOWS];
    unsigned opened;
};

/* There is no MMU. */
static Mapping translate(CPUPTOState *env, uint64_t address)
{
    return (Mapping) { address, address, ~address, PAGE_RWX };
}

/* The caller holds the RCU lock. */
static MemoryRegion *find_region(CPUPTOState *env, hwaddr physical,
                                 hwaddr *offset, hwaddr *length)
{
    return address_space_translate(env_cpu(env)->as, physical, offset, length,
                                   false, MEMTXATTRS_UNSPECIFIED);
}

PTOExtent pto_space_find(CPUPTOState *env, uint64_t address, uint64_t length)
{
    Mapping mapping = translate(env, address);
    PTOExtent extent = { .length = MIN(length - 1, mapping.after) + 1 };
    MemoryRegion *mr;
    hwaddr offset;

    RCU_READ_LOCK_GUARD();
    mr = find_region(env, mapping.physical, &offset, &extent.length);
    if (memory_region_is_ram(mr)) {
        extent.prot = PAGE_READ | PAGE_EXEC | (mr->readonly ? 0 : PAGE_WRITE);
        extent.host = (uint8_t *)memory_region_get_ram_ptr(mr) + offset;
    } else if (memory_region_is_mapped(mr)) { /* else it stands for nothing */
        extent.prot = PAGE_READ | PAGE_WRITE;
        extent.length = MIN(extent.length, memory_region_size(mr) - offset);
    }
    extent.prot &= mapping.prot;
    return extent;
}

bool pto_space_device_accepts(CPUPTOState *env, uint64_t address, unsigned size,
                              MMUAccessType type)
{
    hwaddr offset, length = size;
    MemoryRegion *mr;

    RCU_READ_LOCK_GUARD();
    mr = find_region(env, translate(env, address).physical, &offset, &length);
    return memory_region_access_valid(mr, offset, size, type == MMU_DATA_STORE,
                                      MEMTXATTRS_UNSPECIFIED);
}

void pto_space_device_access(CPUPTOState *env, uint64_t address, void *data,
                             unsigned size, MMUAccessType type)
{
    address_space_rw(env_cpu(env)->as, translate(env, address).physical,
                     MEMTXATTRS_UNSPECIFIED, data, size,
                     type == MMU_DATA_STORE);
}

/* Windows */

static void close_window(Window *window)
{
    address_space_cache_destroy(&window->cache);
    window->size = 0;
}

static __attribute__((noinline)) Window *
open_window(CPUPTOState *env, uint64_t address)
{
    Mapping mapping = translate(env, address);
    AddressSpace *as = env_cpu(env)->as;
    MemoryRegionCache probe;
    uint64_t before;
    Window *window;
    bool is_ram;

    address_space_cache_init(&probe, as, mapping.physical, 1, true);
    is_ram = probe.ptr;
    before = MIN(mapping.before,
                 mapping.physical - probe.mrs.offset_within_address_space);
    address_space_cache_destroy(&probe);
    if (!is_ram || ~mapping.prot & (PAGE_READ | PAGE_WRITE)) {
        return NULL;
    }

    window = &env->windows->window[env->windows->opened++ % WINDOWS];
    close_window(window);
    window->start = address - before;
    window->size = address_space_cache_init(
        &window->cache, as, mapping.physical - before,
        MIN(before + mapping.after, INT64_MAX - 1) + 1, true);
    trace_pto_window(env_cpu(env)->cpu_index, window->start, window->size);
    return window;
}

static Window *known_window(CPUPTOState *env, uint64_t address)
{
    Window *window = env->windows->window;

    do {
        if (likely(address - window->start < window->size)) {
            return window;
        }
    } while (++window < env->windows->window + WINDOWS);
    return NULL;
}

/* NULL unless @address is writable RAM. */
static Window *find_window(CPUPTOState *env, uint64_t address)
{
    return known_window(env, address) ?: open_window(env, address);
}

static uint64_t rest_of_window(const Window *window, uint64_t address)
{
    return window->size - (address - window->start);
}

static uint8_t *in_window(const Window *window, uint64_t address,
                          uint64_t length)
{
    return window && length <= rest_of_window(window, address)
               ? window->cache.ptr + (address - window->start) : NULL;
}

static __attribute__((noinline)) uint8_t *
in_new_window(CPUPTOState *env, uint64_t address, uint64_t length)
{
    return in_window(open_window(env, address), address, length);
}

uint8_t *pto_memory_plain(CPUPTOState *env, uint64_t address, uint64_t length)
{
    const Window *window;

    if (unlikely(!QTAILQ_EMPTY(&env_cpu(env)->watchpoints) ||
                 pto_is_traced(env))) {
        return NULL;
    }
    window = known_window(env, address);
    return likely(window) ? in_window(window, address, length)
                          : in_new_window(env, address, length);
}

/* Stores */

/* The TLB is quicker than the bitmaps of dirty pages. */
static bool tlb_covers(CPUPTOState *env, uint64_t address, uint64_t length)
{
    return length <= TARGET_PAGE_SIZE - address % TARGET_PAGE_SIZE &&
           pto_is_current(env);
}

void pto_space_dirty(CPUPTOState *env, uint64_t address, uint64_t length)
{
    Window *window;

    while (length && (window = find_window(env, address))) {
        uint64_t part = MIN(length, rest_of_window(window, address));

        address_space_cache_invalidate(&window->cache, address - window->start,
                                       part);
        address += part;
        length -= part;
    }
}

void pto_memory_written(CPUPTOState *env, uint64_t address, uint64_t length)
{
    pto_note_store(env, address, length);
    if (!tlb_covers(env, address, length) ||
        probe_access_full_mmu(env, address, (int)length, MMU_DATA_STORE,
                              PTO_MMU_IDX, NULL, NULL) & ~TLB_WATCHPOINT) {
        pto_space_dirty(env, address, length);
    }
}

/* A clean page holds code, or has been sent in a migration. */
static bool __attribute__((noinline))
has_clean_page(CPUPTOState *env, uint64_t address, uint64_t length)
{
    const Window *window = find_window(env, address);
    MemoryRegion *mr = window->cache.mrs.mr;

    return cpu_physical_memory_range_includes_clean(
        memory_region_get_ram_addr(mr) + window->cache.xlat +
            (address - window->start),
        length, memory_region_get_dirty_log_mask(mr));
}

bool pto_memory_tracked(CPUPTOState *env, uint64_t address, uint64_t length)
{
    if (pto_is_reserved(env, address, length)) {
        return true;
    }
    if (tlb_covers(env, address, length) &&
        tlb_vaddr_to_host(env, address, MMU_DATA_STORE, PTO_MMU_IDX)) {
        return false;
    }
    return has_clean_page(env, address, length);
}

/* Life cycle */

static void close_windows(PTOWindows *windows)
{
    for (unsigned n = 0; n < WINDOWS; n++) {
        close_window(&windows->window[n]);
    }
    windows->opened = 0;
}

void pto_space_flush(CPUPTOState *env)
{
    PTOExtent first = pto_space_find(env, 0, UINT64_MAX);

    close_windows(env->windows);
    env->ram_end = first.prot == PAGE_RWX ? first.length : 0;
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
    Mapping mapping = translate(cpu_env(cs), address);

    return mapping.prot ? mapping.physical : (hwaddr)-1;
}

bool pto_cpu_tlb_fill(CPUState *cs, vaddr address, int size,
                      MMUAccessType type, int mmu_idx, bool probe,
                      uintptr_t ra)
{
    int prot = pto_space_find(cpu_env(cs), address, 1).prot;

    if (pto_prot_allows(prot, type)) {
        vaddr page = ROUND_DOWN(address, TARGET_PAGE_SIZE);

        tlb_set_page(cs, page, translate(cpu_env(cs), page).physical, prot,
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
