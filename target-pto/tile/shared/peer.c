/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * GMOV of 0.59.1
 *
 * All four PEs meet, and each names the PE whose Local tile it copies.  Only
 * the tiles that are named need be there, and only they are consumed.
 */
#include "qemu/osdep.h"
#include "shared.h"

/* Without other PEs, every number names this one. */
static PTOTileFile *owner_of(const PTORun *run)
{
    return run->file->core->pes[run->scalar[0]] ?: run->file;
}

static const PTOTile *source_of(const PTORun *run)
{
    return pto_entry(owner_of(run), run->bundle->source[0]);
}

static bool is_copied(const PTORun *run)
{
    FOR_EACH_QUARTER(pe, run->bundle->mask) {
        const PTOTileFile *peer = run->file->core->pes[pe];

        if (peer && peer->run.scalar[0] == run->file->pe) {
            return true;
        }
    }
    return pto_is_alone(run->file);
}

static bool decode_peer(PTOBundle *bundle, const PTOConfig *config,
                        PTOFault *fault)
{
    return !bundle->subview[0] ||
           pto_refuse(fault, PTO_RULE_SUBVIEW, "it copies only whole tiles");
}

static bool check_owner(PTORun *run)
{
    PTORun *owner = &owner_of(run)->run;
    unsigned selector = run->bundle->source[0];

    if (owner->bundle->source[0] != selector) {
        return pto_refuse(&run->fault, PTO_RULE_SAME_BUNDLE,
                          "PE%u binds %s but PE%u does not", run->file->pe,
                          pto_tile_name(selector), owner->file->pe);
    }
    if (!pto_check_readable(owner, selector)) {
        PTOFault fault = owner->fault;

        return pto_refuse(&run->fault, fault.rule, "PE%u's %s", owner->file->pe,
                          fault.values);
    }
    return true;
}

static bool refuse_source(PTORun *run, PTORule rule, const char *wanted)
{
    const PTOTile *source = source_of(run);

    return pto_refuse(&run->fault, rule,
                      "PE%u's %s is %s in %u bytes, not %s in %u",
                      owner_of(run)->pe, pto_source_name(run, 0),
                      pto_shape_text(&source->shape).text, source->size, wanted,
                      run->bundle->result[0].size);
}

static bool check_peer(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    const PTOTile *source;

    if (run->scalar[0] >= PTO_QUARTERS) {
        return pto_refuse(&run->fault, PTO_RULE_SCALAR,
                          "the peer is %" PRIu64 ", not 0 to 3", run->scalar[0]);
    }
    if (!check_owner(run)) {
        return false;
    }
    source = source_of(run);
    if (source->shape.predicate) {
        return refuse_source(run, PTO_RULE_KIND, "numbers");
    }
    if (source->shape.type != bundle->type) {
        return refuse_source(run, PTO_RULE_SOURCE_TYPE,
                             pto_type_name(bundle->type));
    }
    if (source->shape.layout != bundle->layout) {
        return refuse_source(run, PTO_RULE_LAYOUT,
                             pto_layout_name(bundle->layout));
    }
    if (source->size != bundle->result[0].size) {
        return refuse_source(run, PTO_RULE_SIZE, "the same");
    }
    run->shape = source->shape;
    run->consumes = is_copied(run) ? bundle->consumes : 0;
    return pto_result_wide(run, 0, source->shape);
}

static void run_peer(PTORun *run)
{
    const PTOTile *source = source_of(run);

    pto_tile_copy(&run->dst[0], 0, 0, source, pto_valid_rect(&source->shape));
    run->dst[0].pad = source->pad;
}

const PTOSchema pto_peer_schemas[] = {
    { .op = PTO_OP_GMOV, .types = PTO_TYPES_ALL,
      .attributes = PTO_ATTR_LAYOUT | PTO_ATTR_CELLS, .flags = PTO_OWN_RESULT,
      .dimensions = PTO_DIMS_NONE, .sources = 1, .results = 1, .scalars = 1,
      .every_source = PTO_SRC_UNREAD, /* unchecked, but it counts as live */
      .decode = decode_peer, .check = check_peer, .run = run_peer },
    { }
};
