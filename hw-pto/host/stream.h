/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading and writing a descriptor of the host without blocking
 */
#ifndef PTO_HOST_STREAM_H
#define PTO_HOST_STREAM_H

typedef struct PTOStream {
    int fd;
    bool may_block; /* it is no file on a disk */
    bool shared;    /* with other processes, so its flags are not ours to set */
} PTOStream;

PTOStream pto_stream_new(int fd, bool shared);

/* The emulator's standard input, output or error; NULL if it was closed. */
const PTOStream *pto_standard_stream(int fd);

/* As read() and write() do with O_NONBLOCK. */
ssize_t pto_stream_read(const PTOStream *stream, void *data, size_t size);
ssize_t pto_stream_write(const PTOStream *stream, const void *data,
                         size_t size);

#endif
