/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tile layer's description of each release
 */
#include "qemu/osdep.h"
#include "ops/mask.h"
#include "state.h"

#define MATRIX_TYPES (PTO_TYPES_ALL & ~PTO_TYPES_64_BIT)
#define PAIRED_TYPES (PTO_TYPE(E2M1X2) | PTO_TYPE(E1M2X2))
#define NARROW_TYPES (MATRIX_TYPES | PTO_TYPE(E6M2) | PTO_TYPE(RCPE6M2))

static unsigned copy_for_each_pe(unsigned mask)
{
    return ctpop8(mask);
}

static unsigned one_copy(unsigned mask)
{
    return 1;
}

static unsigned party_of_quarters(const PTOBundle *bundle)
{
    bool shared = bundle->header.shared_count;

    if (bundle->op == PTO_OP_GMOV ||
        (shared && pto_op_unit(bundle->op) == PTO_UNIT_CUBE)) {
        return PTO_MASK_ALL;
    }
    return shared ? bundle->mask : 0;
}

static unsigned party_of_peers(const PTOBundle *bundle)
{
    return bundle->op == PTO_OP_GMOV && !bundle->header.shared_count
           ? PTO_MASK_ALL : 0;
}

static const PTOTileRelease releases[PTO_RELEASES] = {
    [PTO_RELEASE_0_58_3] = {
        .id = PTO_RELEASE_0_58_3,
        .shared_tiles = 256,
        .copies = copy_for_each_pe,
        .matrix_types = {
            [PTO_LAYOUT_M16] = MATRIX_TYPES & ~PTO_TYPE(HIF4X2),
            [PTO_LAYOUT_M32] = MATRIX_TYPES & ~PTO_TYPE(HIF4X2),
            [PTO_LAYOUT_N8] = MATRIX_TYPES & ~PTO_TYPE(HIF4X2),
        },
        .compare_modes = 6,
        .conversion_selects_tlsu = true,
        .dimensions = {
            [PTO_DIMS_SHAPE] = PTO_DIMS_SHAPE,
            [PTO_DIMS_INHERIT] = PTO_DIMS_INHERIT,
            [PTO_DIMS_NONE] = PTO_DIMS_NONE,
            [PTO_DIMS_OWN] = PTO_DIMS_OWN,
            [PTO_DIMS_PART] = PTO_DIMS_PART,
        },
        .party = party_of_quarters,
    },
    [PTO_RELEASE_0_59_1] = {
        .id = PTO_RELEASE_0_59_1,
        .shared_tiles = 64,
        .two_pools = true,
        .copies = one_copy,
        .any_width_types = PTO_TYPE(FP32) | PTO_TYPE(FP16) | PTO_TYPE(BF16) |
                           PAIRED_TYPES,
        .byte_row_types = PAIRED_TYPES,
        .matrix_types = {
            [PTO_LAYOUT_M16] = NARROW_TYPES,
            [PTO_LAYOUT_M32] = NARROW_TYPES | PTO_TYPES_64_BIT,
            [PTO_LAYOUT_N8] = NARROW_TYPES | PTO_TYPE(U64),
        },
        .wide_cells = true,
        .compare_modes = 8,
        .extended_header = true,
        .type_zero_overrides = true,
        .dimensions = {
            [PTO_DIMS_SHAPE] = PTO_DIMS_DEFAULTED,
            [PTO_DIMS_INHERIT] = PTO_DIMS_DEFAULTED,
            [PTO_DIMS_NONE] = PTO_DIMS_ONES,
            [PTO_DIMS_OWN] = PTO_DIMS_OWN,
            [PTO_DIMS_PART] = PTO_DIMS_PART,
        },
        .partial_stores = true,
        .party = party_of_peers,
        .exchanges = true,
        .decode_mask = pto_mask_decode,
        .check_mask = pto_mask_check,
        .finish_mask = pto_mask_finish,
    },
};

const PTOTileRelease *pto_tile_release(const PTOConfig *config)
{
    return &releases[config->isa.release];
}
