/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The atomic TSTORE, which B.DATR's Canonicalize makes of a plain one
 */
#include "qemu/osdep.h"
#include "ops/ops.h"
#include "tlsu.h"
#include "update.h"

bool pto_atomic_store_decode(const PTOBundle *bundle, PTOFault *fault)
{
    static const struct {
        const char *name;
        uint32_t types;
    } updates[] = {
#define UPDATE(name) [PTO_UPDATE_##name] = { #name, PTO_UPDATE_TYPES_##name }
        UPDATE(ADD), UPDATE(MIN), UPDATE(MAX), UPDATE(AND), UPDATE(OR),
        UPDATE(XOR), UPDATE(INC), UPDATE(DEC),
#undef UPDATE
    };
    const PTOHeader *header = &bundle->header;
    unsigned update = header->data.cmode;

    if (header->control & PTO_CATR_ATOMIC || header->data.zero) {
        return pto_refuse(fault, PTO_RULE_ATTRIBUTE,
                          "an atomic store takes no %s",
                          header->data.zero ? "Zero" : "B.CATR atomic");
    }
    return updates[update].types & BIT(bundle->second_type) ||
           pto_refuse(fault, PTO_RULE_TYPE, "an atomic %s takes no %s",
                      updates[update].name, pto_type_name(bundle->second_type));
}

bool pto_atomic_store_probe(PTORun *run, uint64_t base, uint64_t stride)
{
    pto_lanes_by_stride(run, base, stride);
    return pto_lanes_probe_update(run);
}

void pto_atomic_store_run(PTORun *run, const PTOTile *tile)
{
    pto_lanes_update(run, run->bundle->header.data.cmode,
                     (PTOUpdateTiles) { .values = tile });
}

static bool decode_local(PTOBundle *bundle, const PTOConfig *config,
                         PTOFault *fault)
{
    const PTODataAttributes *data = &bundle->header.data;

    if (data->layout == PTO_LAYOUT_CODE_M162ND ||
        data->layout == PTO_LAYOUT_CODE_M322ND) {
        if (data->dtype != PTO_DTYPE_NONE) {
            return pto_refuse(fault, PTO_RULE_ATTRIBUTE,
                              "a matrix layout needs DTYPE_NONE");
        }
        if (bundle->header.dimensions != (BIT(0) | BIT(1))) {
            return pto_refuse(fault, PTO_RULE_DIMENSIONS,
                              "a matrix layout takes LB0 and LB1, and no LB2");
        }
        bundle->layout = bundle->source_layout;
    } else if (data->layout) {
        return pto_refuse(fault, PTO_RULE_ATTRIBUTE,
                          "an atomic store takes no layout %s",
                          pto_layout_conversion(data->layout)->name);
    } else if (data->pad) {
        return pto_refuse(fault, PTO_RULE_ATTRIBUTE, "PadValue is %u, not 0",
                          data->pad);
    }
    return pto_atomic_store_decode(bundle, fault);
}

/* Of rows it may take the top left part, but of cells it takes all. */
static bool check_local(PTORun *run)
{
    const PTOShape *source = &run->src[0]->shape, *shape = &run->shape;
    bool fits = pto_layout_is_matrix(shape->layout)
                    ? pto_same_valid_region(source, shape)
                    : source->columns == shape->columns &&
                      source->valid_rows >= shape->valid_rows &&
                      source->valid_columns >= shape->valid_columns;

    if (source->type != shape->type) {
        return pto_refuse_shapes(run, PTO_RULE_SOURCE_TYPE, 0, "the header",
                                 shape);
    }
    return fits ||
           pto_refuse_shapes(run, PTO_RULE_SHAPE, 0, "the header", shape);
}

static bool probe_local(PTORun *run)
{
    return pto_atomic_store_probe(run, run->scalar[0], pto_stride_of(run));
}

static void run_local(PTORun *run)
{
    pto_atomic_store_run(run, run->src[0]);
}

const PTOSchema pto_atomic_schemas[] = {
    { .op = PTO_OP_TSTORE, .form = PTO_FORM_ATOMIC, .types = PTO_TYPES_ALL,
      .attributes = PTO_ATTR_TYPE | PTO_ATTR_LAYOUT | PTO_ATTR_PAD |
                    PTO_ATTR_COMPARE | PTO_ATTR_CANONICALIZE,
      .flags = PTO_ANY_LAYOUT | PTO_MASKABLE, .sources = 1, .scalars = 2,
      .source = { PTO_SRC_LAYOUT }, .decode = decode_local,
      .check_shapes = check_local, .probe = probe_local, .run = run_local },
    { }
};
