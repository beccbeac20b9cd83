/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The disassembler, as QEMU uses it
 */
#ifndef PTO_DISAS_H
#define PTO_DISAS_H

#include "disas/dis-asm.h"
#include "isa/isa.h"

/* info->target_info is the PTOIsa. */
int pto_print_insn(bfd_vma pc, disassemble_info *info);

/* Appends one instruction; bits of @insn beyond its length are ignored. */
void pto_disassemble(GString *out, const PTOIsa *isa, uint64_t pc,
                     uint64_t insn);

#endif
