/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What operations ask of their sources
 */
#include "qemu/osdep.h"
#include "ops.h"

/* Only E6M2 itself can be read as its reciprocal. */
static bool can_be_read_as(PTODataType stored, PTODataType type)
{
    if (type == PTO_RCPE6M2) {
        return stored == type || stored == PTO_E6M2;
    }
    return stored == type || (pto_type_bits(stored) == pto_type_bits(type) &&
                              pto_type_bits(type) >= 8);
}

bool pto_check_numbers(PTORun *run, unsigned n)
{
    const PTOShape *shape = &run->src[n]->shape;

    return !(shape->predicate || shape->predicate_cell) ||
           pto_refuse(&run->fault, PTO_RULE_KIND, "%s is %s, not numbers",
                      pto_source_name(run, n), pto_shape_text(shape).text);
}

bool pto_check_width(PTORun *run, unsigned n)
{
    const PTOShape *shape = &run->src[n]->shape;

    return can_be_read_as(shape->type, run->bundle->type) ||
           pto_refuse(&run->fault, PTO_RULE_SOURCE_TYPE,
                      "%s is %s, which cannot be read as %s",
                      pto_source_name(run, n), pto_shape_text(shape).text,
                      pto_type_name(run->bundle->type));
}

bool pto_check_layout(PTORun *run, unsigned n)
{
    const PTOShape *shape = &run->src[n]->shape;

    return shape->layout == run->shape.layout ||
           pto_refuse(&run->fault, PTO_RULE_LAYOUT,
                      "%s is %s but the operation works in %s",
                      pto_source_name(run, n), pto_shape_text(shape).text,
                      pto_layout_name(run->shape.layout));
}

bool pto_check_as_header(PTORun *run, unsigned n)
{
    const PTOShape *shape = &run->src[n]->shape;

    return (pto_same_valid_region(shape, &run->shape) &&
            (shape->layout != PTO_LAYOUT_ND ||
             shape->columns == run->shape.columns)) ||
           pto_refuse(&run->fault, PTO_RULE_SHAPE,
                      "%s is %s but the header says %s",
                      pto_source_name(run, n), pto_shape_text(shape).text,
                      pto_shape_text(&run->shape).text);
}

bool pto_check_operand(PTORun *run, unsigned n)
{
    return pto_check_numbers(run, n) && pto_check_width(run, n) &&
           pto_check_layout(run, n) && pto_check_as_header(run, n);
}

bool pto_check_same_rows(PTORun *run, unsigned n)
{
    const PTOShape *result = &run->dst[0].shape;

    return result->layout != PTO_LAYOUT_ND ||
           run->src[n]->shape.rows == result->rows ||
           pto_refuse_shapes(run, PTO_RULE_SHAPE, n, "the result", result);
}

void pto_follow_layout(PTORun *run, unsigned n)
{
    if (pto_layout_has_cell_columns(run->src[n]->shape.layout)) {
        run->shape.layout = run->src[n]->shape.layout;
    }
}

PTOOperand pto_whole_operand(const PTORun *run, unsigned n)
{
    return (PTOOperand) { n, pto_valid_rect(&run->src[n]->shape) };
}

/*
 * Finds the first element of an operand that an active one of the operation
 * reads, and that has @bits set; with none given, that is zero.
 */
static bool find_element(const PTORun *run, PTOOperand operand, uint64_t bits,
                         unsigned *row, unsigned *column)
{
    PTORect rect = operand.rect;
    unsigned rows = run->active ? run->shape.valid_rows : rect.rows;
    unsigned columns = run->active ? run->shape.valid_columns : rect.columns;

    for (unsigned r = 0; r < rows; r++) {
        for (unsigned c = 0; c < columns; c++) {
            uint64_t value;

            *row = rect.row + MIN(r, rect.rows - 1);
            *column = rect.column + MIN(c, rect.columns - 1);
            value = pto_tile_get(run->src[operand.source], *row, *column);
            if (pto_is_active(run, r, c) && (bits ? value & bits : !value)) {
                return true;
            }
        }
    }
    return false;
}

static bool scan(const PTORun *run, PTOOperand operand,
                 typeof(pto_any_zero_integer) *any)
{
    const PTOTile *tile = run->src[operand.source];
    PTORect rect = operand.rect;

    return any(run->bundle->type, pto_tile_at(tile, rect.row, rect.column),
               tile->shape.columns, rect.rows, rect.columns);
}

bool pto_check_divisors(PTORun *run, PTOOperand operand)
{
    unsigned row, column;

    return pto_type_kind(run->bundle->type) == PTO_KIND_FLOAT ||
           !scan(run, operand, pto_any_zero_integer) ||
           !find_element(run, operand, 0, &row, &column) ||
           pto_refuse(&run->fault, PTO_RULE_DIVISOR,
                      "%s has a zero at row %u, column %u",
                      pto_source_name(run, operand.source), row, column);
}

bool pto_check_encodings(PTORun *run, PTOOperand operand)
{
    PTODataType type = run->bundle->type;
    unsigned row, column;

    return !pto_has_reserved_bits(type) ||
           !scan(run, operand, pto_any_invalid_encoding) ||
           !find_element(run, operand, pto_reserved_bits(type), &row,
                         &column) ||
           pto_refuse(&run->fault, PTO_RULE_ENCODING,
                      "%s has bits set that %s keeps zero, at row %u, "
                      "column %u", pto_source_name(run, operand.source),
                      pto_type_name(type), row, column);
}

bool pto_check_all_encodings(PTORun *run)
{
    if (pto_has_reserved_bits(run->bundle->type)) {
        for (unsigned n = 0; n < run->bundle->schema->sources; n++) {
            if (!pto_check_encodings(run, pto_whole_operand(run, n))) {
                return false;
            }
        }
    }
    return true;
}
