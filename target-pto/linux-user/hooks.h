/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What QEMU's linux-user calls, beside what it does for every target
 */
#ifndef PTO_LINUX_USER_HOOKS_H
#define PTO_LINUX_USER_HOOKS_H

#include "pe/pe.h"

/* Before the first CPU is made. Exits if the file is not one to run. */
void pto_open_program(int fd, const char *cpu_type, const char *cpu_model);

/* @env is a copy of the parent's. The child starts with no tiles. */
void pto_thread_cloned(CPUPTOState *env, bool forked);

/* pto_cores, pto_join and pto_leave */
int pto_core_syscall(CPUPTOState *env, int number, uint64_t core, uint64_t pe);

/* For an execveat() that the host cannot do. Returns -1 and errno, or never. */
int pto_exec_emulated(int directory, const char *path, char **arguments,
                      char **environment, int flags);

/* The process is about to end by this signal. */
void pto_explain_death(CPUPTOState *env, int signal);

#endif
