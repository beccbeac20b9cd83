/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A convolution's windows, as rows of a matrix that is read from memory
 *
 * A row is one position of the window in an image, or one filter, which is an
 * image of the window's own size.  Its columns go through the window's taps by
 * rows, and for each tap through the channels, which are filled up with zeros
 * to a multiple of 32 bytes.  A tap outside the image is zero too.
 */
#ifndef PTO_TILE_SHARED_WINDOW_H
#define PTO_TILE_SHARED_WINDOW_H

#include "tile/op.h"

#define PTO_CHANNEL_GROUP_BYTES 32

typedef struct PTOWindowAxis {
    unsigned size, taps;
    unsigned pad_before, pad_after;
    unsigned dilation, stride;
} PTOWindowAxis;

typedef struct PTOWindows {
    uint64_t base;
    unsigned bytes; /* of an element */
    unsigned images, channels;
    bool planar; /* each channel of an image lies together, not each pixel */
    PTOWindowAxis down, across;
    uint64_t first_row, first_column; /* of the matrix, for the tile's corner */
} PTOWindows;

uint64_t pto_windows_rows(const PTOWindows *windows);
uint64_t pto_windows_columns(const PTOWindows *windows);

/* Checks the accesses of a tile that has @shape's valid region. */
bool pto_windows_probe(PTORun *run, const PTOWindows *windows,
                       const PTOShape *shape);

/* Puts @rows of that tile, from @row on, at the top of @to. */
void pto_windows_load(PTORun *run, const PTOWindows *windows, unsigned row,
                      unsigned rows, const PTOTile *to);

#endif
