/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tile operations, data types and layouts, as C sees the tables beside this
 * file.  Needs nothing of QEMU.
 */
#ifndef PTO_ISA_TILE_H
#define PTO_ISA_TILE_H

#include "release.h"

typedef enum PTOTileUnit {
    PTO_UNIT_TEPL,
    PTO_UNIT_TLSU,
    PTO_UNIT_CUBE,
} PTOTileUnit;

typedef enum PTOTileOp {
    PTO_OP_NONE,
#define TILE_OP(name, mnemonic, unit, selector, engine, in) PTO_OP_##name,
#include "tile-ops.def"
#undef TILE_OP
    PTO_OP_COUNT
} PTOTileOp;

typedef struct PTOTileOpRow {
    const char *name;
    uint8_t unit, selector;
    PTOReleases releases;
} PTOTileOpRow;

static inline const PTOTileOpRow *pto_op_row(PTOTileOp op)
{
    static const PTOTileOpRow rows[PTO_OP_COUNT] = {
        { "no operation" },
#define TILE_OP(name, mnemonic, unit, selector, engine, in) \
        { mnemonic, PTO_UNIT_##unit, selector, PTO_IN_##in },
#include "tile-ops.def"
#undef TILE_OP
    };
    return &rows[op];
}

static inline const char *pto_op_name(PTOTileOp op)
{
    return pto_op_row(op)->name;
}

static inline PTOTileUnit pto_op_unit(PTOTileOp op)
{
    return pto_op_row(op)->unit;
}

static inline bool pto_op_exists(PTOReleaseId release, PTOTileOp op)
{
    return pto_release_in(release, pto_op_row(op)->releases);
}

/* PTO_OP_NONE for a selector that the release reserves. */
static inline PTOTileOp pto_op_decode(PTOReleaseId release, PTOTileUnit unit,
                                      unsigned selector)
{
    for (PTOTileOp op = PTO_OP_NONE; op < PTO_OP_COUNT; op++) {
        if (pto_op_row(op)->selector == selector && pto_op_unit(op) == unit &&
            pto_op_exists(release, op)) {
            return op;
        }
    }
    return PTO_OP_NONE;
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
#define DATA_TYPE(name, code, bits, kind, in) PTO_##name = (code),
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
#define DATA_TYPE(name, code, bits, kind, in) [code] = (bits),
#include "data-types.def"
#undef DATA_TYPE
    };
    return widths[type];
}

static inline PTOTypeKind pto_type_kind(PTODataType type)
{
    static const uint8_t kinds[PTO_DTYPE_CODES] = {
#define DATA_TYPE(name, code, bits, kind, in) [code] = PTO_KIND_##kind,
#include "data-types.def"
#undef DATA_TYPE
    };
    return kinds[type];
}

/* Whether some release has such a type. */
static inline bool pto_type_valid(unsigned code)
{
    return code < PTO_DTYPE_CODES && pto_type_bits(code) != 0;
}

static inline bool pto_type_exists(PTOReleaseId release, unsigned code)
{
    static const PTOReleases releases[PTO_DTYPE_CODES] = {
#define DATA_TYPE(name, code, bits, kind, in) [code] = PTO_IN_##in,
#include "data-types.def"
#undef DATA_TYPE
    };
    return code < PTO_DTYPE_CODES && pto_release_in(release, releases[code]);
}

/* Whether @op's start can have this DataType. Its checks take fewer. */
static inline bool pto_op_takes_code(PTOReleaseId release, PTOTileOp op,
                                     unsigned code)
{
    /* 1 to 8, 13, 17 to 19 and 25 to 27 */
    const uint32_t window_types = 0x0e0e21fe;

    if (code == PTO_DTYPE_NONE) {
        return pto_op_is_tmov(op);
    }
    if (!pto_type_exists(release, code)) {
        return false;
    }
    if (op == PTO_OP_TIMG2COL_GM) {
        return window_types >> code & 1;
    }
    return (code != PTO_E6M2 && code != PTO_RCPE6M2) || op == PTO_OP_TMOV ||
           pto_op_unit(op) == PTO_UNIT_TEPL;
}

static inline const char *pto_type_name(PTODataType type)
{
    static const char *const names[PTO_DTYPE_CODES] = {
#define DATA_TYPE(name, code, bits, kind, in) [code] = #name,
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
#define LAYOUT(name, code, from, to, in) PTO_LAYOUT_CODE_##name = (code),
#include "layouts.def"
#undef LAYOUT
    PTO_LAYOUT_CODES = 32
} PTOLayoutCode;

typedef struct PTOLayoutConversion {
    const char *name; /* NULL for a code that no release has */
    PTOLayout from, to;
    PTOReleases releases;
} PTOLayoutConversion;

static inline const PTOLayoutConversion *pto_layout_conversion(unsigned code)
{
    static const PTOLayoutConversion conversions[PTO_LAYOUT_CODES] = {
#define LAYOUT(name, code, from, to, in) \
        [code] = { #name, PTO_LAYOUT_##from, PTO_LAYOUT_##to, PTO_IN_##in },
#include "layouts.def"
#undef LAYOUT
    };
    return &conversions[code];
}

static inline bool pto_layout_exists(PTOReleaseId release, unsigned code)
{
    return code < PTO_LAYOUT_CODES &&
           pto_release_in(release, pto_layout_conversion(code)->releases);
}

#endif
