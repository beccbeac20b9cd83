/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The state of a PE's message buffer
 */
#ifndef PTO_MESSAGES_H
#define PTO_MESSAGES_H

#include "hw/registerfields.h"
#include "isa/scalar.h"

#define PTO_MESSAGE_WORDS (PTO_SR_MSGBD10 - PTO_SR_MSGBD1 + 1)

/* The operand of BSE. */
FIELD(MESSAGE_CONTROL, ENDPOINT, 0, 32)
FIELD(MESSAGE_CONTROL, WORDS, 32, 4)
FIELD(MESSAGE_CONTROL, RESERVED, 36, 28)

typedef struct PTOMessage {
    bool present;
    uint64_t control, id_high, id_low;
    uint64_t words[PTO_MESSAGE_WORDS];
} PTOMessage;

/* One ring's endpoint. A status is as its register shows it. */
typedef struct PTOMessageBank {
    bool has_domain;
    uint64_t domain, config;

    PTOMessage outgoing; /* the words to send, and what else was last sent */
    uint64_t sent;       /* in this epoch */
    uint16_t send_status;

    PTOMessage queued, claimed;
    uint64_t claims;     /* in this epoch */
    uint16_t words_read; /* a bit for each */
    uint8_t claim_result;
    uint16_t ack_status;
    uint64_t ack_token, last_acked;
} PTOMessageBank;

typedef struct PTOMessageBuffer {
    uint8_t selected; /* the bank that ring 0 configures */
    PTOMessageBank banks[PTO_RINGS];
} PTOMessageBuffer;

#endif
