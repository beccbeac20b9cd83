/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the runtime asks of PTO's system registers, on one RISC-V hart
 */
#ifndef PTO_SYSREG_H
#define PTO_SYSREG_H

#include <stdint.h>

#define NS_PER_TICK 100

enum { PTO_SR_TIME = 1, PTO_SR_CORE_ID, PTO_SR_CORE_STATE, PTO_SR_ECONFIG,
       PTO_SR_THREAD_ID, PTO_SR_THREAD_PTR, PTO_SR_TIMER_TIMECMP };

#define PTO_SR_OF_RING(address, ring) (address)

#define pto_sysreg_read(address) \
    ((address) == PTO_SR_TIME ? __builtin_readsteadycounter() * NS_PER_TICK : 0)
#define pto_sysreg_write(address, value) ((void)(value))
#define pto_wait_for_interrupt() ((void)0)

#endif
