/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_MMU_CONTEXT_H
#define _ASM_PTO_MMU_CONTEXT_H

#include <asm-generic/mm_hooks.h>
#include <asm/tiles.h>

void switch_mm(struct mm_struct *prev, struct mm_struct *next,
	       struct task_struct *task);

/* At exit and at exec, while the mm still tells whose the tiles are. */
#define deactivate_mm(task, mm) tiles_leave()

#include <asm-generic/mmu_context.h>

#endif
