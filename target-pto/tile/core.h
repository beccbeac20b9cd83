/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the PEs of a core have in common, as the board sees it: Shared tiles,
 * capacity and a place to meet.
 */
#ifndef PTO_TILE_CORE_H
#define PTO_TILE_CORE_H

typedef struct PTOCoreTiles PTOCoreTiles;
typedef struct PTOTileFile PTOTileFile;

PTOCoreTiles *pto_core_tiles_new(unsigned id, uint32_t capacity);
void pto_core_tiles_free(PTOCoreTiles *core);

/* If only PE0 is attached, its instructions drive the whole core. */
void pto_core_tiles_attach(PTOCoreTiles *core, unsigned pe, PTOTileFile *file);

void pto_core_tiles_reset(PTOCoreTiles *core);
/* Also resets its PEs' tiles, and ends their waits. They must stand still. */
void pto_core_tiles_release(PTOCoreTiles *core);
uint32_t pto_core_tiles_capacity(const PTOCoreTiles *core);

#endif
