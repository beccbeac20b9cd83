/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A profile of tile operations, the bytes they move and the capacity they need
 *
 * Tile transfers make no memory callbacks, so this reads each PE's tile_*
 * registers: before each instruction, from a bundle's operands to its end.
 */
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <qemu-plugin.h>

#include "isa/tile.h"

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

typedef enum { BUNDLES, OPERATION, LOADED, STORED, PEAK, COUNTERS } Counter;

static const char *const register_names[COUNTERS] = {
    "tile_bundles", "tile_operation", "tile_loaded", "tile_stored", "tile_peak",
};

typedef struct Totals {
    const char *name;
    uint64_t bundles, loaded, stored;
} Totals;

typedef struct PE {
    uint64_t watching;
    struct qemu_plugin_register *registers[COUNTERS];
    uint64_t seen[COUNTERS];
    uint64_t peak;
    Totals operations[PTO_OP_COUNT];
} PE;

static struct qemu_plugin_scoreboard *pes;

static void add(Totals *sum, const Totals *part)
{
    sum->bundles += part->bundles;
    sum->loaded += part->loaded;
    sum->stored += part->stored;
}

static void find_registers(qemu_plugin_id_t id, unsigned int vcpu)
{
    g_autoptr(GArray) all = qemu_plugin_get_registers();
    PE *pe = qemu_plugin_scoreboard_find(pes, vcpu);

    for (unsigned i = 0; i < all->len; i++) {
        const qemu_plugin_reg_descriptor *reg =
            &g_array_index(all, qemu_plugin_reg_descriptor, i);

        for (Counter counter = 0; counter < COUNTERS; counter++) {
            if (!strcmp(reg->name, register_names[counter])) {
                pe->registers[counter] = reg->handle;
            }
        }
    }
}

static uint64_t read_counter(const PE *pe, Counter counter)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    uint64_t value;

    qemu_plugin_read_register(pe->registers[counter], bytes);
    memcpy(&value, bytes->data, sizeof(value));
    return GUINT64_FROM_LE(value);
}

static void count_bundle(unsigned int vcpu, void *unused)
{
    PE *pe = qemu_plugin_scoreboard_find(pes, vcpu);
    uint64_t now[COUNTERS];

    if (read_counter(pe, BUNDLES) == pe->seen[BUNDLES]) {
        return;
    }
    for (Counter counter = 0; counter < COUNTERS; counter++) {
        now[counter] = read_counter(pe, counter);
    }
    /* They go back at a reset, or when a snapshot is loaded. */
    if (now[BUNDLES] == pe->seen[BUNDLES] + 1) {
        add(&pe->operations[now[OPERATION]],
            &(Totals) { .bundles = 1,
                        .loaded = now[LOADED] - pe->seen[LOADED],
                        .stored = now[STORED] - pe->seen[STORED] });
    }
    pe->peak = MAX(pe->peak, now[PEAK]);
    memcpy(pe->seen, now, sizeof(now));
    pe->watching = false;
}

/* A bundle that does anything binds an operand; a trap may return into one. */
static bool leads_to_commit(const struct qemu_plugin_insn *insn)
{
    g_autofree char *text = qemu_plugin_insn_disas(insn);

    return g_str_has_prefix(text, "B.IO") || g_str_has_prefix(text, "acre");
}

static void instrument(qemu_plugin_id_t id, struct qemu_plugin_tb *tb)
{
    qemu_plugin_u64 watching =
        qemu_plugin_scoreboard_u64_in_struct(pes, PE, watching);

    for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
        struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);

        qemu_plugin_register_vcpu_insn_exec_cond_cb(
            insn, count_bundle, QEMU_PLUGIN_CB_R_REGS, QEMU_PLUGIN_COND_NE,
            watching, false, NULL);
        if (leads_to_commit(insn)) {
            qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(
                insn, QEMU_PLUGIN_INLINE_STORE_U64, watching, true);
        }
    }
}

static int most_bundles_first(const void *left, const void *right)
{
    const Totals *a = left, *b = right;

    if (a->bundles != b->bundles) {
        return a->bundles < b->bundles ? 1 : -1;
    }
    return strcmp(a->name, b->name);
}

static void append_row(GString *text, const Totals *row)
{
    g_string_append_printf(text, "%-20s %12" PRIu64 " %15" PRIu64 " %15" PRIu64,
                           row->name, row->bundles, row->loaded, row->stored);
}

static void append_heading(GString *text, const char *first)
{
    g_string_append_printf(text, "%-20s %12s %15s %15s", first, "bundles",
                           "bytes loaded", "bytes stored");
}

static void append_operations(GString *text)
{
    Totals rows[PTO_OP_COUNT];

    for (PTOTileOp op = 0; op < PTO_OP_COUNT; op++) {
        rows[op] = (Totals) { .name = pto_op_name(op) };
        for (int vcpu = 0; vcpu < qemu_plugin_num_vcpus(); vcpu++) {
            const PE *pe = qemu_plugin_scoreboard_find(pes, vcpu);

            add(&rows[op], &pe->operations[op]);
        }
    }
    qsort(rows, PTO_OP_COUNT, sizeof(*rows), most_bundles_first);
    append_heading(text, "operation");
    for (unsigned i = 0; i < PTO_OP_COUNT && rows[i].bundles; i++) {
        append_row(g_string_append_c(text, '\n'), &rows[i]);
    }
}

static void append_pes(GString *text)
{
    append_heading(text, "PE");
    g_string_append(text, "  peak live bytes\n");
    for (int vcpu = 0; vcpu < qemu_plugin_num_vcpus(); vcpu++) {
        const PE *pe = qemu_plugin_scoreboard_find(pes, vcpu);
        g_autofree char *name = g_strdup_printf("PE%d", vcpu);
        Totals sum = { .name = name };

        for (PTOTileOp op = 0; op < PTO_OP_COUNT; op++) {
            add(&sum, &pe->operations[op]);
        }
        append_row(text, &sum);
        g_string_append_printf(text, " %16" PRIu64 "\n", pe->peak);
    }
}

static void report(qemu_plugin_id_t id, void *unused)
{
    g_autoptr(GString) text = g_string_new(NULL);

    append_operations(text);
    append_pes(g_string_append(text, "\n\n"));
    qemu_plugin_outs(text->str);
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id,
                                           const qemu_info_t *info, int argc,
                                           char **argv)
{
    if (strcmp(info->target_name, "pto")) {
        fprintf(stderr, "tile-profile: only for qemu-system-pto\n");
        return -1;
    }
    if (argc) {
        fprintf(stderr, "tile-profile: unknown option %s\n", argv[0]);
        return -1;
    }
    pes = qemu_plugin_scoreboard_new(sizeof(PE));
    qemu_plugin_register_vcpu_init_cb(id, find_registers);
    qemu_plugin_register_vcpu_tb_trans_cb(id, instrument);
    qemu_plugin_register_atexit_cb(id, report, NULL);
    return 0;
}
