/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Pages that several PEs load from at random, or count in atomically
 */
#ifndef PTO_OBSERVE_CHECK_TABLES_H
#define PTO_OBSERVE_CHECK_TABLES_H

#include "observe/check/internal.h"

#define TABLE_MISSES 32

/* Every page has one for each way: for loads, and for atomic instructions. */
typedef struct Table {
    uint64_t users;  /* a bit for each PE whose accesses may be news to some */
    uint64_t lines;  /* a bit for each that some of them went to */
    uint8_t misses; /* shared accesses that made new history; under its lock */
    bool may_be_vague; /* in the object, as no write is likely to ask */
    /* For loads: the part of the page that the table's object has, if known. */
    uint16_t object_start, object_end;
} Table;

extern Table (*pto_tables)[WAYS];

static inline bool is_table(uint64_t page, bool way)
{
    return qatomic_read(&pto_tables[page][way].misses) >= TABLE_MISSES;
}

static inline bool has_users(uint64_t page, bool way)
{
    return qatomic_read(&pto_tables[page][way].users);
}

/* An atomic instruction makes its word a flag, which anyone may load. */
static inline bool may_race_with_lookups(PTOTouch touch)
{
    return touch_writes(touch) && touch != PTO_TOUCH_ATOMIC;
}

void pto_tables_reset(void);
void pto_tables_keep_records(void);
void pto_tables_forget(uint64_t address, uint64_t size);

/* With the page's lock, which then gives it a new version. */
void pto_table_count_miss(uint64_t address, bool way);
/* Likewise. It is a table no longer, if all PEs have heard of its accesses. */
bool pto_table_retire(uint64_t page, bool way);

/*
 * Whether in this version the page's shadow has nothing to race with. That
 * is found out only once the version has lasted, so false says nothing.
 */
bool pto_table_is_clear(CheckedPE *pe, uint64_t page, bool way,
                        uint64_t version);
/* Notes an aligned access, and is a barrier of the host's; or is false. */
bool pto_table_use(CheckedPE *pe, PTOPlace *place, uint64_t address,
                   unsigned size, PTOTouch touch);
/*
 * The same for a load, with no barrier, given a version of the page in which it
 * has no conflict. If false, nothing is done.
 */
bool pto_table_look_up(CheckedPE *pe, PTOPlace *place, uint64_t address,
                       unsigned size, uint64_t version);
/* Likewise, if pto_table_is_clear() has said so of the page as it is. */
bool pto_table_look_up_if_clear(CheckedPE *pe, PTOPlace *place,
                                uint64_t address, unsigned size);
/* That barrier. Checks again the loads that a write may not have found. */
void pto_tables_fence(CheckedPE *pe);
/* Adds to pe->conflicts the accesses of one way that @touch races with. */
void pto_tables_meet(CheckedPE *pe, uint64_t address, uint64_t size,
                     PTOTouch touch, bool way);

#endif
