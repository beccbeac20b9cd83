/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tile accesses to global memory (GM): probed first, then made.
 *
 * An access to a device may restart the bundle once, at the first such access.
 * What was done before it must bear doing again.
 */
#ifndef PTO_TILE_GM_H
#define PTO_TILE_GM_H

#include "pe/memory.h"
#include "state.h"

/* The bytes that @columns elements take, from an even column. */
static inline uint32_t pto_row_bytes(unsigned columns, unsigned bits)
{
    return DIV_ROUND_UP(columns * bits, 8);
}

/* Checks a transfer whose base, stride, rect and bits are set. */
bool pto_gm_probe(PTORun *run, PTOTransfer *transfer, MMUAccessType access);

void pto_gm_load(PTORun *run, const PTOTransfer *transfer, const PTOTile *tile);
void pto_gm_store(PTORun *run, const PTOTransfer *transfer,
                  const PTOTile *tile);

/* The same for one row of the tile, if the transfer has any of it. */
void pto_gm_store_row(PTORun *run, const PTOTransfer *transfer,
                      const PTOTile *tile, unsigned row);

/* After a store through a host pointer, to at least one row. */
void pto_gm_written(CPUPTOState *env, uint64_t lowest, uint64_t stride,
                    uint32_t bytes, unsigned rows);

void pto_copy_apart(uint8_t *to, int64_t to_stride, const uint8_t *from,
                    int64_t from_stride, size_t bytes, unsigned rows);

static inline void pto_copy_rows(uint8_t *to, int64_t to_stride,
                                 const uint8_t *from, int64_t from_stride,
                                 size_t bytes, unsigned rows)
{
    if (rows == 1 ||
        (to_stride == (int64_t)bytes && from_stride == (int64_t)bytes)) {
        memcpy(to, from, bytes * rows);
    } else {
        pto_copy_apart(to, to_stride, from, from_stride, bytes, rows);
    }
}

/* Where a transfer's part of a row of the tile begins. */
uint64_t pto_transfer_address(const PTOTransfer *transfer, unsigned row);

/* Checks @bytes of elements from @row and @column on, and accesses nothing. */
bool pto_gm_check(PTORun *run, uint64_t address, uint32_t bytes, unsigned bits,
                  unsigned row, unsigned column, MMUAccessType access);

/* Under -d guest_errors, tells of a stride that is shorter than a row. */
void pto_gm_warn_stride(const PTORun *run, const PTOShape *shape,
                        uint64_t stride);

#endif
