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
#include "messages.h"
#include "pe/config.h"
#include "pe/counts.h"
#include "pe/sleep.h"
#include "pe/trap.h"
#include "trail.h"

#define CPU_RESOLVING_TYPE TYPE_PTO_CPU
#define TARGET_INSN_START_EXTRA_WORDS 2

/* With an MMU each ring has its own TLB, so a trap flushes nothing. */
enum { PTO_MMU_PHYSICAL, PTO_MMU_KERNEL, PTO_MMU_TASK };
#define MMU_USER_IDX PTO_MMU_TASK

/* A PE's GPIO inputs are numbered by interrupt. */
#define PTO_INTERRUPTS 64
#define PTO_NO_RESERVATION UINT64_MAX
/* Faults and interrupts go only to rings 0 and 1. */
#define PTO_HANDLING_RINGS 2
#define PTO_CODE_PAGES 1024

FIELD(CORE_STATE, RING, 0, 4)
FIELD(CORE_STATE, FPU, 32, 8)
FIELD(ECSTATE, BODY, 4, 1)
FIELD(ECONFIG, EXTERNAL, 0, 1)
FIELD(ECONFIG, TIMER, 1, 1)
FIELD(EBARG0, RING, 0, 4)
FIELD(EBARG0, VALID, 4, 1)
FIELD(TRAPNO, NUMBER, 0, 6)
FIELD(TRAPNO, CAUSE, 24, 24)
FIELD(TRAPNO, HAS_ARGUMENT, 62, 1)
FIELD(TRAPNO, ASYNCHRONOUS, 63, 1)

typedef struct PTOBundle PTOBundle;
typedef struct PTOCoreTiles PTOCoreTiles;
typedef struct PTOThread PTOThread;
typedef struct PTOTileFile PTOTileFile;
typedef struct PTOWindows PTOWindows;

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

struct CPUArchState {
    uint64_t gpr[PTO_GPRS];
    uint64_t queue[PTO_QUEUES][PTO_QUEUE_DEPTH]; /* newest first */
    uint64_t pc;
    uint64_t return_address; /* the hidden copy of ra */
    uint32_t mmu_index;
    PTOBlock block;

    uint64_t reserved_address, reserved_value;
    uint32_t reserved_size;
    uint8_t reserved_scope; /* PTOScope */
    uintptr_t claim;        /* see tcg/claims.c */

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

    PTOTrail trail;
    PTOFaultRun fault_run[PTO_HANDLING_RINGS];

    PTORing ring[PTO_RINGS];
    uint64_t code_pages[PTO_CODE_PAGES]; /* see tcg/code-pages.h */
    PTOMessageBuffer messages;

    struct {} end_reset_fields;

    uint64_t lines;   /* levels of the interrupt inputs */
    uint64_t ram_end; /* all below is plain RAM; 0 with an MMU */
    PTOWindows *windows;
    GArray *untraced; /* see pto_memory_lend() */
    PTOCounts counts;
    PTOTileFile *tiles;
    PTOCoreTiles *core; /* set by the board, before it realizes the PE */
};

struct ArchCPU {
    CPUState parent_obj;

    CPUPTOState env;
    PTOConfig cfg;
    PTOIsaChoice isa_choice;
    QEMUTimer *timer;  /* on a board */
    PTOThread *thread; /* in a process */

    /* Properties that the board sets. */
    uint32_t core_id, cores, thread_id;
};

struct PTOCPUClass {
    CPUClass parent_class;

    DeviceRealize parent_realize;
    ResettablePhases parent_phases;
    PTOReleaseId release; /* of a model that has just one */
};

#include "exec/cpu-all.h"

static inline const PTOConfig *pto_config(CPUPTOState *env)
{
    return &env_archcpu(env)->cfg;
}

#define RING_REG(env, r, name) \
    ((env)->ring[r].regs[PTO_SR_##name - PTO_SR_ECSTATE])

static inline unsigned pto_ring(const CPUPTOState *env)
{
    return FIELD_EX64(env->core_state, CORE_STATE, RING);
}

/* The ring that this PE's faults and interrupts go to. */
static inline unsigned pto_handling_ring(const CPUPTOState *env)
{
    return pto_ring(env) != 0;
}

/* Its ring holds a context, as it does from a trap until the ACRE. */
static inline bool pto_in_handler(const CPUPTOState *env)
{
    return FIELD_EX64(RING_REG(env, pto_ring(env), EBARG0), EBARG0, VALID);
}

/* Write a GPR from outside the guest, which sets ra's hidden copy too. */
void pto_set_gpr(CPUPTOState *env, unsigned number, uint64_t value);

/* The rare translation flags, for interrupts and breakpoints. */
uint32_t pto_tb_conditions(CPUPTOState *env);

static inline void cpu_get_tb_cpu_state(CPUPTOState *env, vaddr *pc,
                                        uint64_t *cs_base, uint32_t *flags)
{
    CPUState *cs = env_cpu(env);

    *pc = env->pc;
    *flags = env->block.state | env->mmu_index << R_STATE_MMU_INDEX_SHIFT;
    *cs_base = FIELD_EX32(*flags, STATE, FIXED_TARGET) ? env->block.bpcn : 0;

    if (unlikely(qatomic_read(&cs->interrupt_request) ||
                 !QTAILQ_EMPTY(&cs->breakpoints))) {
        *flags |= pto_tb_conditions(env);
        /* Hide the breakpoint from cpu_exec(); the translator decides. */
        *pc += FIELD_EX32(*flags, STATE, BREAK_HERE);
    }
}

#endif
