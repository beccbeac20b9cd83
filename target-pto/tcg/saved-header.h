/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A header with the ISA's fields and encodings, as saved states and contexts
 * hold it
 */
#ifndef PTO_TCG_SAVED_HEADER_H
#define PTO_TCG_SAVED_HEADER_H

#include "pe/config.h"
#include "tile/header.h"

typedef struct SavedRange {
    bool after_ios, assemble, second, init, last;
    uint8_t binding, size, reg;
    uint8_t immediate[2], offset[2]; /* the low byte first */
} SavedRange;

typedef struct SavedHeader {
    /* The start: a tile block's kind for its unit, or 0, and its fields. */
    uint8_t unit, selector, dtype;
    bool trace;

    bool has_catr, has_datr, has_fpatr, has_ior, has_hint;
    bool has_dimension[PTO_DIMENSIONS];
    bool has_zero_mask, has_last;
    bool atomic, acquire, release, far, dr, trap;
    PTODataAttributes data;
    PTOFixedPointAttributes fixed_point;
    PTOScalarBinding scalars[PTO_SCALAR_BINDINGS];
    uint8_t tile_count, tile_mask;
    uint8_t shared_count, shared_mask;
    PTOSharedBinding shared[PTO_SHARED_BINDINGS];
    PTOTileBinding tiles[PTO_TILE_BINDINGS];

    /* What a range would follow: a zero mask, the final B.IOT, or B.IOS. */
    bool after_zero_mask, after_iot, after_ios;
    bool has_second_ior;
    uint8_t range_count;
    SavedRange ranges[PTO_RANGES];
} SavedHeader;

/* @offset is PTOBlock's array of that name. */
void pto_save_header(SavedHeader *saved, const PTOHeader *header,
                     const uint16_t *offset);
bool pto_restore_header(PTOHeader *header, uint16_t *offset,
                        const SavedHeader *saved, const PTOConfig *config);

/* Whether a SavedHeader has anything that only an extended header can. */
bool pto_saved_header_is_extended(void *opaque);

#endif
