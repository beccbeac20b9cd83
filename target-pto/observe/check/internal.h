/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the parts of the checker ask of each other
 */
#ifndef PTO_OBSERVE_CHECK_INTERNAL_H
#define PTO_OBSERVE_CHECK_INTERNAL_H

#include "observe/check/clocks.h"
#include "observe/check/lanes.h"

/* checker.c */
PTOPlace *pto_place_for(CheckedPE *pe, uint64_t pc, uint64_t caller,
                        const char *name);

/* accesses.c */

/* Reports a null pointer or a store to what is read-only, and is then false. */
bool pto_check_guards(CheckedPE *pe, PTOPlace *place, uint64_t address,
                      uint64_t size, PTOTouch touch);

/* objects.c */
void pto_objects_seal(void);
uint64_t pto_null_end(uint64_t pc);
const Region *pto_read_only_in(uint64_t address, uint64_t size);
/* A heap block, even a freed one; or else a symbol, or a PE's stack. */
Region pto_object_at(uint64_t address);
/* "out (96 bytes at 0x13d6c)" */
char *pto_object_text(const Region *object);

/* heap.c */
void pto_heap_blocks_reset(void);
Region pto_block_at(uint64_t address);
/* The lowest freed block that overlaps the range. */
Region pto_freed_block_in(uint64_t address, uint64_t size);
/* Whatever lay in the range is forgotten. If @made is 0, no block is put. */
void pto_block_put(uint64_t address, uint64_t size, uint64_t made);
/* Gives the block as it was, if one in use began at @address. */
Region pto_block_free(uint64_t address, uint64_t freed);

/* library.c */
void pto_library_note_symbol(const char *name, uint64_t address);
Errand pto_errand_at(uint64_t pc);

/* collect.c */
void pto_shadow_reset(void);
void pto_shadow_keep(const Record *record);

/* lists.c: one that is in no list. A collection frees it unless it is kept. */
const Record *pto_shadow_record(CheckedPE *pe, PTOPlace *place, PTOTouch touch);

/* shadow.c and words.c */

/* What an access would have raced with, but for order. */
typedef struct Examination {
    Stamp latest[CHECKED_PES];
    bool is_partial; /* there are other records too */
} Examination;

/* Records an access to RAM, and lists its possible races in pe->conflicts. */
void pto_shadow_access(CheckedPE *pe, PTOPlace *place, uint64_t address,
                       uint64_t size, PTOTouch touch);
void pto_shadow_rows(CheckedPE *pe, PTOPlace *place, const Rows *rows,
                     PTOTouch touch);
/*
 * As pto_races_access() for an aligned scalar in RAM, but quicker: a load that
 * is in no table, or a store that neither needs a tick nor may be a signal.
 */
void pto_words_load(CheckedPE *pe, PTOPlace *place, uint64_t address,
                    uint64_t size);
void pto_words_store(CheckedPE *pe, PTOPlace *place, uint64_t address,
                     uint64_t size, bool updates);
void pto_shadow_forget(CheckedPE *pe, uint64_t address, uint64_t size);
/* Whether nothing in this part of a locked page races. @found may be NULL. */
bool pto_shadow_is_clear(CheckedPE *pe, uint64_t start, uint64_t end,
                         PTOTouch touch, Examination *found);

/* patches.c */

void pto_patches_reset(void);
/* Gives how many cells it has looked at. */
uint64_t pto_patches_keep_records(void);
/*
 * Records rows that ascend with gaps, if need be in the shadow. Lists their
 * conflicts with that and with patches.
 */
void pto_patches_add(CheckedPE *pe, PTOPlace *place, const Rows *rows,
                     PTOTouch touch);
/* These list in pe->conflicts those that another access may race with. */
void pto_patches_meet(CheckedPE *pe, uint64_t address, uint64_t size,
                      PTOTouch touch);
void pto_patches_meet_lanes(CheckedPE *pe, PTOTouch touch, const Lanes *lanes);
/* Whether all that a load could race with races with the PE's last patches. */
bool pto_patches_stand_for(const CheckedPE *pe, uint64_t address, uint64_t size);
bool pto_patches_stand_for_gather(const CheckedPE *pe, const Lanes *lanes);
void pto_patches_forget(uint64_t address, uint64_t size);

/* pages.c */

void pto_pages_init(void);
/* Whether nothing in a locked page's shadow could race with @touch. */
bool pto_page_is_clear(CheckedPE *pe, PTOTouch touch, uint64_t page,
                       uint64_t version);
/* Judges the lanes' races with what the shadow has. */
void pto_pages_meet(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                    const Lanes *lanes);
/* Only lists those of a patch. */
void pto_pages_meet_rows(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                         const Rows *rows);

/* races.c */
void pto_races_reset(void);
/* Whether it is all RAM, in which alone races are sought. */
bool pto_races_cover(CheckedPE *pe, uint64_t address, uint64_t size);
void pto_races_access(CheckedPE *pe, PTOPlace *place, uint64_t address,
                      uint64_t size, PTOTouch touch);
/* What is left of that once the shadow has it. */
void pto_races_conclude(CheckedPE *pe, PTOPlace *place, uint64_t address,
                        uint64_t size, PTOTouch touch);
/* Both, for rows that ascend with gaps, are all RAM and too long for flags. */
void pto_races_rows(CheckedPE *pe, PTOPlace *place, const Rows *rows,
                    PTOTouch touch);
/* Records the lanes of an atomic bundle, and judges their races. */
void pto_races_atomic_lanes(CheckedPE *pe, PTOPlace *place, Lanes *lanes);
/* The PE has taken the values that such lanes found. */
void pto_races_observe_lanes(CheckedPE *pe, PTOPlace *place, const Lanes *lanes);
/* Judges pe->conflicts, which are all between gathers and scatters. */
void pto_races_judge_lanes(CheckedPE *pe, PTOPlace *place, PTOTouch touch);
void pto_races_forget(CheckedPE *pe, uint64_t address, uint64_t size);
void pto_races_finish(void);

/* polls.c. @callers has return addresses, the innermost first, and then 0. */
#define POLL_CALLERS 4
LoadUse pto_use_of_load(CPUPTOState *env, const PTOPlace *place,
                        const uint64_t *callers);

#endif
