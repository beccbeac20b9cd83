/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For reports: who made the program, and whose a refused encoding is
 */
#include "qemu/osdep.h"
#include "isa/foreign.h"
#include "isa/print.h"
#include "observe/origin.h"

static char *compiler;

void pto_origin_set_compiler(char *name)
{
    g_free(compiler);
    compiler = name;
}

static bool append_dialects(GString *text, const PTOIsa *isa, uint64_t insn)
{
    for (int i = 0; i < PTO_DIALECTS; i++) {
        PTOIsa other = { isa->release, i, pto_dialect_departures(i) };
        PTOInsnText printed;

        pto_insn_text(&printed, &other, 0, insn);
        if (printed.is_form) {
            g_string_append_printf(text, "\n  The LLVM fork's compilers use "
                                   "this for %s; see -cpu max,dialect=%s",
                                   printed.text, pto_dialects[i].name);
            return true;
        }
    }
    return false;
}

static void append_home(GString *text, const PTOIsa *isa, uint64_t insn)
{
    static const char *const homes[] = {
        [PTO_HOME_VECTOR] =
            "belongs to vector blocks, an extension that is no part of release",
        [PTO_HOME_FORK] = "is the LLVM fork's, and reserved in release",
        [PTO_HOME_EARLIER] = "is obsolete: it was dropped before release",
        [PTO_HOME_LATER] = "is a form of a release after",
        [PTO_HOME_NONE] = "is reserved in release",
    };
    const PTOForeign *foreign = pto_foreign_find(insn);

    if (foreign) {
        g_string_append_printf(text, "\n  %s %s %s", foreign->name,
                               homes[foreign->home],
                               pto_release_names[isa->release]);
    }
}

void pto_append_origin(GString *text, const PTOIsa *isa, uint64_t insn)
{
    PTOInsnText printed;

    pto_insn_text(&printed, isa, 0, insn);
    if (printed.is_form) {
        /* A later release's tile operation prints too, by its number. */
        if (!pto_reservation_find(insn)) {
            append_home(text, isa, insn);
        }
    } else if (!append_dialects(text, isa, insn)) {
        append_home(text, isa, insn);
    }
    if (compiler) {
        g_string_append_printf(text, "\n  The file was made by %s", compiler);
    }
}
