/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the parts of the checker share
 *
 * Each PE checks its own accesses, on its own thread. One recursive lock guards
 * all else that changes, but for the shadow, which has a lock for each page.
 */
#ifndef PTO_OBSERVE_CHECK_INTERNAL_H
#define PTO_OBSERVE_CHECK_INTERNAL_H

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

static inline bool comes_before(const CheckedPE *pe, Stamp stamp)
{
    return stamp <= pe->seen[stamp % CHECKED_PES];
}

/* Of each PE, a stamp that this thread has found all to have seen. */
extern __thread Stamp pto_known_past[CHECKED_PES];
/* clocks.c: reads the clocks of other host cores. */
bool pto_have_all_seen(Stamp stamp);

static inline bool is_known_past(Stamp stamp)
{
    return stamp <= pto_known_past[stamp % CHECKED_PES];
}

/* Then nothing that is still to come can race with it. */
static inline bool all_have_seen(Stamp stamp)
{
    return is_known_past(stamp) || pto_have_all_seen(stamp);
}

/* postponed.c */
void pto_settle_gathers(CheckedPE *pe);
/* The PE is about to store a tile to all of the range. */
void pto_drop_gathers_within(CheckedPE *pe, uint64_t start, uint64_t end);
void pto_settle_lookups(CheckedPE *pe);
void pto_settle_reads(CheckedPE *pe);

/* Before its clock changes in any way, and with no lock of the checker's. */
static inline void settle(CheckedPE *pe)
{
    if (unlikely(pe->postponed_gathers | pe->unfenced_lookups)) {
        pto_settle_reads(pe);
    }
}

static inline void tick(CheckedPE *pe)
{
    settle(pe);
    pe->now += CHECKED_PES;
    qatomic_set(&pe->seen[pe->number], pe->now);
    pe->owes_tick = 0;
    /* Memos last for a tick. If those are short, a few stay in the cache. */
    pe->memo_mask = (pe->memos_made > FEW_MEMOS ? MEMOS : ROOM_FOR_FEW_MEMOS) - 1;
    pe->memos_made = 0;
    pe->early_transfers = EARLY_TRANSFERS;
}

/* Asked once by each. The first after a tick seldom repeat another. */
static inline bool is_early_transfer(CheckedPE *pe)
{
    return pe->early_transfers && pe->early_transfers--;
}

static inline void pay_tick(CheckedPE *pe, PTOTouch touch)
{
    if (unlikely(pe->owes_tick & BIT(touch))) {
        tick(pe);
    }
}

/* In a histogram the tick waits, while the PE only reads and counts. */
static inline void tick_after_atomic(CheckedPE *pe, const PTOPlace *place,
                                     PTOTouch touch)
{
    unsigned tiles = BIT(PTO_TOUCH_BLOCK_LOAD) | BIT(PTO_TOUCH_BLOCK_ATOMIC);

    if (fills_histogram(place)) {
        pe->owes_tick |= ~(BIT(PTO_TOUCH_LOAD) | BIT(PTO_TOUCH_ATOMIC) |
                           (touch == PTO_TOUCH_ATOMIC ? 0 : tiles));
    } else {
        tick(pe);
    }
}

static inline void tick_after_learning(CheckedPE *pe)
{
    if (pe->last_learnt == pe->now) {
        tick(pe);
    }
}

/*
 * Then an access does not stand for its repeats in this tick: who has heard of
 * it may have come in between, in good order.
 */
static inline bool is_overheard(const CheckedPE *pe)
{
    return stat64_get(&pe->overheard) == pe->now;
}

static inline bool is_foretold(const CheckedPE *pe, uint64_t address,
                               uint64_t size, PTOTouch touch)
{
    typeof(&pe->foretold[0]) foretold = &pe->foretold[touch_writes(touch)];

    return region_holds(&foretold->range, address, size) &&
           foretold->caller == pe->env->gpr[PTO_REG_RA] &&
           foretold->stamp == pe->now && !is_overheard(pe);
}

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

/* clocks.c */
void pto_clocks_reset(void);
Knowledge pto_knowledge_of(CheckedPE *pe);
/* What came before @store now comes before what @pe does after a tick. */
void pto_learn_from(CheckedPE *pe, const Record *store);
/* Whether the PE that made @store had heard of @stamp, as far as is known. */
bool pto_may_have_heard(const Record *store, Stamp stamp);
/* For a collection, which frees the copies that are not then kept. */
void pto_knowledge_unmark(void);
void pto_knowledge_keep(Knowledge knowledge);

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

/* footprints.c */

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

/* allowance.c */

typedef struct Portion {
    uint64_t bytes;
    bool is_for_lookups; /* reads that are not kept with any writes */
} Portion;

#define ALLOWANCE_PER_PAGE (CHECKED_PAGE + CHECKED_PAGE / 4)

void pto_allowance_init(void);
/* Some lanes range over it. */
void pto_allowance_count_page(const Portion *portion, uint64_t page);
bool pto_allowance_has(const Portion *portion, uint64_t more);
/* Whether the portion has so many in all, or could get them. */
bool pto_allowance_lets(const Portion *portion, uint64_t bytes);
void pto_allowance_change(Portion *portion, uint64_t bytes);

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

/* findings.c */

typedef enum FindingKind {
    FINDING_OVERRUN,
    FINDING_FREED,
    FINDING_NULL,
    FINDING_READ_ONLY,
    FINDING_STACK,
    FINDING_RACE,
    FINDING_SUSPICION, /* which is only warned of */
} FindingKind;

typedef struct Finding Finding;

/* True only the first time for this place and kind. */
bool pto_is_news(PTOPlace *place, FindingKind kind);

/* The text goes on from "PE0: TSTORE ". The PE's backtrace follows it. */
Finding * G_GNUC_PRINTF(7, 8)
pto_finding_new(FindingKind kind, CheckedPE *pe, const PTOPlace *place,
                PTOTouch touch, uint64_t address, const Region *object,
                const char *format, ...);
void pto_finding_add_earlier(Finding *finding, const Record *earlier);
void pto_finding_add_remark(Finding *finding, const char *line);
void pto_finding_free(Finding *finding);
/* Frees it too. Says nothing if the same lines have had such a finding. */
void pto_finding_report(Finding *finding);

/* Warns, once for the place, that it may race with one like @earlier. */
void pto_suspect_race(PTOPlace *place, PTOTouch touch, const Record *earlier);

/* Where the PE is, given that it is at @place. */
void pto_position_at(CheckedPE *pe, const PTOPlace *place,
                     PTOPosition *position);

#endif
