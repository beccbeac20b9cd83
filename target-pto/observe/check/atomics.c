/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The shadow's short ways, for the scattered lanes of an atomic bundle
 *
 * Where many lanes go to a few pages, host cores take those pages' locks from
 * each other. So such lanes go page by page, and leave traces, from which the PE
 * can mostly tell what it has heard without a second look at the shadow.
 */
#include "qemu/osdep.h"
#include "observe/check/tags.h"
#include "observe/check/words.h"

#define LINES_AHEAD 8
#define LOCKS_AHEAD 3 /* other host cores would take earlier ones back */
#define FEW_PAGES 64
#define MANY_LANES_PER_PAGE 2

/* The list that a lane has left, in a version of its page. */
typedef struct Trace {
    uint64_t version;
    uint32_t offset;
    Cell list;
} Trace;

static inline uint64_t address_of(const Lanes *lanes, size_t n)
{
    return lanes->base + lanes->offsets[n];
}

static inline void fetch_lines(const Lanes *lanes, size_t n, bool to_write)
{
    if (n < lanes->count) {
        pto_fetch_line(&pto_shadow.lines[address_of(lanes, n) / LINE], false);
        fetch_homes(address_of(lanes, n), to_write);
    }
}

static inline QEMU_ALWAYS_INLINE void fetch_ahead(const Lanes *lanes, size_t n,
                                                  bool to_write)
{
    bool is_spread = lanes->end - lanes->start > CHECKED_PAGE;

    for (size_t first = 0; !n && first < LINES_AHEAD; first++) {
        fetch_lines(lanes, first, to_write);
    }
    if (is_spread || n < LINES_AHEAD) {
        fetch_lines(lanes, n + LINES_AHEAD, to_write);
    }
    if (is_spread && n + LOCKS_AHEAD < lanes->count) {
        uint64_t address = address_of(lanes, n + LOCKS_AHEAD);
        const Cell *at = &pto_shadow.lines[address / LINE];
        Cell line = qatomic_read(at);

        pto_fetch_line(version_of(address / CHECKED_PAGE), to_write);
        pto_fetch_line(line & SPLIT ? quad_at(line) : at, to_write);
    }
}

/* Gives SPLIT unless the lane's bytes have one list. */
FOR_SIZE Cell find_lane(unsigned size, Access *access, uint64_t address)
{
    access->start = address;
    access->end = address + size;
    return is_aligned_scalar(address, size) ? find_list(size, access, false)
                                            : SPLIT;
}

static inline uint64_t page_in(const Lanes *lanes, uint64_t address)
{
    return address / CHECKED_PAGE - lanes->start / CHECKED_PAGE;
}

static bool is_concentrated(const Lanes *lanes)
{
    return page_in(lanes, lanes->end - 1) <
           MIN(lanes->count / MANY_LANES_PER_PAGE, FEW_PAGES);
}

/* Neighbours stay together. */
static void sort_by_page(CheckedPE *pe, Lanes *lanes)
{
    uint32_t *sorted = room_in(pe->sifted_offsets, lanes->count);
    uint32_t next[FEW_PAGES + 1] = { };

    FOR_EACH_ADDRESS(address, lanes) {
        next[page_in(lanes, address) + 1]++;
    }
    for (unsigned page = 0; page < page_in(lanes, lanes->end - 1); page++) {
        next[page + 1] += next[page];
    }
    FOR_EACH_ADDRESS(address, lanes) {
        sorted[next[page_in(lanes, address)]++] = *OFFSET_OF_ADDRESS;
    }
    lanes->offsets = sorted;
}

void pto_shadow_begin_update(CheckedPE *pe, const PTOPlace *place, Lanes *lanes)
{
    pe->trace_count = 0;
    if (!is_concentrated(lanes)) {
        return;
    }
    pe->traces = pe->traces ?: g_array_new(false, false, sizeof(Trace));
    if (pe->traces->len < lanes->count) {
        g_array_set_size(pe->traces, lanes->count);
    }
    if (page_in(lanes, lanes->end - 1) && !fills_histogram(place)) {
        sort_by_page(pe, lanes);
    }
}

FOR_SIZE size_t update_lanes(unsigned size, CheckedPE *pe, PTOPlace *place,
                             const Lanes *lanes, size_t first)
{
    uint64_t page = address_of(lanes, first) / CHECKED_PAGE;
    uint64_t version = lock_page(version_of(page));
    Access access = {
        pe, place, PTO_TOUCH_BLOCK_ATOMIC,
        .before = SPLIT, .version = version + 1,
    };
    /* To unlock meets the lookups of a table, but with the last lane only. */
    size_t end = has_users(page, false) ? first + 1 : lanes->count, n = first;
    bool leaves_traces = is_concentrated(lanes);

    do {
        Cell list, after;

        fetch_ahead(lanes, n, true);
        list = find_lane(size, &access, address_of(lanes, n));
        if (list & SPLIT) {
            access.end = access.start;
            break;
        }
        after = step(&access, list, access.start);
        if (after != list) {
            put_list(size, pe, access.start, after);
        }
        if (leaves_traces) {
            g_array_index(pe->traces, Trace, pe->trace_count++) =
                (Trace) { version + 2, lanes->offsets[n], after };
        }
    } while (++n < end && address_of(lanes, n) / CHECKED_PAGE == page &&
             !pe->conflicts->len);
    unlock_changed(&access, version);
    return n - first;
}

size_t pto_shadow_update(CheckedPE *pe, PTOPlace *place, const Lanes *lanes,
                         size_t first)
{
    return WITH_SIZE(lanes->size, update_lanes, pe, place, lanes, first);
}

FOR_SIZE void observe_lane(unsigned size, Access *access, uint64_t address)
{
    Cell list;

    access->start = address;
    note_version(access);
    list = find_lane(size, access, address);
    if (list & SPLIT) {
        pto_shadow_access(access->pe, access->place, address, size,
                          access->touch);
    } else {
        step(access, list, address);
    }
}

/*
 * A write is recorded before it is made. So a trace holds if its version has
 * outlasted the bundle's own accesses, even if another PE has the lock by then.
 */
FOR_SIZE void observe_traces(unsigned size, Access *access, uint64_t base)
{
    for (size_t n = 0; n < access->pe->trace_count; n++) {
        const Trace *trace = &g_array_index(access->pe->traces, Trace, n);
        uint64_t address = base + trace->offset;

        if (!n || address / CHECKED_PAGE != access->start / CHECKED_PAGE) {
            access->start = address;
            note_version(access);
        }
        if (trace->version == access->version) {
            step(access, trace->list, address);
        } else {
            observe_lane(size, access, address);
        }
    }
}

FOR_SIZE void observe_lanes(unsigned size, CheckedPE *pe, PTOPlace *place,
                            const Lanes *lanes)
{
    Access access = { pe, place, PTO_TOUCH_OBSERVE, .before = SPLIT };

    if (pe->trace_count == lanes->count) {
        observe_traces(size, &access, lanes->base);
        return;
    }
    for (size_t n = 0; n < lanes->count; n++) {
        fetch_ahead(lanes, n, false);
        observe_lane(size, &access, address_of(lanes, n));
    }
}

void pto_shadow_observe(CheckedPE *pe, PTOPlace *place, const Lanes *lanes)
{
    WITH_SIZE(lanes->size, observe_lanes, pe, place, lanes);
}
