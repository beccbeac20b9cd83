// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel's own page tables, and the rights of a process's pages
 */
#include <linux/memblock.h>
#include <linux/mm.h>
#include <linux/initrd.h>
#include <asm/pgalloc.h>
#include <asm/port.h>
#include <asm/sections.h>
#include <asm/tlbflush.h>

pgd_t swapper_pg_dir[PTRS_PER_PGD] __page_aligned_bss;
unsigned long empty_zero_page[PAGE_SIZE / sizeof(long)] __page_aligned_bss;

pgprot_t vm_get_page_prot(unsigned long flags)
{
	unsigned long entry = _PAGE_PAGE | _PAGE_USER | _PAGE_ACCESSED;

	if (flags & (VM_READ | VM_WRITE))
		entry |= _PAGE_READ;
	if (flags & VM_EXEC)
		entry |= _PAGE_EXEC;

	/* A private page becomes writable when it is copied. */
	if (flags & VM_WRITE && flags & VM_SHARED)
		entry |= _PAGE_MAY_WRITE;
	return __pgprot(entry);
}

/* The entry for a physical address, at the level whose entries span 2^shift. */
static unsigned long *linear_entry(phys_addr_t address, unsigned int shift,
				   phys_addr_t (*new_table)(void))
{
	unsigned long virtual = (unsigned long)__va(address);
	unsigned long *entry, *table = (unsigned long *)swapper_pg_dir;

	for (int level = PGDIR_SHIFT; ; level -= ilog2(PTRS_PER_PTE)) {
		entry = &table[(virtual >> level) % PTRS_PER_PTE];
		if (level == shift)
			return entry;
		if (!*entry)
			*entry = new_table() | _PAGE_TABLE;
		table = __entry_table(*entry);
	}
}

static phys_addr_t __init early_table(void)
{
	void *table = memblock_alloc(PAGE_SIZE, PAGE_SIZE);

	if (!table)
		panic("no memory for the kernel's page tables");
	return __pa(table);
}

/* The image has single pages, as its parts get different rights. */
static void __init map_ram(phys_addr_t start, phys_addr_t end)
{
	while (start < end) {
		bool is_block = start >= __pa(_end) && end - start >= PMD_SIZE &&
				IS_ALIGNED(start, PMD_SIZE);

		*linear_entry(start, is_block ? PMD_SHIFT : PAGE_SHIFT, early_table) =
			start | _PAGE_KERNEL | (is_block ? _PAGE_BLOCK : _PAGE_PAGE);
		start += is_block ? PMD_SIZE : PAGE_SIZE;
	}
}

static void protect_image(void *start, void *end, unsigned long rights)
{
	for (phys_addr_t page = __pa(start); page < __pa(end); page += PAGE_SIZE)
		*linear_entry(page, PAGE_SHIFT, NULL) = page | rights | _PAGE_PAGE;
}

void __init paging_init(void)
{
	unsigned long zone_ends[MAX_NR_ZONES] = { };
	phys_addr_t start, end;
	u64 range;

	for_each_mem_range(range, &start, &end)
		map_ram(max(start, __pa(_text)), end);
	protect_image(_text, _etext, _PAGE_KERNEL_RO | _PAGE_EXEC);
	protect_image(_sinittext, _einittext, _PAGE_KERNEL_RO | _PAGE_EXEC);
	sysreg_write(TTBR1_ACR1, __pa(swapper_pg_dir));
	forget_user_mappings();

	memblock_set_current_limit(MEMBLOCK_ALLOC_ANYWHERE);
	memblock_allow_resize();
	max_pfn = max_low_pfn = PFN_DOWN(memblock_end_of_DRAM());
	set_max_mapnr(max_pfn);
	high_memory = pfn_to_virt(max_pfn);
	zone_ends[ZONE_NORMAL] = max_pfn;
	free_area_init(zone_ends);
}

void __init mem_init(void)
{
	memblock_free_all();
}

void free_initmem(void)
{
	protect_image(_sinittext, _einittext, _PAGE_KERNEL);
	flush_tlb_all();
	free_initmem_default(-1);
}

void mark_rodata_ro(void)
{
	protect_image(__start_rodata, __end_rodata, _PAGE_KERNEL_RO);
	flush_tlb_all();
}
