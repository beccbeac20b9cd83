/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Shared tiles that are written whole and read when ready, as from 0.59.1
 *
 * PEs do not meet for them.  Each runs its bundle alone, once order.c lets it.
 * A write fills a buffer of its own, which tiles.c then publishes, and a read
 * holds on to the buffer that it found.  So elements move without the lock.
 */
#ifndef PTO_TILE_SHARED_H
#define PTO_TILE_SHARED_H

#include "tile/range.h"
#include "tile/state.h"

#define PTO_EXCHANGE_TILES 64

/* The parts of a tile are made of units of this many bytes. */
#define PTO_UNIT_BYTES 32
#define PTO_MAX_UNITS ((PTO_TILE_MIN_SIZE / PTO_UNIT_BYTES) << \
                       (PTO_SHARED_SIZE_MAX - 1))

#define PTO_WRITER_INPUTS 5

/* A tile that B.ASSEMBLE has begun.  Readers still see the one before. */
typedef struct PTOSharedAssembly {
    PTOTile tile;    /* its valid region grows with each part */
    uint8_t arrived; /* the PEs that have written a part */
    bool closing;    /* one of them has said LAST */
    uint64_t inputs[PTO_WRITER_INPUTS];
    bool covered[PTO_MAX_UNITS];
} PTOSharedAssembly;

/* What one PE's bundle puts in its Shared destination. */
typedef struct PTOSharedWrite {
    PTOTile whole; /* with at least this valid region; its data are the part's */
    uint32_t offset, length; /* the bytes of the whole that it stands for */
    uint32_t filled;         /* the first so many of them are in its data */
    uint64_t inputs[PTO_WRITER_INPUTS]; /* the same in every part */
} PTOSharedWrite;

/* A last use is a change too. */
typedef enum PTOAccess {
    PTO_READS,
    PTO_CHANGES,
    PTO_ACCESSES
} PTOAccess;

typedef struct PTOSharer {
    /*
     * The accesses to each tile that this PE has passed, by the PEs of their
     * masks.  Under its own number, those are the ones that it has made.
     */
    uint32_t passed[PTO_ACCESSES][PTO_EXCHANGE_TILES][PTO_QUARTERS];

    /* For the bundle in hand.  A destination is seen as it is being assembled. */
    PTOSharedTile seen[PTO_SHARED_BINDINGS];
    PTOSharedWrite write;
    unsigned borrowed_count;
    void *borrowed[PTO_SHARED_BINDINGS];
} PTOSharer;

/* A core's state beside its Shared tiles themselves.  Its lock guards this. */
struct PTOExchange {
    PTOSharedAssembly *assemblies[PTO_EXCHANGE_TILES];
    uint8_t leaving[PTO_EXCHANGE_TILES]; /* PEs yet to finish a last use */
    bool spared[PTO_EXCHANGE_TILES];     /* as it has failed on some PE */
    PTOSharer sharers[PTO_QUARTERS];
};

static inline PTOSharer *pto_sharer(const PTOTileFile *file)
{
    return &file->core->exchange->sharers[file->pe];
}

static inline unsigned pto_shared_id(const PTORun *run, unsigned n)
{
    return run->bundle->header.shared[n].id;
}

/* The B.ASSEMBLE of Shared operand @n, or NULL. */
static inline const PTORange *pto_shared_assemble(const PTOBundle *bundle,
                                                  unsigned n)
{
    const PTORange *range = pto_shared_range(bundle, n);

    return range && range->flags & PTO_RANGE_ASSEMBLE ? range : NULL;
}

static inline bool pto_shared_is_written(const PTOBundle *bundle, unsigned n)
{
    return bundle->header.shared[n].size || pto_shared_assemble(bundle, n);
}

/* With -smp 1, PE0 takes the place of the first PE of any mask. */
static inline bool pto_is_alone(const PTOTileFile *file)
{
    return file->self == PTO_MASK_ALL;
}

/* For the rows of operations; in tiles.c. */

/* Shared operand 0 must be a destination, with B.ASSEMBLE if several write. */
bool pto_shared_decode_destination(const PTOBundle *bundle, PTOFault *fault);

/*
 * Begins to describe the write: to a tile that has at least @shape's valid
 * region, and to all of it or to the range that B.ASSEMBLE encodes.
 */
PTOSharedWrite *pto_shared_describe(PTORun *run, PTOShape shape);

/* Checks the write that has been described, and gives it a buffer. */
bool pto_shared_prepare(PTORun *run);

/* The elements in @bytes from @offset on, if they make a rectangle. */
bool pto_shared_rect(PTORun *run, const PTOShape *shape, uint32_t offset,
                     uint32_t bytes, PTORect *rect);

/* Leaves what is valid in @shape, which may be no rows at all. */
PTORect pto_clip_rect(PTORect rect, const PTOShape *shape);

/* For order.c.  All but the first need the core's lock. */

bool pto_shared_check_sources(PTORun *run);
void pto_shared_borrow(PTORun *run);
void pto_shared_give_back(PTOTileFile *file);
bool pto_shared_publish(PTORun *run);
void pto_shared_abort_assembly(PTOCoreTiles *core, unsigned id);
void pto_shared_use_last(PTORun *run, unsigned n, bool succeeded);
uint32_t pto_shared_charge(const PTOCoreTiles *core, unsigned id);

#endif
