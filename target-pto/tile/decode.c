/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The checker, at translation: holds a header to its operation's row
 */
#include "qemu/osdep.h"
#include "state.h"

const PTOSchema *pto_find_schema(PTOTileOp op, PTOForm form)
{
    static const PTOSchema *const classes[] = {
#define CLASS(name) pto_##name##_schemas,
#include "classes.def"
#undef CLASS
    };

    for (size_t n = 0; n < ARRAY_SIZE(classes); n++) {
        for (const PTOSchema *row = classes[n]; row->op; row++) {
            if (row->op == op && row->form == form) {
                return row;
            }
        }
    }
    return NULL;
}

/* With a matrix layout, the architecture reads any selector as the TLSU's. */
static bool reserved_in_tlsu(PTOTileOp op)
{
    PTOTileOp alias = pto_op_decode(PTO_RELEASE_0_58_3, PTO_UNIT_TLSU,
                                    pto_op_row(op)->selector);

    return pto_op_unit(op) != PTO_UNIT_TLSU && !pto_op_is_handoff(op) &&
           (alias == PTO_OP_NONE || !pto_find_schema(alias, PTO_FORM_LOCAL));
}

static const PTOSchema *choose_schema(const PTOBundle *bundle, PTOFault *fault)
{
    const PTOHeader *header = &bundle->header;
    const PTOSchema *schema;

    if (pto_layout_is_matrix(bundle->layout) ||
        pto_layout_is_matrix(bundle->source_layout)) {
        schema = pto_find_schema(bundle->op, PTO_FORM_MATRIX_LAYOUT);
        if (!schema) {
            pto_refuse(fault, PTO_RULE_ATTRIBUTE,
                       "only TLOAD and TSTORE take the layout %s",
                       pto_layout_conversion(header->data.layout)->name);
            fault->illegal = reserved_in_tlsu(bundle->op);
        }
        return schema;
    }
    schema = pto_find_schema(bundle->op, header->shared_count ? PTO_FORM_SHARED
                                                              : PTO_FORM_LOCAL);
    if (!schema) {
        pto_refuse(fault, PTO_RULE_OPERANDS, "it %s B.IOS",
                   header->shared_count ? "takes no" : "needs a");
    }
    return schema;
}

const char *pto_attribute_name(unsigned n)
{
    static const char *const names[] = {
        "DataType", "Layout", "PadValue", "CMode", "RMode", "Sat",
        "Canonicalize",
    };

    return names[n];
}

static bool decode_attributes(PTOBundle *bundle, const PTOSchema *schema,
                              PTOFault *fault)
{
    const PTODataAttributes *data = &bundle->header.data;
    bool given = bundle->header.seen & PTO_SEEN_DATR;
    unsigned type = data->dtype == PTO_DTYPE_NONE ? 0 : data->dtype; /* E7 */
    /* In the order of PTO_ATTR_*. */
    const unsigned fields[] = {
        type, data->layout, data->pad, data->cmode, data->rmode, data->sat,
        data->canonicalize,
    };

    for (size_t n = 0; n < ARRAY_SIZE(fields); n++) {
        if (fields[n] && !(schema->attributes & BIT(n))) {
            return pto_refuse(fault, PTO_RULE_ATTRIBUTE, "%s is %u, not 0",
                              pto_attribute_name(n), fields[n]);
        }
    }
    if (given && schema->attributes & PTO_ATTR_TYPE &&
        data->dtype != PTO_DTYPE_NONE) {
        bundle->second_type = data->dtype;
    }
    bundle->pad = given && schema->attributes & PTO_ATTR_PAD ? data->pad
                                                             : PTO_PAD_NULL;
    return true;
}

static bool grouped_in_pairs(const PTOHeader *header)
{
    for (unsigned n = 0; n + 1 < header->tile_count; n++) {
        if (header->tiles[n].sources != 2 || header->tiles[n].size ||
            !header->tiles[n + 1].sources) {
            return false;
        }
    }
    return true;
}

static bool decode_tiles(PTOBundle *bundle, const PTOSchema *schema,
                         PTOFault *fault)
{
    const PTOHeader *header = &bundle->header;
    unsigned sources = 0, results = 0;

    for (unsigned n = 0; n < header->tile_count; n++) {
        const PTOTileBinding *binding = &header->tiles[n];

        if (sources + binding->sources > PTO_MAX_SOURCES ||
            results + !!binding->size > PTO_MAX_RESULTS) {
            return pto_refuse(fault, PTO_RULE_OPERANDS,
                              "it has more tiles than any operation takes");
        }
        for (unsigned i = 0; i < binding->sources; i++) {
            bundle->source[sources++] = binding->source[i];
        }
        if (binding->size) {
            bundle->result[results].hand = binding->hand;
            bundle->result[results++].size = pto_size_of_code(binding->size);
        }
    }
    bundle->source_count = sources;
    bundle->result_count = results;
    bundle->shared_count = header->shared_count;

    if (!(schema->flags & PTO_OWN_OPERANDS)) {
        if (sources != schema->sources || results != schema->results ||
            header->shared_count != schema->shared) {
            return pto_refuse(fault, PTO_RULE_OPERANDS,
                              "it binds %u sources, %u destinations and %u "
                              "Shared tiles, but takes %u, %u and %u",
                              sources, results, header->shared_count,
                              schema->sources, schema->results, schema->shared);
        }
        if (!(schema->flags & PTO_ANY_GROUPING) && !grouped_in_pairs(header)) {
            return pto_refuse(fault, PTO_RULE_GROUPING,
                              "its operands are spread over %u B.IOTs",
                              header->tile_count);
        }
    }
    if (header->tile_count && !(header->seen & PTO_SEEN_LAST)) {
        return pto_refuse(fault, PTO_RULE_LAST, "no B.IOT is marked last");
    }
    if (header->tile_count && header->tile_mask != bundle->mask) {
        return pto_refuse(fault, PTO_RULE_MASKS, "B.IOT has %s but B.IOS %s",
                          pto_mask_text(header->tile_mask).text,
                          pto_mask_text(bundle->mask).text);
    }
    return true;
}

static bool decode_scalars(PTOBundle *bundle, const PTOSchema *schema,
                           PTOFault *fault)
{
    const PTOScalarBinding *scalars = &bundle->header.scalars;

    if (!bundle->has_scalars) {
        return !(schema->flags & PTO_NEEDS_IOR) ||
               pto_refuse(fault, PTO_RULE_REGISTERS, "it needs a B.IOR");
    }
    if (schema->flags & PTO_NO_IOR) {
        return pto_refuse(fault, PTO_RULE_REGISTERS, "it takes no B.IOR");
    }
    if (scalars->destination) {
        return pto_refuse(fault, PTO_RULE_REGISTERS,
                          "it writes no register, but RegDst is R%u",
                          scalars->destination);
    }
    for (unsigned n = 0; n < PTO_MAX_SCALARS; n++) {
        if (n >= bundle->scalar_count && scalars->source[n]) {
            return pto_refuse(fault, PTO_RULE_REGISTERS,
                              "it reads %u registers, but RegSrc%u is R%u",
                              bundle->scalar_count, n, scalars->source[n]);
        }
        bundle->scalar[n] = scalars->source[n];
    }
    return true;
}

static bool decode_dimensions(const PTOBundle *bundle, const PTOSchema *schema,
                              PTOFault *fault)
{
    unsigned given = bundle->header.dimensions;

    if (schema->dimensions == PTO_DIMS_SHAPE && !(given & 1)) {
        return pto_refuse(fault, PTO_RULE_DIMENSIONS,
                          "LB0, the valid columns, is missing");
    }
    if (schema->dimensions == PTO_DIMS_NONE && given) {
        return pto_refuse(fault, PTO_RULE_DIMENSIONS,
                          "it takes none, but LB%u is given", ctz32(given));
    }
    return true;
}

/* Returns the row of a header that passes. */
static const PTOSchema *decode(PTOBundle *bundle, const PTOConfig *config,
                               PTOFault *fault)
{
    const PTOSchema *schema = choose_schema(bundle, fault);

    if (!schema) {
        return NULL;
    }
    if (!(schema->types & BIT(bundle->type))) {
        pto_refuse(fault, PTO_RULE_TYPE, "it takes no %s",
                   pto_type_name(bundle->type));
        return NULL;
    }
    bundle->schema = schema;
    bundle->scalar_count = schema->scalars;
    return decode_attributes(bundle, schema, fault) &&
           decode_tiles(bundle, schema, fault) &&
           decode_dimensions(bundle, schema, fault) &&
           (!schema->decode || schema->decode(bundle, config, fault)) &&
           decode_scalars(bundle, schema, fault) ? schema : NULL;
}

static void check(PTOBundle *bundle, const PTOConfig *config, PTOFault *fault)
{
    const PTOHeader *header = &bundle->header;
    const PTOLayoutConversion *conversion =
        pto_layout_conversion(header->data.layout);

    *bundle = (PTOBundle) {
        .header = *header,
        .op = header->op,
        .type = header->dtype,
        .second_type = header->dtype,
        .source_layout = conversion->from,
        .layout = conversion->to,
        .has_scalars = header->seen & PTO_SEEN_IOR,
        .mask = header->shared_count ? header->shared_mask :
                header->tile_count ? header->tile_mask :
                header->seen & PTO_SEEN_ZERO_MASK ? 0 : PTO_MASK_ALL,
    };
    if (!bundle->mask) {
        return;
    }
    if (bundle->op == PTO_OP_GMOV ||
        (header->shared_count && pto_op_unit(bundle->op) == PTO_UNIT_CUBE)) {
        bundle->party = PTO_MASK_ALL;
    } else if (header->shared_count) {
        bundle->party = bundle->mask;
    }
    bundle->schema = decode(bundle, config, fault);
}

/* What the accounting of capacity would otherwise work out at every run. */
static void plan_capacity(PTOBundle *bundle)
{
    uint8_t shifts[PTO_HANDS] = { 0 };
    uint64_t read = 0;

    for (unsigned n = 0; n < bundle->source_count; n++) {
        if (!(bundle->schema->source[n] & PTO_SRC_UNREAD) &&
            !(read & BIT_ULL(bundle->source[n]))) {
            read |= BIT_ULL(bundle->source[n]);
            bundle->reads |= BIT(n);
        }
    }
    for (unsigned n = 0; n < bundle->result_count; n++) {
        unsigned hand = bundle->result[n].hand;
        unsigned leaving = (hand + 1) * PTO_HAND_DEPTH - ++shifts[hand];

        bundle->result[n].leaving = leaving;
        bundle->result[n].leaving_read = read & BIT_ULL(leaving);
        bundle->charge += pto_charge(bundle->result[n].size, bundle->mask);
    }
}

void pto_bundle_check(PTOBundle *bundle, const PTOConfig *config)
{
    static uint64_t serials;
    PTOFault fault;

    check(bundle, config, &fault);
    if (bundle->schema) {
        plan_capacity(bundle);
    }
    bundle->serial = qatomic_inc_fetch(&serials);
    for (unsigned n = 0; n < PTO_DIMENSIONS; n++) {
        if (bundle->header.dimensions & BIT(n)) {
            bundle->dimension_mask |= MAKE_64BIT_MASK(16 * n, 16);
        }
    }
}

/* Refusals are rare, so a bundle keeps no words: they are found again. */
void pto_bundle_explain(const PTOBundle *bundle, const PTOConfig *config,
                        PTOFault *fault)
{
    PTOBundle again = { .header = bundle->header };

    check(&again, config, fault);
}
