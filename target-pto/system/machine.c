/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PE's saved state. Nothing loaded is trusted as a size or an index.
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "cpu.h"
#include "pe/sysreg.h"
#include "system/interrupt.h"
#include "migration/cpu.h"
#include "migration/global_state.h"
#include "migration/qemu-file-types.h"
#include "system/runstate.h"
#include "system/saved.h"

static int get_text(QEMUFile *f, void *opaque, size_t size,
                    const VMStateField *field)
{
    SavedText *saved = opaque;

    memset(saved, 0, sizeof(*saved));
    qemu_get_counted_string(f, saved->text);
    return 0;
}

static int put_text(QEMUFile *f, void *opaque, size_t size,
                    const VMStateField *field, JSONWriter *vmdesc)
{
    qemu_put_counted_string(f, ((const SavedText *)opaque)->text);
    return 0;
}

const VMStateInfo vmstate_info_pto_text = {
    .name = "buffer",
    .get = get_text,
    .put = put_text,
};

int pto_saved_number(const SavedText *name, const char *(*name_of)(unsigned))
{
    for (int n = 0; name_of(n); n++) {
        if (!strcmp(name->text, name_of(n))) {
            return n;
        }
    }
    return -1;
}

/* Blocks */

/* A frame's kind is saved as bits 14:12 of its instruction. */
QEMU_BUILD_BUG_ON(PTO_FENTRY != 0 || PTO_FEXIT != 1 || PTO_FRET_RA != 2 ||
                  PTO_FRET_STK != 3);

const VMStateDescription vmstate_pto_frame = {
    .name = "cpu/frame",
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
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_pto_copy = {
    .name = "cpu/copy",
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

static bool has_header(void *opaque, int version)
{
    return ((const SavedBlock *)opaque)->has_header;
}

static const VMStateDescription vmstate_block = {
    .name = "cpu/block",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT16(control, SavedBlock),
        VMSTATE_BOOL(condition_set, SavedBlock),
        VMSTATE_BOOL(target_set, SavedBlock),
        VMSTATE_BOOL(request, SavedBlock),
        VMSTATE_BOOL(committed, SavedBlock),
        VMSTATE_BOOL(jumped, SavedBlock),
        VMSTATE_UINT8_ARRAY(pushed, SavedBlock, PTO_QUEUES),
        VMSTATE_UINT64(bpc, SavedBlock),
        VMSTATE_UINT64(bpcn, SavedBlock),
        VMSTATE_UINT16_ARRAY(dimension, SavedBlock, PTO_DIMENSIONS),
        VMSTATE_BOOL(has_header, SavedBlock),
        VMSTATE_STRUCT_TEST(header, SavedBlock, has_header, 0,
                            vmstate_pto_header, SavedHeader),
        VMSTATE_STRUCT(frame, SavedBlock, 0, vmstate_pto_frame, PTOFrame),
        VMSTATE_STRUCT(copy, SavedBlock, 0, vmstate_pto_copy, PTOCopy),
        VMSTATE_STRUCT(fill, SavedBlock, 0, vmstate_pto_copy, PTOCopy),
        VMSTATE_END_OF_LIST()
    },
};

/* What is stale in @block is saved as zeros. */
static void save_block(SavedBlock *saved, const PTOBlock *block)
{
    const PTOHeader *header = pto_block_header(block);
    uint32_t state = block->state;

    *saved = (SavedBlock) {
        .control = pto_block_control(block),
        .condition_set = FIELD_EX32(state, STATE, CONDITION_SET),
        .target_set = FIELD_EX32(state, STATE, TARGET_SET),
        .request = FIELD_EX32(state, STATE, REQUEST),
        .committed = FIELD_EX32(state, STATE, COMMITTED),
        .jumped = FIELD_EX32(state, STATE, JUMPED),
        .pushed[PTO_QUEUE_T] = FIELD_EX32(state, STATE, T_PUSHED),
        .pushed[PTO_QUEUE_U] = FIELD_EX32(state, STATE, U_PUSHED),
        .bpc = pto_block_bpc(block),
        .bpcn = FIELD_EX32(state, STATE, COMMITTED) ? block->bpcn
                                                    : pto_block_bpcn(block),
        .has_header = FIELD_EX32(state, STATE, HEADER),
        .frame = block->frame.active ? block->frame : (PTOFrame) { 0 },
        .copy = block->copy.active ? block->copy : (PTOCopy) { 0 },
        .fill = block->fill.active ? block->fill : (PTOCopy) { 0 },
    };
    for (unsigned n = 0; n < PTO_DIMENSIONS; n++) {
        if (header->dimensions & BIT(n)) {
            saved->dimension[n] = block->dimension[n];
        }
    }
    pto_save_header(&saved->header, header, block->offset);
}

static bool frame_valid(const PTOFrame *frame)
{
    return !frame->active ||
           (frame->kind <= PTO_FRET_STK && frame->first >= PTO_REG_A0 &&
            frame->first < PTO_GPRS && frame->count <= PTO_FRAME_REGISTERS &&
            frame->done <= frame->count);
}

static bool copy_valid(const PTOCopy *copy)
{
    return !copy->active || copy->done <= copy->length;
}

/* Returns what is wrong with @saved, or NULL. */
static const char *restore_block(PTOBlock *block, const SavedBlock *saved,
                                 const PTOConfig *config)
{
    uint32_t state = saved->control;

    if ((state & ~PTO_STATE_IN_EBARG0) || !pto_state_valid(state) ||
        saved->pushed[PTO_QUEUE_T] > PTO_QUEUE_DEPTH ||
        saved->pushed[PTO_QUEUE_U] > PTO_QUEUE_DEPTH) {
        return "a block";
    }
    if (!frame_valid(&saved->frame) || !copy_valid(&saved->copy) ||
        !copy_valid(&saved->fill)) {
        return "a half-done instruction";
    }
    state = FIELD_DP32(state, STATE, CONDITION_SET, saved->condition_set);
    state = FIELD_DP32(state, STATE, TARGET_SET, saved->target_set);
    state = FIELD_DP32(state, STATE, REQUEST, saved->request);
    state = FIELD_DP32(state, STATE, COMMITTED, saved->committed);
    state = FIELD_DP32(state, STATE, JUMPED, saved->jumped);
    state = FIELD_DP32(state, STATE, T_PUSHED, saved->pushed[PTO_QUEUE_T]);
    state = FIELD_DP32(state, STATE, U_PUSHED, saved->pushed[PTO_QUEUE_U]);
    state = FIELD_DP32(state, STATE, HEADER, saved->has_header);
    state = FIELD_DP32(state, STATE, STEPWISE_FRAME, saved->frame.active);
    state = FIELD_DP32(state, STATE, ADDRESSES,
                       FIELD_EX32(state, STATE, OPEN) || saved->bpc ||
                       (saved->bpcn && !saved->committed));
    *block = (PTOBlock) {
        .state = state,
        .bpc = saved->bpc,
        .bpcn = saved->bpcn,
        .taken = FIELD_EX32(state, STATE, TAKEN),
        .frame = saved->frame,
        .copy = saved->copy,
        .fill = saved->fill,
    };
    memcpy(block->dimension, saved->dimension, sizeof(block->dimension));
    if (saved->has_header &&
        !pto_restore_header(&block->header, block->offset, &saved->header,
                            config)) {
        return "a header";
    }
    return NULL;
}

/* Rings */

static const VMStateDescription vmstate_ring_register = {
    .name = "cpu/ring/register",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT16(address, SavedRegister),
        VMSTATE_UINT64(value, SavedRegister),
        VMSTATE_END_OF_LIST()
    },
};

static bool has_context(void *opaque, int version)
{
    return ((const SavedRing *)opaque)->saved;
}

static const VMStateDescription vmstate_ring = {
    .name = "cpu/ring",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(count, SavedRing),
        VMSTATE_STRUCT_VARRAY_UINT8(registers, SavedRing, count, 0,
                                    vmstate_ring_register, SavedRegister),
        VMSTATE_BOOL(saved, SavedRing),
        VMSTATE_BOOL(made, SavedRing),
        VMSTATE_STRUCT_TEST(block, SavedRing, has_context, 0, vmstate_block,
                            SavedBlock),
        VMSTATE_END_OF_LIST()
    },
};

static void save_ring(SavedRing *saved, const PTORing *ring)
{
    /* Not every address has a register. */
    QEMU_BUILD_BUG_ON(PTO_RING_SYSREGS - 1 > ARRAY_SIZE(saved->registers));

    saved->count = 0;
    for (unsigned n = 0; n < PTO_RING_SYSREGS; n++) {
        if (ring->regs[n]) {
            saved->registers[saved->count++] =
                (SavedRegister) { PTO_SR_ECSTATE + n, ring->regs[n] };
        }
    }
    saved->saved = ring->saved;
    saved->made = ring->made;
    save_block(&saved->block, &ring->block);
}

static const char *restore_ring(PTORing *ring, unsigned number,
                                const SavedRing *saved, const PTOConfig *config)
{
    for (unsigned n = 0; n < saved->count; n++) {
        const SavedRegister *reg = &saved->registers[n];
        unsigned index = reg->address - PTO_SR_ECSTATE;

        if (index >= PTO_RING_SYSREGS ||
            !pto_sysreg_writable(number << PTO_RING_SHIFT | reg->address)) {
            return "a system register";
        }
        ring->regs[index] = reg->value;
    }
    ring->saved = saved->saved;
    ring->made = saved->made;
    return ring->saved ? restore_block(&ring->block, &saved->block, config)
                       : NULL;
}

/* The PE */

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

/*
 * The settings that give the rest its meaning, as the user writes them. The
 * default ISA goes unsaid, as in version 1.
 */
static char *settings_text(const PTOConfig *cfg)
{
    g_autofree char *isa = pto_isa_settings(&cfg->isa);
    bool says_isa = cfg->isa.release || cfg->isa.dialect;

    return g_strdup_printf("%s%scompat=%s,handoff=%s,tile-accounting=%s%s",
                           says_isa ? isa : "", says_isa ? "," : "",
                           cfg->compat ? "on" : "off",
                           cfg->handoff ? "on" : "off",
                           cfg->live_accounting ? "live" : "allocated",
                           cfg->mmu ? ",mmu=on" : "");
}

static int get_settings(QEMUFile *f, void *opaque, size_t size,
                        const VMStateField *field)
{
    g_autofree char *ours = settings_text(opaque);
    SavedText saved;

    get_text(f, &saved, sizeof(saved), field);
    if (strcmp(saved.text, ours)) {
        error_report("the state was saved with %s, but this machine has %s",
                     saved.text, ours);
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

static bool registers_valid(void *opaque, int version)
{
    const CPUPTOState *env = &PTO_CPU(opaque)->env;

    return env->gpr[PTO_REG_ZERO] == 0 && env->reset_time >= 0 &&
           env->reserved_size <= sizeof(uint64_t) &&
           (is_power_of_2(env->reserved_size) ||
            env->reserved_address == PTO_NO_RESERVATION);
}

const VMStateDescription vmstate_pto_system_registers = {
    .name = "cpu/registers",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(env.reserved_address, PTOCPU),
        VMSTATE_UINT64(env.reserved_value, PTOCPU),
        VMSTATE_UINT32(env.reserved_size, PTOCPU),
        VMSTATE_SINGLE(env.core_state, PTOCPU, 0, vmstate_core_state, uint64_t),
        VMSTATE_UINT64(env.thread_ptr, PTOCPU),
        VMSTATE_UINT64(env.global_ptr, PTOCPU),
        VMSTATE_UINT64(env.core_feature_enable, PTOCPU),
        VMSTATE_INT64(env.reset_time, PTOCPU),
        VMSTATE_UINT64(env.expired_timers, PTOCPU),
        VMSTATE_UINT64(env.lines, PTOCPU),
        VMSTATE_VALIDATE("PE's registers", registers_valid),
        VMSTATE_END_OF_LIST()
    },
};

static const char *wait_name(unsigned wait)
{
    switch ((PTOWait)wait) {
    case PTO_WAIT_NONE:
        return "";
    case PTO_WAIT_INTERRUPT:
        return "interrupt";
    case PTO_WAIT_COLLECTIVE:
        return "collective";
    case PTO_WAIT_HOST:
        return "host";
    case PTO_WAIT_RESET:
        return "reset";
    }
    return NULL;
}

static int pe_pre_save(void *opaque)
{
    SavedPE *saved = opaque;
    const CPUPTOState *env = &saved->parent->env;

    save_block(&saved->block, &env->block);
    pto_save_text(&saved->wait, wait_name(env->wait));
    for (unsigned n = 0; n < PTO_RINGS; n++) {
        save_ring(&saved->rings[n], &env->ring[n]);
    }
    return 0;
}

int pto_pe_pre_load(void *opaque)
{
    SavedPE *saved = opaque;

    *saved = (SavedPE) { .parent = saved->parent };
    return 0;
}

int pto_pe_post_load(void *opaque, int version)
{
    const SavedPE *saved = opaque;
    CPUPTOState *env = &saved->parent->env;
    g_autofree PTORing *rings = g_new0(PTORing, PTO_RINGS);
    int wait = pto_saved_number(&saved->wait, wait_name);
    PTOBlock block;
    const char *defect =
        wait < 0 ? "a reason to wait"
                 : restore_block(&block, &saved->block, pto_config(env));

    for (unsigned n = 0; n < PTO_RINGS && !defect; n++) {
        defect = restore_ring(&rings[n], n, &saved->rings[n], pto_config(env));
    }
    if (defect) {
        error_report("the saved state gives PE%d %s that cannot exist",
                     env_cpu(env)->cpu_index, defect);
        return -EINVAL;
    }
    env->block = block;
    env->block.state = FIELD_DP32(block.state, STATE, RESERVED,
                                  env->reserved_address != PTO_NO_RESERVATION);
    env->wait = wait;
    memcpy(env->ring, rings, sizeof(env->ring));
    memset(env->code_pages, 0, sizeof(env->code_pages));
    return 0;
}

static const VMStateDescription vmstate_pe = {
    .name = "cpu/pe",
    .pre_save = pe_pre_save,
    .pre_load = pto_pe_pre_load,
    .post_load = pto_pe_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(block, SavedPE, 0, vmstate_block, SavedBlock),
        VMSTATE_STRUCT_POINTER(parent, SavedPE, vmstate_pto_system_registers,
                               PTOCPU),
        VMSTATE_PTO_TEXT(wait, SavedPE),
        VMSTATE_STRUCT_ARRAY(rings, SavedPE, PTO_RINGS, 0, vmstate_ring,
                             SavedRing),
        VMSTATE_END_OF_LIST()
    },
};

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
    .version_id = PTO_SAVED_VERSION,
    .minimum_version_id = 1,
    .pre_save = cpu_pre_save,
    .fields = (const VMStateField[]) {
        VMSTATE_SINGLE(cfg, PTOCPU, 1, vmstate_settings, PTOConfig),
        VMSTATE_UINT64_ARRAY(env.gpr, PTOCPU, PTO_GPRS),
        VMSTATE_UINT64_2DARRAY(env.queue, PTOCPU, PTO_QUEUES, PTO_QUEUE_DEPTH),
        VMSTATE_UINT64(env.pc, PTOCPU),
        VMSTATE_UINT64(env.return_address, PTOCPU),
        VMSTATE_WITH_TMP_TEST(PTOCPU, pto_saved_as_v1, SavedPE,
                              vmstate_pto_pe_v1),
        VMSTATE_WITH_TMP_TEST(PTOCPU, pto_saved_since_v2, SavedPE, vmstate_pe),
        VMSTATE_TIMER_PTR(timer, PTOCPU),
        VMSTATE_STRUCT_POINTER_TEST(env.tiles, PTOCPU, pto_saved_as_v1,
                                    vmstate_pto_tiles_v1, PTOTileFile),
        VMSTATE_STRUCT_POINTER_TEST(env.tiles, PTOCPU, pto_saved_since_v2,
                                    vmstate_pto_tiles, PTOTileFile),
        VMSTATE_END_OF_LIST()
    },
    .subsections = (const VMStateDescription *const[]) {
        &vmstate_pto_messages,
        &vmstate_pto_scope,
        NULL
    },
};
