/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The console of the PTO virt board
 */
#ifndef HW_PTO_CONSOLE_H
#define HW_PTO_CONSOLE_H

#include "qom/object.h"
#include "host/hostcall.h"

#define TYPE_PTO_CONSOLE "pto-console"
OBJECT_DECLARE_SIMPLE_TYPE(PTOConsoleState, PTO_CONSOLE)

/* Host calls reach the console through these, with the device as opaque. */
extern const PTOHostConsoleOps pto_console_host_ops;

/* Whether input can still come, and would raise the interrupt. */
bool pto_console_may_interrupt(const PTOConsoleState *s);

#endif
