/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For each element of RAM, a tag that names the last lane to touch it
 */
#ifndef PTO_OBSERVE_CHECK_TAGS_H
#define PTO_OBSERVE_CHECK_TAGS_H

#include "qemu/host-utils.h"
#include "observe/check/allowance.h"
#include "observe/check/internal.h"

#define ELEMENT_SIZES 4
#define STRIPES 4

#define FOR_EACH_BIT(n, bits)                                      \
    for (uint64_t left_##n = (bits), n;                            \
         left_##n && (n = ctz64(left_##n), true); left_##n &= left_##n - 1)

#define FOR_EACH_ADDRESS(address, lanes)                                   \
    for (const uint32_t *at_ = (lanes)->offsets,                           \
         *last_ = at_ + (lanes)->count; at_ < last_; at_ = last_)          \
        for (uint64_t address, base_ = (lanes)->base;                      \
             at_ < last_ && (address = base_ + *at_, true); at_++)

/* Within that loop. */
#define OFFSET_OF_ADDRESS at_

static inline bool has_more_pages_than_lanes(const Lanes *lanes)
{
    return (lanes->end - lanes->start) / CHECKED_PAGE > lanes->count;
}

/* Whose accesses a map has */
typedef enum TagKind {
    TAGS_OWN,    /* one PE's */
    TAGS_COMMON, /* any PE's, but only one for each element */
    TAGS_VAGUE,  /* any number; its one tag tells neither whose nor when */
} TagKind;

typedef struct Tags {
    unsigned width; /* in bits; a power of two */
    unsigned shift; /* from an address to the number of its element */
    void *cells;
    const Record **records; /* by number; the first is none */
    Stamp *stamps;          /* theirs, or the last that a number stands for */
    bool *writes;           /* and whether they write */
} Tags;

typedef struct Hint {
    uint32_t numbering; /* of the map, when the tag was given out */
    uint32_t tag;
} Hint;

/*
 * Any thread may search it. Only one that has its walker's lock may change it,
 * but for the cells of a common one, which have the locks of their stripes.
 */
typedef struct TagMap {
    TagKind kind;
    unsigned layers; /* a second has the writes that reads have covered */
    GArray *pages;   /* that may have tags */
    uint64_t first_page, end_page; /* of those */
    uint64_t expected_pages; /* those of the largest object that it is for */
    unsigned ready_pages; /* so many of the first have the host's memory */
    unsigned pages_when_advised;

    /* The pages whose cells may take up the host's memory */
    unsigned long *resident;
    uint64_t resident_count;
    Portion portion; /* of the allowance */

    bool is_shut; /* to searches, while it is renumbered or cleared */
    bool has_stretched; /* a tag, since it was cleared */
    uint32_t numbering; /* counts from 1 how often its numbers began anew */
    Tags tags;
    Hint *by_place[CHECKED_PES]; /* each PE's newest tags */
    /* What one PE has heard of, as after a barrier. No tag reaches across. */
    Stamp phase[CHECKED_PES];

    /* Only who changes the map reads these. */
    struct {
        uint32_t count, limit;  /* of numbers */
        uint64_t lanes_offered; /* since they began anew, up to plenty */
        unsigned pes_in_stripes; /* that mark it without the walker's lock */
    } QEMU_ALIGNED(64);
    struct {
        QemuSpin lock;
    } QEMU_ALIGNED(64) stripes[STRIPES];
} TagMap;

void pto_tags_init(TagMap *map, unsigned element_size, TagKind kind, bool way);
/* Once, before any of the page is marked. */
void pto_tags_list_page(TagMap *map, uint64_t page);
/* Whether it hardly ever runs out of them. */
bool pto_tags_last(const TagMap *map);

bool pto_tags_are_worth_clearing(const TagMap *map);
void pto_tags_clear(TagMap *map);
void pto_tags_forget(TagMap *map, uint64_t start, uint64_t end);
void pto_tags_keep_records(const TagMap *map);

typedef enum Marking {
    MARKED,
    /*
     * A common map stops at the first element whose tag is of an access that
     * does not come before. A read stops at a write too, if there is no memory
     * to keep that beneath it.
     */
    OCCUPIED,
    NO_MEMORY, /* never in a vague map */
} Marking;

/*
 * Leaves out the lanes whose elements have the tag that they would get. The
 * first of the others' cells are then on their way. It needs no lock.
 */
void pto_tags_sift(TagMap *map, CheckedPE *pe, const PTOPlace *place,
                   Lanes *lanes);
/* Only sends for their cells, to mark them soon. False if they are too many. */
bool pto_tags_fetch(TagMap *map, CheckedPE *pe, PTOTouch touch,
                    const Lanes *lanes);
/* Gives up the @lock of the map's walker, as soon as it can. */
Marking pto_tags_mark(TagMap *map, CheckedPE *pe, PTOPlace *place,
                      PTOTouch touch, const Lanes *lanes, QemuSpin *lock);

/* These add to pe->conflicts the accesses that @touch races with. */
void pto_tags_meet_lanes(TagMap *map, CheckedPE *pe, PTOTouch touch,
                         const Lanes *lanes);
void pto_tags_meet_range(TagMap *map, CheckedPE *pe, PTOTouch touch,
                         uint64_t start, uint64_t end);

#endif
