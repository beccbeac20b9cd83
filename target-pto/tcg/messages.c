/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The message buffer, through which PEs send each other a few words
 *
 * Each ring of each PE is an endpoint, which holds one message. Its owner
 * claims the message, reads it, acknowledges it, which makes room for the next,
 * and releases the claim. Only misuse of a register traps; whatever depends on
 * another PE is told in a status.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/messages.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "pe/checker.h"

FIELD(CONFIG, ENABLED, 0, 1)
FIELD(CONFIG, RESERVED, 1, 15)
FIELD(CONFIG, RECEIVE_EPOCH, 16, 16)
FIELD(CONFIG, SEND_EPOCH, 32, 32)
#define EPOCHS (R_CONFIG_RECEIVE_EPOCH_MASK | R_CONFIG_SEND_EPOCH_MASK)

FIELD(TOKEN, CLAIM, 0, 48)
FIELD(TOKEN, EPOCH, 48, 16)

FIELD(STATUS, VALID, 8, 1)
FIELD(RXSTATE, OWNED, 8, 1)
FIELD(RXSTATE, ACKED, 9, 1)
FIELD(RXSTATE, WORDS, 12, 4)

/* Endpoints are numbered as if each PE had a second thread. */
#define WORKERS_PER_CORE (2 * PTO_PES_PER_CORE)

typedef enum Result {
    RESULT_NONE = 0,
    RESULT_OK = 1,
    RESULT_DUPLICATE = 2,
    RESULT_EMPTY = 3,
    RESULT_BUSY = 4,
    RESULT_NO_CLAIM = 5,
    RESULT_TOKEN_MISMATCH = 7,
    RESULT_STALE_EPOCH = 8,
    RESULT_BAD_TOKEN = 9,
    RESULT_NOT_READ = 10,
    RESULT_EXHAUSTED = 11,
    RESULT_BAD_COMMAND = 12,
} Result;

/* For every PE's banks. It is never held across a trap. */
static GMutex lock;

static uint32_t endpoint_of(CPUPTOState *env, unsigned ring)
{
    const PTOCPU *cpu = env_archcpu(env);

    return (cpu->core_id * WORKERS_PER_CORE + cpu->thread_id) * PTO_RINGS + ring;
}

static PTOMessageBank *find_bank(uint32_t endpoint)
{
    unsigned ring = endpoint % PTO_RINGS;
    CPUState *cs;

    CPU_FOREACH(cs) {
        if (endpoint_of(cpu_env(cs), ring) == endpoint) {
            return &cpu_env(cs)->messages.banks[ring];
        }
    }
    return NULL;
}

static PTOMessageBank *own_bank(CPUPTOState *env)
{
    return &env->messages.banks[pto_ring(env)];
}

static PTOMessageBank *selected_bank(CPUPTOState *env)
{
    return &env->messages.banks[env->messages.selected];
}

static bool is_enabled(const PTOMessageBank *bank)
{
    return FIELD_EX64(bank->config, CONFIG, ENABLED);
}

static unsigned words_of(uint64_t control)
{
    return FIELD_EX64(control, MESSAGE_CONTROL, WORDS);
}

/* Sending */

static Result send_message(CPUPTOState *env, uint64_t control)
{
    PTOMessageBank *from = own_bank(env);
    PTOMessageBank *to =
        find_bank(FIELD_EX64(control, MESSAGE_CONTROL, ENDPOINT));

    if (FIELD_EX64(control, MESSAGE_CONTROL, RESERVED) ||
        words_of(control) > PTO_MESSAGE_WORDS || !to || !is_enabled(to) ||
        to->domain != from->domain) {
        return RESULT_BAD_COMMAND;
    }
    if (to->queued.present) {
        return RESULT_BUSY;
    }
    if (to->claims >= R_TOKEN_CLAIM_MASK || from->sent == UINT64_MAX) {
        return RESULT_EXHAUSTED;
    }
    from->outgoing.control = control;
    from->outgoing.id_high = (uint64_t)endpoint_of(env, pto_ring(env)) << 32 |
                             FIELD_EX64(from->config, CONFIG, SEND_EPOCH);
    from->outgoing.id_low = ++from->sent;
    to->queued = from->outgoing;
    to->queued.present = true;
    if (unlikely(pto_checking)) {
        pto_checker_receive(env, &to->last_acked);
        pto_checker_send(env, &to->queued);
    }
    return RESULT_OK;
}

/* Elsewhere BSE is only a hint. @attributes are those of B.CATR. */
void helper_bse(CPUPTOState *env, uint64_t control, uint32_t attributes)
{
    PTOMessageBank *bank = own_bank(env);

    if (!is_enabled(bank) || pto_in_handler(env)) {
        return;
    }
    if (attributes) {
        pto_unwind(env, GETPC());
        pto_raise_refusal(env, PTO_REFUSE_MESSAGE_BLOCK, env->pc);
    }
    g_mutex_lock(&lock);
    bank->send_status = send_message(env, control) | R_STATUS_VALID_MASK;
    g_mutex_unlock(&lock);
}

/* Receiving */

/* Of the message that is claimed, or 0. */
static uint64_t token_of(const PTOMessageBank *bank)
{
    return !bank->claimed.present ? 0 :
           FIELD_DP64(bank->claims, TOKEN, EPOCH,
                      FIELD_EX64(bank->config, CONFIG, RECEIVE_EPOCH));
}

static Result claim(CPUPTOState *env, PTOMessageBank *bank, uint64_t command)
{
    if (command != 1) {
        return command ? RESULT_BAD_COMMAND : bank->claim_result;
    }
    if (bank->claimed.present) {
        return RESULT_BUSY;
    }
    if (!bank->queued.present) {
        return RESULT_EMPTY;
    }
    if (bank->claims >= R_TOKEN_CLAIM_MASK) {
        return RESULT_EXHAUSTED;
    }
    bank->claims++;
    bank->claimed = bank->queued;
    bank->words_read = 0;
    if (unlikely(pto_checking)) {
        pto_checker_receive(env, &bank->queued);
    }
    return RESULT_OK;
}

static Result check_token(const PTOMessageBank *bank, uint64_t token)
{
    unsigned epoch = FIELD_EX64(token, TOKEN, EPOCH);

    if (!epoch || !FIELD_EX64(token, TOKEN, CLAIM)) {
        return RESULT_BAD_TOKEN;
    }
    if (epoch != FIELD_EX64(bank->config, CONFIG, RECEIVE_EPOCH)) {
        return RESULT_STALE_EPOCH;
    }
    if (!bank->claimed.present) {
        return RESULT_NO_CLAIM;
    }
    return token == token_of(bank) ? RESULT_OK : RESULT_TOKEN_MISMATCH;
}

static Result acknowledge(CPUPTOState *env, PTOMessageBank *bank,
                          uint64_t token)
{
    Result result = check_token(bank, token);

    if (token && token == bank->last_acked) {
        return RESULT_DUPLICATE;
    }
    if (result != RESULT_OK) {
        return result;
    }
    if (bank->words_read != BIT(words_of(bank->claimed.control)) - 1) {
        return RESULT_NOT_READ;
    }
    bank->queued = (PTOMessage) { };
    bank->last_acked = token;
    if (unlikely(pto_checking)) {
        pto_checker_send(env, &bank->last_acked);
    }
    return RESULT_OK;
}

static Result release(PTOMessageBank *bank, uint64_t token)
{
    Result result = check_token(bank, token);

    if (result == RESULT_OK) {
        bank->claimed = (PTOMessage) { };
    }
    return result;
}

static uint64_t receive_state(const PTOMessageBank *bank)
{
    uint64_t state = bank->claim_result;

    if (bank->claimed.present) {
        state |= R_RXSTATE_OWNED_MASK;
        state = FIELD_DP64(state, RXSTATE, ACKED,
                           bank->last_acked == token_of(bank));
        state = FIELD_DP64(state, RXSTATE, WORDS,
                           words_of(bank->claimed.control));
    }
    return state;
}

/* Configuring. These return why they refuse, or NULL. */

static const char *set_domain(PTOMessageBank *bank, uint64_t domain)
{
    if (is_enabled(bank) || (bank->has_domain && bank->domain != domain)) {
        return "a bank's domain is set before it is enabled, and then stays";
    }
    bank->has_domain = true;
    bank->domain = domain;
    return NULL;
}

static const char *configure(PTOMessageBank *bank, uint64_t config)
{
    const uint64_t step = BIT_ULL(R_CONFIG_RECEIVE_EPOCH_SHIFT) |
                          BIT_ULL(R_CONFIG_SEND_EPOCH_SHIFT);
    uint64_t old = bank->config & EPOCHS, epochs = config & EPOCHS;

    if (bank->queued.present || bank->claimed.present) {
        return "MSGBCFG cannot change while the bank holds a message";
    }
    if (!config) {
        bank->config = old;
        return NULL;
    }
    if (!FIELD_EX64(config, CONFIG, ENABLED) ||
        FIELD_EX64(config, CONFIG, RESERVED) ||
        !FIELD_EX64(config, CONFIG, RECEIVE_EPOCH) ||
        !FIELD_EX64(config, CONFIG, SEND_EPOCH)) {
        return "MSGBCFG takes 0, or bit 0 with two epochs that are not 0";
    }
    if (!bank->has_domain) {
        return "MSGBDOMAIN must be written before a bank is enabled";
    }
    if (old && epochs != old) {
        /* An epoch that wrapped would be 0. */
        if (epochs != old + step) {
            return "MSGBCFG's epochs must both stay, or both go up by 1";
        }
        bank->sent = bank->claims = bank->last_acked = 0;
        bank->ack_status &= ~R_STATUS_VALID_MASK;
        bank->claim_result = RESULT_NONE;
    }
    bank->config = config;
    return NULL;
}

/* The registers */

static bool configures(unsigned address)
{
    return address >= PTO_SR_MSGBCFGSEL;
}

static void check_use(CPUPTOState *env, unsigned address, bool write,
                      uintptr_t ra)
{
    if (configures(address) && pto_ring(env) != 0) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                       "only ring 0 may configure the message buffer");
    }
    if ((write || !configures(address)) && pto_in_handler(env)) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                       "a trap's handler may not use the message buffer");
    }
    if (!configures(address) && !is_enabled(own_bank(env))) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                       "MSGBCFG has not enabled the message buffer of ring %u",
                       pto_ring(env));
    }
}

/* Needs no lock, as another PE writes only what is queued. */
uint64_t pto_message_peek(CPUPTOState *env, unsigned address)
{
    const PTOMessageBank *bank = own_bank(env);

    switch (address) {
    case PTO_SR_MSGBCR:
        return bank->outgoing.control;
    case PTO_SR_MSGBD1 ... PTO_SR_MSGBD10:
        return address - PTO_SR_MSGBD1 < words_of(bank->claimed.control)
                   ? bank->claimed.words[address - PTO_SR_MSGBD1] : 0;
    case PTO_SR_MSGBRXSTATE:
        return receive_state(bank);
    case PTO_SR_MSGBRXTOKEN:
        return token_of(bank);
    case PTO_SR_MSGBRXMSGID_HI:
        return bank->claimed.id_high;
    case PTO_SR_MSGBRXMSGID_LO:
        return bank->claimed.id_low;
    case PTO_SR_MSGBRXCONTROL:
        return bank->claimed.control;
    case PTO_SR_MSGBACKSTAT:
        return bank->ack_status;
    case PTO_SR_MSGBACKID:
        return bank->ack_token;
    case PTO_SR_MSGBTXID_HI:
        return bank->outgoing.id_high;
    case PTO_SR_MSGBTXID_LO:
        return bank->outgoing.id_low;
    case PTO_SR_MSGBTXSTAT:
        return bank->send_status;
    case PTO_SR_MSGBENDPOINT:
        return endpoint_of(env, pto_ring(env));
    case PTO_SR_MSGBCFGSEL:
        return env->messages.selected;
    case PTO_SR_MSGBCFG:
        return selected_bank(env)->config;
    case PTO_SR_MSGBDOMAIN:
        return selected_bank(env)->domain;
    default:
        return 0;
    }
}

uint64_t pto_message_read(CPUPTOState *env, unsigned address, uintptr_t ra)
{
    PTOMessageBank *bank = own_bank(env);
    unsigned word = address - PTO_SR_MSGBD1;

    check_use(env, address, false, ra);
    if (!bank->claimed.present &&
        (word < PTO_MESSAGE_WORDS || (address >= PTO_SR_MSGBRXMSGID_HI &&
                                      address <= PTO_SR_MSGBRXCONTROL))) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                       "no message is claimed");
    }
    if (word < PTO_MESSAGE_WORDS) {
        if (word >= words_of(bank->claimed.control)) {
            pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra,
                           "it reads word %u of a message of %u", word + 1,
                           words_of(bank->claimed.control));
        }
        bank->words_read |= BIT(word);
    }
    return pto_message_peek(env, address);
}

/* Returns why it refuses, or NULL. */
static const char *write_locked(CPUPTOState *env, unsigned address,
                                uint64_t value)
{
    PTOMessageBank *bank = own_bank(env);

    switch (address) {
    case PTO_SR_MSGBD1 ... PTO_SR_MSGBD10:
        bank->outgoing.words[address - PTO_SR_MSGBD1] = value;
        return NULL;
    case PTO_SR_MSGBRXCLAIM:
        bank->claim_result = claim(env, bank, value);
        return NULL;
    case PTO_SR_MSGBRXRELEASE:
        bank->claim_result = release(bank, value);
        return NULL;
    case PTO_SR_MSGBACK:
        bank->ack_status = acknowledge(env, bank, value) | R_STATUS_VALID_MASK;
        bank->ack_token = value;
        return NULL;
    case PTO_SR_MSGBCFGSEL:
        if (value >= PTO_RINGS) {
            return "MSGBCFGSEL takes the number of a ring";
        }
        env->messages.selected = value;
        return NULL;
    case PTO_SR_MSGBCFG:
        return configure(selected_bank(env), value);
    case PTO_SR_MSGBDOMAIN:
        return set_domain(selected_bank(env), value);
    default:
        g_assert_not_reached();
    }
}

void pto_message_write(CPUPTOState *env, unsigned address, uint64_t value,
                       uintptr_t ra)
{
    const char *refusal;

    check_use(env, address, true, ra);
    g_mutex_lock(&lock);
    refusal = write_locked(env, address, value);
    g_mutex_unlock(&lock);
    if (refusal) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, ra, "%s", refusal);
    }
}
