/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finding and changing the list of an aligned scalar
 */
#ifndef PTO_OBSERVE_CHECK_WORDS_H
#define PTO_OBSERVE_CHECK_WORDS_H

#include "observe/check/quads.h"

#define WORD_DEPTH ((LINE_BITS - WORD_BITS) / QUARTER_BITS)

static inline Cell *quarter_at(Cell cell, uint64_t address, unsigned level)
{
    unsigned bits = LINE_BITS - level * QUARTER_BITS;

    return &quad_at(cell)[(address >> bits) % QUARTERS];
}

/*
 * An aligned scalar is one or two of the bytes of a word, or one or two words.
 * Each function is made for each size, which is then a constant.
 */
#define FOR_SIZE \
    static inline QEMU_ALWAYS_INLINE
#define WITH_SIZE(size, body, ...)                                             \
    ((size) == 4 ? body(4, __VA_ARGS__) : (size) == 8 ? body(8, __VA_ARGS__) : \
     (size) == 1 ? body(1, __VA_ARGS__) : body(2, __VA_ARGS__))

/* Gives SPLIT unless its bytes have one list, in the access's version. */
FOR_SIZE Cell find_list(unsigned size, const Access *access, bool will_change)
{
    uint64_t address = access->start;
    const Cell *at = &pto_shadow.lines[address / LINE];
    Cell cell;

    fetch_homes(address, false);
    cell = qatomic_load_acquire(at);
#pragma GCC unroll 2
    for (unsigned level = 1; level <= WORD_DEPTH; level++) {
        if (!(cell & SPLIT)) {
            break;
        }
        at = quarter_at(cell, address, level);
        if (will_change && level == WORD_DEPTH) {
            pto_fetch_line(at, true);
        }
        cell = qatomic_read(at);
        if (size > QUARTERS && level == WORD_DEPTH &&
            cell != qatomic_read(at + 1)) {
            return SPLIT;
        }
    }
    if (size < QUARTERS && cell & SPLIT) {
        at = &quad_at(cell)[address % QUARTERS];
        cell = qatomic_read(at);
        if (size > 1 && cell != qatomic_read(at + 1)) {
            return SPLIT;
        }
    }
    return is_quiet(access) ? cell : SPLIT;
}

FOR_SIZE void put_list(unsigned size, CheckedPE *pe, uint64_t address,
                       Cell list)
{
    Cell *path[WORD_DEPTH + 1] = { &pto_shadow.lines[address / LINE] };

#pragma GCC unroll 2
    for (int level = 0; level < WORD_DEPTH; level++) {
        if (!is_private(*path[level])) {
            qatomic_store_release(
                path[level], private_copy(pe, *path[level], address, !level));
        }
        path[level + 1] = quarter_at(*path[level], address, level + 1);
    }
    if (size < QUARTERS) {
        Quad bytes;

        for (unsigned n = 0; n < QUARTERS; n++) {
            bytes[n] = n - address % QUARTERS < size
                           ? list : part_of(*path[WORD_DEPTH], n);
        }
        list = frozen_quad(pe, bytes);
    }
    qatomic_set(path[WORD_DEPTH], list);
    if (size > QUARTERS) {
        qatomic_set(path[WORD_DEPTH] + 1, list);
    }
#pragma GCC unroll 2
    for (int level = WORD_DEPTH - 1; level >= 0; level--) {
        if (join_if_alike(pe, *path[level]) != list) {
            break;
        }
        qatomic_store_release(path[level], list);
    }
}

#endif
