/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A header as saved states and contexts hold it. It is loaded by giving its
 * commands again, so it passes the checks that a guest's would.
 */
#include "qemu/osdep.h"
#include "tcg/context.h"
#include "tcg/saved-header.h"
#include "tile/state.h"

static const uint8_t unit_codes[] = {
    [PTO_UNIT_TEPL] = PTO_BLOCK_TILE_ELEMENT,
    [PTO_UNIT_TLSU] = PTO_BLOCK_TILE_MEMORY,
    [PTO_UNIT_CUBE] = PTO_BLOCK_TILE_MATRIX,
};

static SavedRange save_range(const PTORange *range, uint16_t offset)
{
    return (SavedRange) {
        .after_ios = range->flags & PTO_RANGE_SHARED,
        .assemble = range->flags & PTO_RANGE_ASSEMBLE,
        .binding = range->binding,
        .second = range->flags & PTO_RANGE_SECOND,
        .init = range->flags & PTO_RANGE_INIT,
        .last = range->flags & PTO_RANGE_LAST,
        .size = range->size,
        .reg = range->reg,
        .immediate = { range->immediate[0], range->immediate[1] },
        .offset = { offset, offset >> 8 },
    };
}

void pto_save_header(SavedHeader *saved, const PTOHeader *header,
                     const uint16_t *offset)
{
    *saved = (SavedHeader) {
        .dtype = header->dtype,
        .trace = header->seen & PTO_SEEN_TRACE,
        .has_catr = header->seen & PTO_SEEN_CATR,
        .has_datr = header->seen & PTO_SEEN_DATR,
        .has_fpatr = header->seen & PTO_SEEN_FPATR,
        .has_ior = header->scalar_count,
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
        .scalars = { header->scalars[0], header->scalars[1] },
        .tile_count = header->tile_count,
        .tile_mask = header->tile_mask,
        .shared_count = header->shared_count,
        .shared_mask = header->shared_mask,
        .after_zero_mask = header->group == PTO_GROUP_ZERO_MASK,
        .after_iot = header->group == PTO_GROUP_TILE,
        .after_ios = header->group == PTO_GROUP_SHARED,
        .has_second_ior = header->scalar_count > 1,
        .range_count = header->range_count,
    };
    for (unsigned n = 0; n < header->range_count; n++) {
        saved->ranges[n] = save_range(&header->ranges[n], offset[n]);
    }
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

static bool give(const PTOTileRelease *release, PTOHeader *header,
                 const PTOCommand *command)
{
    return command->mask <= PTO_MASK_ALL &&
           pto_command_valid(release, command) &&
           !pto_header_add(release, header, command);
}

/* Gives the command if the header had it.  False if it is refused. */
#define GIVE(had, KIND, ...) \
    (!(had) ||               \
     give(release, header,   \
          &(PTOCommand) { .kind = PTO_COMMAND_##KIND, __VA_ARGS__ }))

bool pto_saved_header_is_extended(void *opaque)
{
    const SavedHeader *saved = opaque;
    unsigned any = saved->data.pred_inv | saved->data.zero |
                   saved->fixed_point.c_scale | saved->scalars[0].mask_present |
                   saved->has_second_ior | saved->range_count |
                   saved->after_zero_mask | saved->after_iot | saved->after_ios;

    for (unsigned n = 0; n < PTO_TILE_BINDINGS; n++) {
        any |= saved->tiles[n].last_use;
    }
    for (unsigned n = 0; n < PTO_SHARED_BINDINGS; n++) {
        any |= saved->shared[n].last_use;
    }
    return any;
}

static bool restore_range(const PTOTileRelease *release, PTOHeader *header,
                          const SavedRange *saved)
{
    PTOCommand command = { .kind = PTO_COMMAND_RANGE, .range = {
        .binding = saved->binding,
        .flags = saved->after_ios * PTO_RANGE_SHARED |
                 saved->assemble * PTO_RANGE_ASSEMBLE |
                 saved->second * PTO_RANGE_SECOND |
                 saved->init * PTO_RANGE_INIT |
                 saved->last * PTO_RANGE_LAST,
        .size = saved->size,
        .reg = saved->reg,
        .immediate = { saved->immediate[0], saved->immediate[1] },
    } };

    return pto_command_valid(release, &command) &&
           !pto_header_add_range(header, &command.range);
}

static PTOGroup restore_group(const SavedHeader *saved)
{
    if (saved->after_iot && saved->tile_count) {
        return PTO_GROUP_TILE;
    }
    if (saved->after_ios && saved->shared_count) {
        return PTO_GROUP_SHARED;
    }
    return saved->after_zero_mask && saved->has_zero_mask ? PTO_GROUP_ZERO_MASK
                                                          : PTO_GROUP_NONE;
}

static bool are_bools(const bool *first, const bool *last)
{
    const uint8_t *byte = (const uint8_t *)first;

    while (byte <= (const uint8_t *)last && *byte <= 1) {
        byte++;
    }
    return byte > (const uint8_t *)last;
}

/* A guest can put any bytes in a context. */
static bool bools_valid(const SavedHeader *saved)
{
    bool valid = are_bools(&saved->trace, &saved->trap) &&
                 are_bools(&saved->after_zero_mask, &saved->has_second_ior);

    for (unsigned n = 0; n < PTO_RANGES; n++) {
        valid &= are_bools(&saved->ranges[n].after_ios, &saved->ranges[n].last);
    }
    return valid;
}

static uint8_t control_of(const SavedHeader *saved)
{
    return saved->atomic * PTO_CATR_ATOMIC | saved->acquire * PTO_CATR_ACQUIRE |
           saved->release * PTO_CATR_RELEASE | saved->far * PTO_CATR_FAR |
           saved->dr * PTO_CATR_DR | saved->trap * PTO_CATR_TRAP;
}

bool pto_restore_header(PTOHeader *header, uint16_t *offset,
                        const SavedHeader *saved, const PTOConfig *config)
{
    const PTOTileRelease *release = pto_tile_release(config);
    SavedHeader again;
    bool valid;

    *header = (PTOHeader) { 0 };
    if (!bools_valid(saved)) {
        return false;
    }
    /* In an order that every header can have. */
    valid = restore_start(header, saved, config) &&
            GIVE(saved->has_fpatr, FPATR, .fixed_point = saved->fixed_point) &&
            GIVE(saved->has_catr, CATR, .control = control_of(saved)) &&
            GIVE(saved->has_datr, DATR, .data = saved->data) &&
            GIVE(saved->has_hint, HINT) &&
            GIVE(saved->has_zero_mask, IOT, .mask = 0);
    for (unsigned n = 0; n < PTO_DIMENSIONS; n++) {
        valid &= GIVE(saved->has_dimension[n], DIM, .dimension = n);
    }
    valid &= GIVE(saved->has_ior, IOR, .scalars = saved->scalars[0]) &&
             GIVE(saved->has_second_ior, IOR, .scalars = saved->scalars[1]);
    for (unsigned n = 0; n < PTO_SHARED_BINDINGS; n++) {
        valid &= GIVE(n < saved->shared_count, IOS, .mask = saved->shared_mask,
                      .shared = saved->shared[n]);
    }
    for (unsigned n = 0; n < PTO_TILE_BINDINGS; n++) {
        valid &= GIVE(n < saved->tile_count, IOT, .mask = saved->tile_mask,
                      .last = saved->has_last && n + 1 == saved->tile_count,
                      .tile = saved->tiles[n]);
    }
    for (unsigned n = 0; n < MIN(saved->range_count, PTO_RANGES); n++) {
        valid &= restore_range(release, header, &saved->ranges[n]);
        offset[n] = lduw_le_p(saved->ranges[n].offset);
    }
    header->group = restore_group(saved);

    /* No field may be left over, that no command gave. */
    QEMU_BUILD_BUG_ON(__alignof__(SavedHeader) != 1);
    pto_save_header(&again, header, offset);
    return valid && !memcmp(&again, saved, sizeof(again)) &&
           (release->extended_header || !pto_saved_header_is_extended(&again));
}

QEMU_BUILD_BUG_ON(sizeof(SavedHeader) > PTO_PACKED_HEADER_BYTES);

void pto_header_pack(uint8_t *bytes, const PTOHeader *header,
                     const uint16_t *offset)
{
    SavedHeader saved;

    pto_save_header(&saved, header, offset);
    memcpy(bytes, &saved, sizeof(saved));
    memset(bytes + sizeof(saved), 0, PTO_PACKED_HEADER_BYTES - sizeof(saved));
}

bool pto_header_unpack(PTOHeader *header, uint16_t *offset,
                       const uint8_t *bytes, const PTOConfig *config)
{
    SavedHeader saved;

    memcpy(&saved, bytes, sizeof(saved));
    return pto_restore_header(header, offset, &saved, config);
}
