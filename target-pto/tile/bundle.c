/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Running a bundle: resolve names, check, compute, then shift the hands
 *
 * Each step is written once, and is inlined into a copy of the whole for each
 * of the usual numbers of operands.  That is the short way, and repeat.c has a
 * shorter.  Collectives, ranges and execution masks take the exported steps,
 * which do everything.  A bundle's way is chosen when it is translated.
 */
#include "qemu/osdep.h"
#include "qemu/log.h"
#include "qemu/plugin.h"
#include "pe/warning.h"
#include "exec/translation-block.h"
#include "pe/trap.h"
#include "range.h"
#include "verdict.h"

static const struct {
    const char *name, *sentence;
} rules[PTO_RULE_COUNT] = {
#define RULE(identifier, name, sentence) { name, sentence },
#include "rules.def"
#undef RULE
};

void pto_run_raise(PTOTileFile *file, PTOTileOp op, uintptr_t ra)
{
    CPUPTOState *env = file->run.env;
    const PTOFault *fault = &file->run.fault;
    char reason[sizeof(fault->values) + 160];

    snprintf(reason, sizeof(reason), "%s: %s [%s: %s]", pto_op_name(op),
             fault->values, rules[fault->rule].name,
             rules[fault->rule].sentence);
    file->unreported = true;
    switch (fault->rule) {
    case PTO_RULE_ALIGNED:
        pto_raise(env, PTO_TRAP_DATA_ALIGN_FAULT, fault->address, ra, "%s",
                  reason);
    case PTO_RULE_MAPPED:
        pto_raise_for(env, PTO_TRAP_DATA_PAGE_FAULT,
                      fault->space == env || !file->run.config->mmu
                          ? fault->cause : PTO_CAUSE_PEER,
                      fault->address, ra, "%s", reason);
    default:
        pto_raise_here(env, fault->illegal ? PTO_TRAP_ILLEGAL_INST
                                           : PTO_TRAP_BUNDLE_TRAP,
                       ra, "%s", reason);
    }
}

void *pto_scratch(PTORun *run, uint32_t size)
{
    PTOTileFile *file = run->file;

    g_assert(file->held_count < PTO_MAX_HELD);
    return file->held[file->held_count++] = pto_pool_take(&file->pool,
                                                          MAX(size, 1));
}

/* Frees what a bundle no longer needs, also one that was cut short. */
void pto_run_tidy(PTOTileFile *file)
{
    PTORun *run = &file->run;

    while (file->held_count) {
        pto_pool_drop(&file->pool, file->held[--file->held_count]);
    }
    while (run->owned) {
        pto_pool_drop(&file->pool, run->dst[--run->owned].data);
    }
}

/* What the steps work on, in the host's registers. */
typedef struct Step {
    PTOTileFile *file;
    const PTOBundle *bundle;
    unsigned sources, results;
} Step;

static inline QEMU_ALWAYS_INLINE
Step step_of(PTOTileFile *file, const PTOBundle *bundle)
{
    return (Step) { file, bundle, bundle->source_count, bundle->result_count };
}

static inline QEMU_ALWAYS_INLINE
void begin(Step s, uintptr_t ra)
{
    PTORun *run = &s.file->run;

    if (unlikely(s.file->held_count | run->owned)) {
        pto_run_tidy(s.file);
    }
    run->bundle = s.bundle;
    run->ra = ra;
    run->quarters = s.bundle->mask & s.file->self;
    run->added = s.bundle->charge;
    run->live = 0;
    run->active = NULL;
    run->scalar[0] = run->registers.gpr[s.bundle->scalar[0]];
    run->scalar[1] = run->registers.gpr[s.bundle->scalar[1]];
    run->scalar[2] = run->registers.gpr[s.bundle->scalar[2]];
    for (unsigned n = 0; n < s.sources; n++) {
        run->src[n] = run->entry[n] = pto_entry(s.file, s.bundle->source[n]);
    }
}

/* All other code on a PE's thread keeps the FPU's mode, as the ABI says. */
static bool has_plugins(void)
{
#ifdef CONFIG_PLUGIN
    return !bitmap_empty(current_cpu->plugin_state->event_mask,
                         QEMU_PLUGIN_EV_MAX);
#else
    return false;
#endif
}

static PTOVerdict *own_verdict(PTOTileFile *file, size_t slot)
{
    if (file->verdicts == pto_no_verdicts) {
        file->verdicts = g_new0(PTOVerdict, ARRAY_SIZE(pto_no_verdicts));
    }
    return &file->verdicts[slot];
}

static bool __attribute__((noinline))
check_and_remember(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    uint64_t dimensions = pto_dimensions_of(run->file, bundle);

    if (!pto_check_operands(run)) {
        return false;
    }
    if (bundle->source_count <= PTO_VERDICT_SOURCES && !bundle->shared_count &&
        pto_check_repeatable(run)) {
        PTOVerdict *verdict =
            own_verdict(run->file, pto_verdict_slot(bundle, dimensions));

        verdict->serial = bundle->serial;
        verdict->dimensions = dimensions;
        for (unsigned n = 0; n < bundle->source_count; n++) {
            verdict->source[n] = pto_key_of(run->src[n]);
        }
        verdict->shape = run->shape;
        verdict->result = run->dst[0];
        verdict->prepared = NULL;
        if (bundle->plain_mask && bundle->schema->call) {
            verdict->call = bundle->schema->call(run);
            verdict->prepared = pto_kernel_prepare(
                verdict->call.kernel, &verdict->call.args, !has_plugins());
            verdict->call.keeps_b = verdict->call.args.b;
            verdict->may_overwrite = bundle->first_is_spare &&
                pto_kernel_suits_in_place(verdict->call.kernel,
                                          &verdict->call.args);
        }
    }
    return true;
}

static inline QEMU_ALWAYS_INLINE
bool check_operands(Step s, PTOVerdict **known)
{
    PTORun *run = &s.file->run;
    PTOVerdict *verdict = pto_verdict_on(s.file, s.bundle, run->src, s.sources);

    if (unlikely(!verdict)) {
        return check_and_remember(run);
    }
    *known = verdict;
    run->shape = verdict->shape;
    if (s.results) {
        run->dst[0] = verdict->result;
    }
    return true;
}

static inline QEMU_ALWAYS_INLINE
bool check_capacity(Step s)
{
    PTORun *run = &s.file->run;

    return likely(!s.file->profiled &&
                  pto_has_ample_room(s.file, s.bundle, run->added)) ||
           pto_capacity_check(run);
}

static inline QEMU_ALWAYS_INLINE
bool check(Step s, PTOVerdict **known)
{
    const PTOSchema *schema = s.bundle->schema;

    return check_operands(s, known) &&
           (!schema->check || schema->check(&s.file->run)) && check_capacity(s);
}

/* What B.CATR asks of a bundle that accesses memory. */
static void order_accesses(const PTORun *run)
{
    CPUState *cs = current_cpu;
    unsigned control = run->bundle->header.control;

    if (control & PTO_CATR_ATOMIC && tcg_cflags_has(cs, CF_PARALLEL) &&
        !cpu_in_exclusive_context(cs)) {
        cpu_loop_exit_atomic(cs, run->ra);
    }
    if (control & PTO_CATR_RELEASE) {
        smp_mb(); /* its loads come after earlier stores, too */
    }
}

static inline QEMU_ALWAYS_INLINE
bool probe(Step s)
{
    const PTOSchema *schema = s.bundle->schema;

    if (!schema->probe) {
        return true;
    }
    if (unlikely(s.bundle->header.control)) {
        order_accesses(&s.file->run);
    }
    return schema->probe(&s.file->run);
}

static inline QEMU_ALWAYS_INLINE
void compute(Step s, PTOVerdict *known)
{
    PTORun *run = &s.file->run;

    for (unsigned n = 0; n < s.results; n++) {
        PTOTile *result = &run->dst[n];

        if (likely(!result->data)) {
            /* The bundle's size is at hand before the checks have ended. */
            result->data = pto_pool_take_order(&s.file->pool,
                                               s.bundle->result[n].order);
        } else {
            pto_pool_share(result->data);
        }
    }
    run->owned = s.results;
    if (known && known->prepared) {
        pto_call_bind(&known->call, run->dst[0].data, run->src, s.sources,
                      run->scalar);
        pto_call_again(run, known);
    } else {
        s.bundle->schema->run(run);
    }
    if (unlikely(s.bundle->header.control & PTO_CATR_ACQUIRE)) {
        smp_mb(); /* its stores come before later loads, too */
    }
}

static inline QEMU_ALWAYS_INLINE
void commit(Step s, unsigned consumed)
{
    PTOTileFile *file = s.file;
    PTORun *run = &file->run;

    if (unlikely(pto_is_observed(file))) {
        pto_observe_bundle(run);
    }
    if (file->peak_count || run->live) {
        pto_capacity_commit(run);
    }
    for (; consumed; consumed &= consumed - 1) {
        pto_entry_consume(file, run->entry[ctz32(consumed)]);
    }
    for (unsigned n = 0; n < s.results; n++) {
        pto_hand_push(file, s.bundle->result[n].hand, &run->dst[n]);
    }
    file->serial++;
    run->owned = 0;
}

PTORun *pto_run_begin(PTOTileFile *file, const PTOBundle *bundle, uintptr_t ra)
{
    PTORun *run = &file->run;

    begin(step_of(file, bundle), ra);
    run->watched.length = 0;
    run->new_shared.size = 0;
    run->consumes = run->quarters ? bundle->consumes : 0;
    if (!run->quarters && bundle->release->two_pools) {
        run->added = 0;
    }
    for (unsigned n = PTO_IOR_SOURCES; n < PTO_MAX_SCALARS; n++) {
        run->scalar[n] = run->registers.gpr[bundle->scalar[n]];
    }
    for (unsigned n = 0; n < bundle->shared_count; n++) {
        run->shared[n] = &file->core->shared[bundle->header.shared[n].id];
    }
    return run;
}

bool pto_run_check(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    Step s = step_of(run->file, bundle);
    bool ranges = bundle->header.range_count;
    PTOVerdict *unused;

    if (!bundle->schema) {
        pto_bundle_explain(bundle, run->config, &run->fault);
        return false;
    }
    return (!ranges || pto_subviews_take(run)) && check_operands(s, &unused) &&
           (!bundle->masked || bundle->release->check_mask(run)) &&
           (!bundle->schema->check || bundle->schema->check(run)) &&
           (!ranges || pto_assembly_check(run)) && check_capacity(s);
}

bool pto_run_probe(PTORun *run)
{
    return probe(step_of(run->file, run->bundle));
}

void pto_run_compute(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;

    if (run->quarters) {
        compute(step_of(run->file, bundle), NULL);
        if (bundle->masked) {
            bundle->release->finish_mask(run);
        }
    }
    for (unsigned n = 0; n < bundle->result_count; n++) {
        PTOTile *result = &run->dst[n];

        if (!run->quarters) {
            result->defined = 0;
            result->copies = bundle->release->two_pools ? 0 : result->copies;
            result->data = NULL;
        } else if (!result->defined) {
            pto_pool_drop(&run->file->pool, g_steal_pointer(&result->data));
        }
    }
}

void pto_run_commit(PTORun *run)
{
    Step s = step_of(run->file, run->bundle);

    if (run->bundle->header.range_count) {
        pto_assembly_write(run);
    }
    s.results = run->bundle->shifts;
    commit(s, run->consumes);
}

/* Easily overlooked, where a narrow mask was chosen only to save room. */
static void warn_of_skip(const PTOTileFile *file, const PTOBundle *bundle,
                         uintptr_t ra)
{
    static bool warned;

    if (bundle->mask && !bundle->party && !bundle->exchanges &&
        !qatomic_xchg(&warned, true)) {
        pto_log_guest_error(ra, "PE%u of core %u skips %s, whose mask %s "
                            "leaves it out; later skips are not reported",
                            file->pe, file->core->id, pto_op_name(bundle->op),
                            pto_mask_text(bundle->mask).text);
    }
}

/* A PE outside the mask only keeps its names in step with the others. */
void pto_run_outside_mask(PTOTileFile *file, const PTOBundle *bundle,
                          uintptr_t ra)
{
    PTORun *run;

    if (qemu_loglevel_mask(LOG_GUEST_ERROR)) {
        warn_of_skip(file, bundle, ra);
    }
    if (!bundle->schema || !bundle->result_count) {
        return;
    }
    run = pto_run_begin(file, bundle, ra);
    pto_describe_undefined(run);
    if (!pto_capacity_check(run)) {
        pto_run_raise(file, bundle->op, ra);
    }
    pto_run_compute(run);
    pto_run_commit(run);
}

static void __attribute__((noinline))
run_unusual(PTOTileFile *file, const PTOBundle *bundle, uintptr_t ra)
{
    PTORun *run;

    if (bundle->exchanges) {
        pto_exchange_run(file, bundle, ra);
    } else if (bundle->party & file->self) {
        pto_collective_run(file, bundle, ra);
    } else if (!(bundle->mask & file->self)) {
        pto_run_outside_mask(file, bundle, ra);
    } else {
        run = pto_run_begin(file, bundle, ra);
        if (!pto_run_check(run) || !pto_run_probe(run)) {
            pto_run_raise(file, bundle->op, ra);
        }
        pto_run_compute(run);
        pto_run_commit(run);
    }
}

static inline QEMU_ALWAYS_INLINE
void run_alone(Step s, uintptr_t ra)
{
    PTOVerdict *known = NULL;

    if (unlikely(!(s.bundle->plain_mask & s.file->self))) {
        run_unusual(s.file, s.bundle, ra);
        return;
    }
    begin(s, ra);
    if (unlikely(!check(s, &known) || !probe(s))) {
        pto_run_raise(s.file, s.bundle->op, ra);
    }
    compute(s, known);
    commit(s, s.bundle->consumes);
}

void pto_run_any(PTOTileFile *file, const PTOBundle *bundle, uintptr_t ra)
{
    run_alone(step_of(file, bundle), ra);
}

#define USUAL_OPERANDS(X) X(0, 1) X(1, 0) X(1, 1) X(2, 1)

#define SHORT_WAY(sources, results)                                          \
    static void run_##sources##_##results(PTOTileFile *file,                 \
                                          const PTOBundle *bundle,           \
                                          uintptr_t ra)                      \
    {                                                                        \
        run_alone((Step) { file, bundle, sources, results }, ra);            \
    }

USUAL_OPERANDS(SHORT_WAY)

PTOBundleFn *pto_bundle_way(const PTOBundle *bundle)
{
#define ENTRY(sources, results) [sources][results] = run_##sources##_##results,
    static PTOBundleFn *const ways[PTO_MAX_SOURCES + 1][PTO_MAX_RESULTS + 1] = {
        USUAL_OPERANDS(ENTRY)
    };

    if (!bundle->plain_mask) {
        return run_unusual;
    }
    return pto_repeat_way(bundle)
           ?: ways[bundle->source_count][bundle->result_count] ?: pto_run_any;
}
