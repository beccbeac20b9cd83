/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one process, and its end
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "runtime.h"

#define PID 1

/* As a shell reports a process that a signal ended. */
#define SIGNAL_STATUS 128

REPLACEABLE void _exit(int status)
{
    for (;;) {
        pto_host_call(PTO_HOST_EXIT_GROUP, status, 0, 0, 0);
    }
}

REPLACEABLE int _getpid(void)
{
    return PID;
}

/* raise() calls this for a signal that has no handler. */
REPLACEABLE int _kill(int pid, int signal)
{
    if (pid != PID) {
        return __pto_fail(ESRCH);
    }
    if (signal) {
        _exit(SIGNAL_STATUS + signal);
    }
    return 0;
}

_Noreturn void __pto_die(const char *line)
{
    pto_host_call(PTO_HOST_WRITE, STDERR_FILENO, (long)line, strlen(line), 0);
    abort();
}
