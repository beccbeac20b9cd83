/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Looking at tiles from outside: state, counters and the trace of bundles
 */
#include "qemu/osdep.h"
#include "qemu/lockable.h"
#include "pe/profile.h"
#include "lanes.h"
#include "matrix/operands.h"
#include "peaks.h"
#include "range.h"
#include "shared/shared.h"
#include "trace.h"

const PTOTile *pto_inspect_local(PTOTileFile *file, unsigned selector)
{
    return pto_entry(file, selector);
}

const PTOTile *pto_inspect_shared(PTOTileFile *file, unsigned id)
{
    return &file->core->shared[id].tile;
}

PTOTile pto_inspect_next_shared(PTOTileFile *file, unsigned id)
{
    PTOSharedAssembly *const *assemblies = file->core->exchange->assemblies;
    PTOTile tile = { 0 };

    QEMU_LOCK_GUARD(&file->core->lock);
    if (id < PTO_EXCHANGE_TILES && assemblies[id]) {
        tile = assemblies[id]->tile;
        tile.stage = PTO_TILE_OPEN;
        tile.defined = 0;
        tile.data = NULL;
    }
    return tile;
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

    if (!moves_rows(run->bundle) || run->bundle->masked ||
        run->bundle->header.data.canonicalize) {
        return (uint64_t)run->lane_count * pto_lane_bytes(run);
    }
    FOR_EACH_QUARTER(pe, transfers(run)) {
        bytes += (uint64_t)run->transfer[pe].rect.rows *
                 run->transfer[pe].bytes;
    }
    return bytes;
}

static bool only_stores(const PTOBundle *bundle)
{
    return (bundle->op == PTO_OP_TSTORE && !bundle->header.data.canonicalize) ||
           bundle->op == PTO_OP_TSTORE_SPART || bundle->op == PTO_OP_MSCATTER ||
           bundle->op == PTO_OP_MSCATTER_MASK;
}

/* An atomic update counts as a load and as a store. */
static void measure_transfers(const PTORun *run, PTOCost *cost)
{
    PTOTileOp op = run->bundle->op;

    if (op == PTO_OP_TIMG2COL_GM ||
        run->bundle->schema->form == PTO_FORM_WEIGHTS) {
        cost->of[PTO_COST_LOADED] = run->window_bytes;
        return;
    }
    if (!only_stores(run->bundle)) {
        cost->of[PTO_COST_LOADED] = bytes_moved(run);
    }
    if (op != PTO_OP_TLOAD && op != PTO_OP_MGATHER &&
        op != PTO_OP_MGATHER_MASK) {
        cost->of[PTO_COST_STORED] = bytes_moved(run);
    }
}

static uint64_t active_elements(const PTORun *run)
{
    const PTOShape *shape = &run->dst[0].shape;
    uint64_t count = 0;

    if (!run->active) {
        return (uint64_t)shape->valid_rows * shape->valid_columns;
    }
    for (unsigned row = 0; row < shape->valid_rows; row++) {
        for (unsigned column = 0; column < shape->valid_columns; column++) {
            count += run->active[row * run->active_columns + column];
        }
    }
    return count;
}

/* Of a PE in the mask. */
static PTOCost cost_of(const PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    PTOCost cost = {
        .of[PTO_COST_BUNDLES] = 1,
        .of[PTO_COST_COLLECTIVES] = bundle->party || bundle->exchanges,
    };

    if (bundle->shared_count) {
        cost.of[PTO_COST_PEAK_SHARED] = qatomic_read(&run->file->core->charge);
    }
    if (pto_op_unit(bundle->op) == PTO_UNIT_CUBE) {
        PTOMatrixSize size = pto_matrix_size(run);

        cost.of[PTO_COST_MULTIPLY_ADDS] = (uint64_t)size.m * size.n * size.k;
    } else if (bundle->op == PTO_OP_TFMA) {
        cost.of[PTO_COST_MULTIPLY_ADDS] = active_elements(run);
    } else if (pto_op_unit(bundle->op) == PTO_UNIT_TLSU &&
               bundle->schema->probe && bundle->op != PTO_OP_TPREFETCH) {
        measure_transfers(run, &cost);
    }
    return cost;
}

/* A PE outside the mask does no work, but its results may take capacity. */
static void count_bundle(const PTORun *run)
{
    PTOTileProfile *profile = &run->file->profile;
    PTOCost cost = { };

    if (run->quarters) {
        cost = cost_of(run);
        profile->bundles++;
        profile->last_op = run->bundle->op;
        profile->loaded += cost.of[PTO_COST_LOADED];
        profile->stored += cost.of[PTO_COST_STORED];
    }
    if (pto_profiling) {
        pto_peaks_note(run, pto_profile_add(run->env, *run->registers.bpc,
                                            run->bundle->op, &cost));
    }
}

/* @number is 1 + the range's index, or 0 if there is none. */
static void append_range(GString *text, const PTORun *run, unsigned number)
{
    if (number) {
        const PTORange *range = &run->bundle->header.ranges[number - 1];
        unsigned offset = pto_range_offset(run, range);

        g_string_append_printf(text, "[cells %u-%u%s]", offset,
                               offset + pto_range_cells(range) - 1,
                               range->flags & PTO_RANGE_LAST ? " last" : "");
    }
    g_string_append(text, ", ");
}

/* As in assembly, a source that is kept says so where others are not. */
static bool is_marked_kept(const PTOBundle *bundle, unsigned n)
{
    for (unsigned i = 0; i < bundle->source_count; i++) {
        if (bundle->consumes & BIT(i) &&
            bundle->source[i] == bundle->source[n]) {
            return false;
        }
    }
    return bundle->release->extended_header &&
           (!pto_op_is_handoff(bundle->op) ||
            (bundle->op == PTO_OP_TPUSH && !n));
}

static void append_shared(GString *text, const PTORun *run, unsigned n)
{
    const PTOBundle *bundle = run->bundle;
    const PTOSharedBinding *shared = &bundle->header.shared[n];
    const PTORange *range = pto_shared_range(bundle, n);
    bool written = pto_shared_is_written(bundle, n);

    g_string_append_printf(text, "%sS%u", written ? "->" : "", shared->id);
    if (shared->size) {
        g_string_append_printf(text, "<%uB>", pto_size_of_code(shared->size));
    } else if (!written && !shared->last_use &&
               bundle->release->extended_header) {
        g_string_append(text, ".reuse");
    }
    append_range(text, run, range ? range - bundle->header.ranges + 1 : 0);
}

static void append_tiles(GString *text, const PTORun *run)
{
    const PTOBundle *bundle = run->bundle;

    for (unsigned n = 0; n < bundle->source_count; n++) {
        g_string_append_printf(text, "%s%s", pto_source_name(run, n),
                               is_marked_kept(bundle, n) ? ".reuse" : "");
        append_range(text, run, bundle->subview[n]);
    }
    for (unsigned n = 0; n < bundle->shared_count; n++) {
        append_shared(text, run, n);
    }
    for (unsigned n = 0; n < bundle->result_count; n++) {
        const char *hand = pto_tile_name(bundle->result[n].hand *
                                         PTO_HAND_DEPTH);

        if (bundle->shifts) {
            g_string_append_printf(text, "->%c<%uB>", *hand,
                                   bundle->result[n].whole);
        } else {
            g_string_append_printf(text, "->%s", pto_tile_name(bundle->parent));
        }
        append_range(text, run, bundle->result[n].range);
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

    append_tiles(operands, run);
    append_registers(registers, run);
    trace_pto_bundle(env_cpu(run->env)->cpu_index, pto_op_name(bundle->op),
                     operands->str, pto_shape_text(shape).text, registers->str);
}

void pto_observe_bundle(const PTORun *run)
{
    if (run->file->profiled) {
        count_bundle(run);
    }
    if (run->quarters && trace_event_get_state_backends(TRACE_PTO_BUNDLE)) {
        trace_bundle(run);
    }
}
