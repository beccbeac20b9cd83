/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_VMALLOC_H
#define _ASM_PTO_VMALLOC_H

/* Linux wants this header, and the generic vmalloc needs nothing in it. */

#endif
