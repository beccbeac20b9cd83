/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Another compiler's program on several PEs, which take turns in one thread of
 * the host just as they do on the board with schedule=lockstep
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu.h"
#include "user-internals.h"
#include "loader.h"
#include "user-mmap.h"
#include "exec/helper-proto.h"
#include "linux-user/process.h"
#include "observe/describe.h"
#include "observe/report.h"

static CPUPTOState *team[PTO_MAX_PES];
static unsigned holder;
static int32_t blocks_left = PTO_BLOCKS_IN_A_TURN;

int32_t *pto_team_counter(void)
{
    return pto_program.has_team ? &blocks_left : NULL;
}

/* With PE0's arguments, environment and auxiliary vector at its top. */
static uint64_t make_stack(const struct image_info *info)
{
    uint64_t size = info->saved_auxv + info->auxv_len - info->start_stack;
    abi_long guard = target_mmap(0, TARGET_PAGE_SIZE + guest_stack_size,
                                 PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                                 -1, 0);
    uint64_t sp = ROUND_DOWN(guard + TARGET_PAGE_SIZE + guest_stack_size - size,
                             PTO_STACK_ALIGNMENT);

    if (guard == -1) {
        error_report("cannot map a PE's stack: %s", strerror(errno));
        exit(EXIT_FAILURE);
    }
    target_mprotect(guard, TARGET_PAGE_SIZE, PROT_NONE);
    memcpy(g2h_untagged(sp), g2h_untagged(info->start_stack), size);
    return sp;
}

static CPUPTOState *make_member(CPUPTOState *first, unsigned number)
{
    const TaskState *task = get_task_state(env_cpu(first));
    TaskState *own = g_memdup2(task, sizeof(*task));
    CPUPTOState *env = cpu_copy(first);

    own->ts_tid += (pid_t)number; /* by which a debugger tells them apart */
    env_cpu(env)->opaque = own;
    cpu_clone_regs_child(env, make_stack(task->info), CLONE_VM);
    if (pto_program.process.has_workers) {
        env->pc = pto_program.process.worker_entry;
    }
    return env;
}

void pto_team_start(CPUPTOState *first)
{
    /* A PE that waits must not keep the thread from the others. */
    mttcg_enabled = false;
    current_cpu = env_cpu(first);
    for (unsigned n = 0; n < pto_program.pes; n++) {
        team[n] = n ? make_member(first, n) : first;
        pto_join_core(team[n], n / PTO_PES_PER_CORE, n % PTO_PES_PER_CORE);
    }
}

static bool pass_turn(void)
{
    for (unsigned n = 0; n < pto_program.pes; n++) {
        holder = (holder + 1) % pto_program.pes;
        if (team[holder]->wait == PTO_WAIT_NONE) {
            blocks_left = PTO_BLOCKS_IN_A_TURN;
            return true;
        }
    }
    return false;
}

void helper_end_turn(CPUPTOState *env)
{
    pass_turn();
    if (team[holder] != env) {
        cpu_exit(env_cpu(env));
    }
}

CPUPTOState *pto_team_next(CPUPTOState *env)
{
    if (team[holder]->wait != PTO_WAIT_NONE && !pass_turn()) {
        g_autofree char *report = pto_describe_deadlock();

        pto_report(env, report);
        preexit_cleanup(env, EXIT_FAILURE);
        _exit(EXIT_FAILURE);
    }
    qatomic_set(&thread_cpu, env_cpu(team[holder]));
    return team[holder];
}

static bool all_have_exited(void)
{
    for (unsigned n = 0; n < pto_program.pes; n++) {
        if (team[n]->wait != PTO_WAIT_RESET) {
            return false;
        }
    }
    return true;
}

bool pto_team_exit(CPUPTOState *env, bool group)
{
    static uint64_t failure;
    uint64_t *status = &env->gpr[PTO_REG_A0];

    /* The process succeeds only if every PE does. */
    *status = failure = *status ?: failure;
    env->wait = PTO_WAIT_RESET;
    return !all_have_exited() &&
           !pto_exit_ends_process(&pto_program.process, env == team[0], group);
}
