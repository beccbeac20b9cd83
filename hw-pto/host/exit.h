/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The emulator's exit status, which must hide no failure
 */
#ifndef PTO_HOST_EXIT_H
#define PTO_HOST_EXIT_H

/* From now on the status is 0 only if the guest exits with 0. */
void pto_exit_strictly(void);

/* Output was lost and the guest does not know, so the status cannot be 0. */
void pto_note_lost_output(int error);
/* The same, where the caller has said what was lost. */
void pto_note_failure(void);
/* The checker has some, so the status is 1 whatever the guest's. */
void pto_note_findings(void);

/* For a file that is written at exit; closes it. If that fails, see errno. */
bool pto_replace_contents(int fd, const void *data, size_t size);

/* A PE has exited, perhaps before others. */
void pto_note_pe_status(int status);

/* A write of the guest's failed with EPIPE. */
void pto_note_broken_pipe(int fd);

#endif
