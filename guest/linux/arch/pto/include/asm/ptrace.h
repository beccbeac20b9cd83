/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_PTRACE_H
#define _ASM_PTO_PTRACE_H

#include <asm/sysreg.h>
#include <uapi/asm/ptrace.h>

#ifndef __ASSEMBLY__

#include <linux/types.h>

/* What a trap leaves in ring 1's registers. */
struct trap_context {
	unsigned long ecstate;

	/* From EBARG0 on, in the order of their addresses. */
	unsigned long control;
	unsigned long block_start, block_target;
	unsigned long tpc;
	unsigned long hidden_ra;
	unsigned long queues[8];

	unsigned long bytes_done;		/* of an MCOPY or MSET */
	unsigned long header[HEADER_WORDS];	/* only with CONTROL_HEADER */
};

struct pt_regs {
	union {
		unsigned long gpr[24];
		struct {
			unsigned long zero, sp, a[8], ra, s[9], x[4];
		};
	};
	struct trap_context context;

	unsigned long econfig;
	unsigned long in_syscall;
	unsigned long orig_a0;
};

#define user_mode(regs)		(((regs)->context.ecstate & RING_MASK) == RING_USER)
#define regs_irqs_disabled(regs)	(!((regs)->econfig & ECONFIG_INTERRUPTS))
#define instruction_pointer(regs)	((regs)->context.tpc)
#define profile_pc(regs)		instruction_pointer(regs)
#define user_stack_pointer(regs)	((regs)->sp)
#define regs_return_value(regs)		((regs)->a[0])

#endif

#endif
