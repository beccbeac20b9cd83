/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * RAM as a matrix of one pitch, in which a tile's rows make a rectangle
 *
 * Such a patch is one word, in the square that has its first byte. So it takes
 * no lock to add, and whatever overlaps it has only a few squares to look in.
 * One that runs over the matrix's right edge goes on a row lower at the left.
 */
#include "qemu/osdep.h"
#include "hw/registerfields.h"
#include "observe/check/grids.h"

#define PATCHES_PER_SQUARE 16
#define LEAST_AREA_BITS 10
#define MOST_SPARE_BITS 3 /* by which a square may be larger than is best */

FIELD(PATCH, RECORD, 0, RECORD_BITS)
FIELD(PATCH, USED, 27, 1)
FIELD(PATCH, X, 28, PATCH_WIDTH_BITS) /* in its square */
FIELD(PATCH, LAST_COLUMN, 39, PATCH_WIDTH_BITS)
FIELD(PATCH, Y, 50, PATCH_HEIGHT_BITS)
FIELD(PATCH, LAST_ROW, 57, PATCH_HEIGHT_BITS)

typedef struct Square {
    uint64_t patches[PATCHES_PER_SQUARE]; /* the used ones first */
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
    return (pto_checker.machine.ram_size / band_bytes(grid) + 2) *
           grid->columns * sizeof(Square);
}

void pto_grid_init(Grid *grid, const Rows *rows, bool writes)
{
    grid->pitch = rows->stride;
    grid->width_bits = bits_for(rows->bytes);
    grid->height_bits = area_bits_for(rows) - grid->width_bits;
    grid->columns = DIV_ROUND_UP(grid->pitch, BIT(grid->width_bits));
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

static inline const Record *record_in(uint64_t patch)
{
    return record_at(FIELD_EX64(patch, PATCH, RECORD));
}

/* Adding */

static uint64_t patch_for(const Grid *grid, Rect rect, Cell access)
{
    return access | R_PATCH_USED_MASK |
           extract64(rect.x, 0, grid->width_bits) << R_PATCH_X_SHIFT |
           extract64(rect.y, 0, grid->height_bits) << R_PATCH_Y_SHIFT |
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

bool pto_grid_add(Grid *grid, CheckedPE *pe, const Rows *rows, Cell access)
{
    Rect rect = rect_of(grid, rows);
    uint64_t patch = patch_for(grid, rect, access);
    uint64_t *patches = square_at(grid, rect.x, rect.y)->patches;

    pto_fetch_line(patches, true);
    for (unsigned n = 0; n < 2 * PATCHES_PER_SQUARE; n++) {
        uint64_t *at = &patches[n % PATCHES_PER_SQUARE];
        uint64_t old = qatomic_load_acquire(at);
        bool is_full = n >= PATCHES_PER_SQUARE;

        if (is_full ? is_spent(pe, old) : !old || replaces(pe, patch, old)) {
            /* As in the shadow, the first of a tick stands for its repeats. */
            uint64_t new = record_in(old)->stamp == pe->now ? old : patch;

            if (qatomic_cmpxchg(at, old, new) == old) {
                return true;
            }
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
    uint64_t *patches = square_at(grid, left, top)->patches, patch;

    for (unsigned n = 0;
         n < PATCHES_PER_SQUARE && (patch = qatomic_load_acquire(&patches[n]));
         n++) {
        int64_t x = left + FIELD_EX64(patch, PATCH, X);
        int64_t y = top + FIELD_EX64(patch, PATCH, Y);
        int64_t right = x + FIELD_EX64(patch, PATCH, LAST_COLUMN);
        int64_t bottom = y + FIELD_EX64(patch, PATCH, LAST_ROW);

        if ((x < rect.x + rect.width) & (right >= rect.x) &
            (y < rect.y + rect.height) & (bottom >= rect.y)) {
            visit(pe, &patches[n], patch,
                  MAX(y, rect.y) * grid->pitch + MAX(x, rect.x));
        }
    }
}

/* The first square from which a patch could reach @at. */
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

void pto_grid_forget(Grid *grid, uint64_t start, uint64_t end)
{
    search_range(grid, NULL, start, end, forget);
}

/* Collecting */

static void keep_square(Square *square)
{
    unsigned kept = 0;

    for (unsigned n = 0; n < PATCHES_PER_SQUARE && square->patches[n]; n++) {
        uint64_t patch = square->patches[n];
        Cell access = FIELD_EX64(patch, PATCH, RECORD);

        square->patches[n] = 0;
        pto_shadow_keep_list(&access);
        if (access) {
            square->patches[kept++] = patch;
        }
    }
}

uint64_t pto_grid_keep_records(Grid *grid, uint64_t *start, uint64_t end)
{
    uint64_t bands = DIV_ROUND_UP(end, band_bytes(grid));
    uint64_t first = *start / band_bytes(grid) * grid->columns;

    for (uint64_t n = first; n < bands * grid->columns; n++) {
        keep_square(&grid->squares[n]);
    }
    *start = bands * band_bytes(grid);
    return (bands * grid->columns - first) * PATCHES_PER_SQUARE;
}
