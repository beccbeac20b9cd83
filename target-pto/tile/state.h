/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tile state of a PE and of a core, and the steps of a bundle.  Operations
 * that only compute need none of this.
 */
#ifndef PTO_TILE_STATE_H
#define PTO_TILE_STATE_H

#include "qemu/bitmap.h"
#include "qemu/thread.h"
#include "exec/cpu-common.h"
#include "hw/core/cpu.h"
#include "core.h"
#include "inspect.h"
#include "pool.h"
#include "release.h"

#define PTO_HANDS 4
#define PTO_HAND_DEPTH 16
#define PTO_LOCAL_TILES (PTO_HANDS * PTO_HAND_DEPTH)
#define PTO_MAX_PEAKS 192
#define PTO_LOCAL_CELLS (1 << (PTO_LOCAL_SIZE_MAX - 1))
#define PTO_MAX_HELD 40
#define PTO_VERDICT_BITS 7
#define PTO_VERDICT_SOURCES 4

/* Where a PE stands with the others of its core. */
typedef enum PTOMeeting {
    PTO_MEETING_NONE,
    PTO_MEETING_WAITING, /* in a collective */
    PTO_MEETING_DONE,    /* the last PE to come has completed it */
    PTO_MEETING_FAULTED, /* or has left a fault in run.fault */
    PTO_MEETING_BARRIER, /* it waits in SYNC.CORE, until DONE */
    PTO_MEETING_UNREADY, /* it waits for a Shared tile, until NONE */
} PTOMeeting;

static inline bool pto_meeting_waits(PTOMeeting meeting)
{
    return meeting == PTO_MEETING_WAITING || meeting >= PTO_MEETING_BARRIER;
}

/* The part of a tile that the generic checks look at. */
typedef struct PTOTileKey {
    uint64_t words[2];
} PTOTileKey;

/*
 * What the generic checks made of a bundle that passed them.  A loop brings
 * the same dimensions and descriptors again, and then need not repeat them.
 */
typedef struct PTOVerdict {
    uint64_t serial, dimensions;
    PTOTileKey source[PTO_VERDICT_SOURCES];
    PTOShape shape;
    bool may_overwrite; /* the call's result may lie on its first source */
    PTOTile result;
    PTOKernelFn *prepared; /* for the call, or NULL if there is none */
    PTOCall call;
} PTOVerdict;

/* For reports: the bundle that made a peak, or made or consumed a tile. */
typedef struct PTOOrigin {
    uint64_t bpc;
    uint64_t serial; /* how many bundles the PE had run */
} PTOOrigin;

/* What the parts of an open tile have covered so far: see range.c. */
typedef struct PTOAssembly {
    DECLARE_BITMAP(cells, PTO_LOCAL_CELLS);
    uint32_t lines;
} PTOAssembly;

typedef struct PTOPlacePeaks PTOPlacePeaks;

struct PTOTileFile {
    /* Each hand is a ring, so that a shift moves no tile. */
    PTOTile tiles[PTO_LOCAL_TILES];
    uint8_t places[PTO_LOCAL_TILES]; /* in tiles[], by selector */

    uint32_t charge;      /* of all tiles */
    uint32_t slot_charge; /* of the handoff slots among them */
    uint8_t peak_count;
    uint32_t peaks[PTO_MAX_PEAKS]; /* see capacity.c */

    PTOCoreTiles *core;
    unsigned pe;   /* its number in the core */
    unsigned self; /* the mask bits that select it */

    bool profiled;
    PTOTileProfile profile; /* its peak is at least each of peaks[] */
    PTOPlacePeaks *place_peaks; /* see peaks.c */

    PTOPool pool;
    unsigned held_count;
    void *held[PTO_MAX_HELD]; /* scratch memory of the bundle in hand */
    PTORun run;

    /* Only the PE itself leaves a state in which it does not wait. */
    int meeting; /* PTOMeeting */
    int job;
    unsigned leads; /* the party that it came last to, until that is over */
    unsigned impatience; /* how many waits will nap without yielding */
    unsigned grudge;     /* as many, after the next slow yield */
    PTOBundle waiting_for;
    uint64_t barrier; /* the address of the SYNC.CORE that it waits in */

    uint64_t serial;
    bool unreported; /* run.fault was raised, and no report has taken it yet */
    PTOOrigin origins[PTO_LOCAL_TILES], peak_origins[PTO_MAX_PEAKS];

    PTOAssembly *assemblies; /* one for each entry, once any is needed */
    PTOVerdict *verdicts;    /* pto_no_verdicts, until there is one */
};

extern PTOVerdict pto_no_verdicts[1 << PTO_VERDICT_BITS];

typedef struct PTOExchange PTOExchange;

struct PTOCoreTiles {
    unsigned id;
    uint32_t capacity;
    uint32_t charge; /* of the Shared tiles; in 0.58.3 it only grows */
    PTOTileFile *pes[PTO_QUARTERS];

    /*
     * Guards arrivals, departures and the first write of a Shared tile.  The
     * elements need no lock: only collectives that include a quarter's PE
     * touch that quarter, and shared/ has its own ways.  Taken after the BQL.
     */
    QemuMutex lock;
    QemuCond news; /* of an outcome or a job, for PEs that nap */
    PTOSharedTile shared[PTO_SHARED_TILES];
    PTOPool pool;          /* of their buffers */
    PTOExchange *exchange; /* see shared/shared.h */
};

static inline CPUState *pto_cpu_of(const PTOTileFile *file)
{
    return env_cpu(file->run.env);
}

/* The entry that a source's selector names now. */
static inline PTOTile *pto_entry(PTOTileFile *file, unsigned selector)
{
    return &file->tiles[file->places[selector]];
}

/* Makes the oldest entry of a hand its newest, and gives its place. */
static inline unsigned pto_hand_turn(PTOTileFile *file, unsigned hand)
{
    typedef uint8_t Places __attribute__((vector_size(PTO_HAND_DEPTH)));
    uint8_t *of_hand = &file->places[hand * PTO_HAND_DEPTH];
    unsigned oldest = of_hand[PTO_HAND_DEPTH - 1];
    Places places;

    memcpy(&places, of_hand, sizeof(places));
    places ^= (places ^ (places - 1)) % PTO_HAND_DEPTH;
    memcpy(of_hand, &places, sizeof(places));
    return oldest;
}

/* Each entry is then at the place of its selector. */
static inline void pto_hands_straighten(PTOTileFile *file)
{
    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        file->places[n] = n;
    }
}

static inline PTOOrigin *pto_origin_of(PTOTileFile *file, const PTOTile *entry)
{
    return &file->origins[entry - file->tiles];
}

static inline PTOAssembly *pto_assembly_of(PTOTileFile *file,
                                           const PTOTile *entry)
{
    if (!file->assemblies) {
        file->assemblies = g_new0(PTOAssembly, PTO_LOCAL_TILES);
    }
    return &file->assemblies[entry - file->tiles];
}

/* That of the bundle in hand. */
static inline PTOOrigin pto_origin_now(const PTOTileFile *file)
{
    return (PTOOrigin) { *file->run.registers.bpc, file->serial };
}

/* Gives up an entry's charge and buffer, before it is overwritten. */
static inline void pto_entry_release(PTOTileFile *file, const PTOTile *entry)
{
    uint32_t charge = pto_tile_charge(entry);

    file->charge -= charge;
    if (unlikely(entry->slot)) {
        file->slot_charge -= charge;
    }
    pto_pool_drop(&file->pool, entry->data);
}

static inline void pto_entry_free(PTOTileFile *file, PTOTile *entry)
{
    pto_entry_release(file, entry);
    *entry = (PTOTile) { 0 };
}

/* Whether result 0 may have the buffer of @first, which is in the cache. */
static inline bool pto_may_overwrite(const PTOBundle *bundle,
                                     const PTOTile *first)
{
    return bundle->first_is_spare && pto_buffer_of(first->data)->users == 1 &&
           pto_buffer_of(first->data)->order == bundle->result[0].order;
}

/* The bytes of Shared tiles that count against the PE's capacity. */
static inline uint32_t pto_shared_burden(const PTOTileFile *file,
                                         const PTOBundle *bundle)
{
    return qatomic_read(&file->core->charge) & bundle->shared_share;
}

/* decode.c */
void pto_bundle_explain(const PTOBundle *bundle, const PTOConfig *config,
                        PTOFault *fault);

/* decode-operands.c */
bool pto_decode_tiles(PTOBundle *bundle, const PTOSchema *schema,
                      PTOFault *fault);
bool pto_decode_modifiers(const PTOBundle *bundle, const PTOSchema *schema,
                          PTOFault *fault);
bool pto_decode_scalars(PTOBundle *bundle, const PTOSchema *schema,
                        PTOFault *fault);

/* check.c */
bool pto_check_operands(PTORun *run);
bool pto_check_repeatable(const PTORun *run);
bool pto_check_lanes(PTORun *run);
void pto_describe_undefined(PTORun *run);

/* capacity.c */
bool pto_capacity_check(PTORun *run);
void pto_capacity_commit(PTORun *run);
/* Both, for a run that has only its entries. If false, nothing has changed. */
bool pto_capacity_take(PTORun *run, const PTOBundle *bundle);

/* bundle.c */
PTOBundleFn *pto_bundle_way(const PTOBundle *bundle);
PTOBundleFn pto_run_any;
void pto_run_tidy(PTOTileFile *file);
void pto_run_outside_mask(PTOTileFile *file, const PTOBundle *bundle,
                          uintptr_t ra);

/* The steps of a bundle, in order. */
PTORun *pto_run_begin(PTOTileFile *file, const PTOBundle *bundle, uintptr_t ra);
bool pto_run_check(PTORun *run);
bool pto_run_probe(PTORun *run);
void pto_run_compute(PTORun *run);
void pto_run_commit(PTORun *run);
G_NORETURN void pto_run_raise(PTOTileFile *file, PTOTileOp op, uintptr_t ra);

/* repeat.c: NULL, unless a bundle with a plain mask can go that way. */
PTOBundleFn *pto_repeat_way(const PTOBundle *bundle);

/* collective.c */
void pto_collective_run(PTOTileFile *file, const PTOBundle *bundle,
                        uintptr_t ra);

/* shared/order.c */
void pto_exchange_run(PTOTileFile *file, const PTOBundle *bundle, uintptr_t ra);
char *pto_exchange_wait_text(PTOTileFile *file);

/* Under the core's lock: ends the waits that may end, as pto_wait_end(). */
unsigned pto_exchange_release(PTOCoreTiles *core);

/* All PEs are at one barrier, so none owes another any access. */
void pto_exchange_level(PTOCoreTiles *core);

/* shared/tiles.c */
PTOExchange *pto_exchange_new(void);
void pto_exchange_reset(PTOCoreTiles *core);

/* core.c */
void pto_shared_allocate(PTOCoreTiles *core, PTOSharedTile *shared,
                         const PTOTile *tile);
void pto_shared_fill_unwritten(const PTOTile *tile, unsigned number,
                               unsigned quarters);

/* inspect.c */
PTOText pto_shared_operands_text(const PTOHeader *header);
void pto_observe_bundle(const PTORun *run);

#endif
