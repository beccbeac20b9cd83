/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Warning of what a guest does, with a backtrace
 *
 * It is that of the PE whose thread this is, if any.
 * @ra is the helper's return address, or 0 if env is up to date.
 */
#ifndef PTO_PE_WARNING_H
#define PTO_PE_WARNING_H

/* When a PE is alone in its core, and what gives it the others. */
#ifdef CONFIG_USER_ONLY
#define PTO_WHEN_ALONE "in a thread that has joined no core"
#define PTO_FOR_OTHERS "pto_join()"
#else
#define PTO_WHEN_ALONE "with -smp 1"
#define PTO_FOR_OTHERS "-smp 4"
#endif

/* On standard error, unless *@warned is already set. */
void G_GNUC_PRINTF(3, 4)
pto_warn_once(bool *warned, uintptr_t ra, const char *format, ...);

/* Under -d guest_errors. */
void G_GNUC_PRINTF(2, 3)
pto_log_guest_error(uintptr_t ra, const char *format, ...);

#endif
