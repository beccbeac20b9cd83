/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The commands that a trap can leave half done: frames, MCOPY and MSET
 */
#include "qemu/osdep.h"
#include "qemu/units.h"
#include "cpu.h"
#include "tcg/memory.h"
#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "numeric/paths.h"

/* Without compat (C5) */
#define MSET_MAX 63
#define COPY_STEP 8
/* Bytes to move before giving the monitor and the other PEs a turn. */
#define SLICE (16 * MiB)

void helper_frame_stepwise(CPUPTOState *env)
{
    cpu_loop_exit_restore(env_cpu(env), GETPC());
}

static void begin_frame(CPUPTOState *env, PTOFrameKind kind, unsigned first,
                        unsigned count, unsigned size)
{
    PTOFrame *frame = &env->block.frame;
    uint64_t sp = env->gpr[PTO_REG_SP];
    uint64_t target = pto_config(env)->compat ? env->gpr[PTO_REG_RA]
                                              : env->return_address;

    if (size < count * PTO_FRAME_SLOT) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, 0,
                       "a frame of %u bytes cannot hold %u registers", size,
                       count);
    }
    if (kind == PTO_FRET_RA && (target & 1)) {
        pto_raise_refusal(env, PTO_REFUSE_ODD_TARGET, target);
    }
    *frame = (PTOFrame) {
        .active = true, .kind = kind, .first = first, .count = count,
        .pc = env->pc, .top = kind == PTO_FENTRY ? sp : sp + size,
        .target = target,
    };
    for (unsigned slot = 0; slot < count; slot++) {
        frame->values[slot] = env->gpr[pto_frame_register(first, slot)];
    }
}

static void step_frame(CPUPTOState *env, PTOFrame *frame, uintptr_t ra)
{
    MemOpIdx slot = make_memop_idx(MO_LEUQ | MO_ALIGN, env->mmu_index);
    uint64_t address = frame->top - (uint64_t)(frame->done + 1) * PTO_FRAME_SLOT;
    uint64_t value;

    if (frame->kind == PTO_FENTRY) {
        cpu_stq_mmu(env, address, frame->values[frame->done], slot, ra);
        pto_note_store(env, address, PTO_FRAME_SLOT);
        return;
    }
    value = cpu_ldq_mmu(env, address, slot, ra);
    if (frame->kind == PTO_FRET_STK && frame->done == 0) {
        if (value & 1) {
            pto_raise_refusal(env, PTO_REFUSE_ODD_TARGET, value);
        }
        frame->target = value;
    }
    frame->values[frame->done] = value;
}

static void restore_slot(CPUPTOState *env, const PTOFrame *frame, unsigned slot)
{
    if (frame->kind != PTO_FENTRY) {
        pto_set_gpr(env, pto_frame_register(frame->first, slot),
                    frame->values[slot]);
    }
}

static void move_sp(CPUPTOState *env, const PTOFrame *frame, unsigned size)
{
    env->gpr[PTO_REG_SP] = frame->top - (frame->kind == PTO_FENTRY ? size : 0);
}

/* With an MMU no register changes until the last access is made. */
static void run_whole_frame(CPUPTOState *env, PTOFrame *frame, unsigned size,
                            uintptr_t ra)
{
    frame->active = false;
    for (; frame->done < frame->count; frame->done++) {
        step_frame(env, frame, ra);
    }
    for (unsigned slot = 0; slot < frame->count; slot++) {
        restore_slot(env, frame, slot);
    }
    move_sp(env, frame, size);
}

/* env is up to date. Returns where a FRET goes. */
uint64_t helper_frame(CPUPTOState *env, uint32_t kind, uint32_t first,
                      uint32_t count, uint32_t size)
{
    PTOFrame *frame = &env->block.frame;

    if (!frame->active) {
        begin_frame(env, kind, first, count, size);
        if (pto_config(env)->mmu) {
            run_whole_frame(env, frame, size, GETPC());
            return frame->target;
        }
        move_sp(env, frame, size);
    } else if (frame->pc != env->pc || frame->kind != kind) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, 0,
                       "the frame instruction at 0x%" PRIx64
                       " faulted and is still half done", frame->pc);
    }
    for (; frame->done < frame->count; frame->done++) {
        step_frame(env, frame, GETPC());
        restore_slot(env, frame, frame->done);
    }
    frame->active = false;
    return frame->target;
}

static bool wraps(uint64_t address, uint64_t length)
{
    return address + length < address;
}

static void check_copy(CPUPTOState *env, uint64_t to, uint64_t from,
                       uint64_t length, uintptr_t ra)
{
    bool overlap = to < from + length && from < to + length;

    if (overlap || wraps(to, length) || wraps(from, length)) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                       "MCOPY of %" PRIu64 " bytes from 0x%" PRIx64
                       " to 0x%" PRIx64 ": %s", length, from, to,
                       overlap ? "the ranges overlap" : "a range wraps around");
    }
}

/* The ISA copies 8 bytes a step, then 4, 2 and 1; a fault names its step. */
static void copy_some(CPUPTOState *env, PTOCopy *copy, uintptr_t ra)
{
    uint64_t to = copy->destination + copy->done;
    uint64_t from = copy->source + copy->done;
    uint64_t length = MIN(copy->length - copy->done, TARGET_PAGE_SIZE);
    unsigned step = MIN(pow2floor(length), COPY_STEP);
    PTO_UNINITIALIZED uint8_t buffer[TARGET_PAGE_SIZE];

    length = pto_memory_reach(env, from, length, MMU_DATA_LOAD);
    length = pto_memory_reach(env, to, length, MMU_DATA_STORE);
    if (length < step) {
        pto_memory_check(env, from, step, MMU_DATA_LOAD, ra);
        pto_memory_check(env, to, step, MMU_DATA_STORE, ra);
    }
    length = ROUND_DOWN(length, step);
    pto_memory_read(env, from, buffer, length, step, ra);
    pto_memory_write(env, to, buffer, length, step, ra);
    copy->done += length;
}

static void fill_some(CPUPTOState *env, PTOCopy *fill, uintptr_t ra)
{
    uint64_t to = fill->destination + fill->done;
    uint64_t length = MIN(fill->length - fill->done,
                          TARGET_PAGE_SIZE - to % TARGET_PAGE_SIZE);
    PTO_UNINITIALIZED uint8_t buffer[TARGET_PAGE_SIZE];

    memset(buffer, (uint8_t)fill->source, length);
    pto_memory_write(env, to, buffer, length, 1, ra);
    fill->done += length;
}

static void run_in_slices(CPUPTOState *env, PTOCopy *job, uintptr_t ra,
                          void (*some)(CPUPTOState *, PTOCopy *, uintptr_t))
{
    for (uint64_t start = job->done; job->done < job->length;) {
        if (job->done - start >= SLICE) {
            cpu_loop_exit_restore(env_cpu(env), ra);
        }
        some(env, job, ra);
    }
    job->active = false;
}

/* With an MMU, a context holds only how much of either was done. */
static PTOCopy *resume_job(CPUPTOState *env, uint64_t to, uint64_t from,
                           uint64_t length)
{
    PTOCopy *job = &env->block.copy;
    uint64_t done = job->active && job->pc == env->pc ? job->done : 0;

    *job = (PTOCopy) { true, env->pc, to, from, length, MIN(done, length) };
    return job;
}

/* For both, only TPC is up to date. */
void helper_mcopy(CPUPTOState *env, uint64_t to, uint64_t from, uint64_t length)
{
    PTOCopy *copy = &env->block.copy;
    uintptr_t ra = GETPC();

    if (pto_config(env)->mmu) {
        check_copy(env, to, from, length, ra);
        copy = resume_job(env, to, from, length);
    } else if (!copy->active) {
        check_copy(env, to, from, length, ra);
        *copy = (PTOCopy) { true, env->pc, to, from, length, 0 };
    } else if (copy->pc != env->pc) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                       "the MCOPY at 0x%" PRIx64
                       " faulted and is still half done", copy->pc);
    }
    run_in_slices(env, copy, ra, copy_some);
}

void helper_mset(CPUPTOState *env, uint64_t to, uint64_t byte, uint64_t length)
{
    PTOCopy *fill = &env->block.fill;
    uintptr_t ra = GETPC();

    if (pto_isa_has(&pto_config(env)->isa, PTO_FEATURE_LONG_MSET)) {
        if (to + length < to) {
            pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                           "MSET's range wraps round the address space");
        }
    } else if (length > MSET_MAX && !pto_config(env)->compat) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                       "MSET of %" PRIu64 " bytes; the most is %d without "
                       "compat=on", length, MSET_MAX);
    }
    if (pto_config(env)->mmu) {
        fill = resume_job(env, to, byte, length);
    } else if (!fill->active || fill->pc != env->pc ||
               fill->destination != to || fill->source != byte ||
               fill->length != length) {
        /* The ISA has no half-done MSET, so any other just starts afresh. */
        pto_memory_check(env, to, length, MMU_DATA_STORE, ra);
        *fill = (PTOCopy) { true, env->pc, to, byte, length, 0 };
    }
    run_in_slices(env, fill, ra, fill_some);
}
