/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_PROCESSOR_H
#define _ASM_PTO_PROCESSOR_H

#include <linux/const.h>
#include <asm/ptrace.h>

#define TASK_SIZE		_BITUL(47)
#define STACK_TOP		TASK_SIZE
#define STACK_TOP_MAX		STACK_TOP
#define TASK_UNMAPPED_BASE	PAGE_ALIGN(TASK_SIZE / 3)

#ifndef __ASSEMBLY__

struct task_struct;
struct tile_core;

struct thread_struct {
	unsigned long sp;		/* while the task is switched out */

	/* Ring 2's own system registers, which the kernel leaves alone. */
	unsigned long thread_ptr, global_ptr;

	struct tile_core *tile_core;	/* where it has a PE's tiles, or NULL */
	unsigned int tile_cpu;
	unsigned long unbound_cpus;	/* its affinity before that, or 0 */
};

#define INIT_THREAD { }

#define task_pt_regs(task) \
	((struct pt_regs *)(task_stack_page(task) + THREAD_SIZE) - 1)
#define KSTK_EIP(task)		instruction_pointer(task_pt_regs(task))
#define KSTK_ESP(task)		user_stack_pointer(task_pt_regs(task))

#define cpu_relax()		asm_system("bwe zero")

void start_thread(struct pt_regs *regs, unsigned long tpc, unsigned long sp);
unsigned long __get_wchan(struct task_struct *task);

#endif

#endif
