/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_SMP_H
#define _ASM_PTO_SMP_H

#include <linux/cpumask.h>
#include <linux/thread_info.h>

/* A CPU's number is its PE's: four times the core's, plus THREAD_ID. */
#define raw_smp_processor_id() (current_thread_info()->cpu)

void arch_send_call_function_single_ipi(int cpu);
void arch_send_call_function_ipi_mask(const struct cpumask *mask);

#endif
