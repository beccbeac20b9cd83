// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Page faults
 */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <asm/port.h>

static void refuse(struct pt_regs *regs, unsigned long address, int signal,
		   int code)
{
	if (user_mode(regs))
		force_sig_fault(signal, code, (void __user *)address);
	else
		kernel_fault(regs, "bad access", address);
}

void handle_page_fault(struct pt_regs *regs, unsigned long address,
		       unsigned int cause, bool is_fetch)
{
	unsigned int flags = FAULT_FLAG_DEFAULT;
	struct mm_struct *mm = current->mm;
	vm_flags_t enough = VM_READ | VM_WRITE;
	struct vm_area_struct *vma;
	vm_fault_t result;

	/* That PE sees to it, and the collective is then tried again. */
	if (cause & FAULT_OF_OTHER_PE)
		return;
	if (!(cause & FAULT_REASON))
		return refuse(regs, address, SIGBUS, BUS_ADRERR);
	if (address >= TASK_SIZE || !mm || faulthandler_disabled() ||
	    (is_fetch && !user_mode(regs)))
		return refuse(regs, address, SIGSEGV, SEGV_MAPERR);

	if (user_mode(regs))
		flags |= FAULT_FLAG_USER;
	if (is_fetch) {
		flags |= FAULT_FLAG_INSTRUCTION;
		enough = VM_EXEC;
	} else if (cause & FAULT_WRITE) {
		flags |= FAULT_FLAG_WRITE;
		enough = VM_WRITE;
	}

	do {
		vma = lock_mm_and_find_vma(mm, address, regs);
		if (!vma)
			return refuse(regs, address, SIGSEGV, SEGV_MAPERR);
		if (!(vma->vm_flags & enough)) {
			mmap_read_unlock(mm);
			return refuse(regs, address, SIGSEGV, SEGV_ACCERR);
		}
		result = handle_mm_fault(vma, address, flags, regs);
		if (fault_signal_pending(result, regs)) {
			if (!user_mode(regs))
				kernel_fault(regs, "interrupted access", address);
			return;
		}
		flags |= FAULT_FLAG_TRIED;
	} while (result & VM_FAULT_RETRY);

	if (result & VM_FAULT_COMPLETED)
		return;
	mmap_read_unlock(mm);

	if (result & VM_FAULT_OOM && user_mode(regs))
		pagefault_out_of_memory();
	else if (result & VM_FAULT_SIGSEGV)
		refuse(regs, address, SIGSEGV, SEGV_MAPERR);
	else if (result & VM_FAULT_ERROR)
		refuse(regs, address, SIGBUS, BUS_ADRERR);
}
