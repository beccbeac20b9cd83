/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host's services, as the board sets them up
 */
#ifndef PTO_HOST_H
#define PTO_HOST_H

#include "hw/boards.h"
#include "../console.h"

/* Properties of the machine. */
typedef struct PTOHostOptions {
    char *arguments, *environment;
    uint64_t max_instructions;
    bool host_stdio, stats, strict_exit;
} PTOHostOptions;

extern PTOConsoleState *pto_host_console;

/* The machine has its PTOHostOptions at @offset. */
void pto_host_add_properties(ObjectClass *oc, size_t offset);

/* The PEs exist. @number_register is the GPR with the number of a call. */
void pto_host_init(MachineState *ms, const PTOHostOptions *options,
                   PTOConsoleState *console, unsigned number_register);

#endif
