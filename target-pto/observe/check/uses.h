/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What each PE has done in tables, for the files that make those up
 */
#ifndef PTO_OBSERVE_CHECK_USES_H
#define PTO_OBSERVE_CHECK_USES_H

#include "observe/check/cells.h"
#include "observe/check/shadow.h"
#include "observe/check/tables.h"

#define MOST_UNFENCED 64

/* Of one page. */
typedef struct Use {
    Stamp latest, latest_in_object;
    uint64_t version;                /* of the shadow, at the last look */
    uint16_t looks;                  /* at that version */
    bool is_clear;                   /* in that version */
    uint16_t vague_start, vague_end; /* of the loads that got no tag */
    uint8_t sizes;                   /* of the maps that list the page */
} Use;

typedef struct Lookup {
    PTOPlace *place;
    uint64_t address, size, version;
} Lookup;

/* A PE, in one way. */
typedef struct User {
    TagMap maps[ELEMENT_SIZES]; /* in use once they have a list of pages */
    QemuSpin marking;
    Use *uses; /* by page */
    Stamp latest[ELEMENT_SIZES];
    PTOPlace *vague_place;
    unsigned meetings;
    bool has_no_room; /* when it last wanted a tag, since its last fence */
    Lookup unfenced[MOST_UNFENCED];
} QEMU_ALIGNED(64) User;

extern User pto_users[CHECKED_PES][WAYS];
/* A bit for each byte that was loaded beside the object of a table. */
extern unsigned long *pto_strays;

static inline void note_line(Table *table, uint64_t address)
{
    set_bits(&table->lines, BIT_ULL(address / LINE % LINES_PER_PAGE));
}

void pto_user_clear_map(User *user, TagMap *map);

#endif
