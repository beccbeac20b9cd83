/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_CURRENT_H
#define _ASM_PTO_CURRENT_H

#ifndef __ASSEMBLY__

#include <linux/compiler.h>
#include <asm/sysreg.h>

struct task_struct;

static __always_inline struct task_struct *get_current(void)
{
	struct task_struct *task;

	/* Not volatile: a task always gets the same answer. */
	asm("hl.ssrget " __stringify(CURRENT_TASK) ", ->%0" : "=r" (task));
	return task;
}

#define current get_current()

#endif

#endif
