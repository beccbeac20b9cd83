/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * System registers
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "mode.h"
#include "pe/sysreg.h"
#include "tcg/fpu.h"
#include "tcg/messages.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "exec/translation-block.h"
#include "tile/bundle.h"
#include "tile/core.h"

#define VERSION 1
/* Above lie the registers that PEs have in common, and the rings' own. */
#define TASK_REGISTERS_END 0x800
#define TRAPNO_FLAGS (R_TRAPNO_ASYNCHRONOUS_MASK | R_TRAPNO_HAS_ARGUMENT_MASK)

typedef enum { RO = 1, WO = 2, RW = RO | WO } Access;

typedef struct Description {
    const char *name; /* NULL if there is no such register */
    Access access;
    PTOReleases absent; /* those that lack it */
} Description;

static unsigned ring_of(unsigned address)
{
    return address >> PTO_RING_SHIFT;
}

static unsigned within_ring(unsigned address)
{
    return extract32(address, 0, PTO_RING_SHIFT);
}

static Description describe(unsigned address)
{
#define DESCRIBE(name, address, access, in) \
    case address:                           \
        return (Description) { #name, access, PTO_IN_ALL ^ PTO_IN_##in };
#define IGNORE(...)

    switch (ring_of(address) < PTO_RINGS ? within_ring(address) : 0) {
#define SYSREG IGNORE
#define RING_SYSREG DESCRIBE
#include "isa/sysregs.def"
#undef SYSREG
#undef RING_SYSREG
    default:
        break;
    }
    switch (address) {
#define SYSREG DESCRIBE
#define RING_SYSREG IGNORE
#include "isa/sysregs.def"
#undef SYSREG
#undef RING_SYSREG
    default:
        return (Description) { };
    }
}

/* Those that mmu=on adds. */
static Description describe_extension(unsigned address)
{
    if (address == PTO_SR_TILE_RELEASE) {
        return (Description) { "TILE_RELEASE", WO };
    }
    if (ring_of(address) < PTO_RINGS && within_ring(address) >= PTO_SR_HEADER) {
        return (Description) { "the context's header", RW };
    }
    return (Description) { };
}

bool pto_sysreg_writable(unsigned address)
{
    return (describe(address).access | describe_extension(address).access) & WO;
}

static uint64_t *storage(CPUPTOState *env, unsigned address)
{
    switch (address) {
    case PTO_SR_THREAD_PTR:
        return &env->thread_ptr;
    case PTO_SR_GLOBAL_PTR:
        return &env->global_ptr;
    case PTO_SR_CORE_FEATURE_ENABLE:
        return &env->core_feature_enable;
    default:
        return &env->ring[ring_of(address)]
                    .regs[within_ring(address) - PTO_SR_ECSTATE];
    }
}

uint64_t pto_sysreg_read(CPUPTOState *env, unsigned address)
{
    PTOCPU *cpu = env_archcpu(env);
    uint64_t pending;

    switch (within_ring(address)) {
    case PTO_SR_TIME:
    case PTO_SR_CYCLE:
    case PTO_SR_TIMER_TIME:
        return pto_time(env);
    case PTO_SR_CORE_STATE:
        return env->core_state | pto_fpu_state(env);
    case PTO_SR_CORE_ID:
    case PTO_SR_BLOCKID:
        return cpu->core_id;
    case PTO_SR_BLOCKNUM:
        return cpu->cores;
    case PTO_SR_THREAD_ID:
        return cpu->thread_id;
    case PTO_SR_TILE_CAPACITY:
        return pto_core_tiles_capacity(env->core);
    case PTO_SR_VERSION:
        return VERSION;
    case PTO_SR_VENDOR:
        return 0;
    case PTO_SR_CORE_FEATURE:
        return cpu->cfg.mmu ? PTO_CORE_FEATURE_MMU : 0;
    case PTO_SR_IPENDING:
        return pto_pending_interrupts(env, ring_of(address));
    case PTO_SR_TOPEI:
        pending = pto_pending_interrupts(env, ring_of(address));
        return pending ? ctz64(pending) : 0;
    default:
        return *storage(env, address);
    }
}

void pto_sysreg_write(CPUPTOState *env, unsigned address, uint64_t value)
{
    unsigned ring = ring_of(address);

    switch (within_ring(address)) {
    case PTO_SR_CORE_STATE:
        env->core_state = value & ~R_CORE_STATE_FPU_MASK;
        pto_fpu_set_state(env, value);
        pto_mmu_follow_ring(env);
        break;
    case PTO_SR_TRAPNO:
        RING_REG(env, ring, TRAPNO) =
            value & (TRAPNO_FLAGS | R_TRAPNO_CAUSE_MASK | R_TRAPNO_NUMBER_MASK);
        break;
    case PTO_SR_EOIEI:
        /* Every source is a level, so there is no pending bit to clear. */
        RING_REG(env, ring, TRAPNO) &= ~TRAPNO_FLAGS;
        break;
    case PTO_SR_TIMER_TIMECMP:
        RING_REG(env, ring, TIMER_TIMECMP) = value;
        pto_timer_update(env);
        break;
    case PTO_SR_EBARG0:
        RING_REG(env, ring, EBARG0) = value;
        env->ring[ring].made = pto_config(env)->compat; /* C8 */
        break;
    default:
        if (address >= PTO_SR_TTBR0_ACR1 && address <= PTO_SR_TCR_ACR1 &&
            *storage(env, address) != value) {
            pto_mmu_forget_all(env);
        }
        *storage(env, address) = value;
        break;
    }
}

/* Nothing that one task writes may reach another. */
static bool task_may(unsigned address, Access access)
{
    if (access & WO) {
        return address == PTO_SR_THREAD_PTR || address == PTO_SR_GLOBAL_PTR ||
               address == PTO_SR_CORE_STATE;
    }
    return address < TASK_REGISTERS_END || address == PTO_SR_CYCLE;
}

/* C6, which mmu=on implies. */
static bool rings_protect(CPUPTOState *env)
{
    return pto_config(env)->compat || pto_config(env)->mmu;
}

static void check_access(CPUPTOState *env, unsigned address, Access access,
                         uintptr_t ra)
{
    Description reg = describe(address);
    unsigned ring = pto_ring(env);
    bool own_bank = rings_protect(env) && ring == 1 && ring_of(address) == 1;

    if (!reg.name && pto_config(env)->mmu) {
        reg = describe_extension(address);
    }
    if (!reg.name) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                       "there is no system register 0x%x", address);
    }
    if (pto_release_in(pto_config(env)->isa.release, reg.absent)) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                       "there is no system register 0x%x in release %s; it is "
                       "another release's %s", address,
                       pto_release_names[pto_config(env)->isa.release],
                       reg.name);
    }
    if (within_ring(address) >= PTO_SR_ECSTATE && ring != 0 && !own_bank) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                       "ring %u may not use %s of ring %u", ring, reg.name,
                       ring_of(address));
    }
    if (access & ~reg.access) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra, "%s is %s-only",
                       reg.name, reg.access == RO ? "read" : "write");
    }
    if (env->mmu_index == PTO_MMU_TASK && !task_may(address, access)) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                       "with mmu=on, ring %u may not %s %s", ring,
                       access & WO ? "write" : "read", reg.name);
    }
}

static void release_tiles(CPUPTOState *env, uint64_t which, uintptr_t ra)
{
    CPUState *cs = env_cpu(env);

    if (which == PTO_RELEASE_OWN_TILES) {
        pto_tiles_reset(env->tiles);
        return;
    }
    if (which != PTO_RELEASE_CORE_TILES) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                       "TILE_RELEASE takes 1 or 2, not 0x%" PRIx64, which);
    }
    if (tcg_cflags_has(cs, CF_PARALLEL) && !cpu_in_exclusive_context(cs)) {
        cpu_loop_exit_atomic(cs, ra);
    }
    pto_core_tiles_release(env->core);
}

static void guest_write(CPUPTOState *env, unsigned address, uint64_t value)
{
    if (address == PTO_SR_CORE_STATE && rings_protect(env) &&
        pto_ring(env) != 0) {
        value = FIELD_DP64(value, CORE_STATE, RING, pto_ring(env)); /* C6 */
    }
    pto_sysreg_write(env, address, value);
}

uint64_t helper_ssrget(CPUPTOState *env, uint32_t address)
{
    if (address == PTO_COMPAT_THREAD_ID && pto_config(env)->compat) {
        address = PTO_SR_THREAD_ID;
    }
    check_access(env, address, RO, GETPC());
    return pto_is_message_register(address)
               ? pto_message_read(env, address, GETPC())
               : pto_sysreg_read(env, address);
}

void helper_ssrset(CPUPTOState *env, uint32_t address, uint64_t value)
{
    check_access(env, address, WO, GETPC());
    if (address == PTO_SR_TILE_RELEASE) {
        release_tiles(env, value, GETPC());
    } else if (pto_is_message_register(address)) {
        pto_message_write(env, address, value, GETPC());
    } else {
        guest_write(env, address, value);
    }
}

uint64_t helper_ssrswap(CPUPTOState *env, uint32_t address, uint64_t value)
{
    uint64_t old;

    check_access(env, address, RW, GETPC());
    if (pto_is_message_register(address)) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, GETPC(),
                       "%s cannot be swapped", describe(address).name);
    }
    old = pto_sysreg_read(env, address);
    guest_write(env, address, value);
    return old;
}

/* With no MMU, TLB maintenance only checks its operand. */

static void check_tlb_access(CPUPTOState *env, uintptr_t ra)
{
    bool mmu = pto_config(env)->mmu;

    if (pto_ring(env) > (mmu ? PTO_KERNEL_RING : 0)) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                       "only %s may maintain the TLB, not ring %u",
                       mmu ? "rings 0 and 1" : "ring 0",
                       pto_ring(env));
    }
}

void helper_tlb_address(CPUPTOState *env, uint64_t address)
{
    check_tlb_access(env, GETPC());
    if (address != sextract64(address, 0, PTO_VIRTUAL_ADDRESS_BITS)) {
        pto_raise(env, PTO_TRAP_DATA_PAGE_FAULT, address, GETPC(),
                  "0x%" PRIx64 " is no canonical %d-bit address", address,
                  PTO_VIRTUAL_ADDRESS_BITS);
    }
    pto_mmu_forget_page(env, address);
}

void helper_tlb_asid(CPUPTOState *env, uint64_t asid)
{
    check_tlb_access(env, GETPC());
    if (asid >> PTO_ASID_BITS) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, GETPC(),
                       "0x%" PRIx64 " is no %d-bit ASID", asid, PTO_ASID_BITS);
    }
    pto_mmu_forget_asid(env, asid);
}

void helper_tlb_all(CPUPTOState *env, uint64_t unused)
{
    check_tlb_access(env, GETPC());
    pto_mmu_forget_all(env);
}
