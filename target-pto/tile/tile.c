/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tile shapes, quarters and elements
 */
#include "qemu/osdep.h"
#include "qemu/atomic.h"
#include "qemu/host-utils.h"
#include "numeric/element.h"
#include "release.h"

/* ZN and NZ are made of fractals. */
#define FRACTAL_ROWS 16
#define FRACTAL_ROW_BITS 256

#define N8_CELL_COLUMNS 8

const char *pto_layout_name(PTOLayout layout)
{
    static const char *const names[PTO_LAYOUT_COUNT] = {
        "ND", "DN", "ZN", "NZ", "M16", "M32", "N8",
    };
    return names[layout];
}

static unsigned fractal_columns(const PTOShape *shape)
{
    return FRACTAL_ROW_BITS / pto_type_bits(shape->type);
}

PTORect pto_cell_of(const PTOShape *shape)
{
    unsigned elements = PTO_CELL_BITS / pto_type_bits(shape->type);
    unsigned rows = shape->layout == PTO_LAYOUT_M16 ? 16 :
                    shape->layout == PTO_LAYOUT_M32 ? 32 :
                    elements / N8_CELL_COLUMNS;

    return (PTORect) { .rows = rows, .columns = MAX(elements / rows, 1) };
}

static const char *set_cells(PTOShape *shape, uint64_t rows, uint64_t columns,
                             uint32_t size)
{
    if (rows * columns * pto_type_bits(shape->type) > size * 8ULL) {
        return "its cells need more bytes";
    }
    if (rows * columns > PTO_MAX_LANES) {
        return "a matrix layout holds at most 32768 elements";
    }
    shape->rows = rows;
    shape->columns = columns;
    return NULL;
}

static const char *complete_matrix(const PTOTileRelease *release,
                                   PTOShape *shape, uint32_t size)
{
    PTORect cell;

    if (!(release->matrix_types[shape->layout] & BIT(shape->type))) {
        return "the layout does not hold this type";
    }
    cell = pto_cell_of(shape);
    if (shape->layout != PTO_LAYOUT_N8 && shape->valid_rows > cell.rows) {
        return "the layout has fewer rows";
    }
    return set_cells(shape, ROUND_UP(shape->valid_rows, cell.rows),
                     ROUND_UP(shape->valid_columns, cell.columns), size);
}

const char *pto_shape_widen(PTOShape *shape, unsigned columns, uint32_t size)
{
    if (columns < shape->valid_columns) {
        return "there are more valid than physical columns";
    }
    if (columns % pto_cell_of(shape).columns) {
        return "its physical columns fill no whole number of cells";
    }
    return set_cells(shape, shape->rows, columns, size);
}

const char *pto_shape_complete(const PTOTileRelease *release, PTOShape *shape,
                               uint32_t size)
{
    unsigned row_bits = shape->columns * pto_type_bits(shape->type);
    unsigned rows;

    if (!shape->valid_rows || !shape->valid_columns) {
        return "the valid region is empty";
    }
    if (pto_layout_is_matrix(shape->layout)) {
        return complete_matrix(release, shape, size);
    }
    if (!is_power_of_2(shape->columns) &&
        !(release->any_width_types & BIT(shape->type))) {
        return "the physical columns (LB2, or else LB0) are no power of two";
    }
    if (shape->valid_columns > shape->columns) {
        return "there are more valid than physical columns";
    }
    if (release->byte_row_types & BIT(shape->type)) {
        row_bits = ROUND_UP(row_bits, 8);
    }
    rows = size * 8 / row_bits;
    if (rows < shape->valid_rows) {
        return "its rows need more bytes";
    }
    if (rows > UINT16_MAX) {
        return "there would be more than 65535 physical rows";
    }
    if (shape->layout >= PTO_LAYOUT_ZN &&
        (rows % FRACTAL_ROWS || shape->columns % fractal_columns(shape))) {
        return "ZN and NZ need whole fractals of 16 rows by 32 bytes";
    }
    shape->rows = rows;
    return NULL;
}

unsigned pto_layout_index(const PTOShape *shape, unsigned row, unsigned column)
{
    unsigned width = fractal_columns(shape);
    unsigned inner_row = row % FRACTAL_ROWS, inner_column = column % width;

    switch (shape->layout) {
    case PTO_LAYOUT_DN:
        return column * shape->rows + row;
    case PTO_LAYOUT_ZN:
        return (row - inner_row) * shape->columns + column * FRACTAL_ROWS +
               inner_row;
    case PTO_LAYOUT_NZ:
        return (column - inner_column) * shape->rows + row * width +
               inner_column;
    default:
        return row * shape->columns + column;
    }
}

/*
 * All extents are powers of two, so each bit of pto_layout_index() is one bit
 * of the row or of the column, and the top two cut out a rectangle.
 */
PTORect pto_quarter_rect(const PTOShape *shape, unsigned pe)
{
    PTORect rect = { 0, 0, shape->rows, shape->columns };
    unsigned half = shape->rows * shape->columns;

    for (int bit = 1; bit >= 0; bit--) {
        bool second = extract32(pe, bit, 1);

        half /= 2;
        if (rect.rows > 1 &&
            pto_layout_index(shape, rect.rows / 2, 0) == half) {
            rect.rows /= 2;
            rect.row += second * rect.rows;
        } else {
            rect.columns /= 2;
            rect.column += second * rect.columns;
        }
    }
    if (rect.row >= shape->valid_rows || rect.column >= shape->valid_columns) {
        return (PTORect) { 0 };
    }
    rect.rows = MIN(rect.rows, shape->valid_rows - rect.row);
    rect.columns = MIN(rect.columns, shape->valid_columns - rect.column);
    return rect;
}

PTOText pto_shape_text(const PTOShape *shape)
{
    PTOText result;
    char *text = result.text;
    size_t room = sizeof(result.text);
    int used = snprintf(text, room, "%s %ux%u",
                        shape->predicate || shape->predicate_cell
                            ? "predicate" : pto_type_name(shape->type),
                        shape->valid_rows, shape->valid_columns);

    if (shape->layout != PTO_LAYOUT_ND) {
        used += snprintf(text + used, room - used, " %s",
                         pto_layout_name(shape->layout));
    }
    if (shape->rows && (shape->rows != shape->valid_rows ||
                        shape->columns != shape->valid_columns)) {
        snprintf(text + used, room - used, " in %ux%u", shape->rows,
                 shape->columns);
    } else if (shape->columns > shape->valid_columns) {
        snprintf(text + used, room - used, " in %u columns", shape->columns);
    }
    return result;
}

PTOText pto_mask_text(unsigned mask)
{
    PTOText result = { "" };

    for (unsigned pe = 0; pe < PTO_QUARTERS; pe++) {
        result.text[pe] = mask & pto_mask_of_pe(pe) ? '1' : '0';
    }
    return result;
}

void pto_put_nibble(uint8_t *byte, bool high, unsigned value)
{
    uint8_t old = qatomic_read(byte);

    qatomic_xor(byte, old ^ deposit32(old, high * 4, 4, value));
}

void pto_tile_copy(const PTOTile *to, unsigned row, unsigned column,
                   const PTOTile *from, PTORect rect)
{
    unsigned bits = pto_type_bits(from->shape.type);

    if (rect.columns == to->shape.columns && bits >= 8 &&
        rect.columns == from->shape.columns) {
        memcpy(pto_tile_at(to, row, 0), pto_tile_at(from, rect.row, 0),
               (size_t)rect.rows * rect.columns * (bits / 8));
        return;
    }
    for (unsigned r = 0; r < rect.rows; r++) {
        unsigned target = (row + r) * to->shape.columns + column;
        unsigned source = (rect.row + r) * from->shape.columns + rect.column;
        unsigned bytes = (target | source) * bits % 8 ? 0
                                                      : rect.columns * bits / 8;

        memcpy(pto_tile_at(to, row + r, column),
               pto_tile_at(from, rect.row + r, rect.column), bytes);
        for (unsigned c = bytes * 8 / bits; c < rect.columns; c++) {
            pto_put_nibble(pto_tile_at(to, row + r, column + c),
                           (target + c) % 2,
                           pto_tile_get(from, rect.row + r, rect.column + c));
        }
    }
}

uint64_t pto_pad_value(PTOPad pad, PTODataType type)
{
    /* Other types pad with all ones and with zero, whatever those mean. */
    bool has_limits = pto_type_bits(type) >= 16 || type == PTO_E4M3 ||
                      type == PTO_E5M2 || type == PTO_S8 || type == PTO_U8;

    switch (pad) {
    case PTO_PAD_MAX:
        return has_limits ? pto_type_max(type)
                          : MAKE_64BIT_MASK(0, pto_type_bits(type));
    case PTO_PAD_MIN:
        return has_limits ? pto_type_min(type) : 0;
    default:
        return 0;
    }
}

bool pto_tile_peek(const PTOTile *tile, unsigned row, unsigned column,
                   uint64_t *value)
{
    const PTOShape *shape = &tile->shape;

    if (!tile->defined) {
        return false;
    }
    if (row >= shape->valid_rows || column >= shape->valid_columns) {
        *value = shape->predicate ? tile->pad == PTO_PAD_MAX
                                  : pto_pad_value(tile->pad, shape->type);
        return tile->pad != PTO_PAD_NULL;
    }
    *value = pto_tile_get(tile, row, column);
    return tile->defined == PTO_MASK_ALL ||
           tile->defined & pto_mask_of_pe(pto_layout_index(shape, row, column) *
                                          PTO_QUARTERS /
                                          (shape->rows * shape->columns));
}
