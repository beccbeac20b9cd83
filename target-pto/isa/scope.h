/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The scope prefix, which makes a 64-bit instruction of a shorter load, store
 * or atomic. toolchain/asm/scopes.py writes it. Needs nothing of QEMU.
 */
#ifndef PTO_ISA_SCOPE_H
#define PTO_ISA_SCOPE_H

#include "scalar.h"

/* With whom an access promises to agree. */
typedef enum PTOScope {
    PTO_SCOPE_PRIVATE, /* nobody; also an access with no prefix */
    PTO_SCOPE_INTRA,   /* the PEs of its core */
    PTO_SCOPE_INTER,   /* all cores */
    PTO_SCOPES
} PTOScope;

/* False unless @insn is a well-formed prefix and what it says follows. */
static inline bool pto_scope_unwrap(uint64_t insn, PTOScope *scope,
                                    uint64_t *inner)
{
    unsigned length = 2 + 2 * (insn >> 10 & 3);

    *scope = insn >> 8 & 3;
    *inner = insn >> 16;
    return (insn & 0xf0ff) == 0x001f && *scope < PTO_SCOPES && length < 8 &&
           length == pto_insn_length(*inner) && !(*inner >> 8 * length);
}

#endif
