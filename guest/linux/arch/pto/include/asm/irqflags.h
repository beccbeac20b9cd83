/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_IRQFLAGS_H
#define _ASM_PTO_IRQFLAGS_H

#include <asm/sysreg.h>

/* The rest of ECONFIG is set only on the way to ring 2. */
#define ARCH_IRQ_DISABLED	0
#define ARCH_IRQ_ENABLED	ECONFIG_INTERRUPTS

#define arch_local_save_flags()		sysreg_read(ECONFIG_ACR1)
#define arch_local_irq_restore(flags)	sysreg_write(ECONFIG_ACR1, flags)

#include <asm-generic/irqflags.h>

#endif
