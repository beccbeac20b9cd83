/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The emulator's exit status, which must hide no failure
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "system/runstate.h"
#include "cpu.h"
#include "exit.h"
#include "system/deadlock.h"
#include "system/shutdown.h"

/* A guest has no SIGPIPE. One that ignores this many errors never will stop. */
#define MAX_BROKEN_WRITES 1000
#define SIGNAL_STATUS 128

/* Those on which QEMU exits with 0. */
static const int signals[] = { SIGHUP, SIGINT, SIGTERM };

static sigset_t ignored_signals;
static int fatal_signal;
static bool strict, guest_exited, pe_failed, output_lost, has_findings;

void pto_note_lost_output(int error)
{
    if (!output_lost) {
        error_report("the console's output is lost: %s", strerror(error));
    }
    pto_note_failure();
}

void pto_note_failure(void)
{
    output_lost = true;
}

void pto_note_findings(void)
{
    has_findings = true;
}

bool pto_replace_contents(int fd, const void *data, size_t size)
{
    /* Only a regular file can be cut. */
    return (!ftruncate(fd, 0) || errno == EINVAL) &&
           qemu_write_full(fd, data, size) == size && !close(fd);
}

void pto_note_pe_status(int status)
{
    pe_failed |= status != 0;
}

void pto_note_broken_pipe(int fd)
{
    static unsigned count;

    if ((fd == STDOUT_FILENO || fd == STDERR_FILENO) &&
        ++count >= MAX_BROKEN_WRITES) {
        pto_end_machine(SIGNAL_STATUS + SIGPIPE);
    }
}

static void set_handler(int number, void (*handler)(int))
{
    sigaction(number, &(struct sigaction) { .sa_handler = handler }, NULL);
}

static void note_signal(int number)
{
    qatomic_set(&fatal_signal, number);
    qemu_system_killed(0, 0); /* which says nothing of signal 0 */
}

static void take_over_signals(CPUState *cs, run_on_cpu_data unused)
{
    for (int i = 0; i < ARRAY_SIZE(signals); i++) {
        set_handler(signals[i], sigismember(&ignored_signals, signals[i])
                                    ? SIG_IGN : note_signal);
    }
}

/* QEMU sets its own handlers after it has started the machine. */
static void note_run_state(void *unused, bool running, RunState state)
{
    CPUState *cs;

    if (running) {
        CPU_FOREACH(cs) {
            async_run_on_cpu(cs, take_over_signals, RUN_ON_CPU_NULL);
        }
    }
}

static void note_shutdown(Notifier *notifier, void *data)
{
    ShutdownCause cause = *(ShutdownCause *)data;

    guest_exited = cause == SHUTDOWN_CAUSE_GUEST_SHUTDOWN;
    if (cause == SHUTDOWN_CAUSE_HOST_SIGNAL && !fatal_signal) {
        fatal_signal = SIGTERM; /* it came before take_over_signals() */
    } else if (cause == SHUTDOWN_CAUSE_GUEST_RESET) {
        error_report("the guest reset the machine, and did not exit");
    }
}

void pto_exit_strictly(void)
{
    static Notifier shutdown = { .notify = note_shutdown };

    strict = pto_must_exit = true;
    qemu_register_shutdown_notifier(&shutdown);
    for (int i = 0; i < ARRAY_SIZE(signals); i++) {
        struct sigaction action;

        sigaction(signals[i], NULL, &action);
        if (action.sa_handler == SIG_IGN) {
            sigaddset(&ignored_signals, signals[i]);
        }
    }
    qemu_add_vm_change_state_handler(note_run_state, NULL);
}

/* There are many ways out of QEMU, such as a debugger's; all come by here. */
static void correct_status(int status, void *unused)
{
    bool failed = output_lost ||
                  (strict && (status || pe_failed || !guest_exited));

    fflush(NULL);
    if (fatal_signal) {
        /* A shell stops a script only if the command died of the signal. */
        set_handler(fatal_signal, SIG_DFL);
        raise(fatal_signal);
        _exit(SIGNAL_STATUS + fatal_signal);
    }
    if (has_findings || (failed && !(uint8_t)status)) {
        _exit(EXIT_FAILURE);
    }
}

/* Before other constructors, so as to run after the handlers that they add. */
static void __attribute__((constructor(101))) watch_exit(void)
{
    on_exit(correct_status, NULL);
}
