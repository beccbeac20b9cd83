/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The state of the open block, which a trap saves and ACRE restores
 */
#ifndef PTO_BLOCK_H
#define PTO_BLOCK_H

#include "hw/registerfields.h"
#include "isa/scalar.h"
#include "tile/header.h"

/*
 * PTOBlock.state is all that is known at translation time, and so the flags
 * of a translation block. The first group is laid out as in EBARG0.
 */
FIELD(STATE, OPEN, 5, 1)
FIELD(STATE, BODY, 6, 1)
FIELD(STATE, KIND, 7, 4)
FIELD(STATE, TRANSFER, 11, 3)
FIELD(STATE, TAKEN, 14, 1)
#define PTO_STATE_IN_EBARG0 MAKE_64BIT_MASK(5, 10)

/* bpc and bpcn are valid; otherwise both are architecturally zero. */
FIELD(STATE, ADDRESSES, 0, 1)
/* bpcn came from the instruction stream, so code is translated for it. */
FIELD(STATE, FIXED_TARGET, 1, 1)
/* SETC has run: PTOBlock.taken counts, not TAKEN. */
FIELD(STATE, CONDITION_SET, 2, 1)
/* C.SETC.TGT has run. */
FIELD(STATE, TARGET_SET, 3, 1)
/* ACRC has run. */
FIELD(STATE, REQUEST, 4, 1)
/* The header is valid; otherwise it is empty. */
FIELD(STATE, HEADER, 15, 1)
/* A frame instruction must go step by step, as one may be half done. */
FIELD(STATE, STEPWISE_FRAME, 16, 1)
/* How many entries of each queue have been pushed, up to its depth. */
FIELD(STATE, T_PUSHED, 17, 3)
FIELD(STATE, U_PUSHED, 20, 3)
#define PTO_STATE_QUEUES (R_STATE_T_PUSHED_MASK | R_STATE_U_PUSHED_MASK)

/* There may be an LR reservation, which stores must then check. */
FIELD(STATE, RESERVED, 23, 1)
/* These three describe the way to TPC, and last for one translation block. */
FIELD(STATE, COMMITTED, 24, 1) /* the instruction there has done its commit */
FIELD(STATE, JUMPED, 25, 1)    /* a J or JR, so an interrupt may come now */
FIELD(STATE, FAR, 26, 1)       /* a chain from another page: see code-pages.h */
#define PTO_STATE_TRANSIENT \
    (R_STATE_COMMITTED_MASK | R_STATE_JUMPED_MASK | R_STATE_FAR_MASK)

/* Translation flags that are no part of the state: see pto_tb_conditions(). */
FIELD(STATE, INTERRUPT, 27, 1)
FIELD(STATE, BREAKPOINTS, 28, 1)
FIELD(STATE, BREAK_HERE, 29, 1)
FIELD(STATE, MMU_INDEX, 30, 2)
#define PTO_STATE_MASK MAKE_64BIT_MASK(0, R_STATE_INTERRUPT_SHIFT)

/* What outlasts a block. */
#define PTO_STATE_LASTING \
    (PTO_STATE_QUEUES | R_STATE_STEPWISE_FRAME_MASK | R_STATE_RESERVED_MASK)

typedef enum PTOFrameKind {
    PTO_FENTRY,
    PTO_FEXIT,
    PTO_FRET_RA,
    PTO_FRET_STK,
} PTOFrameKind;

/* A frame saves a range of a0 to x3, which wraps around. */
#define PTO_FRAME_REGISTERS (PTO_GPRS - PTO_REG_A0)
#define PTO_FRAME_SLOT 8

static inline unsigned pto_frame_count(unsigned first, unsigned last)
{
    return (last + PTO_FRAME_REGISTERS - first) % PTO_FRAME_REGISTERS + 1;
}

static inline unsigned pto_frame_register(unsigned first, unsigned slot)
{
    return (first - PTO_REG_A0 + slot) % PTO_FRAME_REGISTERS + PTO_REG_A0;
}

/* A frame instruction that a fault interrupted, with the operands it had. */
typedef struct PTOFrame {
    bool active;
    uint8_t kind, first, count, done;
    uint64_t pc, top, target;
    uint64_t values[PTO_FRAME_REGISTERS];
} PTOFrame;

/* The same for MCOPY, and for an MSET that paused to let others run. */
typedef struct PTOCopy {
    bool active;
    uint64_t pc, destination, source, length, done;
} PTOCopy;

typedef struct PTOBlock {
    uint32_t state;
    uint64_t bpc, bpcn;
    uint64_t taken;
    /* LB0 to LB2: stale unless header.dimensions says otherwise. */
    uint16_t dimension[PTO_DIMENSIONS];
    /* Of the header's ranges, in cells; UINT16_MAX for any more than that. */
    uint16_t offset[PTO_RANGES];
    PTOHeader header;
    PTOFrame frame;
    PTOCopy copy, fill;
} PTOBlock;

/* Whether the fields that are also in EBARG0 describe a possible block. */
static inline bool pto_state_valid(uint32_t state)
{
    unsigned kind = FIELD_EX32(state, STATE, KIND);

    return (kind <= PTO_BLOCK_SYS ||
            (kind >= PTO_BLOCK_TILE_ELEMENT && kind <= PTO_BLOCK_FRAME)) &&
           FIELD_EX32(state, STATE, TRANSFER) <= PTO_TRANSFER_ICALL &&
           FIELD_EX32(state, STATE, BODY) <= FIELD_EX32(state, STATE, OPEN);
}

static inline bool pto_kind_allows_reduction(PTOBlockKind kind)
{
    return kind == PTO_BLOCK_TILE_ELEMENT || kind == PTO_BLOCK_TILE_MEMORY;
}

static inline bool pto_state_has_target(uint32_t state)
{
    return FIELD_EX32(state, STATE, OPEN) &&
           FIELD_EX32(state, STATE, KIND) <= PTO_BLOCK_FP;
}

static inline uint64_t pto_block_bpc(const PTOBlock *block)
{
    return FIELD_EX32(block->state, STATE, ADDRESSES) ? block->bpc : 0;
}

static inline uint64_t pto_block_bpcn(const PTOBlock *block)
{
    return FIELD_EX32(block->state, STATE, ADDRESSES) ? block->bpcn : 0;
}

static inline bool pto_block_taken(const PTOBlock *block)
{
    return FIELD_EX32(block->state, STATE, CONDITION_SET)
               ? block->taken
               : FIELD_EX32(block->state, STATE, TAKEN);
}

static inline bool pto_block_goes_to_target(const PTOBlock *block)
{
    PTOBranch transfer = FIELD_EX32(block->state, STATE, TRANSFER);

    return transfer == PTO_TRANSFER_COND ? pto_block_taken(block)
                                         : transfer != PTO_TRANSFER_FALL;
}

/* The block as EBARG0 shows it. */
static inline uint32_t pto_block_control(const PTOBlock *block)
{
    return FIELD_DP32(block->state & PTO_STATE_IN_EBARG0, STATE, TAKEN,
                      pto_block_taken(block));
}

static inline const PTOHeader *pto_block_header(const PTOBlock *block)
{
    static const PTOHeader empty;

    return FIELD_EX32(block->state, STATE, HEADER) ? &block->header : &empty;
}

#endif
