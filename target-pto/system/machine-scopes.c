/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The saved state of what PEs do to each other outside tiles: a reservation's
 * scope, and the message buffer
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "system/machine.h"
#include "tcg/claims.h"

typedef struct SavedScope {
    PTOCPU *parent;
    uint8_t scope;
    bool lost;
} SavedScope;

static int scope_pre_save(void *opaque)
{
    SavedScope *saved = opaque;

    saved->scope = saved->parent->env.reserved_scope;
    saved->lost = saved->parent->env.claim == PTO_CLAIM_LOST;
    return 0;
}

static int scope_post_load(void *opaque, int version)
{
    const SavedScope *saved = opaque;
    CPUPTOState *env = &saved->parent->env;

    if (saved->scope == PTO_SCOPE_PRIVATE || saved->scope >= PTO_SCOPES) {
        return -EINVAL;
    }
    env->reserved_scope = saved->scope;
    pto_claim_again(env);
    if (saved->lost) {
        env->claim = PTO_CLAIM_LOST;
    }
    return 0;
}

static const VMStateDescription vmstate_scope = {
    .name = "cpu/scope/fields",
    .pre_save = scope_pre_save,
    .post_load = scope_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(scope, SavedScope),
        VMSTATE_BOOL(lost, SavedScope),
        VMSTATE_END_OF_LIST()
    },
};

static bool has_scope(void *opaque)
{
    const CPUPTOState *env = &PTO_CPU(opaque)->env;

    return env->reserved_address != PTO_NO_RESERVATION &&
           env->reserved_scope != PTO_SCOPE_PRIVATE;
}

const VMStateDescription vmstate_pto_scope = {
    .name = "cpu/scope",
    .needed = has_scope,
    .fields = (const VMStateField[]) {
        VMSTATE_WITH_TMP(PTOCPU, SavedScope, vmstate_scope),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_message = {
    .name = "cpu/messages/message",
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(present, PTOMessage),
        VMSTATE_UINT64(control, PTOMessage),
        VMSTATE_UINT64(id_high, PTOMessage),
        VMSTATE_UINT64(id_low, PTOMessage),
        VMSTATE_UINT64_ARRAY(words, PTOMessage, PTO_MESSAGE_WORDS),
        VMSTATE_END_OF_LIST()
    },
};

#define VMSTATE_MESSAGE(field) \
    VMSTATE_STRUCT(field, PTOMessageBank, 0, vmstate_message, PTOMessage)

static const VMStateDescription vmstate_bank = {
    .name = "cpu/messages/bank",
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(has_domain, PTOMessageBank),
        VMSTATE_UINT64(domain, PTOMessageBank),
        VMSTATE_UINT64(config, PTOMessageBank),
        VMSTATE_MESSAGE(outgoing),
        VMSTATE_UINT64(sent, PTOMessageBank),
        VMSTATE_UINT16(send_status, PTOMessageBank),
        VMSTATE_MESSAGE(queued),
        VMSTATE_MESSAGE(claimed),
        VMSTATE_UINT64(claims, PTOMessageBank),
        VMSTATE_UINT16(words_read, PTOMessageBank),
        VMSTATE_UINT8(claim_result, PTOMessageBank),
        VMSTATE_UINT16(ack_status, PTOMessageBank),
        VMSTATE_UINT64(ack_token, PTOMessageBank),
        VMSTATE_UINT64(last_acked, PTOMessageBank),
        VMSTATE_END_OF_LIST()
    },
};

/* A bank is as reset left it until it has a domain. */
static bool uses_messages(void *opaque)
{
    const PTOMessageBuffer *buffer = &PTO_CPU(opaque)->env.messages;
    bool used = buffer->selected;

    for (unsigned ring = 0; ring < PTO_RINGS; ring++) {
        used |= buffer->banks[ring].has_domain;
    }
    return used;
}

static bool selected_valid(void *opaque, int version)
{
    return PTO_CPU(opaque)->env.messages.selected < PTO_RINGS;
}

const VMStateDescription vmstate_pto_messages = {
    .name = "cpu/messages",
    .needed = uses_messages,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(env.messages.selected, PTOCPU),
        VMSTATE_VALIDATE("selected message bank", selected_valid),
        VMSTATE_STRUCT_ARRAY(env.messages.banks, PTOCPU, PTO_RINGS, 0,
                             vmstate_bank, PTOMessageBank),
        VMSTATE_END_OF_LIST()
    },
};
