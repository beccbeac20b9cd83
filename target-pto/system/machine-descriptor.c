/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The saved descriptor of a Local or a Shared tile
 */
#include "qemu/osdep.h"
#include "system/saved.h"

void pto_save_tile(PTOTile *saved, const PTOTile *tile)
{
    *saved = *tile;
    for (unsigned code = 0; code < PTO_LAYOUT_CODES; code++) {
        const PTOLayoutConversion *conversion = pto_layout_conversion(code);

        if (conversion->name && conversion->from == PTO_LAYOUT_ND &&
            conversion->to == tile->shape.layout) {
            saved->shape.layout = code;
            return;
        }
    }
    g_assert_not_reached();
}

static bool decode_layout(PTOShape *shape)
{
    const PTOLayoutConversion *conversion;
    const PTOLayoutConversion *norm =
        pto_layout_conversion(PTO_LAYOUT_CODE_NORM);

    if (shape->layout >= PTO_LAYOUT_CODES) {
        return false;
    }
    conversion = pto_layout_conversion(shape->layout);
    shape->layout = conversion->to;
    return conversion->name && conversion->from == PTO_LAYOUT_ND &&
           (conversion->to != PTO_LAYOUT_ND || conversion == norm);
}

static bool predicate_valid(const PTOTileRelease *release,
                            const PTOShape *shape, uint32_t size)
{
    return shape->type == PTO_U8 && shape->layout == PTO_LAYOUT_ND &&
           (release->any_width_types ||
            (is_power_of_2(shape->rows) && is_power_of_2(shape->columns))) &&
           shape->valid_rows && shape->valid_rows <= shape->rows &&
           shape->valid_columns && shape->valid_columns <= shape->columns &&
           (uint32_t)shape->rows * shape->columns <= size * 8;
}

static bool shape_valid(const PTOTileRelease *release, const PTOTile *tile)
{
    static const PTOShape none = { .type = PTO_U8 };
    PTOShape derived = tile->shape;
    bool wide = release->wide_cells &&
                pto_layout_has_cell_columns(derived.layout);

    if (!pto_type_exists(release->id, derived.type) ||
        (derived.predicate_cell && (!wide || derived.type != PTO_U8))) {
        return false;
    }
    if (derived.predicate) {
        return predicate_valid(release, &derived, tile->size);
    }
    if (!tile->defined && tile->stage != PTO_TILE_OPEN &&
        pto_same_shape(&derived, &none)) {
        return true; /* see pto_describe_undefined() */
    }
    return !pto_shape_complete(release, &derived, tile->size) &&
           !(wide &&
             pto_shape_widen(&derived, tile->shape.columns, tile->size)) &&
           pto_same_shape(&derived, &tile->shape);
}

static bool stage_valid(const PTOTileRelease *release, const PTOTile *tile)
{
    return tile->stage == PTO_TILE_WHOLE ||
           (release->extended_header && !tile->defined && !tile->slot);
}

bool pto_restore_tile(const PTOTileRelease *release, PTOTile *tile,
                      unsigned size_code)
{
    bool charged = tile->defined || tile->stage == PTO_TILE_OPEN ||
                   !release->two_pools;

    tile->copies = charged ? release->copies(tile->mask) : 0;
    return decode_layout(&tile->shape) && is_power_of_2(tile->size) &&
           tile->size >= PTO_TILE_MIN_SIZE &&
           tile->size <= pto_size_of_code(size_code) && tile->mask &&
           (tile->mask | tile->defined) <= PTO_MASK_ALL &&
           tile->pad <= PTO_PAD_NULL && stage_valid(release, tile) &&
           shape_valid(release, tile);
}

static bool is_consumed(void *opaque)
{
    return ((const PTOTile *)opaque)->stage == PTO_TILE_CONSUMED;
}

static int mark_consumed(void *opaque)
{
    ((PTOTile *)opaque)->stage = PTO_TILE_CONSUMED;
    return 0;
}

static bool is_open(void *opaque)
{
    return ((const PTOTile *)opaque)->stage == PTO_TILE_OPEN;
}

static int mark_open(void *opaque)
{
    ((PTOTile *)opaque)->stage = PTO_TILE_OPEN;
    return 0;
}

static bool is_predicate_cell(void *opaque)
{
    return ((const PTOTile *)opaque)->shape.predicate_cell;
}

static int mark_predicate_cell(void *opaque)
{
    ((PTOTile *)opaque)->shape.predicate_cell = true;
    return 0;
}

/* A subsection that says all by being there. */
#define MARK(what, title)                                           \
    (&(const VMStateDescription) {                                  \
        .name = "pto-tile/" title,                                  \
        .needed = is_##what,                                        \
        .pre_load = mark_##what,                                    \
        .fields = (const VMStateField[]) { VMSTATE_END_OF_LIST() }, \
    })

static bool allocated(void *opaque, int version)
{
    return ((const PTOTile *)opaque)->size;
}

const VMStateDescription vmstate_pto_descriptor = {
    .name = "pto-tile",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(size, PTOTile),
        VMSTATE_UINT16_TEST(shape.rows, PTOTile, allocated),
        VMSTATE_UINT16_TEST(shape.columns, PTOTile, allocated),
        VMSTATE_UINT16_TEST(shape.valid_rows, PTOTile, allocated),
        VMSTATE_UINT16_TEST(shape.valid_columns, PTOTile, allocated),
        VMSTATE_UINT8_TEST(shape.type, PTOTile, allocated),
        VMSTATE_UINT8_TEST(shape.layout, PTOTile, allocated),
        VMSTATE_BOOL_TEST(shape.predicate, PTOTile, allocated),
        VMSTATE_UINT8_TEST(mask, PTOTile, allocated),
        VMSTATE_UINT8_TEST(defined, PTOTile, allocated),
        VMSTATE_UINT8_TEST(pad, PTOTile, allocated),
        VMSTATE_BOOL_TEST(slot, PTOTile, allocated),
        VMSTATE_UINT8_TEST(counted, PTOTile, allocated),
        VMSTATE_END_OF_LIST()
    },
    .subsections = (const VMStateDescription * const []) {
        MARK(consumed, "consumed"),
        MARK(open, "open"),
        MARK(predicate_cell, "predicate-cell"),
        NULL
    },
};

size_t pto_saved_bytes(const PTOTile *tile)
{
    size_t elements = (size_t)tile->shape.rows * tile->shape.columns;

    return tile->defined || tile->stage == PTO_TILE_OPEN
               ? DIV_ROUND_UP(elements * pto_element_bits(&tile->shape), 8) : 0;
}
