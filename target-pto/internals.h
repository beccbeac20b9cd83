/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the parts of the PTO CPU need of each other
 */
#ifndef PTO_INTERNALS_H
#define PTO_INTERNALS_H

#include "cpu.h"

#define PTO_REASON_MAX 512
/* Faults and interrupts go only to rings 0 and 1. */
#define PTO_HANDLING_RINGS 2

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

/*
 * The second word of an instruction's unwind data. The first is TPC, and the
 * third the target of a block that was OPENED_HERE.
 */
FIELD(UNWIND, STATE, 0, 32)
FIELD(UNWIND, T_HEAD, 32, 2) /* which slot holds t#1 */
FIELD(UNWIND, U_HEAD, 34, 2)
FIELD(UNWIND, OPENED_HERE, 36, 1) /* so bpc and bpcn are not in env yet */
FIELD(UNWIND, BUNDLE, 37, 1)      /* the header is running_bundle's */
FIELD(UNWIND, KIND, 38, 2)
FIELD(UNWIND, FROM_START, 40, 16) /* TPC - BPC */

/* Instructions for which a fault needs more than the state before them. */
enum { PTO_UNWIND_PLAIN, PTO_UNWIND_FRAME, PTO_UNWIND_SC };

enum { PTO_QMT_INIT = 1, PTO_QMT_SUSPEND = 2, PTO_QMT_RESTORE = 4 };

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

static inline bool pto_kind_allows_reduction(PTOBlockKind kind)
{
    return kind == PTO_BLOCK_TILE_ELEMENT || kind == PTO_BLOCK_TILE_MEMORY;
}

/* translate/ */
void pto_translate_init(void);
void pto_translate_code(CPUState *cs, TranslationBlock *tb, int *max_insns,
                        vaddr pc, void *host_pc);
void pto_restore_state_to_opc(CPUState *cs, const TranslationBlock *tb,
                              const uint64_t *data);
/* The checked form of @header, for ever; NULL once too many are kept. */
const PTOBundle *pto_bundle_intern(const PTOHeader *header,
                                   const PTOConfig *config);

/* block_helper.c */
void pto_commit(CPUPTOState *env, uint64_t next, uintptr_t ra);

/* trap.c */
bool pto_unwind(CPUPTOState *env, uintptr_t ra);
/* env is up to date. */
G_NORETURN void pto_raise_refusal(CPUPTOState *env, PTORefusal refusal,
                           uint64_t argument);
void pto_cpu_do_interrupt(CPUState *cs);
void pto_take_interrupt(CPUPTOState *env, unsigned number);

/* report.c */
const char *pto_trap_name(PTOTrap trap);
uint64_t pto_peek_insn(CPUPTOState *env, uint64_t pc);
/* Whether the instruction at @pc would begin by committing an open block. */
bool pto_commits_first(CPUPTOState *env, uint64_t pc);
/* Appends lines: the open header if there is one, and the code at TPC. */
void pto_append_code(GString *text, CPUPTOState *env);
void pto_log_fault(CPUPTOState *env, PTOTrap trap, const char *reason);

/* interrupt.c */
void pto_cpu_set_irq(void *opaque, int number, int level);
void pto_timer_expired(void *opaque);
void pto_timer_update(CPUPTOState *env);
void pto_time_init(void);
uint64_t pto_time(CPUPTOState *env);
uint64_t pto_pending_interrupts(CPUPTOState *env, unsigned ring);
bool pto_cpu_has_work(CPUState *cs);
bool pto_cpu_exec_halt(CPUState *cs);
bool pto_cpu_exec_interrupt(CPUState *cs, int request);

/* sysreg.c: reads and writes without the guest's permission checks */
uint64_t pto_sysreg_read(CPUPTOState *env, unsigned address);
void pto_sysreg_write(CPUPTOState *env, unsigned address, uint64_t value);
bool pto_sysreg_writable(unsigned address);

/* memory.c */
void pto_find_ram_end(CPUPTOState *env);
bool pto_cpu_tlb_fill(CPUState *cs, vaddr address, int size,
                      MMUAccessType type, int mmu_idx, bool probe,
                      uintptr_t ra);
G_NORETURN void pto_cpu_do_unaligned_access(CPUState *cs, vaddr address,
                                            MMUAccessType type, int mmu_idx,
                                            uintptr_t ra);
void pto_cpu_do_transaction_failed(CPUState *cs, hwaddr physaddr, vaddr address,
                                   unsigned size, MMUAccessType type,
                                   int mmu_idx, MemTxAttrs attrs,
                                   MemTxResult response, uintptr_t ra);

/* deadlock.c: for a PE that has halted and is about to leave the CPU loop. */
void pto_check_deadlock(CPUPTOState *env);

/* shutdown.c */
void pto_shutdown_init(void);
bool pto_machine_is_ending(void);
/* Whoever asks first, here or at the finisher, gives the status. */
void pto_end_machine(int status);

/* gqm.c */
void pto_gqm_init(void);

/* gdbstub.c */
void pto_gdb_register(CPUState *cs);
int pto_gdb_read_register(CPUState *cs, GByteArray *buf, int n);
int pto_gdb_write_register(CPUState *cs, uint8_t *buf, int n);
const char *pto_gdb_arch_name(CPUState *cs);
bool pto_register_by_name(CPUPTOState *env, const char *name, uint64_t *value);

/* machine.c */
extern const VMStateDescription vmstate_pto_cpu;
void pto_vmstate_init(void);

#endif
