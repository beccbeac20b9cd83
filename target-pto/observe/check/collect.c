/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Taking out of the shadow what it no longer needs
 *
 * Nothing can race with an access that all PEs have heard of. Without those,
 * most neighbours are alike again. Then what no cell names is free.
 */
#include "qemu/osdep.h"
#include "observe/check/shadow.h"
#include "observe/check/tables.h"

#define MAX_RECORDS (1 << 27)
#define MAX_QUADS (1 << 28)

Shadow pto_shadow;
Items pto_all_records = { MAX_RECORDS }, pto_all_quads = { MAX_QUADS };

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

static void keep_list(Cell *link)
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

static void keep_cell(Cell *at)
{
    Cell *quad;

    if (!(*at & SPLIT)) {
        keep_list(at);
        return;
    }
    if (test_bit(*at - SPLIT, pto_all_quads.marks)) {
        return;
    }
    quad = quad_at(*at);
    for (int n = 0; n < QUARTERS; n++) {
        keep_cell(&quad[n]);
    }
    if (is_one_list(quad)) {
        *at = quad[0];
    } else {
        pto_items_mark(&pto_all_quads, *at - SPLIT);
    }
}

void pto_shadow_keep(const Record *record)
{
    keep_record(record - pto_shadow.records);
}

static void collect(CPUState *cs, run_on_cpu_data unused)
{
    uint64_t roots = checked_pages();

    find_past();
    pto_items_unmark(&pto_all_records);
    pto_items_unmark(&pto_all_quads);
    pto_knowledge_unmark();
    for (uint64_t page = 0; page < checked_pages(); page++) {
        for (int n = 0; *version_of(page) && n < LINES_PER_PAGE; n++, roots++) {
            keep_cell(&pto_shadow.lines[page * LINES_PER_PAGE + n]);
        }
    }
    pto_footprints_keep_records();
    pto_tables_keep_records();
    roots += (uint64_t)pto_all_quads.marked_count * QUARTERS;
    pto_items_set_budget(&pto_all_records, roots);
    pto_items_set_budget(&pto_all_quads, roots);
    for (unsigned n = 0; n < pto_checker.pe_count; n++) {
        CheckedPE *pe = pto_checker.pes[n];

        pe->records = pe->quads = (Share) { };
        pe->free_quad = 0;
        memset(pe->memos, 0, sizeof(pe->memos));
        memset(pe->words, 0, sizeof(pe->words));
    }
}

void pto_shadow_collect_soon(void)
{
    async_safe_run_on_cpu(current_cpu ?: first_cpu, collect, RUN_ON_CPU_NULL);
}

void pto_shadow_reset(void)
{
    if (!pto_shadow.lines) {
        pto_shadow = (Shadow) {
            pto_reserve_zeros(checked_pages() * sizeof(Cell[LINES_PER_PAGE])),
            pto_reserve_zeros(MAX_RECORDS * sizeof(Record)),
            pto_reserve_zeros(MAX_QUADS * sizeof(Quad)),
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
