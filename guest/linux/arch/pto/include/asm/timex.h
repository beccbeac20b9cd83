/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_TIMEX_H
#define _ASM_PTO_TIMEX_H

#include <asm/sysreg.h>

#define get_cycles() sysreg_read(TIME)

#include <asm-generic/timex.h>

#endif
