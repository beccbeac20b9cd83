/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Following values through code that is not being run
 *
 * A value is a hash of how it was computed, so equal hashes mean equal values.
 * Its lowest bit says that it depends on the value that is being followed.
 */
#ifndef PTO_OBSERVE_CHECK_CODE_H
#define PTO_OBSERVE_CHECK_CODE_H

#include "cpu.h"

#define TAINT 1
#define SELECTORS 32
#define SLOTS 32

typedef enum InsnKind {
    INSN_PLAIN,
    INSN_LOAD,
    INSN_STORE,
    INSN_ATOMIC,
    INSN_EFFECT,    /* a copy, a call to the host, or a command of a bundle */
    INSN_START,
    INSN_STOP,
    INSN_CONDITION, /* of its block */
    INSN_SETRET,
    INSN_JUMP,      /* if it has sources, on a condition */
    INSN_FRAME,
    INSN_RETURN,
    INSN_UNKNOWN,   /* where it goes */
} InsnKind;

typedef struct Operands {
    uint32_t count;
    uint8_t selectors[4];
    uint64_t rest; /* a hash of all but the registers */
} Operands;

typedef struct Insn {
    InsnKind kind;
    unsigned length;
    PTOBranch transfer;
    uint64_t target;
    Operands sources, address, results;
} Insn;

void pto_read_insn(CPUPTOState *env, uint64_t pc, Insn *insn);

typedef struct Values {
    uint64_t registers[SELECTORS];
    struct {
        uint64_t address, value;
    } slots[SLOTS]; /* what was stored, the oldest being forgotten */
    unsigned stored;
} Values;

/* The result has the taint of both. */
uint64_t pto_mix(uint64_t a, uint64_t b);

/* Each register gets a value of its own, which depends on @seed. */
void pto_values_begin(Values *values, uint64_t seed);
uint64_t pto_value_of(const Values *values, const Operands *operands);
/* Gives an instruction's first result this value, and any other @second. */
void pto_values_set(Values *values, const Insn *insn, uint64_t first,
                    uint64_t second);
void pto_values_step(Values *values, const Insn *insn);

#endif
