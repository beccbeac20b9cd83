/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The checks that a header command makes as it joins its header
 */
#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "isa/scalar.h"
#include "numeric/matrix/matrix.h"
#include "tile/header.h"

#define CMODE_MAX 5
#define RELU_MAX 3
#define GROUP_N_MAX 9

QEMU_BUILD_BUG_ON(sizeof(PTOCommand) != sizeof_field(PTOCommand, words));

static bool type_or_none(unsigned code)
{
    return pto_type_valid(code) || code == PTO_DTYPE_NONE;
}

static bool data_valid(const PTODataAttributes *data)
{
    return type_or_none(data->dtype) && data->cmode <= CMODE_MAX &&
           data->layout < PTO_LAYOUT_CODES &&
           pto_layout_conversion(data->layout)->name && data->pad < 4 &&
           data->rmode < 8 && (data->sat | data->canonicalize) < 2;
}

static bool fixed_point_valid(const PTOFixedPointAttributes *fp)
{
    return fp->pre_quant < 64 && pto_quant_mode(fp->pre_quant) &&
           fp->relu <= RELU_MAX && fp->group_n <= GROUP_N_MAX &&
           (fp->row_max | fp->group_max | fp->row_max_init | fp->max_abs |
            fp->trans_a | fp->trans_b) < 2;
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
           scalars->source[2] < PTO_GPRS && scalars->destination < PTO_GPRS;
}

static bool tile_valid(const PTOTileBinding *tile)
{
    return tile->sources <= 2 && (tile->source[0] | tile->source[1]) < 64 &&
           tile->size <= PTO_LOCAL_SIZE_MAX && tile->hand < 4;
}

bool pto_command_valid(const PTOCommand *command)
{
    switch (command->kind) {
    case PTO_COMMAND_DATR:
        return data_valid(&command->data);
    case PTO_COMMAND_FPATR:
        return fixed_point_valid(&command->fixed_point);
    case PTO_COMMAND_DIM:
        return command->dimension < PTO_DIMENSIONS;
    case PTO_COMMAND_IOR:
        return scalars_valid(&command->scalars);
    case PTO_COMMAND_IOS:
        return command->shared.size <= PTO_SHARED_SIZE_MAX;
    case PTO_COMMAND_IOT:
        return tile_valid(&command->tile);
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

    if (!allowed || (header->seen & PTO_SEEN_IOR) || header->tile_count ||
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

PTORefusal pto_header_add(PTOHeader *header, const PTOCommand *command)
{
    static const uint8_t only_once[] = {
        [PTO_COMMAND_CATR] = PTO_SEEN_CATR,
        [PTO_COMMAND_DATR] = PTO_SEEN_DATR,
        [PTO_COMMAND_FPATR] = PTO_SEEN_FPATR,
        [PTO_COMMAND_HINT] = PTO_SEEN_HINT,
        [PTO_COMMAND_IOR] = PTO_SEEN_IOR,
        [PTO_COMMAND_IOT] = 0,
    };
    PTORefusal refusal;

    if (header->seen & only_once[command->kind]) {
        return PTO_REFUSE_REPEATED;
    }

    switch (command->kind) {
    case PTO_COMMAND_CATR:
        header->control = command->control;
        break;
    case PTO_COMMAND_DATR:
        header->data = command->data;
        break;
    case PTO_COMMAND_FPATR:
        refusal = check_fixed_point(header, &command->fixed_point);
        if (refusal) {
            return refusal;
        }
        header->fixed_point = command->fixed_point;
        break;
    case PTO_COMMAND_DIM:
        if (header->dimensions & BIT(command->dimension)) {
            return PTO_REFUSE_REPEATED_DIMENSION;
        }
        header->dimensions |= BIT(command->dimension);
        break;
    case PTO_COMMAND_IOR:
        header->scalars = command->scalars;
        break;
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
    header->seen |= only_once[command->kind];
    return PTO_ACCEPTED;
}
