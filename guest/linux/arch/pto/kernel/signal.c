// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Running a signal's handler, and coming back from it
 */
#include <linux/entry-common.h>
#include <linux/signal.h>
#include <linux/syscalls.h>
#include <linux/uaccess.h>
#include <asm/port.h>
#include <asm/syscall.h>
#include <asm/ucontext.h>

#define STACK_ALIGNMENT	16

/* The rounding mode and the sticky flags, in ECSTATE */
#define FLOAT_STATE	GENMASK(39, 32)

struct rt_sigframe {
	siginfo_t info;
	struct ucontext uc;
};

static int enter_handler(struct ksignal *signal, struct pt_regs *regs)
{
	const struct sigaction *action = &signal->ka.sa;
	unsigned long float_state = regs->context.ecstate & FLOAT_STATE;
	struct rt_sigframe __user *frame = (void __user *)round_down(
		sigsp(regs->sp, signal) - sizeof(*frame), STACK_ALIGNMENT);
	struct sigcontext context;

	/* A frame that would overflow the alternate stack is an error. */
	if (on_sig_stack(regs->sp) && !on_sig_stack((unsigned long)frame))
		return -EFAULT;

	context_export(&context, regs);
	if (clear_user(&frame->uc, offsetof(struct ucontext, uc_mcontext)) ||
	    copy_siginfo_to_user(&frame->info, &signal->info) ||
	    __save_altstack(&frame->uc.uc_stack, regs->sp) ||
	    copy_to_user(&frame->uc.uc_sigmask, sigmask_to_save(), sizeof(sigset_t)) ||
	    copy_to_user(&frame->uc.uc_mcontext, &context, sizeof(context)))
		return -EFAULT;

	context_jump(regs, RING_USER, (unsigned long)action->sa_handler);
	regs->context.ecstate |= float_state;
	regs->sp = (unsigned long)frame;
	regs->a[0] = signal->sig;
	regs->a[1] = (unsigned long)&frame->info;
	regs->a[2] = (unsigned long)&frame->uc;
	regs->ra = action->sa_flags & SA_RESTORER ?
		   (unsigned long)action->sa_restorer : 0;
	return 0;
}

SYSCALL_DEFINE0(rt_sigreturn)
{
	struct pt_regs *regs = current_pt_regs();
	struct rt_sigframe __user *frame = (void __user *)regs->sp;
	struct sigcontext context;
	sigset_t blocked;

	/* What it returns to is no system call, whatever a0 may look like. */
	regs->in_syscall = false;
	current->restart_block.fn = do_no_restart_syscall;

	if (copy_from_user(&blocked, &frame->uc.uc_sigmask, sizeof(blocked)) ||
	    copy_from_user(&context, &frame->uc.uc_mcontext, sizeof(context)))
		goto bad_frame;
	set_current_blocked(&blocked);
	context_import(regs, &context);
	if (restore_altstack(&frame->uc.uc_stack))
		goto bad_frame;
	return regs->a[0];

bad_frame:
	force_sig(SIGSEGV);
	return 0;
}

/* action is NULL if no handler is going to run. */
static void restart_or_interrupt(struct pt_regs *regs,
				 const struct sigaction *action)
{
	bool restart;

	switch (regs->a[0]) {
	case -ERESTARTNOINTR:
		restart = true;
		break;
	case -ERESTARTSYS:
		restart = !action || action->sa_flags & SA_RESTART;
		break;
	case -ERESTARTNOHAND:
		restart = !action;
		break;
	case -ERESTART_RESTARTBLOCK:
		restart = !action;
		if (restart)
			regs->a[7] = __NR_restart_syscall;
		break;
	default:
		return;
	}
	if (restart) {
		syscall_rollback(current, regs);
		context_undo_request(regs);
	} else {
		regs->a[0] = -EINTR;
	}
}

void arch_do_signal_or_restart(struct pt_regs *regs)
{
	struct ksignal signal;
	bool has_handler = get_signal(&signal);

	if (regs->in_syscall)
		restart_or_interrupt(regs, has_handler ? &signal.ka.sa : NULL);
	regs->in_syscall = false;

	if (has_handler)
		signal_setup_done(enter_handler(&signal, regs), &signal, 0);
	else
		restore_saved_sigmask();
}
