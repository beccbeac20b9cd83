/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A header in a saved state
 */
#include "qemu/osdep.h"
#include "system/saved.h"

static bool counts_valid(void *opaque, int version)
{
    const SavedHeader *saved = opaque;

    return saved->tile_count <= PTO_TILE_BINDINGS &&
           saved->shared_count <= PTO_SHARED_BINDINGS &&
           saved->range_count <= PTO_RANGES;
}

const VMStateDescription vmstate_pto_shared_binding = {
    .name = "pto-header/ios",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(id, PTOSharedBinding),
        VMSTATE_UINT8(size, PTOSharedBinding),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_pto_tile_binding = {
    .name = "pto-header/iot",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(sources, PTOTileBinding),
        VMSTATE_UINT8_ARRAY(source, PTOTileBinding, 2),
        VMSTATE_UINT8(size, PTOTileBinding),
        VMSTATE_UINT8(hand, PTOTileBinding),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_pto_header_commands = {
    .name = "pto-header/commands",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(data.dtype, SavedHeader),
        VMSTATE_UINT8(data.layout, SavedHeader),
        VMSTATE_UINT8(data.pad, SavedHeader),
        VMSTATE_UINT8(data.cmode, SavedHeader),
        VMSTATE_UINT8(data.rmode, SavedHeader),
        VMSTATE_UINT8(data.sat, SavedHeader),
        VMSTATE_UINT8(data.canonicalize, SavedHeader),
        VMSTATE_UINT8(fixed_point.pre_quant, SavedHeader),
        VMSTATE_UINT8(fixed_point.relu, SavedHeader),
        VMSTATE_UINT8(fixed_point.group_n, SavedHeader),
        VMSTATE_UINT8(fixed_point.row_max, SavedHeader),
        VMSTATE_UINT8(fixed_point.group_max, SavedHeader),
        VMSTATE_UINT8(fixed_point.row_max_init, SavedHeader),
        VMSTATE_UINT8(fixed_point.max_abs, SavedHeader),
        VMSTATE_UINT8(fixed_point.trans_a, SavedHeader),
        VMSTATE_UINT8(fixed_point.trans_b, SavedHeader),
        VMSTATE_UINT8_ARRAY(scalars[0].source, SavedHeader, 3),
        VMSTATE_UINT8(scalars[0].destination, SavedHeader),
        VMSTATE_UINT8(tile_count, SavedHeader),
        VMSTATE_UINT8(tile_mask, SavedHeader),
        VMSTATE_UINT8(shared_count, SavedHeader),
        VMSTATE_UINT8(shared_mask, SavedHeader),
        VMSTATE_VALIDATE("header's number of bindings", counts_valid),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_range = {
    .name = "pto-header/range",
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(after_ios, SavedRange),
        VMSTATE_BOOL(assemble, SavedRange),
        VMSTATE_BOOL(second, SavedRange),
        VMSTATE_BOOL(init, SavedRange),
        VMSTATE_BOOL(last, SavedRange),
        VMSTATE_UINT8(binding, SavedRange),
        VMSTATE_UINT8(size, SavedRange),
        VMSTATE_UINT8(reg, SavedRange),
        VMSTATE_BUFFER(immediate, SavedRange),
        VMSTATE_BUFFER(offset, SavedRange),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_shared_last_use = {
    .name = "pto-header/ios-last-use",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(last_use, PTOSharedBinding),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_tile_last_use = {
    .name = "pto-header/iot-last-use",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(last_use, PTOTileBinding),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_extension = {
    .name = "pto-header/extension",
    .needed = pto_saved_header_is_extended,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(data.pred_inv, SavedHeader),
        VMSTATE_UINT8(data.zero, SavedHeader),
        VMSTATE_UINT8(fixed_point.c_scale, SavedHeader),
        VMSTATE_UINT8(scalars[0].mask_present, SavedHeader),
        VMSTATE_BOOL(has_second_ior, SavedHeader),
        VMSTATE_UINT8_ARRAY(scalars[1].source, SavedHeader, 3),
        VMSTATE_UINT8(scalars[1].mask_present, SavedHeader),
        VMSTATE_STRUCT_VARRAY_UINT8(shared, SavedHeader, shared_count, 0,
                                    vmstate_shared_last_use, PTOSharedBinding),
        VMSTATE_STRUCT_VARRAY_UINT8(tiles, SavedHeader, tile_count, 0,
                                    vmstate_tile_last_use, PTOTileBinding),
        VMSTATE_BOOL(after_zero_mask, SavedHeader),
        VMSTATE_BOOL(after_iot, SavedHeader),
        VMSTATE_BOOL(after_ios, SavedHeader),
        VMSTATE_UINT8(range_count, SavedHeader),
        VMSTATE_VALIDATE("header's number of ranges", counts_valid),
        VMSTATE_STRUCT_VARRAY_UINT8(ranges, SavedHeader, range_count, 0,
                                    vmstate_range, SavedRange),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_pto_header = {
    .name = "pto-header",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(unit, SavedHeader),
        VMSTATE_UINT8(selector, SavedHeader),
        VMSTATE_UINT8(dtype, SavedHeader),
        VMSTATE_BOOL(trace, SavedHeader),
        VMSTATE_BOOL(has_catr, SavedHeader),
        VMSTATE_BOOL(has_datr, SavedHeader),
        VMSTATE_BOOL(has_fpatr, SavedHeader),
        VMSTATE_BOOL(has_ior, SavedHeader),
        VMSTATE_BOOL(has_hint, SavedHeader),
        VMSTATE_BOOL_ARRAY(has_dimension, SavedHeader, PTO_DIMENSIONS),
        VMSTATE_BOOL(has_zero_mask, SavedHeader),
        VMSTATE_BOOL(has_last, SavedHeader),
        VMSTATE_BOOL(atomic, SavedHeader),
        VMSTATE_BOOL(acquire, SavedHeader),
        VMSTATE_BOOL(release, SavedHeader),
        VMSTATE_BOOL(far, SavedHeader),
        VMSTATE_BOOL(dr, SavedHeader),
        VMSTATE_BOOL(trap, SavedHeader),
        VMSTATE_PTO_PART(vmstate_pto_header_commands, SavedHeader),
        VMSTATE_STRUCT_VARRAY_UINT8(shared, SavedHeader, shared_count, 0,
                                    vmstate_pto_shared_binding,
                                    PTOSharedBinding),
        VMSTATE_STRUCT_VARRAY_UINT8(tiles, SavedHeader, tile_count, 0,
                                    vmstate_pto_tile_binding, PTOTileBinding),
        VMSTATE_END_OF_LIST()
    },
    .subsections = (const VMStateDescription * const []) {
        &vmstate_extension,
        NULL
    },
};
