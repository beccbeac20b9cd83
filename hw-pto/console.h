/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The console of the PTO virt board
 */
#ifndef HW_PTO_CONSOLE_H
#define HW_PTO_CONSOLE_H

#include "qom/object.h"

#define TYPE_PTO_CONSOLE "pto-console"
OBJECT_DECLARE_SIMPLE_TYPE(PTOConsoleState, PTO_CONSOLE)

/* For host calls, under the BQL, and with their results. */
int64_t pto_console_read(PTOConsoleState *s, uint8_t *data, size_t size);
int64_t pto_console_write(PTOConsoleState *s, const uint8_t *data, size_t size);
bool pto_console_is_terminal(PTOConsoleState *s);

/* Whether it has bytes for the emulator's standard output that still wait. */
bool pto_console_is_behind(const PTOConsoleState *s);

/* Whether input can still come, and would raise the interrupt. */
bool pto_console_may_interrupt(const PTOConsoleState *s);

#endif
