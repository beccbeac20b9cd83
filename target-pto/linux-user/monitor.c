/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The few commands of the system emulator's monitor that pto-gdb uses, for
 * GDB's "monitor"
 */
#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include "qemu.h"
#include "gdbstub/commands.h"
#include "gdbstub/internals.h"
#include "linux-user/process.h"
#include "observe/describe.h"
#include "pe/debug.h"

/* Of text in one packet, where each takes two. */
#define PIECE 1024

/* One less than GDB's number for a thread, as on the board. */
static int selected;

bool pto_has_debugger(void)
{
    return gdbserver_state.init && gdbserver_state.c_cpu;
}

static CPUPTOState *selected_pe(void)
{
    CPUState *cs;

    CPU_FOREACH(cs) {
        if (gdb_get_cpu_index(cs) == selected + 1) {
            return cpu_env(cs);
        }
    }
    return cpu_env(gdbserver_state.g_cpu);
}

static void run(GString *reply, const char *command)
{
    const char *rest;

    if (strstart(command, "cpu ", &rest) &&
        !qemu_strtoi(rest, NULL, 10, &selected)) {
        return;
    }
    if (g_str_equal(command, "info pto-block")) {
        pto_describe_block(reply, selected_pe());
    } else if (g_str_equal(command, "info pto-tiles")) {
        pto_describe_tiles(reply, selected_pe());
    } else if (strstart(command, "info pto-tiles ", &rest)) {
        bool raw = strstart(rest, "-x ", &rest);

        pto_describe_tile(reply, selected_pe(), rest, raw);
    } else if (g_str_has_prefix(command, "qom-get ") &&
               g_str_has_suffix(command, " isa")) {
        g_autofree char *settings = pto_isa_settings(&pto_program.isa);

        g_string_printf(reply, "\"%s\"\n", settings);
    } else {
        g_string_assign(reply, "Error: qemu-pto has no monitor, but for "
                        "'info pto-block' and 'info pto-tiles'\n");
    }
}

static void handle_command(GArray *parameters, void *context)
{
    const char *hex = parameters->len ? gdb_get_cmd_param(parameters, 0)->data
                                      : "";
    g_autoptr(GByteArray) command = g_byte_array_new();
    g_autoptr(GString) reply = g_string_new(NULL);

    gdb_hextomem(command, hex, (int)strlen(hex) / 2);
    g_byte_array_append(command, (const uint8_t *)"", 1);
    run(reply, (const char *)command->data);
    for (size_t at = 0; at < reply->len; at += PIECE) {
        g_string_assign(gdbserver_state.str_buf, "O");
        gdb_memtohex(gdbserver_state.str_buf, (uint8_t *)reply->str + at,
                     (int)MIN(PIECE, reply->len - at));
        gdb_put_strbuf();
    }
    gdb_put_packet("OK");
}

void pto_debug_init(void)
{
    static GdbCmdParseEntry entry = {
        .handler = handle_command, .cmd = "Rcmd,", .cmd_startswith = true,
        .schema = "s0",
    };
    g_autoptr(GPtrArray) table = g_ptr_array_new();

    g_ptr_array_add(table, &entry);
    gdb_extend_query_table(table);
}
