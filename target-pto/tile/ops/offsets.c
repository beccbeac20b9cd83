/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * TLEA: from the indices of elements to their offsets in bytes
 */
#include "qemu/osdep.h"
#include "ops.h"

static bool describe_offsets(PTORun *run)
{
    PTOShape shape = run->shape;

    shape.type = pto_type_kind(shape.type) == PTO_KIND_SIGNED ? PTO_S64
                                                              : PTO_U64;
    return pto_result(run, 0, shape);
}

static bool check_element_bits(PTORun *run)
{
    uint64_t bits = run->scalar[0];

    return (is_power_of_2(bits) && bits >= 8 && bits <= 64) ||
           pto_refuse(&run->fault, PTO_RULE_SCALAR,
                      "an element has %" PRId64 " bits, not 8, 16, 32 or 64",
                      bits);
}

#define SCALE(type, offsets, indices, count, shift)                       \
    for (unsigned i = 0; i < (count); i++) {                              \
        (offsets)[i] = (uint64_t)((type *)(indices))[i] << (shift);       \
    }

static void run_offsets(PTORun *run)
{
    unsigned shift = ctz64(run->scalar[0] / 8);
    unsigned count = run->shape.valid_columns;

    for (unsigned row = 0; row < run->shape.valid_rows; row++) {
        uint64_t *offsets = pto_tile_at(&run->dst[0], row, 0);
        void *indices = pto_tile_at(run->src[0], row, 0);

        switch (run->bundle->type) {
        case PTO_S32:
            SCALE(int32_t, offsets, indices, count, shift)
            break;
        case PTO_U32:
            SCALE(uint32_t, offsets, indices, count, shift)
            break;
        default:
            SCALE(uint64_t, offsets, indices, count, shift)
        }
    }
}

const PTOSchema pto_offsets_schemas[] = {
    { .op = PTO_OP_TLEA,
      .types = PTO_TYPES_WIDE_INTEGER | PTO_TYPE(S32) | PTO_TYPE(U32),
      .attributes = PTO_ATTR_PAD | PTO_ATTR_CELLS,
      .flags = PTO_NEEDS_IOR | PTO_OWN_RESULT | PTO_MASKABLE,
      .sources = 1, .results = 1, .scalars = 1,
      .source = { PTO_SRC_TYPE | PTO_SRC_LAYOUT | PTO_SRC_VALID },
      .check_shapes = describe_offsets, .check = check_element_bits,
      .run = run_offsets },
    { }
};
