/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_IRQ_WORK_H
#define _ASM_PTO_IRQ_WORK_H

#define arch_irq_work_has_interrupt() true

#endif
