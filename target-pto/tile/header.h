/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A block's header, as its start and its header commands fill it in
 */
#ifndef PTO_TILE_HEADER_H
#define PTO_TILE_HEADER_H

#include "isa/tile.h"
#include "pe/refusal.h"

#define PTO_DIMENSIONS 3
#define PTO_TILE_BINDINGS 16
#define PTO_SHARED_BINDINGS 4
#define PTO_LOCAL_SIZE_MAX 10 /* size codes: 64 << code bytes */
#define PTO_SHARED_SIZE_MAX 12

/* Bits of PTOHeader.seen */
enum {
    PTO_SEEN_CATR = 1 << 0,
    PTO_SEEN_DATR = 1 << 1,
    PTO_SEEN_FPATR = 1 << 2,
    PTO_SEEN_IOR = 1 << 3,
    PTO_SEEN_HINT = 1 << 4,
    PTO_SEEN_ZERO_MASK = 1 << 5, /* a B.IOT or B.IOS that binds nothing */
    PTO_SEEN_LAST = 1 << 6,      /* the final B.IOT was marked last */
    PTO_SEEN_TRACE = 1 << 7,     /* B.HINT TRACE opened the block */
};

/* Bits of PTOHeader.control, from B.CATR; the low five in LSRGET's order. */
enum {
    PTO_CATR_ATOMIC = 1 << 0,
    PTO_CATR_ACQUIRE = 1 << 1,
    PTO_CATR_RELEASE = 1 << 2,
    PTO_CATR_FAR = 1 << 3,
    PTO_CATR_DR = 1 << 4,
    PTO_CATR_TRAP = 1 << 5,
};

/* B.DATR's fields as encoded. All zero unless PTO_SEEN_DATR. */
typedef struct PTODataAttributes {
    uint8_t dtype, layout, pad, cmode, rmode, sat, canonicalize;
} PTODataAttributes;

typedef struct PTOFixedPointAttributes {
    uint8_t pre_quant, relu, group_n;
    uint8_t row_max, group_max, row_max_init, max_abs;
    uint8_t trans_a, trans_b;
} PTOFixedPointAttributes;

typedef struct PTOScalarBinding {
    uint8_t source[3], destination; /* GPR numbers */
} PTOScalarBinding;

typedef struct PTOTileBinding {
    uint8_t sources, source[2];
    uint8_t size, hand; /* of the destination; size code 0 if there is none */
} PTOTileBinding;

typedef struct PTOSharedBinding {
    uint8_t id;
    uint8_t size; /* size code; 0 for a source */
} PTOSharedBinding;

/*
 * All bytes, so that it can be hashed, compared and migrated whole; all zero
 * when empty. The dimensions' values may come from registers, so they are in
 * PTOBlock. A mask has PE0 in bit 3.
 */
typedef struct PTOHeader {
    uint8_t op, dtype;  /* PTOTileOp and PTODataType, from the start */
    uint8_t seen;
    uint8_t dimensions; /* bit n: LBn is set */
    uint8_t control;
    PTODataAttributes data;
    PTOFixedPointAttributes fixed_point;
    PTOScalarBinding scalars;
    uint8_t tile_count, tile_mask;
    uint8_t shared_count, shared_mask;
    PTOSharedBinding shared[PTO_SHARED_BINDINGS];
    PTOTileBinding tiles[PTO_TILE_BINDINGS];
} PTOHeader;

typedef enum PTOCommandKind {
    PTO_COMMAND_CATR,
    PTO_COMMAND_DATR,
    PTO_COMMAND_FPATR,
    PTO_COMMAND_DIM,
    PTO_COMMAND_HINT,
    PTO_COMMAND_IOR,
    PTO_COMMAND_IOS,
    PTO_COMMAND_IOT,
} PTOCommandKind;

/* One header command. Generated code passes it by value, in two words. */
typedef union PTOCommand {
    struct {
        uint8_t kind;
        uint8_t mask, last; /* B.IOS and B.IOT */
        union {
            uint8_t control;
            uint8_t dimension;
            PTODataAttributes data;
            PTOFixedPointAttributes fixed_point;
            PTOScalarBinding scalars;
            PTOSharedBinding shared;
            PTOTileBinding tile;
        };
    };
    uint64_t words[2];
} PTOCommand;

/* Whether no field of @command holds a reserved value. */
bool pto_command_valid(const PTOCommand *command);

/* Add a valid @command to @header, which a refusal leaves unchanged. */
PTORefusal pto_header_add(PTOHeader *header, const PTOCommand *command);

#endif
