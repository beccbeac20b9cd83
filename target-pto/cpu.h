/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PTO CPU: one processing element (PE)
 */
#ifndef PTO_CPU_H
#define PTO_CPU_H

#include "cpu-qom.h"
#include "exec/cpu-defs.h"
#include "fpu/softfloat-types.h"
#include "block.h"

#define CPU_RESOLVING_TYPE TYPE_PTO_CPU
#define TARGET_INSN_START_EXTRA_WORDS 2
#define PTO_MMU_IDX 0

/* A PE's GPIO inputs are numbered by interrupt. */
#define PTO_INTERRUPTS 64
#define PTO_NO_RESERVATION UINT64_MAX

typedef struct PTOBundle PTOBundle;
typedef struct PTOCoreTiles PTOCoreTiles;
typedef struct PTOKernels PTOKernels;
typedef struct PTOTileFile PTOTileFile;

/* The CPU model and its properties. The same for all PEs of a machine. */
typedef struct PTOConfig {
    bool compat;
    bool handoff;
    bool live_accounting;
    int kernel_path; /* PTOKernelPath */
    const PTOKernels *kernels;
} PTOConfig;

/* What a halted PE is waiting for. */
typedef enum PTOWait {
    PTO_WAIT_NONE,
    PTO_WAIT_INTERRUPT,  /* BWI */
    PTO_WAIT_COLLECTIVE, /* other PEs */
    PTO_WAIT_HOST,       /* a host call, such as a read of the console */
    PTO_WAIT_RESET,      /* nothing: it has exited */
} PTOWait;

/* A ring's context registers, and the rest of the context saved there. */
typedef struct PTORing {
    uint64_t regs[PTO_RING_SYSREGS];
    bool saved; /* by a trap, in block */
    bool made;  /* by software, in regs alone (C8) */
    PTOBlock block;
} PTORing;

/* A trap on its way from where it is raised to its delivery. */
typedef struct PTOPendingTrap {
    uint32_t cause;
    uint64_t argument;
    bool keep_context; /* an ACRE failed, and can be tried again */
} PTOPendingTrap;

typedef struct CPUArchState {
    uint64_t gpr[PTO_GPRS];
    uint64_t queue[PTO_QUEUES][PTO_QUEUE_DEPTH]; /* newest first */
    uint64_t pc;
    uint64_t return_address; /* the hidden copy of ra */
    PTOBlock block;

    uint64_t reserved_address, reserved_value;
    uint32_t reserved_size;

    float_status fp_status;
    uint8_t frm;

    uint64_t core_state; /* without the floating-point fields */
    uint64_t thread_ptr, global_ptr, core_feature_enable;
    int64_t reset_time;
    uint64_t expired_timers; /* by interrupt number */
    uint32_t wait;           /* PTOWait */

    /* Only for the way from generated code to a trap handler. */
    const PTOBundle *running_bundle;
    uint32_t unwound;
    PTOPendingTrap trap;
    uint32_t handler_faults;
    uint64_t fault_digest;

    PTORing ring[PTO_RINGS];

    struct {} end_reset_fields;

    uint64_t lines;   /* levels of the interrupt inputs */
    uint64_t ram_end; /* all below is plain RAM */
    PTOTileFile *tiles;
    PTOCoreTiles *core; /* set by the board, before it realizes the PE */
} CPUPTOState;

struct ArchCPU {
    CPUState parent_obj;

    CPUPTOState env;
    PTOConfig cfg;
    QEMUTimer *timer;

    /* Properties that the board sets. */
    uint32_t core_id, cores, thread_id;
};

struct PTOCPUClass {
    CPUClass parent_class;

    DeviceRealize parent_realize;
    ResettablePhases parent_phases;
};

#include "exec/cpu-all.h"

static inline const PTOConfig *pto_config(CPUPTOState *env)
{
    return &env_archcpu(env)->cfg;
}

/* Write a GPR from outside the guest, which sets ra's hidden copy too. */
void pto_set_gpr(CPUPTOState *env, unsigned number, uint64_t value);

/*
 * To sleep, a PE stores why in env->wait, where its waker can see it, and then
 * calls pto_cpu_sleep(). Once woken it runs the instruction at TPC, which a
 * nonzero @ra first sets back to the current one.
 */
G_NORETURN void pto_cpu_sleep(CPUPTOState *env, uintptr_t ra);
/* From any thread. Takes the BQL unless the caller holds it. */
void pto_cpu_wake(CPUPTOState *env);

/* trap.c: @ra is the helper's return address, or 0 if env is up to date. */
G_NORETURN void G_GNUC_PRINTF(5, 6)
pto_raise(CPUPTOState *env, PTOTrap trap, uint64_t argument, uintptr_t ra,
          const char *reason, ...);
/* The same with TPC as the argument. */
G_NORETURN void G_GNUC_PRINTF(4, 5)
pto_raise_here(CPUPTOState *env, PTOTrap trap, uintptr_t ra,
               const char *reason, ...);

/* report.c: say why, then exit with 1 or stop for the debugger. */
G_NORETURN void G_GNUC_PRINTF(3, 4)
pto_stop_machine(CPUPTOState *env, uintptr_t ra, const char *reason, ...);

/* deadlock.c: the board says whether a device may yet interrupt PE0. */
void pto_deadlock_init(bool (*may_interrupt)(void *opaque), void *opaque);

/* shutdown.c: under the BQL, after a device may have asked to exit or reset. */
void pto_note_ending(void);

/* debug.c: on a PE's thread, before it may ask for a shutdown. */
void pto_replay_sync(void);

/* interrupt.c: whether the timer that can reach this PE is set. */
bool pto_timer_armed(CPUPTOState *env);

/*
 * hostcall.c: env is up to date, with TPC at the ACRC. The caller steps over
 * it on return, so a call that sleeps is made again.
 */
void pto_host_call(CPUPTOState *env);

/* fpu_helper.c */
uint64_t pto_fpu_state(CPUPTOState *env);
void pto_fpu_set_state(CPUPTOState *env, uint64_t core_state);

/* The sticky flags, as PTO_FLAG_*, among other bits. */
static inline unsigned pto_fpu_flags(CPUPTOState *env)
{
    return env->fp_status.float_exception_flags;
}

static inline void pto_fpu_raise(CPUPTOState *env, unsigned flags)
{
    env->fp_status.float_exception_flags |= flags;
}

uint32_t pto_tb_conditions(CPUPTOState *env);

static inline void cpu_get_tb_cpu_state(CPUPTOState *env, vaddr *pc,
                                        uint64_t *cs_base, uint32_t *flags)
{
    CPUState *cs = env_cpu(env);

    *pc = env->pc;
    *flags = env->block.state;
    *cs_base = FIELD_EX32(*flags, STATE, FIXED_TARGET) ? env->block.bpcn : 0;

    if (unlikely(qatomic_read(&cs->interrupt_request) ||
                 !QTAILQ_EMPTY(&cs->breakpoints))) {
        *flags |= pto_tb_conditions(env);
        /* Hide the breakpoint from cpu_exec(); the translator decides. */
        *pc += FIELD_EX32(*flags, STATE, BREAK_HERE);
    }
}

#endif
