/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What tiles with gaps between their rows have touched
 *
 * In the shadow each row would take a lock, and break up the lines in which it
 * ends. So such a transfer is one patch in a grid of its pitch, and each page
 * tells which grids lie over it, and who may not have heard of all in them.
 * As with footprints, whichever of two accesses comes second finds the other.
 */
#include "qemu/osdep.h"
#include "observe/check/grids.h"
#include "observe/check/lists.h"
#include "observe/check/tags.h"

#define FEWEST_ROWS 4
#define GRID_BYTES_PER_PAGE (CHECKED_PAGE + CHECKED_PAGE / 2)
#define LOOKS_PER_TRY 37 /* a prime, so that each of a loop's looks has a turn */

static Grid grids[MOST_GRIDS];
/* For each PE and page, the last stamp that is in each of its overlays. */
static Stamp (*latest[CHECKED_PES])[WAYS];

/* A write is in both overlays of a page. */
#define FOR_EACH_RIVAL_WAY(way, writes) \
    for (int way = !(writes); way < WAYS; way++)

/* A grid has overlays too, for all its patches. They follow those of RAM. */
static inline uint64_t page_of_grid(unsigned grid)
{
    return checked_pages() + grid;
}

/* Each that a row lies in. Some may come twice. */
#define FOR_EACH_PAGE_OF(page, rows)                                           \
    for (uint64_t dense_ = (rows)->stride <= CHECKED_PAGE, at_ = (rows)->first,\
         bytes_ = dense_ ? end_of_rows(rows) - at_ : (rows)->bytes,            \
         left_ = dense_ ? 1 : (rows)->count; left_--; at_ += (rows)->stride)   \
        for (uint64_t page = at_ / CHECKED_PAGE;                               \
             page * CHECKED_PAGE < at_ + bytes_; page++)

/* The bits of a page's lines that lie between @start and @end. */
static inline uint64_t lines_between(uint64_t page, uint64_t start,
                                     uint64_t end)
{
    uint64_t lines = UINT64_MAX;

    if (page == start / CHECKED_PAGE) {
        lines <<= start / LINE % LINES_PER_PAGE;
    }
    if (page == (end - 1) / CHECKED_PAGE) {
        lines &= UINT64_MAX >> (~(end - 1) / LINE % LINES_PER_PAGE);
    }
    return lines;
}

/* Meeting them */

static bool has_heard_of_all(const CheckedPE *pe, uint64_t page, bool way)
{
    FOR_EACH_BIT(n, qatomic_read(&overlay_of(page, way)->users)) {
        if (!comes_before(pe, qatomic_read(&latest[n][page][way]))) {
            return false;
        }
    }
    return true;
}

/* Where it is refused, the others are mostly at work and have their stamps. */
static bool signs_off(CheckedPE *pe, uint64_t page, bool way)
{
    uint64_t *unaware = &overlay_of(page, way)->unaware;

    if (pe->looks_until_sign_off) {
        pe->looks_until_sign_off--;
        return false;
    }
    if (has_heard_of_all(pe, page, way)) {
        qatomic_and(unaware, ~BIT_ULL(pe->number));
        smp_mb__after_rmw(); /* pairs with pto_grid_add() */
        if (has_heard_of_all(pe, page, way)) {
            return true;
        }
        qatomic_or(unaware, BIT_ULL(pe->number));
    }
    pe->looks_until_sign_off = LOOKS_PER_TRY - 1;
    return false;
}

static inline uint64_t rivals_in(CheckedPE *pe, PTOTouch touch, uint64_t start,
                                 uint64_t end)
{
    bool way = touch_writes(touch);
    uint64_t rivals = 0;

    for (uint64_t page = start / CHECKED_PAGE; page * CHECKED_PAGE < end;
         page++) {
        const Overlay *overlay = overlay_of(page, way);

        if (unlikely(is_unaware(pe, page, way)) &&
            qatomic_read(&overlay->lines) & lines_between(page, start, end) &&
            !signs_off(pe, page, way)) {
            rivals |= qatomic_load_acquire(&overlay->grids);
        }
    }
    return rivals;
}

/* Without those of whose patches the PE has heard, wherever they lie. */
static inline uint64_t live_among(CheckedPE *pe, bool way, uint64_t rivals)
{
    FOR_EACH_BIT(n, rivals) {
        if (!is_unaware(pe, page_of_grid(n), way) ||
            signs_off(pe, page_of_grid(n), way)) {
            rivals ^= BIT_ULL(n);
        }
    }
    return rivals;
}

static inline void meet_range(CheckedPE *pe, PTOTouch touch, uint64_t start,
                              uint64_t end, uint64_t among)
{
    FOR_EACH_BIT(n, rivals_in(pe, touch, start, end) & among) {
        pto_grid_meet_range(&grids[n], pe, start, end);
    }
}

void pto_patches_meet(CheckedPE *pe, uint64_t address, uint64_t size,
                      PTOTouch touch)
{
    meet_range(pe, touch, address, address + size, UINT64_MAX);
}

void pto_patches_meet_lanes(CheckedPE *pe, PTOTouch touch, const Lanes *lanes)
{
    uint64_t rivals = UINT64_MAX;

    if (!has_more_pages_than_lanes(lanes)) {
        rivals = rivals_in(pe, touch, lanes->start, lanes->end);
        FOR_EACH_BIT(n, rivals) {
            if (pto_grid_is_clear_around(&grids[n], pe, lanes)) {
                rivals ^= BIT_ULL(n);
            }
        }
    }
    if (rivals) {
        FOR_EACH_ADDRESS(address, lanes) {
            meet_range(pe, touch, address, address + lanes->size, rivals);
        }
    }
}

/* A grid of their own pitch is searched sooner than the pages signed off. */
static void meet_rows(CheckedPE *pe, PTOTouch touch, const Rows *rows,
                      uint64_t rivals)
{
    FOR_EACH_BIT(n, rivals) {
        if (grids[n].pitch == rows->stride) {
            pto_grid_meet_rows(&grids[n], pe, rows);
            rivals ^= BIT_ULL(n);
        }
    }
    rivals = live_among(pe, touch_writes(touch), rivals);
    FOR_EACH_BIT(n, rivals) {
        if (pto_grid_is_clear_of(&grids[n], pe, rows)) {
            rivals ^= BIT_ULL(n);
        }
    }
    for (unsigned n = 0; rivals && n < rows->count; n++) {
        uint64_t start = rows->first + n * rows->stride;

        meet_range(pe, touch, start, start + rows->bytes, rivals);
    }
}

/* Its rows, if it still stands for the PE's loads; or NULL. */
static inline const Rows *last_patch_around(const CheckedPE *pe, bool way,
                                            uint64_t start, uint64_t end)
{
    typeof(&pe->patches[0]) last = &pe->patches[way];

    return last->stamp == pe->now && start >= last->rows.first &&
           end <= end_of_rows(&last->rows) &&
           last->heap_version == qatomic_read(&pto_checker.heap_version) &&
           !is_overheard(pe) ? &last->rows : NULL;
}

bool pto_patches_stand_for(const CheckedPE *pe, uint64_t address, uint64_t size)
{
    for (int way = 0; way < WAYS; way++) {
        const Rows *rows = last_patch_around(pe, way, address, address + size);

        if (rows && (address - rows->first) % rows->stride + size <= rows->bytes) {
            return true;
        }
    }
    return false;
}

/* The product's low half is a lane's column, as a fraction of the stride. */
static bool has_lanes(const Rows *rows, const Lanes *lanes)
{
    uint64_t reciprocal = UINT64_MAX / rows->stride + 1;
    uint64_t first = rows->first - lanes->base;
    uint64_t limit = (rows->bytes - lanes->size + 1) * reciprocal;

    for (size_t n = 0; n < lanes->count; n++) {
        if ((lanes->offsets[n] - first) * reciprocal >= limit) {
            return false;
        }
    }
    return true;
}

bool pto_patches_stand_for_gather(const CheckedPE *pe, const Lanes *lanes)
{
    for (int way = 0; way < WAYS; way++) {
        const Rows *rows = last_patch_around(pe, way, lanes->start, lanes->end);

        if (rows && has_lanes(rows, lanes)) {
            return true;
        }
    }
    return false;
}

void pto_patches_forget(uint64_t address, uint64_t size)
{
    uint64_t present = 0;

    FOR_EACH_PAGE_PART(start, end, address, size) {
        present |=
            qatomic_load_acquire(&overlay_of(start / CHECKED_PAGE, true)->grids);
    }
    FOR_EACH_BIT(n, present) {
        pto_grid_forget(&grids[n], address, address + size);
    }
}

/* Adding one */

static int find_grid(const Rows *rows, bool writes)
{
    FOR_EACH_BIT(n, qatomic_load_acquire(&pto_checker.grids_in_use)) {
        if (pto_grid_suits(&grids[n], rows, writes)) {
            return n;
        }
    }
    return -1;
}

/* Or -1, if all are in use. */
static int grid_for(const Rows *rows, bool writes)
{
    int number = find_grid(rows, writes);

    if (number >= 0 || !~qatomic_read(&pto_checker.grids_in_use)) {
        return number;
    }
    QEMU_LOCK_GUARD(&pto_checker_lock);
    number = find_grid(rows, writes);
    if (number >= 0) {
        return number;
    }
    number = cto64(pto_checker.grids_in_use);
    if (number == MOST_GRIDS) {
        return -1;
    }
    pto_grid_init(&grids[number], rows, writes);
    qatomic_or(&pto_checker.grids_in_use, BIT_ULL(number));
    return number;
}

static bool has_room_for(uint64_t page, unsigned grid)
{
    uint64_t present = qatomic_load_acquire(&overlay_of(page, true)->grids);
    uint64_t bytes = 0;

    FOR_EACH_BIT(n, present & BIT_ULL(grid) ? 0 : present) {
        bytes += grids[n].bytes_per_page;
    }
    return bytes < GRID_BYTES_PER_PAGE;
}

static inline void make_unaware(Overlay *overlay, const CheckedPE *user)
{
    set_bits(&overlay->users, BIT_ULL(user->number));
    set_bits(&overlay->unaware, ~BIT_ULL(user->number));
}

/* Gives the bit of its grid, or 0. */
static inline QEMU_ALWAYS_INLINE uint64_t
add_patch(CheckedPE *pe, PTOPlace *place, const Rows *rows, PTOTouch touch,
          bool writes)
{
    Access access = { pe, place, touch, .before = SPLIT };
    int grid = rows->count < FEWEST_ROWS || rows->bytes > BIT(PATCH_WIDTH_BITS)
                   ? -1 : grid_for(rows, writes);
    Stamp (*own)[WAYS] = latest[pe->number], now = pe->now;

    if (grid < 0 || !has_room_for(rows->first / CHECKED_PAGE, grid)) {
        return 0;
    }
    FOR_EACH_PAGE_OF(page, rows) {
        FOR_EACH_RIVAL_WAY(way, writes) {
            qatomic_set(&own[page][way], now);
        }
    }
    FOR_EACH_RIVAL_WAY(way, writes) {
        qatomic_set(&own[page_of_grid(grid)][way], now);
    }
    if (!pto_grid_add(&grids[grid], pe, rows, step(&access, 0, 0))) {
        return 0;
    }
    FOR_EACH_RIVAL_WAY(way, writes) {
        make_unaware(overlay_of(page_of_grid(grid), way), pe);
    }
    return BIT_ULL(grid);
}

/* Whoever then finds itself unaware finds the rest too. */
static void __attribute__((noinline))
announce(const CheckedPE *pe, const Rows *rows, bool writes, uint64_t grid)
{
    uint64_t end = end_of_rows(rows);

    FOR_EACH_PAGE_OF(page, rows) {
        FOR_EACH_RIVAL_WAY(way, writes) {
            Overlay *overlay = overlay_of(page, way);

            set_bits(&overlay->grids, grid);
            set_bits(&overlay->lines, lines_between(page, rows->first, end));
            make_unaware(overlay, pe);
        }
    }
}

/* What the pages of a transfer tell. */
typedef struct Survey {
    bool is_announced, shadow_has_news;
    uint64_t rivals;
} Survey;

static inline QEMU_ALWAYS_INLINE Survey
survey(const CheckedPE *pe, const Rows *rows, bool writes, uint64_t grid)
{
    uint64_t self = BIT_ULL(pe->number), end = end_of_rows(rows);
    uint64_t missing = 0, rivals = 0;
    bool news = false;

    FOR_EACH_PAGE_OF(page, rows) {
        const Overlay *both = overlay_of(page, false);

        FOR_EACH_RIVAL_WAY(way, writes) {
            missing |= ~(qatomic_read(&both[way].unaware) | self) |
                       (~qatomic_read(&both[way].users) & self) |
                       (~qatomic_read(&both[way].grids) & grid) |
                       (~qatomic_read(&both[way].lines) &
                        lines_between(page, rows->first, end));
        }
        smp_rmb(); /* any rival that this misses will find the announcement */
        if (is_unaware(pe, page, writes)) {
            rivals |= qatomic_read(&both[writes].grids);
        }
        news |= has_news(page, writes);
    }
    smp_rmb(); /* the grids are read after their bits */
    return (Survey) { !missing, news, rivals };
}

static inline QEMU_ALWAYS_INLINE void
record_piece(CheckedPE *pe, PTOPlace *place, const Rows *rows, PTOTouch touch,
             bool writes)
{
    uint64_t grid = add_patch(pe, place, rows, touch, writes);
    Survey pages;

    if (!grid) {
        pto_shadow_rows(pe, place, rows, touch);
        meet_rows(pe, touch, rows, survey(pe, rows, writes, 0).rivals);
        return;
    }
    pages = survey(pe, rows, writes, grid);
    while (unlikely(!pages.is_announced)) {
        announce(pe, rows, writes, grid);
        pages = survey(pe, rows, writes, grid);
    }
    pe->patches[writes] = (typeof(pe->patches[0])) {
        pe->now, *rows, qatomic_read(&pto_checker.heap_version),
    };
    if (pages.shadow_has_news) {
        pto_pages_meet_rows(pe, place, touch, rows);
    }
    meet_rows(pe, touch, rows, pages.rivals);
}

void pto_patches_add(CheckedPE *pe, PTOPlace *place, const Rows *all,
                     PTOTouch touch)
{
    for (uint64_t top = 0; top < all->count; top += BIT(PATCH_HEIGHT_BITS)) {
        Rows rows = {
            all->first + top * all->stride, all->stride, all->bytes,
            MIN(all->count - top, BIT(PATCH_HEIGHT_BITS)),
        };

        if (touch_writes(touch)) {
            record_piece(pe, place, &rows, touch, true);
        } else {
            record_piece(pe, place, &rows, touch, false);
        }
    }
}

/* While all PEs have stopped */

static void keep_only_grids(uint64_t kept)
{
    FOR_EACH_BIT(n, pto_checker.grids_in_use & ~kept) {
        pto_grid_destroy(&grids[n]);
    }
    pto_checker.grids_in_use = kept;
}

static bool is_past_overlay(uint64_t page)
{
    FOR_EACH_BIT(n, overlay_of(page, true)->users) {
        if (!all_have_seen(latest[n][page][true])) {
            return false;
        }
    }
    return true;
}

uint64_t pto_patches_keep_records(void)
{
    uint64_t done[MOST_GRIDS] = { }, roots = 0, kept = 0;

    for (uint64_t page = 0; pto_checker.grids_in_use && page < checked_pages();
         page++) {
        uint64_t present = overlay_of(page, true)->grids;

        FOR_EACH_BIT(n, present) {
            done[n] = MAX(done[n], page * CHECKED_PAGE);
            roots += pto_grid_keep_records(&grids[n], &done[n],
                                           (page + 1) * CHECKED_PAGE);
        }
        if (present && is_past_overlay(page)) {
            memset(pto_checker.overlays[page], 0, sizeof(Overlay[WAYS]));
        } else {
            kept |= present;
        }
    }
    keep_only_grids(kept);
    return roots;
}

void pto_patches_reset(void)
{
    uint64_t pages = page_of_grid(MOST_GRIDS);

    keep_only_grids(0);
    pto_checker.overlays =
        pto_renew_zeros(pto_checker.overlays, pages * sizeof(Overlay[WAYS]));
    for (unsigned n = 0; n < pto_checker.pe_count; n++) {
        latest[n] = pto_renew_zeros(latest[n], pages * sizeof(Stamp[WAYS]));
    }
}
