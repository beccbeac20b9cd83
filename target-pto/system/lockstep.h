/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PEs that take turns, a few blocks at a time, the same in every run
 */
#ifndef PTO_SYSTEM_LOCKSTEP_H
#define PTO_SYSTEM_LOCKSTEP_H

/* Before any PE exists. They must all run on one host thread. */
bool pto_lockstep_enable(Error **errp);

/* The blocks that are left of the turn, or NULL if PEs take no turns. */
int32_t *pto_lockstep_counter(void);

/* As a PE enters the CPU loop: sends it out again if it is not its turn. */
void pto_lockstep_enter(CPUState *cs);

#endif
