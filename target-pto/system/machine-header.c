/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A saved header.  It is loaded by giving its commands again, so it passes
 * the checks that a guest's would.
 */
#include "qemu/osdep.h"
#include "system/saved.h"

static const uint8_t unit_codes[] = {
    [PTO_UNIT_TEPL] = PTO_BLOCK_TILE_ELEMENT,
    [PTO_UNIT_TLSU] = PTO_BLOCK_TILE_MEMORY,
    [PTO_UNIT_CUBE] = PTO_BLOCK_TILE_MATRIX,
};

void pto_save_header(SavedHeader *saved, const PTOHeader *header)
{
    *saved = (SavedHeader) {
        .dtype = header->dtype,
        .trace = header->seen & PTO_SEEN_TRACE,
        .has_catr = header->seen & PTO_SEEN_CATR,
        .has_datr = header->seen & PTO_SEEN_DATR,
        .has_fpatr = header->seen & PTO_SEEN_FPATR,
        .has_ior = header->seen & PTO_SEEN_IOR,
        .has_hint = header->seen & PTO_SEEN_HINT,
        .has_zero_mask = header->seen & PTO_SEEN_ZERO_MASK,
        .has_last = header->seen & PTO_SEEN_LAST,
        .atomic = header->control & PTO_CATR_ATOMIC,
        .acquire = header->control & PTO_CATR_ACQUIRE,
        .release = header->control & PTO_CATR_RELEASE,
        .far = header->control & PTO_CATR_FAR,
        .dr = header->control & PTO_CATR_DR,
        .trap = header->control & PTO_CATR_TRAP,
        .data = header->data,
        .fixed_point = header->fixed_point,
        .scalars = header->scalars,
        .tile_count = header->tile_count,
        .tile_mask = header->tile_mask,
        .shared_count = header->shared_count,
        .shared_mask = header->shared_mask,
    };
    for (unsigned n = 0; n < PTO_DIMENSIONS; n++) {
        saved->has_dimension[n] = header->dimensions & BIT(n);
    }
    memcpy(saved->shared, header->shared, sizeof(saved->shared));
    memcpy(saved->tiles, header->tiles, sizeof(saved->tiles));
    if (header->op != PTO_OP_NONE) {
        saved->unit = unit_codes[pto_op_unit(header->op)];
        saved->selector = pto_op_row(header->op)->selector;
    }
}

static bool restore_start(PTOHeader *header, const SavedHeader *saved,
                          const PTOConfig *config)
{
    const uint8_t *unit = memchr(unit_codes, saved->unit, sizeof(unit_codes));

    if (!unit) {
        header->seen = saved->trace ? PTO_SEEN_TRACE : 0;
        return !saved->unit && !saved->selector && !saved->dtype;
    }
    header->op = pto_op_decode(config->isa.release, unit - unit_codes,
                               saved->selector);
    header->dtype = saved->dtype;
    return header->op != PTO_OP_NONE && !saved->trace &&
           (config->handoff || !pto_op_is_handoff(header->op)) &&
           pto_op_takes_code(config->isa.release, header->op, saved->dtype);
}

static bool give(PTOHeader *header, const PTOCommand *command)
{
    return command->mask <= PTO_MASK_ALL && pto_command_valid(command) &&
           !pto_header_add(header, command);
}

/* Gives the command if the header had it.  False if it is refused. */
#define GIVE(had, KIND, ...) \
    (!(had) ||               \
     give(header, &(PTOCommand) { .kind = PTO_COMMAND_##KIND, __VA_ARGS__ }))

static bool counts_valid(void *opaque, int version)
{
    const SavedHeader *saved = opaque;

    return saved->tile_count <= PTO_TILE_BINDINGS &&
           saved->shared_count <= PTO_SHARED_BINDINGS;
}

bool pto_restore_header(PTOHeader *header, const SavedHeader *saved,
                        const PTOConfig *config)
{
    uint8_t control = saved->atomic * PTO_CATR_ATOMIC |
                      saved->acquire * PTO_CATR_ACQUIRE |
                      saved->release * PTO_CATR_RELEASE |
                      saved->far * PTO_CATR_FAR | saved->dr * PTO_CATR_DR |
                      saved->trap * PTO_CATR_TRAP;
    SavedHeader again;
    bool valid;

    *header = (PTOHeader) { 0 };
    /* In an order that every header can have. */
    valid = restore_start(header, saved, config) &&
            GIVE(saved->has_fpatr, FPATR, .fixed_point = saved->fixed_point) &&
            GIVE(saved->has_catr, CATR, .control = control) &&
            GIVE(saved->has_datr, DATR, .data = saved->data) &&
            GIVE(saved->has_ior, IOR, .scalars = saved->scalars) &&
            GIVE(saved->has_hint, HINT) &&
            GIVE(saved->has_zero_mask, IOT, .mask = 0);
    for (unsigned n = 0; n < PTO_DIMENSIONS; n++) {
        valid &= GIVE(saved->has_dimension[n], DIM, .dimension = n);
    }
    for (unsigned n = 0; n < PTO_SHARED_BINDINGS; n++) {
        valid &= GIVE(n < saved->shared_count, IOS, .mask = saved->shared_mask,
                      .shared = saved->shared[n]);
    }
    for (unsigned n = 0; n < PTO_TILE_BINDINGS; n++) {
        valid &= GIVE(n < saved->tile_count, IOT, .mask = saved->tile_mask,
                      .last = saved->has_last && n + 1 == saved->tile_count,
                      .tile = saved->tiles[n]);
    }

    /* No field may be left over, that no command gave. */
    QEMU_BUILD_BUG_ON(__alignof__(SavedHeader) != 1);
    pto_save_header(&again, header);
    return valid && !memcmp(&again, saved, sizeof(again));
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
        VMSTATE_UINT8_ARRAY(scalars.source, SavedHeader, 3),
        VMSTATE_UINT8(scalars.destination, SavedHeader),
        VMSTATE_UINT8(tile_count, SavedHeader),
        VMSTATE_UINT8(tile_mask, SavedHeader),
        VMSTATE_UINT8(shared_count, SavedHeader),
        VMSTATE_UINT8(shared_mask, SavedHeader),
        VMSTATE_VALIDATE("header's number of bindings", counts_valid),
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
};
