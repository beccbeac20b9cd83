// SPDX-License-Identifier: GPL-2.0-or-later
/* Offsets for the assembly code. */
#include <linux/kbuild.h>
#include <linux/sched.h>
#include <asm/port.h>

int main(void)
{
	OFFSET(TASK_STACK, task_struct, stack);
	OFFSET(PT_SP, pt_regs, sp);
	OFFSET(PT_ECSTATE, pt_regs, context.ecstate);
	OFFSET(PT_EBARG0, pt_regs, context.control);
	OFFSET(PT_BYTES_DONE, pt_regs, context.bytes_done);
	OFFSET(PT_HEADER, pt_regs, context.header);
	OFFSET(PT_ECONFIG, pt_regs, econfig);
	DEFINE(PT_SIZE, sizeof(struct pt_regs));
	DEFINE(SWITCH_FRAME_SIZE, sizeof(struct switch_frame));

	BUILD_BUG_ON(sizeof(struct pt_regs) % 16);
	return 0;
}
