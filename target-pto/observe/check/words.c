/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The shadow's short ways, for a scalar access that is aligned
 */
#include "qemu/osdep.h"
#include "observe/check/quads.h"

#define WORD_DEPTH ((LINE_BITS - WORD_BITS) / QUARTER_BITS)

static inline Cell *quarter_at(Cell cell, uint64_t address, unsigned level)
{
    unsigned bits = LINE_BITS - level * QUARTER_BITS;

    return &quad_at(cell)[(address >> bits) % QUARTERS];
}

static inline bool suits_tables(const Access *access)
{
    return access->touch == PTO_TOUCH_LOAD ||
           (access->touch == PTO_TOUCH_ATOMIC &&
            fills_histogram(access->place));
}

static bool meets_its_like(const Access *access, Cell list)
{
    return list && record_at(list)->touch == access->touch &&
           record_at(list)->stamp % CHECKED_PES != access->pe->number;
}

static bool __attribute__((noinline))
is_harmless(const Access *access, Cell list)
{
    Access anywhere = { access->pe, NULL, access->touch };
    Cell same;

    if (list && !recall(&anywhere, list, &same)) {
        if (!pto_list_is_clear(access, list, NULL)) {
            return false;
        }
        remember(&anywhere, list, list);
    }
    return true;
}

/* In a table an access leaves the shadow as it is, unless it has a conflict. */
static bool __attribute__((noinline)) uses_table(const Access *access)
{
    uint64_t size = access->end - access->start;
    bool way = touch_writes(access->touch);

    if (!way && pto_table_look_up(access->pe, access->place, access->start,
                                  size, access->version)) {
        return true;
    }
    if (!pto_table_use(access->pe, access->place, access->start, size, way) ||
        !is_quiet(access)) {
        return false;
    }
    if (way && has_users(access->start / CHECKED_PAGE, false)) {
        pto_tables_meet(access->pe, access->start, size, access->touch, false);
    }
    return true;
}

/*
 * The short way for an aligned scalar, which is one or two of the bytes of a
 * word, or of words. False, with nothing done, unless they have one list in a
 * quiet page.
 */
static inline QEMU_ALWAYS_INLINE bool
access_scalar(Access *access, bool in_bytes, bool two_cells)
{
    uint64_t address = access->start, page = address / CHECKED_PAGE;
    uint64_t *version = version_of(page);
    Cell *path[WORD_DEPTH + 1] = { &pto_shadow.lines[address / LINE] };
    unsigned level = 0, byte = address % QUARTERS;
    unsigned misses = access->pe->misses;
    Cell word, list, after;
    bool way = touch_writes(access->touch);
    bool in_table = suits_tables(access) && is_table(page, way);
    bool will_change = access->touch == PTO_TOUCH_ATOMIC && !in_table;
    bool is_known;

    if (unlikely(will_change)) {
        pto_fetch_line(version, true);
    }
    access->version = qatomic_load_acquire(version) & ~1ULL;
    if (unlikely(in_table) &&
        pto_table_is_clear(access->pe, page, way, access->version) &&
        uses_table(access)) {
        return true;
    }
    fetch_homes(address, false);
    word = qatomic_load_acquire(path[0]);
    while (word & SPLIT && level < WORD_DEPTH) {
        level++;
        path[level] = quarter_at(word, address, level);
        if (unlikely(will_change) && level == WORD_DEPTH) {
            pto_fetch_line(path[level], true);
        }
        word = qatomic_read(path[level]);
    }
    list = in_bytes ? part_of(word, byte) : word;
    if (two_cells && level == WORD_DEPTH &&
        list != (in_bytes ? part_of(word, byte + 1)
                          : qatomic_read(path[level] + 1))) {
        return false;
    }
    if (list & SPLIT || !is_quiet(access)) {
        return false;
    }
    if (unlikely(access->touch == PTO_TOUCH_OBSERVE)) {
        observe(access->pe, list);
        return true;
    }
    if (list && !record_at(list)->next && repeats(access, record_at(list))) {
        return true;
    }
    is_known = recall(access, list, &after);
    if ((is_known && after == list) ||
        (in_table && is_harmless(access, list) && uses_table(access))) {
        return true;
    }
    if (qatomic_cmpxchg(version, access->version, access->version + 1) !=
        access->version) {
        return false;
    }
    if (unlikely(!is_known)) {
        after = pto_list_with(access, list, address);
    }
    if (in_bytes) {
        Quad bytes;

        for (unsigned n = 0; n < QUARTERS; n++) {
            bytes[n] = n - byte <= two_cells ? after : part_of(word, n);
        }
        after = frozen_quad(access->pe, bytes);
    }
    for (level = 0; level < WORD_DEPTH; level++) {
        if (!is_private(*path[level])) {
            qatomic_store_release(path[level], private_copy(
                access->pe, *path[level], address, !level));
        }
        path[level + 1] = quarter_at(*path[level], address, level + 1);
    }
    qatomic_set(path[level], after);
    qatomic_set(path[level] + (two_cells && !in_bytes), after);
    while (level-- && join_if_alike(access->pe, *path[level]) == after) {
        qatomic_store_release(path[level], after);
    }
    if (unlikely(access->pe->misses != misses || pto_shadow.has_homes[page]) &&
        suits_tables(access) && meets_its_like(access, list)) {
        pto_table_count_miss(address, way);
    }
    unlock_changed(access, access->version);
    return true;
}

/* The long way would change the shadow, which all users then read again. */
static bool waits_for_table(const Access *access)
{
    uint64_t page = access->start / CHECKED_PAGE;

    if (!suits_tables(access) || !is_table(page, touch_writes(access->touch)) ||
        is_quiet(access)) {
        return false;
    }
    for (unsigned spins = 0; qatomic_read(version_of(page)) & 1; spins++) {
        pto_lock_pause(spins);
    }
    return true;
}

void pto_shadow_access(CheckedPE *pe, PTOPlace *place, uint64_t address,
                       uint64_t size, PTOTouch touch)
{
    Access access = { pe, place, touch, address, address + size };

    if (is_aligned_scalar(address, size)) {
        do {
            if (size >= 4 ? access_scalar(&access, false, size == 8)
                          : access_scalar(&access, true, size == 2)) {
                return;
            }
        } while (waits_for_table(&access));
    }
    pto_shadow_rows(pe, place, &(Rows) { address, 0, size, 1 }, touch);
}
