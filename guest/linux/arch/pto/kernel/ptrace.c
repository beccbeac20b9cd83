// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A task's registers, for its tracer and its core dump
 */
#include <linux/elf.h>
#include <linux/ptrace.h>
#include <linux/regset.h>
#include <linux/sched/task_stack.h>
#include <asm/port.h>

static int get_registers(struct task_struct *task,
			 const struct user_regset *set, struct membuf to)
{
	struct sigcontext registers;

	context_export(&registers, task_pt_regs(task));
	return membuf_write(&to, &registers, sizeof(registers));
}

static int set_registers(struct task_struct *task,
			 const struct user_regset *set, unsigned int position,
			 unsigned int size, const void *from_kernel,
			 const void __user *from_user)
{
	struct sigcontext registers;
	int error;

	context_export(&registers, task_pt_regs(task));
	error = user_regset_copyin(&position, &size, &from_kernel, &from_user,
				   &registers, 0, sizeof(registers));
	if (!error)
		context_import(task_pt_regs(task), &registers);
	return error;
}

static const struct user_regset registers_set = {
	.core_note_type = NT_PRSTATUS,
	.n = ELF_NGREG,
	.size = sizeof(elf_greg_t),
	.align = sizeof(elf_greg_t),
	.regset_get = get_registers,
	.set = set_registers,
};

const struct user_regset_view *task_user_regset_view(struct task_struct *task)
{
	static const struct user_regset_view view = {
		.name = "pto",
		.e_machine = EM_PTO,
		.regsets = &registers_set,
		.n = 1,
	};

	return &view;
}

/* There is no single-stepping to undo. */
void ptrace_disable(struct task_struct *task)
{
}

long arch_ptrace(struct task_struct *task, long request, unsigned long address,
		 unsigned long data)
{
	return ptrace_request(task, request, address, data);
}
