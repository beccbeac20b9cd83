/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tile state for the monitor, the debugger and profilers.  The PE must be
 * stopped, or be the caller.
 */
#ifndef PTO_TILE_INSPECT_H
#define PTO_TILE_INSPECT_H

#include "core.h"
#include "tile.h"

/* Bytes of capacity: the core's, and what is charged to it now. */
typedef struct PTOTileUsage {
    uint32_t capacity, local, shared;
    bool two_pools; /* each of the two may take all of the capacity */
} PTOTileUsage;

typedef struct PTOTileProfile {
    uint64_t bundles;
    uint64_t loaded, stored; /* bytes of GM */
    uint32_t peak;           /* the most bytes proven to be live at once */
    uint8_t last_op;         /* PTOTileOp */
} PTOTileProfile;

/* @selector is 16 * hand + age.  A free entry has no size. */
const PTOTile *pto_inspect_local(PTOTileFile *file, unsigned selector);

/* A Shared tile that was never written has no size. */
const PTOTile *pto_inspect_shared(PTOTileFile *file, unsigned id);

/* The descriptor of what is being assembled to replace it, if that has a size. */
PTOTile pto_inspect_next_shared(PTOTileFile *file, unsigned id);

/* The BPC of the bundle that made or consumed each; 0 if that is not known. */
uint64_t pto_inspect_local_origin(PTOTileFile *file, unsigned selector);
uint64_t pto_inspect_shared_origin(PTOTileFile *file, unsigned id);

typedef struct PTOFaultDetails {
    const PTOOverflow *overflow; /* if the tiles did not fit */
    uint64_t consumer; /* the BPC of the last use, if a source has had it */
} PTOFaultDetails;

/* What a report may add about the fault now raised. Gives it only once. */
PTOFaultDetails pto_inspect_take_fault(PTOTileFile *file);

/* Whether the PE waits at a collective; if so which, and for which PEs. */
bool pto_inspect_waiting(PTOTileFile *file, PTOTileOp *op, unsigned *party);

/* What else of its core it waits for, as "in SYNC.CORE"; or NULL.  Free it. */
char *pto_inspect_other_wait(PTOTileFile *file);

PTOTileUsage pto_inspect_usage(PTOTileFile *file);

/* Counting costs time, so it begins with the first call. */
const PTOTileProfile *pto_inspect_profile(PTOTileFile *file);

#endif
