/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tile bundles, as the CPU sees them: checked once, then run by one call.
 */
#ifndef PTO_TILE_BUNDLE_H
#define PTO_TILE_BUNDLE_H

#include "pe/config.h"
#include "pe/pe.h"
#include "pe/registers.h"
#include "header.h"
#include "tile.h"

#define PTO_MAX_SOURCES 8
#define PTO_MAX_RESULTS 3
#define PTO_MAX_SCALARS 3

typedef struct PTOBundle PTOBundle;
typedef struct PTOSchema PTOSchema;
typedef struct PTOTileFile PTOTileFile;

/* Owns no memory, so it may be copied and need not be freed. */
struct PTOBundle {
    PTOHeader header;

    /* The rest is what pto_bundle_check() makes of the header. */
    const PTOSchema *schema; /* NULL if refused, or if the mask is zero */
    uint8_t op;              /* PTOTileOp */
    uint8_t mask;            /* the PEs that act */
    uint8_t party;           /* the PEs that meet; 0 unless collective */

    uint8_t type;        /* the block start's */
    uint8_t second_type; /* B.DATR's if the operation takes one, else type */
    uint8_t source_layout, layout;
    uint8_t pad;
    bool has_scalars; /* B.IOR is given */

    uint8_t source_count, result_count, shared_count, scalar_count;
    uint8_t source[PTO_MAX_SOURCES]; /* 16 * hand + age */
    uint8_t scalar[PTO_MAX_SCALARS]; /* GPR numbers */
    struct {
        uint8_t hand;
        uint8_t leaving;   /* the selector of the entry that it shifts out */
        bool leaving_read; /* which is one of the sources */
        uint32_t size;
    } result[PTO_MAX_RESULTS];
    uint8_t reads;   /* bit n: source n is read, and is no earlier source */
    uint32_t charge; /* of the results */

    uint64_t serial;         /* no other bundle has had it */
    uint64_t dimension_mask; /* 16 bits for each of LB0 to LB2 that is given */
};

/* Checks all that the header alone decides.  A refusal is raised when run. */
void pto_bundle_check(PTOBundle *bundle, const PTOConfig *config);

/*
 * Completes the bundle, or raises its fault with nothing changed, or leaves
 * the CPU loop so that the committing instruction runs again.
 */
void pto_bundle_run(PTOTileFile *file, const PTOBundle *bundle, uintptr_t ra);

/*
 * Returns once all PEs of the core have come to the SYNC.CORE at @tpc, or leaves
 * the CPU loop so that it runs again.
 */
void pto_tiles_barrier(PTOTileFile *file, uint64_t tpc, uintptr_t ra);

/* The tile state of the PE @env. */
PTOTileFile *pto_tiles_new(CPUPTOState *env, const PTOConfig *config,
                           PTORegisters registers);
void pto_tiles_reset(PTOTileFile *file);
void pto_tiles_free(PTOTileFile *file);

/* Takes a stopped PE out of its collective, when a debugger moves it on. */
void pto_tiles_abandon(PTOTileFile *file);

#endif
