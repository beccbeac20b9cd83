/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Meeting the shadow with a gather or a scatter
 *
 * Each PE remembers in which version it found that a page held nothing to race
 * with, and a page that all have heard of is passed over altogether. So most
 * lanes need no look at the shadow.
 */
#include "qemu/osdep.h"
#include "observe/check/shadow.h"
#include "observe/check/tables.h"
#include "observe/check/tags.h"

/* To examine a page's shadow costs as much as so many looks at a part. */
#define LOOKS_PER_EXAMINATION 16
#define PAGES_SKIPPED_PER_LANE 256
#define ENDS_OF_ARRAY 2 /* whose pages it shares with other variables */
/* With this, a version is only the last that the PE has looked at. */
#define UNEXAMINED BIT_ULL(63)

/* Of each page, for a PE's reads or for its writes. */
typedef struct View {
    uint64_t *safe_versions;
    uint8_t *looks;
} View;

/*
 * What an examination found, so that other PEs need not repeat it: in this
 * version the page is safe for whoever has heard of these stamps.
 */
typedef struct Clearance {
    uint64_t version;
    unsigned count;
    bool is_partial; /* the page has records that are not among them */
    Stamp stamps[];
} Clearance;

static View views[CHECKED_PES][WAYS];
/* Of each page, under its lock: for reads, for writes and for atomics. */
static Clearance *(*clearances)[3];

void pto_pages_init(void)
{
    clearances = g_malloc0_n(checked_pages(), sizeof(*clearances));
    for (int way = 0; way < WAYS; way++) {
        uint64_t all = pto_checker.pe_count * checked_pages();
        uint64_t *versions = pto_reserve_zeros(all * sizeof(*versions));
        uint8_t *looks = pto_reserve_zeros(all);

        pto_checker.news[way] = bitmap_new(checked_pages());
        for (unsigned n = 0; n < pto_checker.pe_count; n++) {
            views[n][way] = (View) {
                versions + n * checked_pages(), looks + n * checked_pages(),
            };
        }
    }
}

static const View *view_for(const CheckedPE *pe, PTOTouch touch)
{
    return &views[pe->number][touch_writes(touch)];
}

static Clearance **clearance_for(uint64_t page, PTOTouch touch)
{
    return &clearances[page][touch_writes(touch) + touch_is_atomic(touch)];
}

static bool has_clearance(const CheckedPE *pe, PTOTouch touch, uint64_t page,
                          uint64_t version)
{
    const Clearance *clearance = *clearance_for(page, touch);

    if (!clearance || clearance->version != version) {
        return false;
    }
    for (unsigned n = 0; n < clearance->count; n++) {
        if (!comes_before(pe, clearance->stamps[n])) {
            return false;
        }
    }
    return true;
}

static bool examine(CheckedPE *pe, PTOTouch touch, uint64_t page,
                    uint64_t version)
{
    Clearance **clearance = clearance_for(page, touch);
    Examination found = { };
    Stamp *latest = found.latest;
    unsigned count = 0;

    if (!pto_shadow_is_clear(pe, page * CHECKED_PAGE, (page + 1) * CHECKED_PAGE,
                             touch, &found)) {
        return false;
    }
    for (unsigned n = 0; n < pto_checker.pe_count; n++) {
        if (latest[n]) {
            latest[count++] = latest[n];
        }
    }
    *clearance = g_realloc(*clearance, sizeof(Clearance) + count * sizeof(Stamp));
    **clearance = (Clearance) { version, count, found.is_partial };
    memcpy((*clearance)->stamps, latest, count * sizeof(Stamp));
    return true;
}

bool pto_page_is_clear(CheckedPE *pe, PTOTouch touch, uint64_t page,
                       uint64_t version)
{
    return has_clearance(pe, touch, page, version) ||
           examine(pe, touch, page, version);
}

static void drop_news(uint64_t page, bool way)
{
    qatomic_and(&pto_checker.news[way][BIT_WORD(page)], ~BIT_MASK(page));
}

/* The next transfer then finds whole lines, however broken up they were. */
static void empty_page(uint64_t page)
{
    for (unsigned n = 0; n < LINES_PER_PAGE; n++) {
        qatomic_set(&pto_shadow.lines[page * LINES_PER_PAGE + n], 0);
    }
    drop_news(page, false);
    drop_news(page, true);
}

static bool drops_old_news(PTOTouch touch, uint64_t page, uint64_t *version)
{
    const Clearance *clearance = *clearance_for(page, touch);

    for (unsigned n = 0; n < clearance->count; n++) {
        if (!all_have_seen(clearance->stamps[n])) {
            return false;
        }
    }
    if (clearance->is_partial) {
        drop_news(page, touch_writes(touch));
    } else {
        empty_page(page);
        *version += 2;
    }
    return true;
}

/* Ever more seldom, since a page may have long lists of readers. */
static bool is_due_again(uint8_t *looks)
{
    unsigned count = (*looks)++;

    return count % LOOKS_PER_EXAMINATION == 0 && !(count & (count - 1));
}

/*
 * A page may keep changing, or hold other variables too. So it is only now and
 * then examined as a whole.
 */
static bool __attribute__((noinline))
is_safe_in_page(CheckedPE *pe, PTOTouch touch, uint64_t start, uint64_t end)
{
    const View *view = view_for(pe, touch);
    uint64_t page = start / CHECKED_PAGE, version = lock_page(version_of(page));
    bool is_whole = end - start == CHECKED_PAGE;
    bool is_due = is_whole || is_due_again(&view->looks[page]);
    uint64_t *last = &view->safe_versions[page];
    bool may_last = is_whole || !(*last & UNEXAMINED) ||
                    *last == (version | UNEXAMINED);
    bool is_safe;

    if (is_table(page, true) || (touch_writes(touch) && is_table(page, false))) {
        if (is_due && pto_table_retire(page, is_table(page, true))) {
            version += 2;
        }
        is_safe = false;
    } else if (has_clearance(pe, touch, page, version) ||
               (is_due && may_last && examine(pe, touch, page, version))) {
        is_safe = true;
        *last = version;
        if (drops_old_news(touch, page, &version)) {
            view->looks[page] = 0; /* it changes only from phase to phase */
        }
    } else {
        is_safe = pto_shadow_is_clear(pe, start, end, touch, NULL);
        *last = version | UNEXAMINED;
    }
    qatomic_store_release(version_of(page), version);
    return is_safe;
}

/* Of the word of bits that begins with page @at. */
static inline unsigned long news_between(PTOTouch touch, uint64_t at,
                                         uint64_t first, uint64_t end)
{
    return qatomic_read(&pto_checker.news[touch_writes(touch)][BIT_WORD(at)]) &
           BITMAP_FIRST_WORD_MASK(MAX(at, first)) &
           BITMAP_LAST_WORD_MASK(MIN(at + BITS_PER_LONG, end));
}

/* Also false where it would be quicker to go by the lanes. */
static bool is_safe_throughout(CheckedPE *pe, PTOTouch touch, const Lanes *lanes)
{
    const uint64_t *safe = view_for(pe, touch)->safe_versions;
    uint64_t first = lanes->start / CHECKED_PAGE;
    uint64_t end = DIV_ROUND_UP(lanes->end, CHECKED_PAGE);
    size_t most = has_more_pages_than_lanes(lanes) ? ENDS_OF_ARRAY : SIZE_MAX;

    if (end - first > lanes->count * PAGES_SKIPPED_PER_LANE) {
        return false;
    }
    for (uint64_t at = ROUND_DOWN(first, BITS_PER_LONG); at < end;
         at += BITS_PER_LONG) {
        FOR_EACH_BIT(n, news_between(touch, at, first, end)) {
            uint64_t page = at + n;

            if (!most-- ||
                (unlikely(safe[page] != qatomic_read(version_of(page))) &&
                 !is_safe_in_page(
                     pe, touch, MAX(lanes->start, page * CHECKED_PAGE),
                     MIN(lanes->end, (page + 1) * CHECKED_PAGE)))) {
                return false;
            }
        }
    }
    return true;
}

static inline bool is_safe(CheckedPE *pe, PTOTouch touch, uint64_t start,
                           uint64_t end)
{
    uint64_t page = start / CHECKED_PAGE;

    return !has_news(page, touch_writes(touch)) ||
           likely(view_for(pe, touch)->safe_versions[page] ==
                  qatomic_read(version_of(page))) ||
           is_safe_in_page(pe, touch, start, end);
}

void pto_pages_meet_rows(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                         const Rows *rows)
{
    for (unsigned n = 0; n < rows->count; n++) {
        FOR_EACH_PAGE_PART(start, end, rows->first + n * rows->stride,
                           rows->bytes) {
            if (!is_safe(pe, touch, start, end)) {
                pto_shadow_access(pe, place, start, end - start, touch);
            }
        }
    }
}

void pto_pages_meet(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                    const Lanes *lanes)
{
    if (is_safe_throughout(pe, touch, lanes)) {
        return;
    }
    FOR_EACH_ADDRESS(address, lanes) {
        if (!is_safe(pe, touch, address, address + lanes->size)) {
            pto_races_access(pe, place, address, lanes->size, touch);
        }
    }
}
