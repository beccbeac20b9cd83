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
#define PTO_SCALAR_BINDINGS 2
#define PTO_RANGES 16 /* more than any operation has operands */
#define PTO_LOCAL_SIZE_MAX 10 /* size codes: 64 << code bytes */
#define PTO_SHARED_SIZE_MAX 12

typedef struct PTOTileRelease PTOTileRelease;

/* Bits of PTOHeader.seen */
enum {
    PTO_SEEN_CATR = 1 << 0,
    PTO_SEEN_DATR = 1 << 1,
    PTO_SEEN_FPATR = 1 << 2,
    PTO_SEEN_HINT = 1 << 3,
    PTO_SEEN_ZERO_MASK = 1 << 4, /* a B.IOT or B.IOS that binds nothing */
    PTO_SEEN_LAST = 1 << 5,      /* the final B.IOT was marked last */
    PTO_SEEN_TRACE = 1 << 6,     /* B.HINT TRACE opened the block */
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
    uint8_t pred_inv, zero;
} PTODataAttributes;

typedef struct PTOFixedPointAttributes {
    uint8_t pre_quant, relu, group_n;
    uint8_t row_max, group_max, row_max_init, max_abs;
    uint8_t trans_a, trans_b, c_scale;
} PTOFixedPointAttributes;

typedef struct PTOScalarBinding {
    uint8_t source[3], destination; /* GPR numbers */
    uint8_t mask_present;
} PTOScalarBinding;

typedef struct PTOTileBinding {
    uint8_t sources, source[2];
    uint8_t size, hand; /* of the destination; size code 0 if there is none */
    uint8_t last_use;   /* bit n: of source n */
} PTOTileBinding;

typedef struct PTOSharedBinding {
    uint8_t id;
    uint8_t size; /* size code; 0 for a source */
    uint8_t last_use;
} PTOSharedBinding;

/* Bits of PTORange.flags */
enum {
    PTO_RANGE_SECOND = 1 << 0, /* B.SUBVIEW, of source 1 */
    PTO_RANGE_ASSEMBLE = 1 << 1,
    PTO_RANGE_INIT = 1 << 2,
    PTO_RANGE_LAST = 1 << 3,
    PTO_RANGE_SHARED = 1 << 4, /* it follows a B.IOS */
};

/* A B.SUBVIEW or a B.ASSEMBLE. */
typedef struct PTORange {
    uint8_t binding; /* which B.IOT or B.IOS it follows */
    uint8_t flags;
    uint8_t size; /* size code */
    uint8_t reg, immediate[2]; /* the low byte first */
} PTORange;

static inline unsigned pto_range_immediate(const PTORange *range)
{
    return range->immediate[0] | range->immediate[1] << 8;
}

/* What a range would now follow. */
typedef enum PTOGroup {
    PTO_GROUP_NONE,
    PTO_GROUP_ZERO_MASK,
    PTO_GROUP_TILE,
    PTO_GROUP_SHARED,
} PTOGroup;

/*
 * All bytes, so that it can be hashed, compared and migrated whole; all zero
 * when empty. Dimensions and the offsets of ranges may come from registers, so
 * they are in PTOBlock. A mask has PE0 in bit 3.
 */
typedef struct PTOHeader {
    uint8_t op, dtype;  /* PTOTileOp and PTODataType, from the start */
    uint8_t seen;
    uint8_t dimensions; /* bit n: LBn is set */
    uint8_t control;
    PTODataAttributes data;
    PTOFixedPointAttributes fixed_point;
    uint8_t scalar_count, range_count;
    uint8_t group; /* PTOGroup, in a release that has ranges */
    uint8_t tile_count, tile_mask;
    uint8_t shared_count, shared_mask;
    PTOScalarBinding scalars[PTO_SCALAR_BINDINGS];
    PTOSharedBinding shared[PTO_SHARED_BINDINGS];
    PTOTileBinding tiles[PTO_TILE_BINDINGS];
    PTORange ranges[PTO_RANGES];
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
    PTO_COMMAND_RANGE,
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
            PTORange range;
        };
    };
    uint64_t words[2];
} PTOCommand;

/* Whether no field of @command holds a reserved value. */
bool pto_command_valid(const PTOTileRelease *release,
                       const PTOCommand *command);

/* Add a valid @command to @header, which a refusal leaves unchanged. */
PTORefusal pto_header_add(const PTOTileRelease *release, PTOHeader *header,
                          const PTOCommand *command);

/* The same for a range that says itself which binding it belongs to. */
PTORefusal pto_header_add_range(PTOHeader *header, const PTORange *range);

#endif
