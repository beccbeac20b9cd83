/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Taking out of the shadow what it no longer needs
 *
 * Nothing can race with an access that all PEs have heard of. Without those,
 * most neighbours are alike again. Then what no cell names is free.
 */
#include "qemu/osdep.h"
#include "qemu/units.h"
#include "observe/check/shadow.h"
#include "observe/check/tables.h"

#define MAX_RECORDS (1 << RECORD_BITS)
#define LINES_AHEAD 2
#define MOST_RESPITE (10 * MiB)
#define SPLIT_LINES_FOR_HOMES (LINES_PER_PAGE / 4)

Shadow pto_shadow;
Items pto_all_records = { MAX_RECORDS }, pto_all_quads = { POOLED_QUADS };

/* Of each PE, the last that all have seen. */
static Stamp past[CHECKED_PES];

static void find_past(void)
{
    for (unsigned of = 0; of < pto_checker.pe_count; of++) {
        past[of] = UINT64_MAX;
        for (unsigned n = 0; n < pto_checker.pe_count; n++) {
            past[of] = MIN(past[of], pto_checker.pes[n]->seen[of]);
        }
    }
}

static bool keep_record(Cell list)
{
    pto_knowledge_keep(record_at(list)->knowledge);
    return pto_items_mark(&pto_all_records, list);
}

void pto_shadow_keep_list(Cell *link)
{
    while (*link) {
        Record *record = record_at(*link);

        if (record->stamp <= past[record->stamp % CHECKED_PES]) {
            *link = record->next;
        } else if (keep_record(*link)) {
            link = &record->next;
        } else {
            break;
        }
    }
}

/* Gives how many quads it has kept. */
static unsigned keep_cell(Cell *at, uint64_t base, unsigned bits)
{
    unsigned kept = 0;
    Cell *quad;

    if (!(*at & SPLIT)) {
        pto_shadow_keep_list(at);
        return 0;
    }
    if (!is_at_home(*at) && test_bit(number_of(*at), pto_all_quads.marks)) {
        return 0;
    }
    quad = quad_at(*at);
    bits -= QUARTER_BITS;
    for (unsigned n = 0; n < QUARTERS; n++) {
        kept += keep_cell(&quad[n], base + (n << bits), bits);
    }
    if (is_one_list(quad)) {
        *at = quad[0];
        return 0;
    }
    if (is_private(*at) && pto_shadow.has_homes[base / CHECKED_PAGE]) {
        *at = fill_quad(home_for(base, bits + QUARTER_BITS == LINE_BITS), quad);
    } else {
        pto_items_mark(&pto_all_quads, number_of(*at));
    }
    return kept + 1;
}

static uint64_t pages_with_room_for_homes(void)
{
    return MIN(checked_pages(), (FROZEN - POOLED_QUADS) / HOMES_PER_PAGE);
}

/* After accesses at random, each word's record is somewhere else. */
static inline void fetch_records_of_words(Cell line)
{
    for (int n = 0; is_private(line) && n < QUARTERS; n++) {
        Cell quarter = quad_at(line)[n];

        for (int word = 0; is_private(quarter) && word < QUARTERS; word++) {
            pto_fetch_line(record_at(quad_at(quarter)[word] % FROZEN), false);
        }
    }
}

/* Gives how many quads it has kept. */
static unsigned keep_page(uint64_t page)
{
    Cell *lines = &pto_shadow.lines[page * LINES_PER_PAGE];
    unsigned split = 0, kept = 0;
    Cell before = 0, after = 0; /* neighbours are mostly alike */

    for (int n = 0; n < LINES_PER_PAGE; n++) {
        split += is_private(lines[n]);
        pto_fetch_line(lines[n] & SPLIT ? (void *)quad_at(lines[n])
                                        : record_at(lines[n]), false);
    }
    if (split >= SPLIT_LINES_FOR_HOMES && page < pages_with_room_for_homes()) {
        pto_shadow.has_homes[page] = true;
    }
    for (uint64_t n = 0; n < LINES_PER_PAGE; n++) {
        if (n + LINES_AHEAD < LINES_PER_PAGE) {
            fetch_records_of_words(lines[n + LINES_AHEAD]);
        }
        if (lines[n] != before) {
            before = lines[n];
            kept += keep_cell(&lines[n], page * CHECKED_PAGE + n * LINE,
                              LINE_BITS);
            after = lines[n];
        } else if (after != before) {
            lines[n] = after;
        }
    }
    return kept;
}

void pto_shadow_keep(const Record *record)
{
    keep_record(record - pto_shadow.records);
}

/* Each quad misses the host's caches, so many put the next collection off. */
static uint32_t respite_for(uint64_t quads)
{
    size_t with_clock = sizeof(Record) + pto_checker.pe_count * sizeof(Stamp);

    return MIN(quads * QUARTERS, MOST_RESPITE / with_clock);
}

static void collect(CPUState *cs, run_on_cpu_data unused)
{
    uint64_t roots = checked_pages(), quads = 0;
    uint32_t respite;

    find_past();
    pto_items_unmark(&pto_all_records);
    pto_items_unmark(&pto_all_quads);
    pto_knowledge_unmark();
    for (uint64_t page = 0; page < checked_pages(); page++) {
        if (*version_of(page)) {
            roots += LINES_PER_PAGE;
            quads += keep_page(page);
        }
    }
    roots += quads * QUARTERS + pto_patches_keep_records();
    pto_footprints_keep_records();
    pto_tables_keep_records();
    respite = respite_for(quads);
    pto_items_set_budget(&pto_all_records, roots, respite);
    pto_items_set_budget(&pto_all_quads, roots, respite);
    for (unsigned n = 0; n < pto_checker.pe_count; n++) {
        CheckedPE *pe = pto_checker.pes[n];

        pe->records = pe->quads = (Share) { };
        pe->free_quad = 0;
        memset(pe->memos, 0, sizeof(pe->memos));
        memset(pe->line_memos, 0, sizeof(pe->line_memos));
        memset(pe->frozen, 0, sizeof(pe->frozen));
    }
}

void pto_shadow_collect_soon(void)
{
    async_safe_run_on_cpu(current_cpu ?: first_cpu, collect, RUN_ON_CPU_NULL);
}

void pto_shadow_reset(void)
{
    uint64_t quads =
        POOLED_QUADS + pages_with_room_for_homes() * HOMES_PER_PAGE;

    if (!pto_shadow.lines) {
        pto_shadow = (Shadow) {
            pto_reserve_zeros(checked_pages() * sizeof(Cell[LINES_PER_PAGE])),
            pto_reserve_zeros(MAX_RECORDS * sizeof(Record)),
            pto_reserve_zeros(quads * sizeof(Quad)),
            pto_reserve_zeros(checked_pages()),
        };
        pto_checker.versions = pto_reserve_zeros(
            ROUND_UP(checked_pages(), VERSIONS_MIXED) * sizeof(uint64_t));
    }
    for (uint64_t page = 0; page < checked_pages(); page++) {
        if (*version_of(page)) {
            memset(&pto_shadow.lines[page * LINES_PER_PAGE], 0,
                   sizeof(Cell[LINES_PER_PAGE]));
        }
    }
    collect(NULL, RUN_ON_CPU_NULL);
}
