// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Changing address spaces, and telling the PEs that a mapping has changed
 *
 * A PE forgets everything when its root changes. So there are no ASIDs, and
 * only the PEs that have an mm's root right now can remember its mappings.
 */
#include <linux/mm.h>
#include <linux/smp.h>
#include <asm/mmu_context.h>
#include <asm/port.h>
#include <asm/tlbflush.h>

/* For more pages than this it is quicker to forget everything. */
#define MOST_SINGLE_PAGES 32

struct addresses {
	unsigned long start, end;
};

/* A page of zeros is a root that maps nothing. */
void forget_user_mappings(void)
{
	sysreg_write(TTBR0_ACR1, __pa(empty_zero_page));
}

void switch_mm(struct mm_struct *prev, struct mm_struct *next,
	       struct task_struct *task)
{
	unsigned int cpu = smp_processor_id();

	if (prev == next)
		return;

	/* Atomic, so a PE that changes the tables after this sees the bit. */
	cpumask_set_cpu(cpu, mm_cpumask(next));
	if (next == &init_mm)
		forget_user_mappings();
	else
		sysreg_write(TTBR0_ACR1, __pa(next->pgd));
	cpumask_clear_cpu(cpu, mm_cpumask(prev));
}

static void forget(void *data)
{
	const struct addresses *range = data;

	if (range->end - range->start > MOST_SINGLE_PAGES * PAGE_SIZE) {
		asm_system("tlb.iall");
		return;
	}
	for (unsigned long page = range->start; page < range->end; page += PAGE_SIZE)
		asm_system("tlb.iv %0", "r" (page));
}

static void forget_on(const struct cpumask *cpus, unsigned long start,
		      unsigned long end)
{
	struct addresses range = { start & PAGE_MASK, end };

	/* The changed entries, before the mask; pairs with switch_mm(). */
	smp_mb();
	on_each_cpu_mask(cpus, forget, &range, true);
}

void flush_tlb_all(void)
{
	forget_on(cpu_online_mask, 0, ULONG_MAX);
}

void flush_tlb_kernel_range(unsigned long start, unsigned long end)
{
	forget_on(cpu_online_mask, start, end);
}

void flush_tlb_mm(struct mm_struct *mm)
{
	forget_on(mm_cpumask(mm), 0, ULONG_MAX);
}

void flush_tlb_range(struct vm_area_struct *vma, unsigned long start,
		     unsigned long end)
{
	forget_on(mm_cpumask(vma->vm_mm), start, end);
}

void flush_tlb_page(struct vm_area_struct *vma, unsigned long address)
{
	flush_tlb_range(vma, address, (address & PAGE_MASK) + PAGE_SIZE);
}
