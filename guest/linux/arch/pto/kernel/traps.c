// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where every trap goes, and the report of one that the kernel cannot survive
 */
#include <linux/bitfield.h>
#include <linux/entry-common.h>
#include <linux/extable.h>
#include <linux/sched/debug.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <asm/port.h>
#include <asm/tiles.h>

#define TRAPNO_NUMBER	GENMASK(5, 0)
#define TRAPNO_CAUSE	GENMASK(47, 24)

enum trap {
	EXEC_STATE_CHECK = 0,
	ILLEGAL_INST = 4,
	BUNDLE_TRAP = 5,
	SCALL = 6,
	INST_PC_FAULT = 32,
	INST_PAGE_FAULT = 33,
	DATA_ALIGN_FAULT = 34,
	DATA_PAGE_FAULT = 35,
	INTERRUPT = 44,
	SW_BREAKPOINT = 50,
	ASSERT_FAIL = 52,
};

#define CAUSE_SYSTEM_CALL	1	/* of SCALL */
#define CAUSE_TILES_DENIED	4	/* of ILLEGAL_INST */

/* The traps that only end in a signal. */
static const struct fault {
	const char *name;
	int signal, code;
} faults[TRAPNO_NUMBER + 1] = {
	[EXEC_STATE_CHECK] = { "impossible context", SIGILL, ILL_ILLTRP },
	[ILLEGAL_INST] = { "illegal instruction", SIGILL, ILL_ILLOPC },
	[BUNDLE_TRAP] = { "illegal block", SIGILL, ILL_ILLOPN },
	[SCALL] = { "unknown request", SIGILL, ILL_ILLTRP },
	[INST_PC_FAULT] = { "odd target", SIGBUS, BUS_ADRALN },
	[DATA_ALIGN_FAULT] = { "misaligned access", SIGBUS, BUS_ADRALN },
	[SW_BREAKPOINT] = { "BUG", SIGTRAP, TRAP_BRKPT },
	[ASSERT_FAIL] = { "failed assertion", SIGILL, ILL_ILLTRP },
};

static void handle_fault(struct pt_regs *regs, enum trap trap,
			 unsigned int cause, unsigned long argument)
{
	const struct fault *fault = &faults[faults[trap].name ? trap : ILLEGAL_INST];

	if (trap == SCALL)
		context_undo_request(regs);

	if (trap == INST_PAGE_FAULT || trap == DATA_PAGE_FAULT)
		handle_page_fault(regs, argument, cause, trap == INST_PAGE_FAULT);
	else if (!user_mode(regs))
		kernel_fault(regs, fault->name, argument);
	else if (trap == ILLEGAL_INST && cause == CAUSE_TILES_DENIED)
		tiles_first_use();
	else
		force_sig_fault(fault->signal, fault->code, (void __user *)argument);
}

void handle_trap(struct pt_regs *regs, unsigned long trapno,
		 unsigned long argument)
{
	enum trap trap = FIELD_GET(TRAPNO_NUMBER, trapno);
	unsigned int cause = FIELD_GET(TRAPNO_CAUSE, trapno);

	regs->in_syscall = false;
	if (trap == SCALL && cause == CAUSE_SYSTEM_CALL) {
		handle_syscall(regs);
	} else {
		irqentry_state_t state = irqentry_enter(regs);

		if (trap == INTERRUPT) {
			handle_interrupts(regs);
		} else {
			local_irq_restore(regs->econfig & ECONFIG_INTERRUPTS);
			handle_fault(regs, trap, cause, argument);
			local_irq_disable();
		}
		irqentry_exit(regs, state);
	}
	if (user_mode(regs))
		context_finish_user(regs);
}

/* Only an access to a process's memory is expected to fail. */
void kernel_fault(struct pt_regs *regs, const char *what, unsigned long address)
{
	const struct exception_table_entry *expected =
		search_exception_tables(instruction_pointer(regs));

	if (expected) {
		context_jump(regs, RING_KERNEL, expected->fixup);
		return;
	}

	oops_enter();
	console_verbose();
	pr_emerg("Oops: %s in the kernel, at 0x%lx\n", what, address);
	show_regs(regs);
	add_taint(TAINT_DIE, LOCKDEP_NOW_UNRELIABLE);
	oops_exit();
	if (in_interrupt() || panic_on_oops)
		panic("Fatal %s", what);
	make_task_dead(SIGSEGV);
}

/* With no frame pointers, this is each word that may be a return address. */
static void show_calls(unsigned long sp, const char *level)
{
	printk("%sCall trace:\n", level);
	for (unsigned long *word = (void *)sp; !kstack_end(word); word++)
		if (kernel_text_address(*word))
			printk("%s %pS\n", level, (void *)*word);
}

void show_stack(struct task_struct *task, unsigned long *sp, const char *level)
{
	if (sp)
		show_calls((unsigned long)sp, level);
	else if (task && task != current)
		show_calls(task->thread.sp, level);
	else
		show_calls((unsigned long)&sp, level);
}

void show_regs(struct pt_regs *regs)
{
	static const char names[][3] = {
		"", "sp", "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "ra", "s0",
		"s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "x0", "x1", "x2", "x3",
	};

	show_regs_print_info(KERN_DEFAULT);
	printk("TPC %pS, in ring %lu\n", (void *)instruction_pointer(regs),
	       regs->context.ecstate & RING_MASK);
	for (int n = 1; n < ARRAY_SIZE(names); n++)
		pr_cont(" %s %016lx%s", names[n], regs->gpr[n],
			n % 4 && n + 1 < ARRAY_SIZE(names) ? "" : "\n");
	if (!user_mode(regs))
		show_calls(regs->sp, KERN_DEFAULT);
}
