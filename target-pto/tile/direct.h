/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gathers and scatters that need no list of lanes: every lane is on, and its
 * offset is a word that leads into one piece of plain RAM.
 */
#ifndef PTO_TILE_DIRECT_H
#define PTO_TILE_DIRECT_H

#include "lanes.h"

/* If this fails, the lanes must be listed.  If not, run->lanes is NULL. */
bool pto_direct_probe(PTORun *run, const PTOTile *offsets);

/* As pto_lanes_gather() and pto_lanes_scatter(). */
void pto_direct_gather(PTORun *run, const PTOTile *offsets, const PTOTile *tile);
void pto_direct_scatter(PTORun *run, const PTOTile *offsets,
                        const PTOTile *tile);

#endif
