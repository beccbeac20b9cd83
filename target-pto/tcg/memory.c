/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Guest memory: which addresses fault, and access from helpers
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/translate.h"
#include "tcg/memory.h"
#include "exec/cpu_ldst.h"
#include "exec/cputlb.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "exec/page-protection.h"
#include "exec/translation-block.h"

#define DMA_BYTES 64

/* The rights at @address, and for how many bytes of @length they hold. */
static int protection(CPUPTOState *env, uint64_t address, uint64_t *length)
{
    MemoryRegion *mr;
    hwaddr offset;

    RCU_READ_LOCK_GUARD();
    mr = address_space_translate(env_cpu(env)->as, address, &offset, length,
                                 false, MEMTXATTRS_UNSPECIFIED);
    if (memory_region_is_ram(mr)) {
        return PAGE_READ | PAGE_EXEC | (mr->readonly ? 0 : PAGE_WRITE);
    }
    /* The region that stands for nothing is the one with no container. */
    if (!memory_region_is_mapped(mr)) {
        return 0;
    }
    *length = MIN(*length, memory_region_size(mr) - offset);
    return PAGE_READ | PAGE_WRITE;
}

static bool allows(int prot, MMUAccessType type)
{
    static const int needed[] = {
        [MMU_DATA_LOAD] = PAGE_READ,
        [MMU_DATA_STORE] = PAGE_WRITE,
        [MMU_INST_FETCH] = PAGE_EXEC,
    };

    return prot & needed[type];
}

void pto_find_ram_end(CPUPTOState *env)
{
    uint64_t length = UINT64_MAX;

    env->ram_end = protection(env, 0, &length) == PAGE_RWX ? length : 0;
}

uint64_t pto_memory_reach_slow(CPUPTOState *env, uint64_t address,
                               uint64_t length, MMUAccessType type)
{
    uint64_t reach = 0;

    while (reach < length) {
        uint64_t run = length - reach;

        if (!allows(protection(env, address + reach, &run), type)) {
            break;
        }
        reach += run;
    }
    return reach;
}

/* Unwind to the faulting instruction, and do what its kind does on a fault. */
static void unwind_access(CPUPTOState *env, uintptr_t ra)
{
    if (!pto_unwind(env, ra)) {
        return;
    }
    if (env->unwound == PTO_UNWIND_FRAME) {
        cpu_loop_exit_noexc(env_cpu(env));
    }
    if (env->unwound == PTO_UNWIND_SC) {
        env->reserved_address = PTO_NO_RESERVATION;
    }
}

static const char *verb(MMUAccessType type)
{
    return type == MMU_DATA_STORE ? "store to" : "load from";
}

/* @bad is the first address at or after @address that cannot be accessed. */
static G_NORETURN void inaccessible(CPUPTOState *env, uint64_t address,
                                    uint64_t bad, MMUAccessType type,
                                    uintptr_t ra)
{
    uint64_t one = 1;
    int prot = protection(env, bad, &one);

    if (type == MMU_INST_FETCH) {
        if (env->pc & 1) {
            pto_raise_refusal(env, PTO_REFUSE_ODD_TPC, env->pc);
        }
        pto_raise_here(env, PTO_TRAP_INST_PAGE_FAULT, 0,
                       "there is no memory to run at 0x%" PRIx64, bad);
    }
    unwind_access(env, ra);
    pto_raise(env, PTO_TRAP_DATA_PAGE_FAULT, address, 0,
              "%s 0x%" PRIx64 ", %s", verb(type), bad,
              !prot ? "where there is no memory or device" :
              allows(prot, type) ? "which the device there refuses" :
              "which is read-only");
}

static G_NORETURN void misaligned(CPUPTOState *env, uint64_t address,
                                  MMUAccessType type, uintptr_t ra)
{
    unwind_access(env, ra);
    pto_raise(env, PTO_TRAP_DATA_ALIGN_FAULT, address, 0,
              "%s 0x%" PRIx64 ", which is not a multiple of the access's size",
              verb(type), address);
}

void pto_memory_check(CPUPTOState *env, uint64_t address, uint64_t length,
                      MMUAccessType type, uintptr_t ra)
{
    uint64_t reach = pto_memory_reach(env, address, length, type);

    if (reach < length) {
        inaccessible(env, address, address + reach, type, ra);
    }
}

bool pto_cpu_tlb_fill(CPUState *cs, vaddr address, int size,
                      MMUAccessType type, int mmu_idx, bool probe,
                      uintptr_t ra)
{
    uint64_t one = 1;
    int prot = protection(cpu_env(cs), address, &one);

    if (allows(prot, type)) {
        vaddr page = ROUND_DOWN(address, TARGET_PAGE_SIZE);

        tlb_set_page(cs, page, page, prot, mmu_idx, TARGET_PAGE_SIZE);
        return true;
    }
    if (probe) {
        return false;
    }
    inaccessible(cpu_env(cs), address, address, type, ra);
}

void pto_cpu_do_unaligned_access(CPUState *cs, vaddr address,
                                 MMUAccessType type, int mmu_idx, uintptr_t ra)
{
    misaligned(cpu_env(cs), address, type, ra);
}

void pto_cpu_do_transaction_failed(CPUState *cs, hwaddr physaddr, vaddr address,
                                   unsigned size, MMUAccessType type,
                                   int mmu_idx, MemTxAttrs attrs,
                                   MemTxResult response, uintptr_t ra)
{
    inaccessible(cpu_env(cs), address, address, type, ra);
}

static uint64_t load(CPUPTOState *env, uint64_t address, unsigned size,
                     uintptr_t ra)
{
    switch (size) {
    case 1:
        return cpu_ldub_data_ra(env, address, ra);
    case 2:
        return cpu_lduw_le_data_ra(env, address, ra);
    case 4:
        return cpu_ldl_le_data_ra(env, address, ra);
    default:
        return cpu_ldq_le_data_ra(env, address, ra);
    }
}

static void store(CPUPTOState *env, uint64_t address, unsigned size,
                  uint64_t value, uintptr_t ra)
{
    switch (size) {
    case 1:
        cpu_stb_data_ra(env, address, value, ra);
        break;
    case 2:
        cpu_stw_le_data_ra(env, address, value, ra);
        break;
    case 4:
        cpu_stl_le_data_ra(env, address, value, ra);
        break;
    default:
        cpu_stq_le_data_ra(env, address, value, ra);
        break;
    }
}

static void transfer(CPUPTOState *env, uint64_t address, uint8_t *data,
                     uint64_t length, unsigned unit, MMUAccessType type,
                     uintptr_t ra)
{
    while (length) {
        uint64_t run = MIN(length,
                           TARGET_PAGE_SIZE - address % TARGET_PAGE_SIZE);
        void *host = probe_access(env, address, (int)run, type, PTO_MMU_IDX,
                                  ra);

        if (host && type == MMU_DATA_LOAD) {
            memcpy(data, host, run);
        } else if (host) {
            memcpy(host, data, run);
        } else {
            int size = (int)pow2floor(MIN(run, unit));

            if (type == MMU_DATA_LOAD) {
                stn_le_p(data, size, load(env, address, size, ra));
            } else {
                store(env, address, size, ldn_le_p(data, size), ra);
            }
            run = size;
        }
        address += run;
        data += run;
        length -= run;
    }
}

void pto_memory_read(CPUPTOState *env, uint64_t address, void *data,
                     uint64_t length, unsigned unit, uintptr_t ra)
{
    transfer(env, address, data, length, unit, MMU_DATA_LOAD, ra);
}

void pto_memory_write(CPUPTOState *env, uint64_t address, const void *data,
                      uint64_t length, unsigned unit, uintptr_t ra)
{
    transfer(env, address, (uint8_t *)data, length, unit, MMU_DATA_STORE, ra);
    pto_note_store(env, address, length);
}

static void check_store(CPUPTOState *env, uint64_t address, unsigned size,
                        uintptr_t ra)
{
    if (!QEMU_IS_ALIGNED(address, size)) {
        misaligned(env, address, MMU_DATA_STORE, ra);
    }
    pto_memory_check(env, address, size, MMU_DATA_STORE, ra);
}

void helper_check_store_pair(CPUPTOState *env, uint64_t address, uint32_t size)
{
    check_store(env, address, size, GETPC());
    check_store(env, address + size, size, GETPC());
}

/* An SC within the reserved granule, but not at its LR's address and size. */
uint64_t helper_sc_elsewhere(CPUPTOState *env, uint64_t address, uint64_t value,
                             uint32_t size)
{
    uintptr_t ra = GETPC();

    if (tcg_cflags_has(env_cpu(env), CF_PARALLEL) &&
        !cpu_in_exclusive_context(env_cpu(env))) {
        cpu_loop_exit_atomic(env_cpu(env), ra);
    }
    if (load(env, env->reserved_address, env->reserved_size, ra) !=
        env->reserved_value) {
        return 1;
    }
    check_store(env, address, size, ra);
    store(env, address, size, value, ra);
    return 0;
}

void helper_dma(CPUPTOState *env, uint64_t from, uint64_t to)
{
    uintptr_t ra = GETPC();
    uint8_t buffer[DMA_BYTES];

    pto_memory_check(env, from, DMA_BYTES, MMU_DATA_LOAD, ra);
    pto_memory_check(env, to, DMA_BYTES, MMU_DATA_STORE, ra);
    pto_memory_read(env, from, buffer, DMA_BYTES, sizeof(uint64_t), ra);
    pto_memory_write(env, to, buffer, DMA_BYTES, sizeof(uint64_t), ra);
}
