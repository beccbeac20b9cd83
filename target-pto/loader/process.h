/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What another compiler's program expects of its process (D19 to D21)
 */
#ifndef PTO_LOADER_PROCESS_H
#define PTO_LOADER_PROCESS_H

#include "qemu/units.h"
#include "loader/image.h"

#define PTO_PROCESS_STACK (128 * MiB) /* of each PE, if there is room */
#define PTO_STACK_ALIGNMENT 16
#define PTO_BLOCKS_IN_A_TURN 8 /* of PEs in lockstep */

typedef struct PTOProcess {
    bool on_a_core;
    bool has_workers; /* the PEs but the first start at worker_entry */
    uint64_t worker_entry;
} PTOProcess;

/* Whether it is written for all four PEs of a core. */
bool pto_process_wants_core(const PTOImage *program);

/* Without a @program, it has no workers. */
PTOProcess pto_process_of(const PTOImage *program, bool on_a_core);

/* Whether a PE's exit, or its exit_group, ends the other PEs too. */
bool pto_exit_ends_process(const PTOProcess *process, bool first_pe,
                           bool group);

#endif
