/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An entry of a page table, at any of its four levels. */
#ifndef _ASM_PTO_PGTABLE_BITS_H
#define _ASM_PTO_PGTABLE_BITS_H

#include <linux/const.h>

#define _PAGE_KIND	_UL(0x3)
#define _PAGE_PAGE	_UL(0x1)
#define _PAGE_BLOCK	_UL(0x2)
#define _PAGE_TABLE	_UL(0x3)

#define _PAGE_READ	_BITUL(2)
#define _PAGE_WRITE	_BITUL(3)
#define _PAGE_EXEC	_BITUL(4)
#define _PAGE_USER	_BITUL(5)
#define _PAGE_ACCESSED	_BITUL(6)
#define _PAGE_ADDRESS	_UL(0xfffffffff000)

/*
 * The walker records no writes. So these two are software's, and _PAGE_WRITE
 * is set only while both are.
 */
#define _PAGE_DIRTY	_BITUL(10)
#define _PAGE_MAY_WRITE	_BITUL(11)

#define _PAGE_KERNEL_RO	(_PAGE_READ | _PAGE_ACCESSED)
#define _PAGE_KERNEL	(_PAGE_KERNEL_RO | _PAGE_WRITE | _PAGE_DIRTY | \
			 _PAGE_MAY_WRITE)

#define PMD_SHIFT	21
#define PUD_SHIFT	30
#define PGDIR_SHIFT	39
#define PTRS_PER_PTE	512
#define PTRS_PER_PMD	PTRS_PER_PTE
#define PTRS_PER_PUD	PTRS_PER_PTE
#define PTRS_PER_PGD	PTRS_PER_PTE

#endif
