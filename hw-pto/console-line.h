/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host's end of the console
 */
#ifndef HW_PTO_CONSOLE_LINE_H
#define HW_PTO_CONSOLE_LINE_H

#include "chardev/char-fe.h"

typedef struct PTOConsoleLine {
    CharBackend chr;
    /* In its place: the emulator's standard input and output. */
    bool host_stdio;
    gboolean (*writable)(struct PTOConsoleLine *line);
} PTOConsoleLine;

/* Once chr and host_stdio are set. A backend wins over the latter. */
void pto_line_init(PTOConsoleLine *line);

/* The bytes that were taken, or the negative of an errno. */
int pto_line_write(PTOConsoleLine *line, const uint8_t *data, size_t size);

/* All of it, however long the whole emulator must wait. 0, or the same. */
int pto_line_write_all(PTOConsoleLine *line, const uint8_t *data, size_t size);

/* Call writable() when a write is worth trying. 0 if the backend cannot. */
guint pto_line_watch(PTOConsoleLine *line);

/* Whether the backend is of a kind that never has input. */
bool pto_line_is_silent(PTOConsoleLine *line);

/* Whether it is a descriptor, whose input does not go on once it has ended. */
bool pto_line_ends_once(PTOConsoleLine *line);

/* Whether someone may be typing. Or else input is from a file or a pipe. */
bool pto_line_is_terminal(PTOConsoleLine *line);

/* For host_stdio, where a byte is read only when the guest takes it. */
bool pto_stdin_has_byte(void);
uint8_t pto_stdin_take_byte(void);

#endif
