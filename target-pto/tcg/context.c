/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A task's context, whole, as the registers hold it with mmu=on
 */
#include "qemu/osdep.h"
#include "tcg/context.h"
#include "tile/bundle.h"

FIELD(EBARG0, HEADER, 15, 1)
FIELD(EBARG0, CONDITION_SET, 16, 1)
FIELD(EBARG0, TARGET_SET, 17, 1)
FIELD(EBARG0, REQUEST, 18, 1)
FIELD(EBARG0, T_EMPTY, 19, 3)
FIELD(EBARG0, U_EMPTY, 22, 3)
FIELD(EBARG0, RESERVED, 25, 39)

#define SYNC_CORE_LENGTH 4

#define EBARG(name) ebarg[PTO_SR_EBARG##name - PTO_SR_EBARG0]

static uint64_t control_of(const PTOBlock *block)
{
    uint64_t control = pto_block_control(block);
    uint32_t state = block->state;

#define SAVE(to, value) (control = FIELD_DP64(control, EBARG0, to, value))
    SAVE(HEADER, FIELD_EX32(state, STATE, HEADER));
    SAVE(CONDITION_SET, FIELD_EX32(state, STATE, CONDITION_SET));
    SAVE(TARGET_SET, FIELD_EX32(state, STATE, TARGET_SET));
    SAVE(REQUEST, FIELD_EX32(state, STATE, REQUEST));
    SAVE(T_EMPTY, PTO_QUEUE_DEPTH - FIELD_EX32(state, STATE, T_PUSHED));
    SAVE(U_EMPTY, PTO_QUEUE_DEPTH - FIELD_EX32(state, STATE, U_PUSHED));
#undef SAVE
    return control;
}

static uint32_t state_of(uint64_t control)
{
    uint32_t state = control & PTO_STATE_IN_EBARG0;

#define LOAD(to, value) (state = FIELD_DP32(state, STATE, to, value))
    LOAD(HEADER, FIELD_EX64(control, EBARG0, HEADER));
    LOAD(CONDITION_SET, FIELD_EX64(control, EBARG0, CONDITION_SET));
    LOAD(TARGET_SET, FIELD_EX64(control, EBARG0, TARGET_SET));
    LOAD(REQUEST, FIELD_EX64(control, EBARG0, REQUEST));
    LOAD(T_PUSHED, PTO_QUEUE_DEPTH - FIELD_EX64(control, EBARG0, T_EMPTY));
    LOAD(U_PUSHED, PTO_QUEUE_DEPTH - FIELD_EX64(control, EBARG0, U_EMPTY));
#undef LOAD
    return state;
}

void pto_context_clear(CPUPTOState *env)
{
    PTOBlock *block = &env->block;

    block->state &= PTO_STATE_QUEUES;
    block->copy.active = false;
    /* They are saved with a header whether it has set them or not. */
    memset(block->dimension, 0, sizeof(block->dimension));
    env->reserved_address = PTO_NO_RESERVATION;
}

/* Others have completed the bundle, so all that is left is to end its block. */
static void drop_bundle(PTOHeader *header)
{
    *header = (PTOHeader) {
        .seen = header->seen & PTO_SEEN_CATR,
        .control = header->control,
    };
}

void pto_context_save(CPUPTOState *env, uint64_t *ebarg, uint64_t *header,
                      uint64_t resume_pc)
{
    PTOBlock *block = &env->block;
    bool copies = block->copy.active && block->copy.pc == resume_pc;

    if (pto_tiles_leave(env->tiles)) {
        if (pto_block_header(block)->op == PTO_OP_NONE) {
            resume_pc += SYNC_CORE_LENGTH;
        }
        drop_bundle(&block->header);
    }
    EBARG(0) = control_of(block);
    EBARG(_BPC_CUR) = pto_block_bpc(block);
    EBARG(_BPC_TGT) = pto_block_bpcn(block);
    EBARG(_TPC) = resume_pc;
    EBARG(_LRA) = env->return_address;
    memcpy(&EBARG(_TQ0), env->queue, sizeof(env->queue));
    EBARG(_LB) = 0;
    EBARG(_LC) = copies ? block->copy.done : 0;
    if (FIELD_EX32(block->state, STATE, HEADER)) {
        pto_header_pack((uint8_t *)header, &block->header, block->offset);
        memcpy((uint8_t *)header + PTO_PACKED_HEADER_BYTES, block->dimension,
               sizeof(block->dimension));
    }
    pto_context_clear(env);
}

static const char *defect_of(const uint64_t *ebarg)
{
    uint64_t control = EBARG(0);

    if (FIELD_EX64(control, EBARG0, RESERVED)) {
        return "EBARG0 has reserved bits set";
    }
    if (!pto_state_valid(control) ||
        FIELD_EX64(control, EBARG0, T_EMPTY) > PTO_QUEUE_DEPTH ||
        FIELD_EX64(control, EBARG0, U_EMPTY) > PTO_QUEUE_DEPTH) {
        return "EBARG0 describes no possible block";
    }
    /* An odd TPC is one that a task can have: it faults there. */
    return EBARG(_BPC_CUR) & 1 ? "EBARG_BPC_CUR is odd" : NULL;
}

const char *pto_context_restore(CPUPTOState *env, const uint64_t *ebarg,
                                const uint64_t *header)
{
    const char *defect = defect_of(ebarg);
    uint32_t state = state_of(EBARG(0));
    bool has_header = FIELD_EX32(state, STATE, HEADER);
    PTOBlock *block = &env->block;
    uint16_t offset[PTO_RANGES] = { };
    PTOHeader unpacked;

    if (defect) {
        return defect;
    }
    if (has_header &&
        !pto_header_unpack(&unpacked, offset, (const uint8_t *)header,
                           pto_config(env))) {
        return "the context holds no possible header";
    }

    pto_context_clear(env);
    if (has_header) {
        block->header = unpacked;
        memcpy(block->offset, offset, sizeof(offset));
        memcpy(block->dimension,
               (const uint8_t *)header + PTO_PACKED_HEADER_BYTES,
               sizeof(block->dimension));
    }
    block->bpc = EBARG(_BPC_CUR);
    block->bpcn = EBARG(_BPC_TGT);
    block->taken = FIELD_EX32(state, STATE, TAKEN);
    block->state = FIELD_DP32(state, STATE, ADDRESSES,
                              FIELD_EX32(state, STATE, OPEN) || block->bpc ||
                              block->bpcn);
    /* The instruction itself knows the rest. */
    block->copy = (PTOCopy) {
        .active = EBARG(_LC), .pc = EBARG(_TPC),
        .length = EBARG(_LC), .done = EBARG(_LC),
    };
    memcpy(env->queue, &EBARG(_TQ0), sizeof(env->queue));
    env->pc = EBARG(_TPC);
    env->return_address = EBARG(_LRA);
    return NULL;
}

void pto_check_tile_rights(CPUPTOState *env, bool matrix, uintptr_t ra)
{
    unsigned bit = PTO_ECONFIG_NO_TILES_SHIFT + matrix;

    if (RING_REG(env, PTO_KERNEL_RING, ECONFIG) & BIT_ULL(bit)) {
        pto_raise_for(env, PTO_TRAP_ILLEGAL_INST, PTO_CAUSE_NO_TILES, matrix,
                      ra, "bit %u of ECONFIG_ACR1 denies ring %u %s", bit,
                      pto_ring(env), matrix ? "matrix operations" : "tiles");
    }
}
