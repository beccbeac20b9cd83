/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * RAM as a matrix of one pitch, in which a tile's rows make a rectangle
 */
#ifndef PTO_OBSERVE_CHECK_GRIDS_H
#define PTO_OBSERVE_CHECK_GRIDS_H

#include "observe/check/shadow.h"

#define MOST_GRIDS 64
#define PATCH_WIDTH_BITS 11
#define PATCH_HEIGHT_BITS 7

/* It has either reads or writes. No tile is larger than one of its squares. */
typedef struct Grid {
    uint64_t pitch;
    uint64_t columns, plane;          /* in squares */
    unsigned width_bits, height_bits; /* of a square */
    unsigned bytes_per_page;          /* of RAM, that its first plane takes */
    bool writes;
    struct Square *squares;
} Grid;

/* Their stride is above 0. */
void pto_grid_init(Grid *grid, const Rows *rows, bool writes);
void pto_grid_destroy(Grid *grid);
bool pto_grid_suits(const Grid *grid, const Rows *rows, bool writes);

/* @access has one record. False if there is no room. Else it is a barrier. */
bool pto_grid_add(Grid *grid, CheckedPE *pe, const Rows *rows, Cell access);

/* These add to pe->conflicts. The stride of @rows is the grid's pitch. */
void pto_grid_meet_rows(Grid *grid, CheckedPE *pe, const Rows *rows);
void pto_grid_meet_range(Grid *grid, CheckedPE *pe, uint64_t start,
                         uint64_t end);
/* Whether no lane could race. Quick, as it goes by a rectangle around them. */
bool pto_grid_is_clear_around(Grid *grid, CheckedPE *pe, const Lanes *lanes);
/* Likewise for rows, if their stride or the pitch is a multiple of the other. */
bool pto_grid_is_clear_of(Grid *grid, CheckedPE *pe, const Rows *rows);
/* Each patch that reaches into the range. */
void pto_grid_forget(Grid *grid, uint64_t start, uint64_t end);

/*
 * For a collection: goes through the squares from @start to @end at least, and
 * moves @start on. Gives how many cells that was like.
 */
uint64_t pto_grid_keep_records(Grid *grid, uint64_t *start, uint64_t end);

#endif
