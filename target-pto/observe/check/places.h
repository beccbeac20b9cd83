/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The instructions and bundles that access memory, and what they are seen to do
 */
#ifndef PTO_OBSERVE_CHECK_PLACES_H
#define PTO_OBSERVE_CHECK_PLACES_H

#include "observe/debug-info.h"
#include "pe/checker.h"

#define HISTOGRAM_WORDS 4096
#define BYTES_PER_CROWDING 1024
#define MOST_CROWDING (1024 * BYTES_PER_CROWDING)

static inline bool touch_writes(PTOTouch touch)
{
    return touch != PTO_TOUCH_LOAD && touch != PTO_TOUCH_BLOCK_LOAD &&
           touch != PTO_TOUCH_OBSERVE;
}

static inline bool touch_is_atomic(PTOTouch touch)
{
    return touch == PTO_TOUCH_ATOMIC || touch == PTO_TOUCH_BLOCK_ATOMIC;
}

static inline bool may_race(PTOTouch a, PTOTouch b)
{
    return (touch_writes(a) || touch_writes(b)) &&
           !(touch_is_atomic(a) && touch_is_atomic(b));
}

/* Functions of the C library that access memory for their callers. */
typedef enum Errand {
    ERRAND_NONE,
    ERRAND_EXACT,
    ERRAND_COPY,   /* it may load whole words at the ends of its source */
    ERRAND_STRING, /* it may load the whole word that ends a string */
} Errand;

/* What a program does with the value of a load. */
typedef enum LoadUse {
    USE_UNKNOWN,
    USE_DATA,
    USE_DECISION, /* it branches on it, or follows it as a pointer */
    USE_POLL,     /* it loads it until it changes */
} LoadUse;

struct PTOPlace {
    uint64_t pc, block;
    uint64_t caller; /* the return address out of a library, or 0 */
    const char *name;
    unsigned number; /* they are counted as they are made */
    uint64_t null_end;
    Errand errand;
    PTOFrameRule *frame; /* if it lies in a function of the C++ tile library */

    /* Read without the lock. */
    unsigned reported; /* a bit for each FindingKind */
    int flag_credit;   /* for how many more stores it may be raising a flag */
    bool raises_flags;
    unsigned bins; /* words that it used atomically: first, or in a histogram */
    int crowding;  /* see looks_up_rows() */
    unsigned refusals; /* of its lanes by the common map, in a row */
    bool moves_lanes; /* a gather of its was scattered to other elements */

    LoadUse use;
    bool use_is_final;    /* it was judged with its callers known */
    int8_t in_atomic_code; /* 1, -1, or 0 if not yet known */
};

static inline bool is_likely_signal(const PTOPlace *place)
{
    return qatomic_read(&place->flag_credit) > 0 ||
           qatomic_read(&place->raises_flags);
}

/* Asked at each store, which uses up some of the credit. */
static inline bool may_raise_flags(PTOPlace *place)
{
    bool is_likely = is_likely_signal(place);
    int credit = qatomic_read(&place->flag_credit);

    if (credit > 0) {
        qatomic_set(&place->flag_credit, credit - 1);
    }
    return is_likely;
}

/*
 * Its atomic instructions go to many words, and no PE has ever heard from one.
 * With a tick for each, no two words would share a record.
 */
static inline bool fills_histogram(const PTOPlace *place)
{
    return qatomic_read(&place->bins) >= HISTOGRAM_WORDS &&
           !qatomic_read(&place->raises_flags);
}

/* Its load has met what several PEs have read, in a history that is rare. */
static inline void note_crowding(PTOPlace *place)
{
    qatomic_set(&place->crowding,
                MIN(qatomic_read(&place->crowding) + BYTES_PER_CROWDING,
                    MOST_CROWDING));
}

/*
 * Whether its tiles are short pieces of a table, which many PEs read at random.
 * Asked at each load, as the bytes between new histories speak against that.
 */
static inline bool looks_up_rows(PTOPlace *place, int bytes)
{
    int crowding = qatomic_read(&place->crowding);

    if (crowding && crowding < MOST_CROWDING) {
        qatomic_set(&place->crowding, MAX(crowding - bytes, 0));
    }
    return crowding == MOST_CROWDING;
}

#endif
