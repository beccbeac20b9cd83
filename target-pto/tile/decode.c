/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The checker, at translation: holds a header to its operation's row
 */
#include "qemu/osdep.h"
#include "ops/mask.h"
#include "verdict.h"

const PTOSchema *pto_find_schema(const PTOTileRelease *release, PTOTileOp op,
                                 PTOForm form)
{
    static const struct {
        const PTOSchema *rows;
        PTOReleases releases;
    } classes[] = {
#define CLASS(name, releases) { pto_##name##_schemas, PTO_IN_##releases },
#include "classes.def"
#undef CLASS
    };
    const PTOSchema *general = NULL;

    if (!pto_op_exists(release->id, op)) {
        return NULL;
    }
    for (size_t n = 0; n < ARRAY_SIZE(classes); n++) {
        for (const PTOSchema *row = classes[n].rows; row->op; row++) {
            PTOReleases releases = row->releases ?: classes[n].releases;

            if (row->op != op || row->form != form ||
                !pto_release_in(release->id, releases)) {
                continue;
            }
            if (releases != PTO_IN_ALL) {
                return row;
            }
            general = row;
        }
    }
    return general;
}

static const PTOSchema *find_form(const PTOBundle *bundle, PTOForm form)
{
    return pto_find_schema(bundle->release, bundle->op, form);
}

static bool reserved_in_tlsu(const PTOBundle *bundle)
{
    PTOTileOp op = bundle->op;
    PTOTileOp alias = pto_op_decode(bundle->release->id, PTO_UNIT_TLSU,
                                    pto_op_row(op)->selector);

    return pto_op_unit(op) != PTO_UNIT_TLSU && !pto_op_is_handoff(op) &&
           !pto_find_schema(bundle->release, alias, PTO_FORM_LOCAL);
}

/* To or from a matrix layout. */
static bool converts_cells(const PTOBundle *bundle)
{
    return pto_layout_is_matrix(bundle->layout) !=
           pto_layout_is_matrix(bundle->source_layout);
}

static bool refuse_layout(const PTOBundle *bundle, PTOFault *fault)
{
    return pto_refuse(fault, PTO_RULE_ATTRIBUTE, "it takes no layout %s",
                      pto_layout_conversion(bundle->header.data.layout)->name);
}

static const PTOSchema *choose_schema(const PTOBundle *bundle, PTOFault *fault)
{
    const PTOHeader *header = &bundle->header;
    bool shared = header->shared_count;
    const PTOSchema *schema = NULL;

    if (converts_cells(bundle) && bundle->release->conversion_selects_tlsu) {
        schema = find_form(bundle, PTO_FORM_MATRIX_LAYOUT);
        if (!schema) {
            pto_refuse(fault, PTO_RULE_ATTRIBUTE,
                       "only TLOAD and TSTORE take the layout %s",
                       pto_layout_conversion(header->data.layout)->name);
            fault->illegal = reserved_in_tlsu(bundle);
        }
        return schema;
    }
    if (header->data.canonicalize) {
        schema = find_form(bundle, shared ? PTO_FORM_SHARED_ATOMIC
                                          : PTO_FORM_ATOMIC);
    } else if (shared && pto_layout_is_of_weights(header->data.layout)) {
        schema = find_form(bundle, PTO_FORM_WEIGHTS);
    }
    if (!shared && !schema && converts_cells(bundle)) {
        schema = find_form(bundle, PTO_FORM_MATRIX_LAYOUT);
    }
    if (!shared && pto_predicate_in_registers(header)) {
        schema = find_form(bundle, PTO_FORM_REGISTER);
    }
    schema = schema ?: find_form(bundle, shared ? PTO_FORM_SHARED
                                                : PTO_FORM_LOCAL);
    if (!schema) {
        pto_refuse(fault, PTO_RULE_OPERANDS, "it %s B.IOS",
                   shared ? "takes no" : "needs a");
    }
    return schema;
}

const char *pto_attribute_name(unsigned n)
{
    static const char *const names[] = {
        "DataType", "Layout", "PadValue", "CMode", "RMode", "Sat",
        "Canonicalize", "CUBE_M16/M32",
    };

    return names[n];
}

static bool decode_layout(const PTOBundle *bundle, const PTOSchema *schema,
                          PTOFault *fault)
{
    unsigned code = bundle->header.data.layout;

    if (!code || schema->flags & PTO_ANY_LAYOUT ||
        schema->form == PTO_FORM_MATRIX_LAYOUT) {
        return true;
    }
    if (converts_cells(bundle) || pto_layout_is_of_weights(code)) {
        return refuse_layout(bundle, fault);
    }
    if (pto_layout_is_matrix(bundle->layout)) {
        return schema->attributes & PTO_ATTR_CELLS ||
               refuse_layout(bundle, fault);
    }
    return schema->attributes & PTO_ATTR_LAYOUT ||
           pto_refuse(fault, PTO_RULE_ATTRIBUTE, "Layout is %u, not 0", code);
}

static bool decode_attributes(PTOBundle *bundle, const PTOSchema *schema,
                              PTOFault *fault)
{
    const PTODataAttributes *data = &bundle->header.data;
    bool given = bundle->header.seen & PTO_SEEN_DATR;
    unsigned type = data->dtype == PTO_DTYPE_NONE ? 0 : data->dtype; /* E7 */
    /* In the order of PTO_ATTR_*; decode_layout() has the second. */
    const unsigned fields[] = {
        type, 0, data->pad, data->cmode, data->rmode, data->sat,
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
    return decode_layout(bundle, schema, fault);
}

static bool decode_dimensions(PTOBundle *bundle, const PTOSchema *schema,
                              PTOFault *fault)
{
    unsigned given = bundle->header.dimensions;

    bundle->dimensions = bundle->release->dimensions[schema->dimensions];
    if (bundle->dimensions == PTO_DIMS_SHAPE && !(given & 1)) {
        return pto_refuse(fault, PTO_RULE_DIMENSIONS,
                          "LB0, the valid columns, is missing");
    }
    if (bundle->dimensions == PTO_DIMS_NONE && given) {
        return pto_refuse(fault, PTO_RULE_DIMENSIONS,
                          "it takes none, but LB%u is given", ctz32(given));
    }
    return true;
}

static bool decode_type(PTOBundle *bundle, const PTOSchema *schema,
                        PTOFault *fault)
{
    const PTOHeader *header = &bundle->header;

    if (bundle->release->type_zero_overrides && header->seen & PTO_SEEN_DATR &&
        header->data.dtype == PTO_FP64 &&
        !(schema->attributes & PTO_ATTR_TYPE) &&
        !(schema->flags & PTO_START_TYPE)) {
        bundle->type = bundle->second_type = PTO_FP64;
    }
    return schema->types & BIT(bundle->type) ||
           pto_refuse(fault, PTO_RULE_TYPE, "it takes no %s",
                      pto_type_name(bundle->type));
}

static bool decode(PTOBundle *bundle, const PTOConfig *config, PTOFault *fault)
{
    const PTOSchema *schema = choose_schema(bundle, fault);

    if (!schema) {
        return false;
    }
    bundle->schema = schema;
    bundle->scalar_count = schema->scalars;
    return decode_type(bundle, schema, fault) &&
           decode_attributes(bundle, schema, fault) &&
           pto_decode_tiles(bundle, schema, fault) &&
           decode_dimensions(bundle, schema, fault) &&
           (!schema->decode || schema->decode(bundle, config, fault)) &&
           pto_decode_modifiers(bundle, bundle->schema, fault) &&
           pto_decode_scalars(bundle, bundle->schema, fault);
}

static void check(PTOBundle *bundle, const PTOConfig *config, PTOFault *fault)
{
    const PTOTileRelease *release = pto_tile_release(config);
    const PTOHeader *header = &bundle->header;
    const PTOLayoutConversion *conversion =
        pto_layout_conversion(header->data.layout);

    *bundle = (PTOBundle) {
        .header = *header,
        .release = release,
        .op = header->op,
        .type = header->dtype,
        .second_type = header->dtype,
        .source_layout = conversion->from,
        .layout = conversion->to,
        .has_scalars = header->scalar_count,
        .mask = header->shared_count ? header->shared_mask :
                header->tile_count ? header->tile_mask :
                header->seen & PTO_SEEN_ZERO_MASK ? 0 : PTO_MASK_ALL,
        .shared_share = release->two_pools ? 0 : UINT32_MAX,
    };
    if (!bundle->mask) {
        return;
    }
    bundle->copies = release->copies(bundle->mask);
    bundle->party = release->party(bundle);
    bundle->exchanges = release->exchanges &&
        (header->shared_count || header->op == PTO_OP_TIMG2COL_GM);
    if (!decode(bundle, config, fault)) {
        bundle->schema = NULL;
        bundle->destination = 0;
    } else if (!bundle->party && !header->shared_count && !bundle->masked &&
               !header->range_count && header->scalar_count < 2) {
        bundle->plain_mask = bundle->mask;
    }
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
    for (unsigned n = 0; n < bundle->shifts; n++) {
        unsigned hand = bundle->result[n].hand;
        unsigned leaving = (hand + 1) * PTO_HAND_DEPTH - ++shifts[hand];

        bundle->result[n].leaving = leaving;
        bundle->result[n].leaving_read = read & BIT_ULL(leaving);
        bundle->charge += bundle->result[n].whole * bundle->copies;
    }
}

void pto_bundle_check(PTOBundle *bundle, const PTOConfig *config,
                      unsigned constant)
{
    static uint64_t serials;
    PTOFault fault;

    check(bundle, config, &fault);
    if (bundle->schema) {
        plan_capacity(bundle);
    }
    bundle->run = pto_bundle_way(bundle);
    bundle->serial = qatomic_inc_fetch(&serials);
    bundle->usual_slot = pto_verdict_slot(bundle, 0);
    for (unsigned n = 0; n < PTO_DIMENSIONS; n++) {
        if (bundle->header.dimensions & ~constant & BIT(n)) {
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
