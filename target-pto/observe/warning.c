/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Warning of what a guest does, with a backtrace
 */
#include "qemu/osdep.h"
#include "qemu/atomic.h"
#include "qemu/error-report.h"
#include "qemu/log.h"
#include "hw/core/cpu.h"
#include "observe/backtrace.h"
#include "pe/warning.h"

static char * G_GNUC_PRINTF(2, 0)
describe(uintptr_t ra, const char *format, va_list args)
{
    GString *text = g_string_new(NULL);

    g_string_vprintf(text, format, args);
    if (current_cpu) {
        pto_append_backtrace(text, cpu_env(current_cpu), ra);
    }
    return g_string_free(text, false);
}

void pto_warn_once(bool *warned, uintptr_t ra, const char *format, ...)
{
    g_autofree char *text = NULL;
    va_list args;

    if (!qatomic_xchg(warned, true)) {
        va_start(args, format);
        text = describe(ra, format, args);
        va_end(args);
        warn_report("%s", text);
    }
}

void pto_log_guest_error(uintptr_t ra, const char *format, ...)
{
    g_autofree char *text = NULL;
    va_list args;

    if (qemu_loglevel_mask(LOG_GUEST_ERROR)) {
        va_start(args, format);
        text = describe(ra, format, args);
        va_end(args);
        qemu_log("%s\n", text);
    }
}
