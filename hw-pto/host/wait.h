/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PEs that wait for the host. All of this needs the BQL.
 */
#ifndef PTO_HOST_WAIT_H
#define PTO_HOST_WAIT_H

#include "cpu.h"

/*
 * Have the running PE try again when a descriptor of the host is ready, or for
 * -1 in a while. Gives PTO_HOST_BLOCKED.
 */
int pto_host_retry_when(int host_fd, GIOCondition condition);

/* Leave a call that is blocked, to make it again. */
G_NORETURN void pto_host_wait(CPUPTOState *env, bool recorded);

/* The running PE stored a byte too many; halt it until there is a change. */
void pto_host_halt(void);

/* What had to wait is worth another try. */
void pto_host_changed(void);

/* Whether runs are to be the same, so that no reader's speed may show. */
bool pto_runs_repeat(void);

/* Whoever holds up the whole emulator has to give way to this. */
bool pto_user_wants_to_quit(void);

/* Hold up the whole emulator for a moment, or until the descriptor is ready. */
void pto_host_stall(int host_fd, GIOCondition condition);

#endif
