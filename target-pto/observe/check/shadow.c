/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For each byte of RAM, the accesses that a later one could race with
 *
 * They are a list of records, which never changes, so all bytes with the same
 * history share one. A line of 64 bytes has one cell, which names a list or
 * else a quad: four cells for its quarters. So a tile costs a step for each
 * line, and yet single bytes are told apart.
 */
#include "qemu/osdep.h"
#include "observe/check/items.h"

#define LINE_BITS 6
#define LINE (1 << LINE_BITS)
#define PAGE CHECKED_PAGE
#define QUARTER_BITS 2
#define QUARTERS (1 << QUARTER_BITS)
#define SPLIT (1U << 31)
#define MAX_RECORDS (1 << 27)
#define MAX_QUADS (1 << 28)
#define FETCHED_ROWS 64

typedef uint32_t Cell;
typedef Cell Quad[QUARTERS];

static Cell *lines;
static Record *records;
static Quad *quads;
static Items all_records = { MAX_RECORDS }, all_quads = { MAX_QUADS };

typedef struct Access {
    CheckedPE *pe;
    PTOPlace *place; /* NULL to forget */
    PTOTouch touch;
    uint64_t start, end; /* within one page */
    Cell before, after;  /* the last step, which neighbours mostly repeat */
    uint64_t version;    /* of the page, when it was read without the lock */
} Access;

/* Collecting what no cell names */

static void mark(Cell cell)
{
    if (cell & SPLIT) {
        pto_items_mark(&all_quads, cell - SPLIT);
        for (int n = 0; n < QUARTERS; n++) {
            mark(quads[cell - SPLIT][n]);
        }
        return;
    }
    for (; cell && pto_items_mark(&all_records, cell);
         cell = records[cell].next) {
        pto_knowledge_keep(records[cell].knowledge);
    }
}

void pto_shadow_keep(const Record *record)
{
    mark(record - records);
}

static void collect(CPUState *cs, run_on_cpu_data unused)
{
    uint64_t roots = checked_pages();

    pto_items_unmark(&all_records);
    pto_items_unmark(&all_quads);
    pto_knowledge_unmark();
    for (uint64_t page = 0; page < checked_pages(); page++) {
        for (int n = 0; *version_of(page) && n < PAGE / LINE; n++, roots++) {
            mark(lines[page * (PAGE / LINE) + n]);
        }
    }
    pto_footprints_keep_records();
    roots += (uint64_t)all_quads.marked_count * QUARTERS;
    pto_items_set_budget(&all_records, roots);
    pto_items_set_budget(&all_quads, roots);
    for (unsigned n = 0; n < pto_checker.pe_count; n++) {
        CheckedPE *pe = pto_checker.pes[n];

        pe->records = pe->quads = (Share) { };
        pe->free_quad = 0;
        memset(pe->memos, 0, sizeof(pe->memos));
    }
}

void pto_shadow_reset(void)
{
    if (!lines) {
        lines = pto_reserve_zeros(checked_pages() * sizeof(Cell[PAGE / LINE]));
        pto_checker.versions = pto_reserve_zeros(
            ROUND_UP(checked_pages(), VERSIONS_MIXED) * sizeof(uint64_t));
        records = pto_reserve_zeros(MAX_RECORDS * sizeof(Record));
        quads = pto_reserve_zeros(MAX_QUADS * sizeof(Quad));
    }
    for (uint64_t page = 0; page < checked_pages(); page++) {
        if (*version_of(page)) {
            memset(&lines[page * (PAGE / LINE)], 0, PAGE / LINE * sizeof(Cell));
        }
    }
    collect(NULL, RUN_ON_CPU_NULL);
}

static uint32_t take(Items *items, Share *share)
{
    if (unlikely(share->next == share->end) && pto_items_refill(items, share)) {
        async_safe_run_on_cpu(current_cpu, collect, RUN_ON_CPU_NULL);
    }
    return share->next++;
}

/* From one list to the next */

static bool is_plain_store(PTOTouch touch)
{
    return touch_writes(touch) && !touch_is_atomic(touch);
}

/* Whether all that would race with @record would race with @touch after it. */
static bool replaces(PTOTouch touch, const Record *record)
{
    return touch == record->touch || is_plain_store(touch);
}

static Cell add_record(CheckedPE *pe, Record record, Cell next)
{
    Cell cell = take(&all_records, &pe->records);

    record.next = next;
    records[cell] = record;
    return cell;
}

static Record record_of(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                        bool informs)
{
    return (Record) {
        .stamp = pe->now, .place = place, .touch = touch,
        .knowledge = informs ? pto_knowledge_of(pe) : 0,
    };
}

/* Records of scatters last long, and hardly any is ever polled. */
const Record *pto_shadow_record(CheckedPE *pe, PTOPlace *place, PTOTouch touch)
{
    bool informs = touch_writes(touch) && may_raise_flags(place);

    return &records[add_record(pe, record_of(pe, place, touch, informs), 0)];
}

/*
 * Also without what all have seen, so that bytes are alike again that an
 * unrolled loop once wrote from different places.
 */
static Cell without_replaced(const Access *access, Cell list)
{
    const Record *record = &records[list];
    Cell rest;

    if (!list) {
        return 0;
    }
    rest = without_replaced(access, record->next);
    if (comes_before(access->pe, record->stamp) &&
        (replaces(access->touch, record) || all_have_seen(record->stamp))) {
        return rest;
    }
    return rest == record->next ? list : add_record(access->pe, *record, rest);
}

static inline uintptr_t key_of(const Access *access)
{
    return (uintptr_t)access->place * 8 + access->touch;
}

static inline Memo *memo_for(const Access *access, Cell list)
{
    uint32_t hash = (key_of(access) + list * 0x10001U) * 0x9e3779b1U;

    return &access->pe->memos[hash >> (32 - MEMO_BITS)];
}

static inline bool recall(const Access *access, Cell list, Cell *after)
{
    const Memo *memo = memo_for(access, list);

    *after = memo->after;
    return memo->stamp == access->pe->now && memo->key == key_of(access) &&
           memo->before == list;
}

static void remember(const Access *access, Cell list, Cell after)
{
    *memo_for(access, list) =
        (Memo) { access->pe->now, key_of(access), list, after };
}

/* Whether the PE has made this access, or a stronger, since its last tick. */
static inline bool repeats(const Access *access, const Record *record)
{
    return record->stamp == access->pe->now &&
           (record->touch == access->touch || is_plain_store(record->touch));
}

static Cell with_access(const Access *access, Cell list, uint64_t address)
{
    CheckedPE *pe = access->pe;
    bool is_clean = true, is_repeat = false;
    Cell rest, after = list;

    for (Cell cell = list; cell; cell = records[cell].next) {
        const Record *record = &records[cell];

        is_repeat |= repeats(access, record);
        if (!comes_before(pe, record->stamp) &&
            may_race(access->touch, record->touch)) {
            g_array_append_vals(pe->conflicts,
                                &(Conflict) { *record, address }, 1);
            is_clean = false;
        }
    }
    if (!is_repeat) {
        /* Bytes that differed only in what is replaced are now alike. */
        rest = without_replaced(access, list);
        if (!recall(access, rest, &after)) {
            after = add_record(pe, record_of(pe, access->place, access->touch,
                                             touch_writes(access->touch)), rest);
        }
        if (is_clean) {
            remember(access, rest, after);
        }
    }
    /* A tile's conflicts are the same wherever it meets this list again. */
    if (is_clean || access->touch >= PTO_TOUCH_BLOCK_LOAD) {
        remember(access, list, after);
    }
    return after;
}

static void observe(CheckedPE *pe, Cell list)
{
    for (; list; list = records[list].next) {
        if (touch_writes(records[list].touch) &&
            pto_learn_from(pe, &records[list])) {
            note_flag_raised(records[list].place);
        }
    }
}

static inline Cell step(Access *access, Cell list, uint64_t address)
{
    if (list == access->before) {
        return access->after;
    }
    access->before = list;
    if (!access->place) {
        access->after = 0;
    } else if (access->touch == PTO_TOUCH_OBSERVE) {
        observe(access->pe, list);
        access->after = list;
    } else if (!recall(access, list, &access->after)) {
        access->after = with_access(access, list, MAX(address, access->start));
    }
    return access->after;
}

/* Cells. Each stands for 2 ** @bits bytes at @base. */

#define FOR_EACH_QUARTER_OF(n, access, base, bits)                             \
    for (unsigned n = (MAX((access)->start, base) - (base)) >> (bits),         \
         last_ = MIN(((access)->end - 1 - (base)) >> (bits), QUARTERS - 1);    \
         n <= last_; n++)

static Cell split(CheckedPE *pe, Cell list)
{
    uint32_t number = pe->free_quad;

    if (number) {
        pe->free_quad = quads[number][0];
    } else {
        number = take(&all_quads, &pe->quads);
    }
    for (int n = 0; n < QUARTERS; n++) {
        qatomic_set(&quads[number][n], list);
    }
    return SPLIT + number;
}

static Cell join_if_alike(CheckedPE *pe, Cell cell)
{
    Cell *quad = quads[cell - SPLIT], first = quad[0];

    if (first != quad[1] || first != quad[2] || first != quad[3]) {
        return cell;
    }
    qatomic_set(&quad[0], pe->free_quad);
    pe->free_quad = cell - SPLIT;
    return first;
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
        cell = split(access->pe, cell);
    }
    qatomic_store_release(at, change_parts(access, cell, base,
                                           bits - QUARTER_BITS));
}

static Cell change_parts(Access *access, Cell cell, uint64_t base,
                         unsigned bits)
{
    FOR_EACH_QUARTER_OF(n, access, base, bits) {
        change(access, &quads[cell - SPLIT][n], base + (n << bits), bits);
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
    if ((!records[list].next && repeats(access, &records[list])) ||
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
        Cell part = qatomic_read(&quads[cell - SPLIT][n]);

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
        Cell cell = qatomic_load_acquire(&lines[base / LINE]);

        if (!(cell & SPLIT ? parts_stay(access, cell, base,
                                        LINE_BITS - QUARTER_BITS)
                           : list_stays(access, cell))) {
            break;
        }
    }
    return base;
}

static void change_lines(Access *access, uint64_t base)
{
    uint64_t *version = version_of(base / PAGE), seen = lock_page(version);

    for (; base < access->end; base += LINE) {
        change(access, &lines[base / LINE], base, LINE_BITS);
    }
    qatomic_store_release(version, seen + 2);
}

static inline void access_row(Access *access, uint64_t start, uint64_t end)
{
    for (; start < end; start = access->end) {
        uint64_t base;

        access->start = start;
        access->end = MIN(end, ROUND_DOWN(start, PAGE) + PAGE);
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
        __builtin_prefetch(&lines[(rows.first + n * rows.stride) / LINE]);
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

    return &quads[cell - SPLIT][(address >> bits) % QUARTERS];
}

/*
 * The short way for an aligned scalar, which has one or two cells of 2 ** @bits
 * bytes. False, with nothing done, unless they have one list in a quiet page.
 */
static inline QEMU_ALWAYS_INLINE bool
access_scalar(Access *access, unsigned bits, bool two_cells)
{
    const unsigned depth = (LINE_BITS - bits) / QUARTER_BITS;
    uint64_t address = access->start, *version = version_of(address / PAGE);
    Cell *path[LINE_BITS / QUARTER_BITS + 1] = { &lines[address / LINE] };
    unsigned level = 0;
    Cell list, after;
    bool is_known;

    access->version = qatomic_load_acquire(version) & ~1ULL;
    list = qatomic_load_acquire(path[0]);
    while (list & SPLIT && level < depth) {
        level++;
        path[level] = quarter_at(list, address, level);
        list = qatomic_read(path[level]);
    }
    if (two_cells && level == depth && qatomic_read(path[level] + 1) != list) {
        return false;
    }
    if (list & SPLIT || !is_quiet(access)) {
        return false;
    }
    if (unlikely(access->touch == PTO_TOUCH_OBSERVE)) {
        observe(access->pe, list);
        return true;
    }
    if (list && !records[list].next && repeats(access, &records[list])) {
        return true;
    }
    is_known = recall(access, list, &after);
    if (is_known && after == list) {
        return true;
    }
    if (qatomic_cmpxchg(version, access->version, access->version + 1) !=
        access->version) {
        return false;
    }
    if (unlikely(!is_known)) {
        after = with_access(access, list, address);
    }
    for (; level < depth; level++) {
        Cell quad = split(access->pe, list);

        qatomic_store_release(path[level], quad);
        path[level + 1] = quarter_at(quad, address, level + 1);
    }
    qatomic_set(path[level], after);
    qatomic_set(path[level] + two_cells, after);
    while (level-- && join_if_alike(access->pe, *path[level]) == after) {
        qatomic_store_release(path[level], after);
    }
    qatomic_store_release(version, access->version + 2);
    return true;
}

void pto_shadow_access(CheckedPE *pe, PTOPlace *place, uint64_t address,
                       uint64_t size, PTOTouch touch)
{
    Access access = { pe, place, touch, .start = address };

    if (address & (size - 1) ||
        !(size == 4 || size == 8 ? access_scalar(&access, 2, size == 8) :
          size == 1 || size == 2 ? access_scalar(&access, 0, size == 2) :
          false)) {
        access_range(pe, place, address, size, touch);
    }
}

void pto_shadow_forget(CheckedPE *pe, uint64_t address, uint64_t size)
{
    access_range(pe, NULL, address, size, PTO_TOUCH_BLOCK_STORE);
}

static bool is_clear(const Access *access, Cell cell, uint64_t base,
                     unsigned bits, Stamp *latest)
{
    if (cell & SPLIT) {
        g_assert(bits >= QUARTER_BITS);
        bits -= QUARTER_BITS;
        FOR_EACH_QUARTER_OF(n, access, base, bits) {
            if (!is_clear(access, quads[cell - SPLIT][n], base + (n << bits),
                          bits, latest)) {
                return false;
            }
        }
        return true;
    }
    for (; cell; cell = records[cell].next) {
        Stamp stamp = records[cell].stamp;

        if (!may_race(access->touch, records[cell].touch)) {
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
        Cell cell = lines[base / LINE];

        if (cell != last && !is_clear(&access, cell, base, LINE_BITS, latest)) {
            return false;
        }
        last = cell;
    }
    return true;
}
