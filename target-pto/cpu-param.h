/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PTO CPU parameters
 */
#ifndef PTO_CPU_PARAM_H
#define PTO_CPU_PARAM_H

#define TARGET_PAGE_BITS 12
#define TARGET_PHYS_ADDR_SPACE_BITS 64
#define TARGET_VIRT_ADDR_SPACE_BITS 64

/* Total store order */
#define TCG_GUEST_DEFAULT_MO (TCG_MO_ALL & ~TCG_MO_ST_LD)

#endif
