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

/* The distinct tiles that a bundle reads, apart from slots, always live. */
static unsigned tiles_read(const PTORun *run, PTOTile **tiles)
{
    const PTOBundle *bundle = run->bundle;
    unsigned count = 0;
    uint64_t seen = 0;

    if (!((bundle->mask | bundle->party) & run->env->tiles->self)) {
        return 0;
    }
    for (unsigned n = 0; n < bundle->source_count; n++) {
        if (!(bundle->schema->source[n] & PTO_SRC_UNREAD) &&
            !run->entry[n]->slot && !(seen & BIT_ULL(bundle->source[n]))) {
            seen |= BIT_ULL(bundle->source[n]);
            tiles[count++] = run->entry[n];
        }
    }
    return count;
}

/* The entry that result @n shifts out of its hand. */
static const PTOTile *shifted_out(const PTORun *run, unsigned n)
{
    const PTOBundle *bundle = run->bundle;
    unsigned hand = bundle->result[n].hand;
    unsigned selector = (hand + 1) * PTO_HAND_DEPTH - 1;

    for (unsigned earlier = 0; earlier < n; earlier++) {
        selector -= bundle->result[earlier].hand == hand;
    }
    return pto_entry(run->env->tiles, selector);
}

static bool check_reads(PTORun *run, PTOTile **tiles, unsigned count)
{
    const PTOTileFile *file = run->env->tiles;
    uint32_t capacity = run->env->core->capacity;

    for (unsigned peak = file->peak_count; peak--;) {
        uint32_t more = 0;
        unsigned oldest = 0;

        for (unsigned n = 0; n < count; n++) {
            if (tiles[n]->counted <= peak) {
                more += pto_tile_charge(tiles[n]);
                oldest = n;
            }
        }
        if (!more) {
            break;
        }
        if (file->peaks[peak] + more > capacity) {
            unsigned n = 0;

            while (run->entry[n] != tiles[oldest]) {
                n++;
            }
            return pto_refuse(&run->fault, PTO_RULE_LIVE,
                              "reading %s shows that %u bytes were live at "
                              "once, of %u", pto_source_name(run, n),
                              file->peaks[peak] + more, capacity);
        }
    }
    return true;
}

/* What is surely live beside the bundle's own results and the Shared tiles. */
static uint32_t live_now(const PTORun *run, PTOTile **tiles, unsigned count)
{
    uint32_t live = run->env->tiles->slot_charge;

    for (unsigned n = 0; n < count; n++) {
        live += pto_tile_charge(tiles[n]);
    }
    for (unsigned result = 0; result < run->bundle->result_count; result++) {
        const PTOTile *leaving = shifted_out(run, result);
        bool counted = leaving->slot;

        for (unsigned n = 0; n < count; n++) {
            counted |= tiles[n] == leaving;
        }
        live -= counted * pto_tile_charge(leaving);
    }
    return live;
}

static bool __attribute__((noinline))
check_live(PTORun *run, bool tight, uint32_t certain)
{
    PTOTile *tiles[PTO_MAX_SOURCES];
    unsigned count = tiles_read(run, tiles);
    uint32_t capacity = run->env->core->capacity;

    if (tight) {
        run->live = certain + live_now(run, tiles, count);
        if (run->live > capacity) {
            return pto_refuse(&run->fault, PTO_RULE_LIVE,
                              "%u bytes would be live, of %u", run->live,
                              capacity);
        }
    }
    return check_reads(run, tiles, count);
}

bool pto_capacity_check(PTORun *run)
{
    const PTOTileFile *file = run->env->tiles;
    const PTOCoreTiles *core = run->env->core;
    uint32_t shared = qatomic_read(&core->charge);
    uint32_t added = run->pushed + pto_tile_charge(&run->new_shared);
    uint32_t kept = file->charge;
    bool tight;

    for (unsigned n = 0; n < run->bundle->result_count; n++) {
        added += pto_tile_charge(&run->dst[n]);
        kept -= pto_tile_charge(shifted_out(run, n));
    }
    tight = added && shared + kept + added > core->capacity;
    if (tight && !run->config->live_accounting) {
        return pto_refuse(&run->fault, PTO_RULE_CAPACITY,
                          "%u bytes more, with %u Local and %u Shared, "
                          "exceed %u", added, kept, shared, core->capacity);
    }
    tight |= added && file->profiled;

    run->live = 0;
    return likely(!tight && !file->peak_count) ||
           check_live(run, tight, shared + added);
}

/*
 * Peaks before every tile's `counted` are settled.  Between two such values
 * they all grow alike, so only the highest matters.  That leaves at most one
 * peak a tile.
 */
static void merge_peaks(PTOTileFile *file)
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
        if (begins) {
            file->peaks[count++] = file->peaks[peak];
        } else if (count) {
            file->peaks[count - 1] = MAX(file->peaks[count - 1],
                                         file->peaks[peak]);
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
    PTOTileFile *file = run->env->tiles;
    PTOTile *tiles[PTO_MAX_SOURCES];
    unsigned count = tiles_read(run, tiles);
    uint32_t highest = MAX(file->profile.peak, run->live);

    for (unsigned n = 0; n < count; n++) {
        for (unsigned peak = tiles[n]->counted; peak < file->peak_count;
             peak++) {
            file->peaks[peak] += pto_tile_charge(tiles[n]);
            highest = MAX(highest, file->peaks[peak]);
        }
        tiles[n]->counted = file->peak_count + !!run->live;
    }
    file->profile.peak = highest;
    if (run->live) {
        file->peaks[file->peak_count++] = run->live;
        if (file->peak_count == PTO_MAX_PEAKS) {
            merge_peaks(file);
        }
    }
}
