// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * System calls: Linux's generic ones, and three for tiles
 */
#include <linux/entry-common.h>
#include <linux/syscalls.h>
#include <asm/port.h>
#include <asm/unistd.h>

typedef long (*syscall_t)(long, long, long, long, long, long);

SYSCALL_DEFINE6(mmap, unsigned long, address, unsigned long, size,
		unsigned long, protection, unsigned long, flags,
		unsigned long, fd, unsigned long, offset)
{
	if (offset_in_page(offset))
		return -EINVAL;
	return ksys_mmap_pgoff(address, size, protection, flags, fd,
			       offset >> PAGE_SHIFT);
}

#undef __SYSCALL
#define __SYSCALL(number, function) [number] = function,

static void *const syscalls[NR_syscalls] = {
#include <asm/unistd.h>
	[__NR_pto_cores] = sys_pto_cores,
	[__NR_pto_join] = sys_pto_join,
	[__NR_pto_leave] = sys_pto_leave,
};

void handle_syscall(struct pt_regs *regs)
{
	unsigned long *a = regs->a;
	unsigned long number = a[7];
	bool is_minus_one = number == -1;

	regs->in_syscall = true;
	regs->orig_a0 = a[0];
	number = syscall_enter_from_user_mode(regs, number);

	/* A tracer cancels a call with the number -1, and sets the result. */
	if (number < NR_syscalls && syscalls[number]) {
		syscall_t call = syscalls[number];

		regs->orig_a0 = a[0];
		a[0] = call(a[0], a[1], a[2], a[3], a[4], a[5]);
	} else if (number != -1 || is_minus_one) {
		a[0] = -ENOSYS;
	}
	syscall_exit_to_user_mode(regs);
}
