/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The most capacity that was live at each place that allocates a tile
 *
 * As in capacity.c, a read proves that its tile was live at the allocations
 * since it was last seen.  There only the highest of those matters, and here
 * the highest of each place.
 */
#include "qemu/osdep.h"
#include "peaks.h"
#include "state.h"

#define FEWEST_TO_THIN 512

typedef struct Allocation {
    uint64_t serial, live;
    uint64_t *peak;
} Allocation;

struct PTOPlacePeaks {
    GArray *allocations; /* the oldest first */
    unsigned thinned;    /* how many were left the last time */
    uint64_t last_read[PTO_LOCAL_TILES];
};

static uint64_t last_seen(const PTOTileFile *file, unsigned entry)
{
    return MAX(file->origins[entry].serial,
               file->place_peaks->last_read[entry]);
}

/* The earliest that a tile was last seen, from @serial on. */
static uint64_t next_sighting(const PTOTileFile *file, uint64_t serial)
{
    uint64_t next = UINT64_MAX;

    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        if (file->tiles[n].copies && last_seen(file, n) >= serial) {
            next = MIN(next, last_seen(file, n));
        }
    }
    return next;
}

/* Those before all sightings are settled, and between two they grow alike. */
static void thin_out(const PTOTileFile *file)
{
    GArray *all = file->place_peaks->allocations;
    g_autoptr(GHashTable) of_place = g_hash_table_new(NULL, NULL);
    uint64_t settled = next_sighting(file, 0), end = settled;
    unsigned count = 0;

    for (unsigned n = 0; n < all->len; n++) {
        Allocation one = g_array_index(all, Allocation, n), *kept;

        if (one.serial <= settled) {
            continue;
        }
        if (one.serial > end) {
            end = next_sighting(file, one.serial);
            g_hash_table_remove_all(of_place);
        }
        kept = g_hash_table_lookup(of_place, one.peak);
        if (!kept) {
            kept = &g_array_index(all, Allocation, count++);
            *kept = one;
            g_hash_table_insert(of_place, one.peak, kept);
        }
        kept->live = MAX(kept->live, one.live);
    }
    g_array_set_size(all, count);
    file->place_peaks->thinned = count;
}

static void note_read(PTOTileFile *file, const PTOTile *tile)
{
    GArray *all = file->place_peaks->allocations;
    uint64_t since = last_seen(file, tile - file->tiles);

    for (unsigned n = all->len; n--;) {
        Allocation *one = &g_array_index(all, Allocation, n);

        if (one->serial <= since) {
            break;
        }
        one->live += pto_tile_charge(tile);
        *one->peak = MAX(*one->peak, one->live);
    }
    file->place_peaks->last_read[tile - file->tiles] = file->serial;
}

void pto_peaks_note(const PTORun *run, uint64_t *peak)
{
    PTOTileFile *file = run->file;
    PTOPlacePeaks *peaks = file->place_peaks;

    if (!peaks) {
        peaks = file->place_peaks = g_new0(PTOPlacePeaks, 1);
        peaks->allocations = g_array_new(false, false, sizeof(Allocation));
    }
    if (peaks->allocations->len >= FEWEST_TO_THIN + 2 * peaks->thinned) {
        thin_out(file);
    }
    for (unsigned n = 0; n < run->read_count; n++) {
        note_read(file, run->read[n]);
    }
    if (run->live) {
        Allocation now = { file->serial, run->live, peak };

        g_array_append_val(peaks->allocations, now);
        *peak = MAX(*peak, run->live);
    }
}
