/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What another compiler's program expects of its process (D19 to D21)
 */
#include "qemu/osdep.h"
#include "isa/origin.h"
#include "loader/process.h"

#define WORKER_ENTRY "__linx_group_worker_start"

/*
 * musl's start-up and its streams are for one PE. Without workers, all four
 * would share them, and do the same work unless they ask who they are.
 */
bool pto_process_wants_core(const PTOImage *program)
{
    g_autoptr(GArray) symbols = pto_image_symbols(program);

    return pto_symbols_find(symbols, WORKER_ENTRY) ||
           !(pto_symbols_find(symbols, "__libc_start_main") ||
             pto_symbols_find(symbols, "__stdout_FILE")) ||
           pto_file_reads_thread_id(program->file);
}

PTOProcess pto_process_of(const PTOImage *program, bool on_a_core)
{
    PTOProcess process = { .on_a_core = on_a_core };

    if (program && on_a_core) {
        g_autoptr(GArray) symbols = pto_image_symbols(program);
        const PTOSymbol *worker = pto_symbols_find(symbols, WORKER_ENTRY);

        process.has_workers = worker;
        process.worker_entry = worker ? worker->address : 0;
    }
    return process;
}

/* Without workers, every PE calls exit_group as it leaves main. */
bool pto_exit_ends_process(const PTOProcess *process, bool first_pe, bool group)
{
    if (process->has_workers) {
        return group || first_pe;
    }
    return group && !process->on_a_core;
}
