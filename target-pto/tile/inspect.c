/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Looking at tiles from outside: state, counters and the trace of bundles
 */
#include "qemu/osdep.h"
#include "state.h"
#include "trace.h"

const PTOTile *pto_inspect_local(PTOTileFile *file, unsigned selector)
{
    return pto_entry(file, selector);
}

const PTOTile *pto_inspect_shared(PTOTileFile *file, unsigned id)
{
    return &file->core->shared[id].tile;
}

uint64_t pto_inspect_local_origin(PTOTileFile *file, unsigned selector)
{
    return pto_origin_of(file, pto_entry(file, selector))->bpc;
}

uint64_t pto_inspect_shared_origin(PTOTileFile *file, unsigned id)
{
    return file->core->shared[id].origin;
}

PTOFaultDetails pto_inspect_take_fault(PTOTileFile *file)
{
    const PTOFault *fault = &file->run.fault;
    PTOFaultDetails details = { 0 };

    if (file->unreported) {
        details.consumer = fault->consumer;
        if (fault->rule == PTO_RULE_CAPACITY || fault->rule == PTO_RULE_LIVE) {
            details.overflow = &fault->overflow;
        }
    }
    file->unreported = false;
    return details;
}

bool pto_inspect_waiting(PTOTileFile *file, PTOTileOp *op, unsigned *party)
{
    if (qatomic_load_acquire(&file->meeting) != PTO_MEETING_WAITING) {
        return false;
    }
    *op = file->waiting_for.op;
    *party = file->waiting_for.party;
    return true;
}

PTOTileUsage pto_inspect_usage(PTOTileFile *file)
{
    return (PTOTileUsage) {
        .capacity = file->core->capacity,
        .local = file->charge,
        .shared = qatomic_read(&file->core->charge),
        .two_pools = pto_tile_release(file->run.config)->two_pools,
    };
}

const PTOTileProfile *pto_inspect_profile(PTOTileFile *file)
{
    file->profiled = true;
    return &file->profile;
}

PTOText pto_shared_operands_text(const PTOHeader *header)
{
    PTOText result = { "" };

    for (unsigned n = 0; n < header->shared_count; n++) {
        const PTOSharedBinding *shared = &header->shared[n];
        size_t used = strlen(result.text);

        snprintf(result.text + used, sizeof(result.text) - used,
                 shared->size ? "%s->S%u<%uB>" : "%sS%u", n ? ", " : "",
                 shared->id, pto_size_of_code(shared->size));
    }
    return result;
}

static bool moves_rows(const PTOBundle *bundle)
{
    return bundle->op == PTO_OP_TLOAD || bundle->op == PTO_OP_TSTORE ||
           bundle->op == PTO_OP_TSTORE_SPART;
}

/* The transfers of a TLOAD or TSTORE, as a mask of quarters. */
static unsigned transfers(const PTORun *run)
{
    return run->bundle->shared_count ? run->quarters : pto_mask_of_pe(0);
}

static uint64_t bytes_moved(const PTORun *run)
{
    uint64_t bytes = 0;

    if (!moves_rows(run->bundle)) {
        return (uint64_t)run->lane_count * pto_type_bits(run->shape.type) / 8;
    }
    FOR_EACH_QUARTER(pe, transfers(run)) {
        bytes += (uint64_t)run->transfer[pe].rect.rows *
                 run->transfer[pe].bytes;
    }
    return bytes;
}

static void count_bundle(const PTORun *run)
{
    PTOTileProfile *profile = &run->file->profile;

    profile->bundles++;
    profile->last_op = run->bundle->op;
    switch (run->bundle->op) {
    case PTO_OP_TLOAD:
    case PTO_OP_MGATHER:
    case PTO_OP_MGATHER_MASK:
        profile->loaded += bytes_moved(run);
        break;
    case PTO_OP_MGATHER_CAS:
        profile->loaded += bytes_moved(run);
        /* fall through */
    case PTO_OP_TSTORE:
    case PTO_OP_TSTORE_SPART:
    case PTO_OP_MSCATTER:
    case PTO_OP_MSCATTER_MASK:
        profile->stored += bytes_moved(run);
        break;
    default:
        break;
    }
}

static void append_tiles(GString *text, const PTOBundle *bundle)
{
    for (unsigned n = 0; n < bundle->source_count; n++) {
        g_string_append_printf(text, "%s, ", pto_tile_name(bundle->source[n]));
    }
    if (bundle->shared_count) {
        g_string_append_printf(text, "%s, ",
                               pto_shared_operands_text(&bundle->header).text);
    }
    for (unsigned n = 0; n < bundle->result_count; n++) {
        const char *hand = pto_tile_name(bundle->result[n].hand *
                                         PTO_HAND_DEPTH);

        g_string_append_printf(text, "->%c<%uB>, ", *hand,
                               bundle->result[n].size);
    }
    g_string_append_printf(text, "mask=%s", pto_mask_text(bundle->mask).text);
}

static void append_registers(GString *text, const PTORun *run)
{
    const PTOBundle *bundle = run->bundle;

    if (moves_rows(bundle)) {
        const PTOTransfer *first = &run->transfer[clz32(transfers(run)) - 28];

        g_string_append_printf(text, ", base 0x%" PRIx64 ", stride %" PRId64,
                               first->base, first->stride);
        return;
    }
    for (unsigned n = 0; bundle->has_scalars && n < bundle->scalar_count; n++) {
        g_string_append_printf(text, ", %s 0x%" PRIx64,
                               !n && bundle->schema->probe ? "base" : "scalar",
                               run->scalar[n]);
    }
}

static void trace_bundle(const PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    const PTOShape *shape = bundle->result_count ? &run->dst[0].shape
                                                 : &run->shape;
    g_autoptr(GString) operands = g_string_new(NULL);
    g_autoptr(GString) registers = g_string_new(NULL);

    append_tiles(operands, bundle);
    append_registers(registers, run);
    trace_pto_bundle(env_cpu(run->env)->cpu_index, pto_op_name(bundle->op),
                     operands->str, pto_shape_text(shape).text, registers->str);
}

void pto_observe_bundle(const PTORun *run)
{
    if (!run->quarters) {
        return;
    }
    if (run->file->profiled) {
        count_bundle(run);
    }
    if (trace_event_get_state_backends(TRACE_PTO_BUNDLE)) {
        trace_bundle(run);
    }
}
