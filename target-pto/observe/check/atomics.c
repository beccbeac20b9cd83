/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The shadow's short ways, for the scattered lanes of an atomic bundle
 */
#include "qemu/osdep.h"
#include "observe/check/words.h"

#define LINES_AHEAD 8
#define LOCKS_AHEAD 3 /* other host cores would take earlier ones back */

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

FOR_SIZE void observe_lanes(unsigned size, CheckedPE *pe, PTOPlace *place,
                            const Lanes *lanes)
{
    Access access = { pe, place, PTO_TOUCH_OBSERVE, .before = SPLIT };

    for (size_t n = 0; n < lanes->count; n++) {
        Cell list;

        fetch_ahead(lanes, n, false);
        access.start = address_of(lanes, n);
        note_version(&access);
        list = find_lane(size, &access, access.start);
        if (list & SPLIT) {
            pto_shadow_access(pe, place, access.start, size, access.touch);
        } else {
            step(&access, list, access.start);
        }
    }
}

void pto_shadow_observe(CheckedPE *pe, PTOPlace *place, const Lanes *lanes)
{
    WITH_SIZE(lanes->size, observe_lanes, pe, place, lanes);
}
