/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finding that every PE waits and that nothing can wake one
 */
#ifndef PTO_SYSTEM_DEADLOCK_H
#define PTO_SYSTEM_DEADLOCK_H

#include "cpu.h"

/* The board says whether a device may yet interrupt PE0. */
void pto_deadlock_init(bool (*may_interrupt)(void *opaque), void *opaque);

/* For a PE that has halted and is about to leave the CPU loop. */
void pto_check_deadlock(CPUPTOState *env);

/* A device that may have been the sleepers' last hope will not interrupt. */
void pto_device_fell_silent(void);

/* Whether it is a deadlock too if the only PE sleeps for ever. */
extern bool pto_must_exit;

#endif
