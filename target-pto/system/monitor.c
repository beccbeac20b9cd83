/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The monitor's view of blocks, tiles and page tables
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "gdbstub.h"
#include "observe/describe.h"
#include "monitor/hmp-target.h"
#include "monitor/monitor.h"
#include "qobject/qdict.h"
#include "system/cpus.h"
#include "system/mmu.h"
#include "system/runstate.h"

static void describe_block(GString *text, CPUState *cs, const QDict *arguments)
{
    pto_describe_block(text, cpu_env(cs));
}

static void list_tiles(GString *text, CPUState *cs, const QDict *arguments)
{
    pto_describe_tiles(text, cpu_env(cs));
}

static void print_tile(GString *text, CPUState *cs, const QDict *arguments)
{
    pto_describe_tile(text, cpu_env(cs), qdict_get_str(arguments, "tile"),
                      qdict_get_try_bool(arguments, "raw", false));
}

typedef void Describe(GString *text, CPUState *cs, const QDict *arguments);

static void show(Monitor *mon, Describe *describe, const QDict *arguments)
{
    g_autoptr(GString) text = g_string_new(NULL);
    CPUState *cs = mon_get_cpu(mon);
    bool running = runstate_is_running();

    if (!cs) {
        monitor_puts(mon, "Error: this machine has no PE\n");
        return;
    }
    /* A PE that runs keeps no exact state, and may free a tile at any time. */
    if (running) {
        pause_all_vcpus();
    }
    describe(text, cs, arguments);
    if (running) {
        resume_all_vcpus();
    }
    monitor_puts(mon, text->str);
}

static void hmp_info_pto_block(Monitor *mon, const QDict *qdict)
{
    show(mon, describe_block, qdict);
}

static void hmp_info_pto_tiles(Monitor *mon, const QDict *qdict)
{
    show(mon, qdict_haskey(qdict, "tile") ? print_tile : list_tiles, qdict);
}

static void list_mappings(GString *text, CPUState *cs, const QDict *arguments)
{
    pto_mmu_append_mappings(text, cpu_env(cs));
}

void hmp_info_mem(Monitor *mon, const QDict *qdict)
{
    show(mon, list_mappings, qdict);
}

static void register_commands(void)
{
    monitor_register_hmp("pto-block", true, hmp_info_pto_block);
    monitor_register_hmp("pto-tiles", true, hmp_info_pto_tiles);
}

type_init(register_commands);

/* Empty, but without it the monitor never asks for a register by name. */
const MonitorDef *target_monitor_defs(void)
{
    static const MonitorDef none;

    return &none;
}

int target_get_monitor_def(CPUState *cs, const char *name, uint64_t *pval)
{
    return pto_register_by_name(cpu_env(cs), name, pval) ? 0 : -EINVAL;
}
