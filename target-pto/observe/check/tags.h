/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For each element of RAM, a tag that names the last lane to touch it
 */
#ifndef PTO_OBSERVE_CHECK_TAGS_H
#define PTO_OBSERVE_CHECK_TAGS_H

#include "observe/check/internal.h"

#define FOR_EACH_ADDRESS(address, lanes)                                      \
    for (const uint32_t *row_ = (lanes)->offsets,                             \
         *last_ = row_ + (lanes)->rows * (lanes)->stride;                     \
         row_ < last_; row_ += (lanes)->stride)                               \
        for (uint64_t at_ = 0, address, base_ = (lanes)->base,                \
             count_ = (lanes)->columns;                                       \
             at_ < count_ && (address = base_ + row_[at_], true); at_++)

/* Within that loop. */
#define OFFSET_OF_ADDRESS (row_ + at_)

typedef struct Tags {
    unsigned width; /* in bits; a power of two */
    unsigned shift; /* from an address to the number of its element */
    void *cells;
    const Record **records; /* by tag; the first is none */
    Stamp *stamps;          /* theirs, which lie closer together here */
    uint32_t count, limit;
} Tags;

/* One thread at a time may change it, while any may search it. */
typedef struct TagMap {
    bool is_common;  /* to several PEs */
    bool has_writes; /* or has had, if it is common */
    GArray *pages;   /* that may have tags; the caller lists them */

    GRWLock renumbering;
    Tags tags;
    uint32_t *by_place[CHECKED_PES]; /* hints at each PE's newest tags */
    uint64_t lanes_marked; /* since the last renumbering */
    Stamp past[CHECKED_PES]; /* all have seen each PE's stamps up to this */
} TagMap;

void pto_tags_init(TagMap *map, unsigned element_size, bool is_common);
void pto_tags_clear(TagMap *map);
void pto_tags_forget(TagMap *map, uint64_t start, uint64_t end);
void pto_tags_keep_records(const TagMap *map);

/*
 * In a common map it stops, and is false, at the first element whose tag is of
 * an access that does not come before. A read stops at a write too, unless all
 * have seen that, or the PE has made it since its last tick.
 */
bool pto_tags_mark(TagMap *map, CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                   const Lanes *lanes);

/* These add to pe->conflicts the accesses that @touch races with. */
void pto_tags_meet_lanes(TagMap *map, CheckedPE *pe, PTOTouch touch,
                         const Lanes *lanes);
void pto_tags_meet_range(TagMap *map, CheckedPE *pe, PTOTouch touch,
                         uint64_t start, uint64_t end);

#endif
