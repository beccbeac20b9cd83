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

#define PTO_MAX_SOURCES 9
#define PTO_MAX_RESULTS 3
#define PTO_IOR_SOURCES 3
#define PTO_MAX_SCALARS (PTO_IOR_SOURCES * PTO_SCALAR_BINDINGS)

typedef struct PTOBundle PTOBundle;
typedef struct PTOSchema PTOSchema;
typedef struct PTOTileFile PTOTileFile;

/*
 * Completes the bundle, or raises its fault with nothing changed, or leaves
 * the CPU loop so that the committing instruction runs again.
 */
typedef void PTOBundleFn(PTOTileFile *file, const PTOBundle *bundle,
                         uintptr_t ra);

/* Owns no memory, so it may be copied and need not be freed. */
struct PTOBundle {
    PTOHeader header;

    /* The rest is what pto_bundle_check() makes of the header. */
    PTOBundleFn *run;
    const PTOTileRelease *release;
    const PTOSchema *schema; /* NULL if refused, or if the mask is zero */
    uint8_t op;              /* PTOTileOp */
    uint8_t mask;            /* the PEs that act */
    uint8_t party;           /* the PEs that meet; 0 unless collective */
    bool exchanges;          /* shared/order.c runs it */
    uint8_t plain_mask;      /* the mask, if the short way will do; else 0 */

    uint8_t type;        /* the block start's */
    uint8_t second_type; /* B.DATR's if the operation takes one, else type */
    uint8_t source_layout, layout;
    uint8_t pad;
    uint8_t dimensions; /* PTODimensions, as the release reads the row's */
    bool has_scalars;   /* B.IOR is given */

    /* The final sources and registers may be those of an execution mask. */
    bool masked;
    uint8_t mask_sources, mask_scalars;

    uint8_t source_count, result_count, shared_count, scalar_count;
    uint8_t source[PTO_MAX_SOURCES]; /* 16 * hand + age */
    uint8_t subview[PTO_MAX_SOURCES]; /* 1 + an index of header.ranges, or 0 */
    uint8_t scalar[PTO_MAX_SCALARS]; /* GPR numbers */
    uint8_t destination;             /* the GPR that it writes, or 0 */
    struct {
        uint8_t hand;
        uint8_t leaving;   /* the selector of the entry that it shifts out */
        bool leaving_read; /* which is one of the sources */
        uint8_t range;     /* as subview[], if it is only a part */
        uint8_t order;     /* the logarithm of its size */
        uint32_t size;
        uint32_t whole;    /* the size of the tile that it begins, or is */
    } result[PTO_MAX_RESULTS];
    uint8_t shifts; /* how many results enter a hand: none, if one continues */
    uint8_t parent; /* and then the selector of the tile that it continues */

    uint16_t reads;    /* bit n: source n is read, and is no earlier source */
    uint16_t consumes; /* those of them that it uses for the last time */
    bool first_is_spare; /* source 0 is consumed, and is no other source */
    uint8_t copies;    /* of each result */
    uint32_t charge;   /* of the results */
    uint32_t shared_share; /* all ones if Shared tiles count against the PE */

    uint32_t usual_slot;     /* of its verdict, if no dimension may vary */
    uint64_t serial;         /* no other bundle has had it */
    uint64_t dimension_mask; /* 16 bits for each of LB0 to LB2 that may vary */
};

const PTOTileRelease *pto_tile_release(const PTOConfig *config);

/*
 * Checks all that the header alone decides.  A refusal is raised when run.
 * Bit n of @constant promises that LBn will be the same at each run.
 */
void pto_bundle_check(PTOBundle *bundle, const PTOConfig *config,
                      unsigned constant);

static inline void pto_bundle_run(PTOTileFile *file, const PTOBundle *bundle,
                                  uintptr_t ra)
{
    bundle->run(file, bundle, ra);
}

/*
 * Returns once all PEs of the core have come to the SYNC.CORE at @tpc, or leaves
 * the CPU loop so that it runs again.
 */
void pto_tiles_barrier(PTOTileFile *file, uint64_t tpc, uintptr_t ra);

/* The PE has exited, so that no other need wait for its reads or writes. */
void pto_tiles_retire(PTOTileFile *file);

/* The tile state of the PE @env. */
PTOTileFile *pto_tiles_new(CPUPTOState *env, const PTOConfig *config,
                           PTORegisters registers);
void pto_tiles_reset(PTOTileFile *file);
void pto_tiles_free(PTOTileFile *file);

/* Takes a stopped PE out of its collective, when a debugger moves it on. */
void pto_tiles_abandon(PTOTileFile *file);

/* Whether the PE waits at a collective, or has yet to take its outcome. */
bool pto_tiles_in_collective(const PTOTileFile *file);

/*
 * A sleeping PE calls this to end its own wait, as if it had never arrived.
 * False while the last PE is at work for it.
 */
bool pto_tiles_withdraw(PTOTileFile *file);

/*
 * At a trap, after which another task may run. Returns whether others have
 * completed the bundle or barrier at TPC, which must not be run again.
 */
bool pto_tiles_leave(PTOTileFile *file);

#endif
