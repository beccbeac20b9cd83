/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading and writing a descriptor of the host without blocking
 */
#include "qemu/osdep.h"
#include "stream.h"

static bool closed_at_start[STDERR_FILENO + 1];

/*
 * Or QEMU's own descriptors would take the numbers, and get the guest's output.
 * These can only be read, so that a write fails as on a closed one.
 */
static void __attribute__((constructor(101))) fill_standard_descriptors(void)
{
    for (int fd = 0; fd < ARRAY_SIZE(closed_at_start); fd++) {
        closed_at_start[fd] = fcntl(fd, F_GETFD) < 0 &&
                              open("/dev/null", O_RDONLY) == fd;
    }
}

PTOStream pto_stream_new(int fd, bool shared)
{
    struct stat st;
    bool on_disk = !fstat(fd, &st) && (S_ISREG(st.st_mode) ||
                                       S_ISBLK(st.st_mode));

    return (PTOStream) { fd, !on_disk, shared };
}

/* A terminal that is ready may have room for one byte. Ours never blocks. */
static PTOStream open_standard_stream(int fd)
{
    const char *terminal = fd != STDIN_FILENO && !ptsname(fd) ? ttyname(fd)
                                                              : NULL;
    int own = terminal ? open(terminal, (fcntl(fd, F_GETFL) & O_ACCMODE) |
                                        O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;

    return own < 0 ? pto_stream_new(fd, true) : pto_stream_new(own, false);
}

const PTOStream *pto_standard_stream(int fd)
{
    static PTOStream streams[ARRAY_SIZE(closed_at_start)];
    static bool opened[ARRAY_SIZE(closed_at_start)];

    if (!opened[fd]) {
        streams[fd] = open_standard_stream(fd);
        opened[fd] = true;
    }
    return closed_at_start[fd] ? NULL : &streams[fd];
}

/* One that is not open for this is ready too: to give its error. */
static bool is_ready(const PTOStream *stream, GIOCondition condition)
{
    GPollFD descriptor = { stream->fd, condition };
    int wrong_way = condition == G_IO_IN ? O_WRONLY : O_RDONLY;

    if (!stream->may_block || g_poll(&descriptor, 1, 0) > 0 ||
        (fcntl(stream->fd, F_GETFL) & O_ACCMODE) == wrong_way) {
        return true;
    }
    errno = EAGAIN;
    return false;
}

/* A FIFO whose writer has yet to come would read as ended, but is not ready. */
ssize_t pto_stream_read(const PTOStream *stream, void *data, size_t size)
{
    if (size && !is_ready(stream, G_IO_IN)) {
        return -1;
    }
    return RETRY_ON_EINTR(read(stream->fd, data, size));
}

ssize_t pto_stream_write(const PTOStream *stream, const void *data, size_t size)
{
    size_t done = 0;

    if (!size || !stream->shared || !stream->may_block) {
        return RETRY_ON_EINTR(write(stream->fd, data, size));
    }
    /* A pipe that is ready has room for this much. */
    while (done < size && is_ready(stream, G_IO_OUT)) {
        ssize_t written = RETRY_ON_EINTR(
            write(stream->fd, data + done, MIN(size - done, PIPE_BUF)));

        if (written <= 0) {
            break;
        }
        done += written;
    }
    return done ?: -1;
}
