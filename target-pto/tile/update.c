/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Atomic updates of global memory
 *
 * Each is a compare-and-swap of the host.  Floating sums are made ahead by a
 * vector kernel, and again one by one only where memory has changed since.
 */
#include "qemu/osdep.h"
#include "exec/translation-block.h"
#include "numeric/element.h"
#include "pe/checker.h"
#include "update.h"

#define BATCH 256

typedef struct Work {
    PTORun *run;
    PTOUpdate update;
    PTOUpdateTiles tiles;
    PTODataType type;
    unsigned size;
    bool alone; /* no other PE runs meanwhile */
    bool sums;  /* it adds floating elements */

    /* For a batch of lanes, if so: what was there, the values, their sums. */
    uint64_t seen[BATCH], value[BATCH], sum[BATCH];
} Work;

static bool is_less(const Work *work, uint64_t a, uint64_t b)
{
    if (pto_type_kind(work->type) == PTO_KIND_SIGNED) {
        return sextract64(a, 0, work->size * 8) <
               sextract64(b, 0, work->size * 8);
    }
    return a < b;
}

static uint64_t value_of(const Work *work, const PTOLane *lane)
{
    return work->tiles.values
               ? pto_tile_get(work->tiles.values, lane->row, lane->column) : 1;
}

static uint64_t combine(const Work *work, const PTOLane *lane, uint64_t old,
                        uint64_t value)
{
    unsigned flags = 0;

    switch (work->update) {
    case PTO_UPDATE_ADD:
    case PTO_UPDATE_POPC:
        return work->sums ? pto_compute(PTO_ADD, work->type, old, value, 0,
                                        PTO_ROUND_RNE, &flags)
                          : extract64(old + value, 0, work->size * 8);
    case PTO_UPDATE_MIN:
        return is_less(work, old, value) ? old : value;
    case PTO_UPDATE_MAX:
        return is_less(work, old, value) ? value : old;
    case PTO_UPDATE_AND:
        return old & value;
    case PTO_UPDATE_OR:
        return old | value;
    case PTO_UPDATE_XOR:
        return old ^ value;
    case PTO_UPDATE_INC:
        return old >= value ? 0 : old + 1;
    case PTO_UPDATE_DEC:
        return !old || old > value ? value : old - 1;
    case PTO_UPDATE_EXCH:
        return value;
    case PTO_UPDATE_CAS:
        return pto_tile_get(work->tiles.replacements, lane->row, lane->column);
    }
    g_assert_not_reached();
}

static bool writes(const Work *work, uint64_t old, uint64_t value)
{
    return work->update != PTO_UPDATE_CAS || old == value;
}

static void return_old(const Work *work, const PTOLane *lane, uint64_t old)
{
    if (work->tiles.olds) {
        pto_tile_set(work->tiles.olds, lane->row, lane->column, old);
    }
}

static void update_device(const Work *work, const PTOLane *lane)
{
    uint64_t value = value_of(work, lane);
    uint64_t old = pto_lane_read(work->run, lane);

    if (writes(work, old, value)) {
        pto_lane_write(work->run, lane, combine(work, lane, old, value));
    }
    return_old(work, lane, old);
}

static uint64_t read_ram(const void *host, unsigned size)
{
    switch (size) {
    case 1:
        return qatomic_read((uint8_t *)host);
    case 2:
        return qatomic_read((uint16_t *)host);
    case 4:
        return qatomic_read((uint32_t *)host);
    default:
        return qatomic_read((uint64_t *)host);
    }
}

/* Returns what was there, which is @old if it has stored @new. */
static uint64_t swap_ram(const Work *work, void *host, uint64_t old,
                         uint64_t new)
{
    if (work->alone) {
        stn_le_p(host, work->size, new);
        return old;
    }
    switch (work->size) {
    case 1:
        return qatomic_cmpxchg((uint8_t *)host, old, new);
    case 2:
        return qatomic_cmpxchg((uint16_t *)host, old, new);
    case 4:
        return qatomic_cmpxchg((uint32_t *)host, old, new);
    default:
        return qatomic_cmpxchg((uint64_t *)host, old, new);
    }
}

static void sum_ahead(Work *work, const PTOLane *lanes, unsigned count)
{
    unsigned bits = work->size * 8;

    for (unsigned n = 0; n < count; n++) {
        const void *host = lanes[n].host;

        pto_store_element(work->seen, bits, n,
                          host ? read_ram(host, work->size) : 0);
        pto_store_element(work->value, bits, n, value_of(work, &lanes[n]));
    }
    pto_kernel_run(pto_kernel(work->run->config->kernels, PTO_K_ADD,
                              work->type), &(PTOKernelArgs) {
        .dst = work->sum, .a = work->seen, .b = work->value,
        .dst_stride = count, .a_stride = count, .b_stride = count,
        .rows = 1, .columns = count,
    });
}

/* The lane is number @n of its batch. */
static void update_ram(const Work *work, PTOLane *lane, unsigned n)
{
    CPUPTOState *env = work->run->env;
    unsigned bits = work->size * 8;
    uint64_t value = value_of(work, lane);
    uint64_t old = read_ram(lane->host, work->size), new = 0;
    bool written = false;

    while (!written && writes(work, old, value)) {
        uint64_t expected = old;

        new = work->sums && old == pto_load_element(work->seen, bits, n)
                  ? pto_load_element(work->sum, bits, n)
                  : combine(work, lane, old, value);
        old = swap_ram(work, lane->host, expected, new);
        written = old == expected;
    }
    if (!work->run->transfer[0].host) {
        pto_memory_trace(env, lane->address, work->size, old, MMU_DATA_LOAD);
        if (written) {
            pto_memory_trace(env, lane->address, work->size, new,
                             MMU_DATA_STORE);
        }
    }
    if (!written) {
        lane->host = NULL; /* for pto_lanes_written() */
    }
    return_old(work, lane, old);
}

static void update_batches(Work *work)
{
    const PTORun *run = work->run;

    for (unsigned first = 0; first < run->lane_count; first += BATCH) {
        PTOLane *lanes = &run->lanes[first];
        unsigned count = MIN(run->lane_count - first, BATCH);

        if (work->sums) {
            sum_ahead(work, lanes, count);
        }
        for (unsigned n = 0; n < count; n++) {
            if (lanes[n].host) {
                update_ram(work, &lanes[n], n);
            }
        }
    }
}

/*
 * A bundle that returns what it found should not hear of any that came later.
 * But one of many lanes is too long for all others to wait.
 */
static void update_checked(Work *work)
{
    static GMutex turn;
    bool takes_turns = work->run->lane_count < PTO_MANY_ATOMIC_LANES;

    if (takes_turns) {
        g_mutex_lock(&turn);
    }
    pto_checker_lanes(work->run, PTO_TOUCH_BLOCK_ATOMIC);
    if (work->tiles.olds) {
        update_batches(work);
        pto_checker_lanes(work->run, PTO_TOUCH_OBSERVE);
    }
    if (takes_turns) {
        g_mutex_unlock(&turn);
    }
    if (!work->tiles.olds) {
        update_batches(work);
    }
}

void pto_lanes_update(PTORun *run, PTOUpdate update, PTOUpdateTiles tiles)
{
    Work work = {
        .run = run,
        .update = update,
        .tiles = tiles,
        .type = run->shape.type,
        .size = pto_lane_bytes(run),
        .alone = !tcg_cflags_has(current_cpu, CF_PARALLEL),
        .sums = update == PTO_UPDATE_ADD &&
                pto_type_kind(run->shape.type) == PTO_KIND_FLOAT,
    };

    smp_mb(); /* as an atomic instruction, even where no lane is written */

    /* Devices first: they may restart the bundle, and RAM must change once. */
    FOR_EACH_LANE(lane, run) {
        if (!lane->host) {
            update_device(&work, lane);
        }
    }
    if (unlikely(pto_checking)) {
        update_checked(&work);
    } else {
        update_batches(&work);
    }
    pto_lanes_written(run);
    smp_mb(); /* likewise */
}
