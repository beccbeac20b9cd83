/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The two ways of counting tile capacity
 *
 * "allocated" is a running sum.  "live" counts a tile until its last read,
 * which is known only afterwards.  An allocation after which even the running
 * sum fits can never prove too much.  Each other one is kept as a peak: the
 * bytes known to have been live then.  A tile's `counted` says how many of the
 * peaks were before its birth or include it, and a read adds it to the rest.
 * For a profile, every allocation is kept as a peak.
 */
#include "qemu/osdep.h"
#include "state.h"

static bool is_read(const PTORun *run, const PTOTile *tile)
{
    for (unsigned n = 0; n < run->read_count; n++) {
        if (run->read[n] == tile) {
            return true;
        }
    }
    return false;
}

/* For the report: what counts against this bundle. Returns false. */
static bool __attribute__((cold))
note_overflow(PTORun *run, uint32_t bytes, bool only_live)
{
    PTOOverflow *overflow = &run->fault.overflow;

    *overflow = (PTOOverflow) {
        .added = run->added,
        .bytes = bytes,
        .shared = run->bundle->shared_share,
    };
    for (unsigned selector = 0; selector < PTO_LOCAL_TILES; selector++) {
        const PTOTile *tile = pto_entry(run->file, selector);

        if (tile->copies && (!only_live || tile->slot || is_read(run, tile))) {
            overflow->tiles |= BIT_ULL(selector);
        }
    }
    for (unsigned n = 0; n < run->bundle->shifts; n++) {
        overflow->tiles &= ~BIT_ULL(run->bundle->result[n].leaving);
    }
    return false;
}

static bool __attribute__((cold))
refuse_allocation(PTORun *run, uint32_t local, uint32_t shared)
{
    uint32_t capacity = run->file->core->capacity;

    if (run->bundle->release->two_pools) {
        pto_refuse(&run->fault, PTO_RULE_CAPACITY,
                   "%u bytes more, with %u not yet consumed, exceed %u",
                   run->added, local, capacity);
    } else {
        pto_refuse(&run->fault, PTO_RULE_CAPACITY,
                   "%u bytes more, with %u Local and %u Shared, exceed %u",
                   run->added, local, shared, capacity);
    }
    return note_overflow(run, shared + local + run->added, false);
}

/* For the report: what counted at an earlier allocation. */
static void note_past_overflow(PTORun *run, uint32_t bytes, unsigned peak)
{
    PTOOverflow *overflow = &run->fault.overflow;
    PTOOrigin then = run->file->peak_origins[peak];

    *overflow = (PTOOverflow) {
        .origin = then.bpc,
        .bytes = bytes,
        .shared = run->bundle->shared_share,
    };
    for (unsigned selector = 0; selector < PTO_LOCAL_TILES; selector++) {
        const PTOTile *tile = pto_entry(run->file, selector);

        if (tile->copies &&
            pto_origin_of(run->file, tile)->serial <= then.serial &&
            (tile->slot || tile->counted > peak || is_read(run, tile))) {
            overflow->tiles |= BIT_ULL(selector);
        }
    }
}

static bool __attribute__((cold))
refuse_read(PTORun *run, const PTOTile *tile, uint32_t live, unsigned peak)
{
    unsigned n = 0;

    while (run->entry[n] != tile) {
        n++;
    }
    pto_refuse(&run->fault, PTO_RULE_LIVE,
               "reading %s shows that %u bytes were live at once, of %u",
               pto_source_name(run, n), live, run->file->core->capacity);
    note_past_overflow(run, live, peak);
    return false;
}

static bool __attribute__((noinline)) check_reads(PTORun *run)
{
    const PTOTileFile *file = run->file;

    for (unsigned peak = file->peak_count; peak--;) {
        const PTOTile *uncounted = NULL;
        uint32_t live = file->peaks[peak];

        for (unsigned n = 0; n < run->read_count; n++) {
            if (run->read[n]->counted <= peak) {
                uncounted = run->read[n];
                live += pto_tile_charge(uncounted);
            }
        }
        if (!uncounted) {
            break;
        }
        if (live > run->file->core->capacity) {
            return refuse_read(run, uncounted, live, peak);
        }
    }
    return true;
}

/* Lists the tiles that are read, but for slots, and returns their charge. */
static uint32_t list_reads(PTORun *run, unsigned sources)
{
    uint32_t charge = 0;
    unsigned count = 0;

    for (; sources; sources &= sources - 1) {
        PTOTile *tile = run->entry[ctz32(sources)];

        if (likely(!tile->slot)) {
            run->read[count++] = tile;
            charge += pto_tile_charge(tile);
        }
    }
    run->read_count = count;
    return charge;
}

bool pto_capacity_check(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    PTOTileFile *file = run->file;
    uint32_t capacity = run->file->core->capacity;
    uint32_t shared = pto_shared_burden(file, bundle);
    bool reads = (bundle->mask | bundle->party) & file->self;
    uint32_t read = list_reads(run, reads ? bundle->reads : 0);
    uint32_t kept = file->charge;
    uint32_t live = shared + run->added + file->slot_charge + read;
    bool tight;

    for (unsigned n = 0; n < bundle->shifts; n++) {
        const PTOTile *leaving = pto_entry(file, bundle->result[n].leaving);

        kept -= pto_tile_charge(leaving);
        if (unlikely(leaving->slot ||
                     (reads && bundle->result[n].leaving_read))) {
            live -= pto_tile_charge(leaving);
        }
    }
    tight = shared + kept + run->added > capacity;
    if (run->added && (tight || file->profiled)) {
        if (unlikely(tight && !run->config->live_accounting)) {
            return refuse_allocation(run, kept, shared);
        }
        if (unlikely(live > capacity)) {
            pto_refuse(&run->fault, PTO_RULE_LIVE,
                       "%u bytes would be live, of %u", live, capacity);
            return note_overflow(run, live, true);
        }
        run->live = live;
    }
    return likely(file->profile.peak + read <= capacity) || check_reads(run);
}

/*
 * Peaks before every tile's `counted` are settled.  Between two such values
 * they all grow alike, so only the highest matters.  That leaves at most one
 * peak a tile.
 */
static void __attribute__((noinline)) merge_peaks(PTOTileFile *file)
{
    uint8_t place[PTO_MAX_PEAKS + 1] = { 0 };
    unsigned count = 0;

    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        if (file->tiles[n].size && !file->tiles[n].slot) {
            place[file->tiles[n].counted] = true;
        }
    }
    for (unsigned peak = 0; peak < file->peak_count; peak++) {
        bool begins = place[peak];

        place[peak] = count;
        count += begins;
        if (begins || (count && file->peaks[peak] > file->peaks[count - 1])) {
            file->peaks[count - 1] = file->peaks[peak];
            file->peak_origins[count - 1] = file->peak_origins[peak];
        }
    }
    place[file->peak_count] = count;
    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        file->tiles[n].counted = place[file->tiles[n].counted];
    }
    file->peak_count = count;
}

void pto_capacity_commit(PTORun *run)
{
    PTOTileFile *file = run->file;
    uint32_t live = run->live, highest = MAX(file->profile.peak, live);
    unsigned peaks = file->peak_count;

    for (unsigned n = run->read_count; n--;) {
        PTOTile *tile = run->read[n];

        for (unsigned peak = tile->counted; peak < peaks; peak++) {
            file->peaks[peak] += pto_tile_charge(tile);
            highest = MAX(highest, file->peaks[peak]);
        }
        tile->counted = peaks + !!live;
    }
    run->read_count = 0;
    file->profile.peak = highest;
    if (live) {
        file->peaks[peaks] = live;
        file->peak_origins[peaks] = pto_origin_now(file);
        file->peak_count = peaks + 1;
        if (unlikely(peaks + 1 == PTO_MAX_PEAKS)) {
            merge_peaks(file);
        }
    }
}

bool QEMU_FLATTEN pto_capacity_take(PTORun *run, const PTOBundle *bundle)
{
    run->bundle = bundle;
    run->added = bundle->charge;
    run->live = 0;
    if (!pto_capacity_check(run)) {
        return false;
    }
    if (run->file->peak_count || run->live) {
        pto_capacity_commit(run);
    }
    return true;
}
