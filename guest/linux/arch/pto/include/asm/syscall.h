/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_SYSCALL_H
#define _ASM_PTO_SYSCALL_H

#include <linux/elf.h>
#include <linux/err.h>
#include <linux/sched.h>
#include <uapi/linux/audit.h>

#define AUDIT_ARCH_PTO (EM_PTO | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE)

static inline int syscall_get_nr(struct task_struct *task, struct pt_regs *regs)
{
	return regs->in_syscall ? regs->a[7] : -1;
}

static inline void syscall_rollback(struct task_struct *task,
				    struct pt_regs *regs)
{
	regs->a[0] = regs->orig_a0;
}

static inline long syscall_get_error(struct task_struct *task,
				     struct pt_regs *regs)
{
	return IS_ERR_VALUE(regs->a[0]) ? regs->a[0] : 0;
}

static inline long syscall_get_return_value(struct task_struct *task,
					    struct pt_regs *regs)
{
	return regs->a[0];
}

static inline void syscall_set_return_value(struct task_struct *task,
					    struct pt_regs *regs, int error,
					    long value)
{
	regs->a[0] = error ?: value;
}

static inline void syscall_get_arguments(struct task_struct *task,
					 struct pt_regs *regs,
					 unsigned long *arguments)
{
	memcpy(arguments, regs->a, 6 * sizeof(*arguments));
	arguments[0] = regs->orig_a0;
}

static inline int syscall_get_arch(struct task_struct *task)
{
	return AUDIT_ARCH_PTO;
}

static inline bool arch_syscall_is_vdso_sigreturn(struct pt_regs *regs)
{
	return false;
}

#endif
