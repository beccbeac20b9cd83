/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The memory that maps of tags may take
 */
#ifndef PTO_OBSERVE_CHECK_ALLOWANCE_H
#define PTO_OBSERVE_CHECK_ALLOWANCE_H

#include "observe/check/state.h"

typedef struct Portion {
    uint64_t bytes;
    bool is_for_lookups; /* reads that are not kept with any writes */
} Portion;

#define ALLOWANCE_PER_PAGE (CHECKED_PAGE + CHECKED_PAGE / 4)

void pto_allowance_init(void);
/* Some lanes range over it. */
void pto_allowance_count_page(const Portion *portion, uint64_t page);
bool pto_allowance_has(const Portion *portion, uint64_t more);
/* Whether the portion has so many in all, or could get them. */
bool pto_allowance_lets(const Portion *portion, uint64_t bytes);
void pto_allowance_change(Portion *portion, uint64_t bytes);

#endif
