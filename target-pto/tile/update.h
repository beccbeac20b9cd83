/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Atomic updates of global memory, one for each lane
 */
#ifndef PTO_TILE_UPDATE_H
#define PTO_TILE_UPDATE_H

#include "lanes.h"

/* The first eight are in the order of an atomic TSTORE's CMode. */
typedef enum PTOUpdate {
    PTO_UPDATE_ADD,
    PTO_UPDATE_MIN,
    PTO_UPDATE_MAX,
    PTO_UPDATE_AND,
    PTO_UPDATE_OR,
    PTO_UPDATE_XOR,
    PTO_UPDATE_INC, /* these two count within 0 to the value */
    PTO_UPDATE_DEC,
    PTO_UPDATE_EXCH,
    PTO_UPDATE_POPC, /* adds 1 */
    PTO_UPDATE_CAS,  /* the value is the one that it expects */
} PTOUpdate;

/* The types of each, since release 0.59.1. */
#define PTO_UPDATE_TYPES_EXCH (PTO_TYPE(U32) | PTO_TYPE(U64))
#define PTO_UPDATE_TYPES_ADD                                   \
    (PTO_UPDATE_TYPES_EXCH | PTO_TYPE(S32) | PTO_TYPE(FP16) |  \
     PTO_TYPE(BF16) | PTO_TYPE(FP32) | PTO_TYPE(FP64))
#define PTO_UPDATE_TYPES_MIN \
    (PTO_UPDATE_TYPES_EXCH | PTO_TYPE(S32) | PTO_TYPE(S64))
#define PTO_UPDATE_TYPES_MAX PTO_UPDATE_TYPES_MIN
#define PTO_UPDATE_TYPES_AND PTO_UPDATE_TYPES_EXCH
#define PTO_UPDATE_TYPES_OR PTO_UPDATE_TYPES_EXCH
#define PTO_UPDATE_TYPES_XOR PTO_UPDATE_TYPES_EXCH
#define PTO_UPDATE_TYPES_INC PTO_TYPE(U32)
#define PTO_UPDATE_TYPES_DEC PTO_TYPE(U32)
#define PTO_UPDATE_TYPES_POPC PTO_TYPE(U32)
#define PTO_UPDATE_TYPES_CAS (PTO_UPDATE_TYPES_EXCH | PTO_TYPE(U16))

/* Those that an update does not take are NULL. */
typedef struct PTOUpdateTiles {
    const PTOTile *values, *replacements;
    const PTOTile *olds; /* gets what each lane found */
} PTOUpdateTiles;

/* After pto_lanes_probe_update(). */
void pto_lanes_update(PTORun *run, PTOUpdate update, PTOUpdateTiles tiles);

#endif
