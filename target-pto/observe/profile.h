/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The profile: what is gathered as the PEs run, and what is written from it
 */
#ifndef PTO_OBSERVE_PROFILE_H
#define PTO_OBSERVE_PROFILE_H

#include "observe/debug-info.h"
#include "pe/profile.h"

/* What one PE has done at one address, with one operation or with none. */
typedef struct PTOProfileRow {
    uint64_t address;
    unsigned pe;
    PTOTileOp op;
    uint64_t user; /* the program's call, if a library's function did it */
    PTOCost cost;
} PTOProfileRow;

/* One PE's calls from one place to one function, and all that they cost. */
typedef struct PTOProfileCalls {
    uint64_t site, callee;
    uint64_t count;
    PTOCost cost;
} PTOProfileCalls;

/* A stretch of a PE's timeline.  Time is the instructions of all PEs. */
typedef struct PTOProfileSlice {
    enum { PTO_SLICE_CALL, PTO_SLICE_BUNDLE, PTO_SLICE_WAIT } kind;
    unsigned what; /* a PTOTileOp or a PTOWait */
    uint64_t address;
    uint64_t start, end;
    uint64_t multiply_adds, bytes;
} PTOProfileSlice;

typedef struct PTOProfile {
    unsigned pes;
    const char *release;
    GArray *rows;        /* of PTOProfileRow, by address */
    GArray *calls;       /* of PTOProfileCalls, by site */
    GPtrArray *slices;   /* for each PE a GArray of PTOProfileSlice, by start */
    bool slices_are_cut; /* there were too many to keep */
    GHashTable *places;
} PTOProfile;

/* profile.c */

/* The PEs exist, count their instructions, and have not run. */
void pto_profile_start(bool with_timeline);

/* On a PE's thread, as it enters and leaves the CPU loop. */
void pto_profile_enter(CPUPTOState *env);
void pto_profile_leave(CPUPTOState *env);

/* Once, when the PEs have stopped for good.  The result lasts. */
PTOProfile *pto_profile_finish(void);

void pto_cost_add(PTOCost *sum, const PTOCost *part);

/* profile-places.c */

typedef struct PTOProfilePlace {
    PTOSourceLine line;  /* the innermost that is the program's own */
    PTOSourceLine outer; /* in the function that has the code */
} PTOProfilePlace;

/* Whether it is in the tile headers or the C++ library. */
bool pto_is_library_line(const PTOSourceLine *line);
/* Of all the rows. Then only overloads are named with their parameters. */
void pto_profile_find_places(PTOProfile *profile);
/* Both have a function, which may be "??". */
const PTOProfilePlace *pto_profile_place(PTOProfile *profile, uint64_t address);

/* profile-summary.c */
GString *pto_profile_json(PTOProfile *profile);
GString *pto_profile_table(PTOProfile *profile);

/* profile-export.c */
GString *pto_profile_callgrind(PTOProfile *profile);
GString *pto_profile_timeline(PTOProfile *profile);

/* As JSON and callgrind's format name them. */
extern const char *const pto_measure_names[PTO_COST_MEASURES];

#endif
