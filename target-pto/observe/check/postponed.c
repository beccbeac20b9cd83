/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads that are judged some time after they were made
 *
 * A read races with the same accesses for as long as its PE's clock stands
 * still. So a gather can wait to see whether it is scattered back or stored
 * over, and then needs no record: the write races with all that it does. And
 * lookups in a table can wait for one fence.
 */
#include "qemu/osdep.h"
#include "observe/check/tables.h"

#define MOST_GATHERS 4

typedef struct Gather {
    PTOPlace *place;
    Lanes lanes;
    GArray *offsets;
    uint64_t gpr[PTO_GPRS]; /* with the stack, enough for a backtrace */
} Gather;

/* The oldest first. Those that are not in use keep their arrays. */
static Gather *gathers[CHECKED_PES][MOST_GATHERS];

static Gather *take_gather(CheckedPE *pe, unsigned n)
{
    Gather **all = gathers[pe->number], *gather = all[n];

    for (pe->postponed_gathers--; n < pe->postponed_gathers; n++) {
        all[n] = all[n + 1];
    }
    all[n] = gather;
    return gather;
}

/* An access may be in hand, with conflicts of its own. */
static void begin_late(CheckedPE *pe, const uint64_t *gpr)
{
    pe->late_gpr = gpr;
    pe->conflicts = pe->conflict_lists[true];
}

static void end_late(CheckedPE *pe)
{
    pe->late_gpr = NULL;
    pe->conflicts = pe->conflict_lists[false];
}

static void settle_oldest_gather(CheckedPE *pe)
{
    Gather *gather = take_gather(pe, 0);

    begin_late(pe, gather->gpr);
    pto_footprints_add(pe, gather->place, PTO_TOUCH_BLOCK_LOAD, &gather->lanes);
    end_late(pe);
}

void pto_settle_gathers(CheckedPE *pe)
{
    while (pe->postponed_gathers && !pe->late_gpr) {
        settle_oldest_gather(pe);
    }
}

void pto_settle_lookups(CheckedPE *pe)
{
    static const uint64_t unknown[PTO_GPRS];

    begin_late(pe, unknown);
    pto_tables_fence(pe);
    end_late(pe);
}

void pto_settle_reads(CheckedPE *pe)
{
    pto_settle_gathers(pe);
    if (pe->unfenced_lookups && !pe->late_gpr) {
        pto_settle_lookups(pe);
    }
}

void pto_checker_settle(void)
{
    for (unsigned n = 0; n < pto_checker.pe_count; n++) {
        settle(pto_checker.pes[n]);
    }
}

void pto_drop_gathers_within(CheckedPE *pe, uint64_t start, uint64_t end)
{
    for (unsigned n = pe->postponed_gathers; n--;) {
        const Lanes *read = &gathers[pe->number][n]->lanes;

        if (start <= read->start && read->end <= end) {
            take_gather(pe, n);
        }
    }
}

static void postpone(CheckedPE *pe, PTOPlace *place, const Lanes *lanes)
{
    uint64_t sp = pe->env->gpr[PTO_REG_SP];
    Gather **slot, *gather;

    if (pe->postponed_gathers == MOST_GATHERS) {
        settle_oldest_gather(pe);
    }
    if (!pe->postponed_gathers || sp < pe->lowest_gather_sp) {
        pe->lowest_gather_sp = sp;
    }
    slot = &gathers[pe->number][pe->postponed_gathers++];
    if (!*slot) {
        *slot = g_new(Gather, 1);
        (*slot)->offsets = g_array_new(false, false, sizeof(uint32_t));
    }
    gather = *slot;
    gather->place = place;
    gather->lanes = *lanes;
    gather->lanes.host = NULL;
    gather->lanes.offsets = memcpy(room_in(gather->offsets, lanes->count),
                                   lanes->offsets,
                                   lanes->count * sizeof(*lanes->offsets));
    memcpy(gather->gpr, pe->env->gpr, sizeof(gather->gpr));
}

static bool are_alike(const Lanes *a, const Lanes *b)
{
    return a->base == b->base && a->size == b->size && a->count == b->count &&
           !memcmp(a->offsets, b->offsets, a->count * sizeof(*a->offsets));
}

/* Other gathers may wait for scatters of their own, unless this is a signal. */
static void scatter(CheckedPE *pe, PTOPlace *place, const Lanes *lanes)
{
    bool is_update = false;

    for (unsigned n = pe->postponed_gathers; n--;) {
        Lanes *read = &gathers[pe->number][n]->lanes;

        if (are_alike(read, lanes)) {
            take_gather(pe, n);
            is_update = true;
        } else if (read->start < lanes->end && lanes->start < read->end) {
            read->will_be_written = true;
        }
    }
    if (pe->postponed_gathers && (!is_update || may_raise_flags(place))) {
        for (unsigned n = 0; n < pe->postponed_gathers; n++) {
            Gather *gather = gathers[pe->number][n];

            if (!is_update && gather->lanes.will_be_written &&
                !qatomic_read(&gather->place->moves_lanes)) {
                qatomic_set(&gather->place->moves_lanes, true);
            }
            gather->lanes.will_be_written |= is_update;
        }
        pto_settle_gathers(pe);
    }
    pto_footprints_add(pe, place, PTO_TOUCH_BLOCK_STORE, lanes);
}

void pto_races_lanes(CheckedPE *pe, PTOPlace *place, PTOTouch touch,
                     Lanes *lanes)
{
    if (touch == PTO_TOUCH_OBSERVE) {
        pto_races_observe_lanes(pe, place, lanes);
        return;
    }
    if (touch_is_atomic(touch)) {
        pto_races_atomic_lanes(pe, place, lanes);
        return;
    }
    pay_tick(pe, touch);
    if (!touch_writes(touch) && pto_patches_stand_for_gather(pe, lanes)) {
        return;
    }
    if (is_early_transfer(pe)) {
        pto_footprints_fetch(pe, touch, lanes);
    }
    if (touch_writes(touch)) {
        scatter(pe, place, lanes);
    } else if (lanes->count >= MANY_LANES &&
               qatomic_read(&place->moves_lanes)) {
        /* There is nothing to wait for, and its misses overlap the tags'. */
        lanes->will_be_written = true;
        pto_footprints_add(pe, place, touch, lanes);
    } else {
        postpone(pe, place, lanes);
    }
}
