/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Ranges of tiles: B.SUBVIEW reads one and B.ASSEMBLE writes one
 */
#ifndef PTO_TILE_RANGE_H
#define PTO_TILE_RANGE_H

#include "op.h"

static inline unsigned pto_range_cells(const PTORange *range)
{
    return pto_size_of_code(range->size) / PTO_CELL_BYTES;
}

/* In cells, from the PE's register as it was when the command ran. */
static inline unsigned pto_range_offset(const PTORun *run,
                                        const PTORange *range)
{
    return run->registers.offset[range - run->bundle->header.ranges];
}

/* The range of Shared operand @n, or NULL. */
const PTORange *pto_shared_range(const PTOBundle *bundle, unsigned n);

/* The rest is for Local tiles. */

/* Makes each narrowed source a tile of its own, until the bundle ends. */
bool pto_subviews_take(PTORun *run);

/* Whether the described results fit the tiles that they are to be part of. */
bool pto_assembly_check(PTORun *run);

/* Whether the parts that pass that check will fit a tile of this shape. */
bool pto_shape_can_be_open(const PTOShape *shape, uint32_t size);

/* Puts each such result in its place, and makes a new tile the result. */
void pto_assembly_write(PTORun *run);

#endif
