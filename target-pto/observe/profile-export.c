/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The profile for viewers: callgrind's format, and Chrome's trace events
 */
#include "qemu/osdep.h"
#include "qobject/json-writer.h"
#include "observe/profile.h"
#include "observe/symbols.h"
#include "pe/sleep.h"

/* Callgrind */

/* A name is the rest of its line, and "(1)" at its start would be a number. */
static void append_name(GString *text, const char *key, const char *name)
{
    g_autofree char *line = g_strdelimit(g_strdup(name ?: "???"), "\r\n", ' ');

    g_string_append_printf(text, "%s=%s%s\n", key, *line == '(' ? "./" : "",
                           line);
}

/* One name for all of a function, whichever of its addresses is given. */
static const PTOSourceLine *function_at(PTOProfile *profile, uint64_t address)
{
    pto_symbol_start(address, &address);
    return &pto_profile_place(profile, address)->outer;
}

typedef struct Position {
    const PTOSourceLine *function;
    const char *file;
} Position;

/* Says which function and file follow, if they change.  Returns the line. */
static unsigned move_to(GString *text, PTOProfile *profile, Position *position,
                        uint64_t address)
{
    const PTOSourceLine *function = function_at(profile, address);
    const PTOSourceLine *line = &pto_profile_place(profile, address)->line;

    if (function != position->function) {
        append_name(g_string_append_c(text, '\n'), "fl", function->file);
        append_name(text, "fn", function->function);
        *position = (Position) { function, function->file };
    }
    if (g_strcmp0(line->file, position->file)) {
        append_name(text, "fi", line->file);
        position->file = line->file;
    }
    return line->line;
}

static void append_sums(GString *text, const PTOCost *cost)
{
    for (PTOMeasure n = 0; n < PTO_COST_SUMS; n++) {
        g_string_append_printf(text, " %" PRIu64, cost->of[n]);
    }
    g_string_append_c(text, '\n');
}

GString *pto_profile_callgrind(PTOProfile *profile)
{
    GString *text = g_string_new("# callgrind format\nversion: 1\n"
                                 "creator: qemu-system-pto\n"
                                 "positions: line\nevents:");
    Position position = { };
    PTOCost total = { };

    for (PTOMeasure n = 0; n < PTO_COST_SUMS; n++) {
        g_string_append_printf(text, " %s", pto_measure_names[n]);
    }
    g_string_append_c(text, '\n');
    for (unsigned n = 0; n < profile->rows->len; n++) {
        PTOProfileRow *row = &g_array_index(profile->rows, PTOProfileRow, n);
        unsigned line = move_to(text, profile, &position, row->address);

        g_string_append_printf(text, "%u", line);
        append_sums(text, &row->cost);
        pto_cost_add(&total, &row->cost);
    }
    for (unsigned n = 0; n < profile->calls->len; n++) {
        PTOProfileCalls *calls =
            &g_array_index(profile->calls, PTOProfileCalls, n);
        const PTOSourceLine *callee = function_at(profile, calls->callee);
        unsigned line = move_to(text, profile, &position, calls->site);

        append_name(text, "cfi", callee->file);
        append_name(text, "cfn", callee->function);
        g_string_append_printf(text, "calls=%" PRIu64 " %u\n%u", calls->count,
                               callee->line, line);
        append_sums(text, &calls->cost);
    }
    append_sums(g_string_append(text, "\ntotals:"), &total);
    return text;
}

/* The timeline */

static const char *slice_name(PTOProfile *profile, const PTOProfileSlice *slice)
{
    static const char *const waits[] = {
        [PTO_WAIT_INTERRUPT] = "asleep",
        [PTO_WAIT_COLLECTIVE] = "waiting for other PEs",
        [PTO_WAIT_HOST] = "waiting for the host",
        [PTO_WAIT_RESET] = "exited",
    };

    switch (slice->kind) {
    case PTO_SLICE_CALL:
        return function_at(profile, slice->address)->function;
    case PTO_SLICE_BUNDLE:
        return slice->what == PTO_OP_NONE ? "SYNC.CORE"
                                          : pto_op_name(slice->what);
    default:
        return waits[slice->what];
    }
}

static void start_event(JSONWriter *json, const char *phase, const char *name,
                        unsigned pe)
{
    json_writer_start_object(json, NULL);
    json_writer_str(json, "ph", phase);
    json_writer_str(json, "name", name);
    json_writer_uint64(json, "pid", 1);
    json_writer_uint64(json, "tid", pe + 1); /* 0 is the idle thread's */
}

static void write_slice(JSONWriter *json, PTOProfile *profile, unsigned pe,
                        const PTOProfileSlice *slice)
{
    static const char *const categories[] = {
        [PTO_SLICE_CALL] = "call",
        [PTO_SLICE_BUNDLE] = "bundle",
        [PTO_SLICE_WAIT] = "wait",
    };
    const PTOSourceLine *line =
        &pto_profile_place(profile, slice->address)->line;

    start_event(json, "X", slice_name(profile, slice), pe);
    json_writer_str(json, "cat", categories[slice->kind]);
    json_writer_uint64(json, "ts", slice->start);
    json_writer_uint64(json, "dur", slice->end - slice->start);
    json_writer_start_object(json, "args");
    if (line->file) {
        json_writer_str(json, "file", line->file);
        json_writer_uint64(json, "line", line->line);
    }
    if (slice->multiply_adds) {
        json_writer_uint64(json, "multiply_adds", slice->multiply_adds);
    }
    if (slice->bytes) {
        json_writer_uint64(json, "bytes", slice->bytes);
    }
    json_writer_end_object(json);
    json_writer_end_object(json);
}

static void write_name(JSONWriter *json, const char *what, unsigned pe,
                       const char *name)
{
    start_event(json, "M", what, pe);
    json_writer_start_object(json, "args");
    json_writer_str(json, "name", name);
    json_writer_end_object(json);
    json_writer_end_object(json);
}

GString *pto_profile_timeline(PTOProfile *profile)
{
    JSONWriter *json = json_writer_new(false);

    json_writer_start_object(json, NULL);
    json_writer_start_array(json, "traceEvents");
    write_name(json, "process_name", 0, "PTO (1 us is one instruction)");
    for (unsigned pe = 0; pe < profile->pes; pe++) {
        const GArray *slices = profile->slices->pdata[pe];
        g_autofree char *name = g_strdup_printf("PE%u", pe);

        write_name(json, "thread_name", pe, name);
        for (unsigned n = 0; n < slices->len; n++) {
            write_slice(json, profile, pe,
                        &g_array_index(slices, PTOProfileSlice, n));
        }
    }
    json_writer_end_array(json);
    json_writer_end_object(json);
    return g_string_append_c(json_writer_get_and_free(json), '\n');
}
