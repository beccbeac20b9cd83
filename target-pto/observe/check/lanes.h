/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The elements of a gather, a scatter or an atomic bundle
 */
#ifndef PTO_OBSERVE_CHECK_LANES_H
#define PTO_OBSERVE_CHECK_LANES_H

#include "observe/check/state.h"

/* Aligned elements, all in RAM between @start and @end. */
typedef struct Lanes {
    uint64_t base, start, end;
    uint64_t object_start, object_size; /* the size is 0 if they leave it */
    const uint8_t *host; /* of the base, or NULL if they need no fetching */
    const uint32_t *offsets;
    size_t count;
    unsigned size;
    bool are_fetched;     /* their tags, as they are likely to change */
    bool will_be_written; /* a guess: their array, by a scatter */
} Lanes;

static inline uint32_t *room_in(GArray *offsets, size_t count)
{
    if (unlikely(offsets->len < count)) {
        g_array_set_size(offsets, count);
    }
    return &g_array_index(offsets, uint32_t, 0);
}

/* atomics.c */

/* May put the lanes of an atomic bundle in another order. */
void pto_shadow_begin_update(CheckedPE *pe, const PTOPlace *place, Lanes *lanes);
/*
 * Records them from @first on, while they lie in one page and have no conflict.
 * Gives how many, with the one that had; it may be none.
 */
size_t pto_shadow_update(CheckedPE *pe, PTOPlace *place, const Lanes *lanes,
                         size_t first);
/* Right after that, the PE hears of the writes to them. */
void pto_shadow_observe(CheckedPE *pe, PTOPlace *place, const Lanes *lanes);

/* postponed.c: records a gather or a scatter, now or when the PE settles. */
void pto_races_lanes(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                     Lanes *lanes);

/* footprints.c */

void pto_footprints_reset(void);
void pto_footprints_keep_records(void);
/* Sends for tags that the lanes are likely to need. */
void pto_footprints_fetch(CheckedPE *pe, PTOTouch touch, Lanes *lanes);
/* Records a gather or a scatter, and judges its races. */
void pto_footprints_add(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                        const Lanes *lanes);
/* Judges the races of lanes that the shadow has, with these and with patches. */
void pto_footprints_meet_lanes(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                               const Lanes *lanes);
/* Lists in pe->conflicts those that another access may race with. */
void pto_footprints_meet(CheckedPE *pe, uint64_t address, uint64_t size,
                         PTOTouch touch);
void pto_footprints_forget(CheckedPE *pe, uint64_t address, uint64_t size);

#endif
