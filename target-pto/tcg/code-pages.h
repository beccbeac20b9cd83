/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Chains of translated code that leave their page, under page tables
 *
 * Such a chain outlasts the mapping that it was made for, and serves every
 * address space. So it leads to a translation of its own, which begins by
 * checking that this PE still finds its code at its address. That is one
 * comparison with a tag, which is forgotten when the TLB's entry is.
 */
#ifndef PTO_TCG_CODE_PAGES_H
#define PTO_TCG_CODE_PAGES_H

#include "cpu.h"

/* With its place in the table, a tag holds all 48 bits of an address. */
FIELD(CODE_TAG, MMU_INDEX, 0, 2)
FIELD(CODE_TAG, ADDRESS, 2, 26)
FIELD(CODE_TAG, RAM_PAGE, 28, 36)

static inline unsigned pto_code_page_slot(uint64_t pc)
{
    return (pc >> TARGET_PAGE_BITS) % PTO_CODE_PAGES;
}

static inline uint64_t pto_code_page_tag(unsigned mmu_index, uint64_t pc,
                                         uint64_t ram_address)
{
    uint64_t tag = FIELD_DP64(mmu_index, CODE_TAG, ADDRESS,
                              (pc >> TARGET_PAGE_BITS) / PTO_CODE_PAGES);

    return FIELD_DP64(tag, CODE_TAG, RAM_PAGE, ram_address >> TARGET_PAGE_BITS);
}

#endif
