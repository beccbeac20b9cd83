/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an access to any range does to the shadow's cells
 */
#include "qemu/osdep.h"
#include "observe/check/quads.h"

#define FETCHED_ROWS 64
#define MISSES_BEFORE_RETRY 8192

/* Each cell stands for 2 ** @bits bytes at @base. */

#define FOR_EACH_QUARTER_OF(n, access, base, bits)                             \
    for (unsigned n = (MAX((access)->start, base) - (base)) >> (bits),         \
         last_ = MIN(((access)->end - 1 - (base)) >> (bits), QUARTERS - 1);    \
         n <= last_; n++)

static inline bool covers(const Access *access, uint64_t base, unsigned bits)
{
    return base >= access->start && base + BIT(bits) <= access->end;
}

/* Gives the next cell. New quads are frozen if @freezes, or if of bytes. */
static Cell changed(Access *access, Cell cell, uint64_t base, unsigned bits,
                    bool freezes)
{
    Quad copy;
    Cell *parts = copy;

    if (!(cell & SPLIT)) {
        Cell after = step(access, cell, base);

        if (after == cell || covers(access, base, bits)) {
            return after;
        }
    }
    g_assert(bits >= QUARTER_BITS);
    if (!is_private(cell) && !freezes && bits > WORD_BITS) {
        cell = private_copy(access->pe, cell, base, bits == LINE_BITS);
    }
    if (is_private(cell)) {
        parts = quad_at(cell);
    } else {
        copy_parts(copy, cell);
    }
    bits -= QUARTER_BITS;
    FOR_EACH_QUARTER_OF(n, access, base, bits) {
        uint64_t start = base + (n << bits);
        Cell part = !(parts[n] & SPLIT) && covers(access, start, bits)
                        ? step(access, parts[n], start)
                        : changed(access, parts[n], start, bits, freezes);

        qatomic_store_release(&parts[n], part);
    }
    return is_private(cell) ? join_if_alike(access->pe, cell)
                            : frozen_quad(access->pe, copy);
}

/* Rows mostly end alike, in lines that are alike. */

static inline bool has_line_memos(const Access *access)
{
    return access->place &&
           (access->touch == PTO_TOUCH_BLOCK_LOAD ||
            access->touch == PTO_TOUCH_BLOCK_STORE);
}

static inline uint16_t part_of_line(const Access *access, uint64_t base)
{
    return (MAX(access->start, base) - base) * (LINE + 1) +
           MIN(access->end - base, LINE);
}

static inline LineMemo *line_memo_for(const Access *access, Cell line,
                                      uint16_t part)
{
    uint32_t hash = (key_of(access) + line * 0x10001U + part) * HASH_FACTOR;

    return &access->pe->line_memos[hash >> (32 - LINE_MEMO_BITS)];
}

static inline LineMemo line_memo(const Access *access, Cell line, uint16_t part,
                                 Cell after)
{
    return (LineMemo) { { access->pe->now, key_of(access), line, after }, part };
}

static inline bool is_memo_of(const LineMemo *memo, const Access *access,
                              Cell line, uint16_t part)
{
    return is_step_from(&memo->step, access, line) && memo->part == part;
}

/* Where rows come at random, each line is soon like no other. */
static inline bool memos_pay(CheckedPE *pe, bool has_hit)
{
    pe->line_credit = has_hit ? MIN(pe->line_credit + 1, MOST_LINE_CREDIT)
                              : pe->line_credit - 1;
    if (pe->line_credit == -MISSES_BEFORE_RETRY) {
        pe->line_credit = MOST_LINE_CREDIT;
    }
    return has_hit || pe->line_credit > 0;
}

/* Gives the next cell, if lines can share that. It needs no lock. */
static inline QEMU_ALWAYS_INLINE bool
find_shared(Access *access, Cell line, uint64_t base, Cell *after)
{
    LineMemo *memo;
    uint16_t part;
    bool is_known;

    if (!(line & SPLIT) && covers(access, base, LINE_BITS)) {
        *after = step(access, line, base);
        return true;
    }
    if (is_private(line) || !has_line_memos(access)) {
        return false;
    }
    part = part_of_line(access, base);
    memo = line_memo_for(access, line, part);
    is_known = is_memo_of(memo, access, line, part);
    if (!memos_pay(access->pe, is_known)) {
        return false;
    }
    if (!is_known) {
        *memo = line_memo(access, line, part,
                          changed(access, line, base, LINE_BITS, true));
    }
    *after = memo->step.after;
    return true;
}

static inline bool list_stays(Access *access, Cell list)
{
    Cell after;

    if (list == access->before) {
        return list == access->after;
    }
    if (!access->place || !list) {
        return !access->place && !list;
    }
    if (is_repeat_of(access, list) ||
        (recall(access, list, &after) && after == list)) {
        access->before = access->after = list;
        return true;
    }
    return false;
}

/* Without the lock. Unless the page is quiet, a quad may hold anything. */
static bool parts_stay(Access *access, Cell cell, uint64_t base, unsigned bits)
{
    FOR_EACH_QUARTER_OF(n, access, base, bits) {
        Cell part = qatomic_read(&quad_at(cell)[n]);

        if (!is_quiet(access) ||
            !(part & SPLIT ? parts_stay(access, part, base + (n << bits),
                                        bits - QUARTER_BITS)
                           : list_stays(access, part))) {
            return false;
        }
    }
    return true;
}

static inline bool split_line_stays(Access *access, Cell line, uint64_t base)
{
    uint16_t part = part_of_line(access, base);
    LineMemo *memo = line_memo_for(access, line, part);
    bool has_memo = !is_private(line) && has_line_memos(access);

    if (has_memo && is_memo_of(memo, access, line, part)) {
        return memo->step.after == line;
    }
    if (!parts_stay(access, line, base, LINE_BITS - QUARTER_BITS)) {
        return false;
    }
    if (has_memo) {
        *memo = line_memo(access, line, part, line);
    }
    return true;
}

/* The first line that the access may change, or its end. Takes no lock. */
static inline uint64_t first_to_change(Access *access)
{
    uint64_t base = ROUND_DOWN(access->start, LINE);

    note_version(access);
    for (; base < access->end; base += LINE) {
        Cell cell = qatomic_load_acquire(&pto_shadow.lines[base / LINE]);

        if (!(cell & SPLIT ? split_line_stays(access, cell, base)
                           : list_stays(access, cell))) {
            break;
        }
    }
    return base;
}

static bool is_clear(const Access *access, Cell cell, uint64_t base,
                     unsigned bits, Examination *found)
{
    if (cell & SPLIT) {
        g_assert(bits >= QUARTER_BITS);
        bits -= QUARTER_BITS;
        FOR_EACH_QUARTER_OF(n, access, base, bits) {
            if (!is_clear(access, quad_at(cell)[n], base + (n << bits),
                          bits, found)) {
                return false;
            }
        }
        return true;
    }
    return pto_list_is_clear(access, cell, found);
}

bool pto_shadow_is_clear(CheckedPE *pe, uint64_t start, uint64_t end,
                         PTOTouch touch, Examination *found)
{
    Access access = { pe, NULL, touch, start, end };
    Cell last = 0;

    for (uint64_t base = ROUND_DOWN(start, LINE); base < end; base += LINE) {
        Cell cell = pto_shadow.lines[base / LINE];

        if (cell != last && !is_clear(&access, cell, base, LINE_BITS, found)) {
            return false;
        }
        last = cell;
    }
    return true;
}

static void change_lines(Access *access, uint64_t base)
{
    uint64_t version = lock_page(version_of(base / CHECKED_PAGE));

    for (; base < access->end; base += LINE) {
        Cell *at = &pto_shadow.lines[base / LINE];
        Cell after;

        if (!find_shared(access, *at, base, &after)) {
            after = changed(access, *at, base, LINE_BITS, false);
        }
        if (after != *at) {
            qatomic_store_release(at, after);
        }
    }
    unlock_changed(access, version);
}

static inline void access_row(Access *access, uint64_t start, uint64_t end,
                              bool will_change)
{
    for (; start < end; start = access->end) {
        uint64_t base;

        access->start = start;
        access->end = page_part_end(start, end);
        base = will_change ? ROUND_DOWN(start, LINE) : first_to_change(access);
        if (base < access->end) {
            change_lines(access, base);
        }
    }
}

/* Whether it has ended in a line of its own, which several PEs have read. */
static bool is_crowded(const Access *access)
{
    return is_private(qatomic_read(&pto_shadow.lines[access->start / LINE])) &&
           has_readers(access->after, 2);
}

void __attribute__((noinline))
pto_shadow_rows(CheckedPE *pe, PTOPlace *place, const Rows *rows,
                PTOTouch touch)
{
    Access access = { pe, place, touch, .before = SPLIT };
    uint64_t start = rows->first;
    bool will_change =
        touch == PTO_TOUCH_OBSERVE || (place && is_early_transfer(pe));

    if (will_change) {
        pto_fetch_line(version_of(start / CHECKED_PAGE), true);
        pto_fetch_line(&pto_shadow.lines[start / LINE], true);
    }
    fetch_homes(start, will_change);
    fetch_homes(start + rows->bytes - !!rows->bytes, will_change);
    /* Other host cores mostly have these, and each row's lock would wait. */
    for (unsigned n = 1; n < MIN(rows->count, FETCHED_ROWS); n++) {
        pto_fetch_line(&pto_shadow.lines[(start + n * rows->stride) / LINE],
                       will_change);
    }
    for (unsigned n = 0; n < rows->count; n++, start += rows->stride) {
        access_row(&access, start, start + rows->bytes, will_change);
    }
    if (touch == PTO_TOUCH_BLOCK_LOAD && unlikely(is_crowded(&access))) {
        note_crowding(place);
    }
}

void pto_shadow_forget(CheckedPE *pe, uint64_t address, uint64_t size)
{
    pto_shadow_rows(pe, NULL, &(Rows) { address, 0, size, 1 },
                    PTO_TOUCH_BLOCK_STORE);
}
