// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Starting the other PEs, and messages between them
 */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/irq_work.h>
#include <linux/of_address.h>
#include <linux/sched/mm.h>
#include <linux/smp.h>
#include <asm/firmware.h>
#include <asm/port.h>

#define DOORBELL_LINE 5

enum message { RESCHEDULE, CALL_FUNCTION, IRQ_WORK, STOP };

static u32 __iomem *doorbells __ro_after_init;
static DEFINE_PER_CPU_ALIGNED(unsigned long, mailboxes);
static DECLARE_COMPLETION(pe_started);

static void post(unsigned int cpu, enum message message)
{
	/* Whoever found the mailbox empty rings. */
	if (!atomic_long_fetch_or(BIT(message),
				  (atomic_long_t *)&per_cpu(mailboxes, cpu)))
		writel(1, &doorbells[cpu]);
}

void arch_smp_send_reschedule(int cpu)
{
	post(cpu, RESCHEDULE);
}

void arch_send_call_function_single_ipi(int cpu)
{
	post(cpu, CALL_FUNCTION);
}

void arch_send_call_function_ipi_mask(const struct cpumask *mask)
{
	unsigned int cpu;

	for_each_cpu(cpu, mask)
		post(cpu, CALL_FUNCTION);
}

/* Work that comes before the doorbells are mapped waits for the next. */
void arch_irq_work_raise(void)
{
	if (doorbells)
		post(smp_processor_id(), IRQ_WORK);
}

void smp_send_stop(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu)
		if (cpu != raw_smp_processor_id())
			post(cpu, STOP);
	for (int wait = 0; wait < MSEC_PER_SEC && num_online_cpus() > 1; wait++)
		mdelay(1);
}

void __noreturn panic_smp_self_stop(void)
{
	local_irq_disable();
	sysreg_write(TIMER_TIMECMP_ACR1, 0);
	set_cpu_online(smp_processor_id(), false);
	for (;;)
		arch_cpu_idle();
}

static irqreturn_t doorbell_interrupt(int irq, void *mailbox)
{
	unsigned long messages;

	writel(0, &doorbells[smp_processor_id()]);
	messages = xchg((unsigned long *)mailbox, 0);
	if (messages & BIT(STOP))
		panic_smp_self_stop();
	if (messages & BIT(RESCHEDULE))
		scheduler_ipi();
	if (messages & BIT(CALL_FUNCTION))
		generic_smp_call_function_interrupt();
	if (messages & BIT(IRQ_WORK))
		irq_work_run();
	return IRQ_HANDLED;
}

void __init find_pes(void)
{
	struct device_node *node;
	unsigned int cpu = 0;

	for_each_of_cpu_node(node)
		if (cpu < nr_cpu_ids)
			set_cpu_possible(cpu++, true);
}

void __init smp_prepare_boot_cpu(void)
{
	sysreg_write(PER_CPU_OFFSET, per_cpu_offset(0));
}

void __init smp_prepare_cpus(unsigned int most)
{
	doorbells = of_iomap(of_find_compatible_node(NULL, NULL, "pto,doorbell"), 0);
	if (!doorbells)
		panic("the board has no doorbells");
	request_pe_irq(DOORBELL_LINE, doorbell_interrupt, "doorbell", &mailboxes);
	enable_pe_irq(DOORBELL_LINE);
	init_cpu_present(cpu_possible_mask);

	scoped_guard(preempt)
		arch_irq_work_raise();
}

int __cpu_up(unsigned int cpu, struct task_struct *idle)
{
	if (firmware_request(FIRMWARE_START_PE, cpu, __pa(secondary_entry),
			     (long)idle))
		return -EIO;
	wait_for_completion(&pe_started);
	return 0;
}

void start_secondary_pe(unsigned int cpu)
{
	sysreg_write(PER_CPU_OFFSET, per_cpu_offset(cpu));
	forget_user_mappings();
	mmgrab_lazy_tlb(&init_mm);
	current->active_mm = &init_mm;

	notify_cpu_starting(cpu);
	start_pe_timer();
	enable_pe_irq(DOORBELL_LINE);
	set_cpu_online(cpu, true);
	complete(&pe_started);

	local_irq_enable();
	cpu_startup_entry(CPUHP_AP_ONLINE_IDLE);
}

void __init smp_cpus_done(unsigned int most)
{
}
