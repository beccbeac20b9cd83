/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A process of the host, whose threads are PEs
 */
#ifndef PTO_LINUX_USER_PROCESS_H
#define PTO_LINUX_USER_PROCESS_H

#include "cpu.h"
#include "linux-user/hooks.h"
#include "loader/sizes.h"
#include "loader/process.h"
#include "tcg/trap.h"

/* Why cpu_exec() returns, beside a PTOTrap and QEMU's own reasons. */
#define PTO_EXCP_SYSCALL 0x100

/* The same for all threads, and settled before the first runs. */
typedef struct PTOProgram {
    const char *cpu_type, *cpu_model;
    PTOIsa isa;
    PTOProcess process;
    uint32_t tile_capacity;
    uint32_t pes;  /* 1, or a multiple of 4; 0 until it is chosen */
    bool has_team; /* all of them run the program, in lockstep */
} PTOProgram;

extern PTOProgram pto_program;

struct PTOThread {
    /* cpu_copy() overwrites those in env. */
    PTOTileFile *tiles;
    PTOCoreTiles *own_core; /* for while it has joined no other */

    /* A fault whose signal is on its way; 0 if there is none to explain. */
    int signal;
    PTOTrap trap;
    char reason[PTO_REASON_MAX];
};

static inline PTOThread *pto_thread(CPUPTOState *env)
{
    return env_archcpu(env)->thread;
}

/* program.c */
void pto_program_add_properties(ObjectClass *oc);

/* cores.c */
void pto_thread_init(PTOCPU *cpu);
void pto_thread_finalize(PTOCPU *cpu);
int pto_join_core(CPUPTOState *env, uint64_t core, uint64_t pe);
void pto_leave_core(CPUPTOState *env);

/* cpu.c: after EXCP_HLT, until the PE is woken or a signal comes. */
void pto_await_waking(CPUPTOState *env);

/* fault.c */
void pto_signal_fault(CPUPTOState *env, PTOTrap trap);
/* Before a handler is entered. */
void pto_log_handled_fault(CPUPTOState *env, int signal);
/* As pto_raise(), but from outside cpu_exec(). */
void pto_signal_bad_context(CPUPTOState *env, const char *defect);

/* monitor.c */
bool pto_has_debugger(void);

/* team.c */
int32_t *pto_team_counter(void);
void pto_team_start(CPUPTOState *first);
/* The PE whose turn it is, which from now on this thread runs. */
CPUPTOState *pto_team_next(CPUPTOState *env);
/* Whether only this PE has ended, and the process goes on. */
bool pto_team_exit(CPUPTOState *env, bool group);

#endif
