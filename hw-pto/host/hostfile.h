/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host's files, with Linux's generic flags
 */
#ifndef PTO_HOSTFILE_H
#define PTO_HOSTFILE_H

/* Descriptors below this are the console's. */
#define PTO_FIRST_FILE 3

/*
 * All of these take the guest's descriptors, need the BQL, and give a result
 * or the negative of an errno of the host.
 */
int64_t pto_file_open(int directory, const char *path, uint32_t flags,
                      uint32_t mode);
int64_t pto_file_unlink(int directory, const char *path, uint32_t flags);
int64_t pto_file_close(int fd);
int64_t pto_file_read(int fd, void *data, size_t size);
int64_t pto_file_write(int fd, const void *data, size_t size);
int64_t pto_file_seek(int fd, int64_t offset, uint32_t whence);
int64_t pto_file_stat(int fd, struct stat *st);
int64_t pto_file_truncate(int fd, int64_t size);
int64_t pto_file_sync(int fd);

void pto_file_close_all(void);

/* The number that a guest knows an errno of the host by. */
int pto_guest_errno(int error);

#endif
