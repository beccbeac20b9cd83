/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Running a bundle: resolve names, check, compute, then shift the hands
 */
#include "qemu/osdep.h"
#include "exec/translation-block.h"
#include "exec/exec-all.h"
#include "state.h"
#include "trace/trace-target_pto.h"

static const struct {
    const char *name, *sentence;
} rules[PTO_RULE_COUNT] = {
#define RULE(identifier, name, sentence) { name, sentence },
#include "rules.def"
#undef RULE
};

void pto_run_raise(CPUPTOState *env, PTOTileOp op, uintptr_t ra)
{
    const PTOFault *fault = &env->tiles->run.fault;
    char reason[sizeof(fault->values) + 160];

    snprintf(reason, sizeof(reason), "%s: %s [%s: %s]", pto_op_name(op),
             fault->values, rules[fault->rule].name,
             rules[fault->rule].sentence);
    switch (fault->rule) {
    case PTO_RULE_ALIGNED:
        pto_raise(env, PTO_TRAP_DATA_ALIGN_FAULT, fault->address, ra, "%s",
                  reason);
    case PTO_RULE_MAPPED:
        pto_raise(env, PTO_TRAP_DATA_PAGE_FAULT, fault->address, ra, "%s",
                  reason);
    default:
        pto_raise_here(env, fault->illegal ? PTO_TRAP_ILLEGAL_INST
                                           : PTO_TRAP_BUNDLE_TRAP,
                       ra, "%s", reason);
    }
}

void *pto_scratch(PTORun *run, uint32_t size)
{
    PTOTileFile *file = run->env->tiles;

    g_assert(file->held_count < PTO_MAX_HELD);
    return file->held[file->held_count++] = pto_pool_take(&file->pool,
                                                          MAX(size, 1));
}

PTORun *pto_run_begin(CPUPTOState *env, const PTOBundle *bundle,
                      CPUPTOState *host, uintptr_t ra)
{
    PTOTileFile *file = env->tiles;
    PTORun *run = &file->run;

    pto_drop_held(file);
    run->bundle = bundle;
    run->host = host;
    run->ra = ra;
    run->quarters = bundle->mask & file->self;
    run->new_shared.size = 0;
    run->pushed = 0;
    for (unsigned n = 0; n < PTO_MAX_SCALARS; n++) {
        run->scalar[n] = env->gpr[bundle->scalar[n]];
    }
    for (unsigned n = 0; n < bundle->source_count; n++) {
        run->src[n] = run->entry[n] = pto_entry(file, bundle->source[n]);
    }
    for (unsigned n = 0; n < bundle->shared_count; n++) {
        run->shared[n] = &env->core->shared[bundle->header.shared[n].id];
    }
    return run;
}

bool pto_run_check(PTORun *run)
{
    if (unlikely(!run->bundle->schema)) {
        pto_bundle_explain(run->bundle, run->config, &run->fault);
        return false;
    }
    return pto_check_operands(run) && pto_capacity_check(run);
}

/* What B.CATR asks of a bundle that accesses memory. */
static void order_accesses(const PTORun *run)
{
    CPUState *cs = env_cpu(run->host);
    unsigned control = run->bundle->header.control;

    if (control & PTO_CATR_ATOMIC && tcg_cflags_has(cs, CF_PARALLEL) &&
        !cpu_in_exclusive_context(cs)) {
        cpu_loop_exit_atomic(cs, run->ra);
    }
    if (control & (PTO_CATR_ACQUIRE | PTO_CATR_RELEASE)) {
        smp_mb(); /* with the guest's other barriers */
    }
}

bool pto_run_probe(PTORun *run)
{
    const PTOSchema *schema = run->bundle->schema;

    if (!schema->probe) {
        return true;
    }
    if (unlikely(run->bundle->header.control)) {
        order_accesses(run);
    }
    return schema->probe(run);
}

void pto_run_compute(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;

    for (unsigned n = 0; n < bundle->result_count; n++) {
        PTOTile *result = &run->dst[n];

        if (unlikely(!run->quarters)) {
            result->defined = 0;
            result->data = NULL;
        } else if (!result->data) {
            result->data = pto_scratch(run, result->size);
        }
    }
    if (likely(run->quarters)) {
        bundle->schema->run(run);
    }
}

void pto_run_commit(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    PTOTileFile *file = run->env->tiles;

    if (unlikely(file->profiled ||
                 trace_event_get_state_backends(TRACE_PTO_BUNDLE))) {
        pto_observe_bundle(run);
    }
    if (file->peak_count || run->live) {
        pto_capacity_commit(run);
    }
    for (unsigned n = 0; n < bundle->result_count; n++) {
        unsigned hand = bundle->result[n].hand;
        PTOTile *entry;

        file->newest[hand] = (file->newest[hand] - 1U) % PTO_HAND_DEPTH;
        entry = pto_entry(file, hand * PTO_HAND_DEPTH);

        /* The result may share the buffer of the tile that it shifts out. */
        pto_pool_share(run->dst[n].data);
        pto_entry_release(file, entry);
        pto_entry_fill(file, entry, &run->dst[n]);
        pto_pool_drop(&file->pool, entry->data);
    }
    pto_drop_held(file);
}

/* A PE outside the mask only keeps its names in step with the others. */
static void run_outside_mask(CPUPTOState *env, const PTOBundle *bundle,
                             uintptr_t ra)
{
    PTORun *run;

    if (!bundle->schema || !bundle->result_count) {
        return;
    }
    run = pto_run_begin(env, bundle, env, ra);
    pto_describe_undefined(run);
    if (!pto_capacity_check(run)) {
        pto_run_raise(env, bundle->op, ra);
    }
    pto_run_compute(run);
    pto_run_commit(run);
}

void pto_bundle_run(CPUPTOState *env, const PTOBundle *bundle, uintptr_t ra)
{
    PTORun *run;

    if (unlikely(!bundle->schema) && bundle->mask &&
        !pto_op_implemented(bundle->op)) {
        pto_stop_machine(env, ra, "%s is not implemented",
                         pto_op_name(bundle->op));
    }
    if (bundle->party & env->tiles->self) {
        pto_collective_run(env, bundle, ra);
        return;
    }
    if (unlikely(!(bundle->mask & env->tiles->self))) {
        run_outside_mask(env, bundle, ra);
        return;
    }

    run = pto_run_begin(env, bundle, env, ra);
    if (unlikely(!pto_run_check(run) || !pto_run_probe(run))) {
        pto_run_raise(env, bundle->op, ra);
    }
    pto_run_compute(run);
    pto_run_commit(run);
}
