/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of the port ask of each other. */
#ifndef _ASM_PTO_PORT_H
#define _ASM_PTO_PORT_H

#include <linux/irqreturn.h>
#include <linux/linkage.h>
#include <linux/types.h>
#include <asm/ptrace.h>

struct sigcontext;
struct task_struct;

/* head.S and entry.S */
struct switch_frame {
	unsigned long s8_to_s2[7], s1, s0, ra;
};

void secondary_entry(void);
void task_entry(void);
struct task_struct *switch_stacks(struct task_struct *prev,
				  struct task_struct *next,
				  unsigned long *prev_sp, unsigned long next_sp);

/* What they call */
void start_boot_pe(phys_addr_t device_tree);
void start_secondary_pe(unsigned int cpu);
void start_task(struct task_struct *prev, int (*function)(void *),
		void *argument);
void handle_trap(struct pt_regs *regs, unsigned long trapno,
		 unsigned long argument);

/* context.c */
void context_jump(struct pt_regs *regs, unsigned int ring, unsigned long tpc);
void context_undo_request(struct pt_regs *regs);
void context_export(struct sigcontext *to, const struct pt_regs *regs);
void context_import(struct pt_regs *regs, const struct sigcontext *from);
void context_finish_user(struct pt_regs *regs);

/* irq.c */
void handle_interrupts(struct pt_regs *regs);
void request_pe_irq(unsigned int line, irqreturn_t (*handler)(int, void *),
		    const char *name, void __percpu *data);
void enable_pe_irq(unsigned int line);

/* mm/ */
#define FAULT_WRITE		BIT(0)
#define FAULT_REASON		GENMASK(2, 1)	/* 0 if the tables allowed it */
#define FAULT_OF_OTHER_PE	BIT(3)

void handle_page_fault(struct pt_regs *regs, unsigned long address,
		       unsigned int cause, bool is_fetch);
void paging_init(void);
void forget_user_mappings(void);

void handle_syscall(struct pt_regs *regs);
void start_pe_timer(void);
void find_pes(void);
void kernel_fault(struct pt_regs *regs, const char *what, unsigned long address);

asmlinkage long sys_rt_sigreturn(void);
asmlinkage long sys_pto_cores(void);
asmlinkage long sys_pto_join(unsigned long number, unsigned long pe);
asmlinkage long sys_pto_leave(void);

#endif
