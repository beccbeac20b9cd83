/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_PERCPU_H
#define _ASM_PTO_PERCPU_H

#include <asm/sysreg.h>

#define __my_cpu_offset sysreg_read(PER_CPU_OFFSET)

#include <asm-generic/percpu.h>

#endif
