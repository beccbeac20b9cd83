/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The message buffer, through which PEs send each other a few words
 */
#ifndef PTO_TCG_MESSAGES_H
#define PTO_TCG_MESSAGES_H

#include "pe/pe.h"

/* The guest's accesses, of a register that exists and allows them. */
uint64_t pto_message_read(CPUPTOState *env, unsigned address, uintptr_t ra);
void pto_message_write(CPUPTOState *env, unsigned address, uint64_t value,
                       uintptr_t ra);

/* A debugger's read, which cannot fault and has no effect. */
uint64_t pto_message_peek(CPUPTOState *env, unsigned address);

#endif
