// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The first C code, and what the kernel learns from the device tree
 */
#include <linux/memblock.h>
#include <linux/of.h>
#include <linux/of_fdt.h>
#include <linux/initrd.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/start_kernel.h>
#include <asm/firmware.h>
#include <asm/port.h>
#include <asm/sections.h>
#include <asm/tiles.h>

static phys_addr_t device_tree __initdata;

void __init start_boot_pe(phys_addr_t tree)
{
	device_tree = tree;
	start_kernel();
}

void __init setup_arch(char **command_line)
{
	bool has_tree = early_init_dt_scan(__va(device_tree), device_tree);

	*command_line = boot_command_line;
	parse_early_param();
	firmware_console_init();
	if (!has_tree)
		panic("there is no device tree at %pa", &device_tree);
	setup_initial_init_mm(_stext, _etext, _edata, _end);

	/* The firmware and the kernel. head.S has mapped the first GiB. */
	memblock_reserve(0, __pa(_end));
	memblock_set_current_limit(SZ_1G);
	reserve_initrd_mem();
	early_init_fdt_scan_reserved_mem();

	/* The tree is in a ROM, which paging_init() does not map. */
	unflatten_and_copy_device_tree();
	paging_init();
	find_pes();
}

static int show_pe(struct seq_file *file, void *position)
{
	unsigned int cpu = *(loff_t *)position;
	struct device_node *node __free(device_node) = of_get_cpu_node(cpu, NULL);
	const char *isa = "";

	if (!cpu_online(cpu))
		return SEQ_SKIP;
	of_property_read_string(node, "pto,isa", &isa);
	seq_printf(file, "processor\t: %u\ncore\t\t: %u\npe\t\t: %u\nisa\t\t: %s\n\n",
		   cpu, cpu / PES_PER_CORE, cpu % PES_PER_CORE, isa);
	return 0;
}

static void *first_pe(struct seq_file *file, loff_t *position)
{
	return *position < nr_cpu_ids ? position : NULL;
}

static void *next_pe(struct seq_file *file, void *previous, loff_t *position)
{
	++*position;
	return first_pe(file, position);
}

static void after_pes(struct seq_file *file, void *position)
{
}

const struct seq_operations cpuinfo_op = {
	.start = first_pe,
	.next = next_pe,
	.stop = after_pes,
	.show = show_pe,
};
