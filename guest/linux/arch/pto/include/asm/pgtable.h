/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_PGTABLE_H
#define _ASM_PTO_PGTABLE_H

#include <asm/page.h>
#include <asm/pgtable-bits.h>

#define PMD_SIZE	_BITUL(PMD_SHIFT)
#define PUD_SIZE	_BITUL(PUD_SHIFT)
#define PGDIR_SIZE	_BITUL(PGDIR_SHIFT)
#define PMD_MASK	(~(PMD_SIZE - 1))
#define PUD_MASK	(~(PUD_SIZE - 1))
#define PGDIR_MASK	(~(PGDIR_SIZE - 1))
#define PFN_PTE_SHIFT	PAGE_SHIFT

#define VMALLOC_START	_UL(0xffffc00000000000)
#define VMALLOC_END	(VMALLOC_START + PGDIR_SIZE)

#ifndef __ASSEMBLY__

#include <linux/compiler.h>
#include <asm-generic/pgtable-nop4d.h>

#define PAGE_KERNEL	 __pgprot(_PAGE_PAGE | _PAGE_KERNEL)
#define PAGE_KERNEL_RO	 __pgprot(_PAGE_PAGE | _PAGE_KERNEL_RO)
#define PAGE_KERNEL_EXEC __pgprot(_PAGE_PAGE | _PAGE_KERNEL | _PAGE_EXEC)
#define _PAGE_IOREMAP	 (_PAGE_PAGE | _PAGE_KERNEL)

extern pgd_t swapper_pg_dir[PTRS_PER_PGD];
extern unsigned long empty_zero_page[PAGE_SIZE / sizeof(long)];

#define ZERO_PAGE(addr) virt_to_page(empty_zero_page)

/* The levels above the pages. Only the kernel's linear map has blocks. */
#define DEFINE_LEVEL(level)						\
static inline void set_##level(level##_t *slot, level##_t entry)	\
{									\
	WRITE_ONCE(*slot, entry);					\
}									\
static inline void level##_clear(level##_t *slot)			\
{									\
	set_##level(slot, __##level(0));				\
}									\
static inline bool level##_none(level##_t entry)			\
{									\
	return !level##_val(entry);					\
}									\
static inline bool level##_present(level##_t entry)			\
{									\
	return level##_val(entry) & _PAGE_KIND;				\
}									\
static inline bool level##_bad(level##_t entry)				\
{									\
	return (level##_val(entry) & _PAGE_KIND) != _PAGE_TABLE;	\
}

DEFINE_LEVEL(p4d)
DEFINE_LEVEL(pud)
DEFINE_LEVEL(pmd)

#undef DEFINE_LEVEL

#define __entry_pfn(value)	(((value) & _PAGE_ADDRESS) >> PAGE_SHIFT)
#define __entry_table(value)	__va((value) & _PAGE_ADDRESS)

#define p4d_page(p4d)		pfn_to_page(__entry_pfn(p4d_val(p4d)))
#define p4d_pgtable(p4d)	((pud_t *)__entry_table(p4d_val(p4d)))
#define pud_page(pud)		pfn_to_page(__entry_pfn(pud_val(pud)))
#define pud_pgtable(pud)	((pmd_t *)__entry_table(pud_val(pud)))
#define pmd_pfn(pmd)		__entry_pfn(pmd_val(pmd))
#define pmd_page(pmd)		pfn_to_page(pmd_pfn(pmd))
#define pmd_page_vaddr(pmd)	((unsigned long)__entry_table(pmd_val(pmd)))

#define pgd_ERROR(pgd)		pr_err("bad pgd %016lx\n", pgd_val(pgd))
#define pud_ERROR(pud)		pr_err("bad pud %016lx\n", pud_val(pud))
#define pmd_ERROR(pmd)		pr_err("bad pmd %016lx\n", pmd_val(pmd))

/* Pages. One that is PROT_NONE is present, and allows nothing. */
#define set_pte(slot, pte)	WRITE_ONCE(*(slot), pte)
#define pte_clear(mm, addr, slot) set_pte(slot, __pte(0))

#define pte_pfn(pte)		__entry_pfn(pte_val(pte))
#define pte_page(pte)		pfn_to_page(pte_pfn(pte))
#define pfn_pte(pfn, prot)	__pte(PFN_PHYS(pfn) | pgprot_val(prot))
#define mk_pte(page, prot)	pfn_pte(page_to_pfn(page), prot)

#define pte_none(pte)		(!pte_val(pte))
#define pte_present(pte)	(!!(pte_val(pte) & _PAGE_KIND))
#define pte_write(pte)		(!!(pte_val(pte) & _PAGE_MAY_WRITE))
#define pte_dirty(pte)		(!!(pte_val(pte) & _PAGE_DIRTY))
#define pte_young(pte)		(!!(pte_val(pte) & _PAGE_ACCESSED))

static inline pte_t __pte_change(pte_t pte, unsigned long clear,
				 unsigned long set)
{
	unsigned long value = (pte_val(pte) & ~(clear | _PAGE_WRITE)) | set;

	if ((value & _PAGE_DIRTY) && (value & _PAGE_MAY_WRITE))
		value |= _PAGE_WRITE;
	return __pte(value);
}

#define pte_mkwrite_novma(pte)	__pte_change(pte, 0, _PAGE_MAY_WRITE)
#define pte_wrprotect(pte)	__pte_change(pte, _PAGE_MAY_WRITE, 0)
#define pte_mkdirty(pte)	__pte_change(pte, 0, _PAGE_DIRTY)
#define pte_mkclean(pte)	__pte_change(pte, _PAGE_DIRTY, 0)
#define pte_mkyoung(pte)	__pte(pte_val(pte) | _PAGE_ACCESSED)
#define pte_mkold(pte)		__pte(pte_val(pte) & ~_PAGE_ACCESSED)
#define pte_modify(pte, prot)						\
	__pte_change(pte, ~(_PAGE_ADDRESS | _PAGE_DIRTY | _PAGE_ACCESSED), \
		     pgprot_val(prot))

/* The TLB keeps no entry that would refuse an access. */
#define update_mmu_cache(vma, addr, slot)		do { } while (0)
#define update_mmu_cache_range(vmf, vma, addr, slot, n)	do { } while (0)

/* A swap entry: kind 0, then the exclusive bit, the type and the offset. */
#define _SWAP_EXCLUSIVE		_BITUL(2)
#define _SWAP_TYPE_SHIFT	3
#define _SWAP_OFFSET_SHIFT	8

#define __swp_type(swap)	((swap).val >> _SWAP_TYPE_SHIFT & 0x1f)
#define __swp_offset(swap)	((swap).val >> _SWAP_OFFSET_SHIFT)
#define __swp_entry(type, offset) ((swp_entry_t) {			\
	(type) << _SWAP_TYPE_SHIFT | (offset) << _SWAP_OFFSET_SHIFT })
#define __pte_to_swp_entry(pte)	((swp_entry_t) { pte_val(pte) })
#define __swp_entry_to_pte(swap) __pte((swap).val)

#define pte_swp_exclusive(pte)		(!!(pte_val(pte) & _SWAP_EXCLUSIVE))
#define pte_swp_mkexclusive(pte)	__pte(pte_val(pte) | _SWAP_EXCLUSIVE)
#define pte_swp_clear_exclusive(pte)	__pte(pte_val(pte) & ~_SWAP_EXCLUSIVE)

#endif

#endif
