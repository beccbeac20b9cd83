/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Changing the shadow's quads, under the lock of their page
 */
#ifndef PTO_OBSERVE_CHECK_QUADS_H
#define PTO_OBSERVE_CHECK_QUADS_H

#include "observe/check/lists.h"
#include "observe/check/tables.h"

#define WORD_BITS QUARTER_BITS

static inline void note_version(Access *access)
{
    access->version =
        qatomic_load_acquire(version_of(access->start / CHECKED_PAGE)) & ~1ULL;
}

static inline bool is_quiet(const Access *access)
{
    smp_rmb(); /* the cell was read before the version is */
    return qatomic_read(version_of(access->start / CHECKED_PAGE)) ==
           access->version;
}

static inline void note_news(uint64_t page, bool way)
{
    if (unlikely(!has_news(page, way))) {
        qatomic_or(&pto_checker.news[way][BIT_WORD(page)], BIT_MASK(page));
    }
}

static inline QEMU_ALWAYS_INLINE void unlock_changed(const Access *access,
                                                     uint64_t version)
{
    uint64_t page = access->start / CHECKED_PAGE;

    note_news(page, true);
    if (touch_writes(access->touch)) {
        note_news(page, false);
    }
    qatomic_store_release(version_of(page), version + 2);
    if (unlikely(has_users(page, false)) && access->place &&
        may_race_with_lookups(access->touch)) {
        pto_tables_meet(access->pe, access->start, access->end - access->start,
                        access->touch, false);
    }
}

static inline Cell part_of(Cell cell, unsigned n)
{
    return cell & SPLIT ? qatomic_read(&quad_at(cell)[n]) : cell;
}

static inline void copy_parts(Quad parts, Cell cell)
{
    for (int n = 0; n < QUARTERS; n++) {
        parts[n] = part_of(cell, n);
    }
}

static inline Cell new_quad(CheckedPE *pe, const Quad parts)
{
    Cell cell = pe->free_quad;

    if (cell) {
        pe->free_quad = quad_at(cell)[0];
    } else {
        cell = SPLIT + take(&pto_all_quads, &pe->quads);
    }
    return fill_quad(cell, parts);
}

static inline void fetch_homes(uint64_t address, bool to_write)
{
    if (unlikely(pto_shadow.has_homes[address / CHECKED_PAGE])) {
        pto_fetch_line(quad_at(home_for(address, true)), to_write);
        pto_fetch_line(quad_at(home_for(address, false)), to_write);
    }
}

/* Of a list or a frozen quad, for a line or else for a quarter of one. */
static inline Cell private_copy(CheckedPE *pe, Cell cell, uint64_t address,
                                bool is_line)
{
    Quad parts;

    copy_parts(parts, cell);
    return pto_shadow.has_homes[address / CHECKED_PAGE]
               ? fill_quad(home_for(address, is_line), parts)
               : new_quad(pe, parts);
}

/* Frees a private quad, and gives its list, if it has only one. */
static inline Cell join_if_alike(CheckedPE *pe, Cell cell)
{
    Cell *quad = quad_at(cell), first = quad[0];

    if (!is_one_list(quad)) {
        return cell;
    }
    if (!is_at_home(cell)) {
        qatomic_set(&quad[0], pe->free_quad);
        pe->free_quad = cell;
    }
    return first;
}

/* Or the list, if @parts have only one. */
static inline Cell frozen_quad(CheckedPE *pe, const Quad parts)
{
    uint32_t hash = 0, difference = 0;
    Cell *known;

    if (is_one_list(parts)) {
        return parts[0];
    }
    for (int n = 0; n < QUARTERS; n++) {
        hash = (hash + parts[n]) * HASH_FACTOR;
    }
    known = &pe->frozen[hash >> (32 - MEMO_BITS)];
    /* Wider loads, as in memcmp(), would wait for the stores of @parts. */
    for (int n = 0; n < QUARTERS; n++) {
        difference |= part_of(*known, n) ^ parts[n];
    }
    if (difference) {
        *known = new_quad(pe, parts) | FROZEN;
        pe->misses++;
    }
    return *known;
}

#endif
