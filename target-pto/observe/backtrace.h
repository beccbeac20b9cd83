/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Places in the guest's source, as text for any report
 */
#ifndef PTO_OBSERVE_BACKTRACE_H
#define PTO_OBSERVE_BACKTRACE_H

#include "pe/pe.h"

/*
 * Appends "sum at a.c:12", or else "sum+0x14" or the address. Inlined code adds
 * ", inlined in main at a.c:30".
 */
void pto_append_place(GString *text, uint64_t address);

/*
 * Appends a short backtrace, with a newline before each line. The PE is stopped
 * or is the caller. @ra is the helper's return address, or 0 if env is up to
 * date.
 */
void pto_append_backtrace(GString *text, CPUPTOState *env, uintptr_t ra);

struct PTOPosition;
void pto_append_backtrace_from(GString *text, CPUPTOState *env,
                               const struct PTOPosition *position);

#endif
