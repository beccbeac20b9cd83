/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_PGALLOC_H
#define _ASM_PTO_PGALLOC_H

#include <linux/mm.h>
#include <asm-generic/pgalloc.h>

#define __table_entry(table) (__pa(table) | _PAGE_TABLE)

#define p4d_populate(mm, slot, table) set_p4d(slot, __p4d(__table_entry(table)))
#define pud_populate(mm, slot, table) set_pud(slot, __pud(__table_entry(table)))
#define pmd_populate_kernel(mm, slot, table) \
	set_pmd(slot, __pmd(__table_entry(table)))
#define pmd_populate(mm, slot, page) \
	pmd_populate_kernel(mm, slot, page_address(page))

/* The kernel has a root of its own, so a process's starts empty. */
static inline pgd_t *pgd_alloc(struct mm_struct *mm)
{
	return (pgd_t *)__get_free_page(GFP_PGTABLE_USER);
}

#endif
