/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Telling the profile what a PE does.  The PE is the caller's own, or one that
 * stands still for it.
 */
#ifndef PTO_PE_PROFILE_H
#define PTO_PE_PROFILE_H

#include "isa/tile.h"
#include "pe/pe.h"

typedef enum PTOMeasure {
    PTO_COST_INSTRUCTIONS,
    PTO_COST_BUNDLES,
    PTO_COST_MULTIPLY_ADDS,
    PTO_COST_LOADED, /* bytes of GM */
    PTO_COST_STORED,
    PTO_COST_COLLECTIVES,
    PTO_COST_SUMS,

    /* Of these the greatest counts, not the sum. */
    PTO_COST_PEAK_LIVE = PTO_COST_SUMS,
    PTO_COST_PEAK_SHARED,
    PTO_COST_MEASURES
} PTOMeasure;

typedef struct PTOCost {
    uint64_t of[PTO_COST_MEASURES];
} PTOCost;

/* Set before any PE runs.  Without it, none of the rest may be called. */
extern bool pto_profiling;

/* For translated code: the instructions that count at @address, by PE. */
int64_t *pto_profile_counters(uint64_t address);

/* Whether a jump stays inside its function.  It ends at @from. */
bool pto_profile_is_branch(uint64_t from, uint64_t to);

/*
 * Adds a bundle, or a barrier if @op is PTO_OP_NONE.  Returns where its peak of
 * live capacity is kept, which later reads may raise.
 */
uint64_t *pto_profile_add(CPUPTOState *env, uint64_t address, PTOTileOp op,
                          const PTOCost *cost);

#endif
