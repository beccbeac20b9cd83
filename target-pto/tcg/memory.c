/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Guest memory for helpers, in any kind of emulation
 */
#include "qemu/osdep.h"
#include "qemu/plugin.h"
#include "cpu.h"
#include "pe/space.h"
#include "tcg/translate.h"
#include "tcg/memory.h"
#include "accel/tcg/cpu-ops.h"
#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "exec/translation-block.h"

/* An access that plugins are still to see. */
typedef struct Access {
    uint64_t address, value;
    unsigned size;
    MMUAccessType type;
} Access;

/* Probing */

/* Devices are not asked if @unit is 0. */
static uint64_t __attribute__((noinline))
reach_by_extents(CPUPTOState *env, uint64_t address, uint64_t length,
                 unsigned unit, MMUAccessType type)
{
    uint64_t reach = 0;

    while (reach < length) {
        PTOExtent extent = pto_space_find(env, address + reach, length - reach);

        if (!pto_prot_allows(extent.prot, type)) {
            return reach;
        }
        if (extent.host || !unit) {
            reach += extent.length;
        } else if (extent.length >= unit &&
                   pto_space_device_accepts(env, address + reach, unit, type)) {
            reach += unit;
        } else {
            return reach;
        }
    }
    return length;
}

uint64_t pto_memory_reach_in_units(CPUPTOState *env, uint64_t address,
                                   uint64_t length, unsigned unit,
                                   MMUAccessType type)
{
    if (likely(length <= env->ram_end && address <= env->ram_end - length)) {
        return length;
    }
    return reach_by_extents(env, address, length, unit, type);
}

uint64_t pto_memory_reach(CPUPTOState *env, uint64_t address, uint64_t length,
                          MMUAccessType type)
{
    return pto_memory_reach_in_units(env, address, length, 0, type);
}

void *pto_memory_run(CPUPTOState *env, uint64_t address, uint64_t *length,
                     MMUAccessType type)
{
    PTOExtent extent = pto_space_find(env, address, *length);

    *length = extent.length;
    return pto_prot_allows(extent.prot, type) ? extent.host : NULL;
}

bool pto_memory_is_ram(CPUPTOState *env, uint64_t address, uint64_t length,
                       MMUAccessType type)
{
    for (uint64_t done = 0, run; done < length; done += run) {
        run = length - done;
        if (!pto_memory_run(env, address + done, &run, type)) {
            return false;
        }
    }
    return true;
}

/* Watchpoints and plugins */

static int watch_flag(MMUAccessType type)
{
    return type == MMU_DATA_STORE ? BP_MEM_WRITE : BP_MEM_READ;
}

bool pto_memory_watched(CPUPTOState *env, uint64_t address, uint64_t length,
                        MMUAccessType type)
{
    return length && watch_flag(type) &
           cpu_watchpoint_address_matches(env_cpu(env), address, length);
}

void pto_memory_watch(CPUPTOState *env, uint64_t address, uint64_t length,
                      MMUAccessType type, uintptr_t ra)
{
    if (pto_memory_watched(env, address, length, type)) {
        g_assert(pto_is_current(env));
        cpu_check_watchpoint(env_cpu(env), address, length,
                             MEMTXATTRS_UNSPECIFIED, watch_flag(type), ra);
    }
}

void pto_memory_trace(CPUPTOState *env, uint64_t address, unsigned size,
                      uint64_t value, MMUAccessType type)
{
    void *host;

    if (!pto_is_traced(env)) {
        return;
    }
    if (!pto_is_current(env)) {
        g_array_append_vals(env->untraced,
                            &(Access) { address, value, size, type }, 1);
        return;
    }
    /* A plugin finds the physical address in the TLB. */
    probe_access_flags(env, address, 0, type, (int)env->mmu_index, true, &host,
                       0);
    qemu_plugin_vcpu_mem_cb(
        env_cpu(env), address, value, 0,
        make_memop_idx(size_memop(size) | MO_LE, env->mmu_index),
        type == MMU_DATA_STORE ? QEMU_PLUGIN_MEM_W : QEMU_PLUGIN_MEM_R);
}

void pto_memory_lend(CPUPTOState *env)
{
    if (unlikely(pto_is_traced(env)) && !env->untraced) {
        env->untraced = g_array_new(false, false, sizeof(Access));
    }
}

void pto_memory_reclaim(CPUPTOState *env)
{
    g_autoptr(GArray) accesses = g_steal_pointer(&env->untraced);

    for (unsigned n = 0; accesses && n < accesses->len; n++) {
        const Access *access = &g_array_index(accesses, Access, n);

        pto_memory_trace(env, access->address, access->size, access->value,
                         access->type);
    }
}

/* Faults */

/* Unwind to the faulting instruction, and do what its kind does on a fault. */
static void unwind_access(CPUPTOState *env, uintptr_t ra)
{
    if (!pto_unwind(env, ra)) {
        return;
    }
    if (env->unwound == PTO_UNWIND_FRAME && !pto_config(env)->mmu) {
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

static PTODenial page_denial(const PTOExtent *extent, MMUAccessType type)
{
    if (extent->page.absent) {
        return (PTODenial) { PTO_CAUSE_ABSENT, "which is not mapped" };
    }
    if (pto_prot_allows(extent->page.forbidden, type)) {
        return (PTODenial) { PTO_CAUSE_FORBIDDEN, "whose page forbids that" };
    }
    if (extent->page.unaccessed) {
        return (PTODenial) {
            PTO_CAUSE_UNACCESSED, "whose page is not marked as accessed"
        };
    }
    if (extent->host && pto_prot_allows(extent->prot, type)) {
        return (PTODenial) { PTO_CAUSE_ABSENT, "which was not yet mapped" };
    }
    return (PTODenial) {
        PTO_CAUSE_NO_MEMORY,
        pto_prot_allows(extent->prot, type) ? "which the device there refuses" :
        extent->host && type == MMU_DATA_STORE ? "which is read-only" :
        "where there is no memory or device"
    };
}

PTODenial pto_memory_denial(CPUPTOState *env, uint64_t address,
                            MMUAccessType type)
{
    PTOExtent extent = pto_space_find(env, address, 1);
    PTODenial denial = page_denial(&extent, type);

    if (!pto_config(env)->mmu) {
        denial.cause = 0;
    } else if (type == MMU_DATA_STORE) {
        denial.cause |= PTO_CAUSE_WRITE;
    }
    return denial;
}

void pto_raise_inaccessible(CPUPTOState *env, uint64_t address, uint64_t bad,
                            MMUAccessType type, uintptr_t ra)
{
    PTODenial denial = pto_memory_denial(env, bad, type);
    bool exact = pto_config(env)->mmu;

    if (type != MMU_INST_FETCH) {
        unwind_access(env, ra);
        pto_raise_for(env, PTO_TRAP_DATA_PAGE_FAULT, denial.cause,
                      exact ? bad : address, 0, "%s 0x%" PRIx64 ", %s",
                      verb(type), bad, denial.why);
    }
    if (env->pc & 1) {
        pto_raise_refusal(env, PTO_REFUSE_ODD_TPC, env->pc);
    }
    if (denial.cause != PTO_CAUSE_NO_MEMORY) {
        pto_raise_for(env, PTO_TRAP_INST_PAGE_FAULT, denial.cause, bad, 0,
                      "fetch from 0x%" PRIx64 ", %s", bad, denial.why);
    }
    pto_raise(env, PTO_TRAP_INST_PAGE_FAULT, exact ? bad : env->pc, 0,
              "there is no memory to run at 0x%" PRIx64, bad);
}

void pto_raise_misaligned(CPUPTOState *env, uint64_t address,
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
        pto_raise_inaccessible(env, address, address + reach, type, ra);
    }
}

/* Copying */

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

static void copy_run(CPUPTOState *env, uint64_t address, void *host, void *data,
                     uint64_t length, MMUAccessType type)
{
    if (type == MMU_DATA_LOAD) {
        memcpy(data, host, length);
    } else {
        memcpy(host, data, length);
        pto_space_dirty(env, address, length);
    }
}

/* As the TLB does: an instruction that reaches a device ends its code. */
static void prepare_for_device(uintptr_t ra)
{
    CPUState *cs = current_cpu;

    if (!cs->neg.can_do_io) {
        cs->cflags_next_tb = cs->tcg_cflags | CF_MEMI_ONLY | CF_NOIRQ | 1;
        cpu_loop_exit_restore(cs, ra);
    }
}

/* Another PE's TLB is its own thread's, even while it stands still. */
static void __attribute__((noinline))
transfer_for_other(CPUPTOState *env, uint64_t address, uint8_t *data,
                   uint64_t length, unsigned unit, MMUAccessType type,
                   uintptr_t ra)
{
    for (uint64_t done = 0, run; done < length; done += run) {
        PTOExtent extent = pto_space_find(env, address + done, length - done);

        if (unlikely(!pto_prot_allows(extent.prot, type))) {
            /* It was unmapped after the probe, which will now find that. */
            cpu_loop_exit_restore(current_cpu, ra);
        }
        run = extent.length;
        if (extent.host) {
            copy_run(env, address + done, extent.host, data + done, run, type);
        } else {
            run = unit;
            prepare_for_device(ra);
            pto_space_device_access(env, address + done, data + done, unit,
                                    type);
        }
    }
    for (uint64_t at = 0; pto_is_traced(env) && at < length; at += unit) {
        pto_memory_trace(env, address + at, unit,
                         ldn_le_p(data + at, (int)unit), type);
    }
}

/* RAM goes a page at a time. The TLB calls it a device if a plugin traces. */
static void transfer(CPUPTOState *env, uint64_t address, uint8_t *data,
                     uint64_t length, unsigned unit, MMUAccessType type,
                     uintptr_t ra)
{
    if (unlikely(!pto_is_current(env))) {
        transfer_for_other(env, address, data, length, unit, type, ra);
        return;
    }
    while (length) {
        uint64_t run = MIN(length,
                           TARGET_PAGE_SIZE - address % TARGET_PAGE_SIZE);
        void *host = probe_access(env, address, (int)run, type,
                                  (int)env->mmu_index, ra);

        if (host) {
            set_helper_retaddr(ra); /* a process's file may end before this */
            memcpy(type == MMU_DATA_LOAD ? data : host,
                   type == MMU_DATA_LOAD ? host : data, run);
            clear_helper_retaddr();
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

static int transfer_quietly(CPUPTOState *env, uint64_t address, uint8_t *data,
                            size_t size, MMUAccessType type)
{
    if (!pto_memory_is_ram(env, address, size, type)) {
        return -EFAULT;
    }
    for (uint64_t done = 0, run; done < size; done += run) {
        void *host;

        run = size - done;
        host = pto_memory_run(env, address + done, &run, type);
        if (!host) {
            return -EFAULT; /* another PE has just unmapped it */
        }
        copy_run(env, address + done, host, data + done, run, type);
    }
    return 0;
}

int pto_memory_get(CPUPTOState *env, uint64_t address, void *data, size_t size)
{
    return transfer_quietly(env, address, data, size, MMU_DATA_LOAD);
}

int pto_memory_put(CPUPTOState *env, uint64_t address, const void *data,
                   size_t size)
{
    return transfer_quietly(env, address, (uint8_t *)data, size,
                            MMU_DATA_STORE);
}

/* Instructions */

static void check_store(CPUPTOState *env, uint64_t address, unsigned size,
                        uintptr_t ra)
{
    if (!QEMU_IS_ALIGNED(address, size)) {
        pto_raise_misaligned(env, address, MMU_DATA_STORE, ra);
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
    uint8_t buffer[PTO_DMA_BYTES];

    pto_memory_check(env, from, PTO_DMA_BYTES, MMU_DATA_LOAD, ra);
    pto_memory_check(env, to, PTO_DMA_BYTES, MMU_DATA_STORE, ra);
    pto_memory_read(env, from, buffer, PTO_DMA_BYTES, sizeof(uint64_t), ra);
    pto_memory_write(env, to, buffer, PTO_DMA_BYTES, sizeof(uint64_t), ra);
}
