/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the four PEs of a core divide a matrix's rows, as from 0.59.1
 */
#ifndef PTO_TILE_MATRIX_SPLIT_H
#define PTO_TILE_MATRIX_SPLIT_H

#include "tile/op.h"

#define PTO_MAX_SPLIT_ROWS 128

typedef struct PTORowShare {
    unsigned first, rows;
} PTORowShare;

static inline unsigned pto_rows_for_each_pe(unsigned rows)
{
    return rows <= PTO_MAX_SPLIT_ROWS / 2 ? 16 : 32;
}

static inline PTORowShare pto_row_share(unsigned rows, unsigned each,
                                        unsigned pe)
{
    unsigned first = MIN(pe * each, rows);

    return (PTORowShare) { first, MIN(each, rows - first) };
}

/* With -smp 1, says once that only PE0's @own of @rows are made. */
void pto_warn_of_lost_rows(const PTORun *run, unsigned rows, unsigned own);

#endif
