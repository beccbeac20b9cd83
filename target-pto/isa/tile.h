/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tile operations, data types and layouts, as C sees the tables beside this
 * file.  Needs nothing of QEMU.
 */
#ifndef PTO_ISA_TILE_H
#define PTO_ISA_TILE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum PTOTileUnit {
    PTO_UNIT_TEPL,
    PTO_UNIT_TLSU,
    PTO_UNIT_CUBE,
} PTOTileUnit;

typedef enum PTOTileOp {
    PTO_OP_NONE,
#define TILE_OP(name, mnemonic, unit, selector, engine) PTO_OP_##name,
#include "tile-ops.def"
#undef TILE_OP
    PTO_OP_COUNT
} PTOTileOp;

/* PTO_OP_NONE for a reserved selector. */
static inline PTOTileOp pto_op_decode(PTOTileUnit unit, unsigned selector)
{
    switch (selector << 2 | unit) {
#define TILE_OP(name, mnemonic, unit, selector, engine) \
    case (selector) << 2 | PTO_UNIT_##unit:             \
        return PTO_OP_##name;
#include "tile-ops.def"
#undef TILE_OP
    default:
        return PTO_OP_NONE;
    }
}

static inline const char *pto_op_name(PTOTileOp op)
{
    static const char *const names[PTO_OP_COUNT] = {
        [PTO_OP_NONE] = "no operation",
#define TILE_OP(name, mnemonic, unit, selector, engine) \
        [PTO_OP_##name] = (mnemonic),
#include "tile-ops.def"
#undef TILE_OP
    };
    return names[op];
}

static inline PTOTileUnit pto_op_unit(PTOTileOp op)
{
    static const uint8_t units[PTO_OP_COUNT] = {
#define TILE_OP(name, mnemonic, unit, selector, engine) \
        [PTO_OP_##name] = PTO_UNIT_##unit,
#include "tile-ops.def"
#undef TILE_OP
    };
    return units[op];
}

static inline bool pto_op_is_handoff(PTOTileOp op)
{
    return op == PTO_OP_TPUSH || op == PTO_OP_TPOP || op == PTO_OP_TFREE;
}

static inline bool pto_op_is_tmov(PTOTileOp op)
{
    return op == PTO_OP_TMOV || op == PTO_OP_TMOV_L2S_INSERT ||
           op == PTO_OP_TMOV_L2S_PUBLISH || op == PTO_OP_TMOV_S2L_BROADCAST ||
           op == PTO_OP_TMOV_S2L_EXTRACT;
}

typedef enum PTODataType {
#define DATA_TYPE(name, code, bits, kind) PTO_##name = (code),
#include "data-types.def"
#undef DATA_TYPE
    PTO_DTYPE_NONE = 31,
    PTO_DTYPE_CODES
} PTODataType;

typedef enum PTOTypeKind {
    PTO_KIND_RESERVED,
    PTO_KIND_FLOAT,
    PTO_KIND_SIGNED,
    PTO_KIND_UNSIGNED,
} PTOTypeKind;

/* Bits of storage for an element; 0 for a code that is no type. */
static inline unsigned pto_type_bits(PTODataType type)
{
    static const uint8_t widths[PTO_DTYPE_CODES] = {
#define DATA_TYPE(name, code, bits, kind) [code] = (bits),
#include "data-types.def"
#undef DATA_TYPE
    };
    return widths[type];
}

static inline PTOTypeKind pto_type_kind(PTODataType type)
{
    static const uint8_t kinds[PTO_DTYPE_CODES] = {
#define DATA_TYPE(name, code, bits, kind) [code] = PTO_KIND_##kind,
#include "data-types.def"
#undef DATA_TYPE
    };
    return kinds[type];
}

static inline bool pto_type_valid(unsigned code)
{
    return code < PTO_DTYPE_CODES && pto_type_bits(code) != 0;
}

static inline const char *pto_type_name(PTODataType type)
{
    static const char *const names[PTO_DTYPE_CODES] = {
#define DATA_TYPE(name, code, bits, kind) [code] = #name,
#include "data-types.def"
#undef DATA_TYPE
        [PTO_DTYPE_NONE] = "DTYPE_NONE",
    };
    return names[type] ? names[type] : "reserved";
}

/* How a tile's elements are arranged. */
typedef enum PTOLayout {
    PTO_LAYOUT_ND, /* row-major */
    PTO_LAYOUT_DN, /* column-major */
    PTO_LAYOUT_ZN,
    PTO_LAYOUT_NZ,
    PTO_LAYOUT_M16, /* the three matrix layouts */
    PTO_LAYOUT_M32,
    PTO_LAYOUT_N8,
    PTO_LAYOUT_COUNT
} PTOLayout;

/* The Layout field of B.DATR. */
typedef enum PTOLayoutCode {
#define LAYOUT(name, code, from, to) PTO_LAYOUT_CODE_##name = (code),
#include "layouts.def"
#undef LAYOUT
    PTO_LAYOUT_CODES = 32
} PTOLayoutCode;

typedef struct PTOLayoutConversion {
    const char *name; /* NULL for a reserved code */
    PTOLayout from, to;
} PTOLayoutConversion;

static inline const PTOLayoutConversion *pto_layout_conversion(unsigned code)
{
    static const PTOLayoutConversion conversions[PTO_LAYOUT_CODES] = {
#define LAYOUT(name, code, from, to) \
        [code] = { #name, PTO_LAYOUT_##from, PTO_LAYOUT_##to },
#include "layouts.def"
#undef LAYOUT
    };
    return &conversions[code];
}

#endif
