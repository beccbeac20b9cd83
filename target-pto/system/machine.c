/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PE's saved state. Nothing loaded is trusted as a size or an index.
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "cpu.h"
#include "pe/sysreg.h"
#include "system/interrupt.h"
#include "system/machine.h"
#include "migration/cpu.h"
#include "migration/global_state.h"
#include "migration/qemu-file-types.h"
#include "system/runstate.h"
#include "tile/bundle.h"

static bool frame_valid(void *opaque, int version)
{
    const PTOFrame *frame = opaque;

    return !frame->active ||
           (frame->kind <= PTO_FRET_STK && frame->first >= PTO_REG_A0 &&
            frame->first < PTO_GPRS && frame->count <= PTO_FRAME_REGISTERS);
}

static const VMStateDescription vmstate_frame = {
    .name = "cpu/frame",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(active, PTOFrame),
        VMSTATE_UINT8(kind, PTOFrame),
        VMSTATE_UINT8(first, PTOFrame),
        VMSTATE_UINT8(count, PTOFrame),
        VMSTATE_UINT8(done, PTOFrame),
        VMSTATE_UINT64(pc, PTOFrame),
        VMSTATE_UINT64(top, PTOFrame),
        VMSTATE_UINT64(target, PTOFrame),
        VMSTATE_UINT64_ARRAY(values, PTOFrame, PTO_FRAME_REGISTERS),
        VMSTATE_VALIDATE("frame's registers", frame_valid),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_copy = {
    .name = "cpu/copy",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(active, PTOCopy),
        VMSTATE_UINT64(pc, PTOCopy),
        VMSTATE_UINT64(destination, PTOCopy),
        VMSTATE_UINT64(source, PTOCopy),
        VMSTATE_UINT64(length, PTOCopy),
        VMSTATE_UINT64(done, PTOCopy),
        VMSTATE_END_OF_LIST()
    },
};

static bool block_valid(void *opaque, int version)
{
    const PTOBlock *block = opaque;

    return !(block->state & ~PTO_STATE_MASK) && pto_state_valid(block->state) &&
           FIELD_EX32(block->state, STATE, T_PUSHED) <= PTO_QUEUE_DEPTH &&
           FIELD_EX32(block->state, STATE, U_PUSHED) <= PTO_QUEUE_DEPTH &&
           pto_header_valid(pto_block_header(block));
}

static const VMStateDescription vmstate_block = {
    .name = "cpu/block",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(state, PTOBlock),
        VMSTATE_UINT64(bpc, PTOBlock),
        VMSTATE_UINT64(bpcn, PTOBlock),
        VMSTATE_UINT64(taken, PTOBlock),
        VMSTATE_UINT16_ARRAY(dimension, PTOBlock, PTO_DIMENSIONS),
        VMSTATE_BUFFER_UNSAFE(header, PTOBlock, 1, sizeof(PTOHeader)),
        VMSTATE_VALIDATE("block and its header", block_valid),
        VMSTATE_STRUCT(frame, PTOBlock, 1, vmstate_frame, PTOFrame),
        VMSTATE_STRUCT(copy, PTOBlock, 1, vmstate_copy, PTOCopy),
        VMSTATE_STRUCT(fill, PTOBlock, 1, vmstate_copy, PTOCopy),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_ring = {
    .name = "cpu/ring",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_ARRAY(regs, PTORing, PTO_RING_SYSREGS),
        VMSTATE_BOOL(saved, PTORing),
        VMSTATE_BOOL(made, PTORing),
        VMSTATE_STRUCT(block, PTORing, 1, vmstate_block, PTOBlock),
        VMSTATE_END_OF_LIST()
    },
};

/* CORE_STATE as the guest sees it, whatever softfloat makes of it. */
static int get_core_state(QEMUFile *f, void *opaque, size_t size,
                          const VMStateField *field)
{
    pto_sysreg_write(container_of(opaque, CPUPTOState, core_state),
                     PTO_SR_CORE_STATE, qemu_get_be64(f));
    return 0;
}

static int put_core_state(QEMUFile *f, void *opaque, size_t size,
                          const VMStateField *field, JSONWriter *vmdesc)
{
    qemu_put_be64(f, pto_sysreg_read(container_of(opaque, CPUPTOState,
                                                  core_state),
                                     PTO_SR_CORE_STATE));
    return 0;
}

static const VMStateInfo vmstate_core_state = {
    .name = "uint64",
    .get = get_core_state,
    .put = put_core_state,
};

/* The settings that give the rest its meaning, as the user writes them. */
static char *settings_text(const PTOConfig *cfg)
{
    return g_strdup_printf("compat=%s,handoff=%s,tile-accounting=%s",
                           cfg->compat ? "on" : "off",
                           cfg->handoff ? "on" : "off",
                           cfg->live_accounting ? "live" : "allocated");
}

static int get_settings(QEMUFile *f, void *opaque, size_t size,
                        const VMStateField *field)
{
    g_autofree char *ours = settings_text(opaque);
    char saved[UINT8_MAX + 1] = "";

    qemu_get_counted_string(f, saved);
    if (strcmp(saved, ours)) {
        error_report("the state was saved with %s, but this machine has %s",
                     saved, ours);
        return -EINVAL;
    }
    return 0;
}

static int put_settings(QEMUFile *f, void *opaque, size_t size,
                        const VMStateField *field, JSONWriter *vmdesc)
{
    g_autofree char *ours = settings_text(opaque);

    qemu_put_counted_string(f, ours);
    return 0;
}

static const VMStateInfo vmstate_settings = {
    .name = "settings",
    .get = get_settings,
    .put = put_settings,
};

static bool cpu_valid(void *opaque, int version)
{
    const CPUPTOState *env = &PTO_CPU(opaque)->env;

    return env->gpr[PTO_REG_ZERO] == 0 && env->wait <= PTO_WAIT_RESET &&
           env->reset_time >= 0 && env->reserved_size <= sizeof(uint64_t);
}

static bool stopped_by_debugger;

static void note_run_state(void *opaque, bool running, RunState state)
{
    stopped_by_debugger = state == RUN_STATE_DEBUG;
}

void pto_vmstate_init(void)
{
    qemu_add_vm_change_state_handler(note_run_state, NULL);
}

static int cpu_pre_save(void *opaque)
{
    /* QEMU aborts on an incoming machine that stands at a breakpoint. */
    if (stopped_by_debugger) {
        global_state_store_running();
    }
    return 0;
}

const VMStateDescription vmstate_pto_cpu = {
    .name = "cpu",
    .version_id = 1,
    .minimum_version_id = 1,
    .pre_save = cpu_pre_save,
    .fields = (const VMStateField[]) {
        VMSTATE_SINGLE(cfg, PTOCPU, 1, vmstate_settings, PTOConfig),
        VMSTATE_UINT64_ARRAY(env.gpr, PTOCPU, PTO_GPRS),
        VMSTATE_UINT64_2DARRAY(env.queue, PTOCPU, PTO_QUEUES, PTO_QUEUE_DEPTH),
        VMSTATE_UINT64(env.pc, PTOCPU),
        VMSTATE_UINT64(env.return_address, PTOCPU),
        VMSTATE_STRUCT(env.block, PTOCPU, 1, vmstate_block, PTOBlock),
        VMSTATE_UINT64(env.reserved_address, PTOCPU),
        VMSTATE_UINT64(env.reserved_value, PTOCPU),
        VMSTATE_UINT32(env.reserved_size, PTOCPU),
        VMSTATE_SINGLE(env.core_state, PTOCPU, 1, vmstate_core_state, uint64_t),
        VMSTATE_UINT64(env.thread_ptr, PTOCPU),
        VMSTATE_UINT64(env.global_ptr, PTOCPU),
        VMSTATE_UINT64(env.core_feature_enable, PTOCPU),
        VMSTATE_INT64(env.reset_time, PTOCPU),
        VMSTATE_UINT64(env.expired_timers, PTOCPU),
        VMSTATE_UINT64(env.lines, PTOCPU),
        VMSTATE_UINT32(env.wait, PTOCPU),
        VMSTATE_VALIDATE("PE's registers", cpu_valid),
        VMSTATE_STRUCT_ARRAY(env.ring, PTOCPU, PTO_RINGS, 1, vmstate_ring,
                             PTORing),
        VMSTATE_TIMER_PTR(timer, PTOCPU),
        VMSTATE_STRUCT_POINTER(env.tiles, PTOCPU, vmstate_pto_tiles,
                               PTOTileFile),
        VMSTATE_END_OF_LIST()
    },
};
