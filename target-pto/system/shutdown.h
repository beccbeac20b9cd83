/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Ending the machine
 */
#ifndef PTO_SYSTEM_SHUTDOWN_H
#define PTO_SYSTEM_SHUTDOWN_H

#include "cpu.h"

void pto_shutdown_init(void);
bool pto_machine_is_ending(void);
/* Whoever asks first, here or at the finisher, gives the status. */
void pto_end_machine(int status);

/* Under the BQL, after a device may have asked to exit or reset. */
void pto_note_ending(void);

/* Says why, then exits with 1 or stops for the debugger. */
G_NORETURN void G_GNUC_PRINTF(3, 4)
pto_stop_machine(CPUPTOState *env, uintptr_t ra, const char *reason, ...);

#endif
