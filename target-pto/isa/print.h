/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The disassembler. Needs GLib, and nothing of QEMU: pto-objdump and pto-gdb
 * load it as a library.
 */
#ifndef PTO_ISA_PRINT_H
#define PTO_ISA_PRINT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct PTOInsnText {
    /* Assembles to the same bytes at any address; data if it is no form. */
    char text[112];
    /* The address that a branch or a PC-relative access names. */
    uint64_t target;
    bool has_target;
    uint8_t length;
} PTOInsnText;

/* Bits of @insn beyond the instruction's length are ignored. */
void pto_insn_text(PTOInsnText *result, uint64_t pc, uint64_t insn);

#endif
