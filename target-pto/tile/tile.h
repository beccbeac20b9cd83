/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One tile: its descriptor and its elements.
 *
 * A guest can tell a tile's layout only by what is refused and by where its
 * quarters lie.  So every tile is stored row-major, `columns` elements to a
 * row, and the layout is a tag.  Nor can a guest read padding, which is
 * therefore recorded and never written.
 *
 * Elements have their natural width and the host's byte order.  Four-bit
 * elements and the bits of a predicate fill a byte from its low end.
 */
#ifndef PTO_TILE_TILE_H
#define PTO_TILE_TILE_H

#include "qemu/bitops.h"
#include "isa/scalar.h"
#include "isa/tile.h"
#include "numeric/kernels.h"

typedef struct PTOTileRelease PTOTileRelease;

#define PTO_TILE_MIN_SIZE 128
#define PTO_SHARED_TILES 256 /* in the release that has the most */

/* Matrix layouts are made of cells, and ranges count them. */
#define PTO_CELL_BYTES 128
#define PTO_CELL_BITS (PTO_CELL_BYTES * 8)

/* The most elements of a matrix layout, a gather, a scatter or a prefetch. */
#define PTO_MAX_LANES 32768

/* A mask of PEs, or of their quarters, has PE0 in its highest bit. */
#define PTO_QUARTERS PTO_PES_PER_CORE
#define PTO_MASK_ALL 0xf

static inline unsigned pto_mask_of_pe(unsigned pe)
{
    return 8 >> pe;
}

#define FOR_EACH_QUARTER(pe, quarters)               \
    for (unsigned pe = 0; pe < PTO_QUARTERS; pe++)   \
        if ((quarters) & pto_mask_of_pe(pe))

static inline uint32_t pto_size_of_code(unsigned code)
{
    return (PTO_TILE_MIN_SIZE / 2) << code;
}

/* In the order of B.DATR's field. */
typedef enum PTOPad {
    PTO_PAD_ZERO,
    PTO_PAD_MAX,
    PTO_PAD_MIN,
    PTO_PAD_NULL, /* undefined */
} PTOPad;

typedef struct PTOShape {
    uint16_t rows, columns;
    uint16_t valid_rows, valid_columns;
    uint8_t type;   /* PTODataType; U8 in a predicate */
    uint8_t layout; /* PTOLayout */
    bool predicate;      /* one bit an element */
    bool predicate_cell; /* U8 in M16 or M32, 0 or 1 from a comparison */
} PTOShape;

typedef enum PTOStage {
    PTO_TILE_WHOLE,
    PTO_TILE_OPEN,     /* being assembled: it has data, but none is defined */
    PTO_TILE_CONSUMED, /* by its last use: only the descriptor is left */
} PTOStage;

typedef struct PTOTile {
    void *data;    /* a pool's buffer; NULL if it holds nothing */
    PTOShape shape;
    uint8_t mask;    /* the PEs that it was made for */
    uint8_t defined; /* the quarters whose valid elements have values */
    uint8_t pad;     /* PTOPad */
    uint8_t stage;   /* PTOStage */
    uint32_t size;   /* 0 in a free entry */
    uint8_t copies;  /* how often its size is charged */
    bool slot;       /* made by TPUSH */
    uint8_t counted; /* see capacity.c */
} PTOTile;

/* A moment at which a PE's tiles did not fit. */
typedef struct PTOOverflow {
    uint64_t origin; /* the BPC of the bundle then, if it was an earlier one */
    uint64_t tiles;  /* the Local ones that counted, by their selectors now */
    uint32_t added;  /* what the refused bundle was to allocate */
    uint32_t bytes;  /* in all */
    bool shared;     /* the Shared tiles counted */
} PTOOverflow;

typedef struct PTORect {
    unsigned row, column;
    unsigned rows, columns;
} PTORect;

static inline bool pto_layout_is_matrix(PTOLayout layout)
{
    return layout >= PTO_LAYOUT_M16;
}

static inline bool pto_layout_is_of_weights(PTOLayoutCode code)
{
    return code == PTO_LAYOUT_CODE_OHWI2NK || code == PTO_LAYOUT_CODE_OIHW2NK;
}

/* Whether each cell holds whole columns. */
static inline bool pto_layout_has_cell_columns(PTOLayout layout)
{
    return layout == PTO_LAYOUT_M16 || layout == PTO_LAYOUT_M32;
}

/* "t#1", for a source's selector. */
const char *pto_tile_name(unsigned selector);
const char *pto_layout_name(PTOLayout layout);

/*
 * Derives the rows, and in a matrix layout the columns too, of a tile of @size
 * bytes.  Returns why there can be no such tile, or NULL.
 */
const char *pto_shape_complete(const PTOTileRelease *release, PTOShape *shape,
                               uint32_t size);

/* The same for giving a complete M16 or M32 shape more physical columns. */
const char *pto_shape_widen(PTOShape *shape, unsigned columns, uint32_t size);

/* The extent of a matrix layout's cell; of two, for 64-bit elements in M32. */
PTORect pto_cell_of(const PTOShape *shape);

static inline bool pto_same_valid_region(const PTOShape *a, const PTOShape *b)
{
    return a->valid_rows == b->valid_rows &&
           a->valid_columns == b->valid_columns;
}

/* Physical shape, valid region and layout. */
static inline bool pto_same_geometry(const PTOShape *a, const PTOShape *b)
{
    return a->rows == b->rows && a->columns == b->columns &&
           pto_same_valid_region(a, b) && a->layout == b->layout;
}

static inline bool pto_same_shape(const PTOShape *a, const PTOShape *b)
{
    return pto_same_geometry(a, b) && a->type == b->type &&
           a->predicate == b->predicate &&
           a->predicate_cell == b->predicate_cell;
}

static inline unsigned pto_element_bits(const PTOShape *shape)
{
    return shape->predicate ? 1 : pto_type_bits(shape->type);
}

static inline PTORect pto_valid_rect(const PTOShape *shape)
{
    return (PTORect) { 0, 0, shape->valid_rows, shape->valid_columns };
}

/* The valid elements in a PE's quarter; with none, zero rows. */
PTORect pto_quarter_rect(const PTOShape *shape, unsigned pe);

/* Where the architecture keeps an element, in any but a matrix layout. */
unsigned pto_layout_index(const PTOShape *shape, unsigned row, unsigned column);

/* Short text by value, so that it can stand among printf arguments. */
typedef struct PTOText {
    char text[56];
} PTOText;

/* "FP16 16x32", with the physical shape and layout where they add to it. */
PTOText pto_shape_text(const PTOShape *shape);
PTOText pto_mask_text(unsigned mask);

static inline uint32_t pto_tile_charge(const PTOTile *tile)
{
    return tile->size * tile->copies;
}

/* The byte that holds an element. */
static inline void *pto_tile_at(const PTOTile *tile, unsigned row,
                                unsigned column)
{
    size_t index = (size_t)row * tile->shape.columns + column;

    return (uint8_t *)tile->data + index * pto_element_bits(&tile->shape) / 8;
}

/* One element, zero-extended. */
static inline uint64_t pto_tile_get(const PTOTile *tile, unsigned row,
                                    unsigned column)
{
    return pto_load_element(tile->data, pto_element_bits(&tile->shape),
                            (size_t)row * tile->shape.columns + column);
}

/* One element of an integer type, extended as that type says. */
static inline int64_t pto_tile_get_integer(const PTOTile *tile, unsigned row,
                                           unsigned column)
{
    uint64_t value = pto_tile_get(tile, row, column);

    if (pto_type_kind(tile->shape.type) == PTO_KIND_SIGNED) {
        return sextract64(value, 0, pto_type_bits(tile->shape.type));
    }
    return value;
}

static inline void pto_tile_set(const PTOTile *tile, unsigned row,
                                unsigned column, uint64_t value)
{
    pto_store_element(tile->data, pto_element_bits(&tile->shape),
                      (size_t)row * tile->shape.columns + column, value);
}

/* Safe while another PE writes the other half of @byte. */
void pto_put_nibble(uint8_t *byte, bool high, unsigned value);

/* Copies @rect of @from to @row and @column of @to, a tile of its width. */
void pto_tile_copy(const PTOTile *to, unsigned row, unsigned column,
                   const PTOTile *from, PTORect rect);

/* Whether an element, valid or padding, has a value; and if so, which. */
bool pto_tile_peek(const PTOTile *tile, unsigned row, unsigned column,
                   uint64_t *value);

/* What PadValue stands for in a type. */
uint64_t pto_pad_value(PTOPad pad, PTODataType type);

#endif
