/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * RAM as a matrix of one pitch, in which a tile's rows make a rectangle
 *
 * Such a patch is one word, in the square that has its first byte. So it takes
 * no lock to add, and whatever overlaps it has only a few squares to look in.
 * One that runs over the matrix's right edge goes on a row lower at the left.
 * A square that is full goes on in the planes behind it.
 */
#include "qemu/osdep.h"
#include "hw/registerfields.h"
#include "observe/check/grids.h"

#define PLANES 4
#define PATCHES_PER_PLANE 16
#define PATCHES_PER_SQUARE (PLANES * PATCHES_PER_PLANE)
#define MOST_SQUARES_AROUND 32 /* an access, across and down together */
#define LEAST_AREA_BITS 10
#define MOST_SPARE_BITS 3 /* by which a square may be larger than is best */

FIELD(PATCH, RECORD, 0, RECORD_BITS)
FIELD(PATCH, USED, 27, 1)
FIELD(PATCH, X, 28, PATCH_WIDTH_BITS) /* in its square */
FIELD(PATCH, LAST_COLUMN, 39, PATCH_WIDTH_BITS)
FIELD(PATCH, Y, 50, PATCH_HEIGHT_BITS)
FIELD(PATCH, LAST_ROW, 57, PATCH_HEIGHT_BITS)

typedef struct Square {
    uint64_t patches[PATCHES_PER_PLANE];
} Square;

typedef struct Rect {
    int64_t x, y, width, height;
} Rect;

static unsigned bits_for(uint64_t count)
{
    return 64 - clz64(count - 1);
}

static unsigned area_bits_for(const Rows *rows)
{
    return MAX(bits_for(rows->bytes) + bits_for(rows->count), LEAST_AREA_BITS);
}

static uint64_t band_bytes(const Grid *grid)
{
    return grid->pitch << grid->height_bits;
}

static uint64_t reserved_bytes(const Grid *grid)
{
    return PLANES * grid->plane * sizeof(Square);
}

void pto_grid_init(Grid *grid, const Rows *rows, bool writes)
{
    grid->pitch = rows->stride;
    grid->width_bits = bits_for(rows->bytes);
    grid->height_bits = area_bits_for(rows) - grid->width_bits;
    grid->columns = DIV_ROUND_UP(grid->pitch, BIT(grid->width_bits));
    grid->plane =
        (pto_checker.machine.ram_size / band_bytes(grid) + 2) * grid->columns;
    grid->bytes_per_page =
        grid->columns * sizeof(Square) * CHECKED_PAGE / band_bytes(grid);
    grid->writes = writes;
    grid->squares = pto_reserve_zeros(reserved_bytes(grid));
}

void pto_grid_destroy(Grid *grid)
{
    munmap(grid->squares, reserved_bytes(grid));
}

bool pto_grid_suits(const Grid *grid, const Rows *rows, bool writes)
{
    return grid->pitch == rows->stride && grid->writes == writes &&
           rows->bytes <= BIT(grid->width_bits) &&
           rows->count <= BIT(grid->height_bits) &&
           grid->width_bits + grid->height_bits <=
               area_bits_for(rows) + MOST_SPARE_BITS;
}

static inline Rect rect_of(const Grid *grid, const Rows *rows)
{
    return (Rect) {
        rows->first % grid->pitch, rows->first / grid->pitch, rows->bytes,
        rows->count,
    };
}

static inline Square *square_at(const Grid *grid, uint64_t x, uint64_t y)
{
    return &grid->squares[(y >> grid->height_bits) * grid->columns +
                          (x >> grid->width_bits)];
}

/* The used ones come first. */
static inline uint64_t *patch_at(const Grid *grid, Square *square, unsigned n)
{
    return &square[n / PATCHES_PER_PLANE * grid->plane]
                .patches[n % PATCHES_PER_PLANE];
}

static inline const Record *record_in(uint64_t patch)
{
    return record_at(FIELD_EX64(patch, PATCH, RECORD));
}

/* Given where its square is. */
static inline Rect rect_in(uint64_t patch, int64_t left, int64_t top)
{
    return (Rect) {
        left + FIELD_EX64(patch, PATCH, X), top + FIELD_EX64(patch, PATCH, Y),
        FIELD_EX64(patch, PATCH, LAST_COLUMN) + 1,
        FIELD_EX64(patch, PATCH, LAST_ROW) + 1,
    };
}

static inline bool have_one_record(uint64_t one, uint64_t other)
{
    return !((one ^ other) & R_PATCH_RECORD_MASK);
}

/* Adding */

/* @rect is from its square's corner. */
static inline uint64_t patch_for(Rect rect, Cell access)
{
    return access | R_PATCH_USED_MASK |
           (uint64_t)rect.x << R_PATCH_X_SHIFT |
           (uint64_t)rect.y << R_PATCH_Y_SHIFT |
           (uint64_t)(rect.width - 1) << R_PATCH_LAST_COLUMN_SHIFT |
           (uint64_t)(rect.height - 1) << R_PATCH_LAST_ROW_SHIFT;
}

static inline bool replaces(const CheckedPE *pe, uint64_t patch, uint64_t old)
{
    return !((patch ^ old) & ~R_PATCH_RECORD_MASK) &&
           comes_before(pe, record_in(old)->stamp);
}

/* Asking all PEs is slow, as their clocks are in other host caches. */
static inline bool is_spent(const CheckedPE *pe, uint64_t old)
{
    Stamp stamp = record_in(old)->stamp;

    return stamp != pe->now && comes_before(pe, stamp) && all_have_seen(stamp);
}

static inline bool overlap(Rect a, Rect b)
{
    return (a.x < b.x + b.width) & (b.x < a.x + a.width) &
           (a.y < b.y + b.height) & (b.y < a.y + a.height);
}

/* Of two patches with one record, if they overlap and make a rectangle; or 0 */
static inline uint64_t joined(uint64_t one, uint64_t other)
{
    Rect a = rect_in(one, 0, 0), b = rect_in(other, 0, 0);
    Rect both = { MIN(a.x, b.x), MIN(a.y, b.y) };
    int64_t shared_width, shared_height;

    both.width = MAX(a.x + a.width, b.x + b.width) - both.x;
    both.height = MAX(a.y + a.height, b.y + b.height) - both.y;
    shared_width = a.width + b.width - both.width;
    shared_height = a.height + b.height - both.height;
    return shared_width > 0 && shared_height > 0 &&
           both.width * both.height + shared_width * shared_height ==
               a.width * a.height + b.width * b.height &&
           both.width <= BIT(PATCH_WIDTH_BITS) &&
           both.height <= BIT(PATCH_HEIGHT_BITS)
               ? patch_for(both, FIELD_EX64(one, PATCH, RECORD)) : 0;
}

static inline bool swaps(uint64_t *at, uint64_t old, uint64_t new)
{
    return qatomic_cmpxchg(at, old, new) == old;
}

static inline bool joins(uint64_t *at, uint64_t old, uint64_t patch)
{
    uint64_t both = joined(old, patch);

    return both && swaps(at, old, both);
}

/*
 * A window's positions join in a strip, and each strip joins those before it.
 * It moves only to a later place, so that no search can miss it on the way.
 */
static bool slides(uint64_t *at, uint64_t old, uint64_t *strip, uint64_t patch)
{
    uint64_t last = strip ? qatomic_read(strip) : 0;

    return joins(at, old, patch) ||
           (have_one_record(last, patch) && joins(at, old, last) &&
            swaps(strip, last, patch));
}

static inline bool add_to_plane(CheckedPE *pe, uint64_t *patches, uint64_t patch)
{
    uint64_t *end = patches + PATCHES_PER_PLANE, *strip = NULL;

    for (uint64_t *at = patches; at < end; at++) {
        uint64_t old = qatomic_load_acquire(at);

        /* The first of a tick stands for its repeats. */
        if ((!old || replaces(pe, patch, old)) &&
            swaps(at, old, record_in(old)->stamp == pe->now ? old : patch)) {
            return true;
        }
        if (have_one_record(old, patch)) {
            if (slides(at, old, strip, patch)) {
                return true;
            }
            strip = at;
        }
    }
    for (uint64_t *at = patches; at < end; at++) {
        uint64_t old = qatomic_load_acquire(at);

        if (is_spent(pe, old) && swaps(at, old, patch)) {
            return true;
        }
    }
    return false;
}

bool pto_grid_add(Grid *grid, CheckedPE *pe, const Rows *rows, Cell access)
{
    Rect rect = rect_of(grid, rows);
    Square *square = square_at(grid, rect.x, rect.y);
    uint64_t patch;

    rect.x = extract64(rect.x, 0, grid->width_bits);
    rect.y = extract64(rect.y, 0, grid->height_bits);
    patch = patch_for(rect, access);
    pto_fetch_line(square, true);
    for (unsigned n = 0; n < PLANES; n++) {
        if (add_to_plane(pe, square[n * grid->plane].patches, patch)) {
            return true;
        }
    }
    return false;
}

/* Searching */

typedef void Visit(CheckedPE *pe, uint64_t *at, uint64_t patch,
                   uint64_t address);

static inline QEMU_ALWAYS_INLINE void
search_square(Grid *grid, CheckedPE *pe, Rect rect, int64_t left, int64_t top,
              Visit *visit)
{
    Square *square = square_at(grid, left, top);

    for (unsigned n = 0; n < PATCHES_PER_SQUARE; n++) {
        uint64_t *at = patch_at(grid, square, n);
        uint64_t patch = qatomic_load_acquire(at);
        Rect its = rect_in(patch, left, top);

        if (!patch) {
            break;
        }
        if (overlap(its, rect)) {
            visit(pe, at, patch,
                  MAX(its.y, rect.y) * grid->pitch + MAX(its.x, rect.x));
        }
    }
}

/* The first square from which a tile could reach @at, joined or not. */
static inline int64_t reach_of(int64_t at, unsigned bits)
{
    return MAX(at + 1 - (1 << bits), 0) >> bits << bits;
}

/* The same bytes are also a row higher and a pitch to the right, and so on. */
static inline QEMU_ALWAYS_INLINE void
search(Grid *grid, CheckedPE *pe, Rect rect, Visit *visit)
{
    int64_t pitch = grid->pitch, width = 1 << grid->width_bits;

    for (int up = -1; up <= 1; up++) {
        Rect same = { rect.x + up * pitch, rect.y - up, rect.width, rect.height };
        int64_t end = MIN(same.x + same.width, pitch);

        if (end <= 0 || same.x - width >= pitch) {
            continue;
        }
        for (int64_t top = reach_of(same.y, grid->height_bits);
             top < same.y + same.height; top += 1 << grid->height_bits) {
            for (int64_t left = reach_of(same.x, grid->width_bits); left < end;
                 left += width) {
                search_square(grid, pe, same, left, top, visit);
            }
        }
    }
}

static inline QEMU_ALWAYS_INLINE void
search_range(Grid *grid, CheckedPE *pe, uint64_t start, uint64_t end,
             Visit *visit)
{
    while (start < end) {
        uint64_t bytes = MIN(end - start, grid->pitch);
        Rows rows = { start, grid->pitch, bytes, (end - start) / bytes };

        search(grid, pe, rect_of(grid, &rows), visit);
        start += rows.count * bytes;
    }
}

static void meet(CheckedPE *pe, uint64_t *at, uint64_t patch, uint64_t address)
{
    if (unlikely(!comes_before(pe, record_in(patch)->stamp))) {
        g_array_append_vals(pe->conflicts,
                            &(Conflict) { *record_in(patch), address }, 1);
    }
}

static void forget(CheckedPE *pe, uint64_t *at, uint64_t patch,
                   uint64_t address)
{
    qatomic_cmpxchg(at, patch, patch & ~R_PATCH_RECORD_MASK);
}

void pto_grid_meet_rows(Grid *grid, CheckedPE *pe, const Rows *rows)
{
    search(grid, pe, rect_of(grid, rows), meet);
}

void pto_grid_meet_range(Grid *grid, CheckedPE *pe, uint64_t start,
                         uint64_t end)
{
    search_range(grid, pe, start, end, meet);
}

/* Also false if they are too large to be searched quickly. */
static bool is_clear(Grid *grid, CheckedPE *pe, Rows rows)
{
    unsigned known = pe->conflicts->len;

    if (rows.bytes > grid->pitch ||
        (rows.bytes >> grid->width_bits) + (rows.count >> grid->height_bits) >
            MOST_SQUARES_AROUND) {
        return false;
    }
    pto_grid_meet_rows(grid, pe, &rows);
    if (pe->conflicts->len == known) {
        return true;
    }
    g_array_set_size(pe->conflicts, known);
    return false;
}

/* Columns count from the lowest lane's, to either side. */
static Rows rows_around(const Grid *grid, const Lanes *lanes)
{
    uint64_t pitch = grid->pitch, reciprocal = UINT32_MAX / pitch;
    uint32_t lowest = lanes->start - lanes->base;
    int64_t left = 0, right = 0, bottom = 0;

    for (size_t n = 0; n < lanes->count; n++) {
        uint64_t offset = lanes->offsets[n] - lowest;
        /* If it is a row off, x makes up for that. */
        int64_t y = (offset + pitch / 2) * reciprocal >> 32;
        int64_t x = offset - y * pitch;

        left = MIN(left, x);
        right = MAX(right, x);
        bottom = MAX(bottom, y);
    }
    return (Rows) {
        lanes->start + left, pitch, right - left + lanes->size, bottom + 1,
    };
}

bool pto_grid_is_clear_around(Grid *grid, CheckedPE *pe, const Lanes *lanes)
{
    Rows rows = rows_around(grid, lanes);

    return rows.first <= lanes->start && is_clear(grid, pe, rows);
}

bool pto_grid_is_clear_of(Grid *grid, CheckedPE *pe, const Rows *rows)
{
    uint64_t pitch = grid->pitch, turns = pitch / rows->stride;

    if (rows->stride % pitch == 0) {
        return is_clear(grid, pe, (Rows) {
            rows->first, pitch, rows->bytes,
            (rows->count - 1) * (rows->stride / pitch) + 1,
        });
    }
    if (pitch % rows->stride || turns >= rows->count) {
        return false;
    }
    for (uint64_t n = 0; n < turns; n++) {
        if (!is_clear(grid, pe, (Rows) {
                rows->first + n * rows->stride, pitch, rows->bytes,
                DIV_ROUND_UP(rows->count - n, turns),
            })) {
            return false;
        }
    }
    return true;
}

void pto_grid_forget(Grid *grid, uint64_t start, uint64_t end)
{
    search_range(grid, NULL, start, end, forget);
}

/* Collecting */

static void keep_square(const Grid *grid, Square *square)
{
    unsigned kept = 0;

    for (unsigned n = 0; n < PATCHES_PER_SQUARE && *patch_at(grid, square, n);
         n++) {
        uint64_t patch = *patch_at(grid, square, n);
        Cell access = FIELD_EX64(patch, PATCH, RECORD);

        *patch_at(grid, square, n) = 0;
        pto_shadow_keep_list(&access);
        if (access) {
            *patch_at(grid, square, kept++) = patch;
        }
    }
}

uint64_t pto_grid_keep_records(Grid *grid, uint64_t *start, uint64_t end)
{
    uint64_t bands = DIV_ROUND_UP(end, band_bytes(grid));
    uint64_t first = *start / band_bytes(grid) * grid->columns;

    for (uint64_t n = first; n < bands * grid->columns; n++) {
        keep_square(grid, &grid->squares[n]);
    }
    *start = bands * band_bytes(grid);
    return (bands * grid->columns - first) * PATCHES_PER_PLANE;
}
