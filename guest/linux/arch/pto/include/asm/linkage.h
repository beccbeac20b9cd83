/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_LINKAGE_H
#define _ASM_PTO_LINKAGE_H

#define __ALIGN		.balign 2
#define __ALIGN_STR	".balign 2"

#endif
