/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Execution masks, and the two ways to carry a truth value for each element of
 * an M16 or M32 tile: a predicate cell, and the bits of one or two registers
 */
#ifndef PTO_TILE_OPS_MASK_H
#define PTO_TILE_OPS_MASK_H

#include "../op.h"

/* The three steps of a masked bundle; see PTOTileRelease. */
bool pto_mask_decode(PTOBundle *bundle, PTOFault *fault);
bool pto_mask_check(PTORun *run);
void pto_mask_finish(PTORun *run);

static inline bool pto_is_active(const PTORun *run, unsigned row,
                                 unsigned column)
{
    return !run->active || run->active[row * run->active_columns + column];
}

static inline bool pto_header_has_mask_registers(const PTOHeader *header)
{
    return header->scalars[0].mask_present || header->scalars[1].mask_present;
}

static inline unsigned pto_cell_rows(PTOLayout layout)
{
    return layout == PTO_LAYOUT_M32 ? 32 : 16;
}

static inline unsigned pto_cell_row_bytes(PTOLayout layout)
{
    return PTO_TILE_MIN_SIZE / pto_cell_rows(layout);
}

/* Where registers keep the truth value of an element. */
static inline unsigned pto_truth_bit(PTOLayout layout, unsigned row,
                                     unsigned column)
{
    return row + column * pto_cell_rows(layout);
}

/* How many registers carry truth values for elements of @type. */
static inline unsigned pto_truth_registers(PTODataType type)
{
    return pto_type_bits(type) == 8 ? 2 : 1;
}

/* How many columns each of those registers holds. */
static inline unsigned pto_truth_columns(PTODataType type, PTOLayout layout)
{
    return layout == PTO_LAYOUT_M32 || pto_type_bits(type) == 32 ? 2 : 4;
}

/* Registers must be able to hold a truth value for all of run->shape. */
bool pto_check_truth_registers(PTORun *run);

/* Source @n must be a predicate cell for run->shape. */
bool pto_check_predicate_cell(PTORun *run, unsigned n);

/* A byte for each valid element of run->shape, from registers at @words. */
uint8_t *pto_truths_of_registers(PTORun *run, const uint64_t *words);

/* The same as bits, for PTO_K_SELECT, from rows of @stride bytes. */
const void *pto_truths_as_bits(PTORun *run, const uint8_t *bytes,
                               unsigned stride);

/* Whether a comparison or a selection has its predicate in registers. */
bool pto_predicate_in_registers(const PTOHeader *header);

#endif
