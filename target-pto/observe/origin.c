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

        if (pto_insn_exists(&other, insn)) {
            pto_insn_text(&printed, &other, 0, insn);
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
        [PTO_HOME_NONE] = "is reserved in release",
    };
    const PTOForeign *foreign = pto_foreign_find(isa->release, insn);

    if (foreign) {
        g_string_append_printf(text, "\n  %s %s %s", foreign->name,
                               homes[foreign->home],
                               pto_release_names[isa->release]);
    }
}

static void append_releases(GString *text, const PTOIsa *isa, uint64_t insn)
{
    for (int i = 0; i < PTO_RELEASES; i++) {
        PTOIsa other = { i, isa->dialect, isa->departures };
        PTOInsnText printed;

        if (pto_insn_exists(&other, insn)) {
            pto_insn_text(&printed, &other, 0, insn);
            g_string_append_printf(text, "\n  %s is a form of release %s, but "
                                   "this machine is %s", printed.text,
                                   pto_release_names[i],
                                   pto_release_names[isa->release]);
        }
    }
}

void pto_append_origin(GString *text, const PTOIsa *isa, uint64_t insn)
{
    if (!pto_insn_exists(isa, insn)) {
        append_releases(text, isa, insn);
        if (!append_dialects(text, isa, insn)) {
            append_home(text, isa, insn);
        }
    }
    if (compiler) {
        g_string_append_printf(text, "\n  The file was made by %s", compiler);
    }
}
