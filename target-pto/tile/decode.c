/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The checker, at translation: holds a header to its operation's row
 */
#include "qemu/osdep.h"
#include "ops/mask.h"
#include "state.h"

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

/* 1 + the index of the range of a B.IOT that has @flags among @mask, or 0. */
static unsigned find_range(const PTOHeader *header, unsigned binding,
                           unsigned mask, unsigned flags)
{
    for (unsigned n = 0; n < header->range_count; n++) {
        const PTORange *range = &header->ranges[n];

        if (range->binding == binding &&
            (range->flags & (mask | PTO_RANGE_SHARED)) == flags) {
            return n + 1;
        }
    }
    return 0;
}

/* Adds a B.IOT's operands.  Returns false if there are too many. */
static bool list_binding(PTOBundle *bundle, unsigned n)
{
    const PTOHeader *header = &bundle->header;
    const PTOTileBinding *binding = &header->tiles[n];
    unsigned range = find_range(header, n, PTO_RANGE_ASSEMBLE,
                                PTO_RANGE_ASSEMBLE);
    bool continues = range && !binding->size;
    unsigned sources = binding->sources - continues;
    unsigned result = bundle->result_count;

    if (bundle->source_count + sources > PTO_MAX_SOURCES ||
        result + (binding->size || continues) > PTO_MAX_RESULTS) {
        return false;
    }
    for (unsigned i = 0; i < sources; i++) {
        unsigned source = bundle->source_count++;

        bundle->source[source] = binding->source[i];
        bundle->subview[source] =
            find_range(header, n, PTO_RANGE_ASSEMBLE | PTO_RANGE_SECOND,
                       i ? PTO_RANGE_SECOND : 0);
        bundle->consumes |= extract32(binding->last_use, i, 1) << source;
    }
    if (continues) {
        bundle->parent = binding->source[sources];
        bundle->result[result].hand = bundle->parent / PTO_HAND_DEPTH;
    } else if (binding->size) {
        bundle->result[result].hand = binding->hand;
        bundle->result[result].whole = pto_size_of_code(binding->size);
        bundle->shifts++;
    } else {
        return true;
    }
    bundle->result[result].range = range;
    bundle->result[result].size =
        pto_size_of_code(range ? header->ranges[range - 1].size
                               : binding->size);
    bundle->result_count++;
    return true;
}

static bool list_tiles(PTOBundle *bundle, PTOFault *fault)
{
    const PTOHeader *header = &bundle->header;

    for (unsigned n = 0; n < header->tile_count; n++) {
        if (bundle->shifts != bundle->result_count) {
            return pto_refuse(fault, PTO_RULE_GROUPING,
                              "a B.IOT follows the tile that it continues");
        }
        if (!list_binding(bundle, n)) {
            return pto_refuse(fault, PTO_RULE_OPERANDS,
                              "it has more tiles than any operation takes");
        }
    }
    bundle->shared_count = header->shared_count;
    return !bundle->shifts || bundle->shifts == bundle->result_count ||
           pto_refuse(fault, PTO_RULE_OPERANDS,
                      "it continues one tile and makes another");
}

static bool decode_mask(PTOBundle *bundle, PTOFault *fault)
{
    const PTOTileRelease *release = bundle->release;
    const PTODataAttributes *data = &bundle->header.data;

    if (release->decode_mask && !release->decode_mask(bundle, fault)) {
        return false;
    }
    return bundle->masked || !(data->pred_inv | data->zero) ||
           pto_refuse(fault, PTO_RULE_ATTRIBUTE,
                      "%s is set, but there is no execution mask",
                      data->zero ? "Zero" : "PredInv");
}

/* A tile is kept if any source keeps it, and an execution mask always. */
static void settle_last_uses(PTOBundle *bundle)
{
    unsigned sources = bundle->source_count - bundle->mask_sources;
    unsigned marked = bundle->consumes;
    uint64_t settled = 0;

    for (unsigned n = 0; n < sources; n++) {
        settled |= marked & BIT(n) ? 0 : BIT_ULL(bundle->source[n]);
    }
    bundle->consumes = 0;
    for (unsigned n = 0; n < sources; n++) {
        if (!(settled & BIT_ULL(bundle->source[n]))) {
            settled |= BIT_ULL(bundle->source[n]);
            bundle->consumes |= BIT(n);
        }
    }
}

static bool decode_tiles(PTOBundle *bundle, const PTOSchema *schema,
                         PTOFault *fault)
{
    const PTOHeader *header = &bundle->header;
    unsigned sources, results;

    if (!list_tiles(bundle, fault) || !decode_mask(bundle, fault)) {
        return false;
    }
    settle_last_uses(bundle);
    sources = bundle->source_count - bundle->mask_sources;
    results = bundle->result_count;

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

/* What the row has not taken on must not be there. */
static bool decode_modifiers(const PTOBundle *bundle, const PTOSchema *schema,
                             PTOFault *fault)
{
    const PTOHeader *header = &bundle->header;

    for (unsigned n = 0; n < header->range_count; n++) {
        unsigned flags = header->ranges[n].flags;

        if (flags & PTO_RANGE_SHARED ? !(schema->flags & PTO_SHARED_RANGES) :
            flags & PTO_RANGE_ASSEMBLE && schema->flags & PTO_NO_PARTS) {
            return pto_refuse(fault, PTO_RULE_OPERANDS, "it takes no %s",
                              flags & PTO_RANGE_ASSEMBLE ? "B.ASSEMBLE"
                                                         : "B.SUBVIEW");
        }
    }
    for (unsigned n = 0; n < header->shared_count; n++) {
        if (header->shared[n].last_use && !bundle->consumes_shared) {
            return pto_refuse(fault, PTO_RULE_OPERANDS,
                              "it cannot consume S%u", header->shared[n].id);
        }
    }
    return true;
}

static bool decode_register_commands(PTOBundle *bundle, const PTOSchema *schema,
                                     unsigned registers, PTOFault *fault)
{
    const PTOHeader *header = &bundle->header;
    unsigned commands = registers > PTO_IOR_SOURCES ? 2 : 1;

    if (!header->scalar_count && commands == 1) {
        return !(schema->flags & PTO_NEEDS_IOR) ||
               pto_refuse(fault, PTO_RULE_REGISTERS, "it needs a B.IOR");
    }
    if (schema->flags & PTO_NO_IOR && !bundle->mask_scalars) {
        return pto_refuse(fault, PTO_RULE_REGISTERS, "it takes no B.IOR");
    }
    if (header->scalar_count != commands) {
        return pto_refuse(fault, PTO_RULE_REGISTERS,
                          "its %u registers take %u B.IOR, not %u", registers,
                          commands, header->scalar_count);
    }
    if (header->scalars[commands - 1].mask_present && !bundle->mask_scalars) {
        return pto_refuse(fault, PTO_RULE_REGISTERS,
                          "it takes no execution mask in registers");
    }
    bundle->destination = header->scalars[0].destination;
    return !bundle->destination || schema->flags & PTO_WRITES_GPR ||
           pto_refuse(fault, PTO_RULE_REGISTERS,
                      "it writes no register, but RegDst is R%u",
                      bundle->destination);
}

static bool decode_scalars(PTOBundle *bundle, const PTOSchema *schema,
                           PTOFault *fault)
{
    unsigned registers = bundle->scalar_count + bundle->mask_scalars;

    if (!decode_register_commands(bundle, schema, registers, fault)) {
        return false;
    }
    for (unsigned n = 0; n < PTO_MAX_SCALARS; n++) {
        unsigned gpr = bundle->header.scalars[n / PTO_IOR_SOURCES]
                           .source[n % PTO_IOR_SOURCES];

        if (n >= registers && gpr) {
            return pto_refuse(fault, PTO_RULE_REGISTERS,
                              "it reads %u registers, but RegSrc%u is R%u",
                              registers, n, gpr);
        }
        bundle->scalar[n] = gpr;
    }
    return true;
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
           decode_tiles(bundle, schema, fault) &&
           decode_dimensions(bundle, schema, fault) &&
           (!schema->decode || schema->decode(bundle, config, fault)) &&
           decode_modifiers(bundle, bundle->schema, fault) &&
           decode_scalars(bundle, bundle->schema, fault);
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
