/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_PAGE_H
#define _ASM_PTO_PAGE_H

#include <linux/const.h>

#define PAGE_SHIFT	CONFIG_PAGE_SHIFT
#define PAGE_SIZE	(_AC(1, UL) << PAGE_SHIFT)
#define PAGE_MASK	(~(PAGE_SIZE - 1))

/* All of RAM is mapped from here on, the kernel's image with it. */
#define PAGE_OFFSET	_AC(0xffff800000000000, UL)

#ifndef __ASSEMBLY__

typedef struct { unsigned long pte; } pte_t;
typedef struct { unsigned long pmd; } pmd_t;
typedef struct { unsigned long pud; } pud_t;
typedef struct { unsigned long pgd; } pgd_t;
typedef struct { unsigned long pgprot; } pgprot_t;
typedef struct page *pgtable_t;

#define pte_val(x)	((x).pte)
#define pmd_val(x)	((x).pmd)
#define pud_val(x)	((x).pud)
#define pgd_val(x)	((x).pgd)
#define pgprot_val(x)	((x).pgprot)

#define __pte(x)	((pte_t) { (x) })
#define __pmd(x)	((pmd_t) { (x) })
#define __pud(x)	((pud_t) { (x) })
#define __pgd(x)	((pgd_t) { (x) })
#define __pgprot(x)	((pgprot_t) { (x) })

#define __pa(x)		((unsigned long)(x) - PAGE_OFFSET)
#define __va(x)		((void *)((unsigned long)(x) + PAGE_OFFSET))

#define virt_to_pfn(x)		(__pa(x) >> PAGE_SHIFT)
#define pfn_to_virt(pfn)	__va((pfn) << PAGE_SHIFT)
#define virt_to_page(x)		pfn_to_page(virt_to_pfn(x))
#define page_to_phys(page)	PFN_PHYS(page_to_pfn(page))
#define virt_addr_valid(x)	pfn_valid(virt_to_pfn(x))

#define clear_page(to)				memset(to, 0, PAGE_SIZE)
#define copy_page(to, from)			memcpy(to, from, PAGE_SIZE)
#define clear_user_page(to, addr, page)		clear_page(to)
#define copy_user_page(to, from, addr, page)	copy_page(to, from)

#endif

#define VM_DATA_DEFAULT_FLAGS VM_DATA_FLAGS_NON_EXEC

#include <asm-generic/getorder.h>
#include <asm-generic/memory_model.h>

#endif
