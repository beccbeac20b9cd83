/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The limit on instructions, and the totals at exit
 */
#ifndef PTO_SYSTEM_COUNTS_H
#define PTO_SYSTEM_COUNTS_H

#include "cpu.h"

/* Before any PE runs. A @limit of 0 is none. */
void pto_counts_init(uint64_t limit, bool print_at_exit);

/* On a PE's thread, as it enters and leaves the CPU loop. */
void pto_counts_enter(CPUState *cs);
void pto_counts_leave(CPUState *cs);

#endif
