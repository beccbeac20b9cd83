/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The checks that a header command makes as it joins its header
 */
#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "isa/scalar.h"
#include "numeric/matrix/matrix.h"
#include "tile/release.h"

#define RELU_MAX 3
#define GROUP_N_MAX 9
#define RANGE_IMMEDIATE_MAX 2047

QEMU_BUILD_BUG_ON(sizeof(PTOCommand) != sizeof_field(PTOCommand, words));

static bool data_valid(const PTOTileRelease *release,
                       const PTODataAttributes *data)
{
    return (pto_type_exists(release->id, data->dtype) ||
            data->dtype == PTO_DTYPE_NONE) &&
           data->cmode < release->compare_modes &&
           pto_layout_exists(release->id, data->layout) && data->pad < 4 &&
           data->rmode < 8 &&
           (data->sat | data->canonicalize | data->pred_inv | data->zero) < 2;
}

static bool fixed_point_valid(const PTOFixedPointAttributes *fp)
{
    return fp->pre_quant < 64 && pto_quant_mode(fp->pre_quant) &&
           fp->relu <= RELU_MAX && fp->group_n <= GROUP_N_MAX &&
           (fp->row_max | fp->group_max | fp->row_max_init | fp->max_abs |
            fp->trans_a | fp->trans_b | fp->c_scale) < 2;
}

static bool fixed_point_consistent(const PTOFixedPointAttributes *fp)
{
    return fp->row_max_init <= fp->row_max &&
           fp->group_max == (fp->group_n != 0) &&
           fp->max_abs <= (fp->row_max | fp->group_max);
}

static bool scalars_valid(const PTOScalarBinding *scalars)
{
    return scalars->source[0] < PTO_GPRS && scalars->source[1] < PTO_GPRS &&
           scalars->source[2] < PTO_GPRS && scalars->destination < PTO_GPRS &&
           scalars->mask_present < 2;
}

static bool tile_valid(const PTOTileBinding *tile)
{
    return tile->sources <= 2 && (tile->source[0] | tile->source[1]) < 64 &&
           tile->size <= PTO_LOCAL_SIZE_MAX && tile->hand < 4 &&
           tile->last_use < BIT(tile->sources);
}

static bool shared_valid(const PTOTileRelease *release,
                         const PTOSharedBinding *shared)
{
    return shared->id < release->shared_tiles &&
           shared->size <= PTO_SHARED_SIZE_MAX &&
           shared->last_use <= !shared->size;
}

static bool range_valid(const PTORange *range)
{
    bool assembles = range->flags & PTO_RANGE_ASSEMBLE;
    unsigned flags = assembles ? PTO_RANGE_ASSEMBLE | PTO_RANGE_INIT |
                                 PTO_RANGE_LAST
                               : PTO_RANGE_SECOND;

    return !(range->flags & ~(flags | PTO_RANGE_SHARED)) &&
           (range->size || assembles) && range->size <= PTO_SHARED_SIZE_MAX &&
           range->reg < PTO_GPRS &&
           pto_range_immediate(range) <= RANGE_IMMEDIATE_MAX;
}

bool pto_command_valid(const PTOTileRelease *release, const PTOCommand *command)
{
    switch (command->kind) {
    case PTO_COMMAND_DATR:
        return data_valid(release, &command->data);
    case PTO_COMMAND_FPATR:
        return fixed_point_valid(&command->fixed_point);
    case PTO_COMMAND_DIM:
        return command->dimension < PTO_DIMENSIONS;
    case PTO_COMMAND_IOR:
        return scalars_valid(&command->scalars);
    case PTO_COMMAND_IOS:
        return shared_valid(release, &command->shared);
    case PTO_COMMAND_IOT:
        return tile_valid(&command->tile);
    case PTO_COMMAND_RANGE:
        return range_valid(&command->range);
    default:
        return true;
    }
}

static PTORefusal check_fixed_point(const PTOHeader *header,
                                    const PTOFixedPointAttributes *fp)
{
    /* Only a block start can rule it out, and a trace's block has none. */
    bool allowed = header->op == PTO_OP_NONE ? header->seen & PTO_SEEN_TRACE :
                   pto_op_unit(header->op) == PTO_UNIT_CUBE;

    if (!allowed || header->scalar_count || header->tile_count ||
        header->shared_count) {
        return PTO_REFUSE_FPATR_PLACE;
    }
    return fixed_point_consistent(fp) ? PTO_ACCEPTED : PTO_REFUSE_FPATR_FIELDS;
}

static bool mask_agrees(uint8_t earlier, uint8_t mask)
{
    return !earlier || earlier == mask;
}

static PTORefusal add_shared(PTOHeader *header, const PTOCommand *command)
{
    if (!mask_agrees(header->tile_mask, command->mask) ||
        !mask_agrees(header->shared_mask, command->mask)) {
        return PTO_REFUSE_MASKS_DIFFER;
    }
    for (int i = 0; i < header->shared_count; i++) {
        if (header->shared[i].id == command->shared.id) {
            return PTO_REFUSE_REPEATED_SHARED;
        }
    }
    if (header->shared_count == PTO_SHARED_BINDINGS) {
        return PTO_REFUSE_TOO_MANY_SHARED;
    }
    header->shared[header->shared_count++] = command->shared;
    header->shared_mask = command->mask;
    return PTO_ACCEPTED;
}

static PTORefusal add_tile(PTOHeader *header, const PTOCommand *command)
{
    if (header->seen & PTO_SEEN_LAST) {
        return PTO_REFUSE_AFTER_LAST;
    }
    if (!mask_agrees(header->tile_mask, command->mask)) {
        return PTO_REFUSE_MASKS_DIFFER;
    }
    if (command->tile.size && (header->op == PTO_OP_TMOV_L2S_INSERT ||
                               header->op == PTO_OP_TMOV_L2S_PUBLISH)) {
        return PTO_REFUSE_LOCAL_DESTINATION;
    }
    if (header->tile_count == PTO_TILE_BINDINGS) {
        return PTO_REFUSE_TOO_MANY_TILES;
    }
    header->tiles[header->tile_count++] = command->tile;
    header->tile_mask = command->mask;
    header->seen |= command->last ? PTO_SEEN_LAST : 0;
    return PTO_ACCEPTED;
}

/* These take two B.IORs, one right after the other, and then their tiles. */
static bool pairs_registers(const PTOHeader *header)
{
    return (header->op == PTO_OP_TGPR2T || header->op == PTO_OP_TIMG2COL_GM) &&
           !(header->seen & PTO_SEEN_ZERO_MASK);
}

static PTORefusal add_scalars(const PTOTileRelease *release, PTOHeader *header,
                              const PTOScalarBinding *scalars)
{
    if (header->scalar_count &&
        (!release->extended_header || header->op == PTO_OP_NONE ||
         header->scalar_count == PTO_SCALAR_BINDINGS ||
         header->scalars[0].mask_present || scalars->destination)) {
        return PTO_REFUSE_REPEATED;
    }
    if (pairs_registers(header) &&
        (header->tile_count || header->shared_count)) {
        return PTO_REFUSE_REGISTER_PAIR;
    }
    header->scalars[header->scalar_count++] = *scalars;
    return PTO_ACCEPTED;
}

/* Source 0, source 1 or the destination, which is also their order. */
static unsigned operand_of(const PTORange *range)
{
    return range->flags & PTO_RANGE_ASSEMBLE ? 2
                                             : range->flags & PTO_RANGE_SECOND;
}

/* A tile that is being continued takes the place of the final source. */
static unsigned slot_of(const PTORange *range, unsigned sources)
{
    bool continues = (range->flags & (PTO_RANGE_ASSEMBLE | PTO_RANGE_INIT)) ==
                     PTO_RANGE_ASSEMBLE;

    return continues ? sources - 1 : operand_of(range);
}

PTORefusal pto_header_add_range(PTOHeader *header, const PTORange *range)
{
    bool shared = range->flags & PTO_RANGE_SHARED;
    bool assembles = range->flags & PTO_RANGE_ASSEMBLE;
    bool begins = range->flags & PTO_RANGE_INIT;
    unsigned n = range->binding, sources;
    bool has_destination;

    if (n >= (shared ? header->shared_count : header->tile_count)) {
        return PTO_REFUSE_RANGE_PLACE;
    }
    has_destination = shared ? header->shared[n].size : header->tiles[n].size;
    sources = shared ? !has_destination : header->tiles[n].sources;
    if ((assembles && begins != has_destination) ||
        (!begins && slot_of(range, sources) >= sources)) {
        return PTO_REFUSE_RANGE_OPERAND;
    }
    for (unsigned i = 0; i < header->range_count; i++) {
        const PTORange *earlier = &header->ranges[i];

        if (earlier->binding == n &&
            !((earlier->flags ^ range->flags) & PTO_RANGE_SHARED) &&
            slot_of(earlier, sources) >= slot_of(range, sources)) {
            return PTO_REFUSE_RANGE_OPERAND;
        }
    }
    if (!range->size || (!shared && range->size > PTO_LOCAL_SIZE_MAX)) {
        return PTO_REFUSE_RANGE_SIZE;
    }
    if (header->range_count == PTO_RANGES) {
        return PTO_REFUSE_TOO_MANY_RANGES;
    }
    header->ranges[header->range_count++] = *range;
    return PTO_ACCEPTED;
}

static PTORefusal add_range(PTOHeader *header, PTORange range)
{
    switch (header->group) {
    case PTO_GROUP_ZERO_MASK:
        return PTO_ACCEPTED;
    case PTO_GROUP_TILE:
        range.binding = header->tile_count - 1;
        return pto_header_add_range(header, &range);
    case PTO_GROUP_SHARED:
        range.binding = header->shared_count - 1;
        range.flags |= PTO_RANGE_SHARED;
        return pto_header_add_range(header, &range);
    default:
        return PTO_REFUSE_RANGE_PLACE;
    }
}

static PTOGroup group_of(const PTOCommand *command)
{
    if (command->kind != PTO_COMMAND_IOS && command->kind != PTO_COMMAND_IOT) {
        return PTO_GROUP_NONE;
    }
    return !command->mask ? PTO_GROUP_ZERO_MASK :
           command->kind == PTO_COMMAND_IOS ? PTO_GROUP_SHARED : PTO_GROUP_TILE;
}

static PTORefusal add(const PTOTileRelease *release, PTOHeader *header,
                      const PTOCommand *command)
{
    PTORefusal refusal = PTO_ACCEPTED;

    switch (command->kind) {
    case PTO_COMMAND_CATR:
        header->control = command->control;
        break;
    case PTO_COMMAND_DATR:
        header->data = command->data;
        break;
    case PTO_COMMAND_FPATR:
        refusal = check_fixed_point(header, &command->fixed_point);
        if (!refusal) {
            header->fixed_point = command->fixed_point;
        }
        break;
    case PTO_COMMAND_DIM:
        if (header->dimensions & BIT(command->dimension)) {
            return PTO_REFUSE_REPEATED_DIMENSION;
        }
        header->dimensions |= BIT(command->dimension);
        break;
    case PTO_COMMAND_IOR:
        return add_scalars(release, header, &command->scalars);
    case PTO_COMMAND_IOS:
    case PTO_COMMAND_IOT:
        if (!command->mask) {
            header->seen |= PTO_SEEN_ZERO_MASK;
            break;
        }
        return command->kind == PTO_COMMAND_IOS ? add_shared(header, command)
                                                : add_tile(header, command);
    default:
        break;
    }
    return refusal;
}

PTORefusal pto_header_add(const PTOTileRelease *release, PTOHeader *header,
                          const PTOCommand *command)
{
    static const uint8_t only_once[] = {
        [PTO_COMMAND_CATR] = PTO_SEEN_CATR,
        [PTO_COMMAND_DATR] = PTO_SEEN_DATR,
        [PTO_COMMAND_FPATR] = PTO_SEEN_FPATR,
        [PTO_COMMAND_HINT] = PTO_SEEN_HINT,
        [PTO_COMMAND_IOT] = 0,
    };
    PTOGroup group = group_of(command);
    PTORefusal refusal;

    if (command->kind == PTO_COMMAND_RANGE) {
        return add_range(header, command->range);
    }
    if (header->seen & only_once[command->kind]) {
        return PTO_REFUSE_REPEATED;
    }
    if (pairs_registers(header) && header->scalar_count == 1 &&
        command->kind != PTO_COMMAND_IOR && group != PTO_GROUP_ZERO_MASK) {
        return PTO_REFUSE_REGISTER_PAIR;
    }
    refusal = add(release, header, command);
    if (!refusal) {
        header->seen |= only_once[command->kind];
        header->group = release->extended_header ? group : PTO_GROUP_NONE;
    }
    return refusal;
}
