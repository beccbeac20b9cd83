/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The most capacity that was live at each place that allocates a tile
 */
#ifndef PTO_TILE_PEAKS_H
#define PTO_TILE_PEAKS_H

#include "op.h"

/* The bundle is about to commit, and its place's peak is kept in *@peak. */
void pto_peaks_note(const PTORun *run, uint64_t *peak);

#endif
