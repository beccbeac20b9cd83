/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the checker knows of the machine and of each PE
 *
 * Each PE checks its own accesses, on its own thread. One recursive lock guards
 * all else that changes, but for the shadow, which has a lock for each page.
 */
#ifndef PTO_OBSERVE_CHECK_STATE_H
#define PTO_OBSERVE_CHECK_STATE_H

#include "qemu/lockable.h"
#include "qemu/stats64.h"
#include "cpu.h"
#include "observe/check/check.h"
#include "observe/check/places.h"
#include "pe/fetch.h"
#include "pe/lock.h"

#define CHECKED_PES 64
#define CHECKED_PAGE 4096
#define VERSIONS_MIXED 64
#define FLAG_BYTES 8
#define READER_BITS 55 /* the last PEs share those of the first */
#define WAYS 2 /* of reads and of writes */
#define MEMO_BITS 12
#define MEMOS (1 << MEMO_BITS)
#define FEW_MEMOS 8
#define ROOM_FOR_FEW_MEMOS 64
#define LINE_MEMO_BITS 9
#define MOST_LINE_CREDIT 256
#define EARLY_TRANSFERS 8
#define RECENT_PLACES 64
#define MANY_LANES 256

static inline bool is_aligned_scalar(uint64_t address, uint64_t size)
{
    return size && size <= sizeof(uint64_t) && !((address | size) & (size - 1));
}

typedef enum RegionKind {
    REGION_NONE,
    REGION_SYMBOL,
    REGION_HEAP,
    REGION_STACK,
} RegionKind;

typedef struct Region {
    RegionKind kind;
    uint64_t start, size;
    const char *name;     /* of a symbol */
    uint64_t made, freed; /* of a heap block: return addresses, or 0 */
} Region;

static inline bool region_holds(const Region *region, uint64_t address,
                                uint64_t size)
{
    return size <= region->size &&
           address - region->start <= region->size - size;
}

/* A PE's number, and above it a count that grows whenever it takes part. */
typedef uint64_t Stamp;

/* The number of a copy of a PE's seen[], for the stores that it then made. */
typedef uint32_t Knowledge;

typedef struct Rows {
    uint64_t first, stride;
    uint64_t bytes, count;
} Rows;

static inline uint64_t end_of_rows(const Rows *rows)
{
    return rows->first + (rows->count - 1) * rows->stride + rows->bytes;
}

/* An access that the shadow remembers. */
typedef struct Record {
    Stamp stamp;
    PTOPlace *place;
    Knowledge knowledge;
    uint32_t next;
    PTOTouch touch:8;
    /* Of the list that it begins, or of a longer one */
    bool has_write:1;
    uint64_t readers:READER_BITS;
} Record;

typedef struct Conflict {
    Record earlier;
    uint64_t address;
    bool is_vague; /* the earlier may be another, which is in order */
} Conflict;

/* What an access made of a list of records, without a conflict. */
typedef struct Memo {
    Stamp stamp;
    uintptr_t key;
    uint32_t before, after;
} Memo;

/* What a transfer made of a line, of which it touched this part. */
typedef struct LineMemo {
    Memo step;
    uint16_t part;
} LineMemo;

/* The items that a PE allocates from. */
typedef struct Share {
    uint32_t next, end;
} Share;

typedef struct Poll {
    uint64_t address, size, value;
    Stamp stamp;
} Poll;

typedef struct CheckedPE {
    CPUPTOState *env;
    unsigned number;

    Stamp now;
    Stamp seen[CHECKED_PES]; /* the last of each PE that comes before now */
    Knowledge knowledge;     /* a copy of that, or 0 */
    Stat64 overheard; /* the last stamp that others have from a plain store */
    unsigned owes_tick; /* a bit for each PTOTouch that has to wait for it */
    unsigned early_transfers; /* how many more count as such */
    Stamp last_learnt; /* when it last heard anything new of another PE */

    Share records, quads, copies;
    uint32_t free_quad;
    unsigned misses; /* of memos[] and frozen[] */
    unsigned memos_made, memo_mask; /* since its last tick; of those in use */
    Memo memos[MEMOS];
    LineMemo line_memos[1 << LINE_MEMO_BITS];
    int line_credit; /* they are made while it is above 0 */
    uint32_t frozen[MEMOS]; /* such quads as it has made */
    GArray *conflicts; /* of the access in hand */
    GArray *conflict_lists[2]; /* for that, by whether it is a late one */
    const uint64_t *late_gpr;  /* the registers then, if it was postponed */
    unsigned postponed_gathers, unfenced_lookups;
    uint64_t lowest_gather_sp; /* of those */
    unsigned looks_until_sign_off; /* from an overlay */
    GArray *dense_offsets, *sifted_offsets; /* room for lanes */
    GArray *traces; /* of its last atomic bundle; see atomics.c */
    size_t trace_count;
    uint64_t loaded_address, loaded_block;
    Poll last_poll;

    Region stack; /* that sp is in */

    /* The call that it is in, of a function that orders nothing. */
    struct {
        const struct Function *function;
        uint64_t ra, sp, caller;
        uint64_t pointer, size;
        Region old;
    } call;
    uint64_t caller_of_new;
    Region copy_source;
    /* What a long copy or fill reads and writes, as recorded at its call */
    struct {
        Region range;
        Stamp stamp;
        uint64_t caller;
    } foretold[WAYS];
    /* Its last patch of each way */
    struct {
        Stamp stamp;
        Rows rows;
        unsigned heap_version; /* for the allocator makes the checker forget */
    } patches[WAYS];

    PTOPlace *recent_places[RECENT_PLACES];
    struct {
        Region region;
        unsigned heap_version;
    } recent_objects[RECENT_PLACES];
} CheckedPE;

/* Of a page, the patches that an access of one way could race with. In bits. */
typedef struct Overlay {
    uint64_t unaware; /* PEs that may not have heard of all */
    uint64_t users;   /* PEs that have made some */
    uint64_t grids;
    uint64_t lines;   /* none reaches any other */
} Overlay;

typedef struct Checker {
    PTOCheckedMachine machine;
    unsigned pe_count;
    CheckedPE *pes[CHECKED_PES];
    uint64_t guarded_end; /* no null or read-only address is above this */
    unsigned heap_version;
    bool has_histograms;
    bool has_overflowed; /* a stack; PEs run on until the machine has stopped */
    struct {
        Stat64 start, end;
    } footprints[WAYS]; /* all of them lie within these */
    uint64_t grids_in_use;
    Overlay (*overlays)[WAYS];
    uint64_t *versions;
    unsigned long *flags; /* a bit for each byte of RAM */
    /* A bit for each page in whose shadow such an access may find a race. */
    unsigned long *news[WAYS];
} Checker;

extern Checker pto_checker;
extern QemuRecMutex pto_checker_lock;

static inline CheckedPE *checked_pe(CPUPTOState *env)
{
    return pto_checker.pes[env_cpu(env)->cpu_index];
}

static inline void set_bits(uint64_t *word, uint64_t bits)
{
    if (unlikely(~qatomic_read(word) & bits)) {
        qatomic_or(word, bits);
        smp_mb__after_rmw(); /* pairs with itself, and with a page's lock */
    }
}

static inline bool is_flag(uint64_t address)
{
    return qatomic_read(&pto_checker.flags[BIT_WORD(address)]) &
           BIT_MASK(address);
}

static inline bool is_near_footprints(bool way, uint64_t start, uint64_t end)
{
    return stat64_get(&pto_checker.footprints[way].end) > start &&
           stat64_get(&pto_checker.footprints[way].start) < end;
}

static inline bool may_meet_footprints(PTOTouch touch, uint64_t start,
                                       uint64_t end)
{
    return is_near_footprints(true, start, end) ||
           (touch_writes(touch) && is_near_footprints(false, start, end));
}

static inline Overlay *overlay_of(uint64_t page, bool way)
{
    return &pto_checker.overlays[page][way];
}

static inline bool is_unaware(const CheckedPE *pe, uint64_t page, bool way)
{
    return qatomic_load_acquire(&overlay_of(page, way)->unaware) &
           BIT_ULL(pe->number);
}

/* For a scalar: whether more than the shadow may have a rival. */
static inline bool may_meet_maps(const CheckedPE *pe, PTOTouch touch,
                                 uint64_t address, uint64_t size)
{
    return may_meet_footprints(touch, address, address + size) ||
           is_unaware(pe, address / CHECKED_PAGE, touch_writes(touch));
}

static inline uint64_t checked_pages(void)
{
    return DIV_ROUND_UP(pto_checker.machine.ram_size, CHECKED_PAGE);
}

static inline uint64_t page_part_end(uint64_t start, uint64_t end)
{
    return MIN(end, ROUND_DOWN(start, CHECKED_PAGE) + CHECKED_PAGE);
}

#define FOR_EACH_PAGE_PART(start, end, address, size)                        \
    for (uint64_t start = (address), last_ = start + (size), end;            \
         end = page_part_end(start, last_),                                  \
         start < last_; start = end)

/*
 * Of a page's shadow: odd while it changes, and 0 if it never has. PEs often
 * work in neighbouring pages, so those get different lines of the host's cache.
 */
static inline uint64_t *version_of(uint64_t page)
{
    return &pto_checker.versions[page ^ (page * 8 % VERSIONS_MIXED)];
}

/* It changes only under the page's lock. */
static inline bool has_news(uint64_t page, bool way)
{
    return qatomic_read(&pto_checker.news[way][BIT_WORD(page)]) & BIT_MASK(page);
}

/* Gives the version, which is stored again, or 2 more, to unlock. */
static inline uint64_t lock_page(uint64_t *version)
{
    for (unsigned spins = 0;; spins++) {
        uint64_t seen = qatomic_read(version);

        if (!(seen & 1) && qatomic_cmpxchg(version, seen, seen + 1) == seen) {
            return seen;
        }
        pto_lock_pause(spins);
    }
}

#endif
