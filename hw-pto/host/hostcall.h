/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Calls from the guest to the host: what the board provides for them
 */
#ifndef PTO_HOSTCALL_H
#define PTO_HOSTCALL_H

/* Called with the BQL held. */
typedef struct PTOHostConsoleOps {
    /* The bytes read, 0 at the end of input, or -EAGAIN if none came yet. */
    ssize_t (*read)(void *opaque, uint8_t *data, size_t size);
    bool (*can_write)(void *opaque);
    void (*write)(void *opaque, const uint8_t *data, size_t size);
    /* Or else its input comes from a file or a pipe. */
    bool (*is_terminal)(void *opaque);
} PTOHostConsoleOps;

/* @number_register is the GPR that holds the number of a call. */
void pto_host_init(const PTOHostConsoleOps *console, void *opaque,
                   unsigned number_register);

/* What had to wait for the console is worth another try. Needs the BQL. */
void pto_host_console_changed(void);

/* The running PE stored a byte too many; halt it until the console changes. */
void pto_host_console_overrun(void);

#endif
