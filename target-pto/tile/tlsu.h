/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the stores of Local and of Shared tiles have in common
 */
#ifndef PTO_TILE_TLSU_H
#define PTO_TILE_TLSU_H

#include "gm.h"

/* After pto_gm_probe() has failed: stores the elements before the bad one. */
void pto_store_before_fault(PTORun *run, const PTOTransfer *transfer,
                            const PTOTile *tile);

/* An atomic TSTORE, of the valid region and the type of run->shape. */
bool pto_atomic_store_decode(const PTOBundle *bundle, PTOFault *fault);
bool pto_atomic_store_probe(PTORun *run, uint64_t base, uint64_t stride);
void pto_atomic_store_run(PTORun *run, const PTOTile *tile);

/* B.IOR's; without one, rows are as dense as the header says. */
static inline uint64_t pto_stride_of(const PTORun *run)
{
    return run->bundle->has_scalars
               ? run->scalar[1]
               : pto_row_bytes(run->shape.columns,
                               pto_type_bits(run->bundle->second_type));
}

#endif
