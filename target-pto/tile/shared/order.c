/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Running a bundle that has Shared operands, as if all PEs were in step
 *
 * Each PE counts the accesses that it passes, inside their masks or not.  So it
 * knows what the others owe: a read waits for the changes before it, and a
 * change for the reads too.  A PE that runs other code passes none of these, and
 * waits only for a tile to be published.  One that has exited, or has come to a
 * barrier, owes nothing more.
 */
#include "qemu/osdep.h"
#include "qemu/lockable.h"
#include "pe/checker.h"
#include "pe/sleep.h"
#include "tile/wait.h"
#include "shared.h"
#include "trace.h"

/* What a bundle waits for. */
typedef struct Debt {
    const char *deed; /* NULL if nothing */
    unsigned id;
    unsigned pes; /* any one of them, if there are several */
} Debt;

static PTOAccess access_of(const PTOBundle *bundle, unsigned n)
{
    return pto_shared_is_written(bundle, n) || bundle->header.shared[n].last_use
           ? PTO_CHANGES : PTO_READS;
}

/* The other PEs that may still pay what they owe. */
static unsigned debtors(const PTOTileFile *file)
{
    unsigned pes = 0;

    FOR_EACH_QUARTER(pe, ~file->self) {
        const PTOTileFile *peer = file->core->pes[pe];

        if (peer && qatomic_read(&peer->meeting) != PTO_MEETING_BARRIER &&
            qatomic_read(peer->run.registers.wait) != PTO_WAIT_RESET) {
            pes |= pto_mask_of_pe(pe);
        }
    }
    return pes;
}

/* How many more such accesses @pe has made than @file has passed. */
static int32_t lead_of(const PTOTileFile *file, unsigned pe, unsigned id,
                       PTOAccess access)
{
    const PTOSharer *sharers = file->core->exchange->sharers;

    return sharers[pe].passed[access][id][pe] -
           sharers[file->pe].passed[access][id][pe];
}

/* Those of @pes in @first must have made the access in hand, too. */
static Debt unpaid(const PTOTileFile *file, unsigned pes, unsigned id,
                   PTOAccess access, unsigned first)
{
    FOR_EACH_QUARTER(pe, pes) {
        if (lead_of(file, pe, id, access) < !!(first & pto_mask_of_pe(pe))) {
            return (Debt) {
                access == PTO_READS ? "read" : "write or consume", id,
                pto_mask_of_pe(pe),
            };
        }
    }
    return (Debt) { 0 };
}

static Debt debt_to_writer(const PTOTileFile *file, const PTOBundle *bundle,
                           unsigned n, unsigned pes)
{
    const PTOCoreTiles *core = file->core;
    const PTOSharedBinding *binding = &bundle->header.shared[n];
    unsigned leaving = core->exchange->leaving[binding->id] & pes;
    unsigned earlier = bundle->mask & -(pto_mask_of_pe(file->pe) << 1);
    Debt debt = unpaid(file, pes, binding->id, PTO_CHANGES, earlier);

    if (!debt.deed && leaving) {
        return (Debt) { "consume", binding->id, pow2floor(leaving) };
    }
    /* The room that it needs may be that of any tile. */
    if (binding->size &&
        pto_size_of_code(binding->size) > pto_shared_charge(core, binding->id)) {
        for (unsigned id = 0; id < PTO_EXCHANGE_TILES && !debt.deed; id++) {
            debt = unpaid(file, pes, id, PTO_CHANGES, 0);
        }
    }
    return debt;
}

static Debt debt_to_reader(const PTOTileFile *file, unsigned id, unsigned pes)
{
    Debt debt = unpaid(file, pes, id, PTO_CHANGES, 0);

    if (!debt.deed && !file->core->shared[id].tile.size && !pto_is_alone(file)) {
        return (Debt) { "publish", id, PTO_MASK_ALL & ~file->self };
    }
    return debt;
}

static Debt debt_to(const PTOTileFile *file, const PTOBundle *bundle)
{
    unsigned pes = debtors(file);
    Debt debt = { 0 };

    for (unsigned n = 0; n < bundle->shared_count && !debt.deed; n++) {
        unsigned id = bundle->header.shared[n].id;

        debt = pto_shared_is_written(bundle, n)
               ? debt_to_writer(file, bundle, n, pes)
               : debt_to_reader(file, id, pes);
        if (!debt.deed && access_of(bundle, n) == PTO_CHANGES) {
            debt = unpaid(file, pes, id, PTO_READS, 0);
        }
    }
    return debt;
}

static void catch_up_on(PTOTileFile *file, unsigned pes, unsigned id,
                        PTOAccess access)
{
    FOR_EACH_QUARTER(pe, pes) {
        pto_sharer(file)->passed[access][id][pe] +=
            MAX(lead_of(file, pe, id, access), 0);
    }
}

/*
 * No PE that runs the same bundles can be ahead in an access that must wait for
 * this one.  Any lead is from code of its own, and must not pay a later debt.
 */
static void catch_up(PTOTileFile *file, const PTOBundle *bundle)
{
    for (unsigned n = 0; n < bundle->shared_count; n++) {
        unsigned id = bundle->header.shared[n].id;

        if (access_of(bundle, n) == PTO_READS) {
            catch_up_on(file, ~file->self, id, PTO_CHANGES);
        } else {
            catch_up_on(file, ~file->self, id, PTO_READS);
            catch_up_on(file, ~bundle->mask, id, PTO_CHANGES);
        }
    }
}

static void pass(PTOTileFile *file, const PTOBundle *bundle)
{
    for (unsigned n = 0; n < bundle->header.shared_count; n++) {
        unsigned id = bundle->header.shared[n].id;

        FOR_EACH_QUARTER(pe, bundle->mask) {
            pto_sharer(file)->passed[access_of(bundle, n)][id][pe]++;
        }
    }
}

unsigned pto_exchange_release(PTOCoreTiles *core)
{
    unsigned asleep = 0;

    FOR_EACH_QUARTER(pe, PTO_MASK_ALL) {
        PTOTileFile *file = core->pes[pe];

        if (file && qatomic_read(&file->meeting) == PTO_MEETING_UNREADY &&
            !debt_to(file, &file->waiting_for).deed) {
            asleep |= pto_wait_end(file, PTO_MEETING_NONE);
        }
    }
    return asleep;
}

void pto_exchange_level(PTOCoreTiles *core)
{
    FOR_EACH_QUARTER(pe, PTO_MASK_ALL) {
        PTOSharer *sharer = &core->exchange->sharers[pe];

        memset(sharer->passed, 0, sizeof(sharer->passed));
    }
}

void pto_tiles_retire(PTOTileFile *file)
{
    unsigned asleep = 0;

    WITH_QEMU_LOCK_GUARD(&file->core->lock) {
        asleep = pto_exchange_release(file->core);
    }
    pto_wait_wake(file->core, asleep);
}

char *pto_exchange_wait_text(PTOTileFile *file)
{
    const char *op = pto_op_name(file->waiting_for.op);
    Debt debt;

    WITH_QEMU_LOCK_GUARD(&file->core->lock) {
        debt = debt_to(file, &file->waiting_for);
    }
    if (!debt.deed) {
        return NULL;
    }
    if (!is_power_of_2(debt.pes)) {
        return g_strdup_printf("in %s for a PE of core %u to %s S%u", op,
                               file->core->id, debt.deed, debt.id);
    }
    return g_strdup_printf("in %s for PE%u of core %u to %s S%u", op,
                           PTO_QUARTERS - 1 - ctz32(debt.pes), file->core->id,
                           debt.deed, debt.id);
}

/* Stands for all accesses of one kind to the tile that is operand @n. */
static const void *channel(const PTORun *run, unsigned n, PTOAccess access)
{
    const PTOSharer *any = run->file->core->exchange->sharers;

    return any->passed[access][pto_shared_id(run, n)];
}

static void tell_checker_of_entry(const PTORun *run)
{
    for (unsigned n = 0; n < run->bundle->shared_count; n++) {
        pto_checker_receive(run->env, channel(run, n, PTO_CHANGES));
        if (access_of(run->bundle, n) == PTO_CHANGES) {
            pto_checker_receive(run->env, channel(run, n, PTO_READS));
        }
    }
}

static void tell_checker_of_finish(const PTORun *run)
{
    for (unsigned n = 0; n < run->bundle->shared_count; n++) {
        pto_checker_send(run->env, channel(run, n, access_of(run->bundle, n)));
    }
}

/* Takes the operands, or else begins to wait. */
static bool enter(PTORun *run)
{
    PTOTileFile *file = run->file;
    Debt debt;

    QEMU_LOCK_GUARD(&file->core->lock);
    debt = debt_to(file, run->bundle);
    if (debt.deed) {
        trace_pto_shared_wait(pto_cpu_of(file)->cpu_index, debt.pes, debt.deed,
                              debt.id);
        pto_wait_begin(file, PTO_MEETING_UNREADY, run->bundle);
        return false;
    }
    catch_up(file, run->bundle);
    pto_shared_borrow(run);
    if (unlikely(pto_checking)) {
        tell_checker_of_entry(run);
    }
    return true;
}

static void finish(PTORun *run, bool succeeded)
{
    const PTOBundle *bundle = run->bundle;

    if (!succeeded && pto_shared_assemble(bundle, 0)) {
        pto_shared_abort_assembly(run->file->core, pto_shared_id(run, 0));
    }
    for (unsigned n = 0; n < bundle->header.shared_count; n++) {
        if (bundle->header.shared[n].last_use &&
            !pto_shared_is_written(bundle, n)) {
            pto_shared_use_last(run, n, succeeded);
        }
    }
    pass(run->file, bundle);
    if (unlikely(pto_checking)) {
        tell_checker_of_finish(run);
    }
}

/*
 * After a fault in memory the bundle is likely to be run again, so the access
 * is still owed.  Any other would only be refused again, and counts as passed.
 */
static bool leave(PTORun *run, bool succeeded)
{
    PTOCoreTiles *core = run->file->core;
    const PTOBundle *bundle = run->bundle;
    unsigned asleep = 0;

    WITH_QEMU_LOCK_GUARD(&core->lock) {
        if (succeeded && pto_shared_is_written(bundle, 0)) {
            succeeded = pto_shared_publish(run);
        }
        if (succeeded || (run->fault.rule != PTO_RULE_MAPPED &&
                          run->fault.rule != PTO_RULE_ALIGNED)) {
            finish(run, succeeded);
            asleep = pto_exchange_release(core);
        }
        pto_shared_give_back(run->file);
    }
    pto_wait_wake(core, asleep);
    return succeeded;
}

static bool check_and_compute(PTORun *run)
{
    if (!pto_run_check(run) || !pto_run_probe(run)) {
        return false;
    }
    pto_run_compute(run);
    return true;
}

static void run_in_mask(PTOTileFile *file, const PTOBundle *bundle, uintptr_t ra)
{
    const PTOSchema *schema = bundle->schema;
    PTORun *run = pto_run_begin(file, bundle, ra);
    bool idle = schema && schema->is_idle && schema->is_idle(run);
    bool succeeded;

    run->quarters = pto_mask_of_pe(file->pe);
    while (schema && !enter(run)) {
        pto_wait(file, ra);
    }
    succeeded = (!schema || pto_shared_check_sources(run)) &&
                (idle ? schema->check(run) : check_and_compute(run));
    if (!leave(run, succeeded)) {
        pto_run_raise(file, bundle->op, ra);
    }
    if (!idle) {
        pto_run_commit(run);
    }
}

void pto_exchange_run(PTOTileFile *file, const PTOBundle *bundle, uintptr_t ra)
{
    if (bundle->mask & file->self) {
        qatomic_set(&file->meeting, PTO_MEETING_NONE); /* if stepped alone */
        run_in_mask(file, bundle, ra);
    } else {
        pto_run_outside_mask(file, bundle, ra);
        pass(file, bundle);
    }
}
