/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The disassembler, as QEMU uses it
 */
#include "qemu/osdep.h"
#include "qemu/bswap.h"
#include "disas.h"
#include "isa/print.h"
#include "isa/scalar.h"
#include "observe/symbols.h"

void pto_disassemble(GString *out, const PTOIsa *isa, uint64_t pc,
                     uint64_t insn)
{
    PTOInsnText printed;

    pto_insn_text(&printed, isa, pc, insn);
    g_string_append(out, printed.text);
    if (printed.has_target) {
        g_string_append(out, "  # ");
        pto_append_address(out, printed.target);
    }
}

int pto_print_insn(bfd_vma pc, disassemble_info *info)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bfd_byte bytes[8] = { 0 };
    int status = info->read_memory_func(pc, bytes, 2, info);
    int length = pto_insn_length(lduw_le_p(bytes));

    if (!status) {
        status = info->read_memory_func(pc, bytes, length, info);
    }
    if (status) {
        info->memory_error_func(status, pc, info);
        return -1;
    }
    if (info->show_opcodes) {
        g_string_printf(text, "%0*" PRIx64 "%*s", 2 * length, ldq_le_p(bytes),
                        MAX(14 - 2 * length, 2), "");
    }
    pto_disassemble(text, info->target_info, pc, ldq_le_p(bytes));
    info->fprintf_func(info->stream, "%s", text->str);
    return length;
}
