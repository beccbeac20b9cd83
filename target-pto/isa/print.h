/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The disassembler. Needs GLib, and nothing of QEMU: pto-objdump and pto-gdb
 * load it as a library.
 */
#ifndef PTO_ISA_PRINT_H
#define PTO_ISA_PRINT_H

#include "isa.h"
#include "scope.h"

typedef enum PTOInsnRole {
    PTO_ROLE_OTHER,
    PTO_ROLE_START,   /* it first commits the open block (E3) */
    PTO_ROLE_COMMAND, /* it does so with compat=on (C3) */
    PTO_ROLE_ACCESS,  /* a load, store or atomic, which may have a scope */
} PTOInsnRole;

typedef struct PTOInsnText {
    /*
     * Data if it is no form. In the ASL's dialect it assembles to the same
     * bytes at any address.
     */
    char text[112];
    /* The address that a branch or a PC-relative access names. */
    uint64_t target;
    bool has_target;
    uint8_t length;
    uint8_t role; /* PTOInsnRole */
    bool is_form;
} PTOInsnText;

/* Bits of @insn beyond the instruction's length are ignored. */
void pto_insn_text(PTOInsnText *result, const PTOIsa *isa, uint64_t pc,
                   uint64_t insn);

/* Whether it is a form, and no tile start with a reserved selector. */
bool pto_insn_exists(const PTOIsa *isa, uint64_t insn);

/* Whether @insn is an access in a scope prefix; if so, gives the two. */
bool pto_insn_is_scoped(const PTOIsa *isa, uint64_t insn, PTOScope *scope,
                        uint64_t *access);

/* Whether it begins by committing an open block. */
bool pto_insn_commits(const PTOIsa *isa, bool compat, uint64_t insn);

#endif
