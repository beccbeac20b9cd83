/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Collectives: bundles that several PEs commit together
 *
 * The last PE to arrive checks and completes the bundle for all, while the
 * others stand still (wait.c).  If a watchpoint or a device cuts the last PE
 * short, the others simply wait on.
 *
 * A watchpoint stops the PE whose quarter it is in, which the debugger then
 * steps on its own. So that PE is sent back to arrive again, as the last.
 */
#include "qemu/osdep.h"
#include "qemu/lockable.h"
#include "pe/checker.h"
#include "pe/memory.h"
#include "trace.h"
#include "wait.h"

typedef struct Meeting {
    unsigned count;
    PTORun *runs[PTO_QUARTERS];
} Meeting;

static unsigned pe_of(const PTORun *run)
{
    return run->file->pe;
}

static bool same_shared(const PTOHeader *a, const PTOHeader *b)
{
    return a->shared_count == b->shared_count &&
           !memcmp(a->shared, b->shared, a->shared_count * sizeof(*a->shared));
}

static bool check_same_header(const PTORun *first, PTORun *run)
{
    const PTOBundle *a = first->bundle, *b = run->bundle;

    if (a->op != b->op || a->type != b->type || a->mask != b->mask) {
        return pto_refuse(&run->fault, PTO_RULE_SAME_BUNDLE,
                          "PE%u commits %s %s with mask %s "
                          "but PE%u %s %s with mask %s",
                          pe_of(first), pto_op_name(a->op),
                          pto_type_name(a->type), pto_mask_text(a->mask).text,
                          pe_of(run), pto_op_name(b->op),
                          pto_type_name(b->type), pto_mask_text(b->mask).text);
    }
    if (!same_shared(&a->header, &b->header)) {
        return pto_refuse(&run->fault, PTO_RULE_SAME_BUNDLE,
                          "PE%u binds %s but PE%u %s", pe_of(first),
                          pto_shared_operands_text(&a->header).text, pe_of(run),
                          pto_shared_operands_text(&b->header).text);
    }
    return true;
}

static bool check_same_shape(const PTORun *first, PTORun *run)
{
    const PTOShape *a = &first->shape, *b = &run->shape;

    if (pto_same_shape(a, b) && run->bundle->result_count) {
        a = &first->dst[0].shape;
        b = &run->dst[0].shape;
    }
    return pto_same_shape(a, b) ||
           pto_refuse(&run->fault, PTO_RULE_SAME_BUNDLE,
                      "PE%u has %s but PE%u %s", pe_of(first),
                      pto_shape_text(a).text, pe_of(run),
                      pto_shape_text(b).text);
}

/* Returns the run whose fault all take, if any. */
static const PTORun *check_all(const Meeting *meeting)
{
    const PTORun *first = meeting->runs[0], *worst = NULL;

    for (unsigned n = 0; n < meeting->count; n++) {
        PTORun *run = meeting->runs[n];

        if (!check_same_header(first, run) || !pto_run_check(run) ||
            !check_same_shape(first, run)) {
            return run;
        }
    }
    for (unsigned n = 0; n < meeting->count; n++) {
        PTORun *run = meeting->runs[n];

        if (!pto_run_probe(run) &&
            (!worst || run->fault.order < worst->fault.order)) {
            worst = run;
        }
    }
    return worst;
}

static void begin_all(Meeting *meeting, PTOTileFile *file,
                      const PTOBundle *bundle, uintptr_t ra)
{
    PTOCoreTiles *core = file->core;

    meeting->count = 0;
    for (unsigned pe = 0; pe < PTO_QUARTERS; pe++) {
        PTOTileFile *peer = core->pes[pe];

        if (peer && bundle->party & peer->self) {
            meeting->runs[meeting->count++] =
                pto_run_begin(peer, peer == file ? bundle : &peer->waiting_for,
                              ra);
        }
    }
}

static void share_fault(const Meeting *meeting, const PTORun *failed)
{
    PTOFault fault = failed->fault;

    if (meeting->count > 1 && fault.rule != PTO_RULE_SAME_BUNDLE) {
        size_t used = strlen(fault.values);

        snprintf(fault.values + used, sizeof(fault.values) - used, ", on PE%u",
                 pe_of(failed));
    }
    for (unsigned n = 0; n < meeting->count; n++) {
        meeting->runs[n]->fault = fault;
    }
}

/*
 * Checks take no lock, so they count only if no other PEs have allocated a
 * Shared tile since the core's charge was @charge.  If so, allocates ours.
 */
static bool settle(const PTORun *first, bool passed, uint32_t charge)
{
    PTOCoreTiles *core = first->file->core;

    QEMU_LOCK_GUARD(&core->lock);
    if (core->charge != charge) {
        return false;
    }
    if (passed && first->new_shared.size) {
        first->shared[0]->origin = *first->registers.bpc;
        pto_shared_allocate(core, first->shared[0], &first->new_shared);
    }
    return true;
}

static PTORun *first_watched(const Meeting *meeting)
{
    for (unsigned n = 0; n < meeting->count; n++) {
        if (meeting->runs[n]->watched.length) {
            return meeting->runs[n];
        }
    }
    return NULL;
}

/* The last PE changes places with one that waits. */
static void hand_over(PTOTileFile *file, const PTOBundle *bundle,
                      PTOTileFile *peer)
{
    unsigned asleep = 0;

    WITH_QEMU_LOCK_GUARD(&file->core->lock) {
        pto_wait_begin(file, PTO_MEETING_WAITING, bundle);
        asleep = pto_wait_end(peer, PTO_MEETING_NONE);
    }
    pto_wait_wake(file->core, asleep);
}

static void tell_checker(const Meeting *meeting)
{
    CPUPTOState *envs[PTO_QUARTERS];

    if (unlikely(pto_checking)) {
        for (unsigned n = 0; n < meeting->count; n++) {
            envs[n] = meeting->runs[n]->env;
        }
        pto_checker_meet(envs, meeting->count);
    }
}

/* WAITING means that another PE will do it. */
static PTOMeeting complete_for_all(Meeting *meeting, PTOTileFile *file,
                                   const PTOBundle *bundle, uintptr_t ra)
{
    const PTORun *failed, *run;
    uint32_t charge;

    do {
        charge = qatomic_load_acquire(&file->core->charge);
        begin_all(meeting, file, bundle, ra);
        failed = check_all(meeting);
        run = failed ? NULL : first_watched(meeting);
        if (unlikely(run)) {
            if (run->file != file) {
                hand_over(file, bundle, run->file);
                return PTO_MEETING_WAITING;
            }
            pto_memory_watch(run->env, run->watched.address,
                             run->watched.length, run->watched.access, ra);
        }
    } while (!settle(meeting->runs[0], !failed, charge));
    if (failed) {
        share_fault(meeting, failed);
        return PTO_MEETING_FAULTED;
    }

    tell_checker(meeting);
    if (pto_op_unit(bundle->op) == PTO_UNIT_CUBE) {
        pto_compute_in_parallel(file, meeting->runs, meeting->count);
    } else {
        for (unsigned n = 0; n < meeting->count; n++) {
            pto_run_compute(meeting->runs[n]);
        }
    }
    for (unsigned n = 0; n < meeting->count; n++) {
        pto_run_commit(meeting->runs[n]);
    }
    tell_checker(meeting);
    return PTO_MEETING_DONE;
}

static void release_all(const Meeting *meeting, PTOCoreTiles *core,
                        PTOMeeting outcome)
{
    unsigned asleep = 0;

    WITH_QEMU_LOCK_GUARD(&core->lock) {
        for (unsigned n = 0; n < meeting->count; n++) {
            asleep |= pto_wait_end(meeting->runs[n]->file, outcome);
        }
    }
    pto_wait_wake(core, asleep);
}

/* Returns whether this PE is the last.  If not, it now counts as waiting. */
static bool arrive(PTOTileFile *file, const PTOBundle *bundle)
{
    PTOCoreTiles *core = file->core;

    QEMU_LOCK_GUARD(&core->lock);
    for (unsigned pe = 0; pe < PTO_QUARTERS; pe++) {
        const PTOTileFile *peer = core->pes[pe];

        if (peer && peer != file && bundle->party & peer->self &&
            (qatomic_read(&peer->meeting) != PTO_MEETING_WAITING ||
             peer->waiting_for.party != bundle->party)) {
            pto_wait_begin(file, PTO_MEETING_WAITING, bundle);
            return false;
        }
    }
    qatomic_set(&file->leads, bundle->party);
    return true;
}

static void join(PTOTileFile *file, const PTOBundle *bundle, uintptr_t ra)
{
    Meeting meeting;
    PTOMeeting outcome;

    trace_pto_collective_arrive(pto_cpu_of(file)->cpu_index,
                                pto_op_name(bundle->op), bundle->party);
    pto_memory_lend(file->run.env);
    if (arrive(file, bundle)) {
        outcome = complete_for_all(&meeting, file, bundle, ra);
        if (outcome != PTO_MEETING_WAITING) {
            release_all(&meeting, file->core, outcome);
        }
    }
}

void pto_collective_run(PTOTileFile *file, const PTOBundle *bundle,
                        uintptr_t ra)
{
    int cpu = pto_cpu_of(file)->cpu_index;
    PTOMeeting outcome;

    while ((outcome = qatomic_load_acquire(&file->meeting)) <=
           PTO_MEETING_WAITING) {
        if (outcome == PTO_MEETING_NONE) {
            join(file, bundle, ra);
        } else {
            pto_wait(file, ra);
        }
    }
    pto_memory_reclaim(file->run.env);
    qatomic_set(&file->meeting, PTO_MEETING_NONE);
    trace_pto_collective_leave(cpu, outcome == PTO_MEETING_FAULTED);
    if (outcome == PTO_MEETING_FAULTED) {
        pto_run_raise(file, bundle->op, ra);
    }
}
