/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A thread's tiles: alone in a core of its own, or as one PE of four
 *
 * PEs look at the others of their core without a lock, so places change only
 * while no thread runs guest code.
 */
#include "qemu/osdep.h"
#include "qemu.h"
#include "linux-user/process.h"
#include "tile/bundle.h"
#include "tile/core.h"

typedef struct Core {
    PTOCoreTiles *tiles;
    CPUPTOState *members[PTO_PES_PER_CORE];
    /* These never run, so a collective waits until a thread takes the place. */
    CPUPTOState *absentees[PTO_PES_PER_CORE];
} Core;

static Core cores[PTO_MAX_PES / PTO_PES_PER_CORE];

static unsigned core_count(void)
{
    return pto_program.pes / PTO_PES_PER_CORE;
}

static void seat(CPUPTOState *env, PTOCoreTiles *tiles, unsigned core,
                 unsigned pe)
{
    PTOCPU *cpu = env_archcpu(env);

    cpu->core_id = core;
    cpu->cores = MAX(core_count(), 1);
    cpu->thread_id = pe;
    env->core = tiles;
    pto_core_tiles_attach(tiles, pe, env->tiles);
}

static void seat_alone(CPUPTOState *env)
{
    pto_tiles_reset(env->tiles);
    seat(env, pto_thread(env)->own_core, 0, 0);
    pto_core_tiles_reset(env->core);
}

void pto_thread_init(PTOCPU *cpu)
{
    cpu->thread = g_new0(PTOThread, 1);
    cpu->thread->tiles = cpu->env.tiles;
    cpu->thread->own_core = pto_core_tiles_new(0, pto_program.tile_capacity);
    seat(&cpu->env, cpu->thread->own_core, 0, 0);
}

void pto_thread_finalize(PTOCPU *cpu)
{
    pto_core_tiles_free(cpu->thread->own_core);
    g_free(cpu->thread);
}

void pto_thread_cloned(CPUPTOState *env, bool forked)
{
    if (forked) {
        /* Threads that the child lacks may hold their locks. */
        memset(cores, 0, sizeof(cores));
    }
    env->tiles = pto_thread(env)->tiles;
    env->untraced = NULL;
    seat_alone(env);
}

static void make_core(unsigned number)
{
    Core *core = &cores[number];

    core->tiles = pto_core_tiles_new(number, pto_program.tile_capacity);
    for (unsigned pe = 0; pe < PTO_PES_PER_CORE; pe++) {
        core->absentees[pe] = &PTO_CPU(object_new(pto_program.cpu_type))->env;
        seat(core->absentees[pe], core->tiles, number, pe);
    }
}

static bool has_joined(CPUPTOState *env)
{
    return env->core != pto_thread(env)->own_core;
}

static void vacate(CPUPTOState *env)
{
    unsigned number = env_archcpu(env)->core_id;
    unsigned pe = env_archcpu(env)->thread_id;
    Core *core = &cores[number];

    core->members[pe] = NULL;
    seat(core->absentees[pe], core->tiles, number, pe);
    for (pe = 0; pe < PTO_PES_PER_CORE; pe++) {
        if (core->members[pe]) {
            return;
        }
    }
    pto_core_tiles_release(core->tiles);
}

void pto_leave_core(CPUPTOState *env)
{
    if (has_joined(env)) {
        start_exclusive();
        vacate(env);
        end_exclusive();
    }
    seat_alone(env);
}

static int take_place(CPUPTOState *env, unsigned number, unsigned pe)
{
    Core *core = &cores[number];

    if (core->members[pe] == env) {
        pto_tiles_reset(env->tiles);
        return 0;
    }
    if (core->members[pe]) {
        return -TARGET_EBUSY;
    }
    if (has_joined(env)) {
        vacate(env);
    }
    if (!core->tiles) {
        make_core(number);
    }
    seat_alone(env);
    seat(env, core->tiles, number, pe);
    core->members[pe] = env;
    return 0;
}

int pto_join_core(CPUPTOState *env, uint64_t core, uint64_t pe)
{
    int result;

    if (core >= core_count() || pe >= PTO_PES_PER_CORE) {
        return -TARGET_EINVAL;
    }
    start_exclusive();
    result = take_place(env, core, pe);
    end_exclusive();
    return result;
}

int pto_core_syscall(CPUPTOState *env, int number, uint64_t core, uint64_t pe)
{
    switch (number) {
    case TARGET_NR_pto_cores:
        return (int)core_count();
    case TARGET_NR_pto_join:
        return pto_join_core(env, (uint32_t)core, (uint32_t)pe);
    default:
        pto_leave_core(env);
        return 0;
    }
}
