/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the releases of the ISA do differently with tiles, beside the rows of
 * their operations
 */
#ifndef PTO_TILE_RELEASE_H
#define PTO_TILE_RELEASE_H

#include "op.h"

struct PTOTileRelease {
    PTOReleaseId id;

    /* Storage */
    unsigned shared_tiles;
    unsigned (*copies)(unsigned mask); /* how often a tile's size is charged */
    uint32_t any_width_types; /* whose rows need be no power of two long */
    uint32_t byte_row_types;  /* four-bit ones whose rows take whole bytes */
    uint32_t matrix_types[PTO_LAYOUT_COUNT]; /* what a matrix layout holds */
    bool two_pools; /* a PE's capacity holds only the Local tiles made for it */
    bool exchanges; /* its Shared tiles are those of shared/shared.h */
    bool partial_stores; /* a TSTORE writes up to the element that faults */
    bool wide_cells; /* M16 and M32 may have more cells than valid columns */

    /* Headers */
    uint8_t compare_modes;
    bool extended_header; /* last use, ranges, execution masks and CScale */
    bool type_zero_overrides; /* B.DATR's FP64 is a type in any operation */
    bool conversion_selects_tlsu; /* whatever unit the block start names */
    PTODimensions dimensions[PTO_DIMS_COUNT]; /* what a row's choice means */

    /* The PEs that meet for a bundle, or 0 if each runs it alone. */
    unsigned (*party)(const PTOBundle *bundle);

    /*
     * Execution masks, if the release has them.  The first finds a bundle's
     * mask before its operands are counted.  For a masked bundle, the second
     * sets run->active before the row's own check, and the third gives the
     * inactive elements their values after it has run.
     */
    bool (*decode_mask)(PTOBundle *bundle, PTOFault *fault);
    bool (*check_mask)(PTORun *run);
    void (*finish_mask)(PTORun *run);
};

#endif
