/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The checker, at run time: holds dimensions and tiles to an operation's row
 */
#include "qemu/osdep.h"
#include "state.h"

bool pto_refuse(PTOFault *fault, PTORule rule, const char *format, ...)
{
    va_list args;

    *fault = (PTOFault) { .rule = rule };
    va_start(args, format);
    vsnprintf(fault->values, sizeof(fault->values), format, args);
    va_end(args);
    return false;
}

const char *pto_tile_name(unsigned selector)
{
#define HAND(h)                                                           \
    h "#1", h "#2", h "#3", h "#4", h "#5", h "#6", h "#7", h "#8", h "#9", \
    h "#10", h "#11", h "#12", h "#13", h "#14", h "#15", h "#16"
    static const char names[PTO_LOCAL_TILES][5] = {
        HAND("t"), HAND("u"), HAND("m"), HAND("n"),
    };
#undef HAND
    return names[selector];
}

static PTOTile *describe_result(PTORun *run, unsigned n, PTOShape shape)
{
    const PTOBundle *bundle = run->bundle;

    run->dst[n] = (PTOTile) {
        .size = bundle->result[n].size,
        .shape = shape,
        .mask = bundle->mask,
        .defined = PTO_MASK_ALL,
        .pad = bundle->pad,
        .copies = bundle->copies,
    };
    return &run->dst[n];
}

static bool refuse_size(PTORun *run, const PTOTile *tile, const char *why)
{
    return pto_refuse(&run->fault, PTO_RULE_SIZE,
                      "a tile of %u bytes cannot be %s: %s", tile->size,
                      pto_shape_text(&tile->shape).text, why);
}

bool pto_result(PTORun *run, unsigned n, PTOShape shape)
{
    PTOTile *tile = describe_result(run, n, shape);
    const char *why;

    tile->shape.rows = 0;
    why = pto_shape_complete(run->bundle->release, &tile->shape, tile->size);
    return !why || refuse_size(run, tile, why);
}

bool pto_result_wide(PTORun *run, unsigned n, PTOShape shape)
{
    PTOTile *tile = &run->dst[n];
    const char *why = NULL;

    if (!pto_result(run, n, shape)) {
        return false;
    }
    if (pto_layout_has_cell_columns(shape.layout)) {
        why = pto_shape_widen(&tile->shape, shape.columns, tile->size);
    }
    return !why || refuse_size(run, tile, why);
}

void pto_result_absent(PTORun *run, unsigned n)
{
    PTOTile *tile = describe_result(run, n, (PTOShape) { .type = PTO_U8 });

    if (run->quarters) {
        run->added -= run->bundle->result[n].whole * tile->copies;
    }
    tile->defined = tile->copies = 0;
}

bool pto_result_predicate(PTORun *run, unsigned n, const PTOShape *like)
{
    PTOTile *tile = describe_result(run, n, *like);

    tile->shape.type = PTO_U8;
    tile->shape.layout = PTO_LAYOUT_ND;
    tile->shape.predicate = true;
    return (uint64_t)like->rows * like->columns <= tile->size * 8ULL ||
           refuse_size(run, tile, "each physical element needs a bit");
}

/* Operations that do not ask what a tile holds see a predicate's bytes. */
static const PTOTile *view_as_bytes(PTORun *run, unsigned n)
{
    const PTOTile *tile = run->src[n];
    PTOTile *view = &run->view[n];
    unsigned columns = tile->shape.columns;
    unsigned elements = tile->shape.rows * columns;
    uint8_t *bytes = memset(pto_scratch(run, elements), 0, elements);

    for (unsigned i = 0; i < elements; i++) {
        uint64_t bit = 0;

        pto_tile_peek(tile, i / columns, i % columns, &bit);
        bytes[i / 8] |= bit << i % 8;
    }
    *view = *tile;
    view->data = bytes;
    view->shape.predicate = false;
    return view;
}

static bool refuse_source(PTORun *run, unsigned n, PTORule rule,
                          const char *other, const char *value)
{
    return pto_refuse(&run->fault, rule, "%s is %s but %s %s",
                      pto_source_name(run, n),
                      pto_shape_text(&run->src[n]->shape).text, other, value);
}

/* Whether the entry has a tile's room, whatever it holds. */
static bool check_room(PTORun *run, const PTOTile *tile, const char *name)
{
    if (!tile->size) {
        return pto_refuse(&run->fault, PTO_RULE_ALLOCATED, "%s is free", name);
    }
    if (tile->stage == PTO_TILE_CONSUMED) {
        pto_refuse(&run->fault, PTO_RULE_CONSUMED, "%s, %s, has been consumed",
                   name, pto_shape_text(&tile->shape).text);
        run->fault.consumer = pto_origin_of(run->file, tile)->bpc;
        return false;
    }
    return tile->stage != PTO_TILE_OPEN ||
           pto_refuse(&run->fault, PTO_RULE_ASSEMBLY,
                      "%s is still being assembled", name);
}

static bool refuse_undefined(PTORun *run, const PTOTile *tile, const char *name)
{
    if (tile->defined) {
        return pto_refuse(&run->fault, PTO_RULE_DEFINED,
                          "%s has only quarters %s", name,
                          pto_mask_text(tile->defined).text);
    }
    return pto_refuse(&run->fault, PTO_RULE_DEFINED,
                      "%s was made with mask %s, %s this PE", name,
                      pto_mask_text(tile->mask).text,
                      tile->mask & run->file->self ? "but with nothing for"
                                                   : "without");
}

bool pto_check_readable(PTORun *run, unsigned selector)
{
    const PTOTile *tile = pto_entry(run->file, selector);
    const char *name = pto_tile_name(selector);

    return check_room(run, tile, name) &&
           (tile->defined == PTO_MASK_ALL || refuse_undefined(run, tile, name));
}

/* What the generic checks ask of source @n. */
static unsigned source_flags(const PTOBundle *bundle, unsigned n)
{
    unsigned flags = bundle->schema->every_source | bundle->schema->source[n];

    if (n >= bundle->source_count - bundle->mask_sources) {
        return PTO_SRC_OR_MATRIX | PTO_SRC_OR_PREDICATE;
    }
    return bundle->layout == bundle->source_layout &&
           pto_layout_is_matrix(bundle->layout) ? flags | PTO_SRC_OR_MATRIX
                                                : flags;
}

/* Whether the source can be read at all. */
static bool check_presence(PTORun *run, unsigned n, unsigned flags)
{
    const PTOTile *tile = run->src[n];
    const char *name = pto_source_name(run, n);

    if (!check_room(run, run->entry[n], name)) {
        return false;
    }
    if (tile->defined != PTO_MASK_ALL && !(flags & PTO_SRC_OR_UNDEFINED) &&
        !(tile->defined && flags & PTO_SRC_OR_PARTIAL)) {
        return refuse_undefined(run, tile, name);
    }
    if (pto_layout_is_matrix(tile->shape.layout) &&
        !(flags & PTO_SRC_OR_MATRIX)) {
        return refuse_source(run, n, PTO_RULE_LAYOUT, "the operation takes",
                             "no matrix layout");
    }
    if (tile->shape.predicate && flags & PTO_SRC_OR_BYTES) {
        run->src[n] = view_as_bytes(run, n);
    } else if (tile->shape.predicate != !!(flags & PTO_SRC_PREDICATE) &&
               !(flags & PTO_SRC_OR_PREDICATE)) {
        return refuse_source(run, n, PTO_RULE_KIND, "the operation needs",
                             tile->shape.predicate ? "numbers" : "a predicate");
    }
    return true;
}

static bool check_source(PTORun *run, unsigned n, unsigned flags)
{
    const PTOBundle *bundle = run->bundle;
    const PTOShape *shape = &run->src[n]->shape;

    if (flags & PTO_SRC_LIKE_FIRST &&
        !pto_same_shape(shape, &run->src[0]->shape)) {
        return pto_refuse(&run->fault, PTO_RULE_SHAPE, "%s is %s but %s is %s",
                          pto_source_name(run, n), pto_shape_text(shape).text,
                          pto_source_name(run, 0),
                          pto_shape_text(&run->src[0]->shape).text);
    }
    if (flags & PTO_SRC_TYPE && shape->type != bundle->type) {
        return refuse_source(run, n, PTO_RULE_SOURCE_TYPE, "the header says",
                             pto_type_name(bundle->type));
    }
    if (flags & PTO_SRC_INTEGER &&
        pto_type_kind(shape->type) == PTO_KIND_FLOAT) {
        return refuse_source(run, n, PTO_RULE_SOURCE_TYPE,
                             "the operation needs", "integers");
    }
    if (flags & PTO_SRC_ROW_MAJOR && shape->layout != PTO_LAYOUT_ND) {
        return refuse_source(run, n, PTO_RULE_LAYOUT, "the operation needs",
                             "row-major (ND)");
    }
    if (flags & PTO_SRC_LAYOUT && shape->layout != bundle->layout) {
        return refuse_source(run, n, PTO_RULE_LAYOUT, "the header says",
                             pto_layout_name(bundle->layout));
    }
    if ((flags & PTO_SRC_VALID && !pto_same_valid_region(shape, &run->shape)) ||
        (flags & PTO_SRC_COLUMNS && shape->columns != run->shape.columns)) {
        return refuse_source(run, n, PTO_RULE_SHAPE, "the header says",
                             pto_shape_text(&run->shape).text);
    }
    if (flags & PTO_SRC_LIKE_RESULT &&
        !pto_same_shape(shape, &run->dst[0].shape)) {
        return refuse_source(run, n, PTO_RULE_SHAPE, "the result is",
                             pto_shape_text(&run->dst[0].shape).text);
    }
    if (flags & PTO_SRC_ENCODINGS &&
        pto_any_invalid_encoding(shape->type, run->src[n]->data, shape->columns,
                                 shape->valid_rows, shape->valid_columns)) {
        return refuse_source(run, n, PTO_RULE_ENCODING, "an element has",
                             "bits set that the type keeps zero");
    }
    return true;
}

/* The tile that omitted dimensions are taken from, if there is one. */
static const PTOShape *shape_source(const PTORun *run)
{
    if (run->bundle->source_count && run->src[0]->size) {
        return &run->src[0]->shape;
    }
    if (run->bundle->shared_count &&
        qatomic_load_acquire(&run->shared[0]->tile.size)) {
        return &run->shared[0]->tile.shape;
    }
    return NULL;
}

static bool resolve_shape(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    PTODimensions mode = bundle->dimensions;
    bool inherits = mode != PTO_DIMS_SHAPE && mode != PTO_DIMS_DEFAULTED;
    PTOShape *shape = &run->shape;
    const PTOShape *like;
    unsigned lb[PTO_DIMENSIONS];

    for (unsigned n = 0; n < ARRAY_SIZE(lb); n++) {
        bool given = bundle->header.dimensions & BIT(n);

        lb[n] = given ? run->registers.dimension[n] : mode == PTO_DIMS_OWN;
        if (unlikely(given && !lb[n]) && !inherits) {
            return pto_check_nonzero_dimensions(run, BIT(n));
        }
        if (given && mode == PTO_DIMS_ONES) {
            if (lb[n] != 1) {
                return pto_refuse(&run->fault, PTO_RULE_DIMENSIONS,
                                  "it takes none, but LB%u is %u", n, lb[n]);
            }
            lb[n] = 0;
        }
    }
    *shape = (PTOShape) {
        .valid_columns = lb[0],
        .valid_rows = lb[1],
        .columns = lb[2],
        .type = bundle->second_type,
        .layout = bundle->layout,
    };
    if (mode == PTO_DIMS_OWN) {
        return true;
    }

    like = inherits ? shape_source(run) : NULL;
    shape->valid_columns = lb[0] ?: like ? like->valid_columns : 1;
    shape->valid_rows = lb[1] ?: like ? like->valid_rows : 1;
    shape->columns = lb[2] ?: like ? like->columns : shape->valid_columns;
    if (unlikely(shape->type == PTO_DTYPE_NONE)) {
        like = shape_source(run);
        shape->type = like ? like->type : PTO_U8;
    }
    return true;
}

bool pto_check_operands(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    const PTOSchema *schema = bundle->schema;

    for (unsigned n = 0; n < bundle->source_count; n++) {
        unsigned flags = source_flags(bundle, n);

        if (!(flags & PTO_SRC_UNREAD) && !check_presence(run, n, flags)) {
            return false;
        }
    }
    if (!resolve_shape(run)) {
        return false;
    }
    if (bundle->result_count && !(schema->flags & PTO_OWN_RESULT) &&
        !pto_result(run, 0, run->shape)) {
        return false;
    }
    for (unsigned n = 0; n < bundle->source_count; n++) {
        if (!check_source(run, n, source_flags(bundle, n))) {
            return false;
        }
    }
    return !schema->check_shapes || schema->check_shapes(run);
}

/* Whether pto_check_operands() has passed without looking at any element. */
bool pto_check_repeatable(const PTORun *run)
{
    for (unsigned n = 0; n < run->bundle->source_count; n++) {
        if (run->src[n] != run->entry[n] ||
            (source_flags(run->bundle, n) & PTO_SRC_ENCODINGS &&
             pto_reserved_bits(run->src[n]->shape.type))) {
            return false;
        }
    }
    return true;
}

/*
 * A PE outside the mask checks no operand.  Its results have the shape that
 * the header gives by itself, or none.
 */
void pto_describe_undefined(PTORun *run)
{
    bool known = !(run->bundle->schema->flags & PTO_OWN_RESULT) &&
                 resolve_shape(run);

    for (unsigned n = 0; n < run->bundle->result_count; n++) {
        if (n || !known || !pto_result(run, n, run->shape)) {
            describe_result(run, n, (PTOShape) { .type = PTO_U8 });
        }
    }
}

bool pto_check_nonzero_dimensions(PTORun *run, unsigned dimensions)
{
    dimensions &= run->bundle->header.dimensions;
    for (; dimensions; dimensions &= dimensions - 1) {
        unsigned n = ctz32(dimensions);

        if (!run->registers.dimension[n]) {
            return pto_refuse(&run->fault, PTO_RULE_DIMENSIONS, "LB%u is zero",
                              n);
        }
    }
    return true;
}

bool pto_check_lanes(PTORun *run)
{
    unsigned rows = run->shape.valid_rows, valid = run->shape.valid_columns;
    unsigned columns = run->shape.columns;

    if (!pto_layout_is_matrix(run->shape.layout) &&
        (!is_power_of_2(columns) || valid > columns)) {
        return pto_refuse(&run->fault, PTO_RULE_DIMENSIONS,
                          "%u physical columns are no power of two that holds "
                          "%u valid ones", columns, valid);
    }
    return rows * valid <= PTO_MAX_LANES ||
           pto_refuse(&run->fault, PTO_RULE_LANES, "it has %ux%u", rows, valid);
}

bool pto_check_published(PTORun *run, unsigned n)
{
    const PTOSharedTile *shared = run->shared[n];
    unsigned number = run->bundle->header.shared[n].id;

    if (!shared->tile.size) {
        return pto_refuse(&run->fault, PTO_RULE_PUBLISHED,
                          "S%u was never written", number);
    }
    if (shared->tile.mask != PTO_MASK_ALL) {
        return pto_refuse(&run->fault, PTO_RULE_PUBLISHED, "S%u has mask %s",
                          number, pto_mask_text(shared->tile.mask).text);
    }
    return shared->published ||
           pto_refuse(&run->fault, PTO_RULE_PUBLISHED,
                      "S%u has only been inserted into", number);
}
