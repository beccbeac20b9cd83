/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For each byte of RAM, the accesses that a later one could race with
 *
 * They are a list of records, which no access changes, so all bytes with the
 * same history share one. A line of 64 bytes has one cell, which names a list
 * or else a quad: four cells for its quarters. So a long row costs a step for each
 * line, and yet single bytes are told apart.
 *
 * A frozen quad is never changed either, and is shared likewise: that of a
 * word's bytes, or of a line in which a row ends. Scalar accesses make private
 * quads, and change them in place. In a page that stays broken up those get
 * homes that follow from their addresses, so all levels can be fetched at once.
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
#define FROZEN (1U << 30)
#define RECORD_BITS 27
#define POOLED_QUADS (1U << 28)
#define HOMES_PER_PAGE (LINES_PER_PAGE * (1 + QUARTERS))

typedef uint32_t Cell;
typedef Cell Quad[QUARTERS];

typedef struct Shadow {
    Cell *lines;
    Record *records;
    Quad *quads;
    bool *has_homes; /* by page */
} Shadow;

extern Shadow pto_shadow;
extern Items pto_all_records, pto_all_quads;

/* collect.c: frees what no cell names, once all PEs have stopped. */
void pto_shadow_collect_soon(void);
/* During that. It loses the records that all PEs have heard of. */
void pto_shadow_keep_list(Cell *link);

static inline Record *record_at(Cell list)
{
    return &pto_shadow.records[list];
}

static inline uint32_t number_of(Cell quad)
{
    return quad % FROZEN;
}

static inline Cell *quad_at(Cell cell)
{
    return pto_shadow.quads[number_of(cell)];
}

static inline bool is_private(Cell cell)
{
    return (cell & (SPLIT | FROZEN)) == SPLIT;
}

/* For the quad of a line, or else of a quarter of one. */
static inline Cell home_for(uint64_t address, bool of_line)
{
    unsigned offset = address % CHECKED_PAGE;

    return SPLIT + POOLED_QUADS + address / CHECKED_PAGE * HOMES_PER_PAGE +
           (of_line ? offset / LINE
                    : LINES_PER_PAGE + offset / (LINE / QUARTERS));
}

static inline bool is_at_home(Cell cell)
{
    return number_of(cell) >= POOLED_QUADS;
}

static inline Cell fill_quad(Cell cell, const Quad parts)
{
    for (int n = 0; n < QUARTERS; n++) {
        qatomic_set(&quad_at(cell)[n], parts[n]);
    }
    return cell;
}

static inline bool is_one_list(const Quad quad)
{
    return quad[0] == quad[1] && quad[0] == quad[2] && quad[0] == quad[3] &&
           !(quad[0] & SPLIT);
}

#endif
