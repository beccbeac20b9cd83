/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Handoff slots: TPUSH, TPOP and TFREE.  They name entries and shift no hand.
 */
#include "qemu/osdep.h"
#include "state.h"
#include "trace.h"

static bool decode_handoff(PTOBundle *bundle, const PTOConfig *config,
                           PTOFault *fault)
{
    unsigned seen = bundle->header.seen;
    const char *other = seen & PTO_SEEN_DATR ? "B.DATR" :
                        seen & PTO_SEEN_CATR ? "B.CATR" :
                        seen & PTO_SEEN_HINT ? "B.HINT" :
                        bundle->header.dimensions ? "B.DIM" :
                        bundle->header.range_count ? "range" : NULL;

    if (other) {
        return pto_refuse(fault, PTO_RULE_HANDOFF_HEADER, "it has a %s", other);
    }
    if (bundle->source_count == 2 && bundle->source[0] == bundle->source[1]) {
        return pto_refuse(fault, PTO_RULE_DISTINCT, "both operands are %s",
                          pto_tile_name(bundle->source[0]));
    }
    /* The other operands name entries, whose fate the operation decides. */
    bundle->consumes &= bundle->op == PTO_OP_TPUSH;
    return true;
}

static void trace_handoff(const PTORun *run)
{
    const PTOBundle *bundle = run->bundle;

    trace_pto_handoff(env_cpu(run->env)->cpu_index, pto_op_name(bundle->op),
                      pto_source_name(run, 0),
                      bundle->source_count > 1 ? pto_source_name(run, 1) : "-",
                      run->file->slot_charge);
}

static bool check_push(PTORun *run)
{
    run->added = pto_tile_charge(run->src[0]);
    return !run->src[1]->size || run->src[1]->stage == PTO_TILE_CONSUMED ||
           pto_refuse(&run->fault, PTO_RULE_SLOT_FREE, "%s holds %s",
                      pto_source_name(run, 1),
                      pto_shape_text(&run->src[1]->shape).text);
}

static void run_push(PTORun *run)
{
    PTOTileFile *file = run->file;
    PTOTile *slot = run->entry[1];

    *slot = *run->src[0];
    slot->slot = true;
    *pto_origin_of(file, slot) = pto_origin_now(file);
    pto_pool_share(slot->data);
    file->charge += run->added;
    file->slot_charge += run->added;
    trace_handoff(run);
}

/* A tile that was made for other PEs may have no capacity on this one. */
static bool check_pop(PTORun *run)
{
    return run->src[1]->copies ||
           pto_check_readable(run, run->bundle->source[1]);
}

static void run_pop(PTORun *run)
{
    PTOTileFile *file = run->file;
    PTOTile *slot = run->entry[0], *destination = run->entry[1];

    if (file->peak_count) {
        pto_capacity_commit(run); /* the slot is read before it is released */
    }
    pto_pool_share(slot->data);
    pto_pool_drop(&file->pool, destination->data);
    destination->data = slot->data;
    destination->defined = slot->defined;
    destination->pad = slot->pad;
    pto_entry_free(file, slot);
    trace_handoff(run);
}

static bool check_free(PTORun *run)
{
    return run->src[0]->size ||
           pto_refuse(&run->fault, PTO_RULE_ALLOCATED, "%s is free",
                      pto_source_name(run, 0));
}

static void run_free(PTORun *run)
{
    pto_entry_free(run->file, run->entry[0]);
    trace_handoff(run);
}

#define HANDOFF(name)                                                   \
    .op = PTO_OP_##name, .types = PTO_TYPES_ALL, .flags = PTO_NO_IOR,   \
    .dimensions = PTO_DIMS_NONE, .decode = decode_handoff,              \
    .every_source = PTO_SRC_OR_PREDICATE | PTO_SRC_OR_MATRIX

const PTOSchema pto_handoff_schemas[] = {
    { HANDOFF(TPUSH), .sources = 2, .source = { 0, PTO_SRC_UNREAD },
      .check = check_push, .run = run_push },
    { HANDOFF(TPOP), .sources = 2,
      .source = { 0, PTO_SRC_OR_UNDEFINED | PTO_SRC_LIKE_FIRST },
      .check = check_pop, .run = run_pop },
    { HANDOFF(TFREE), .sources = 1, .source = { PTO_SRC_UNREAD },
      .check = check_free, .run = run_free },
    { }
};
