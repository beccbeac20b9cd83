/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Places in the guest's source, as text
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/cpu-common.h"
#include "observe/backtrace.h"
#include "observe/debug-info.h"
#include "observe/report.h"
#include "observe/symbols.h"
#include "observe/unwind.h"

/* A longer backtrace keeps its two ends. */
#define INNER_LINES 12
#define OUTER_LINES 4
/* Bounds the time that a runaway recursion or a damaged stack takes. */
#define MAX_FRAMES 1000

/* False if nothing is known. @pc is only for the offset from a symbol. */
static bool append_line(GString *text, const PTOSourceLine *line, uint64_t site,
                        uint64_t pc)
{
    const char *function = line->function ?: pto_symbol_name(site);
    uint64_t start;

    if (!*function && !line->file) {
        return false;
    }
    g_string_append(text, *function ? function : "??");
    if (line->file) {
        g_string_append_printf(text, " at %s", line->file);
        if (line->line) {
            g_string_append_printf(text, ":%u", line->line);
        }
    } else if (pto_symbol_start(site, &start) && pc != start) {
        g_string_append_printf(text, "+0x%" PRIx64, pc - start);
    }
    return true;
}

void pto_append_place(GString *text, uint64_t address)
{
    PTOSourceLine lines[PTO_MAX_INLINED];
    unsigned count = pto_source_lines(address, lines);

    for (unsigned n = 0; n < count; n++) {
        g_string_append(text, n ? ", inlined in " : "");
        if (!append_line(text, &lines[n], address, address)) {
            g_string_append_printf(text, "0x%" PRIx64, address);
        }
    }
}

static void append_link(GString *text, const PTOStackFrame *frame)
{
    static const char *const wild[] = {
        [PTO_LINK_WILD_CALL] = "call",
        [PTO_LINK_WILD_RETURN] = "return",
        [PTO_LINK_WILD_JUMP] = "jump",
    };

    if (frame->link == PTO_LINK_TRAP) {
        g_string_append_printf(text, "\n      handling %s in",
                               pto_trap_name(frame->trap));
    } else if (frame->link == PTO_LINK_SIGNAL) {
        g_string_append(text, "\n      handling a signal in");
    } else if (wild[frame->link]) {
        g_string_append_printf(text, "\n      reached by a %s from",
                               wild[frame->link]);
    }
}

/* Adds a line for the frame, and for each call that is inlined there. */
static void list_frame(GPtrArray *list, const PTOStackFrame *frame)
{
    PTOSourceLine lines[PTO_MAX_INLINED];
    unsigned count = pto_source_lines(frame->site, lines);

    for (unsigned n = 0; n < count; n++) {
        GString *text = g_string_new(NULL);

        if (!n) {
            append_link(text, frame);
        }
        g_string_append_printf(text, "\n  #%-2u 0x%" PRIx64 " in ", list->len,
                               frame->pc);
        if (!append_line(text, &lines[n], frame->site, frame->pc)) {
            g_string_append(text, "??");
        }
        g_string_append(text, n + 1 < count ? " (inlined)" : "");
        g_ptr_array_add(list, g_string_free(text, false));
    }
}

void pto_append_backtrace_from(GString *text, CPUPTOState *env,
                               const PTOPosition *position)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(g_free);
    unsigned outer;
    PTOWalk walk;
    bool more;

    pto_walk_begin(&walk, env, position);
    do {
        list_frame(list, &walk.frame);
        /* As in GDB, the library's start-up is left out. */
        more = strcmp(pto_symbol_name(walk.frame.site), "main") &&
               pto_walk_next(&walk);
    } while (more && list->len < MAX_FRAMES);

    outer = list->len - (more ? 0 : MIN(list->len, OUTER_LINES));
    for (unsigned n = 0; n < list->len; n++) {
        if (n < INNER_LINES || n >= outer) {
            g_string_append(text, list->pdata[n]);
        } else if (n == INNER_LINES) {
            g_string_append_printf(text, "\n      ... %s%u more",
                                   more ? "over " : "", outer - n);
        }
    }
}

void pto_append_backtrace(GString *text, CPUPTOState *env, uintptr_t ra)
{
    uint64_t unwind[1 + TARGET_INSN_START_EXTRA_WORDS];
    PTOPosition position;

    pto_position_of(env, &position);
    if (ra && cpu_unwind_state_data(env_cpu(env), ra, unwind)) {
        position.pc = unwind[0];
        position.open = FIELD_EX32(unwind[1], STATE, OPEN);
        position.leaving = false;
    }
    pto_append_backtrace_from(text, env, &position);
}
