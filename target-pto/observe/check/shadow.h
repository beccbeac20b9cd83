/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For each byte of RAM, the accesses that a later one could race with
 *
 * They are a list of records, which no access changes, so all bytes with the
 * same history share one. A line of 64 bytes has one cell, which names a list
 * or else a quad: four cells for its quarters. So a tile costs a step for each
 * line, and yet single bytes are told apart. The quad of a word's four bytes is
 * never changed either, and shared likewise.
 */
#ifndef PTO_OBSERVE_CHECK_SHADOW_H
#define PTO_OBSERVE_CHECK_SHADOW_H

#include "observe/check/items.h"

#define LINE_BITS 6
#define LINE (1 << LINE_BITS)
#define LINES_PER_PAGE (CHECKED_PAGE / LINE)
#define QUARTER_BITS 2
#define QUARTERS (1 << QUARTER_BITS)
#define SPLIT (1U << 31)

typedef uint32_t Cell;
typedef Cell Quad[QUARTERS];

typedef struct Shadow {
    Cell *lines;
    Record *records;
    Quad *quads;
} Shadow;

extern Shadow pto_shadow;
extern Items pto_all_records, pto_all_quads;

/* collect.c: frees what no cell names, once all PEs have stopped. */
void pto_shadow_collect_soon(void);

static inline Record *record_at(Cell list)
{
    return &pto_shadow.records[list];
}

static inline Cell *quad_at(Cell cell)
{
    return pto_shadow.quads[cell - SPLIT];
}

static inline bool is_one_list(const Quad quad)
{
    return quad[0] == quad[1] && quad[0] == quad[2] && quad[0] == quad[3] &&
           !(quad[0] & SPLIT);
}

#endif
