/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How another compiler's program starts and ends (D17, D20 and D21)
 */
#ifndef HW_PTO_PROCESS_H
#define HW_PTO_PROCESS_H

#include "cpu.h"
#include "loader/process.h"
#include "virt.h"

/* The images are loaded, and the host's calls exist. */
bool pto_process_init(PTOVirtState *s, Error **errp);

/* This PE has finished. If it leads workers, so has the machine. */
G_NORETURN void pto_process_exit(CPUPTOState *env, int status);

#endif
