/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The checker, at translation: the tiles and registers that a header binds
 */
#include "qemu/osdep.h"
#include "state.h"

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
    bundle->result[result].order = ctz32(bundle->result[result].size);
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
    bundle->first_is_spare =
        bundle->consumes & 1 && !bundle->masked && !bundle->header.range_count &&
        !memchr(&bundle->source[1], bundle->source[0], sources - 1);
}

bool pto_decode_tiles(PTOBundle *bundle, const PTOSchema *schema,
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
bool pto_decode_modifiers(const PTOBundle *bundle, const PTOSchema *schema,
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

bool pto_decode_scalars(PTOBundle *bundle, const PTOSchema *schema,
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
