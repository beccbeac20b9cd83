/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The shortest way, for a bundle that is one kernel and meets its shapes again
 *
 * Nothing but capacity can then refuse it. So it describes no run, and has only
 * to fill in the pointers of the call that its verdict holds.
 */
#include "qemu/osdep.h"
#include "verdict.h"

/* If this is false, nothing has changed. */
static inline QEMU_ALWAYS_INLINE
bool count_live(PTOTileFile *file, const PTOBundle *bundle,
                PTOTile *const *entries, unsigned sources)
{
    PTORun *run = &file->run;

    run->bundle = bundle;
    run->added = bundle->charge;
    run->live = 0;
    memcpy(run->entry, entries, sources * sizeof(*entries));
    if (!pto_capacity_check(run)) {
        return false;
    }
    if (file->peak_count || run->live) {
        pto_capacity_commit(run);
    }
    return true;
}

static inline QEMU_ALWAYS_INLINE
void repeat(PTOTileFile *file, const PTOBundle *bundle, uintptr_t ra,
            unsigned sources)
{
    const PTORegisters *registers = &file->run.registers;
    PTOTile *entries[PTO_CALL_SOURCES];
    const PTOTile **tiles = (const PTOTile **)entries;
    PTOVerdict *known;
    PTOCall *call;

#pragma GCC unroll 4
    for (unsigned n = 0; n < sources; n++) {
        entries[n] = pto_entry(file, bundle->source[n]);
    }
    known = pto_verdict_on(file, bundle, tiles, sources);
    if (unlikely(!known || pto_is_observed(file) ||
                 (!pto_has_ample_room(file, bundle, bundle->charge) &&
                  !count_live(file, bundle, entries, sources)))) {
        pto_run_any(file, bundle, ra);
        return;
    }

    call = &known->call;
    pto_call_bind(call, pto_pool_take_order(&file->pool,
                                            ctz32(bundle->result[0].size)),
                  tiles, sources, &registers->gpr[bundle->scalar[0]]);
    pto_call_again(known, registers);

#pragma GCC unroll 4
    for (unsigned n = 0; n < sources; n++) {
        if (bundle->consumes & BIT(n)) {
            pto_entry_consume(file, entries[n]);
        }
    }
    pto_hand_push(file, bundle->result[0].hand, &known->result)->data =
        call->args.dst;
    file->serial++;
}

#define REPEAT(sources)                                                        \
    static void repeat_##sources(PTOTileFile *file, const PTOBundle *bundle,   \
                                 uintptr_t ra)                                 \
    {                                                                          \
        repeat(file, bundle, ra, sources);                                     \
    }

REPEAT(1)
REPEAT(2)
REPEAT(3)

/* The check of such a row looks only for what these types and kernels have. */
static bool checks_values(const PTOBundle *bundle)
{
    PTOKernelOp kernel = bundle->schema->variant;

    return bundle->schema->check &&
           (pto_reserved_bits(bundle->type) ||
            (kernel >= PTO_K_DIV && kernel <= PTO_K_FMOD &&
             pto_type_kind(bundle->type) != PTO_KIND_FLOAT));
}

PTOBundleFn *pto_repeat_way(const PTOBundle *bundle)
{
    static PTOBundleFn *const ways[PTO_CALL_SOURCES + 1] = {
        NULL, repeat_1, repeat_2, repeat_3,
    };

    return bundle->schema->call && !bundle->header.control &&
           !checks_values(bundle) ? ways[bundle->source_count] : NULL;
}
