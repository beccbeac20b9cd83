/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The guest's descriptors and directory. All of this needs the BQL.
 */
#ifndef PTO_HOST_DESCRIPTORS_H
#define PTO_HOST_DESCRIPTORS_H

#include "stream.h"

typedef struct PTOFile {
    PTOStream stream;
    bool open;
    bool standard;    /* one of the emulator's three, which it keeps open */
    bool from_reset;  /* so a saved machine has it too */
    bool nonblocking; /* as the guest sees it */
} PTOFile;

/* With @host_stdio, 0 to 2 are the emulator's own, and not the console. */
void pto_descriptors_init(bool host_stdio);

bool pto_is_console(int fd);

/* NULL, and -1 which every call of the host refuses, if there is no file. */
const PTOFile *pto_file(int fd);
int pto_host_fd(int fd);
/* The same where PTO_HOST_AT_FDCWD may stand. */
int pto_host_directory(int fd);

/* These give a result, or the negative of a host's errno. */
int pto_file_open(int directory, const char *path, int host_flags, mode_t mode);
int pto_file_pipe(int ends[2], bool nonblocking);
/* @to is closed first; if it is negative, the lowest free one is taken. */
int pto_file_duplicate(int fd, int to);
int pto_file_close(int fd);
int pto_change_directory(const char *path);

/* The guest's directory, or NULL with errno. The caller frees it. */
char *pto_current_directory(void);

#endif
