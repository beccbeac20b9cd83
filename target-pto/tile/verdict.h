/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The steps that bundle.c shares with repeat.c
 */
#ifndef PTO_TILE_VERDICT_H
#define PTO_TILE_VERDICT_H

#include "state.h"
#include "trace.h"

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL /* for hashing */

QEMU_BUILD_BUG_ON(offsetof(PTOTile, size) - offsetof(PTOTile, shape) !=
                  sizeof(PTOTileKey));

static inline QEMU_ALWAYS_INLINE
PTOTileKey pto_key_of(const PTOTile *tile)
{
    const uint8_t *bytes = (const uint8_t *)tile + offsetof(PTOTile, shape);

    return (PTOTileKey) { { ldq_he_p(bytes), ldq_he_p(bytes + 8) } };
}

static inline QEMU_ALWAYS_INLINE
uint64_t pto_dimensions_of(const PTOTileFile *file, const PTOBundle *bundle)
{
    const uint16_t *lb = file->run.registers.dimension;

    /* Three loads: a wide one would wait for the three stores just made. */
    return (lb[0] | (uint64_t)qatomic_read(&lb[1]) << 16 |
            (uint64_t)lb[2] << 32) & bundle->dimension_mask;
}

static inline size_t pto_verdict_slot(const PTOBundle *bundle,
                                      uint64_t dimensions)
{
    return (bundle->serial + (dimensions << 12)) * GOLDEN_RATIO >>
           (64 - PTO_VERDICT_BITS);
}

/* NULL unless the bundle has passed with just such dimensions and sources. */
static inline QEMU_ALWAYS_INLINE
PTOVerdict *pto_verdict_on(PTOTileFile *file, const PTOBundle *bundle,
                           const PTOTile *const *sources, unsigned count)
{
    PTOVerdict *verdict = &file->verdicts[bundle->usual_slot];
    uint64_t differs = 0;

    if (unlikely(bundle->dimension_mask)) {
        uint64_t dimensions = pto_dimensions_of(file, bundle);

        verdict = &file->verdicts[pto_verdict_slot(bundle, dimensions)];
        differs = verdict->dimensions ^ dimensions;
    }
    differs |= verdict->serial ^ bundle->serial;
#pragma GCC unroll 4
    for (unsigned n = 0; n < MIN(count, PTO_VERDICT_SOURCES); n++) {
        PTOTileKey key = pto_key_of(sources[n]);

        differs |= (key.words[0] ^ verdict->source[n].words[0]) |
                   (key.words[1] ^ verdict->source[n].words[1]);
    }
    return likely(!differs) ? verdict : NULL;
}

static inline QEMU_ALWAYS_INLINE
void pto_call_again(PTORun *run, PTOVerdict *known)
{
    PTOCall *call = &known->call;
    unsigned flags;

    call->args.known_flags = *run->registers.fp_flags;
    flags = known->prepared(call->kernel, &call->args);
    if (call->args.want_flags) {
        pto_run_set_flags(run, flags);
    }
}

static inline bool pto_is_observed(const PTOTileFile *file)
{
    return file->profiled || trace_event_get_state_backends(TRACE_PTO_BUNDLE);
}

/* Whether capacity.c has nothing to say about @added bytes more. */
static inline bool pto_has_ample_room(const PTOTileFile *file,
                                      const PTOBundle *bundle, uint32_t added)
{
    return !file->peak_count &&
           pto_shared_burden(file, bundle) + file->charge + added <=
               file->core->capacity;
}

static inline void pto_entry_consume(PTOTileFile *file, PTOTile *entry)
{
    pto_entry_release(file, entry);
    entry->data = NULL;
    entry->defined = entry->copies = 0;
    entry->slot = false;
    entry->stage = PTO_TILE_CONSUMED;
    *pto_origin_of(file, entry) = pto_origin_now(file);
}

static inline QEMU_ALWAYS_INLINE
PTOTile *pto_hand_push(PTOTileFile *file, unsigned hand, const PTOTile *tile)
{
    unsigned place = pto_hand_turn(file, hand);
    PTOTile *entry = &file->tiles[place];

    pto_entry_release(file, entry);
    *entry = *tile;
    entry->counted = file->peak_count;
    file->charge += pto_tile_charge(tile);
    file->origins[place] = pto_origin_now(file);
    return entry;
}

#endif
