/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Accesses to global memory, one element at a time: listed, probed, then made.
 *
 * A lane is an element of run->shape's valid region that no mask has turned
 * off.  Its size is that of the shape's type, and at least a byte.
 */
#ifndef PTO_TILE_LANES_H
#define PTO_TILE_LANES_H

#include "gm.h"

typedef struct PTOLane {
    uint64_t address;
    void *host; /* NULL unless it is plain RAM */
    uint16_t row, column;
} PTOLane;

#define FOR_EACH_LANE(lane, run)                                         \
    for (PTOLane *lane = (run)->lanes, *end_ = lane + (run)->lane_count; \
         lane < end_; lane++)

static inline unsigned pto_lane_bytes(const PTORun *run)
{
    return DIV_ROUND_UP(pto_type_bits(run->shape.type), 8);
}

/* At run->scalar[0] plus each index.  @enables may be NULL. */
void pto_lanes_by_index(PTORun *run, const PTOTile *indices,
                        const PTOTile *enables);

/* In rows.  Four-bit elements then share their addresses in pairs. */
void pto_lanes_by_stride(PTORun *run, uint64_t base, uint64_t stride);

bool pto_lanes_probe(PTORun *run, MMUAccessType access);

/* For lanes that are read and then written, atomically. */
bool pto_lanes_probe_update(PTORun *run);

/* A lane is a byte of a four-bit @tile.  The last of equal addresses wins. */
void pto_lanes_gather(PTORun *run, const PTOTile *tile);
void pto_lanes_scatter(PTORun *run, const PTOTile *tile);

/* For a lane that has no host pointer, or where speed is no matter. */
uint64_t pto_lane_read(PTORun *run, const PTOLane *lane);
void pto_lane_write(PTORun *run, const PTOLane *lane, uint64_t value);

/* After stores through the host pointer of every lane that has one. */
void pto_lanes_written(PTORun *run);

#endif
