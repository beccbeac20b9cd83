/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host's end of the console
 */
#include "qemu/osdep.h"
#include <glib-unix.h>
#include <sys/ioctl.h>
#include "chardev/char-fd.h"
#include "chardev/chardev-internal.h"
#include "io/channel-file.h"
#include "system/replay.h"
#include "console-line.h"
#include "host/hostcall.h"
#include "host/stream.h"
#include "host/wait.h"

#define WRITABLE (G_IO_OUT | G_IO_HUP | G_IO_ERR)

/* The backend, also if the monitor shares it, if it is of this type. */
static Object *backend(PTOConsoleLine *line, const char *type)
{
    Chardev *chr = qemu_chr_fe_get_driver(&line->chr);

    if (CHARDEV_IS_MUX(chr)) {
        chr = qemu_chr_fe_get_driver(&MUX_CHARDEV(chr)->chr);
    }
    return object_dynamic_cast(OBJECT(chr), type);
}

/*
 * QEMU has made standard output non-blocking. If standard error is the same
 * pipe or terminal, a report would be lost whenever that is full.
 */
static void make_reports_wait(void)
{
    int own;

    if (!(fcntl(STDERR_FILENO, F_GETFL) & O_NONBLOCK) ||
        !pto_stream_new(STDERR_FILENO, true).may_block) {
        return;
    }
    own = open("/dev/stderr", O_WRONLY | O_NONBLOCK | O_NOCTTY);
    if (own >= 0) {
        g_unix_set_fd_nonblocking(own, false, NULL);
        dup2(own, STDERR_FILENO);
        close(own);
    }
}

void pto_line_init(PTOConsoleLine *line)
{
    line->host_stdio &= !qemu_chr_fe_backend_connected(&line->chr);
    if (backend(line, TYPE_CHARDEV_STDIO)) {
        make_reports_wait();
    }
}

int pto_line_write(PTOConsoleLine *line, const uint8_t *data, size_t size)
{
    Object *file = backend(line, TYPE_CHARDEV_FD);
    int sent;

    if (line->host_stdio) {
        const PTOStream *out = pto_standard_stream(STDOUT_FILENO);

        return out ? pto_host_result(pto_stream_write(out, data, size))
                   : -EBADF;
    }
    errno = 0;
    sent = qemu_chr_fe_write(&line->chr, data, size);
    if (replay_mode == REPLAY_MODE_PLAY) {
        return size; /* QEMU recorded it whole, but counts its last piece */
    }
    if (sent > 0 || (sent < 0 && errno == EAGAIN)) {
        return pto_host_result(sent);
    }
    if (!file || !FD_CHARDEV(file)->ioc_out) {
        return size; /* nobody is listening, as on a socket with no client */
    }
    /* QEMU gives EINVAL for every error. To try again tells which it was. */
    return pto_host_result(
        write(QIO_CHANNEL_FILE(FD_CHARDEV(file)->ioc_out)->fd, data, size));
}

int pto_line_write_all(PTOConsoleLine *line, const uint8_t *data, size_t size)
{
    size_t done = 0;

    while (done < size) {
        int sent = pto_line_write(line, data + done, size - done);

        if (sent >= 0) {
            done += sent;
        } else if (sent != -EAGAIN) {
            return sent;
        } else if (pto_user_wants_to_quit()) {
            break;
        } else {
            g_usleep(100);
        }
    }
    return 0;
}

static gboolean descriptor_ready(int fd, GIOCondition condition, void *opaque)
{
    PTOConsoleLine *line = opaque;

    return line->writable(line);
}

static gboolean backend_ready(void *unused, GIOCondition condition,
                              void *opaque)
{
    return descriptor_ready(-1, condition, opaque);
}

guint pto_line_watch(PTOConsoleLine *line)
{
    return line->host_stdio
        ? g_unix_fd_add(STDOUT_FILENO, WRITABLE, descriptor_ready, line)
        : qemu_chr_fe_add_watch(&line->chr, WRITABLE, backend_ready, line);
}

bool pto_line_is_silent(PTOConsoleLine *line)
{
    Object *file = backend(line, TYPE_CHARDEV_FILE);

    return !qemu_chr_fe_backend_connected(&line->chr) ||
           backend(line, TYPE_CHARDEV_NULL) ||
           (file && !FD_CHARDEV(file)->ioc_in);
}

bool pto_line_ends_once(PTOConsoleLine *line)
{
    return backend(line, TYPE_CHARDEV_FD);
}

bool pto_line_is_terminal(PTOConsoleLine *line)
{
    if (backend(line, TYPE_CHARDEV_STDIO)) {
        return isatty(STDIN_FILENO);
    }
    return !backend(line, TYPE_CHARDEV_FILE) &&
           !backend(line, TYPE_CHARDEV_PIPE);
}

bool pto_stdin_has_byte(void)
{
    int count;

    return !ioctl(STDIN_FILENO, FIONREAD, &count) && count > 0;
}

uint8_t pto_stdin_take_byte(void)
{
    const PTOStream *in = pto_standard_stream(STDIN_FILENO);
    uint8_t byte;

    return in && pto_stream_read(in, &byte, 1) == 1 ? byte : 0;
}
