/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Ranges of Local tiles
 *
 * No operation knows of them.  A subview is copied out before the checks, and
 * a part is computed as any result is, and then copied into its tile.
 */
#include "qemu/osdep.h"
#include "qemu/bitmap.h"
#include "range.h"
#include "state.h"

const PTORange *pto_shared_range(const PTOBundle *bundle, unsigned n)
{
    for (unsigned i = 0; i < bundle->header.range_count; i++) {
        const PTORange *range = &bundle->header.ranges[i];

        if (range->flags & PTO_RANGE_SHARED && range->binding == n) {
            return range;
        }
    }
    return NULL;
}

/* A bundle counts its header's ranges from 1. */
static const PTORange *range_of(const PTORun *run, unsigned number)
{
    return number ? &run->bundle->header.ranges[number - 1] : NULL;
}

static unsigned bits_of(const PTOShape *shape, unsigned rows, unsigned columns)
{
    return rows * columns * pto_type_bits(shape->type);
}

/* Subviews */

/* What @cells from @offset on hold, up to the end of a column of cells. */
static PTORect rect_of_cells(const PTOShape *shape, unsigned offset,
                             unsigned cells)
{
    PTORect cell = pto_cell_of(shape);
    unsigned group = bits_of(shape, cell.rows, cell.columns) / PTO_CELL_BITS;
    unsigned down = shape->rows / cell.rows;

    if (shape->layout == PTO_LAYOUT_N8) {
        return (PTORect) {
            offset % down * cell.rows, offset / down * cell.columns,
            cells * cell.rows, cell.columns,
        };
    }
    if ((offset | cells) % group) {
        return (PTORect) { 0 };
    }
    return (PTORect) {
        0, offset / group * cell.columns, cell.rows,
        cells / group * cell.columns,
    };
}

static bool refuse_subview(PTORun *run, unsigned n, const PTORange *range,
                           const char *why)
{
    return pto_refuse(&run->fault, PTO_RULE_SUBVIEW,
                      "%s is %s, and %u cells from cell %u %s",
                      pto_source_name(run, n),
                      pto_shape_text(&run->src[n]->shape).text,
                      pto_range_cells(range), pto_range_offset(run, range),
                      why);
}

static bool take_subview(PTORun *run, unsigned n, const PTORange *range)
{
    const PTOTile *whole = run->src[n];
    const PTOShape *shape = &whole->shape;
    PTOTile *view = &run->view[n];
    PTORect rect;

    if (!pto_check_readable(run, run->bundle->source[n])) {
        return false;
    }
    if (!pto_layout_is_matrix(shape->layout) || shape->predicate) {
        return refuse_subview(run, n, range, "need a matrix layout");
    }
    rect = rect_of_cells(shape, pto_range_offset(run, range),
                         pto_range_cells(range));
    if (!rect.columns) {
        return refuse_subview(run, n, range, "split a column's two cells");
    }
    if (rect.row >= shape->valid_rows || rect.column >= shape->valid_columns) {
        return refuse_subview(run, n, range, "hold no valid element");
    }
    rect.rows = MIN(rect.rows, shape->valid_rows - rect.row);
    rect.columns = MIN(rect.columns, shape->valid_columns - rect.column);

    *view = *whole;
    view->shape.valid_rows = rect.rows;
    view->shape.valid_columns = rect.columns;
    view->pad = PTO_PAD_NULL;
    pto_shape_complete(run->bundle->release, &view->shape, whole->size);
    view->size = bits_of(shape, view->shape.rows, view->shape.columns) / 8;
    view->data = pto_scratch(run, view->size);
    pto_tile_copy(view, 0, 0, whole, rect);
    run->src[n] = view;
    return true;
}

bool pto_subviews_take(PTORun *run)
{
    for (unsigned n = 0; n < run->bundle->source_count; n++) {
        const PTORange *range = range_of(run, run->bundle->subview[n]);

        if (range && !take_subview(run, n, range)) {
            return false;
        }
    }
    return true;
}

/*
 * Assembly.  Parts lie side by side in M16 and M32, and one below the other
 * in a row-major tile: a line is a column of the one, and a row of the other.
 */

static bool side_by_side(const PTOShape *shape)
{
    return shape->layout != PTO_LAYOUT_ND;
}

static unsigned line_bits(const PTOShape *shape)
{
    return bits_of(shape, 1, side_by_side(shape) ? shape->rows
                                                 : shape->columns);
}

static unsigned valid_lines(const PTOShape *shape)
{
    return side_by_side(shape) ? shape->valid_columns : shape->valid_rows;
}

static unsigned first_line(const PTORun *run, const PTORange *range,
                           const PTOShape *shape)
{
    return pto_range_offset(run, range) * PTO_CELL_BITS / line_bits(shape);
}

/* The shape of @whole, once it has @part from line @first on. */
static PTOShape with_part(const PTOShape *whole, const PTOShape *part,
                          unsigned first)
{
    PTOShape shape = *whole;
    unsigned end = MAX(first + valid_lines(part), valid_lines(whole));

    *(side_by_side(whole) ? &shape.valid_columns : &shape.valid_rows) = end;
    return shape;
}

static bool can_be_assembled(const PTOShape *shape)
{
    return !shape->predicate && (shape->layout == PTO_LAYOUT_ND ||
                                 pto_layout_has_cell_columns(shape->layout));
}

bool pto_shape_can_be_open(const PTOShape *shape, uint32_t size)
{
    return can_be_assembled(shape) &&
           (!side_by_side(shape) ||
            shape->columns * line_bits(shape) == size * 8);
}

/* Describes the tile that result @n begins.  Returns why not, or NULL. */
static const char *describe_whole(const PTORun *run, unsigned n,
                                  PTOTile *whole)
{
    const PTOTileRelease *release = run->bundle->release;
    PTOShape *shape = &whole->shape;

    *whole = run->dst[n];
    whole->size = run->bundle->result[n].whole;
    whole->stage = PTO_TILE_OPEN;
    whole->defined = 0;
    whole->pad = PTO_PAD_NULL;
    whole->data = NULL;
    if (!can_be_assembled(shape)) {
        return "only numbers in M16, M32 or rows can be assembled";
    }
    return side_by_side(shape)
               ? pto_shape_widen(shape, whole->size * 8 / line_bits(shape),
                                 whole->size)
               : pto_shape_complete(release, shape, whole->size);
}

static bool parts_agree(const PTOShape *whole, const PTOShape *part)
{
    PTOShape like = *part;

    if (side_by_side(whole)) {
        like.columns = whole->columns;
        like.valid_columns = whole->valid_columns;
    } else {
        like.rows = whole->rows;
        like.valid_rows = whole->valid_rows;
    }
    return pto_same_shape(whole, &like);
}

/* Whether @lines valid lines in @cells leave no gap in a tile of @shape. */
static bool is_complete(const PTOShape *shape, uint32_t size, unsigned lines,
                        unsigned cells)
{
    return lines == valid_lines(shape) &&
           (side_by_side(shape) || cells == size / PTO_CELL_BYTES);
}

static unsigned cells_written(const PTOAssembly *assembly)
{
    return bitmap_count_one(assembly->cells, PTO_LOCAL_CELLS);
}

static bool check_part(PTORun *run, const PTOShape *part, const PTORange *range,
                       const PTOTile *whole, const PTOAssembly *assembly)
{
    unsigned offset = pto_range_offset(run, range);
    unsigned cells = pto_range_cells(range), end = offset + cells;
    const char *why = NULL;
    PTOShape then;

    if (!parts_agree(&whole->shape, part)) {
        why = "it is unlike the other parts";
    } else if (end > whole->size / PTO_CELL_BYTES) {
        why = "it ends outside the tile";
    } else if (offset * PTO_CELL_BITS % line_bits(part) ||
               line_bits(part) % 8) {
        why = "it begins in the middle of a row or column";
    } else if (find_next_bit(assembly->cells, end, offset) < end) {
        why = "it overlaps an earlier part";
    } else if (range->flags & PTO_RANGE_LAST) {
        then = with_part(&whole->shape, part, first_line(run, range, part));
        if (!is_complete(&then, whole->size,
                         assembly->lines + valid_lines(part),
                         cells_written(assembly) + cells)) {
            why = "it is the last, and the parts leave a gap";
        }
    }
    return !why ||
           pto_refuse(&run->fault, PTO_RULE_ASSEMBLY,
                      "%s cannot be cells %u to %u of %u bytes of %s: %s",
                      pto_shape_text(part).text, offset, end - 1, whole->size,
                      pto_shape_text(&whole->shape).text, why);
}

static bool check_first_part(PTORun *run, unsigned n, const PTORange *range)
{
    static const PTOAssembly nothing;
    PTOTile whole;
    const char *why = describe_whole(run, n, &whole);

    if (why) {
        return pto_refuse(&run->fault, PTO_RULE_ASSEMBLY,
                          "%s cannot begin a tile of %u bytes: %s",
                          pto_shape_text(&run->dst[n].shape).text, whole.size,
                          why);
    }
    return check_part(run, &run->dst[n].shape, range, &whole, &nothing);
}

static bool check_later_part(PTORun *run, const PTORange *range)
{
    const PTOBundle *bundle = run->bundle;
    const PTOTile *whole = pto_entry(run->file, bundle->parent);

    if (whole->stage != PTO_TILE_OPEN) {
        return pto_refuse(&run->fault, PTO_RULE_ASSEMBLY,
                          "%s is not being assembled",
                          pto_tile_name(bundle->parent));
    }
    if (bundle->mask & ~whole->mask) {
        return pto_refuse(&run->fault, PTO_RULE_MASKS,
                          "the mask is %s but %s was begun with %s",
                          pto_mask_text(bundle->mask).text,
                          pto_tile_name(bundle->parent),
                          pto_mask_text(whole->mask).text);
    }
    return check_part(run, &run->dst[0].shape, range, whole,
                      pto_assembly_of(run->file, whole));
}

bool pto_assembly_check(PTORun *run)
{
    for (unsigned n = 0; run->quarters && n < run->bundle->result_count; n++) {
        const PTORange *range = range_of(run, run->bundle->result[n].range);

        if (range && run->dst[n].defined &&
            !(range->flags & PTO_RANGE_INIT ? check_first_part(run, n, range)
                                            : check_later_part(run, range))) {
            return false;
        }
    }
    return true;
}

static void add_part(PTORun *run, const PTOTile *part, const PTORange *range,
                     PTOTile *whole, PTOAssembly *assembly)
{
    const PTOShape *shape = &part->shape;
    unsigned first = first_line(run, range, shape);

    pto_tile_copy(whole, side_by_side(shape) ? 0 : first,
                  side_by_side(shape) ? first : 0, part, pto_valid_rect(shape));
    whole->shape = with_part(&whole->shape, shape, first);
    assembly->lines += valid_lines(shape);
    bitmap_set(assembly->cells, pto_range_offset(run, range),
               pto_range_cells(range));
}

/* A PE outside the last writer's mask was not checked, and may have a gap. */
static void close_if_last(const PTORange *range, PTOTile *whole,
                          const PTOAssembly *assembly)
{
    if (range->flags & PTO_RANGE_LAST &&
        is_complete(&whole->shape, whole->size, assembly->lines,
                    cells_written(assembly))) {
        whole->stage = PTO_TILE_WHOLE;
        whole->defined = PTO_MASK_ALL;
    }
}

static void write_first_part(PTORun *run, unsigned n, const PTORange *range)
{
    PTOTileFile *file = run->file;
    PTOTile *part = &run->dst[n], whole;
    /* That of the entry which the new tile will take. */
    PTOAssembly *assembly =
        pto_assembly_of(file, pto_entry(file, run->bundle->result[n].leaving));

    if (!part->defined) {
        part->size = run->bundle->result[n].whole;
        part->shape = (PTOShape) { .type = PTO_U8 };
        return;
    }
    describe_whole(run, n, &whole);
    whole.data = memset(pto_pool_take(&file->pool, whole.size), 0, whole.size);
    *assembly = (PTOAssembly) { 0 };
    add_part(run, part, range, &whole, assembly);
    close_if_last(range, &whole, assembly);
    pto_pool_drop(&file->pool, part->data);
    *part = whole;
}

static void write_later_part(PTORun *run, const PTORange *range)
{
    PTOTile *whole = pto_entry(run->file, run->bundle->parent);
    PTOAssembly *assembly = pto_assembly_of(run->file, whole);

    if (run->dst[0].defined) {
        add_part(run, &run->dst[0], range, whole, assembly);
    }
    if (whole->stage == PTO_TILE_OPEN) {
        close_if_last(range, whole, assembly);
    }
    pto_pool_drop(&run->file->pool, run->dst[0].data);
    run->dst[0].data = NULL;
}

void pto_assembly_write(PTORun *run)
{
    for (unsigned n = 0; n < run->bundle->result_count; n++) {
        const PTORange *range = range_of(run, run->bundle->result[n].range);

        if (range && range->flags & PTO_RANGE_INIT) {
            write_first_part(run, n, range);
        } else if (range) {
            write_later_part(run, range);
        }
    }
}
