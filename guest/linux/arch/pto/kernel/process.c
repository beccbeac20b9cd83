// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Making tasks, and changing from one to another
 */
#include <linux/cpu.h>
#include <linux/entry-common.h>
#include <linux/sched/task.h>
#include <asm/port.h>
#include <asm/switch_to.h>
#include <asm/tiles.h>

/* BWI ends at an interrupt even though it is masked. */
void arch_cpu_idle(void)
{
	asm_system("bwi zero");
}

static void save_user_sysregs(struct thread_struct *thread)
{
	thread->thread_ptr = sysreg_read(THREAD_PTR);
	thread->global_ptr = sysreg_read(GLOBAL_PTR);
}

struct task_struct *__switch_to(struct task_struct *prev,
				struct task_struct *next)
{
	save_user_sysregs(&prev->thread);
	sysreg_write(THREAD_PTR, next->thread.thread_ptr);
	sysreg_write(GLOBAL_PTR, next->thread.global_ptr);
	return switch_stacks(prev, next, &prev->thread.sp, next->thread.sp);
}

/* Scheduling leaves no frame pointers to follow. */
unsigned long __get_wchan(struct task_struct *task)
{
	return 0;
}

void flush_thread(void)
{
	sysreg_write(THREAD_PTR, 0);
	sysreg_write(GLOBAL_PTR, 0);
}

void start_thread(struct pt_regs *regs, unsigned long tpc, unsigned long sp)
{
	memset(regs, 0, sizeof(*regs));
	context_jump(regs, RING_USER, tpc);
	regs->sp = sp;
}

int copy_thread(struct task_struct *task, const struct kernel_clone_args *args)
{
	struct pt_regs *regs = task_pt_regs(task);
	struct switch_frame *frame = (struct switch_frame *)regs - 1;

	*frame = (struct switch_frame) {
		.ra = (unsigned long)task_entry,
		.s0 = (unsigned long)args->fn,
		.s1 = (unsigned long)args->fn_arg,
	};
	task->thread.sp = (unsigned long)frame;
	save_user_sysregs(&task->thread);
	tiles_copy_thread(task);

	if (args->fn) {
		memset(regs, 0, sizeof(*regs));
		return 0;
	}
	*regs = *current_pt_regs();
	regs->a[0] = 0;
	if (args->stack)
		regs->sp = args->stack;
	if (args->flags & CLONE_SETTLS)
		task->thread.thread_ptr = args->tls;
	return 0;
}

/* A kernel thread's function returns only if it has become a process. */
void start_task(struct task_struct *prev, int (*function)(void *), void *argument)
{
	struct pt_regs *regs = current_pt_regs();

	schedule_tail(prev);
	tiles_unbind();
	if (function)
		function(argument);
	syscall_exit_to_user_mode(regs);
	context_finish_user(regs);
}
