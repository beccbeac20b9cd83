// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Interrupts. Each PE has its own lines, and all devices are on PE0's. A line
 * is a level that has no mask of its own, so its handler must quiet it.
 */
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/irqdomain.h>
#include <linux/of.h>
#include <asm/port.h>

#define LINES BITS_PER_LONG

static struct irq_domain *lines __ro_after_init;

static void nothing_to_do(struct irq_data *data)
{
}

static const struct irq_chip pe_chip = {
	.name = "PE",
	.irq_mask = nothing_to_do,
	.irq_unmask = nothing_to_do,
};

static int map_line(struct irq_domain *domain, unsigned int irq,
		    irq_hw_number_t line)
{
	irq_set_chip_and_handler(irq, &pe_chip, handle_level_irq);
	irq_set_status_flags(irq, IRQ_LEVEL);
	return 0;
}

static const struct irq_domain_ops line_ops = {
	.map = map_line,
	.xlate = irq_domain_xlate_onecell,
};

void __init init_IRQ(void)
{
	lines = irq_domain_add_linear(of_get_cpu_node(0, NULL), LINES,
				      &line_ops, NULL);
	if (!lines)
		panic("cannot describe the interrupt lines");
}

/* For a line that every PE has. Each then calls enable_pe_irq(). */
void __init request_pe_irq(unsigned int line, irq_handler_t handler,
			   const char *name, void __percpu *data)
{
	unsigned int irq = irq_create_mapping(lines, line);

	irq_set_percpu_devid(irq);
	irq_set_handler(irq, handle_percpu_devid_irq);
	if (request_percpu_irq(irq, handler, name, data))
		panic("cannot have interrupt line %u", line);
}

void enable_pe_irq(unsigned int line)
{
	enable_percpu_irq(irq_find_mapping(lines, line), IRQ_TYPE_NONE);
}

void handle_interrupts(struct pt_regs *regs)
{
	unsigned long pending = sysreg_read(IPENDING_ACR1);
	struct pt_regs *outer;
	unsigned int line;

	irq_enter_rcu();
	outer = set_irq_regs(regs);
	for_each_set_bit(line, &pending, LINES)
		if (generic_handle_domain_irq(lines, line))
			pr_err_ratelimited("no driver has interrupt line %u\n", line);
	set_irq_regs(outer);
	irq_exit_rcu();
}
