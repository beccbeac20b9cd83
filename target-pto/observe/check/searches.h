/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading a map of tags that another PE may be changing
 *
 * Each PE says in a line of its own which map it searches. The readers of a
 * GRWLock would take its one line from each other's host cores.
 */
#ifndef PTO_OBSERVE_CHECK_SEARCHES_H
#define PTO_OBSERVE_CHECK_SEARCHES_H

#include "observe/check/cells.h"

#define LANES_AHEAD 64

typedef struct Search {
    const TagMap *map;
} QEMU_ALIGNED(64) Search;

extern Search pto_searches[CHECKED_PES];

static inline void end_search(const CheckedPE *pe)
{
    qatomic_store_release(&pto_searches[pe->number].map, NULL);
}

static inline void begin_search(const CheckedPE *pe, const TagMap *map)
{
    for (unsigned spins = 0;;) {
        qatomic_set_mb(&pto_searches[pe->number].map, map);
        if (likely(!qatomic_load_acquire(&map->is_shut))) {
            return;
        }
        end_search(pe);
        while (qatomic_read(&map->is_shut)) {
            pto_lock_pause(spins++);
        }
    }
}

/* Waits for those who search it. Others wait until it is opened again. */
void pto_tags_shut(TagMap *map);

static inline void open_tags(TagMap *map)
{
    qatomic_store_release(&map->is_shut, false);
}

FOR_WIDTH void fetch_ahead(unsigned width, const Tags *tags, const Lanes *lanes,
                           const uint32_t *offset)
{
    if (likely(lanes->offsets + lanes->count - offset > LANES_AHEAD)) {
        pto_fetch_line(cell_at(width, tags, lanes->base + offset[LANES_AHEAD]),
                       false);
    }
}

/* The host drops a longer burst, if it misses. */
FOR_WIDTH void fetch_first(unsigned width, Tags tags, Lanes lanes, bool to_write)
{
    tags.cells = cell_at(width, &tags, lanes.base);
#pragma GCC unroll 4
    for (size_t n = 0; n < MIN(lanes.count, LANES_AHEAD); n++) {
        pto_fetch_line(cell_at(width, &tags, lanes.offsets[n]), to_write);
    }
}

static inline void fetch_to_mark(const Tags *tags, Lanes lanes)
{
    WITH_WHOLE_WIDTH(*tags, fetch_first, *tags, lanes, true);
}

#endif
