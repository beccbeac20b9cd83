/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The barrier of SYNC.CORE
 */
#include "qemu/osdep.h"
#include "qemu/lockable.h"
#include "pe/checker.h"
#include "pe/profile.h"
#include "wait.h"

static bool all_have_come(const PTOCoreTiles *core, uint64_t tpc)
{
    for (unsigned pe = 0; pe < PTO_QUARTERS; pe++) {
        const PTOTileFile *peer = core->pes[pe];

        if (peer && (qatomic_read(&peer->meeting) != PTO_MEETING_BARRIER ||
                     peer->barrier != tpc)) {
            return false;
        }
    }
    return true;
}

static void tell_checker(const PTOCoreTiles *core)
{
    CPUPTOState *envs[PTO_QUARTERS];
    unsigned count = 0;

    for (; count < PTO_QUARTERS && core->pes[count]; count++) {
        envs[count] = core->pes[count]->run.env;
    }
    pto_checker_meet(envs, count);
}

static unsigned release_all(PTOCoreTiles *core)
{
    unsigned asleep = 0;

    if (unlikely(pto_checking)) {
        tell_checker(core);
    }
    pto_exchange_level(core);
    for (unsigned pe = 0; pe < PTO_QUARTERS; pe++) {
        if (core->pes[pe]) {
            asleep |= pto_wait_end(core->pes[pe], PTO_MEETING_DONE);
        }
    }
    return asleep;
}

static void arrive(PTOTileFile *file, uint64_t tpc)
{
    PTOCoreTiles *core = file->core;
    unsigned asleep = 0;

    WITH_QEMU_LOCK_GUARD(&core->lock) {
        file->barrier = tpc;
        pto_wait_begin(file, PTO_MEETING_BARRIER, NULL);
        asleep = all_have_come(core, tpc) ? release_all(core)
                                          : pto_exchange_release(core);
    }
    pto_wait_wake(core, asleep);
}

void pto_tiles_barrier(PTOTileFile *file, uint64_t tpc, uintptr_t ra)
{
    PTOMeeting state;

    while ((state = qatomic_load_acquire(&file->meeting)) != PTO_MEETING_DONE) {
        if (state == PTO_MEETING_BARRIER) {
            pto_wait(file, ra);
        } else {
            arrive(file, tpc);
        }
    }
    qatomic_set(&file->meeting, PTO_MEETING_NONE);
    if (pto_profiling) {
        pto_profile_add(file->run.env, tpc, PTO_OP_NONE,
                        &(PTOCost) { .of[PTO_COST_COLLECTIVES] = 1 });
    }
}
