/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an access does to the shadow's cells
 */
#include "qemu/osdep.h"
#include "observe/check/lists.h"
#include "observe/check/quads.h"
#include "observe/check/tables.h"

#define PAGE CHECKED_PAGE
#define WORD_BITS QUARTER_BITS
#define WORD_DEPTH ((LINE_BITS - WORD_BITS) / QUARTER_BITS)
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

/* Gives the cell that follows. New quads are frozen if @freezes, or of bytes. */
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
        Cell part = parts[n];

        qatomic_store_release(
            &parts[n], !(part & SPLIT) && covers(access, base + (n << bits), bits)
                           ? step(access, part, base + (n << bits))
                           : changed(access, part, base + (n << bits), bits,
                                     freezes));
    }
    return is_private(cell) ? join_if_alike(access->pe, cell)
                            : frozen_quad(access->pe, copy);
}

/* The rows of a tile mostly end alike, in lines that are alike. */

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

static inline bool is_memo_of(const LineMemo *memo, const Access *access,
                              Cell line, uint16_t part)
{
    return memo->step.stamp == access->pe->now &&
           memo->step.key == key_of(access) && memo->step.before == line &&
           memo->part == part;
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

static inline Cell changed_line(Access *access, Cell line, uint64_t base)
{
    LineMemo *memo;
    uint16_t part;
    bool is_known;

    if (!(line & SPLIT) && covers(access, base, LINE_BITS)) {
        return step(access, line, base);
    }
    if (is_private(line) || !has_line_memos(access)) {
        return changed(access, line, base, LINE_BITS, false);
    }
    part = part_of_line(access, base);
    memo = line_memo_for(access, line, part);
    is_known = is_memo_of(memo, access, line, part);
    if (!memos_pay(access->pe, is_known)) {
        return changed(access, line, base, LINE_BITS, false);
    }
    if (!is_known) {
        Cell after = changed(access, line, base, LINE_BITS, true);

        *memo = (LineMemo) {
            { access->pe->now, key_of(access), line, after }, part,
        };
    }
    return memo->step.after;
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
    if ((!record_at(list)->next && repeats(access, record_at(list))) ||
        (recall(access, list, &after) && after == list)) {
        access->before = access->after = list;
        return true;
    }
    return false;
}

static inline bool is_quiet(const Access *access)
{
    smp_rmb(); /* the cell was read before the version is */
    return qatomic_read(version_of(access->start / PAGE)) == access->version;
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

/* Without a memo, a tile takes the lock, and makes one. */
static inline bool split_line_stays(Access *access, Cell line, uint64_t base)
{
    uint16_t part = part_of_line(access, base);
    const LineMemo *memo = line_memo_for(access, line, part);

    if (is_private(line) || !has_line_memos(access)) {
        return parts_stay(access, line, base, LINE_BITS - QUARTER_BITS);
    }
    return is_memo_of(memo, access, line, part) && memo->step.after == line;
}

/* The first line that the access may change, or its end. Takes no lock. */
static inline uint64_t first_to_change(Access *access)
{
    uint64_t base = ROUND_DOWN(access->start, LINE);

    access->version = qatomic_load_acquire(version_of(base / PAGE)) & ~1ULL;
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
                     unsigned bits, Stamp *latest)
{
    if (cell & SPLIT) {
        g_assert(bits >= QUARTER_BITS);
        bits -= QUARTER_BITS;
        FOR_EACH_QUARTER_OF(n, access, base, bits) {
            if (!is_clear(access, quad_at(cell)[n], base + (n << bits),
                          bits, latest)) {
                return false;
            }
        }
        return true;
    }
    for (; cell; cell = record_at(cell)->next) {
        Stamp stamp = record_at(cell)->stamp;

        if (!may_race(access->touch, record_at(cell)->touch)) {
            continue;
        }
        if (!comes_before(access->pe, stamp)) {
            return false;
        }
        if (latest && stamp > latest[stamp % CHECKED_PES]) {
            latest[stamp % CHECKED_PES] = stamp;
        }
    }
    return true;
}

bool pto_shadow_is_clear(CheckedPE *pe, uint64_t start, uint64_t end,
                         PTOTouch touch, Stamp *latest)
{
    Access access = { pe, NULL, touch, start, end };
    Cell last = 0;

    for (uint64_t base = ROUND_DOWN(start, LINE); base < end; base += LINE) {
        Cell cell = pto_shadow.lines[base / LINE];

        if (cell != last && !is_clear(&access, cell, base, LINE_BITS, latest)) {
            return false;
        }
        last = cell;
    }
    return true;
}

static inline void unlock_changed(const Access *access, uint64_t version)
{
    uint64_t page = access->start / PAGE;

    qatomic_store_release(version_of(page), version + 2);
    if (touch_writes(access->touch) && unlikely(has_users(page, false)) &&
        access->place) {
        pto_tables_meet(access->pe, access->start, access->end - access->start,
                        access->touch, false);
    }
}

static void change_lines(Access *access, uint64_t base)
{
    uint64_t version = lock_page(version_of(base / PAGE));

    for (; base < access->end; base += LINE) {
        Cell *at = &pto_shadow.lines[base / LINE];
        Cell after = changed_line(access, *at, base);

        if (after != *at) {
            qatomic_store_release(at, after);
        }
    }
    unlock_changed(access, version);
}

static inline void access_row(Access *access, uint64_t start, uint64_t end)
{
    for (; start < end; start = access->end) {
        uint64_t base;

        access->start = start;
        access->end = page_part_end(start, end);
        base = access->touch == PTO_TOUCH_OBSERVE ? ROUND_DOWN(start, LINE)
                                                  : first_to_change(access);
        if (base < access->end) {
            change_lines(access, base);
        }
    }
}

/* Whether it has ended in a line of its own, which several PEs have read. */
static bool is_crowded(const Access *access)
{
    return is_private(qatomic_read(&pto_shadow.lines[access->start / LINE])) &&
           readers_in(access->after) > 1;
}

void __attribute__((noinline))
pto_shadow_rows(CheckedPE *pe, PTOPlace *place, const Rows *rows, PTOTouch touch)
{
    Access access = { pe, place, touch, .before = SPLIT };
    uint64_t start = rows->first;

    fetch_homes(start);
    fetch_homes(start + rows->bytes - !!rows->bytes);
    /* Other host cores mostly have these, and each row's lock would wait. */
    for (unsigned n = 1; n < MIN(rows->count, FETCHED_ROWS); n++) {
        __builtin_prefetch(&pto_shadow.lines[(start + n * rows->stride) / LINE]);
    }
    for (unsigned n = 0; n < rows->count; n++, start += rows->stride) {
        access_row(&access, start, start + rows->bytes);
    }
    if (touch == PTO_TOUCH_BLOCK_LOAD && unlikely(is_crowded(&access))) {
        note_crowding(place);
    }
}

static inline void access_range(CheckedPE *pe, PTOPlace *place,
                                uint64_t address, uint64_t size, PTOTouch touch)
{
    pto_shadow_rows(pe, place, &(Rows) { address, 0, size, 1 }, touch);
}

static inline Cell *quarter_at(Cell cell, uint64_t address, unsigned level)
{
    unsigned bits = LINE_BITS - level * QUARTER_BITS;

    return &quad_at(cell)[(address >> bits) % QUARTERS];
}

static inline bool suits_tables(const Access *access)
{
    return access->touch == PTO_TOUCH_LOAD ||
           (access->touch == PTO_TOUCH_ATOMIC && fills_histogram(access->place));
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
        if (!is_clear(access, list, 0, 0, NULL)) {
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

    if (!way && pto_table_look_up(access->pe, access->place, access->start, size,
                                  access->version)) {
        return true;
    }
    if (!pto_table_use(access->pe, access->place, access->start, size, way) ||
        !is_quiet(access)) {
        return false;
    }
    if (way && has_users(access->start / PAGE, false)) {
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
    uint64_t address = access->start, page = address / PAGE;
    uint64_t *version = version_of(page);
    Cell *path[WORD_DEPTH + 1] = { &pto_shadow.lines[address / LINE] };
    unsigned level = 0, byte = address % QUARTERS;
    unsigned misses = access->pe->misses;
    Cell word, list, after;
    bool way = touch_writes(access->touch);
    bool in_table = suits_tables(access) && is_table(page, way);
    bool is_known;

    access->version = qatomic_load_acquire(version) & ~1ULL;
    if (unlikely(in_table) &&
        pto_table_is_clear(access->pe, page, way, access->version) &&
        uses_table(access)) {
        return true;
    }
    fetch_homes(address);
    word = qatomic_load_acquire(path[0]);
    while (word & SPLIT && level < WORD_DEPTH) {
        level++;
        path[level] = quarter_at(word, address, level);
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
    uint64_t page = access->start / PAGE;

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

    if (size && size <= 8 && !((address | size) & (size - 1))) {
        do {
            if (size >= 4 ? access_scalar(&access, false, size == 8)
                          : access_scalar(&access, true, size == 2)) {
                return;
            }
        } while (waits_for_table(&access));
    }
    access_range(pe, place, address, size, touch);
}

void pto_shadow_forget(CheckedPE *pe, uint64_t address, uint64_t size)
{
    access_range(pe, NULL, address, size, PTO_TOUCH_BLOCK_STORE);
}
