/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_TLB_H
#define _ASM_PTO_TLB_H

#include <asm/pgalloc.h>

#define __free_table_tlb(tlb, level, table) do {			\
	pagetable_##level##_dtor(table);				\
	tlb_remove_page_ptdesc(tlb, table);				\
} while (0)

#define __pte_free_tlb(tlb, page, addr) \
	__free_table_tlb(tlb, pte, page_ptdesc(page))
#define __pmd_free_tlb(tlb, table, addr) \
	__free_table_tlb(tlb, pmd, virt_to_ptdesc(table))
#define __pud_free_tlb(tlb, table, addr) \
	__free_table_tlb(tlb, pud, virt_to_ptdesc(table))

#include <asm-generic/tlb.h>

#endif
