/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_MMU_H
#define _ASM_PTO_MMU_H

#ifndef __ASSEMBLY__
typedef struct { } mm_context_t;
#endif

#endif
