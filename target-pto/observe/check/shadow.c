/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an access does to the shadow's cells
 */
#include "qemu/osdep.h"
#include "observe/check/lists.h"
#include "observe/check/tables.h"

#define PAGE CHECKED_PAGE
#define WORD_BITS QUARTER_BITS
#define WORD_DEPTH ((LINE_BITS - WORD_BITS) / QUARTER_BITS)
#define FETCHED_ROWS 64

/* Each cell stands for 2 ** @bits bytes at @base. */

#define FOR_EACH_QUARTER_OF(n, access, base, bits)                             \
    for (unsigned n = (MAX((access)->start, base) - (base)) >> (bits),         \
         last_ = MIN(((access)->end - 1 - (base)) >> (bits), QUARTERS - 1);    \
         n <= last_; n++)

static Cell new_quad(CheckedPE *pe, const Quad parts)
{
    Cell cell = pe->free_quad;

    if (cell) {
        pe->free_quad = quad_at(cell)[0];
    } else {
        cell = SPLIT + take(&pto_all_quads, &pe->quads);
    }
    return fill_quad(cell, parts);
}

static Cell split(CheckedPE *pe, Cell list, uint64_t address, bool is_line)
{
    Quad parts = { list, list, list, list };

    return pto_shadow.has_homes[address / PAGE]
               ? fill_quad(home_for(address, is_line), parts)
               : new_quad(pe, parts);
}

static Cell join_if_alike(CheckedPE *pe, Cell cell)
{
    Cell *quad = quad_at(cell), first = quad[0];

    if (!is_one_list(quad)) {
        return cell;
    }
    if (!is_at_home(cell)) {
        qatomic_set(&quad[0], pe->free_quad);
        pe->free_quad = cell;
    }
    return first;
}

static inline Cell byte_of(Cell word, unsigned n)
{
    return word & SPLIT ? qatomic_read(&quad_at(word)[n]) : word;
}

static inline Cell word_of(CheckedPE *pe, const Quad bytes)
{
    uint32_t hash = 0;
    Cell *known;

    if (is_one_list(bytes)) {
        return bytes[0];
    }
    for (int n = 0; n < QUARTERS; n++) {
        hash = (hash + bytes[n]) * HASH_FACTOR;
    }
    known = &pe->words[hash >> (32 - MEMO_BITS)];
    if (!*known || memcmp(quad_at(*known), bytes, sizeof(Quad))) {
        *known = new_quad(pe, bytes);
        pe->misses++;
    }
    return *known;
}

static Cell change_bytes(Access *access, Cell word, uint64_t base)
{
    Quad bytes;

    for (int n = 0; n < QUARTERS; n++) {
        bytes[n] = byte_of(word, n);
    }
    FOR_EACH_QUARTER_OF(n, access, base, 0) {
        bytes[n] = step(access, bytes[n], base + n);
    }
    return word_of(access->pe, bytes);
}

static Cell change_parts(Access *access, Cell cell, uint64_t base,
                         unsigned bits);

static inline void change(Access *access, Cell *at, uint64_t base,
                          unsigned bits)
{
    Cell cell = *at;

    if (!(cell & SPLIT)) {
        Cell after = step(access, cell, base);

        if (after == cell) {
            return;
        }
        if (base >= access->start && base + BIT(bits) <= access->end) {
            qatomic_store_release(at, after);
            return;
        }
    }
    if (bits == WORD_BITS) {
        cell = change_bytes(access, cell, base);
    } else {
        if (!(cell & SPLIT)) {
            cell = split(access->pe, cell, base, bits == LINE_BITS);
        }
        cell = change_parts(access, cell, base, bits - QUARTER_BITS);
    }
    qatomic_store_release(at, cell);
}

static Cell change_parts(Access *access, Cell cell, uint64_t base,
                         unsigned bits)
{
    FOR_EACH_QUARTER_OF(n, access, base, bits) {
        change(access, &quad_at(cell)[n], base + (n << bits), bits);
    }
    return join_if_alike(access->pe, cell);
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

/* The first line that the access may change, or its end. Takes no lock. */
static inline uint64_t first_to_change(Access *access)
{
    uint64_t base = ROUND_DOWN(access->start, LINE);

    access->version = qatomic_load_acquire(version_of(base / PAGE)) & ~1ULL;
    for (; base < access->end; base += LINE) {
        Cell cell = qatomic_load_acquire(&pto_shadow.lines[base / LINE]);

        if (!(cell & SPLIT ? parts_stay(access, cell, base,
                                        LINE_BITS - QUARTER_BITS)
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
        change(access, &pto_shadow.lines[base / LINE], base, LINE_BITS);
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

void __attribute__((noinline))
pto_shadow_rows(CheckedPE *pe, PTOPlace *place, Rows rows, PTOTouch touch)
{
    Access access = { pe, place, touch, .before = SPLIT };

    /* Other host cores mostly have these, and each row's lock would wait. */
    for (unsigned n = 1; n < MIN(rows.count, FETCHED_ROWS); n++) {
        __builtin_prefetch(
            &pto_shadow.lines[(rows.first + n * rows.stride) / LINE]);
    }
    for (; rows.count--; rows.first += rows.stride) {
        access_row(&access, rows.first, rows.first + rows.bytes);
    }
}

static inline void access_range(CheckedPE *pe, PTOPlace *place,
                                uint64_t address, uint64_t size, PTOTouch touch)
{
    pto_shadow_rows(pe, place, (Rows) { address, 0, size, 1 }, touch);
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
    if (unlikely(pto_shadow.has_homes[page])) {
        __builtin_prefetch(quad_at(home_for(address, true)));
        __builtin_prefetch(quad_at(home_for(address, false)));
    }
    word = qatomic_load_acquire(path[0]);
    while (word & SPLIT && level < WORD_DEPTH) {
        level++;
        path[level] = quarter_at(word, address, level);
        word = qatomic_read(path[level]);
    }
    list = in_bytes ? byte_of(word, byte) : word;
    if (two_cells && level == WORD_DEPTH &&
        list != (in_bytes ? byte_of(word, byte + 1)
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
            bytes[n] = n - byte <= two_cells ? after : byte_of(word, n);
        }
        after = word_of(access->pe, bytes);
    }
    for (; level < WORD_DEPTH; level++) {
        Cell quad = split(access->pe, list, address, !level);

        qatomic_store_release(path[level], quad);
        path[level + 1] = quarter_at(quad, address, level + 1);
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
